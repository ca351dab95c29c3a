"""One class for each kind of expectation. Each looks at the world after every step."""

import math
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass

import numpy as np

from mr_sim_core.expect.spec import ExpectationSpec
from mr_sim_core.expect.verdict import Status, Verdict
from mr_sim_core.geometry.pose import Pose, Vector
from mr_sim_core.geometry.zones import contains
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND
from mr_sim_core.scene.entity import GROUND, Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.world import World

_ROUNDING = 1e-6  # a value this near its limit meets it
_SMOOTHING = SECOND // 4  # over which a followed entity's velocity is averaged


@dataclass
class Findings:
    """All that a check has seen, as plain data. Times are seconds of scenario time."""

    value: float | None = None  # the one that decides
    when: float = 0.0
    other: str = ""
    until: float | None = None  # the last step at which the entity had a pose
    doubt: str = ""  # why a part of the run was not seen


class Check:
    """It goes by paths, since an edit replaces the world and its entities."""

    unit = ""

    def __init__(self, spec: ExpectationSpec) -> None:
        self.spec, self.found = spec, Findings()
        self._scene: Scene | None = None

    def look(self, world: World) -> None:
        if self.spec.entity not in world.scene:
            return
        if world.scene is not self._scene:
            self._scene = world.scene
            self._bind(world.scene)
        entity, now, found = world.scene[self.spec.entity], world.elapsed / SECOND, self.found
        pose = _known_pose(world, entity)
        if pose is not None:
            found.until = now
            self._measure(world, entity, pose, now)
        elif found.until is not None and not found.doubt:
            found.doubt = f"{entity.path}'s pose was lost at {now:.2f} s"

    def verdict(self) -> Verdict:
        found = self.found
        status: Status = "unjudged"
        detail = f"{self.spec.entity} was never placed while scenario time ran"
        if found.until is not None:
            status, detail = self._decide()
        return Verdict(self.spec.name, status, found.value, self._limit(), self.unit, detail)

    def _throughout(self, held: bool, detail: str) -> tuple[Status, str]:
        """What must always hold fails on one sighting, but passes only if all was seen."""
        if held and self.found.doubt:
            return "unjudged", f"{self.found.doubt}; otherwise {detail}"
        return "passed" if held else "failed", detail

    def _bind(self, scene: Scene) -> None:
        """Looks up what it needs of a new scene."""

    def _measure(self, world: World, entity: Entity, pose: Pose, now: float) -> None:
        raise NotImplementedError

    def _decide(self) -> tuple[Status, str]:
        raise NotImplementedError

    def _limit(self) -> float | None:
        raise NotImplementedError


class Reach(Check):
    unit = "s"

    def _measure(self, world: World, entity: Entity, pose: Pose, now: float) -> None:
        path = self.spec.reach or ""
        if self.found.value is None and path in world.scene:
            zone = world.scene[path]
            where = _known_pose(world, zone)
            if where is not None and contains(zone.region, where, pose.xyz):
                self.found.value = now

    def _decide(self) -> tuple[Status, str]:
        found, limit = self.found, self.spec.within
        allowed = "" if limit is None else f", with {limit:g} s allowed"
        detail = f"not there by {found.until:.2f} s{allowed}"
        if found.value is not None:
            detail = f"there after {found.value:.2f} s{allowed}"
            if limit is None or found.value <= limit + _ROUNDING:
                return "passed", detail
        if found.doubt:
            return "unjudged", f"{found.doubt}; {detail}"
        if limit is not None and (found.until or 0) < limit - _ROUNDING:
            return "unjudged", f"the run ended too soon; {detail}"
        return "failed", detail

    def _limit(self) -> float | None:
        return self.spec.within


class Touch(Check):
    unit = "contacts"

    def __init__(self, spec: ExpectationSpec) -> None:
        super().__init__(spec)
        self._touching: set[str] = set()

    def _bind(self, scene: Scene) -> None:
        self._mine = {part.path for part in scene[self.spec.entity].subtree() if part.solids}
        allowed = [scene[path] for path in self.spec.allowed if path in scene]
        self._free = {GROUND, *self._mine, *(p.path for each in allowed for p in each.subtree())}

    def _measure(self, world: World, entity: Entity, pose: Pose, now: float) -> None:
        found, scene = self.found, world.scene
        touching = {
            scene[other].assembly.path
            for pair in world.interactions.open
            for part, other in (pair, pair[::-1])
            if part in self._mine and other not in self._free and other in scene
        }
        fresh, self._touching = touching - self._touching, touching
        if fresh and not found.value:
            found.when, found.other = now, min(fresh)
        if self._mine:
            found.value = (found.value or 0) + len(fresh)

    def _decide(self) -> tuple[Status, str]:
        found = self.found
        if found.value is None:
            return "unjudged", f"{self.spec.entity} has no shape"
        first = f"touched {found.other} at {found.when:.2f} s; contacts in all: {found.value:g}"
        return self._throughout(not found.value, first if found.value else "no contact")

    def _limit(self) -> float:
        return 0


class KeepDistance(Check):
    unit = "m"

    def _bind(self, scene: Scene) -> None:
        subject = scene[self.spec.entity]
        own = {*subject.lineage, *subject.subtree()}
        others = [e for e in scene.entities if e.spec.label == self.spec.others and e not in own]
        self._rows = np.array([other.index for other in others], np.int64)

    def _measure(self, world: World, entity: Entity, pose: Pose, now: float) -> None:
        if not len(self._rows):
            return
        poses, present, _ = world.arrange()
        rows, found = self._rows[present[self._rows]], self.found
        if len(rows):
            gaps = np.hypot(poses[rows, 0] - pose.x, poses[rows, 1] - pose.y)
            nearest = gaps.argmin()
            if found.value is None or gaps[nearest] < found.value:
                found.value, found.when = float(gaps[nearest]), now
                found.other = world.scene.entities[rows[nearest]].path

    def _decide(self) -> tuple[Status, str]:
        found, limit = self.found, self._limit()
        if found.value is None:
            return "unjudged", f"no entity with 'class: {self.spec.others}' was ever placed"
        nearest = f"came within {found.value:.3f} m of {found.other} at {found.when:.2f} s"
        held = found.value >= limit - _ROUNDING
        return self._throughout(held, f"{nearest}, with {limit:g} m required")

    def _limit(self) -> float:
        return self.spec.keep_distance or 0.0


class MaxSpeed(Check):
    """A followed entity's velocity comes from two poses, whose noise must not count as speed."""

    unit = "m/s"

    def __init__(self, spec: ExpectationSpec) -> None:
        super().__init__(spec)
        self._recent: deque[Vector] = deque()

    def _bind(self, scene: Scene) -> None:
        steps = _SMOOTHING / SECOND * scene.world.rate if scene[self.spec.entity].robot else 1
        self._recent = deque(self._recent, max(round(steps), 1))

    def _measure(self, world: World, entity: Entity, pose: Pose, now: float) -> None:
        recent, found = self._recent, self.found
        recent.append(world.velocity(entity).linear)
        if len(recent) == recent.maxlen:
            speed = math.hypot(*map(sum, zip(*recent, strict=True))) / len(recent)
            if found.value is None or speed > found.value + 1e-12:
                found.value, found.when = speed, now

    def _decide(self) -> tuple[Status, str]:
        found, limit = self.found, self._limit()
        if found.value is None:
            return "unjudged", "the run was too short to measure a speed"
        top = f"top speed {found.value:.3f} m/s at {found.when:.2f} s, with {limit:g} m/s allowed"
        return self._throughout(found.value <= limit + _ROUNDING, top)

    def _limit(self) -> float:
        return self.spec.max_speed or 0.0


CHECKS = {"reach": Reach, "touch": Touch, "keep_distance": KeepDistance, "max_speed": MaxSpeed}


def _known_pose(world: World, entity: Entity) -> Pose | None:
    """None unless every source that it depends on has given a pose within ``world.max_gap``."""
    mirror = world.mirror
    for above in entity.lineage:
        if source := mirror.sources.get(above.index):
            stamp = world.time - mirror.offset(above.clock)
            for track in source.tracks:
                count = bisect_right(track.stamps, stamp)
                if count and stamp - track.stamps[count - 1] > mirror.tolerances.gap:
                    return None
    try:
        return world.pose(entity)
    except Failed:
        return None

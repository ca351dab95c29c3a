"""Expectations of where an entity goes, what it touches and how fast it is."""

import math
from collections import deque

import numpy as np

from mr_sim_core.expect.checks import ROUNDING, EntityCheck, known_pose
from mr_sim_core.expect.spec import ExpectationSpec
from mr_sim_core.expect.surfaces import Clearance
from mr_sim_core.expect.verdict import Status
from mr_sim_core.geometry.pose import Pose, Vector
from mr_sim_core.geometry.zones import contains
from mr_sim_core.messages import SECOND
from mr_sim_core.scene.entity import GROUND, Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.world import World

_SMOOTHING = SECOND // 4  # over which a followed entity's velocity is averaged
_GAP_EVERY = 10  # steps between two measures of the margin of `touch`


class Reach(EntityCheck):
    unit = "s"

    def _measure(self, world: World, entity: Entity, pose: Pose, now: float) -> None:
        path = self.spec.reach or ""
        if self.found.value is None and path in world.scene:
            zone = world.scene[path]
            where = known_pose(world, zone)
            if where is not None and contains(zone.region, where, pose.xyz):
                self.found.value = self.found.when = now

    def _decide(self) -> tuple[Status, str]:
        found, limit = self.found, self.spec.within
        allowed = "" if limit is None else f", with {limit:g} s allowed"
        detail = f"not there by {found.until:.2f} s{allowed}"
        if found.value is not None:
            detail = f"there after {found.value:.2f} s{allowed}"
            if limit is None or found.value <= limit + ROUNDING:
                return "passed", detail
        if found.doubt:
            return "unjudged", f"{found.doubt}; {detail}"
        if limit is not None and (found.until or 0) < limit - ROUNDING:
            return "unjudged", f"the run ended too soon; {detail}"
        return "failed", detail

    def _limit(self) -> float | None:
        return self.spec.within


class Touch(EntityCheck):
    unit = "contacts"

    def __init__(self, spec: ExpectationSpec) -> None:
        super().__init__(spec)
        self._touching: set[str] = set()
        self._gaps, self._steps = Clearance(spec), 0

    def _bind(self, scene: Scene) -> None:
        self._mine = {part.path for part in scene[self.spec.entity].subtree() if part.solids}
        allowed = [scene[path] for path in self.spec.allowed if path in scene]
        self._free = {GROUND, *self._mine, *(p.path for each in allowed for p in each.subtree())}

    def _measure(self, world: World, entity: Entity, pose: Pose, now: float) -> None:
        found, scene = self.found, world.scene
        if self.offline and not self._steps % _GAP_EVERY:
            self._gaps.look(world)
        self._steps += 1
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
        if not found.value:
            return self._throughout(True, "no contact")
        first = f"touched {found.other} at {found.when:.2f} s; contacts in all: {found.value:g}"
        return "failed", first

    def _limit(self) -> float:
        return 0

    def _margin(self) -> float | None:
        """In metres, since a count does not tell how near a run came to touching."""
        gap = self._gaps.found.value
        return min(gap, -ROUNDING) if gap is not None and self.found.value else gap


class KeepDistance(EntityCheck):
    unit, at_least = "m", True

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
        held = found.value >= limit - ROUNDING
        return self._throughout(held, f"{nearest}, with {limit:g} m required")

    def _limit(self) -> float:
        return self.spec.keep_distance or 0.0


class MaxSpeed(EntityCheck):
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
        return self._throughout(found.value <= limit + ROUNDING, top)

    def _limit(self) -> float:
        return self.spec.max_speed or 0.0

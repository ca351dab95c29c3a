"""What every kind of expectation has: findings that grow during a run, and a verdict on them."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field

from mr_sim_core.client import Event
from mr_sim_core.expect.spec import ExpectationSpec
from mr_sim_core.expect.verdict import Status, Verdict
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.world import World

ROUNDING = 1e-6  # a value this near its limit meets it


@dataclass
class Findings:
    """All that a check has seen, as plain data. Times are seconds of scenario time."""

    value: float | None = None  # the one that decides
    when: float | None = None
    other: str = ""
    until: float | None = None  # the last step that it could see
    doubt: str = ""  # why a part of the run was not seen
    margin: float | None = None  # where the value and the limit do not give it
    began: float | None = None  # when `after` first happened
    waiting: list[list] = field(default_factory=list)  # a start and its best sample, per `after`


class Check:
    unit = ""
    at_least = False  # whether the limit is a lower one
    offline = False  # whether it may spend time on what only a search needs

    def __init__(self, spec: ExpectationSpec) -> None:
        self.spec, self.found = spec, Findings()

    def look(self, world: World) -> None:
        """Called after every step."""

    def notice(self, event: Event) -> None:
        """Called with every event of the world."""

    def verdict(self) -> Verdict:
        """It may change the findings, so the judge asks a copy."""
        found, (status, detail) = self.found, self._decide()
        value, margin = _finite(found.value), _finite(self._margin())
        return Verdict(
            self.spec.name, status, value, self._limit(), self.unit, detail, found.when, margin
        )

    def _throughout(self, held: bool, detail: str) -> tuple[Status, str]:
        """What must always hold fails on one sighting, but passes only if all was seen."""
        if held and self.found.doubt:
            return "unjudged", f"{self.found.doubt}; otherwise {detail}"
        return "passed" if held else "failed", detail

    def _margin(self) -> float | None:
        value, limit = self.found.value, self._limit()
        if value is None or limit is None:
            return None
        return value - limit if self.at_least else limit - value

    def _decide(self) -> tuple[Status, str]:
        raise NotImplementedError

    def _limit(self) -> float | None:
        raise NotImplementedError


class EntityCheck(Check):
    """It goes by paths, since an edit replaces the world and its entities."""

    _scene: Scene | None = None

    def look(self, world: World) -> None:
        if self.spec.entity not in world.scene:
            return
        if world.scene is not self._scene:
            self._scene = world.scene
            self._bind(world.scene)
        entity, now, found = world.scene[self.spec.entity], world.elapsed / SECOND, self.found
        pose = known_pose(world, entity)
        if pose is not None:
            found.until = now
            self._measure(world, entity, pose, now)
        elif found.until is not None and not found.doubt:
            found.doubt = f"{entity.path}'s pose was lost at {now:.2f} s"

    def verdict(self) -> Verdict:
        if self.found.until is not None:
            return super().verdict()
        detail = f"{self.spec.entity} was never placed while scenario time ran"
        return Verdict(self.spec.name, "unjudged", None, self._limit(), self.unit, detail)

    def _bind(self, scene: Scene) -> None:
        """Looks up what it needs of a new scene."""

    def _measure(self, world: World, entity: Entity, pose: Pose, now: float) -> None:
        raise NotImplementedError


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def known_pose(world: World, entity: Entity) -> Pose | None:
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

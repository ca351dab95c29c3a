"""Follows a plan through the virtual world, and finds where it must stop."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mr_sim_core.api import Contact, Entity, Limits, Outcome, Pose, Scene
from mr_sim_entities.shared.handling import Handling

from .grip import OPENING, Gripper
from .linkage import Linkage, radius
from .plan import Plan

HORIZON = 0.5  # seconds of a plan that are checked again as it runs
HELD_BACK = "held back at contact"
GRIPPING = "the gripper is stopped"
KEPT_OUT = "held back at a keep-out zone"
_SLOP = 0.0002  # metres of overlap that do not stop a plan, so that it can slide along a surface
_SHORTEST, _LONGEST, _FINEST = 0.004, 0.05, 2e-5  # strides, in metres
_MOST_STRIDES = 500

Gaps = dict[tuple[str, str], float]
"""Metres that each pair may still close."""


class ArmObstacles(NamedTuple):
    """The world at one time, as either part of a behaviour can give it."""

    scene: Scene
    pose: Callable[[str], Pose]
    closest: Callable[[float, Mapping[str, Pose], str], list[Contact]]  # within, what if, entity
    handling: Handling


class _Stop(NamedTuple):
    segment: int
    share: float
    other: str | None  # None where the plan is too long to follow any further
    mine: str = ""


class Clearance:
    """``gives`` is how deep each body that a force sensor feels may press, in metres."""

    def __init__(
        self,
        linkage: Linkage,
        gripper: Gripper | None,
        gives: Mapping[str, float],
        world: ArmObstacles,
        positions: Mapping[str, float],
    ) -> None:
        self._gripper, self._gives, self._world = gripper, gives, world
        self._top, self._positions = linkage.entity, dict(positions)
        self._place, scene = linkage.placer(world.pose), world.scene
        self._carried = [c for c in world.handling.carried if self._top in scene[c.palm].lineage]
        lengths = (math.hypot(*c.pose.xyz) + radius(scene[c.body]) for c in self._carried)
        self.sweeps = linkage.sweeps(max(lengths, default=0.0))
        self.slop = _SLOP
        self.touching = ""  # the part of the arm that ended the last plan

    def room(self, within: float) -> float:
        """Metres that any part may move before it could meet something, up to ``within``."""
        return min([within, *self._gaps(self._positions, within).values()])

    def vet(self, plan: Plan, until: float = math.inf) -> tuple[Plan, Outcome | None]:
        """The part of a plan that is free, as far as can be told up to a time, and what ends it."""
        outcome = None
        if self._gripper and (fingers := plan.only(self._gripper.joints)).names:
            arm = plan.only(set(plan.names) - set(fingers.names))
            still = self._lengths(arm)[-1] < _SHORTEST  # Else the fingers will close elsewhere.
            ahead = until if still else min(until, plan.times[0] + HORIZON)
            if (stop := self._follow(fingers, self._finger_gaps, ahead)) and stop.other:
                plan = plan.clamped(_closing_limits(fingers, stop), stop.segment + 1)
                outcome = Outcome.full(GRIPPING, stop.other)
        stop = self._follow(plan, self._gaps, until)
        if stop is None:
            return plan, outcome
        cut, self.touching = plan.cut(stop.segment, stop.share), stop.mine
        if stop.other is None:
            if cut.times[-1] > plan.times[0] + HORIZON:
                return plan, outcome
            return cut, Outcome.partial("held back: it moves too far at once to be checked")
        if self._world.scene[stop.other].region:
            return cut, Outcome.partial(KEPT_OUT, stop.other)
        return cut, Outcome.full(HELD_BACK, stop.other)

    def _follow(
        self, plan: Plan, gaps_at: Callable[[Mapping[str, float], float], Gaps], until: float
    ) -> _Stop | None:
        """Strides as far as the nearest gap allows. An overlap may stay, but never deepen."""
        lengths = self._lengths(plan)
        end = _length_at(plan, lengths, until)

        def locate(length: float) -> tuple[int, float]:
            segment = max(bisect_left(lengths, length) - 1, 0)
            return segment, (length - lengths[segment]) / (
                lengths[segment + 1] - lengths[segment] or 1.0
            )

        def probe(length: float, within: float = 0.0) -> Gaps:
            point = zip(plan.names, plan.between(*locate(length)), strict=True)
            return gaps_at(self._positions | dict(point), within)

        if not end:
            return None
        along = free = 0.0
        gaps = allowed = probe(0.0, min(end, _LONGEST))
        for _ in range(_MOST_STRIDES):
            room = min([_LONGEST, *gaps.values()])
            if along >= end or room >= end - along:
                return None
            along = min(along + max(room, _SHORTEST), end)
            gaps = probe(along, min(end - along, _LONGEST))
            if pair := _deepened(gaps, allowed, self.slop):
                while along - free > _FINEST:
                    middle = (free + along) / 2
                    blocked = _deepened(probe(middle), allowed, 0.0)
                    free, along = (free, middle) if blocked else (middle, along)
                return _Stop(*locate(free), pair[1], pair[0])
            if not _deepened(gaps, allowed, 0.0):
                free, allowed = along, gaps
        return _Stop(*locate(along), None)

    def _lengths(self, plan: Plan) -> list[float]:
        """At each point, the most metres that any part of the arm has moved."""
        sweeps = [self.sweeps[name] for name in plan.names]
        points = np.array(plan.points)
        return [0.0, *(np.abs(points[1:] - points[:-1]) @ sweeps).cumsum().tolist()]

    def _gaps(self, positions: Mapping[str, float], within: float) -> Gaps:
        poses = self._place(positions)
        gaps = self._blocking(self._world.closest(within, poses, self._top.path), None)
        for body, palm, grasp in self._carried:
            pose = self._moved(palm, poses) @ grasp
            gaps |= self._blocking(self._world.closest(within, {body: pose}, body), palm)
        return gaps

    def _finger_gaps(self, positions: Mapping[str, float], within: float) -> Gaps:
        assert self._gripper
        poses = self._place(positions)
        carried = {c.body: self._moved(c.palm, poses) @ c.pose for c in self._carried}
        contacts = self._world.closest(OPENING, poses | carried, self._gripper.palm.path)
        pinches = self._gripper.pinches(contacts, self._world.scene)
        gaps = self._blocking([c for c in contacts if c.entity in self._gripper.fingers], None)
        return gaps | {("", other): sum(sides) for other, sides in pinches.items()}

    def _blocking(self, contacts: list[Contact], bearer: str | None) -> Gaps:
        """Dynamic bodies give way, and two real ones stop each other."""
        scene, gaps = self._world.scene, Gaps()
        for mine, path, _, _, distance in contacts:
            other = scene[path]
            own = other.assembly is self._top.assembly or path in self._world.handling.ignored
            real = other.real and scene[mine].real and not other.region
            if not (own or real or other.assembly.dynamic):
                give = 0.0 if other.region else self._gives.get(bearer or mine, 0.0)
                gap = distance + (give and min(give, _deepest(scene[mine], other)))
                gaps[mine, path] = min(gap, gaps.get((mine, path), gap))
        return gaps

    def _moved(self, path: str, poses: Mapping[str, Pose]) -> Pose:
        """Where an entity would be, with the links above it at other poses."""
        pose, lineage = self._world.pose(path), self._world.scene[path].lineage
        link = next((above.path for above in lineage if above.path in poses), None)
        return poses[link] @ self._world.pose(link).inverse() @ pose if link else pose


@lru_cache(maxsize=64)
def _deepest(mine: Entity, other: Entity) -> float:
    """How far one body may press into another, short of where it would be pushed out behind."""
    own = min(solid.bounds()[1].min() for solid in mine.solids)
    theirs = min((0.0 if s.mesh else s.bounds()[1].min() for s in other.solids), default=0.0)
    return max(float(own + theirs) - _SHORTEST / 2 - 2 * _SLOP, 0.0)


def _length_at(plan: Plan, lengths: list[float], time: float) -> float:
    if time >= plan.times[-1]:
        return lengths[-1]
    return Plan([""], plan.times, [[length] for length in lengths]).at(time)[""]


def _deepened(gaps: Gaps, before: Gaps, slop: float) -> tuple[str, str] | None:
    deeper = (p for p, gap in gaps.items() if gap < min(before.get(p, 0.0) - 1e-6, -slop))
    return next(deeper, None)


def _closing_limits(fingers: Plan, stop: _Stop) -> dict[str, Limits]:
    """Keeps each finger from going on past the stop, and lets it go back."""
    columns = zip(
        fingers.names,
        fingers.between(stop.segment, stop.share),
        fingers.points[stop.segment + 1],
        strict=True,
    )
    return {
        name: Limits(upper=at) if goal > at else Limits(lower=at)
        for name, at, goal in columns
        if goal != at
    }

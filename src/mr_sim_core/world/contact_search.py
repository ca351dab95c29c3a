"""Finds where the bodies that physics does not move touch anything."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.pose_arrays import Rows
from mr_sim_core.interaction import Contact
from mr_sim_core.scene.entity import Entity
from mr_sim_core.world.kinematics import Arrangement
from mr_sim_core.world.mirror import Mirror
from mr_sim_core.world.state import Motion

TOUCHING = 0.001  # metres
_LOOK = 0.1  # metres round the movers that are searched now and then
_FEW = 8  # with more moving bodies, bounding their motion costs more than searching
_RETRY = 10  # steps, after a look has found something near


class ContactSearch:
    """While a few bodies move in open space, it skips the steps in which none can have touched."""

    def __init__(self, mirror: Mirror) -> None:
        entities = mirror.scene.mobile
        movers = [e for e in entities if e.solids and not e.assembly.dynamic]
        self._mirror, self._all_real = mirror, all(entity.real for entity in movers)
        self._pieces = mirror.proximity.pieces(movers) if movers else None
        self._reach = max(map(_reach, movers), default=0.0) if len(movers) <= 4 * _FEW else math.inf
        self._bounded = self._reach < math.inf and not any(entity.dynamic for entity in entities)
        self._clear: dict[int, Pose] = {}  # poses at which nothing was within the look
        self._around: object = ()  # the surroundings, as they were then
        self._wait = 0

    def find(
        self, motions: Mapping[int, Motion], arrange: Callable[[], Arrangement]
    ) -> list[Contact]:
        if self._pieces is None:
            return []
        proximity = self._mirror.proximity
        if self._bounded and not self._mirror.sources and len(motions) <= _FEW:
            if (around := self._mirror.surroundings.solids) is not self._around:
                self._around, self._clear = around, {}
            if self._clear and self._travel(motions) < _LOOK - TOUCHING:
                return []
            self._clear, self._wait = {}, self._wait - 1
            if self._wait < 0:
                if not proximity.near(self._pieces, arrange(), _LOOK):
                    self._clear = {row: pose for row, (pose, _) in motions.items()}
                    return []
                self._wait = _RETRY
        return self._touching(self._pieces, arrange())

    def _touching(self, pieces: Rows, where: Arrangement) -> list[Contact]:
        """A real body that overlaps the surroundings shows only that they are a little wrong."""
        mirror, scene = self._mirror, self._mirror.scene
        if not (around := scene.surroundings) or mirror.surroundings.stop_real_bodies:
            return mirror.proximity.near(pieces, where, TOUCHING)
        if self._all_real:
            where = where._replace(present=where.present.copy())
            where.present[around.index] = False
        found = mirror.proximity.near(pieces, where, TOUCHING)
        return [
            each for each in found if not (each.other == around.path and scene[each.entity].real)
        ]

    def _travel(self, motions: Mapping[int, Motion]) -> float:
        """The most by which any two points can have come closer since the look."""
        total = 0.0
        for row, (pose, _) in motions.items():
            if (before := self._clear.get(row)) is None:
                return math.inf
            chord = 2 * math.dist(pose[3:], before[3:])  # at least the turn's, on a unit circle
            total += math.dist(pose[:3], before[:3]) + chord * self._reach
        return total


def _reach(entity: Entity) -> float:
    """How far any point of it is from the origin of a moving carrier. A joint may slide further."""
    below = entity.lineage[: entity.lineage.index(entity.assembly)]
    if any(part.mobile_itself for part in below):
        return math.inf
    own = max(
        math.hypot(*s.pose.xyz) + np.linalg.norm(s.bounds(), axis=1).sum() for s in entity.solids
    )
    return float(own) + sum(math.hypot(*part.pose.xyz) for part in below)

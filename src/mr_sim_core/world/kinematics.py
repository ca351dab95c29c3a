"""Joins the writers of poses, the scene, the sources and the world, into poses in the world."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from mr_sim_core.frames.sources import PARENT, PoseSource
from mr_sim_core.geometry.pose import AT_REST, Floats, Pose, Velocity
from mr_sim_core.geometry.pose_arrays import Flags, Rows, blend, descend
from mr_sim_core.interaction import Failed
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.state import Motion

Moved = Callable[[int, int], Motion | None]
"""Gives the motion that the world wrote for an entity's index at a time, if it wrote one."""


class Arrangement(NamedTuple):
    """Where every entity is, by index."""

    poses: Floats
    present: Flags  # false until a followed entity has been placed
    mobile: Rows  # the rows that may differ from the scene's


class Kinematics:
    """All times are world times, in nanoseconds."""

    def __init__(self, scene: Scene, offset: Callable[[str], int]) -> None:
        self.entities = scene.entities
        self.sources: dict[int, PoseSource] = {}
        self._offset = offset
        self._local = scene.column(_pose).astype(np.float64)
        self._parents = scene.column(_parent).astype(np.int64)
        everything = np.arange(len(self.entities))
        self.rest = Arrangement(self._local.copy(), np.ones(len(everything), bool), everything[:0])
        descend(everything, self._parents, self._local, self.rest.poses, self.rest.present)
        blend.load()
        for entity in scene.mobile:
            if entity.dynamic:
                self._parents[entity.index] = -1
                self._local[entity.index] = self.rest.poses[entity.index]
        self._plans: dict[tuple[tuple[int, ...], ...], tuple[Rows, Rows]] = {}

    def pose(self, entity: Entity, time: int, moved: Moved, *, exact: bool = False) -> Pose:
        """If ``exact``, it raises ``Failed`` or ``NotYet`` rather than guess at a followed pose."""
        if source := self.sources.get(entity.index):
            stamp = time - self._offset(entity.clock)
            local = source.at(stamp) if exact else source.nearest(stamp)
            if local is None:
                raise Failed(f"'{entity.path}' has not been placed")
            if source.frame != PARENT:
                return local
        elif motion := moved(entity.index, time):
            local = motion[0]
            if entity.dynamic:
                return local
        else:
            local = entity.pose
        return (
            self.pose(entity.parent, time, moved, exact=exact) @ local if entity.parent else local
        )

    def velocity(self, entity: Entity, time: int, moved: Moved) -> Velocity:
        """Of the entity's origin, along the world's axes."""
        own, parent = AT_REST, entity.parent
        if source := self.sources.get(entity.index):
            own = source.velocity(time - self._offset(entity.clock))
            parent = parent if source.frame == PARENT else None
        elif motion := moved(entity.index, time):
            own, parent = motion[1], None if entity.dynamic else parent
        if parent is None:
            return own
        base, here = self.pose(parent, time, moved), self.pose(entity, time, moved)
        offset = here.x - base.x, here.y - base.y, here.z - base.z
        (x, y, z), (i, j, k) = self.velocity(parent, time, moved).at(offset)
        (a, b, c), (p, q, r) = own.rotated(base)
        return Velocity((x + a, y + b, z + c), (i + p, j + q, k + r))

    def arrange(
        self,
        time: int,
        followed: Collection[int],
        rows: tuple[int, ...] = (),
        between: tuple[Floats, Floats, float] | None = None,
        instead: dict[int, Pose] | None = None,
    ) -> Arrangement:
        """Places the ``followed`` rows from their sources, and ``rows`` ``between`` two states.

        ``instead`` puts entities at other poses in the world, with all that they carry.
        """
        if not (followed or rows or instead):
            return self.rest
        columns, order = self._plan(rows, tuple(followed), tuple(instead or ()))
        local, parents, present = self._local.copy(), self._parents.copy(), self.rest.present.copy()
        if between and rows:
            blend(*between, columns, local)
        for row in followed:
            if instead and row in instead:
                continue
            source = self.sources[row]
            pose = source.nearest(time - self._offset(self.entities[row].clock))
            if pose is None:
                present[row] = False
            else:
                local[row] = pose
            if source.frame != PARENT:
                parents[row] = -1
        for row, pose in (instead or {}).items():
            local[row], parents[row], present[row] = pose, -1, True
        poses = self.rest.poses.copy()
        descend(order, parents, local, poses, present)
        return Arrangement(poses, present, order)

    def _plan(self, *groups: tuple[int, ...]) -> tuple[Rows, Rows]:
        """The first group as an array, and every row that moves with any group, parents first."""
        if groups not in self._plans:
            if len(self._plans) > 256:
                self._plans.clear()
            roots = (self.entities[row] for group in groups for row in group)
            order = sorted({entity.index for root in roots for entity in root.subtree()})
            self._plans[groups] = np.array(groups[0], np.int64), np.array(order, np.int64)
        return self._plans[groups]


def _pose(entity: Entity) -> Pose:
    return entity.pose


def _parent(entity: Entity) -> int:
    return entity.parent.index if entity.parent else -1

"""The world as a behaviour's step part holds it."""

import math
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from typing import Any

from mr_sim_core import plain_data
from mr_sim_core.geometry.pose import AT_REST, Pose, Vector, Velocity
from mr_sim_core.geometry.solids import Gait, Solid
from mr_sim_core.interaction import Contact, Failed
from mr_sim_core.messages import SECOND
from mr_sim_core.scene.entity import Attached, Entity
from mr_sim_core.world.surroundings import Later
from mr_sim_core.world.world import World


class WorldHandle:
    """Wherever ``entity`` is optional it is a path, and defaults to the behaviour's own entity."""

    def __init__(self, world: World, attached: Attached, later: Later) -> None:
        self._world, self._attached, self._later = world, attached, later
        self._pieces: dict[int, Any] = {}
        self.scene = world.scene
        self.dt = world.dt / SECOND
        """The length of a step, in seconds."""

    @property
    def time(self) -> float:
        """Scenario time at the end of this step, in seconds."""
        return max(self._world.elapsed, 0) / SECOND

    @property
    def contacts(self) -> list[Contact]:
        """The interaction map: the deepest point of each pair that touched in the last step."""
        return self._world.interactions.contacts

    @property
    def surroundings(self) -> tuple[Solid, ...]:
        """What real sensors have seen, in the world. It is the same tuple until that changes."""
        return self._world.mirror.surroundings.solids

    def later(self, work: Callable[[], Any]) -> "Future[Any]":
        """Runs slow work: live on another thread, so it must touch nothing that a step does."""
        return self._later(work)

    def pose(self, entity: str | None = None) -> Pose:
        """In the world. Raises ``Failed`` for a followed entity that has not been placed."""
        return self._world.pose(self._find(entity))

    def measured_pose(self, entity: str | None = None) -> Pose:
        """Like ``pose``, but never extrapolated: it lags a little, and does not overshoot."""
        found, world = self._find(entity), self._world
        mirror, time = world.mirror, world.time
        for above in found.lineage:
            for track in source.tracks if (source := mirror.sources.get(above.index)) else ():
                if track.stamps:
                    time = min(time, track.stamps[-1] + mirror.offset(above.clock))
        return mirror.kinematics.pose(found, time, lambda row, _: world.motions.get(row))

    def placed(self, entity: str | None = None) -> bool:
        """Whether it has a pose yet."""
        try:
            self.pose(entity)
        except Failed:
            return False
        return True

    def local_pose(self, entity: str | None = None) -> Pose:
        """In the parent's frame, as ``move`` takes it."""
        found = self._find(entity)
        motion = self._world.motions.get(found.index)
        return motion[0] if motion else found.pose

    def velocity(self, entity: str | None = None) -> Velocity:
        """Along the world's axes."""
        return self._world.velocity(self._find(entity))

    def move(self, pose: Pose, velocity: Velocity | None = None, entity: str | None = None) -> None:
        """Puts a virtual entity at a pose in its parent's frame; a dynamic one, in the world.

        The velocity is along the same axes. By default it is what the change of pose implies.
        """
        found = self._find(entity)
        if found.real or found.followed:
            raise Failed(f"'{found.path}' is placed from outside, and cannot be moved")
        if velocity is None:
            first = found.index not in self._world.motions
            velocity = (
                AT_REST if first else Velocity.between(self.local_pose(entity), pose, self.dt)
            )
        self._world.move(found, pose, velocity)

    def walk(self, phase: float, share: float, entity: str | None = None) -> None:
        """Poses an actor or a figure: radians into its walk, and the share of its full stride."""
        if not (math.isfinite(phase) and 0 <= share <= 1):
            raise Failed("an invalid gait", f"phase {phase}, share {share}")
        self._world.gaits[self._find(entity).index] = Gait(phase, share)

    def push(
        self,
        force: Vector,
        at: Vector | None = None,
        torque: Vector = (0.0, 0.0, 0.0),
        entity: str | None = None,
    ) -> None:
        """Applies newtons at a point, by default the origin, in the world frame, for this step."""
        found = self._find(entity)
        if not (found.dynamic and self._world.dynamics):
            raise Failed(f"'{found.path}' has no mass for a force to move")
        self._world.dynamics.push(found, force, at or self.pose(entity).xyz, torque)

    def closest(
        self,
        within: float,
        pose: Pose | None = None,
        entity: str | None = None,
        *,
        poses: Mapping[str, Pose] | None = None,
        zones: Collection[str] = (),
    ) -> list[Contact]:
        """What is within a distance of the entity and all it carries, were it at a world pose.

        ``poses`` puts other entities elsewhere too, by path. The ``zones`` named count as bodies.
        """
        found, proximity = self._find(entity), self._world.mirror.proximity
        if found.index not in self._pieces:
            self._pieces[found.index] = proximity.pieces(found.subtree())
        instead = {self.scene[path].index: other for path, other in (poses or {}).items()}
        where = self._world.arrange(instead if pose is None else instead | {found.index: pose})
        regions = [self.scene[path].index for path in zones]
        return proximity.near(self._pieces[found.index], where, within, regions)

    @property
    def shares(self) -> Mapping[str, Any]:
        """What every step part has last shared, by behaviour key."""
        return self._world.shared

    def share(self, data: Any) -> None:
        """Gives plain data to the message part, which reads it with ``world.shared``."""
        self._world.shared = {**self._world.shared, self._attached.key: plain_data.copied(data)}

    def _find(self, path: str | None) -> Entity:
        return self._attached.entity if path is None else self.scene[path]

"""Expectations of the gaps between an entity's surface and other bodies'."""

import math

import numpy as np

from mr_sim_core.expect.checks import ROUNDING, EntityCheck
from mr_sim_core.expect.verdict import Status
from mr_sim_core.geometry.pose import Floats, Pose
from mr_sim_core.geometry.pose_arrays import Rows
from mr_sim_core.interaction import Contact
from mr_sim_core.scene.entity import GROUND, Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.kinematics import Arrangement
from mr_sim_core.world.world import World

_RADII = (0.25, 1.0, 4.0, 16.0, 64.0, 256.0, 1024.0)  # metres, searched in turn for a first body
_STRIDE = 1.0  # metres that are searched at once along a course
_HORIZON = 5.0  # seconds that a course is followed, at least
_COLLIDED = 1e-4  # metres
_MOST_STRIDES = 2000


class SurfaceCheck(EntityCheck):
    at_least = True

    def _bind(self, scene: Scene) -> None:
        subject, label = scene[self.spec.entity], self.spec.label
        self._mine = list(subject.subtree())
        allowed = [scene[path] for path in (GROUND, *self.spec.allowed) if path in scene]
        left_out = {*subject.lineage, *self._mine, *(p for e in allowed for p in e.subtree())}
        self._others = np.array(
            [
                (bool(e.solids) or e is scene.surroundings)
                and e not in left_out
                and (label is None or any(above.spec.label == label for above in e.lineage))
                for e in scene.entities
            ]
        )
        self._relevant = self._others.copy()
        self._relevant[[part.index for part in self._mine]] = True
        self._pieces: Rows | None = None

    def _arrange(self, world: World) -> Arrangement | None:
        """Only the bodies that count, or None while there is no other."""
        where = world.arrange()
        if not (where.present & self._others).any():
            return None
        return where._replace(present=where.present & self._relevant)

    def _near(self, world: World, where: Arrangement, within: float) -> list[Contact]:
        proximity, scene = world.mirror.proximity, world.scene
        if self._pieces is None:
            self._pieces = proximity.pieces(part for part in self._mine if part.solids)
        found = proximity.near(self._pieces, where, within)
        return [contact for contact in found if self._others[scene[contact.other].index]]

    def _record(self, world: World, value: float, contact: Contact, now: float) -> None:
        found = self.found
        if found.value is None or value < found.value - 1e-9:
            found.value, found.when = value, now
            found.other = _whole(world.scene[contact.other]).path

    def _nothing_there(self) -> tuple[Status, str]:
        which = f"body with 'class: {self.spec.label}'" if self.spec.label else "other body"
        return "unjudged", f"no {which} was ever placed within {_RADII[-1]:g} m"


class Clearance(SurfaceCheck):
    """Bodies that overlap have a negative clearance."""

    unit = "m"

    def _measure(self, world: World, entity: Entity, pose: Pose, now: float) -> None:
        if (where := self._arrange(world)) is None:
            return
        least = self.found.value
        for radius in _RADII if least is None else [max(least, 0)]:
            if contacts := self._near(world, where, radius):
                nearest = min(contacts, key=lambda contact: contact.distance)
                self._record(world, nearest.distance, nearest, now)
                return

    def _decide(self) -> tuple[Status, str]:
        found, limit = self.found, self._limit()
        if found.value is None:
            return self._nothing_there()
        nearest = f"clearance {found.value:.3f} m from {found.other} at {found.when:.2f} s"
        held = found.value >= limit - ROUNDING
        return self._throughout(held, f"{nearest}, with {limit:g} m required")

    def _limit(self) -> float:
        return self.spec.clearance or 0.0


class TimeToCollision(SurfaceCheck):
    """Every body is moved on in a straight line, in strides in which nothing can collide.

    A body that will be passed, however closely, thus has no time to collision.
    """

    unit = "s"

    def _measure(self, world: World, entity: Entity, pose: Pose, now: float) -> None:
        if (where := self._arrange(world)) is None:
            return
        found, scene = self.found, world.scene
        found.margin = self._horizon - self._limit()
        velocities = self._velocities(world, where)
        speeds = np.linalg.norm(velocities, axis=1)
        fastest = float(speeds[~self._others].max() + speeds[self._others].max())
        ahead, horizon = 0.0, self._horizon if found.value is None else found.value
        for _ in range(_MOST_STRIDES):
            poses = where.poses.copy()
            poses[:, :3] += velocities * ahead
            within = min(_STRIDE, fastest * (horizon - ahead)) + _COLLIDED
            stride = within / fastest if fastest else math.inf
            for contact in self._near(world, where._replace(poses=poses), within):
                if contact.distance <= _COLLIDED:
                    self._record(world, ahead, contact, now)
                    return
                mine, theirs = (velocities[scene[path].index] for path in contact[:2])
                if (closing := float((theirs - mine) @ contact.normal)) > 0:
                    stride = min(stride, contact.distance / closing)
            if (ahead := ahead + stride) >= horizon:
                return

    def _velocities(self, world: World, where: Arrangement) -> Floats:
        """Of each entity. A limb or a wheel has that of the body that carries it."""
        velocities, wholes = np.zeros((len(where.poses), 3)), {}
        for row in where.mobile[where.present[where.mobile]]:
            whole = world.scene.entities[row]
            whole = (
                whole.assembly if any(a.spec.swing is not None for a in whole.lineage) else whole
            )
            if whole not in wholes:
                wholes[whole] = world.velocity(whole).linear
            velocities[row] = wholes[whole]
        return velocities

    def _decide(self) -> tuple[Status, str]:
        found, limit = self.found, self._limit()
        if found.margin is None:
            return self._nothing_there()
        if found.value is None:
            return self._throughout(True, f"never within {self._horizon:g} s of a collision")
        least = f"{found.value:.2f} s from hitting {found.other} at {found.when:.2f} s"
        held = found.value >= limit - ROUNDING
        return self._throughout(held, f"{least}, with {limit:g} s required")

    def _margin(self) -> float | None:
        return self.found.margin if self.found.value is None else super()._margin()

    def _limit(self) -> float:
        return self.spec.time_to_collision or 0.0

    @property
    def _horizon(self) -> float:
        return max(_HORIZON, 3 * self._limit())


def _whole(part: Entity) -> Entity:
    """What a report names: a person, and not a leg."""
    return next((above for above in part.lineage if above.spec.label), part)

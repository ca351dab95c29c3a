"""Swings a walker's limbs in time with its speed, so that its feet do not slide."""

import math

from mr_sim_core.api import Entity, Pose, Velocity, WorldHandle

_FULL_STRIDE = 1.2  # m/s; a slower walk has shorter steps
_SETTLING = 0.15  # seconds in which the stride adapts to a new speed
_STILL = (0.0, 0.0, 0.0)


class Limbs:
    """The children that have a ``swing``, and an actor's or a figure's own.

    An actor's clip sets the stride, or else the child that swings most does.
    """

    def __init__(self, walker: Entity) -> None:
        self._limbs = [
            (limb.path, standing(limb), limb.pose.rotate((0, 1, 0)), limb.spec.swing)
            for limb in walker.children
            if limb.spec.swing and not (limb.real or limb.mobile_itself)
        ]
        _, hip, _, swing = max(
            self._limbs, key=lambda limb: abs(limb[3]), default=(0, Pose(), 0, 1)
        )
        self._length, self._swing = max(hip.z, 0.05), abs(swing)
        self._mesh = walker.path if walker.appearance else None
        self._stride = walker.appearance.stride if walker.appearance else 0.0

    def __bool__(self) -> bool:
        return bool(self._limbs or self._stride)

    def walk(self, world: WorldHandle, gait: list[float], speed: float, seconds: float) -> None:
        """``gait`` is a phase and the share of a full stride. It changes in place."""
        phase, share = gait
        wanted = math.sqrt(min(speed / _FULL_STRIDE, 1.0))
        share += (wanted - share) * min(seconds / _SETTLING, 1.0)
        reach = max(share, wanted, 0.01)
        stride = self._stride * reach or 4 * self._length * math.sin(self._swing * reach)
        cadence = math.tau * speed / stride
        gait[:] = (phase + cadence * seconds) % math.tau, share
        if self._mesh:
            world.walk(gait[0], share, self._mesh)
        angle, rate = share * math.sin(gait[0]), share * cadence * math.cos(gait[0])
        for path, rest, (x, y, z), swing in self._limbs:
            half, turn = swing * angle / 2, swing * rate
            pose = rest @ Pose(0.0, 0.0, 0.0, 0.0, math.sin(half), 0.0, math.cos(half))
            world.move(pose, Velocity(_STILL, (x * turn, y * turn, z * turn)), path)


def standing(entity: Entity) -> Pose:
    """Its pose in the scene, without any swing that a snapshot caught a limb in."""
    pose = entity.pose
    length = math.hypot(pose.qy, pose.qw)
    if not (entity.spec.swing and length):
        return pose
    return pose @ Pose(qy=-pose.qy / length, qw=pose.qw / length)


def walkers(group: Entity) -> list[Entity]:
    """The children that a behaviour on their parent may move."""
    return [
        child
        for child in group.children
        if not (child.real or child.region or any(a.kind.writes_pose for a in child.behaviours))
    ]

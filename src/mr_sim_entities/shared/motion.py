"""The motion of a driven robot over one step, and what is in its way."""

import math

from mr_sim_core.api import IDENTITY, Contact, Entity, Pose, Velocity, WorldHandle

Motion = tuple[float, float, float, float]
"""Speeds along a body's own x, y and z, and its rate of turn about z."""

STILL: Motion = (0.0, 0.0, 0.0, 0.0)
_LOOK = 0.5  # metres, at most, to look for obstacles
_FINEST = 1 / 32  # of a step, to which a stop is placed
_CLOSING = 0.5, 5.0  # m/s at which others may approach, where nothing else moves and otherwise


def arc(motion: Motion, seconds: float) -> Pose:
    """Where a constant motion takes a body, in its own frame."""
    x, y, z, turn = motion
    half = turn * seconds / 2
    cosine, sine = math.cos(half), math.sin(half)
    chord = seconds * sine / half if half else seconds
    ahead, aside = (x * cosine - y * sine) * chord, (x * sine + y * cosine) * chord
    return Pose(ahead, aside, z * seconds, 0.0, 0.0, sine, cosine)


def velocity(motion: Motion, pose: Pose) -> Velocity:
    """Along the axes of the frame that the body's ``pose`` is given in."""
    return Velocity(pose.rotate(motion[:3]), pose.rotate((0.0, 0.0, motion[3])))


def extent(entity: Entity, pose: Pose = IDENTITY) -> tuple[float, float]:
    """How far the shapes of a subtree reach from its origin, and the height of the lowest."""
    found = [extent(child, pose @ child.pose) for child in entity.children]
    for solid in entity.solids:
        (centre, half), placed = solid.bounds(), pose @ solid.pose
        middle = placed.apply(centre.tolist())
        below = float(abs(placed.matrix[2, :3]) @ half)
        found.append((math.hypot(*middle) + math.hypot(*half), middle[2] - below))
    shaped = [pair for pair in found if pair[0]] or [(0.0, 0.0)]
    return max(reach for reach, _ in shaped), min(low for _, low in shaped)


class Blockers:
    """What a robot cannot push. It looks again only when the last look's room may be used up."""

    def __init__(self, world: WorldHandle, entity: Entity) -> None:
        self._world, self._reach = world, extent(entity)[0]
        self._jointed = any(part.mobile_itself for part in entity.subtree() if part is not entity)
        others = (e for e in world.scene.mobile if e.assembly is not entity.assembly)
        lively = any(other.mobile_itself and not other.dynamic for other in others)
        carried = any(above.mobile_itself for above in entity.lineage[1:])
        self._closing = _CLOSING[lively or carried]
        self._room, self._look, self._blocked = 0.0, _LOOK, False

    def forget(self) -> None:
        """Call it when the robot was moved by other means."""
        self._room = 0.0

    def free_share(self, motion: Motion) -> float:
        """How much of this step's motion is possible before it presses into an obstacle."""
        sweep = math.hypot(motion[0], motion[1], motion[2]) + abs(motion[3]) * self._reach
        needed = (sweep + self._closing) * self._world.dt
        self._room -= needed
        if self._room > 0 or not (sweep and self._reach):
            return 1.0
        near = self._near(0.0 if self._jointed else self._look)
        if not self._jointed:
            gap = min((contact.distance for contact in near), default=self._look)
            self._room, self._look = gap - needed, min(2 * (max(gap, 0.0) + needed), _LOOK)
        share = 1.0 if self._room > 0 else self._search(motion, _depths(near))
        self._blocked = share < 1
        return share

    def slide(self, motion: Motion) -> Motion:
        """The motion without its parts that lead into obstacles within a step's reach."""
        (x, y, z, turn), inverse = motion, self._world.pose().inverse()
        for contact in self._near(math.hypot(x, y, z) * self._world.dt + 1e-3):
            a, b, c = inverse.rotate(contact.normal)
            into = min(x * a + y * b + z * c, 0.0)
            x, y, z = x - into * a, y - into * b, z - into * c
        return x, y, z, turn

    def _near(self, within: float, pose: Pose | None = None) -> list[Contact]:
        scene, found = self._world.scene, self._world.closest(within, pose)
        return [contact for contact in found if not scene[contact.other].assembly.dynamic]

    def _search(self, motion: Motion, before: dict[str, float]) -> float:
        start = self._world.pose()

        def free(share: float) -> bool:
            depths = _depths(self._near(0.0, start @ arc(motion, self._world.dt * share)))
            return all(depth <= before.get(other, 0.0) + 1e-7 for other, depth in depths.items())

        if self._blocked and not free(_FINEST):  # It still presses on the same thing.
            return 0.0
        low, high = (1.0, 1.0) if free(1.0) else (0.0, 1.0)
        while high - low > _FINEST:
            middle = (low + high) / 2
            low, high = (middle, high) if free(middle) else (low, middle)
        return low


def _depths(contacts: list[Contact]) -> dict[str, float]:
    """How deep the robot is in each other entity, or 0."""
    found: dict[str, float] = {}
    for contact in contacts:
        found[contact.other] = max(found.get(contact.other, 0.0), -contact.distance)
    return found

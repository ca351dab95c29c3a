"""The step part of ``drive_guard``: what comes of each contact of its robot."""

from mr_sim_core.api import Contact, Outcome, WorldHandle

from .limiter import REPORTED
from .twin import TOO_DEEP

PUSHED = "only reported: a virtual body pushes the robot"
_MOVING = 0.02  # m/s
_APART = 0.2  # seconds after which a contact is a new one


class GuardContacts:
    """Nothing virtual can move a real robot, so a push on it is partial for as long as it lasts."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[float, bool]] = {}  # when last seen, and whether it is a push

    def outcome(self, contact: Contact, world: WorldHandle, stops: bool) -> Outcome | None:
        mine, other = world.scene[contact.entity], world.scene[contact.other]
        if mine.real and other.real:
            return None
        seen, pushed = self._open.get(other.path, (-1.0, False))
        new = not 0 <= world.time - seen <= _APART
        if other.assembly.dynamic:  # It has bounced off by now, so ask whether the robot hit it.
            pushed = (new or pushed) and _speed(mine.path, contact, world) > -_MOVING / 4
        else:
            pushed = (pushed and not new) or _speed(other.path, contact, world) > _MOVING
        self._open[other.path] = world.time, pushed
        if pushed and mine.assembly.real:
            return Outcome.partial(PUSHED)
        if other.assembly.dynamic:
            return None
        if not stops:
            return Outcome.partial(REPORTED)
        if contact.distance < -TOO_DEEP:
            return Outcome.partial("the robot is inside it")
        return Outcome.full("the robot is stopped")


def _speed(path: str, contact: Contact, world: WorldHandle) -> float:
    """Of an entity's point at the contact, along the normal."""
    offset = [a - b for a, b in zip(contact.point, world.pose(path).xyz, strict=True)]
    linear = world.velocity(path).at(offset).linear
    return sum(a * b for a, b in zip(linear, contact.normal, strict=True))

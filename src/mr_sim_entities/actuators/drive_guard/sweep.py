"""How far a base and all that it carries can move before it presses into something."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from mr_sim_core.api import GROUND, Contact, Pose
from mr_sim_entities.shared.motion import Motion, arc

Look = Callable[[Pose, float], list[Contact]]
"""The obstacles within a distance of the base, were it at a pose."""

_STRIDE = 0.01  # metres; a step past what is close, so a corner is clipped by half of this at most
_HORIZON = 0.1  # metres; the least that it looks ahead, or a slow command could creep in
_NOISE = 1e-4  # metres of depth over that horizon that count as sliding along
_MOST_LOOKS = 150


class Obstruction(NamedTuple):
    """The first obstacle on a path."""

    seconds: float  # of the whole motion, until it touches
    contact: Contact | None  # none if the path was too long to follow to its end

    @property
    def other(self) -> str:
        return self.contact.other if self.contact else GROUND


def speed(motion: Motion) -> float:
    return math.hypot(motion[0], motion[1], motion[2])


def sweep(motion: Motion, radius: float) -> float:
    """No point within ``radius`` of the base's axis moves faster than this."""
    return speed(motion) + abs(motion[3]) * radius


def scaled(motion: Motion, factor: float) -> Motion:
    return motion[0] * factor, motion[1] * factor, motion[2] * factor, motion[3] * factor


def travel(legs: Iterable[tuple[Motion, float]]) -> Pose:
    """Where motions, each kept for some seconds, take a base."""
    ahead = aside = up = heading = 0.0
    for (x, y, z, turn), seconds in legs:
        half = turn * seconds / 2
        chord = seconds * math.sin(half) / half if half else seconds
        cosine, sine = math.cos(heading + half) * chord, math.sin(heading + half) * chord
        ahead, aside = ahead + x * cosine - y * sine, aside + x * sine + y * cosine
        up, heading = up + z * seconds, heading + 2 * half
    return Pose(ahead, aside, up, 0.0, 0.0, math.sin(heading / 2), math.cos(heading / 2))


def closing(contact: Contact, pose: Pose, motion: Motion) -> float:
    """The speed at which a motion of the base at ``pose`` closes a contact's gap."""
    back = pose.inverse()
    (x, y, _), (a, b, c) = back.apply(contact.point), back.rotate(contact.normal)
    return -(a * (motion[0] - motion[3] * y) + b * (motion[1] + motion[3] * x) + c * motion[2])


def first_block(
    look: Look, start: Pose, motion: Motion, seconds: float, radius: float, sight: float
) -> Obstruction | None:
    """Follows a motion for so many seconds. An overlap at the start may stay, but not deepen.

    Each step is as long as no gap can close in, so nothing is stepped over however thin it is.
    It looks, and steps, no farther than ``sight`` metres at a time.
    """
    fastest = sweep(motion, radius)
    if fastest < 1e-9:
        return None
    seconds = max(seconds, _HORIZON / fastest)
    if motion[3] and not motion[2]:
        seconds = min(seconds, math.tau / abs(motion[3]))
    time = clear = 0.0
    overlaps: list[Contact] = []
    for _ in range(_MOST_LOOKS):
        pose = start @ arc(motion, time)
        contacts = look(pose, min(fastest * (seconds - time), sight))
        if not time:
            overlaps = [contact for contact in contacts if contact.distance < 0]
        step, stride, blocks = sight / fastest, _STRIDE / fastest, []
        for contact in contacts:
            slack = contact.distance - _allowed(contact, overlaps)
            if slack < _STRIDE and (rate := closing(contact, pose, motion)) > 1e-4 * fastest:
                if slack < -_NOISE:
                    blocks.append(Obstruction(max(time + slack / rate, 0.0), contact))
                # Deeper in, the way out of a low kerb would be up, and it would seem a floor.
                stride = min(stride, (slack + 3 * _NOISE) / rate)
            step = min(step, _safe_step(contact, slack, pose, motion, radius))
        if blocks:
            return min(blocks, key=lambda block: block.seconds)
        if time >= seconds or time + step > seconds:
            return None
        clear, time = time, min(time + max(step, stride), seconds)
    return Obstruction(clear, min(contacts, key=lambda contact: contact.distance, default=None))


def _allowed(contact: Contact, overlaps: list[Contact]) -> float:
    """The gap, zero or less, that the same side of the same body had at the start."""
    a, b, c = contact.normal
    return min(
        (
            old.distance
            for old in overlaps
            if (old.entity, old.other) == (contact.entity, contact.other)
            and a * old.normal[0] + b * old.normal[1] + c * old.normal[2] > 0.7
        ),
        default=0.0,
    )


def _safe_step(contact: Contact, slack: float, pose: Pose, motion: Motion, radius: float) -> float:
    """Seconds in which a gap cannot shrink by ``slack``: convex pieces stay either side of it."""
    (x, y, z, turn), (a, b, c) = motion, pose.inverse().rotate(contact.normal)
    level = math.hypot(a, b)
    rate = abs(turn) * radius * level - (a * x + b * y + c * z)
    bend = abs(turn) * math.hypot(x, y) * level
    room = max(slack + _NOISE, 0.0)
    root = math.sqrt(rate * rate + 2 * bend * room)
    if rate > 0:
        return 2 * room / (rate + root)
    return (root - rate) / bend if bend > 1e-12 else math.inf

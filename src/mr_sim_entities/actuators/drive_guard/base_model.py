"""A model of a mobile base: what the commands already sent will make it do, and how it brakes."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from mr_sim_core.api.messages import SECOND, nanoseconds
from mr_sim_entities.shared.motion import STILL, Motion

from .sweep import scaled, speed

REACTION = 0.06  # seconds that a command is taken to stand: three checks, to allow for jitter
_KEPT = 12 * SECOND  # the longest latency, and the age of a pose
_SLICES = 5

Leg = tuple[Motion, float]
"""A motion, and the seconds that it lasts."""


@dataclass(frozen=True)
class Brakes:
    """Decelerations in m/s² and rad/s²."""

    linear: float
    angular: float

    def seconds(self, motion: Motion) -> float:
        """To come to rest."""
        return max(speed(motion) / self.linear, abs(motion[3]) / self.angular)

    def scale(self, motion: Motion, free: float) -> float:
        """The largest share of a motion that can stop within ``free`` seconds of all of it."""
        root = math.sqrt(REACTION**2 + 2 * self.seconds(motion) * free)
        return min(2 * free / (REACTION + root), 1.0)

    def sluggish(self, now: Motion, wanted: Motion, seconds: float) -> Motion:
        """The next motion of a base that speeds up no faster than it brakes."""
        x, y, z = wanted[0] - now[0], wanted[1] - now[1], wanted[2] - now[2]
        change, most = math.hypot(x, y, z), self.angular * seconds
        share = min(self.linear * seconds / change, 1.0) if change else 1.0
        turn = now[3] + max(-most, min(most, wanted[3] - now[3]))
        return now[0] + x * share, now[1] + y * share, now[2] + z * share, turn

    def eager(self, now: Motion, wanted: Motion, seconds: float) -> Motion:
        """The next motion of a base that speeds up at once."""
        slow = self.sluggish(now, wanted, seconds)
        along = slow[0] * wanted[0] + slow[1] * wanted[1] + slow[2] * wanted[2]
        x, y, z, _ = wanted if along >= 0 and speed(wanted) > speed(slow) else slow
        faster = slow[3] * wanted[3] >= 0 and abs(wanted[3]) > abs(slow[3])
        return x, y, z, wanted[3] if faster else slow[3]

    def stopping(self, motion: Motion) -> list[Leg]:
        """The way to rest after a command of zero."""
        first, last = sorted((speed(motion) / self.linear, abs(motion[3]) / self.angular))
        spans = [span / 3 for span in (first, last - first) if span > 1e-3 for _ in range(3)]
        return follow(self.sluggish, motion, [(STILL, span) for span in spans])[0]


def follow(
    respond: Callable[[Motion, Motion, float], Motion], motion: Motion, commands: list[Leg]
) -> tuple[list[Leg], Motion]:
    """What a base that starts with ``motion`` does under commands, and its motion at the end."""
    legs = []
    for wanted, seconds in commands:
        legs.append((respond(motion, wanted, seconds / 2), seconds))
        motion = respond(motion, wanted, seconds)
    return legs, motion


@dataclass
class SentCommands:
    """The commands that went to the base, by stamp. Each stands until the next."""

    _commands: deque[tuple[int, Motion]] = field(default_factory=lambda: deque(maxlen=20_000))

    def add(self, stamp: int, motion: Motion) -> None:
        commands = self._commands
        if commands and stamp < commands[-1][0]:
            commands.clear()
        if not commands or commands[-1][1] != motion:
            commands.append((stamp, motion))
        while len(commands) > 1 and commands[1][0] < stamp - _KEPT:
            commands.popleft()

    def fastest(self, since: int) -> tuple[float, float]:
        """The highest speed and rate of turn that have stood since a stamp."""
        linear = angular = 0.0
        for stamp, motion in reversed(self._commands):
            linear, angular = max(linear, speed(motion)), max(angular, abs(motion[3]))
            if stamp <= since:
                break
        return linear, angular

    def pending(self, now: int, seconds: float, before: Motion) -> list[Leg]:
        """The commands of the last ``seconds``, averaged over a few equal slices."""
        if seconds <= 0:
            return []
        width, end = nanoseconds(seconds / _SLICES) or 1, now
        older = iter(reversed(self._commands))
        stamp, motion = next(older, (-math.inf, before))
        legs = []
        for number in range(1, _SLICES + 1):
            start, total = now - number * width, STILL
            while end > start:
                x, y, z, turn = scaled(motion, (end - max(stamp, start)) / width)
                total = total[0] + x, total[1] + y, total[2] + z, total[3] + turn
                end = int(max(stamp, start))
                if stamp >= start:
                    stamp, motion = next(older, (-math.inf, before))
            legs.append((total, seconds / _SLICES))
        return legs[::-1]

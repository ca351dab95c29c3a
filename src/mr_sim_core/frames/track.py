"""A short history of one pose, which knows where it must not interpolate."""

import math
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.interaction import Failed, NotYet
from mr_sim_core.messages import SECOND

HISTORY = 10 * SECOND
REWIND = SECOND  # a stamp this far behind the latest means that time went back
FARTHEST = 2e7  # metres; leaves room for UTM and Earth-centred coordinates
_SPEED_ALLOWANCE, _TURN_ALLOWANCE, _TURN_JUMP = 2.0, 6.0, 0.75  # m/s, rad/s, rad
JUMP, GAP, INVALID = "the pose jumped", "a gap in the poses", "an invalid pose"


@dataclass
class Tolerances:
    """Shared by all tracks of a runtime. Times are nanoseconds."""

    gap: int = SECOND
    extrapolation: int = SECOND // 5
    jump: float = 0.3  # metres
    may_wait: bool = False  # whether the stimulus being handled can still wait for a later pose


def checked(pose: Pose) -> Pose | None:
    """The pose with a unit quaternion, or None if it is NaN, absurd or without a rotation."""
    px, py, pz, x, y, z, w = pose
    norm = math.sqrt(x * x + y * y + z * z + w * w)
    if not (0.5 < norm < 2 and px * px + py * py + pz * pz < FARTHEST**2):
        return None
    return (
        pose if abs(norm - 1) < 1e-12 else Pose(px, py, pz, x / norm, y / norm, z / norm, w / norm)
    )


class PoseHistory:
    """Poses by stamp. ``_breaks[i]`` says why poses i - 1 and i must not be joined, if so."""

    def __init__(self, tolerances: Tolerances) -> None:
        self._limits = tolerances
        self.jumps = 0
        self.clear()

    def clear(self) -> None:
        self.stamps: list[int] = []
        self._poses: list[Pose] = []
        self._breaks: list[str | None] = []
        self._broken: str | None = None
        self._arrivals: deque[float] = deque(maxlen=5)

    @property
    def received(self) -> float:
        """The steady time at which the last valid pose arrived."""
        return self._arrivals[-1] if self._arrivals else -math.inf

    def tail(self) -> list[list[float]]:
        """The newest few poses, each after its stamp."""
        return [[at, *pose] for at, pose in zip(self.stamps[-8:], self._poses[-8:], strict=True)]

    def add(self, stamp: int, sent: Pose, received: float) -> bool:
        """Adds a pose. Returns True if time went back, which starts the track afresh."""
        pose = checked(sent)
        if pose is None:
            self._broken = INVALID
            return False
        rewound = bool(self.stamps) and stamp < self.stamps[-1] - REWIND
        if rewound:
            self.jumps += 1
            self.clear()
        self._arrivals.append(received)
        stamps = self.stamps
        if stamps and stamp <= stamps[-1]:
            self._insert(stamp, pose)
            return False
        reason = self._broken
        if stamps and self._jumped(len(stamps), stamp, pose):
            self.jumps += 1
            reason = JUMP
        if stamps and stamp - stamps[-1] > self._limits.gap:
            reason = GAP
        self._broken = None
        stamps.append(stamp)
        self._poses.append(pose)
        self._breaks.append(reason)
        if stamp - stamps[0] > 2 * HISTORY:
            old = max(bisect_left(stamps, stamp - HISTORY) - 2, 0)
            del stamps[:old], self._poses[:old], self._breaks[:old]
        return rewound

    def at(self, stamp: int) -> Pose:
        """The pose at a stamp. Raises ``Failed``, or ``NotYet`` while waiting may help."""
        stamps = self.stamps
        i = bisect_left(stamps, stamp)
        if i == len(stamps):
            return self._beyond(stamp)
        if stamps[i] == stamp:
            return self._poses[i]
        if i == 0:
            raise Failed("no pose that early", _skew(stamps[0] - stamp, "before the oldest"))
        if reason := self._breaks[i]:
            raise Failed(reason)
        return self._between(i - 1, i, stamp)

    def nearest(self, stamp: int) -> Pose | None:
        """The best guess at a stamp, without waiting: across a break, the last pose before it."""
        stamps = self.stamps
        i = bisect_left(stamps, stamp)
        if i == len(stamps):
            if not stamps:
                return None
            late = stamp - stamps[-1] > self._limits.extrapolation
            return self._poses[-1] if late or self._broken else self._extrapolate(stamp)
        if i == 0 or stamps[i] == stamp:
            return self._poses[i]
        return self._poses[i - 1] if self._breaks[i] else self._between(i - 1, i, stamp)

    def span(self, stamp: int) -> tuple[int, int] | None:
        """The stamps of two joined poses to take a velocity from, or None at a break."""
        stamps = self.stamps
        i = min(bisect_left(stamps, stamp), len(stamps) - 1)
        if i < 1 or self._breaks[i] or stamp - stamps[i] > self._limits.gap:
            return None
        return stamps[self._earlier(i, SECOND // 100)], stamps[i]

    def _between(self, a: int, b: int, stamp: int) -> Pose:
        fraction = (stamp - self.stamps[a]) / (self.stamps[b] - self.stamps[a])
        return self._poses[a].towards(self._poses[b], fraction)

    def _earlier(self, i: int, age: int) -> int:
        """A pose joined to pose i and about ``age`` older: close pairs would amplify noise."""
        first = i
        while first > 0 and not self._breaks[first] and self.stamps[i] - self.stamps[first] < age:
            first -= 1
        return first

    def _extrapolate(self, stamp: int) -> Pose:
        last = len(self.stamps) - 1
        first = self._earlier(last, (stamp - self.stamps[last] + 1) // 2)
        return self._poses[last] if first == last else self._between(first, last, stamp)

    def _beyond(self, stamp: int) -> Pose:
        if self._limits.may_wait:
            raise NotYet(self._expected())
        if self._broken:
            raise Failed(self._broken)
        if not self.stamps:
            raise Failed("no pose has arrived")
        late = stamp - self.stamps[-1]
        if late > self._limits.extrapolation:
            raise Failed("no pose that late", _skew(late, "after the newest"))
        return self._extrapolate(stamp)

    def _expected(self) -> float:
        """When the next pose is due, if they come steadily enough to tell."""
        times = list(self._arrivals)
        if len(times) < 5:
            return 0.0
        periods = [later - earlier for earlier, later in zip(times, times[1:], strict=False)]  # noqa: RUF007
        return times[-1] + min(periods) if max(periods) < 1.5 * min(periods) else 0.0

    def _insert(self, stamp: int, pose: Pose) -> None:
        """Takes a repeated or slightly late pose, unless it disagrees with the one before."""
        i = bisect_left(self.stamps, stamp)
        if self.stamps[i] != stamp and i > 0 and not self._jumped(i, stamp, pose):
            self.stamps.insert(i, stamp)
            self._poses.insert(i, pose)
            self._breaks.insert(i, self._breaks[i])

    def _jumped(self, i: int, stamp: int, pose: Pose) -> bool:
        """Whether neither standing still nor keeping its velocity explains a pose after i - 1."""
        last, seconds = self._poses[i - 1], (stamp - self.stamps[i - 1]) / SECOND
        turn = _TURN_JUMP + _TURN_ALLOWANCE * seconds
        dot = last[3] * pose[3] + last[4] * pose[4] + last[5] * pose[5] + last[6] * pose[6]
        if turn < math.pi and abs(dot) < math.cos(turn / 2):
            return True
        allowed = self._limits.jump + _SPEED_ALLOWANCE * seconds
        if math.dist(last[:3], pose[:3]) <= allowed:
            return False
        return i < 2 or math.dist(self._between(i - 2, i - 1, stamp)[:3], pose[:3]) > allowed


def _skew(by: int, where: str) -> str:
    text = f"the stamp is {by / SECOND:.3f} s {where} pose"
    return text + ("; if the streams' clocks differ, set time_offset" if by > SECOND else "")

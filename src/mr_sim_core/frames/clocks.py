"""Each robot's clock offset, which maps its stamps to world time."""

from collections.abc import Container

from mr_sim_core.messages import SECOND

SAME_CLOCK = SECOND // 2  # a smaller difference is transport delay
_PATIENCE = 5  # messages that must disagree with an offset before it changes
_LASTING = SECOND // 10  # and for how long, since the backlog of a stalled process comes at once


class Clocks:
    """Offsets in nanoseconds: world time = stamp + offset.

    An estimate is latched rather than filtered, so that moving bodies do not jitter with the
    network's delay, and robots on one clock share one offset exactly.
    """

    def __init__(self) -> None:
        self.offsets: dict[str, int] = {}
        self._declared: set[str] = set()
        self._doubts: dict[str, tuple[int, int]] = {}  # how many, and when the first came

    def declare(self, robot: str, offset: int) -> None:
        self.offsets[robot] = offset
        self._declared.add(robot)

    def forget(self, robot: str) -> None:
        if robot not in self._declared:
            self.offsets.pop(robot, None)

    def inherit(self, before: "Clocks", robots: Container[str]) -> None:
        """Takes over the estimates for these robots. An edited scene declares the others anew."""
        for robot, offset in before.offsets.items():
            if robot in robots and robot not in self._declared | before._declared:
                self.offsets[robot] = offset

    def observe(self, robot: str, stamp: int, received: int) -> None:
        """Learns from a message's stamp and the world time at which it arrived."""
        skew, offset = received - stamp, self.offsets.get(robot)
        if offset is not None:
            if abs(skew - offset) <= SAME_CLOCK or robot in self._declared:
                self._doubts.pop(robot, None)
                return
            count, since = self._doubts.get(robot, (0, received))
            self._doubts[robot] = count + 1, since
            if count + 1 < _PATIENCE or received - since < _LASTING:
                return
        known = (0, *self.offsets.values())
        self.offsets[robot] = next((o for o in known if abs(skew - o) <= SAME_CLOCK), skew)
        self._doubts.pop(robot, None)

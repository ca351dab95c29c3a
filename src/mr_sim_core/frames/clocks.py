"""Each robot's clock offset, which maps its stamps to world time."""

from collections.abc import Container

from mr_sim_core.messages import SECOND

SAME_CLOCK = SECOND // 2  # a smaller difference is transport delay
_PATIENCE = 5  # messages that must disagree with an offset before it changes


class Clocks:
    """Offsets in nanoseconds: world time = stamp + offset.

    An estimate is latched rather than filtered, so that moving bodies do not jitter with the
    network's delay, and robots on one clock share one offset exactly.
    """

    def __init__(self) -> None:
        self.offsets: dict[str, int] = {}
        self._declared: set[str] = set()
        self._doubts: dict[str, int] = {}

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
                self._doubts[robot] = 0
                return
            self._doubts[robot] = self._doubts.get(robot, 0) + 1
            if self._doubts[robot] < _PATIENCE:
                return
        known = (0, *self.offsets.values())
        self.offsets[robot] = next((o for o in known if abs(skew - o) <= SAME_CLOCK), skew)
        self._doubts[robot] = 0

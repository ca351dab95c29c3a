"""What is known of one output that time waits for."""

from dataclasses import dataclass, field

from mr_sim_bridge.ros.clients.program import Program


@dataclass
class Answer:
    """An output follows its input or, if it has once come upon a tick of the clock, a timer."""

    program: Program
    input: str
    output: str
    by_timer: bool
    count: int = 0
    skipped: int = 0  # inputs that went unanswered before the first answer
    waited: float = 0.0  # seconds of wall time, for those
    _last: int | None = None  # when its timer last fired
    _intervals: set[int] = field(default_factory=set)
    _overdue: bool = False

    def fired(self, now: int) -> None:
        if self._last is not None and self.count > 2:  # The clock was coarser at first.
            self._intervals.add(now - self._last)
        self.by_timer, self._last, self._overdue = True, now, False

    def falls_due(self, now: int) -> bool:
        """True once, when its timer has been silent for as long as it ever was."""
        if self._overdue or not self._intervals or self._last is None:
            return False
        self._overdue = now - self._last >= max(self._intervals)
        return self._overdue

    def is_regular(self, step: int) -> bool:
        """Whether it came at multiples of one period, as from a timer on a clock of such steps."""
        period = max(min(self._intervals, default=step), step)
        multiples = {each: max(round(each / period), 1) for each in self._intervals}
        return all(abs(each - n * period) <= n * step for each, n in multiples.items())

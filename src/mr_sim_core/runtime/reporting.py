"""Counts a behaviour's outcomes, and reports each change."""

import logging
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from mr_sim_core.interaction import Failed, Interaction, Outcome
from mr_sim_core.scene.entity import Attached

log = logging.getLogger("mr_sim")
_MOST_REASONS = 50
Result = TypeVar("Result")


@dataclass
class Counts:
    """What one behaviour has done so far."""

    placed: int = 0  # stimuli that ran all three stages
    changed: int = 0  # of those, the ones for which it published something new
    dropped: int = 0  # lost before they reached it
    errors: int = 0  # exceptions that it raised, which also count as failures
    failures: Counter[str] = field(default_factory=Counter)  # by reason
    details: dict[str, str] = field(default_factory=dict)  # of each reason's first failure
    latencies: deque[int] = field(default_factory=lambda: deque(maxlen=200))  # nanoseconds


class Reporter:
    """Each reason for failing is logged once, however often it recurs, and so is its end."""

    def __init__(
        self, attached: Attached, now: Callable[[], int], report: Callable[[Interaction], None]
    ) -> None:
        self.attached, self._now, self._report = attached, now, report
        self.who = f"{attached.entity.path} {attached.name}"
        self.counts = Counts()
        self.last: Interaction | None = None
        self._logged = False  # whether the log's last word on it is a failure

    def inherit(self, old: "Reporter") -> None:
        self.counts, self.last, self._logged = old.counts, old.last, old._logged

    def call(self, hook: Callable[..., Result], *arguments: object) -> Result | None:
        """Runs a behaviour's hook. Whatever it raises is counted, and goes no further."""
        try:
            return hook(*arguments)
        except Failed as failure:
            self.failure(failure)
        except Exception as error:
            self.error(error)
        return None

    def outcome(self, outcome: Outcome, detail: str = "") -> None:
        if self.last is None or outcome != self.last.outcome:
            path, name = self.attached.entity.path, self.attached.name
            self.last = Interaction(self._now(), path, name, outcome, detail)
            self._report(self.last)
            if self._logged and outcome.level != "failed":
                self._logged = False
                log.info("%s: works now", self.who)

    def failure(self, failure: Failed, error: Exception | None = None) -> None:
        counts, reason = self.counts, failure.reason
        if reason not in counts.failures and len(counts.failures) >= _MOST_REASONS:
            reason = "other reasons"
        if reason not in counts.failures:
            counts.details[reason] = failure.detail
            level = logging.ERROR if error else logging.INFO
            log.log(level, "%s: %s", self.who, failure, exc_info=error)
            self._logged = True
        counts.failures[reason] += 1
        self.outcome(Outcome("failed", reason), failure.detail)

    def error(self, error: Exception) -> Failed:
        """Counts an exception from the behaviour's own code as a failure, and returns that."""
        self.counts.errors += 1
        failure = Failed(f"the behaviour raised {type(error).__name__}", str(error))
        self.failure(failure, error)
        return failure

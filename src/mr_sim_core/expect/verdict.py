"""What came of one expectation."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["passed", "failed", "unjudged"]


@dataclass(frozen=True)
class Verdict:
    """It is ``unjudged`` if the run could not show whether it holds, which is no pass.

    ``time`` is the scenario time of the moment that decided it. ``margin`` is how far it was from
    failing, and is negative for a failure. For ``touch`` it is in metres.
    """

    name: str
    status: Status
    measured: float | None
    limit: float | None
    unit: str
    detail: str
    time: float | None = None
    margin: float | None = None

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def __str__(self) -> str:
        doubt = "could not be judged: " if self.status == "unjudged" else ""
        return f"{self.name}: {doubt}{self.detail}"

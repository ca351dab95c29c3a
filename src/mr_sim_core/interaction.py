"""What comes of an interaction between entities: its outcome, and the record of it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from mr_sim_core.geometry.pose import Vector


class Outcome(NamedTuple):
    """How far an interaction got. A change of outcome is reported, so keep numbers out of it."""

    level: Literal["full", "partial", "failed"]
    reason: str = ""
    others: tuple[str, ...] = ()  # the paths of the other entities that took part

    @classmethod
    def full(cls, reason: str = "", *others: str) -> "Outcome":
        """The response was carried out."""
        return cls("full", reason, others)

    @classmethod
    def partial(cls, reason: str, *others: str) -> "Outcome":
        """The response was only reported."""
        return cls("partial", reason, others)


FULL = Outcome("full")


class Failed(Exception):
    """A stage's conditions were not met. It is counted by ``reason``; ``detail`` may vary."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else self.reason


class NotYet(Exception):
    """A pose that the stimulus needs may still arrive. The runtime runs the stages again."""

    def __init__(self, expected: float = 0.0) -> None:
        self.expected = expected  # steady nanoseconds at which it should come, or 0 if unknown


class Contact(NamedTuple):
    """The nearest points of two bodies, in the world frame."""

    entity: str
    other: str
    point: Vector  # on ``other``
    normal: Vector  # out of ``other``, towards ``entity``
    distance: float  # metres; negative where the bodies overlap

    def flipped(self) -> "Contact":
        (x, y, z), (a, b, c), gap = self.point, self.normal, self.distance
        point = (x + a * gap, y + b * gap, z + c * gap)
        return Contact(self.other, self.entity, point, (-a, -b, -c), gap)


@dataclass(frozen=True)
class Interaction:
    """A reported outcome, at a world time in nanoseconds."""

    time: int
    entity: str
    behaviour: str  # its name, or "contact"
    outcome: Outcome
    detail: str = ""

    def __str__(self) -> str:
        level, reason, others = self.outcome
        subject = f"{self.entity} {self.behaviour}" + (
            f" with {', '.join(others)}" if others else ""
        )
        return ": ".join(part for part in (subject, level, reason, self.detail) if part)

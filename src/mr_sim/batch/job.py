"""One run of a batch: what it is given, and what comes of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mr_sim.batch.recorded_path import Clip
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.nodes import Origin


class Setting(NamedTuple):
    """A change to the scene, and where the experiment asks for it."""

    path: str
    value: Any
    origin: Origin

    def refusal(self, error: Exception) -> Exception:
        return self.origin.error(f"{self.path}: {error}")


@dataclass(frozen=True)
class Job:
    """All that a worker needs, besides the bag and the files that the scene names."""

    name: str
    document: Document
    clip: Clip | None  # without one, the scene runs in lockstep
    duration: float | None
    seed: int
    settings: tuple[Setting, ...]
    timeout: float
    labels: dict[str, str]  # its scene and bag, as the table names them
    output: Path | None = None


@dataclass
class Result:
    """Plain data, which holds nothing of the machine or the moment that made it."""

    run: str
    scene: str
    bag: str
    seed: int
    values: dict[str, Any]  # by path, as drawn and placed
    status: str = "error"  # or "passed" or "failed"
    duration: float | None = None
    expectations: list[dict[str, Any]] = field(default_factory=list)
    streams: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    repeatable: bool | None = None


@dataclass
class Outcome:
    """A result, with the texts of the files that are saved beside it."""

    result: Result
    scene: str = ""
    log: str = ""
    paths: str = ""  # as JSON

    @classmethod
    def of(cls, job: Job) -> "Outcome":
        """What is known before the run."""
        values = {setting.path: setting.value for setting in job.settings}
        return cls(Result(job.name, job.labels["scene"], job.labels["bag"], job.seed, values))

    def ended_by(self, problem: str) -> "Outcome":
        self.result.status, self.result.problems = "error", [problem]
        return self

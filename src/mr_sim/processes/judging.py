"""Judges and times a live run in its own processes, and brings the findings back in files."""

import json
import logging
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mr_sim_bridge.summary import Summary, Tally, summarise, tallies
from mr_sim_core.errors import InputError
from mr_sim_core.expect.judge import Judge
from mr_sim_core.messages import SECOND
from mr_sim_core.outputs import write_atomically
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.scene.tree import STAND_IN, Scene
from mr_sim_core.world.world import World

log = logging.getLogger("mr_sim")

VARIABLE = "MR_SIM_TRIAL"
_LONGEST = 1e7  # seconds
_SAVING = 0.5  # seconds between two saves


@dataclass
class Sheet:
    """All that the file holds. Times are seconds."""

    duration: float | None
    patience: float
    ran: float = 0.0  # of scenario time
    open: bool = False  # a world is at work on it or, if there is none, has died
    over: bool = False  # its time is up
    closed: bool = False  # the world has ended in good order
    findings: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, file: Path) -> "Sheet":
        return cls(**json.loads(file.read_text()))

    def write(self, file: Path) -> None:
        write_atomically(file, json.dumps(asdict(self)), durable=False, make_folder=False)


class Trial:
    """The side of ``mr-sim run`` itself, whichever process has the world."""

    def __init__(self, scene: Scene, duration: float | None, patience: float) -> None:
        for flag, seconds in (("--duration", duration), ("--patience", patience)):
            if seconds is not None and not 0 < seconds <= _LONGEST:
                raise InputError(
                    f"{flag} must be above 0 and at most {_LONGEST:g} s, not {seconds:g}."
                )
        self._judge, self._sheet = Judge(scene), Sheet(duration, patience)

    @contextmanager
    def held(self) -> Iterator[None]:
        """A world that starts meanwhile, here or in a child, is judged."""
        folder = Path(tempfile.mkdtemp(prefix="mr_sim_trial_"))
        self._file = folder / "trial.json"
        try:
            self._sheet.write(self._file)
            os.environ[VARIABLE] = str(self._file)
            yield
            self._sheet = Sheet.read(self._file)
            self._tallies = [
                Tally(**tally)
                for file in sorted(folder.glob("*.tallies"))
                for tally in json.loads(file.read_text())
            ]
        finally:
            os.environ.pop(VARIABLE, None)
            shutil.rmtree(folder, ignore_errors=True)

    def over(self) -> bool:
        sheet = Sheet.read(self._file)
        return sheet.over or sheet.closed

    def summary(self, problems: list[str]) -> Summary:
        """Once it has been held. ``problems`` are what else went wrong."""
        sheet = self._sheet
        self._judge.restore(sheet.findings, "the world's process died" if sheet.open else "")
        verdicts, problems = self._judge.verdicts(), [*problems, *sheet.problems]
        if sheet.duration is not None and not sheet.over:
            problems.append(f"the run was ended after {sheet.ran:.1f} of {sheet.duration:g} s")
        return summarise(sheet.ran, self._tallies, verdicts, problems=problems)


class Scorer:
    """The side of every process: it saves what its behaviours have done."""

    observers: Sequence[Callable[[World], None]] = ()

    def __init__(self, file: Path, process: str) -> None:
        self._own = file.with_name(f"{process}.{os.getpid()}.tallies")
        self._stand_in = process.startswith(f"{STAND_IN}.")
        self._tallies: list[Tally] = []
        self._saved = 0.0

    def look(self, runtime: Runtime, commanded: Collection[str]) -> bool:
        """Call it often, with the runtime's lock. Returns True once the run is over."""
        self._tallies = tallies(runtime, commanded)
        if self._stand_in:
            raised = (tally for tally in self._tallies if tally.raised)
            self._tallies = [
                Tally(f"the stand-in's {t.entity}", t.behaviour, raised=True) for t in raised
            ]
        return False

    def save(self, last: bool = False) -> None:
        """Call it without the lock."""
        if last or time.monotonic() - self._saved > _SAVING:
            self._saved = time.monotonic()
            try:
                self._write(last)
            except InputError as error:
                log.error("The verdict cannot be kept: %s", error)

    def _write(self, last: bool) -> None:
        text = json.dumps([asdict(tally) for tally in self._tallies])
        write_atomically(self._own, text, durable=False, make_folder=False)


class Referee(Scorer):
    """The side of the world's process. A restarted one goes on from what the last one saved."""

    def __init__(self, scene: Scene, file: Path, process: str) -> None:
        super().__init__(file, process)
        self._file, self._sheet, self._judge = file, Sheet.read(file), Judge(scene)
        doubt = f"the world's process was restarted at {self._sheet.ran:.2f} s"
        self._judge.restore(self._sheet.findings, doubt)
        self.observers = self._judge.observers
        self._elapsed: int | None = None
        self._moved: float | None = None

    def look(self, runtime: Runtime, commanded: Collection[str]) -> bool:
        super().look(runtime, commanded)
        sheet, now = self._sheet, time.monotonic()
        if sheet.over:
            return True
        elapsed = max(runtime.world.elapsed, 0) if runtime.world else 0
        if elapsed != self._elapsed or self._moved is None:
            if self._elapsed is not None:
                sheet.ran += max(elapsed - self._elapsed, 0) / SECOND
            self._elapsed, self._moved = elapsed, now
        sheet.findings = self._judge.save()
        said = runtime.scenario.problems if runtime.scenario else []
        sheet.problems += [problem for problem in said if problem not in sheet.problems]
        if sheet.duration is not None:
            if stalled := now - self._moved > sheet.patience:
                what = "stood still for" if elapsed else "did not start within"
                sheet.problems.append(f"scenario time {what} {sheet.patience:g} s")
            sheet.over = stalled or sheet.ran >= sheet.duration
        return sheet.over

    def _write(self, last: bool) -> None:
        super()._write(last)
        self._sheet.closed, self._sheet.open = last, not (last or self._sheet.over)
        self._sheet.write(self._file)


def referee(scene: Scene, process: str, *, has_world: bool) -> Scorer | None:
    """One for a process, if the ``mr-sim run`` that started it holds a trial."""
    if not (file := os.environ.get(VARIABLE)):
        return None
    return Referee(scene, Path(file), process) if has_world else Scorer(Path(file), process)

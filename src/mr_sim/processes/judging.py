"""Judges and times a live run in its own processes, and brings the findings back in files."""

import json
import logging
import os
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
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

log = logging.getLogger("mr_sim")

VARIABLE = "MR_SIM_JUDGED_RUN"
_LONGEST = 1e7  # seconds
_SAVING = 0.5  # seconds between two saves


@dataclass
class RunState:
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
    def read(cls, file: Path) -> "RunState":
        return cls(**json.loads(file.read_text()))

    def write(self, file: Path) -> None:
        write_atomically(file, json.dumps(asdict(self)), durable=False, make_folder=False)


class JudgedRun:
    """The side of ``mr-sim run`` itself, whichever process has the world."""

    def __init__(self, scene: Scene, duration: float | None, patience: float) -> None:
        for flag, seconds in (("--duration", duration), ("--patience", patience)):
            if seconds is not None and not 0 < seconds <= _LONGEST:
                raise InputError(
                    f"{flag} must be above 0 and at most {_LONGEST:g} s, not {seconds:g}."
                )
        self._judge, self._state = Judge(scene), RunState(duration, patience)

    @contextmanager
    def judging(self) -> Iterator[None]:
        """A world that starts meanwhile, here or in a child, is judged."""
        folder = Path(tempfile.mkdtemp(prefix="mr_sim_judged_"))
        self._file = folder / "state.json"
        try:
            self._state.write(self._file)
            os.environ[VARIABLE] = str(self._file)
            yield
            self._state = RunState.read(self._file)
            self._tallies = [
                Tally(**tally)
                for file in sorted(folder.glob("*.tallies"))
                for tally in json.loads(file.read_text())
            ]
        finally:
            os.environ.pop(VARIABLE, None)
            shutil.rmtree(folder, ignore_errors=True)

    def over(self) -> bool:
        state = RunState.read(self._file)
        return state.over or state.closed

    def summary(self, problems: list[str]) -> Summary:
        """Once `judging` has ended. ``problems`` are what else went wrong."""
        state = self._state
        self._judge.restore(state.findings, "the world's process died" if state.open else "")
        verdicts, problems = self._judge.verdicts(), [*problems, *state.problems]
        if state.duration is not None and not state.over:
            problems.append(f"the run was ended after {state.ran:.1f} of {state.duration:g} s")
        return summarise(state.ran, self._tallies, verdicts, problems=problems)


class ProcessMonitor:
    """The side of every process: it saves what its behaviours have done."""

    judge: Judge | None = None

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


class WorldMonitor(ProcessMonitor):
    """The side of the world's process. A restarted one goes on from what the last one saved."""

    def __init__(self, scene: Scene, file: Path, process: str) -> None:
        super().__init__(file, process)
        self._file, self._state, self._judge = file, RunState.read(file), Judge(scene)
        doubt = f"the world's process was restarted at {self._state.ran:.2f} s"
        self._judge.restore(self._state.findings, doubt)
        self.judge = self._judge
        self._elapsed: int | None = None
        self._moved: float | None = None

    def look(self, runtime: Runtime, commanded: Collection[str]) -> bool:
        super().look(runtime, commanded)
        state, now = self._state, time.monotonic()
        if state.over:
            return True
        elapsed = max(runtime.world.elapsed, 0) if runtime.world else 0
        if elapsed != self._elapsed or self._moved is None:
            if self._elapsed is not None:
                state.ran += max(elapsed - self._elapsed, 0) / SECOND
            self._elapsed, self._moved = elapsed, now
        state.findings = self._judge.save()
        said = runtime.scenario.problems if runtime.scenario else []
        state.problems += [problem for problem in said if problem not in state.problems]
        if state.duration is not None:
            if stalled := now - self._moved > state.patience:
                what = "stood still for" if elapsed else "did not start within"
                state.problems.append(f"scenario time {what} {state.patience:g} s")
            state.over = stalled or state.ran >= state.duration
        return state.over

    def _write(self, last: bool) -> None:
        super()._write(last)
        self._state.closed, self._state.open = last, not (last or self._state.over)
        self._state.write(self._file)


def monitor(scene: Scene, process: str, *, has_world: bool) -> ProcessMonitor | None:
    """One for a process, if the ``mr-sim run`` that started it judges the run."""
    if not (file := os.environ.get(VARIABLE)):
        return None
    return (
        WorldMonitor(scene, Path(file), process)
        if has_world
        else ProcessMonitor(Path(file), process)
    )

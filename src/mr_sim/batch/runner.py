"""Hands jobs to a process of their own, on this machine or on a cluster's worker."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from multiprocessing import Pipe
from pathlib import Path

from mr_sim.batch.job import Job, Outcome

_MOST_LOGGED = 2**20  # bytes, from the end of what a run printed
# The working folder must not hide a module. Python 3.10 has no option -P for that.
_CHILD = (
    "import sys; sys.path[:] = filter(None, sys.path); from mr_sim.batch.child import main; main()"
)
_RUNS_PER_PROCESS = 200  # bounds what a controller can leak

RunAll = Callable[[Iterable[Job]], Iterator[Outcome]]
"""Runs some jobs, and gives their outcomes as they come."""


class Runner:
    """One process, which is kept between runs since it takes seconds to warm up."""

    def __init__(self) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="mr_sim_batch_"))
        self._log, self._runs = self._scratch / "log", 0
        self._child, theirs = Pipe()
        with theirs, self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-uc", _CHILD, str(theirs.fileno()), self._scratch],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
                start_new_session=True,  # Ctrl-C is for the batch, and is no run's crash.
            )

    @property
    def usable(self) -> bool:
        return self._process.poll() is None and self._runs < _RUNS_PER_PROCESS

    def run(self, job: Job) -> Outcome:
        outcome, done, deadline = Outcome.of(job), False, time.monotonic() + job.timeout
        self._runs += 1
        try:
            os.truncate(self._log, 0)
            self._child.send(job)
            while not done and self._child.poll(max(0, deadline - time.monotonic())):
                done, outcome = self._child.recv()
        except (EOFError, OSError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(5)
            outcome.ended_by(f"its process {_fate(self.kill())}")
        else:
            if not done:
                self.kill()
                outcome.ended_by(f"it took longer than the timeout of {job.timeout:g} s")
        with contextlib.suppress(OSError), self._log.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _MOST_LOGGED))
            outcome.log = log.read().decode(errors="replace")
        return outcome

    def kill(self) -> int:
        self._process.kill()
        return self._process.wait()

    def close(self) -> None:
        self.kill()
        self._child.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


class Runners:
    """As many runners as there are threads that ask at once."""

    def __init__(self) -> None:
        self._lock, self._closed = threading.Lock(), False
        self._idle: list[Runner] = []
        self._busy: set[Runner] = set()

    def run(self, job: Job) -> Outcome:
        with self._lock:
            if self._closed:
                return Outcome.of(job).ended_by("the batch was interrupted")
            while self._idle and not self._idle[-1].usable:
                self._idle.pop().close()
            runner = self._idle.pop() if self._idle else Runner()
            self._busy.add(runner)
        try:
            return runner.run(job)
        finally:
            with self._lock:
                self._busy.remove(runner)
                if self._closed:
                    runner.close()
                else:
                    self._idle.append(runner)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for runner in self._busy:
                runner.kill()
            while self._idle:
                self._idle.pop().close()


@contextlib.contextmanager
def local_processes(count: int | None) -> Iterator[RunAll]:
    """By default there is a process for each core that may be used."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    processes = count or cores or 1

    def run_all(jobs: Iterable[Job]) -> Iterator[Outcome]:
        waiting, running = iter(jobs), set[Future[Outcome]]()
        while True:
            more = islice(waiting, processes - len(running))
            running |= {threads.submit(runners.run, job) for job in more}
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)

    with ThreadPoolExecutor(processes) as threads, contextlib.closing(Runners()) as runners:
        yield run_all


def _fate(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"

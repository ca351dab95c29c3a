"""Starts a graph's processes, restarts one that dies or hangs, and ends them all."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any

from typing_extensions import Self

from mr_sim.processes.forking import Forked, end_with_parent, may_fork
from mr_sim_bridge.ros.clients.keeper import free_shared_memory
from mr_sim_bridge.supervision import VARIABLE, Supervised

BAD_INPUT, CLIENT_FAILED = 2, 3  # the exit statuses that end the whole run
CLIENT_LOG_VARIABLE = "MR_SIM_CLIENT_LOG"  # where a recorded run keeps its clients' output
_PAUSE = 1.0  # seconds before a restart
_MOST_RESTARTS = 5  # in a minute
_GRACE = 8.0  # seconds for a process to end by itself
_HUNG = 5.0  # seconds without a sign of life, from a process that has given one
_HUNG_WHILE_BUSY = 300.0  # the same while it loads a scene or compiles kernels


class Supervisor:
    """Children are in sessions of their own, so that Ctrl-C reaches each of them just once."""

    def __init__(
        self,
        commands: Mapping[str, Sequence[str]],
        environment: Mapping[str, str] | None = None,
        log: IO[Any] | None = None,
        *,
        forks: Mapping[str, Callable[[], int]] | None = None,
        warm_up: Callable[[], None] = lambda: None,
    ) -> None:
        """``forks`` do what some of the commands do. ``warm_up`` loads what they will share."""
        self._forks, self._warm_up = forks or {}, warm_up
        self._commands, self._environment, self._log = commands, environment, log
        self.children: dict[str, subprocess.Popen[bytes] | Forked] = {}
        self._deaths: dict[str, list[float]] = {name: [] for name in commands}
        self._restart_at: dict[str, float] = {}
        self._pages = {name: Supervised.create() for name in commands}
        self._silence: dict[str, tuple[int, float]] = {}  # the last count, and seconds since
        self._tended, self._began = time.monotonic(), time.time()

    def __enter__(self) -> Self:
        try:
            for name in (name for name in self._commands if name not in self._forks):
                self._start(name)
            if self._forks and may_fork():
                self._warm_up()
            for name in self._forks:
                self._start(name)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for child in self.children.values():
            child.send_signal(signal.SIGTERM)
            child.send_signal(signal.SIGCONT)
        deadline = time.monotonic() + _GRACE
        for child in self.children.values():
            try:
                child.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                child.send_signal(signal.SIGKILL)
                child.wait()
        for page in self._pages.values():
            page.close()

    def tend(self) -> int:
        """Call it often. Returns 0 while all is well, and else the status to exit with."""
        now = time.monotonic()
        # If this process was suspended, its children may have been too.
        passed, self._tended = min(now - self._tended, 1.0), now
        for name, child in list(self.children.items()):
            status = child.poll()
            if status in (BAD_INPUT, CLIENT_FAILED):
                return status
            if status is None:
                self._kill_if_hung(name, passed)
                continue
            del self.children[name]
            if status == 0:
                continue
            self._deaths[name] = [*(t for t in self._deaths[name] if t > now - 60), now]
            cause = f"signal {-status}" if status < 0 else f"status {status}"
            if len(self._deaths[name]) > _MOST_RESTARTS:
                self._say(f"process {name} keeps ending, last with {cause}. Giving up.")
                return 1
            self._say(f"process {name} ended with {cause}. Restarting it.")
            self._restart_at[name] = now + _PAUSE
        for name in [name for name, when in self._restart_at.items() if when <= now]:
            del self._restart_at[name]
            self._pages[name].prepare_restart()
            free_shared_memory(self._began)
            self._start(name)
        return 0

    def _kill_if_hung(self, name: str, passed: float) -> None:
        page, (beats, silence) = self._pages[name], self._silence[name]
        silence = silence + passed if page.beats == beats else 0.0
        if silence > (_HUNG_WHILE_BUSY if page.is_busy else _HUNG) and (beats or page.is_busy):
            self._say(f"process {name} has hung for {silence:.0f} s. Killing it.")
            self.children[name].send_signal(signal.SIGKILL)
            silence = 0.0
        self._silence[name] = page.beats, silence

    def _start(self, name: str) -> None:
        page, self._silence[name] = self._pages[name].descriptor, (0, 0.0)
        if name in self._forks and may_fork():
            self.children[name] = Forked(name, self._forks[name], {VARIABLE: str(page)})
        else:
            self.children[name] = subprocess.Popen(
                self._commands[name],
                env={**(self._environment or os.environ), VARIABLE: str(page)},
                pass_fds=(page,),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                start_new_session=True,
                preexec_fn=end_with_parent,
            )
        self._say(f"process {name} has pid {self.children[name].pid}.")

    def _say(self, text: str) -> None:
        print(f"mr-sim: {text}", file=self._log or sys.stderr, flush=True)

"""Children that are forked, so that they start at once and share what their parent has loaded."""

import ctypes
import os
import re
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mr_sim_bridge.ros.clients.keeper import SET_PARENT_DEATH_SIGNAL, prctl

_SET_NAME = 15
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def end_with_parent() -> None:
    prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGTERM)


def may_fork() -> bool:
    """Not beside other threads, whose locks the child would inherit, unless they are LTTng's."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return False
    return len(list(Path("/proc/self/task").iterdir())) <= (3 if _tracer("before_fork") else 1)


def _tracer(hook: str) -> Any:
    """A function of LTTng, which rclpy loads from Iron on. It has two threads, and fork hooks."""
    found = re.search(r"/.*/liblttng-ust(-[0-9a-f]+)?\.so.*", Path("/proc/self/maps").read_text())
    library = found and ctypes.CDLL(found[0])
    return getattr(library, f"lttng_ust_{hook}", None) or getattr(library, f"ust_{hook}", None)


def _fork() -> int:
    hooks = [_tracer(name) for name in ("before_fork", "after_fork_child", "after_fork_parent")]
    if not all(hooks):
        return os.fork()
    signals, pid = ctypes.create_string_buffer(128), -1
    hooks[0](signals)
    try:
        pid = os.fork()
    finally:
        hooks[2 if pid else 1](signals)
    return pid


class Forked:
    """What a supervisor uses of a ``Popen``, for a function that returns an exit status."""

    def __init__(self, name: str, work: Callable[[], int], environment: dict[str, str]) -> None:
        self.returncode: int | None = None
        sys.stdout.flush()
        sys.stderr.flush()
        unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
        try:
            self.pid = _fork()
            if not self.pid:
                os.environ.update(environment)
                _run(name, work)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)

    def poll(self) -> int | None:
        if self.returncode is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
            self.returncode = os.waitstatus_to_exitcode(ended[1])
        return self.returncode

    def wait(self, timeout: float = float("inf")) -> int:
        deadline = time.monotonic() + timeout
        while (status := self.poll()) is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(str(self.pid), timeout)
            time.sleep(0.005)
        return status

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)


def _run(name: str, work: Callable[[], int]) -> None:
    """It never returns into its parent's code, nor runs that one's exit handlers."""
    status = 1
    try:
        os.setsid()
        end_with_parent()
        prctl(_SET_NAME, f"mr:{name}".encode())
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for number in _ENDINGS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDINGS)
        status = work()
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(status)

"""Runs a command, and ends it with all its descendants once standard input closes.

The run holds the other end of that pipe, so it closes however the run ends. This file is run as a
script, and needs only the standard library.

Usage: python keeper.py SCRATCH_FOLDER COMMAND...
"""

import ctypes
import fcntl
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_GRACE = 3.0  # seconds from SIGINT to SIGKILL
SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36


def prctl(option: int, value: int | bytes) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value)


def _children() -> list[int]:
    found = []
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(file.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(file.parent.name))
    return found


def _end(child: "subprocess.Popen[bytes]") -> None:
    """Orphans become this process's children, even those that have left the group."""
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGINT)
        os.killpg(child.pid, signal.SIGCONT)
    deadline = time.monotonic() + _GRACE
    while child.poll() is None and time.monotonic() < deadline:
        time.sleep(0.01)
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    while orphans := _children():
        for orphan in orphans:
            os.kill(orphan, signal.SIGKILL)
            os.waitpid(orphan, 0)


def free_shared_memory(since: float) -> None:
    """A process that is killed leaves its Fast DDS segment, of 32 MB, with a lock that is free."""
    for lock in Path("/dev/shm").glob("fast*_el"):
        with suppress(OSError), lock.open("rb") as file:
            if "port" not in lock.name and since < lock.stat().st_mtime < time.time() - 0.2:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                lock.with_name(lock.name.removesuffix("_el")).unlink()
                lock.unlink()


def main() -> int:
    """Exits as the command did, with 128 added to the number of a signal."""
    began, (scratch, *command) = time.time(), sys.argv[1:]
    prctl(_SET_CHILD_SUBREAPER, 1)
    stopped: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: stopped.append(number))
    try:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=lambda: prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL),
        )
        while child.poll() is None and not (stopped or select.select([0], [], [], 0.05)[0]):
            pass
        _end(child)
        free_shared_memory(began)
    except OSError as error:
        print(f"{command[0]} cannot be run: {error.strerror}.")
        return 126
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


if __name__ == "__main__":
    sys.exit(main())

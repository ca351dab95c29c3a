"""A page of memory that a process shares with the supervisor that started it.

The process counts up in it to show that it is alive. The page outlasts the process, so its
successor learns from it that it is one, and which edits were never saved.
"""

import mmap
import os
import signal
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from queue import Empty, SimpleQueue

VARIABLE = "MR_SIM_SUPERVISED"  # the page's file descriptor
_COUNT = struct.Struct("<Q")
_BEATS, _BUSY, _RESTARTS, _TEXT = 0, 8, 16, 24  # offsets


class StopFlag:
    """A signal handler may set it. In a ``threading.Event`` that can wait for its own lock."""

    def __init__(self) -> None:
        self._set = False
        self._wakes: SimpleQueue[None] = SimpleQueue()

    def set(self) -> None:
        self._set = True
        self._wakes.put(None)

    def is_set(self) -> bool:
        return self._set

    def wait(self, timeout: float) -> bool:
        if not self._set:
            with suppress(Empty):
                self._wakes.put(self._wakes.get(timeout=max(timeout, 0)))
        return self._set


def stop_on_signals() -> StopFlag:
    """A flag that SIGINT, SIGTERM and SIGHUP set from now on."""
    stop = StopFlag()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    return stop


class Supervised:
    """Without a supervisor, the page is the process's own."""

    def __init__(self, descriptor: int = -1) -> None:
        self.descriptor = descriptor
        self._page = mmap.mmap(descriptor, mmap.PAGESIZE)

    @classmethod
    def create(cls) -> "Supervised":
        # conda's Python has no os.memfd_create.
        with tempfile.TemporaryFile(
            dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None
        ) as file:
            descriptor = os.dup(file.fileno())
        os.ftruncate(descriptor, mmap.PAGESIZE)
        return cls(descriptor)

    @staticmethod
    @cache
    def from_environment() -> "Supervised":
        """This process's page. Its own children do not inherit it."""
        return Supervised(int(os.environ.pop(VARIABLE, -1)))

    def close(self) -> None:
        self._page.close()
        os.close(self.descriptor)

    @property
    def beats(self) -> int:
        return self._read(_BEATS)

    @property
    def is_busy(self) -> bool:
        return bool(self._read(_BUSY))

    @property
    def restarted(self) -> bool:
        return bool(self._read(_RESTARTS))

    @property
    def unsaved(self) -> str:
        """Names the edits that the journal lacks."""
        return self._page[_TEXT:].partition(b"\0")[0].decode(errors="replace")

    @unsaved.setter
    def unsaved(self, text: str) -> None:
        size = mmap.PAGESIZE - _TEXT
        self._page[_TEXT:] = text.encode()[:size].ljust(size, b"\0")

    def beat(self) -> None:
        self._write(_BEATS, self.beats + 1)

    @contextmanager
    def busy(self) -> Iterator[None]:
        """Marks work that may rightly stop the beats for long, such as compiling kernels."""
        self._write(_BUSY, self._read(_BUSY) + 1)
        try:
            yield
        finally:
            self._write(_BUSY, max(self._read(_BUSY) - 1, 0))
            self.beat()

    def prepare_restart(self) -> None:
        self._write(_RESTARTS, self._read(_RESTARTS) + 1)
        self._write(_BEATS, 0)
        self._write(_BUSY, 0)

    def _read(self, offset: int) -> int:
        return _COUNT.unpack_from(self._page, offset)[0]

    def _write(self, offset: int, count: int) -> None:
        _COUNT.pack_into(self._page, offset, count)

"""The decorators of kernels and of the functions that they call, and the cache of their code."""

import gc
import hashlib
import logging
import os
import signal
import threading
import types
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.kernels.signatures import Argument
from mr_sim_core.outputs import cache_folder, replacing

if TYPE_CHECKING:
    from mr_sim_core.kernels.machine_code import MachineCode

_LOADING = threading.Lock()
_DECLARED: "WeakSet[Kernel]" = WeakSet()
_CONSTANTS = (int, float, str, tuple, np.generic, np.dtype)


class Callee:
    """A function that only kernels call. numba asks for its type when it compiles one of them."""

    def __init__(self, function: Callable[..., Any], how: str | int) -> None:
        """``how`` is the name of its decorator, or else a number of lanes."""
        self.py_func, self._how = function, how

    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)

    @cached_property
    def _numba_type_(self) -> Any:
        from mr_sim_core.kernels.compiler import callee_type

        return callee_type(self.py_func, self._how)


def inlined(function: Callable[..., Any]) -> Any:
    """A small function that only kernels call, and that is merged into them."""
    return Callee(function, "inlined")


def routine(function: Callable[..., Any]) -> Any:
    """A larger function that only kernels call."""
    return Callee(function, "routine")


def in_lanes(width: int) -> Callable[[Callable[..., Any]], Any]:
    """One that works on so many floats at once, as ``lanes.py`` describes."""
    return lambda function: Callee(function, width)


class Kernel:
    """A function that Python calls. It has one signature, so no later call can compile another."""

    def __init__(self, function: Callable[..., Any], signature: tuple[Argument, ...]) -> None:
        self._function, self._signature = function, signature
        self._compiled: Any = None
        _DECLARED.add(self)

    def replacing(self, **callees: Callee) -> "Kernel":
        """Another kernel, which calls these in place of its own callees of those names."""
        function = self._function
        other = types.FunctionType(function.__code__, function.__globals__ | callees)
        return Kernel(other, self._signature)

    def __call__(self, *arguments: Any) -> Any:
        return (self._compiled or self.load())(*arguments)

    def load(self) -> Any:
        """Reads the kernel from the cache, or else compiles it."""
        with _LOADING:
            if self._compiled is None:
                from mr_sim_core.kernels.machine_code import link

                code = self._read() or self._compile()
                self._compiled = link(code, self._function.__name__, self._signature)
        return self._compiled

    @property
    def _file(self) -> Path:
        from mr_sim_core.kernels.machine_code import platform

        digest = hashlib.sha256(f"{platform()} {self._signature}".encode() + _own_source())
        for piece in _definition(self._function, set()):
            digest.update(piece)
        return cache_folder("kernels", f"{self._function.__name__}-{digest.hexdigest()[:32]}.zip")

    def _read(self) -> "MachineCode | None":
        from mr_sim_core.kernels.machine_code import MachineCode

        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(self._file) as archive:
            return MachineCode(tuple(map(archive.read, archive.namelist())))
        return None

    def _compile(self) -> "MachineCode":
        _announce()
        from mr_sim_core.kernels.compiler import compile_kernel

        code = compile_kernel(self._function, self._signature)
        if code.lasting:
            with (
                suppress(InputError),  # Without a cache, each start compiles it again.
                replacing(self._file) as stream,
                zipfile.ZipFile(stream.buffer, "w") as archive,
            ):
                for number, data in enumerate(code.objects):
                    archive.writestr(f"{number}.o", data)
        return code


def kernel(*signature: Argument) -> Callable[[Callable[..., Any]], Kernel]:
    """Declares a ``Kernel`` with these argument types. It returns a number, or nothing."""
    return lambda function: Kernel(function, signature)


def seldom(declared: Kernel) -> Kernel:
    """Keeps a kernel that many scenes do without from ``load_declared``."""
    _DECLARED.discard(declared)
    return declared


def load_declared() -> None:
    """Loads the kernels of every module that is imported. Call it only without other threads.

    Those that the cache lacks are compiled side by side, in processes that take numba with them.
    """
    lacking = [each for each in _DECLARED if not (each._compiled or each._file.exists())]
    if lacking:
        import multiprocessing

        _announce()
        lacking.sort(key=lambda each: -sum(map(len, _definition(each._function, set()))))
        processes = multiprocessing.get_context("fork")
        taken = processes.Value("i")

        def work() -> None:
            gc.set_threshold(100_000)  # Frequent collections take a tenth of the time.
            for ending in (signal.SIGINT, signal.SIGTERM):
                signal.signal(ending, signal.SIG_DFL)
            with suppress(Exception):  # The list ends, or ``load`` will meet the error again.
                while True:
                    with taken.get_lock():
                        number, taken.value = taken.value, taken.value + 1
                    lacking[number]._compile()

        count = min(len(lacking), os.cpu_count() or 1, 4)
        workers = [processes.Process(target=work, daemon=True) for _ in range(count)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    for each in list(_DECLARED):
        if each._file.exists():
            each.load()


def _definition(function: Any, seen: set[Any]) -> Iterator[bytes]:
    """A function's code, with that of its callees and the values of the constants that it reads."""
    seen.add(function)
    codes = [function.__code__]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, types.CodeType)]
        plain = [each for each in code.co_consts if not isinstance(each, types.CodeType)]
        yield code.co_code + repr((code.co_names, plain, function.__defaults__)).encode()
        enclosed += [function.__globals__.get(name) for name in code.co_names]
    for value in enclosed:
        if isinstance(value, types.ModuleType):
            enclosed += [
                found
                for code in codes
                for name in code.co_names
                if not isinstance(found := vars(value).get(name), types.ModuleType)
            ]
        elif isinstance(value, np.ndarray):
            yield value.tobytes()
        elif isinstance(value, _CONSTANTS):
            yield repr(value).encode()
        elif (callee := getattr(value, "py_func", function)) not in seen:
            yield str(getattr(value, "_how", "")).encode()
            yield from _definition(callee, seen)


@cache
def _own_source() -> bytes:
    return b"".join(Path(__file__).with_name(f).read_bytes() for f in ("compiler.py", "lanes.py"))


@cache
def _announce() -> None:
    logging.getLogger("mr_sim.kernels").info(
        "compiling kernels, which takes some seconds. Later starts load them from a cache."
    )

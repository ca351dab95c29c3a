"""How kernels are compiled: once, for one signature, cached on disk and run without the GIL.

Kernels allocate nothing, so they are built without numba's reference counting, which would
otherwise cost more than a ray does. Their callers hand them every buffer.
"""

import hashlib
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numpy.typing import DTypeLike

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nsz"},  # Infinities and NaN keep their meaning.
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_LOADING = threading.Lock()

INT, FLOAT, BOOL = numba.int64, numba.float64, numba.boolean
POSE = numba.types.UniTuple(FLOAT, 7)


def floats(count: int) -> Any:
    """The type of a plain tuple of floats."""
    return numba.types.UniTuple(FLOAT, count)


def reads(dtype: DTypeLike, dimensions: int = 1) -> Any:
    """The type of a C-contiguous array that a kernel only reads. A writable one fits it too."""
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C", readonly=True)


def writes(dtype: DTypeLike, dimensions: int = 1) -> Any:
    """The type of a C-contiguous array that a kernel fills."""
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")


def inlined(function: Callable[..., Any]) -> Any:
    """A small function that only kernels call, and that is merged into them."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def routine(function: Callable[..., Any]) -> Any:
    """A larger function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


class _Notice(event.Listener):
    """Says, once, why the start is slow. numba calls it only for what its cache lacks."""

    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            self.said = True
            logging.getLogger("mr_sim.kernels").info(
                "compiling kernels, which takes some seconds. Later starts load them from a cache."
            )

    def on_end(self, _: event.Event) -> None:
        pass


_NOTICE = _Notice()


class Kernel:
    """A function that Python calls. It has one signature, so no later call can compile another."""

    def __init__(self, function: Callable[..., Any], signature: tuple[Any, ...]) -> None:
        self._function, self._signature = function, signature
        self._compiled: Any = None

    def __call__(self, *arguments: Any) -> Any:
        return (self._compiled or self.load())(*arguments)

    def load(self) -> Any:
        """Reads the kernel from the cache, or else compiles it."""
        with _LOADING:
            if self._compiled is None:
                compiled = numba.njit(**_OPTIONS)(self._function)
                with suppress(RuntimeError):  # There is no folder that a cache can be written to.
                    compiled.enable_caching()
                    _stamp_cache(compiled, self._function)
                with event.install_listener("numba:compile", _NOTICE):
                    compiled.compile(self._signature)
                compiled.disable_compile()
                self._compiled = compiled
        return self._compiled


def kernel(*signature: Any) -> Callable[[Callable[..., Any]], Kernel]:
    """Declares a ``Kernel`` with these argument types."""
    return lambda function: Kernel(function, signature)


def _sources(function: Any) -> set[str]:
    """The files of a function and of all the compiled functions that it calls."""
    files = {function.__code__.co_filename}
    for name in function.__code__.co_names:
        callee = getattr(function.__globals__.get(name), "py_func", function)
        if callee is not function:
            files |= _sources(callee)
    return files


def _stamp_cache(compiled: Any, function: Callable[..., Any]) -> None:
    """numba watches only a kernel's own file, and would keep old callees after an upgrade.

    It also imports the module by the name that it cached, which changes when a plugin is moved.
    """
    digest, files = hashlib.sha256(function.__module__.encode()), _sources(function)
    for file in sorted({*files, __file__, str(Path(__file__).parents[1] / "rays" / "tables.py")}):
        digest.update(Path(file).read_bytes())
    with suppress(AttributeError):  # A private part of numba, which test_jit.py watches.
        compiled._cache._cache_file._source_stamp = digest.digest()

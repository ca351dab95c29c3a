"""The types of a kernel's arguments."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike


class Plain(NamedTuple):
    """A number, or a tuple of floats."""

    code: str  # in the format of PyArg_ParseTuple


class Buffer(NamedTuple):
    """A C-contiguous array."""

    dtype: np.dtype[Any]
    dimensions: int
    writable: bool


Argument = Plain | Buffer


def floats(count: int) -> Plain:
    """The type of a tuple of floats."""
    return Plain(f"({'d' * count})")


def reads(dtype: DTypeLike, dimensions: int = 1) -> Buffer:
    """The type of a C-contiguous array that a kernel only reads. A writable one fits it too."""
    return Buffer(np.dtype(dtype), dimensions, False)


def writes(dtype: DTypeLike, dimensions: int = 1) -> Buffer:
    """The type of a C-contiguous array that a kernel fills."""
    return Buffer(np.dtype(dtype), dimensions, True)


INT, FLOAT, BOOL, POSE = Plain("L"), Plain("d"), Plain("p"), floats(7)

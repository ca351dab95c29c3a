"""Compiles numeric functions once, caches them, and runs them without the GIL."""

from mr_sim_core.kernels import (
    BOOL,
    FLOAT,
    INT,
    floats,
    inlined,
    kernel,
    reads,
    routine,
    writes,
)
from mr_sim_core.rays.vectors import Array

__all__ = [
    "BOOL",
    "FLOAT",
    "INT",
    "Array",
    "floats",
    "inlined",
    "kernel",
    "reads",
    "routine",
    "writes",
]

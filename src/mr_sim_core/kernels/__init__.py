"""Numeric functions that are compiled to machine code once, and run without the GIL.

Kernels allocate nothing: their callers hand them every buffer. numba is imported only to compile
one that the cache lacks, so a node does not carry a compiler.
"""

from mr_sim_core.kernels.declaring import (
    Kernel,
    in_lanes,
    inlined,
    kernel,
    load_declared,
    routine,
    seldom,
)
from mr_sim_core.kernels.signatures import BOOL, FLOAT, INT, POSE, floats, reads, writes

__all__ = [
    "BOOL",
    "FLOAT",
    "INT",
    "POSE",
    "Kernel",
    "floats",
    "in_lanes",
    "inlined",
    "kernel",
    "load_declared",
    "reads",
    "routine",
    "seldom",
    "writes",
]

"""Compiles numeric functions once, caches them, and runs them without the GIL."""

from mr_sim_core.api.kernels import *
from mr_sim_core.api.kernels import __all__ as __all__

"""Gives virtual ranges the noise, steps, drop-outs and intensities of a real stream."""

from mr_sim_core.api.matching import *
from mr_sim_core.api.matching import __all__ as __all__

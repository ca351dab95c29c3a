"""Reads and patches the points of clouds in any layout."""

from mr_sim_core.api.clouds import *
from mr_sim_core.api.clouds import __all__ as __all__

"""Reads trajectories from CSV, GPX and the other files that ``compare`` reads."""

from mr_sim_core.api.tables import *
from mr_sim_core.api.tables import __all__ as __all__

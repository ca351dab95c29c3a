"""Draws the world through a lens, and casts dense bundles of rays."""

from mr_sim_core.api.rendering import *
from mr_sim_core.api.rendering import __all__ as __all__

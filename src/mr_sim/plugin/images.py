"""Reads and writes the pixels of images in any encoding."""

from mr_sim_core.api.images import *
from mr_sim_core.api.images import __all__ as __all__

"""Between latitude and longitude, and the world's metres."""

from mr_sim_core.api.geodesy import *
from mr_sim_core.api.geodesy import __all__ as __all__

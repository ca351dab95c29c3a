"""The ray kernel that every sensor shares. The first cast loads it, unless ``warm_up`` has."""

from mr_sim_core.rays.geometry import Geometry, warm_up

__all__ = ["Geometry", "warm_up"]

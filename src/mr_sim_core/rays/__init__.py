"""The ray kernel that every sensor shares. numba is loaded by the first cast, or by ``warm_up``."""

from mr_sim_core.rays.geometry import Geometry, warm_up

__all__ = ["Geometry", "warm_up"]

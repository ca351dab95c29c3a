"""Between latitude and longitude, and the world's metres."""

from mr_sim_core.geometry.geodesy import NEEDS_ORIGIN, TangentPlane, has_fix, shifted

__all__ = ["NEEDS_ORIGIN", "TangentPlane", "has_fix", "shifted"]

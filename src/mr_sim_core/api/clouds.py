"""Reads and patches the points of clouds in any layout."""

from mr_sim_core.vision.clouds import cloud_of, extended, load_clouds, points_of, put, rays_of

__all__ = ["cloud_of", "extended", "load_clouds", "points_of", "put", "rays_of"]

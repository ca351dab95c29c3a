"""Draws the world through a lens, and casts dense bundles of rays."""

from mr_sim_core.rays import Geometry
from mr_sim_core.rays.bundle import Bundle, load_bundle
from mr_sim_core.vision.render import Light, Renderer, load_renderer
from mr_sim_core.vision.reproject import fill_holes, from_depth, from_points, splat
from mr_sim_core.vision.surfaces import surfaces_of
from mr_sim_core.vision.wrapping import wrapped

__all__ = [
    "Bundle",
    "Geometry",
    "Light",
    "Renderer",
    "fill_holes",
    "from_depth",
    "from_points",
    "load_bundle",
    "load_renderer",
    "splat",
    "surfaces_of",
    "wrapped",
]

"""Reads and writes the pixels of images in any encoding."""

from mr_sim_core.vision.compressed import repack, size_of, unpack
from mr_sim_core.vision.depths import metres_of, with_depths
from mr_sim_core.vision.images import (
    Overlay,
    draw,
    holds_picture,
    image_of,
    layout_of,
    pixels_of,
    to_rgb,
    with_rgb,
    writable,
)
from mr_sim_core.vision.lens import MOST_PIXELS, Lens

__all__ = [
    "MOST_PIXELS",
    "Lens",
    "Overlay",
    "draw",
    "holds_picture",
    "image_of",
    "layout_of",
    "metres_of",
    "pixels_of",
    "repack",
    "size_of",
    "to_rgb",
    "unpack",
    "with_depths",
    "with_rgb",
    "writable",
]

"""The normal and the colour of a mesh at traced pixels: smooth shading and textures.

The work is done in short loops over a run of pixels, so that the processor overlaps their reads.
"""

import numpy as np

from mr_sim_core.geometry.pose import Vector
from mr_sim_core.kernels import inlined
from mr_sim_core.kernels.intrinsics import prefetch
from mr_sim_core.rays.bundle import TILE
from mr_sim_core.rays.vectors import Array, dot, most, outward, row_of
from mr_sim_core.vision.raster import ray_at

# The rows of ``notes``, which has a column for each pixel of a run.
NORMAL, TINT, _U, _V, _FOOTPRINT, NOTES = 0, 3, 6, 7, 8, 9


@inlined
def spread(colour: int) -> int:
    """A colour with 16 bits for each channel, so that one multiplication weighs all four."""
    return (colour & 0x00FF00FF) | (colour & 0xFF00FF00) << 24


@inlined
def column(notes: Array, row: int, k: np.uint64) -> Vector:
    return notes[row, k], notes[row + 1, k], notes[row + 2, k]


@inlined
def _between(a: int, b: int, share: int) -> int:
    """Mixes two spread colours, with ``share`` 256ths of the second."""
    return (a * (256 - share) + b * share + 0x0080008000800080) >> 8 & 0x00FF00FF00FF00FF


@inlined
def _aim(levels: Array, texels: Array, level: int, u: float, v: float) -> tuple[int, int, int]:
    """Where the four texels round a point of a repeating texture lie, which it asks memory for.

    These are the first of the upper and the lower pair, and the point's 256ths across and down.
    Each level has a border.
    """
    start, width, height = row_of(levels, level, 0)
    x = int(most(u - np.floor(u), 0.0) * (width * 256)) + 128
    y = int(most(np.ceil(v) - v, 0.0) * (height * 256)) + 128
    above = start + (y >> 8) * (width + 2) + (x >> 8)
    prefetch(texels, above)
    prefetch(texels, above + width + 2)
    return above, above + width + 2, x & 255 | (y & 255) << 8


@inlined
def _sample(texels: Array, above: np.uint64, below: np.uint64, shares: int) -> int:
    """The spread colour between four texels."""
    right, across = np.uint64(1), shares & 255
    a, b = spread(np.int64(texels[above])), spread(np.int64(texels[above + right]))
    c, d = spread(np.int64(texels[below])), spread(np.int64(texels[below + right]))
    return _between(_between(a, b, across), _between(c, d, across), shares >> 8)


@inlined
def read_skin(
    look: Array, skins: Array, view: Array, traced: Array, run: range, pitch: float, room: Array
) -> None:
    """Notes each pixel's normal, on the side that faces the eye, and its colour from 0 to 1."""
    (corners, levels, texels), (rays, best, faces, weights) = skins, traced
    notes, aims = room
    start, columns = np.uint64(run.start), range(np.uint64(len(run)))
    for k in columns:
        face, v, w = np.uint64(faces[start + k]), weights[start + k, 0], weights[start + k, 1]
        soon = np.int64(faces[min(start + k + np.uint64(TILE), np.uint64(len(faces) - 1))])
        prefetch(corners, 25 * soon)
        prefetch(corners, 25 * soon + 24)
        side, v = np.copysign(np.float32(1), v), abs(v)
        for row in range(8):
            mixed = corners[face, row] + corners[face, row + 8] * v + corners[face, row + 16] * w
            notes[row, k] = mixed * side if row < TINT else mixed
        notes[_FOOTPRINT, k] = corners[face, 24]
    if not look.levels:
        return
    for k in columns:  # Texels across a pixel, to the fourth power. A slanting face shows more.
        across = best[start + k] * pitch * notes[_FOOTPRINT, k]
        slant = dot(column(notes, NORMAL, k), outward(view, ray_at(rays, start + k)))
        notes[_FOOTPRINT, k] = across * across * across * across / (slant * slant + 1e-4)
    for k in columns:
        exponent = (np.float32(notes[_FOOTPRINT, k]).view(np.int32) >> 23) - 127  # A logarithm.
        level = look.first_level + min(max((exponent + 1) >> 2, 0), look.levels - 1)
        across, down = np.float64(notes[_U, k]), np.float64(notes[_V, k])
        aims[k, 0], aims[k, 1], aims[k, 2] = _aim(levels, texels, level, across, down)
    for k in columns:
        texel = _sample(texels, np.uint64(aims[k, 0]), np.uint64(aims[k, 1]), aims[k, 2])
        notes[TINT, k] *= np.float32(texel & 255) * np.float32(1 / 255)
        notes[TINT + 1, k] *= np.float32(texel >> 32 & 255) * np.float32(1 / 255)
        notes[TINT + 2, k] *= np.float32(texel >> 16 & 255) * np.float32(1 / 255)

"""Finds the pairs of solids that may be near each other, by their boxes along the world's axes."""

import math

import numpy as np

from mr_sim_core.geometry.pose import Floats
from mr_sim_core.geometry.pose_arrays import Flags, Rows, compose
from mr_sim_core.kernels import FLOAT, inlined, kernel, reads, writes

_ROWS, _TABLE = reads(np.int64), reads(float, 2)


@kernel(_ROWS, _ROWS, _TABLE, _TABLE, writes(float, 2))
def enclose(pieces: Rows, owners: Rows, local: Floats, poses: Floats, boxes: Floats) -> None:
    """Updates ``boxes``: centre, half extents and a spare. ``local`` is a pose and half extents."""
    for piece in pieces:
        box = boxes[piece]
        compose(poses[owners[piece]], local[piece], box)
        x, y, z, w = box[3], box[4], box[5], box[6]
        a, b, c = local[piece, 7], local[piece, 8], local[piece, 9]
        xx, yy, zz = 1 - 2 * (y * y + z * z), 1 - 2 * (x * x + z * z), 1 - 2 * (x * x + y * y)
        box[3] = a * abs(xx) + 2 * b * abs(x * y - z * w) + 2 * c * abs(x * z + y * w)
        box[4] = 2 * a * abs(x * y + z * w) + b * abs(yy) + 2 * c * abs(y * z - x * w)
        box[5] = 2 * a * abs(x * z - y * w) + 2 * b * abs(y * z + x * w) + c * abs(zz)


@inlined
def _extent(mine: Rows, boxes: Floats, axis: int, within: float) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for a in mine:
        start, end = boxes[a, axis] - boxes[a, 3 + axis], boxes[a, axis] + boxes[a, 3 + axis]
        low, high = start if start < low else low, end if end > high else high
    return low - within - 1e-6, high + within + 1e-6


@kernel(_ROWS, _ROWS, _ROWS, _TABLE, reads(bool), FLOAT, writes(np.int64), writes(np.int64, 2))
def pair_up(
    mine: Rows,
    owners: Rows,
    groups: Rows,
    boxes: Floats,
    present: Flags,
    within: float,
    others: Rows,
    out: Rows,
) -> int:
    """Writes pairs of pieces into ``out``, and returns how many there are, even if more.

    ``others`` is room for the pieces that are near the box round all of ``mine``.
    """
    own, listed, count = groups[mine[0]] if len(mine) else -1, 0, 0
    for a in mine:
        own = own if groups[a] == own else -1
    (west, east), (south, north) = _extent(mine, boxes, 0, within), _extent(mine, boxes, 1, within)
    for b in range(len(boxes)):
        x, y, width, depth = boxes[b, 0], boxes[b, 1], boxes[b, 3], boxes[b, 4]
        others[listed] = b
        near = west - width <= x <= east + width and south - depth <= y <= north + depth
        listed += near and groups[b] != own and present[owners[b]]
    for a in mine:
        for k in range(listed if present[owners[a]] else 0):
            b = others[k]
            if (
                abs(boxes[a, 0] - boxes[b, 0]) <= boxes[a, 3] + boxes[b, 3] + within
                and abs(boxes[a, 1] - boxes[b, 1]) <= boxes[a, 4] + boxes[b, 4] + within
                and abs(boxes[a, 2] - boxes[b, 2]) <= boxes[a, 5] + boxes[b, 5] + within
                and groups[a] != groups[b]
            ):
                if count < len(out):
                    out[count, 0], out[count, 1] = a, b
                count += 1
    return count

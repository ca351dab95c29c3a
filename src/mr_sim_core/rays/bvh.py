"""A bounding volume hierarchy, built with numpy so that a new mesh needs no kernel.

The tree is complete and stored as a heap: node 1 is the root, node i has children 2i and 2i + 1,
and the second half of the nodes are the leaves. A ray can so walk it without a stack.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_LEAST_DEPTH = 2  # A scan reads eight nodes, or four triangles, at once.
_MARGIN = 1e-7  # Metres. It keeps a ray along a node's face from slipping between two nodes.


class Bvh(NamedTuple):
    nodes: NDArray[np.float64]  # (2 * leaves, 6): the centre and half extents of each box
    items: NDArray[np.intp]  # (leaves, items per leaf). A few repeat, to fill every leaf.


def build_tree(low: NDArray[np.float64], high: NDArray[np.float64], most_per_leaf: int) -> Bvh:
    """The tree over one or more boxes, given by their (N, 3) corners."""
    count = len(low)
    depth = max(((count - 1) // most_per_leaf).bit_length(), _LEAST_DEPTH)
    leaves = 1 << depth
    slots = -(-count // leaves) * leaves
    items: NDArray[np.intp] = np.arange(slots) * count // slots
    centres = np.ascontiguousarray((low + high - 2 * low[0]).T, dtype=np.float32)
    for level in range(depth):
        items = _halve(items.reshape(1 << level, -1), centres)
    items = items.reshape(leaves, -1)

    lows, highs = np.zeros((2, 2 * leaves, 3))
    lows[leaves:], highs[leaves:] = low[items.T].min(axis=0), high[items.T].max(axis=0)
    for first in (1 << level for level in reversed(range(depth))):
        left, right = slice(2 * first, 4 * first, 2), slice(2 * first + 1, 4 * first, 2)
        lows[first : 2 * first] = np.minimum(lows[left], lows[right])
        highs[first : 2 * first] = np.maximum(highs[left], highs[right])
    return Bvh(np.hstack([(lows + highs) / 2, (highs - lows) / 2 + _MARGIN]), items)


def _halve(rows: NDArray[np.intp], centres: NDArray[np.float32]) -> NDArray[np.intp]:
    """Parts each row of items about its median, along the axis on which they spread most."""
    points = centres.take(rows, axis=1)
    keys = points[points.var(axis=2).argmax(axis=0), np.arange(len(rows))]
    return np.take_along_axis(rows, np.argpartition(keys, rows.shape[1] // 2, axis=1), axis=1)

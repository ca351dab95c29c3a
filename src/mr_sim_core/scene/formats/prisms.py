"""Outlines raised into a solid, as SDF's polylines are."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.solids import Mesh, Solid

MOST_POINTS = 2_000


def prism(outlines: list[NDArray[np.float64]], height: float) -> Solid:
    """From z = 0 up. Each outline is (N, 2) and closed, and one inside another is a hole."""
    starts, ends = np.vstack(outlines), np.vstack([np.roll(o, -1, axis=0) for o in outlines])
    quads = [
        [(*a, 0), (*b, 0), (*b, height), (*a, height)] for a, b in zip(starts, ends, strict=True)
    ]
    levels = np.unique(starts[:, 1])
    for low, high in pairwise(levels):  # The caps, as bands of trapezoids.
        crosses = (starts[:, 1] <= low) != (ends[:, 1] <= low)
        a, b = starts[crosses], ends[crosses]
        x = a[:, :1] + (b - a)[:, :1] * ([low, high] - a[:, 1:]) / (b - a)[:, 1:]
        x = x[np.argsort(x.sum(axis=1))]
        for left, right in zip(x[::2], x[1::2], strict=True):
            cap = [(left[0], low), (right[0], low), (right[1], high), (left[1], high)]
            quads += [[(*p, height) for p in cap], [(*p, 0) for p in reversed(cap)]]
    faces = 4 * np.arange(len(quads))[:, None, None] + [[0, 1, 2], [0, 2, 3]]
    vertices = np.array(quads, np.float64).reshape(-1, 3)
    return Solid("mesh", mesh=Mesh(vertices, faces.reshape(-1, 3).astype(np.int32)))

"""Finds the open space round a mesh. It need not be watertight, and may have parts inside."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from mr_sim_core.geometry.pose import Floats

_VOXELS = 100  # along the longest side
_FINEST = 0.001  # metres
_MOST_SAMPLES = 1_000_000
_MOST_POINTS = 40_000


class Space(NamedTuple):
    """Points that can be reached from outside, how far each is from the surface, and inner ones."""

    free: Floats
    clearance: Floats
    inner: Floats
    voxel: float


def space_round(triangles: Floats) -> Space:
    """Within the box round (N, 3, 3) triangles."""
    low, size = triangles.min(axis=(0, 1)), np.ptp(triangles, axis=(0, 1))
    voxel = max(size.max() / _VOXELS, _FINEST)
    count = int(min(5 * areas(triangles).sum() / voxel**2, _MOST_SAMPLES)) + 1
    surface = np.vstack([triangles[:, 0], scattered(triangles, count)])
    empty = np.ones((size / voxel).astype(int) + 8, bool)
    empty[tuple(((surface - low) / voxel + 3.5).astype(int).T)] = False
    distance = ndimage.distance_transform_edt(empty)
    regions = ndimage.label(distance > 1)[0]
    outside, random = regions == regions[0, 0, 0], np.random.default_rng(0)
    free, inner = (
        cells[random.permutation(len(cells))[:_MOST_POINTS]]
        for cells in (np.argwhere(outside), np.argwhere((regions > 0) & ~outside))
    )
    clearance = distance[tuple(free.T)] * voxel
    return Space(low + (free - 3) * voxel, clearance, low + (inner - 3) * voxel, voxel)


def normals(triangles: Floats) -> Floats:
    """Each is as long as its triangle's area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2


def areas(triangles: Floats) -> Floats:
    return np.linalg.norm(normals(triangles), axis=1)


def scattered(triangles: Floats, count: int) -> Floats:
    """Points all over the surface, and always the same ones."""
    random, total = np.random.default_rng(0), areas(triangles).cumsum()
    rows = np.searchsorted(total, (np.arange(count) + 0.5) / count * total[-1])
    u, v = np.sort(random.random((2, count, 1)), axis=0)
    return triangles[rows, 0] * u + triangles[rows, 1] * (v - u) + triangles[rows, 2] * (1 - v)

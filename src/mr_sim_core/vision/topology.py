"""How the triangles of a mesh join up, for smooth shading, outlines and culling."""

import math

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import Floats

CREASE = math.radians(40)  # Faces that meet more sharply than this keep their edge.
_MOST_AT_A_VERTEX = 24

Indices = NDArray[np.int32]


def weld(vertices: Floats, faces: Indices) -> tuple[NDArray[np.intp], Indices]:
    """Merges vertices that are within a nanometre. Gives those that are kept, and the new faces.

    Their order stays, as it suits the cache.
    """
    keys = np.ascontiguousarray(vertices.round(9) + 0.0, np.float64).view("V24").ravel()
    _, firsts, welded = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order)[welded][faces].astype(np.int32)


def neighbours(faces: Indices) -> Indices:
    """For each corner, the face across the opposite edge if it is wound the same way, or -1."""
    starts, ends = (faces[:, turn].astype(np.int64).ravel() for turn in ([1, 2, 0], [2, 0, 1]))
    edges, backwards = starts << 32 | ends, ends << 32 | starts
    order = np.argsort(edges)
    first, last = (np.searchsorted(edges[order], backwards, side) for side in ("left", "right"))
    across = np.where(last - first == 1, order[first % len(order)] // 3, -1)
    return across.reshape(-1, 3).astype(np.int32)


def is_closed(vertices: Floats, faces: Indices, beside: Indices) -> bool:
    """Whether every shell is watertight and faces outwards, so that its backs are all hidden."""
    if beside.min() < 0:
        return False
    shells = np.arange(len(faces))
    while ((lowest := shells[beside].min(axis=1)) < shells).any():
        np.minimum.at(shells, shells.copy(), lowest)
        while (shells[shells] != shells).any():
            shells = shells[shells]
    a, b, c = vertices[faces.T] - vertices[0]
    return bool((np.bincount(shells, np.einsum("ij,ij->i", a, np.cross(b, c))) >= 0).all())


def corner_normals(faces: Indices, areas: Floats) -> Floats:
    """For each corner, the mean normal of the faces at its vertex that lie within the crease."""
    order = np.argsort(faces.ravel(), kind="stable")
    vertex, own = faces.ravel()[order], _units(areas)[order // 3]
    sums, pairs = own.copy(), np.arange(len(order))
    for gap in range(1, _MOST_AT_A_VERTEX):
        pairs = pairs[pairs + gap < len(order)]
        pairs = pairs[vertex[pairs] == vertex[pairs + gap]]
        smooth = pairs[np.einsum("ij,ij->i", own[pairs], own[pairs + gap]) > math.cos(CREASE)]
        sums[smooth] += own[smooth + gap]
        sums[smooth + gap] += own[smooth]
    normals = np.empty_like(sums)
    normals[order] = _units(sums)
    return normals.reshape(-1, 3, 3)


def _units(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)

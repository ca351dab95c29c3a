"""What a walking person would bump into, seen from above."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import CORNERS, Mesh, Solid

ANKLE, CROWN = 0.12, 1.7  # metres; one steps over what is lower, and under what is higher
_SLICES = (0.15, 0.45, 0.73, 1.0, 1.3, 1.65)  # the heights at which a mesh is cut
_GRAIN = 0.02  # metres, to which a mesh's cuts are rounded
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_RING = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES])
_BALL = np.vstack([_RING, np.roll(_RING, 1, axis=1), np.roll(_RING, 2, axis=1)])
_UP = np.array([0.0, 0.0, 1.0])

Edges = NDArray[np.float64]
"""Rows of x0 y0 x1 y1. The solid is on the left of each."""


@lru_cache(maxsize=50_000)
def outline(solid: Solid, pose: Pose) -> Edges:
    """Of a solid whose body is at ``pose``. A primitive's is convex; a mesh's has both sides."""
    matrix = (pose @ solid.pose).matrix
    turn, place = matrix[:3, :3].T, matrix[:3, 3]
    if solid.mesh is not None:
        return _cuts(solid.mesh, solid.mesh.vertices @ turn + place)
    points = _points(solid) @ turn + place
    if solid.kind == "plane" or points[:, 2].max() < ANKLE or points[:, 2].min() > CROWN:
        return np.empty((0, 4))
    import cv2

    order = cv2.convexHull((points - place)[:, :2].astype(np.float32), returnPoints=False)
    ring = points[order.ravel().astype(int), :2]
    return np.hstack([ring, np.roll(ring, -1, axis=0)])


def reach(solid: Solid, pose: Pose) -> float:
    """How far the solid extends from the z axis, if its body is at ``pose``."""
    matrix = (pose @ solid.pose).matrix
    points = _points(solid) if solid.mesh is None else solid.mesh.vertices
    return float(np.hypot(*(points @ matrix[:2, :3].T + matrix[:2, 3]).T).max())


def _points(solid: Solid) -> NDArray[np.float64]:
    if solid.kind in ("box", "plane"):
        return CORNERS * solid.half
    end = _UP * (0.0 if solid.kind == "sphere" else solid.half[2])
    around = (_RING if solid.kind == "cylinder" else _BALL) * solid.half[0]
    return np.vstack([around + end, around - end])


def _cuts(mesh: Mesh, vertices: NDArray[np.float64]) -> Edges:
    starts = vertices[mesh.faces]
    ends, found = np.roll(starts, -1, axis=1), []
    for height in _SLICES:
        crosses = (starts[..., 2] < height) != (ends[..., 2] < height)  # two of a face, or none
        a, b = starts[crosses], ends[crosses]
        share = (height - a[:, 2:]) / (b[:, 2:] - a[:, 2:])
        found.append((a + (b - a) * share)[:, :2].reshape(-1, 4))
    edges = np.round(np.vstack(found) / _GRAIN) * _GRAIN
    edges = edges[(edges[:, :2] != edges[:, 2:]).any(axis=1)]
    return np.unique(np.vstack([edges, np.roll(edges, 2, axis=1)]), axis=0)

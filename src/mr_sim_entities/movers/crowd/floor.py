"""The floor as walkers see it: how far each spot is from what is fixed, and the ways round it."""

import copy
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Mesh, Pose, Solid, Vector

from .steering import spread

ANKLE, HEAD = 0.08, 1.8  # metres; whatever lies between these heights is in the way
_CELL = 0.08  # metres, unless the floor is too large for that
_MOST_CELLS = 1_000_000
_BITS = 4  # OpenCV draws in sixteenths of a cell
_TURN = np.linspace(0, math.tau, 24, endpoint=False)
_RING = np.column_stack([np.cos(_TURN), np.sin(_TURN), 0 * _TURN]) / math.cos(math.pi / 24)

Grid = NDArray[np.float32]


class Obstacle(NamedTuple):
    """A solid, as a value that a cache can compare."""

    kind: str
    half: Vector
    pose: Pose
    mesh: Mesh | None


class Floor:
    """Grids go by [row along y, column along x], and ``low`` is the first cell's middle."""

    def __init__(self, obstacles: tuple[Obstacle, ...], bounds: tuple[float, ...]) -> None:
        import cv2

        self.low, size = np.array(bounds[:2]), np.subtract(bounds[2:], bounds[:2])
        self.cell = max(_CELL, math.sqrt(size.prod() / _MOST_CELLS), size.max() / 10_000)
        columns, rows = (size / self.cell).astype(int) + 2
        free = np.full((rows, columns), 255, np.uint8)
        for obstacle in obstacles:
            outlines = (_outlines(obstacle) - self.low) / self.cell
            near = (outlines.max(axis=1) >= 0) & (outlines.min(axis=1) <= (columns, rows))
            scaled = np.clip(outlines[near.all(axis=1)] * 2**_BITS, -(2**24), 2**24)
            for points in np.ascontiguousarray(scaled.round(), np.int32):
                cv2.fillConvexPoly(free, cv2.convexHull(points), (0,), cv2.LINE_8, _BITS)
        free[[0, -1]] = free[:, [0, -1]] = 0
        self._measure(free)

    def with_meshes(self, solids: Sequence[Solid], inward: Pose) -> "Floor":
        """A copy with more in the way: many small or upright triangles, whose edges are drawn."""
        import cv2

        free = self.free.copy()
        for solid in solids:
            outlines = _outlines(Obstacle(solid.kind, solid.half, inward @ solid.pose, solid.mesh))
            scaled = np.clip((outlines - self.low) / self.cell * 2**_BITS, -(2**24), 2**24)
            lines = list(np.ascontiguousarray(scaled.round(), np.int32))
            cv2.polylines(free, lines, True, (0,), 1, cv2.LINE_8, _BITS)
        floor = copy.copy(self)
        floor._measure(free)
        return floor

    def _measure(self, free: NDArray[np.uint8]) -> None:
        import cv2

        self.free = free
        cells = cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        self.clearance: Grid = ((cells - 0.5) * self.cell).astype(np.float32)
        self._ways: tuple[object, Grid] = (None, self.clearance)

    @property
    def frame(self) -> tuple[float, float, float]:
        return float(self.low[0]), float(self.low[1]), float(self.cell)

    def spots(self, radius: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The places in a rectangle that have room, in the connected part that has the most."""
        import cv2

        _, parts = cv2.connectedComponents((self.clearance >= radius).astype(np.uint8))
        rows, columns = np.nonzero(parts)
        places = self.low + np.column_stack([columns, rows]) * self.cell
        inside = ((places >= low - self.cell) & (places <= high + self.cell)).all(axis=1)
        labels = parts[rows, columns][inside]
        return places[inside][labels == np.bincount(labels, minlength=1).argmax()]

    def ways(self, goals: np.ndarray, radius: float) -> Grid:
        """For each goal, the cells to walk to it from each cell, or infinity."""
        if self._ways[0] != (key := (goals.tobytes(), radius)):
            ways = np.empty((len(goals), *self.clearance.shape), np.float32)
            queue, queued = np.empty(self.clearance.size, np.int64), np.zeros(ways[0].size, bool)
            for way, (column, row) in zip(ways, self._nearest(goals, radius), strict=True):
                spread(self.clearance, radius, row, column, queue, queued, way)
            self._ways = key, ways
        return self._ways[1]

    def _nearest(self, goals: np.ndarray, radius: float) -> Iterator[tuple[int, int]]:
        """The cell with room that is nearest to each goal."""
        cells = np.argwhere(self.clearance >= radius)[:, ::-1]
        for wanted in np.rint((goals - self.low) / self.cell).astype(int):
            if len(cells) and self.clearance[wanted[1], wanted[0]] < radius:
                wanted = cells[np.square(cells - wanted).sum(axis=1).argmin()]
            yield int(wanted[0]), int(wanted[1])


floor_of = lru_cache(maxsize=4)(Floor)


def _outlines(obstacle: Obstacle) -> np.ndarray:
    """(N, K, 2) points, whose N convex hulls cover the part of it that is in the way."""
    kind, (a, b, c), pose, mesh = obstacle
    axes, origin = pose.matrix[:3, :3], np.array(pose.xyz)
    if mesh is not None:
        corners = (mesh.vertices @ axes.T + origin)[mesh.faces]
        return _clipped(corners, np.roll(corners, 1, axis=1))
    ends = np.array([(0, 0, -c), (0, 0, c)])[:, None] * (kind != "sphere")
    if kind == "box":
        points = Solid("box", (a, b, c)).corners() @ axes.T
    elif kind == "cylinder":
        points = (ends + _RING * a).reshape(-1, 3) @ axes.T
    else:
        heights = np.array([-0.7, 0.0, 0.7])[:, None, None]
        ball = (_RING[::2] * np.sqrt(1 - heights**2) + heights * (0, 0, 1)).reshape(-1, 3) * 1.03
        points = (ends @ axes.T + np.vstack([ball, (0, 0, -1), (0, 0, 1)]) * a).reshape(-1, 3)
    first, second = np.triu_indices(len(points), 1)
    return _clipped(points[None, first] + origin, points[None, second] + origin)


def _clipped(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Cuts the (N, K, 3) edges of N convex bodies to between ankle and head."""
    z0, z1 = starts[..., 2], ends[..., 2]
    crosses = (np.minimum(z0, z1) <= HEAD) & (np.maximum(z0, z1) >= ANKLE)
    kept = crosses.any(axis=1)
    starts, ends, crosses = starts[kept], ends[kept], crosses[kept]
    spare = np.where(crosses, np.arange(crosses.shape[1]), crosses.argmax(axis=1)[:, None])
    starts, ends = (np.take_along_axis(edge, spare[..., None], 1) for edge in (starts, ends))
    cut = []
    for near, far in ((starts, ends), (ends, starts)):
        rise = far[..., 2] - near[..., 2]
        share = (np.clip(near[..., 2], ANKLE, HEAD) - near[..., 2]) / np.where(rise, rise, 1.0)
        cut.append((near + (far - near) * share[..., None])[..., :2])
    return np.concatenate(cut, axis=1)

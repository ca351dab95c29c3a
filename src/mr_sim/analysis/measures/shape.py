"""Measures that need no clock: closest-point deviation, and the Fréchet distance."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim.analysis.measures.statistics import summary
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.tables.trajectory import Rows, interpolate, norms, spaced, travelled

MOST_QUERIES = 20_000  # points of a reference whose closest points are found
MOST_VERTICES = 1000  # of a path, for the Fréchet distance
_LEAST_VERTICES = 300
_FEW_PAIRS = 20_000_000  # of points: to try them all is quicker than to import a tree


class PathShape:
    """A path's points, with what the measures prepare of them once for all its pairs."""

    def __init__(self, xyz: Floats, holes: Rows | None = None) -> None:
        """``holes`` are the rows after which the way is unknown."""
        self.xyz, self._holes = xyz, holes

    @cached_property
    def unknown(self) -> NDArray[np.bool_]:
        """For each edge of the outline, whether any of it lies in a hole."""
        marks, distances = self._marks, travelled(self.xyz)
        found = np.zeros(len(marks) - 1, bool)
        for row in () if self._holes is None else self._holes:
            found |= (marks[:-1] < distances[row + 1]) & (marks[1:] > distances[row])
        return found

    @cached_property
    def _marks(self) -> Floats:
        """The distance along the path to each vertex of the outline."""
        distances = travelled(self.xyz)
        if len(self.xyz) > MOST_VERTICES:
            return np.linspace(0, distances[-1], MOST_VERTICES)
        marks = np.union1d(distances, np.linspace(0, distances[-1], _LEAST_VERTICES))
        return np.resize(marks, max(len(marks), 2))

    def distances(self, points: Floats) -> Floats:
        """From each point to the nearest of its own."""
        if len(points) * len(self.xyz) > _FEW_PAIRS:
            return self._tree.query(points)[0]
        own, squares = self.xyz.T.copy(), []
        for some in np.array_split(points, min(len(points), own.size * len(points) // 50_000 + 1)):
            offsets = some[:, :, None] - own
            squares.append(np.einsum("pkn,pkn->pn", offsets, offsets).min(axis=1))
        return np.sqrt(np.concatenate(squares))

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import cKDTree

        # A robot that stands would fill one leaf with copies of a point.
        moved = np.concatenate([[True], (self.xyz[1:] != self.xyz[:-1]).any(axis=1)])
        return cKDTree(self.xyz[moved], leafsize=64, balanced_tree=False)

    @cached_property
    def outline(self) -> tuple[Floats, float]:
        """A polyline with short edges and few vertices, and how far it strays from the path."""
        distances, marks = travelled(self.xyz), self._marks
        vertices = interpolate(marks, distances, self.xyz)
        if len(self.xyz) <= MOST_VERTICES:
            return vertices, 0.0
        return vertices, float(norms(interpolate(distances, marks, vertices) - self.xyz).max())


def closest(reference: PathShape, run: PathShape) -> dict[str, Any]:
    """From each point of the reference to the nearest point of the run (Craighead et al.).

    ``pruned`` leaves out the distances that are more than two standard deviations above the mean.
    """
    distances = run.distances(reference.xyz[spaced(len(reference.xyz), MOST_QUERIES)])
    limit = distances.mean() + 2 * distances.std()
    return {**summary(distances), "pruned": summary(distances[distances <= limit * (1 + 1e-9)])}


def frechet(one: PathShape, other: PathShape) -> dict[str, float]:
    """The shortest leash with which two walkers can follow the paths without turning back.

    Each pair of edges is a cell, and to cross into the next costs the distance from the vertex
    between two edges to the other walker's edge. The answer is the cheapest way across. It does
    not depend on where the samples lie, as the discrete distance between vertices would.
    ``tolerance`` bounds the error: of the outlines, and of turning back within a single edge.
    A walker in a hole could be anywhere, and needs no leash.
    """
    (p, p_strays), (q, q_strays) = one.outline, other.outline
    rows, columns = len(p) - 1, len(q) - 1
    # Padded by one row and column, and flat, so that each anti-diagonal is a plain slice.
    tables = np.full((3, rows + 1, columns + 1), np.inf)
    down, right, best = tables
    down[1:, 1:], right[1:, 1:] = _to_edges(p[:-1], q), _to_edges(q[:-1], p).T
    for costs in (down, right):
        costs[1:, 1:][one.unknown], costs[1:, 1:][:, other.unknown] = 0, 0
    best[1, 1] = max(np.sum((p[0] - q[0]) ** 2), np.sum((p[-1] - q[-1]) ** 2))
    down, right, best = tables.reshape(3, -1)
    for diagonal in range(3, rows + columns + 1):
        start = max(1, diagonal - columns) * columns + diagonal
        stop = min(rows, diagonal - 1) * columns + diagonal + 1
        cells = slice(start, stop, columns)
        above = best[start - columns - 1 : stop - columns - 1 : columns]
        left = best[start - 1 : stop - 1 : columns]
        best[cells] = np.minimum(np.maximum(above, down[cells]), np.maximum(left, right[cells]))
    longest = max(norms(np.diff(path, axis=0)).max() for path in (p, q))
    return {"distance": float(np.sqrt(best[-1])), "tolerance": p_strays + q_strays + float(longest)}


def _to_edges(points: Floats, path: Floats) -> Floats:
    """The squared distance from each point to each edge of a path."""
    starts, edges = path[:-1].T.copy(), np.diff(path, axis=0).T.copy()
    inverse = 1 / np.maximum((edges**2).sum(axis=0), 1e-300)
    squares = np.empty((len(points), len(inverse)))
    for first in range(0, len(points), 16):
        offsets = points[first : first + 16, :, None] - starts
        share = np.clip(np.einsum("pke,ke->pe", offsets, edges) * inverse, 0, 1)
        offsets -= share[:, None] * edges
        squares[first : first + 16] = np.einsum("pke,pke->pe", offsets, offsets)
    return squares

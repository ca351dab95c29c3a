"""Stops a walking person at walls, furniture and robots, and lets them slide along."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from mr_sim_bridge.web.room.outlines import Edges

RADIUS = 0.22  # metres, of a person
_STEP = 0.1  # metres; less than the radius, so that no step passes through a wall
_CELL = 1.0  # metres
_MOST_CELLS = 20_000
_MOST_PLAN_EDGES = 30_000
_SLACK = 1e-6

Point = tuple[float, float]
Disc = tuple[float, float, float]


class Walls:
    """``solid`` outlines are convex and filled, and ``hollow`` ones are the cuts of meshes."""

    def __init__(self, solid: Sequence[Edges] = (), hollow: Sequence[Edges] = ()) -> None:
        self.edges = np.vstack([np.empty((0, 4)), *solid, *hollow])
        self.discs: Sequence[Disc] = ()  # what moves by itself: x, y and radius
        sizes = [len(edges) for edges in solid if len(edges)]
        self._starts = np.cumsum([0, *sizes])
        ends = self.edges.reshape(-1, 2, 2)
        self._low, self._high = ends.min(axis=1), ends.max(axis=1)
        self._cells: dict[tuple[int, int], list[list[float]]] = {}

    @cached_property
    def plan(self) -> str:
        """The edges, or of very many the longest, as one text of centimetres."""
        longest = np.argsort(-np.hypot(*(self._high - self._low).T))[:_MOST_PLAN_EDGES]
        edges = np.round(self.edges[longest] * 100).astype(int)
        return " ".join(map(str, edges.ravel().tolist()))

    def slide(self, x: float, y: float, dx: float, dy: float) -> Point:
        """Where a step ends. Someone whom a thing has come too near can still get away from it."""
        count = math.ceil(math.hypot(dx, dy) / _STEP)
        for _ in range(count):
            x, y = self._step(x, y, x + dx / count, y + dy / count)
        return x, y

    def is_free(self, x: float, y: float) -> bool:
        """Whether a person can stand there."""
        if any(math.hypot(x - a, y - b) < r for a, b, r in self._nearest(x, y, x, y)):
            return False
        x0, y0, x1, y1 = self.edges[: self._starts[-1]].T
        left = (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0)
        return not (len(left) and np.logical_and.reduceat(left, self._starts[:-1]).any())

    def place_near(self, x: float, y: float, others: Sequence[Point]) -> Point:
        """A free place near a point, clear of other people, and on its side of any wall."""
        start_is_free = self.is_free(x, y)
        for number in range(1000):
            far, way = 0.4 * math.sqrt(number), 2.39996 * number  # a sunflower's spiral
            dx, dy = far * math.cos(way), far * math.sin(way)
            spot = x + dx, y + dy
            if any(math.dist(spot, other) < 3 * RADIUS for other in others):
                continue
            if self.is_free(*spot) and not (
                start_is_free and math.dist(self.slide(x, y, dx, dy), spot) > 0.01
            ):
                return spot
        return x, y

    def _step(self, x: float, y: float, u: float, v: float) -> Point:
        before = [min(r, math.hypot(x - a, y - b)) for a, b, r in self._nearest(x, y, x, y)]
        for _ in range(4 if before else 1):
            pairs = zip(self._nearest(x, y, u, v), before, strict=False)
            depths = ((least - math.hypot(u - a, v - b), least, a, b) for (a, b, _), least in pairs)
            depth, least, a, b = max(depths, default=(0.0, 0.0, 0.0, 0.0))
            if depth < _SLACK:
                return u, v
            scale = least / max(least - depth, _SLACK)
            if (u - a) * (x - a) + (v - b) * (y - b) <= 0:
                break
            u, v = a + (u - a) * scale, b + (v - b) * scale
        return x, y

    def _nearest(self, x: float, y: float, u: float, v: float) -> Iterator[Disc]:
        """For each thing that faces (x, y): its point nearest to (u, v), and the room to keep."""
        for x0, y0, x1, y1 in self._around(x, y):
            dx, dy = x1 - x0, y1 - y0
            if dx * (y - y0) < dy * (x - x0):
                share = min(max(((u - x0) * dx + (v - y0) * dy) / (dx * dx + dy * dy), 0.0), 1.0)
                yield x0 + dx * share, y0 + dy * share, RADIUS
        for a, b, radius in self.discs:
            yield a, b, radius + RADIUS

    def _around(self, x: float, y: float) -> list[list[float]]:
        """The edges within a step of the cell that holds a point. Cells are filled when entered."""
        cell = math.floor(x / _CELL), math.floor(y / _CELL)
        if cell not in self._cells:
            if len(self._cells) > _MOST_CELLS:
                self._cells.clear()
            corner, margin = np.multiply(cell, _CELL), RADIUS + 2 * _STEP
            near = (self._low <= corner + _CELL + margin) & (self._high >= corner - margin)
            self._cells[cell] = self.edges[near.all(axis=1)].tolist()
        return self._cells[cell]

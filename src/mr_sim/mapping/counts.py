"""A grid that counts the beams that end in each cell, and those that pass through it."""

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.kernels import FLOAT, kernel, reads, writes

MOST_CELLS = 100_000_000
OCCUPIED, UNKNOWN, FREE = 0, 205, 254  # the levels that Nav2's map saver writes
_SOLID = 0.25  # A cell is occupied if more than this share of the beams that reach it end there.
_SPARE = 128  # cells by which the grid outgrows its need


@kernel(FLOAT, FLOAT, reads("f8", 2), writes("u4", 3))
def _trace(x: float, y: float, ends: Floats, counts: NDArray[np.uint32]) -> None:
    """Walks each beam through every cell that it touches. Coordinates are in cells."""
    for beam in range(len(ends)):
        column, row, dx, dy = int(x), int(y), ends[beam, 0] - x, ends[beam, 1] - y
        columns, rows = abs(int(ends[beam, 0]) - column), abs(int(ends[beam, 1]) - row)
        next_x, next_y = (column + (dx > 0) - x) / dx, (row + (dy > 0) - y) / dy
        while columns or rows:
            counts[row, column, 0] += 1
            if columns and (not rows or next_x < next_y):
                column, columns = column + (1 if dx > 0 else -1), columns - 1
                next_x += 1 / abs(dx)
            else:
                row, rows = row + (1 if dy > 0 else -1), rows - 1
                next_y += 1 / abs(dy)
        counts[row, column, 1] += 1


class CellCounts:
    """It grows to hold what is added. Cell edges lie on multiples of ``resolution`` metres."""

    def __init__(self, resolution: float) -> None:
        self.resolution = resolution
        self._counts = np.zeros((0, 0, 2), np.uint32)  # [row along y, column along x]
        self._first = np.zeros(2, np.int64)

    def add(self, origin: Floats, ends: Floats) -> None:
        """Beams from one [x, y] to each of their (N, 2) returns."""
        points = np.vstack([origin, ends]) / self.resolution
        self._cover(np.floor(points.min(axis=0)) - 1, np.floor(points.max(axis=0)) + 2)
        points -= self._first
        _trace(points[0, 0], points[0, 1], points[1:], self._counts)

    def has_seen(self, x: float, y: float) -> bool:
        """Whether any beam has reached a place."""
        column, row = (np.floor(np.divide((x, y), self.resolution)) - self._first).astype(int)
        rows, columns = self._counts.shape[:2]
        return bool(0 <= row < rows and 0 <= column < columns and self._counts[row, column].any())

    def picture(self) -> tuple[NDArray[np.uint8], tuple[float, float]]:
        """The observed part, bottom row first, and the position of its lower left corner."""
        seen = (self._counts[..., 0] | self._counts[..., 1]) > 0
        rows, columns = (np.flatnonzero(seen.any(axis=axis)) for axis in (1, 0))
        part = self._counts[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        passes, hits = part[..., 0], part[..., 1]
        levels = np.where(passes, np.uint8(FREE), np.uint8(UNKNOWN))
        levels[hits > passes * np.float32(_SOLID / (1 - _SOLID))] = OCCUPIED
        x, y = ((self._first + np.array((columns[0], rows[0]))) * self.resolution).tolist()
        return levels, (x, y)

    def _cover(self, low: Floats, high: Floats) -> None:
        old, first = self._counts, self._first
        end = first + old.shape[1::-1]
        if old.size and (low >= first).all() and (high <= end).all():
            return
        if old.size:
            low, high = (
                np.where(low < first, low - _SPARE, first),
                np.where(high > end, high + _SPARE, end),
            )
        if (high - low).prod() > MOST_CELLS:
            width, height = (high - low) * self.resolution
            raise InputError(
                f"A map of {width:.0f} x {height:.0f} m has more cells than the limit of "
                f"{MOST_CELLS:,}. Give a coarser --resolution, or a shorter --max-range."
            )
        self._first = low.astype(np.int64)
        self._counts = np.zeros((*(high - low).astype(int)[::-1], 2), np.uint32)
        if old.size:
            x, y = first - self._first
            self._counts[y : y + old.shape[0], x : x + old.shape[1]] = old

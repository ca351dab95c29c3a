"""The cells of a sparse grid in which returns have ended, each with a small patch of surface.

A cell keeps the mean of its returns and of their normals. Each message that hits it raises its
score, and each that sees through its patch lowers it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Floats
from mr_sim_core.api.kernels import BOOL, FLOAT, INT, Array, inlined, kernel, reads, routine, writes

from .returns import BETWEEN, MOST_RAYS, OPEN, Returns

# The columns of a cell: its point, its normal, and these. From MESHED on is its point at that time.
WEIGHT, SCORE, _FARTHEST, _SLANT, SHOWN, MESHED = range(6, 12)
# What a ray finds: it ends just before a cell, behind it, far behind it, or has no return.
COVERED, PASSED, CLEARED, UNANSWERED = range(4)
_HIT, _PASSED = range(2)  # the numbers of the last messages that did so
_MOST_SCORE, _LOSSES = 6.0, np.array([0, 1.5, 1.5, 0.25], np.float32)
_WELL_BEYOND = 0.3  # metres
_SPAN = 2**19  # cells from the grid's origin, along each axis
_BLOCK, _BLOCKS = 3, 2**18  # A ray leaps over a block of 8 cells a side in which there is none.
_KEPT = 0.9  # the share of the limit that is left when it has been passed
Rows = NDArray[np.int32]


class Cells:
    """Points are metres from ``origin``. In a ``flat`` grid their z is 0."""

    def __init__(self, size: float, most: int, flat: bool, origin: Floats) -> None:
        self.size, self.flat, self._most = size, flat, most
        self.origin = np.round(origin / 100) * 100 * (1, 1, not flat)
        self.count = self.messages = 0
        self.dropped = 0  # for want of room
        room = most + 2 * MOST_RAYS
        self._keys, self._marks = np.zeros(room, np.int64), np.zeros((room, 2), np.int64)
        self._data = np.zeros((room, MESHED + 3), np.float32)
        self._table = np.zeros(1 << (3 * room // 2).bit_length(), np.int32)
        self._blocks = np.zeros(_BLOCKS, np.uint8)
        self._rows = np.zeros(room, np.int32)

    @property
    def data(self) -> NDArray[np.float32]:
        return self._data[: self.count]

    @property
    def last_hits(self) -> NDArray[np.int64]:
        """For each cell, the number of the last message that hit it, from 1."""
        return self._marks[: self.count, _HIT]

    def reaches(self, point: Floats) -> bool:
        return bool(np.abs(self._local(point)).max() < _SPAN * self.size - 310)

    def fuse(self, returns: Returns) -> None:
        hit = self.gather(returns, 1.0)
        rows, findings = self.sweep(returns, 1.2 * self.size)
        scores = self._data[:, SCORE]
        scores[hit] = np.minimum(scores[hit] + 1, _MOST_SCORE)
        scores[rows] -= _LOSSES[findings]

    def gather(self, returns: Returns, weight: float) -> Rows:
        """The cells that a message's returns end in. With a weight, they are added to them."""
        self.messages += 1
        total = np.array([self.count], np.int64)
        hits = _gather(*self._rays(returns), weight, self.messages, total, *self._grid)
        self.count = int(total[0])
        return self._rows[:hits].copy()

    def sweep(self, returns: Returns, beyond: float, covered: float = 0.0) -> tuple[Rows, Rows]:
        """After ``gather``: the other cells that its rays meet, and what each finding is.

        A ray passes a cell if it ends over ``beyond`` metres behind it. It covers one that lies up
        to ``covered`` metres behind its end.
        """
        count = _sweep(*self._rays(returns), beyond, covered, self.messages, *self._grid)
        return self._rows[:count] >> 2, self._rows[:count] & 3

    def excess(self, sensor: Floats) -> NDArray[np.intp] | None:
        """If the limit has been passed, the cells to drop: the dead, and then the farthest."""
        if self.count <= self._most:
            return None
        data = self.data
        far = np.linalg.norm(data[:, :3] - self._local(sensor), axis=1)
        far[data[:, SCORE] <= 0] = np.inf
        alive, room = int(np.isfinite(far).sum()), int(_KEPT * self._most)
        self.dropped += max(alive - room, 0)
        return np.argsort(far, kind="stable")[min(alive, room) :]

    def remove(self, rows: NDArray[np.intp]) -> None:
        kept = np.delete(np.arange(self.count), rows)
        for column in (self._keys, self._marks, self._data):
            column[: len(kept)] = column[kept]
        self.count, self._table[:], self._blocks[:] = len(kept), 0, 0
        _index(self._keys[: self.count], self._table, self._blocks)

    @property
    def _grid(self) -> tuple[Array, ...]:
        return self._table, self._keys, self._blocks, self._data, self._marks, self._rows

    def _rays(self, returns: Returns) -> tuple[Array, ...]:
        return self._local(returns.origin), returns.ends, returns.kinds, self.size, self.flat

    def _local(self, point: Floats) -> Floats:
        return (point - self.origin) * (1, 1, not self.flat)


def load() -> None:
    for each in (_gather, _sweep, _index):
        each.load()


@inlined
def _key(i: int, j: int, k: int) -> int:
    return (i << 42) | (j << 21) | k


@inlined
def _place(metres: float, size: float) -> int:
    return math.floor(metres / size) + 2 * _SPAN


@inlined
def _scatter(key: int) -> int:
    return ((key ^ (key >> 31)) * 0x2545F4914F6CDD1D) >> 36


@inlined
def _block(key: int) -> int:
    low = (1 << _BLOCK) - 1
    return _scatter(key & ~_key(low, low, low)) & (_BLOCKS - 1)


@inlined
def _slot(key: int, table: Array, keys: Array) -> int:
    """Where the table has a key's row plus one, or else a zero."""
    slot = _scatter(key) & (len(table) - 1)
    while table[slot] and keys[table[slot] - 1] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel(reads("i8"), writes("i4"), writes("u1"))
def _index(keys: Array, table: Array, blocks: Array) -> None:
    for row in range(len(keys)):
        table[_slot(keys[row], table, keys)] = row + 1
        blocks[_block(keys[row])] = 1


_RAYS = reads("f8"), reads("f4", 2), reads("u1"), FLOAT, BOOL
_GRID = writes("i4"), writes("i8"), writes("u1"), writes("f4", 2), writes("i8", 2), writes("i4")


@routine
def _blend(
    cell: Array, x: float, y: float, z: float, end: Array, flat: bool, weight: float
) -> None:
    """Near returns count for more, and old ones fade. A patch seen from behind keeps its side."""
    squared = end[0] ** 2 + end[1] ** 2 + end[2] ** 2
    weight, cell[_FARTHEST] = weight / (0.5 + squared / 4), max(cell[_FARTHEST], math.sqrt(squared))
    if cell[SCORE] <= 0:
        cell[WEIGHT], cell[SCORE] = 0.0, 1e-3
    share = weight / (cell[WEIGHT] + weight)
    nx, ny, nz = end[3], end[4], 0.0 if flat else end[5]
    side = -1.0 if share < 1 and nx * cell[3] + ny * cell[4] + nz * cell[5] < -0.5 else 1.0
    for column, value in enumerate((x, y, z, side * nx, side * ny, side * nz)):
        cell[column] += share * (value - cell[column])
    norm = math.sqrt((cell[3] ** 2 + cell[4] ** 2 + cell[5] ** 2) * squared) + 1e-9
    facing = (end[0] * cell[3] + end[1] * cell[4] + end[2] * cell[5]) / norm
    cell[_SLANT] = max(cell[_SLANT], 1 - abs(facing))
    cell[WEIGHT] = min(cell[WEIGHT] + weight, 60.0 if flat else 300.0)


@kernel(*_RAYS, FLOAT, INT, writes("i8"), *_GRID)
def _gather(
    origin: Array,
    ends: Array,
    kinds: Array,
    size: float,
    flat: bool,
    weight: float,
    number: int,
    total: Array,
    table: Array,
    keys: Array,
    blocks: Array,
    data: Array,
    marks: Array,
    rows: Array,
) -> int:
    """Lists in ``rows`` the cells that are hit, and returns how many. ``total`` counts all."""
    hits, count = 0, total[0]
    for ray in range(len(ends)):
        if kinds[ray] > BETWEEN:
            continue
        x, y = origin[0] + ends[ray, 0], origin[1] + ends[ray, 1]
        z = 0.0 if flat else origin[2] + ends[ray, 2]
        key = _key(_place(x, size), _place(y, size), _place(z, size))
        slot = _slot(key, table, keys)
        if not table[slot]:
            if not weight or count == len(keys):
                continue
            keys[count], table[slot], blocks[_block(key)] = key, count + 1, 1
            for column in range(data.shape[1]):
                data[count, column] = 0.0
            marks[count, _HIT] = marks[count, _PASSED] = 0
            count += 1
        row = table[slot] - 1
        if weight:
            _blend(data[row], x, y, z, ends[ray], flat, weight)
        if marks[row, _HIT] != number:
            marks[row, _HIT], rows[hits] = number, row
            hits += 1
    total[0] = count
    return hits


@routine
def _finding(
    cell: Array, origin: Array, way: Array, length: float, size: float, limits: Array, open_: bool
) -> int:
    """What a ray says of a patch, or -1. One that only grazes its surface does not pass it."""
    x, y, z = cell[0] - origin[0], cell[1] - origin[1], cell[2] - origin[2]
    norm = math.sqrt(cell[3] ** 2 + cell[4] ** 2 + cell[5] ** 2) + 1e-9
    facing = (way[0] * cell[3] + way[1] * cell[4] + way[2] * cell[5]) / norm
    along = (x * cell[3] + y * cell[4] + z * cell[5]) / norm / facing
    along = way[0] * x + way[1] * y + way[2] * z if open_ else along
    aside = (way[0] * along - x) ** 2 + (way[1] * along - y) ** 2 + (way[2] * along - z) ** 2
    behind, (beyond, covered) = (length - along) * abs(facing), limits
    if not (along > 0 and aside < (0.6 * size) ** 2):
        return -1
    if open_:  # A surface may be silent from farther away, or at more of a slant, than before.
        alike = along < min(cell[_FARTHEST] + 0.2, length) and 1 - abs(facing) < cell[_SLANT] + 0.2
        return UNANSWERED if alike else -1
    if behind > _WELL_BEYOND + beyond:
        return CLEARED
    if behind > beyond + (0.0 if covered else 0.01 * along):
        return PASSED
    return COVERED if covered and behind > -covered else -1


@kernel(*_RAYS, FLOAT, FLOAT, INT, *_GRID)
def _sweep(
    origin: Array,
    ends: Array,
    kinds: Array,
    size: float,
    flat: bool,
    beyond: float,
    covered: float,
    number: int,
    table: Array,
    keys: Array,
    blocks: Array,
    data: Array,
    marks: Array,
    rows: Array,
) -> int:
    """Lists in ``rows`` four times the row of each cell, plus its finding. Returns how many."""
    passed, side = 0, size * (1 << _BLOCK)
    for ray in range(0 if flat else number % 2, len(ends), 1 if flat else 2):
        a, b = np.float64(ends[ray, 0]), np.float64(ends[ray, 1])
        c = 0.0 if flat else np.float64(ends[ray, 2])
        length = math.sqrt(a * a + b * b + c * c)
        way, along = (a / length, b / length, c / length), 0.0
        last = length + covered if covered and kinds[ray] <= BETWEEN else length - beyond
        while along < last:
            x, y = origin[0] + way[0] * along, origin[1] + way[1] * along
            z = origin[2] + way[2] * along
            key = _key(_place(x, size), _place(y, size), _place(z, size))
            if not blocks[_block(key)]:
                leap = 2 * side
                for at, speed in ((x, way[0]), (y, way[1]), (z, way[2])):
                    if speed:
                        wall = (math.floor(at / side) + (speed > 0)) * side
                        leap = min(leap, (wall - at) / speed)
                along += max(leap, 0.0) + 0.01 * size
                continue
            along += 0.6 * size
            row = table[_slot(key, table, keys)] - 1
            if row < 0 or marks[row, _HIT] == number or marks[row, _PASSED] == number:
                continue
            given = origin, way, length, size, (beyond, covered), kinds[ray] == OPEN
            finding = _finding(data[row], *given) if data[row, SCORE] > 0 else -1
            if finding >= 0:
                marks[row, _PASSED], rows[passed] = number, 4 * row + finding
                passed += 1
    return passed

"""Fits straight walls to the cells of a planar scan."""

import math

import numpy as np

from mr_sim_core.api import Floats
from mr_sim_core.api.kernels import FLOAT, Array, inlined, kernel, reads, routine, writes

from .cells import WEIGHT

SIDE = 48  # cells along a piece
_BELOW = 0.05  # metres that a wall goes under the floor, so that a laser at z = 0 meets it
_REACH = 16  # cells either way from its first, at most
_THICK, _ROUGH = 0.8, 0.3  # cells from a wall's line: at most, and as a root mean square


def walls_of(cells: Array, size: float, low: float, high: float) -> tuple[Floats, Array]:
    """The vertices and faces of upright strips."""
    cells = cells[np.argsort(-cells[:, WEIGHT], kind="stable")].astype(float)
    lines = np.empty((2 * len(cells), 4))
    ends = lines[: fit_lines(cells, size, np.zeros(len(cells), bool), lines)].reshape(-1, 2)
    heights = np.tile([low - _BELOW, high], len(ends))
    faces = 4 * np.arange(len(ends) // 2)[:, None, None] + [[0, 2, 1], [1, 2, 3]]
    return np.column_stack([np.repeat(ends, 2, axis=0), heights]), faces.reshape(-1, 3)


@inlined
def _offset(cell: Array, line: Array, size: float) -> float:
    """Cells along a line to a cell that lies on it and faces its way, or else infinity."""
    x, y, nx, ny = line
    a, b = (cell[0] - x) / size, (cell[1] - y) / size
    alike = abs(cell[3] * nx + cell[4] * ny) >= 0.75 * math.hypot(cell[3], cell[4])
    return b * nx - a * ny if alike and abs(a * nx + b * ny) < _THICK else math.inf


@routine
def _extent(cells: Array, line: Array, size: float, reach: int) -> tuple[float, float]:
    """How far its cells go either way without a gap."""
    taken = 1 << _REACH
    for row in range(len(cells)):
        along = _offset(cells[row], line, size)
        if abs(along) < reach:
            taken |= 1 << (round(along) + _REACH)
    first = last = _REACH
    while first > 0 and (taken << 2 >> first) & 3:
        first -= 1 if taken >> (first - 1) & 1 else 2
    while (taken >> (last + 1)) & 3:
        last += 1 if taken >> (last + 1) & 1 else 2
    return first - _REACH - 0.5, last - _REACH + 0.5


@routine
def _refit(cells: Array, line: Array, size: float, reach: int) -> tuple[Array, float]:
    """A better line through the cells along this one, and their distance from it."""
    first, last = _extent(cells, line, size, reach)
    total = sx = sy = xx = xy = yy = 0.0
    for row in range(len(cells)):
        if first <= _offset(cells[row], line, size) <= last:
            w, a, b = cells[row, WEIGHT], cells[row, 0] - line[0], cells[row, 1] - line[1]
            total, sx, sy = total + w, sx + w * a, sy + w * b
            xx, xy, yy = xx + w * a * a, xy + w * a * b, yy + w * b * b
    if not total:
        return line, math.inf
    sx, sy, nx, ny = sx / total, sy / total, line[2], line[3]
    xx, xy, yy = xx / total - sx * sx, xy / total - sx * sy, yy / total - sy * sy
    if last - first > 3:
        angle = math.atan2(2 * xy, xx - yy) / 2
        nx, ny = -math.sin(angle), math.cos(angle)
    spread = math.sqrt(max(xx * nx * nx + 2 * xy * nx * ny + yy * ny * ny, 0.0)) / size
    off = sx * nx + sy * ny
    return (line[0] + off * nx, line[1] + off * ny, nx, ny), spread


@kernel(reads("f8", 2), FLOAT, writes(bool), writes("f8", 2))
def fit_lines(cells: Array, size: float, used: Array, lines: Array) -> int:
    """Grows a line from each cell that none has taken. Returns how many it has written."""
    count = 0
    for seed in range(len(cells)):
        if used[seed]:
            continue
        angle = math.atan2(cells[seed, 4], cells[seed, 3])
        line, reach = (cells[seed, 0], cells[seed, 1], math.cos(angle), math.sin(angle)), 1
        while reach < _REACH:
            longer, spread = _refit(cells, line, size, 2 * reach)
            if spread > _ROUGH and reach > 1:
                break
            line, reach = longer, 2 * reach
        (first, last), low, high = _extent(cells, line, size, reach), 0.0, 0.0
        for row in range(len(cells)):
            along = _offset(cells[row], line, size)
            if first <= along <= last and not used[row]:
                used[row], low, high = True, min(low, along), max(high, along)
        x, y, nx, ny = line
        lone = last - first < 1.5  # A post is a cross, so that it shows from every side.
        spare = 0.4 if lone else 0.65
        low, high = (low - spare) * size, (high + spare) * size
        for tx, ty in ((-ny, nx), (nx, ny)):
            lines[count, 0], lines[count, 1] = x + low * tx, y + low * ty
            lines[count, 2], lines[count, 3] = x + high * tx, y + high * ty
            count += 1
            if not lone:
                break
    return count

"""Makes a mesh from cells in space, by surface nets over their distance to nearby patches."""

import math

import numpy as np

from mr_sim_core.api import Floats, unpack_mesh
from mr_sim_core.api.kernels import FLOAT, Array, kernel, reads, routine, writes

from .cells import WEIGHT

SIDE = 20  # cells along a piece
_CORNERS = SIDE + 2  # along the grid, which starts one before the piece
_RADIUS = 1.5  # cells over which a patch counts
_OVERHANG = 0.9  # cells from the patches' centre, beyond which a surface ends
_ALIKE, _APART = 0.08, 1.2  # cells that most vertices may move, and that any may
_TOTAL, _DISTANCE, _CENTRE = range(3)


def surface_of(cells: Array, size: float, low: Floats) -> tuple[Floats, Array]:
    """The vertices and faces of the piece whose lowest corner is at ``low``."""
    start, shape = low - size, (_CORNERS,) * 3
    field, sums = np.zeros((*shape, 5), np.float32), np.zeros((_CORNERS**3, 4), np.float32)
    quads = np.empty((3 * SIDE**3, 4), np.int32)
    spread(cells, start, size, field)
    used, corners = np.unique(quads[: cross_edges(field, sums, quads)], return_inverse=True)
    vertices = sums[used, :3] / sums[used, 3:]
    faces = corners.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    a, b, c = vertices[faces.T]
    return start + vertices.astype(float) * size, faces[
        np.abs(np.cross(b - a, c - a)).max(axis=1, initial=0) > 1e-3
    ]


def is_like(vertices: Floats, piece: str, size: float) -> bool:
    """Whether a piece differs from these vertices by noise alone, and so may stay as it is."""
    old = unpack_mesh(piece)
    assert old.mesh
    both = old.mesh.vertices / size, (vertices - old.pose.xyz) / size
    gaps = np.empty(sum(map(len, both)))
    nearest(both[0], both[1], gaps[: len(both[0])])
    nearest(both[1], both[0], gaps[len(both[0]) :])
    return bool(np.median(gaps) < _ALIKE and (gaps > _APART).sum() < 2)


@kernel(reads("f8", 2), reads("f8", 2), writes("f8"))
def nearest(points: Array, others: Array, gaps: Array) -> None:
    for i in range(len(points)):
        x, y, z, least = points[i, 0], points[i, 1], points[i, 2], math.inf
        for j in range(len(others)):
            squared = (others[j, 0] - x) ** 2 + (others[j, 1] - y) ** 2 + (others[j, 2] - z) ** 2
            least = min(least, squared)
        gaps[i] = math.sqrt(least)


@kernel(reads("f4", 2), reads("f8"), FLOAT, writes("f4", 4))
def spread(cells: Array, start: Array, size: float, field: Array) -> None:
    """Adds each patch to the corners round it."""
    for row in range(len(cells)):
        cell = cells[row]
        x, y = (cell[0] - start[0]) / size, (cell[1] - start[1]) / size
        z = (cell[2] - start[2]) / size
        norm = math.sqrt(cell[3] ** 2 + cell[4] ** 2 + cell[5] ** 2) + 1e-9
        for i in range(max(math.ceil(x - _RADIUS), 0), min(math.ceil(x + _RADIUS), _CORNERS)):
            for j in range(max(math.ceil(y - _RADIUS), 0), min(math.ceil(y + _RADIUS), _CORNERS)):
                for k in range(
                    max(math.ceil(z - _RADIUS), 0), min(math.ceil(z + _RADIUS), _CORNERS)
                ):
                    near = 1 - ((i - x) ** 2 + (j - y) ** 2 + (k - z) ** 2) / _RADIUS**2
                    if near <= 0:
                        continue
                    weight = near**3 * cell[WEIGHT] * norm
                    above = ((i - x) * cell[3] + (j - y) * cell[4] + (k - z) * cell[5]) / norm
                    for column, value in enumerate((1.0, above, x, y, z)):
                        field[i, j, k, column] += weight * value


@routine
def _crossing(one: Array, other: Array) -> float:
    """The share of the way from one corner to the next at which the surface lies, or -1."""
    if one[_TOTAL] <= 0 or other[_TOTAL] <= 0 or (one[_DISTANCE] < 0) == (other[_DISTANCE] < 0):
        return -1.0
    before, after = one[_DISTANCE] / one[_TOTAL], other[_DISTANCE] / other[_TOTAL]
    return before / (before - after) if abs(before - after) < 2 else -1.0


@kernel(reads("f4", 4), writes("f4", 2), writes("i4", 2))
def cross_edges(field: Array, sums: Array, quads: Array) -> int:
    """Each crossed edge joins the four cells round it. A cell's vertex is its crossings' mean."""
    count, strides = 0, (_CORNERS**2, _CORNERS, 1)
    for corner in range(_CORNERS**3):
        at = corner // _CORNERS**2, corner // _CORNERS % _CORNERS, corner % _CORNERS
        one = field[at[0], at[1], at[2]]
        for axis in range(3 if one[_TOTAL] > 0 else 0):
            if at[axis] == _CORNERS - 1:
                continue
            other = field[at[0] + (axis == 0), at[1] + (axis == 1), at[2] + (axis == 2)]
            share = _crossing(one, other)
            if share < 0:
                continue
            apart = 0.0
            for each in range(3):
                centre = (1 - share) * one[_CENTRE + each] / one[_TOTAL]
                centre += share * other[_CENTRE + each] / other[_TOTAL]
                apart += (at[each] + share * (each == axis) - centre) ** 2
            if apart > _OVERHANG**2:
                continue
            u, v, own = (axis + 1) % 3, (axis + 2) % 3, min(at) >= 1 and max(at) <= SIDE
            for number, (du, dv) in enumerate(((1, 1), (0, 1), (0, 0), (1, 0))):
                if at[u] < du or at[v] < dv:
                    continue
                cell = corner - du * strides[u] - dv * strides[v]
                for each in range(3):
                    sums[cell, each] += at[each] + share * (each == axis)
                sums[cell, 3] += 1
                if own:
                    quads[count, number if one[_DISTANCE] < 0 else 3 - number] = cell
            count += own
    return count

"""Raises a grid's occupied cells into meshes, with as few faces as straight runs allow."""

import math
from itertools import product

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.pose_arrays import Flags, Rows
from mr_sim_core.geometry.solids import Mesh, Solid

MOST_TRIANGLES = 2_000_000
_TILE = 2.0  # metres
_MOST_TILES = 24  # along the side of a square map
_FOOTING = 0.001  # metres below z = 0, so that a scan in that very plane meets the walls


def extrude(cells: Flags, size: float, height: float, origin: Pose) -> list[Solid]:
    """Walls for cells of ``size`` metres, whose columns go along x and rows along y.

    They come in square tiles, so that rays and the search for contacts pass over most at once.
    """
    side = math.ceil(max(_TILE / size, math.sqrt(cells.size) / _MOST_TILES))
    solids, count = [], 0
    for row, column in product(*(range(0, length, side) for length in cells.shape)):
        if (tile := cells[row : row + side, column : column + side]).any():
            mesh = _mesh(tile, size, height)
            solids.append(Solid("mesh", pose=origin @ Pose(column * size, row * size), mesh=mesh))
            if (count := count + len(mesh.faces)) > MOST_TRIANGLES:
                raise InputError(
                    f"its walls need more triangles than the limit of {MOST_TRIANGLES:,}. Clean "
                    "the map of specks, or make its cells larger."
                )
    return solids


def _mesh(cells: Flags, size: float, height: float) -> Mesh:
    padded = np.pad(cells, 1)
    south, north = padded[:-1, 1:-1], padded[1:, 1:-1]  # the cells beside each line along x
    west, east = padded[1:-1, :-1].T, padded[1:-1, 1:].T
    sides = [_runs(edges) for edges in (north & ~south, south & ~north, west & ~east, east & ~west)]
    (y, a, b), (v, c, d), (x, e, f), (u, g, h) = sides
    quads = [_side(a, y, b, y), _side(d, v, c, v), _side(x, e, x, f), _side(u, h, u, g)]
    corners = np.concatenate([*quads, _tops(cells)]).reshape(-1, 3)
    keys = np.ravel_multi_index(corners.T, (cells.shape[1] + 1, cells.shape[0] + 1, 2))
    _, first, index = np.unique(keys, return_index=True, return_inverse=True)
    faces = index.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    vertices = corners[first] * np.array((size, size, height + _FOOTING)) - (0, 0, _FOOTING)
    return Mesh(vertices, faces.astype(np.int32, order="C"))


def _runs(flags: Flags) -> tuple[Rows, Rows, Rows]:
    """The row, the start and the end of each run of true values."""
    padded = np.pad(flags, ((0, 0), (1, 1)))
    rows, columns = np.nonzero(padded[:, 1:] != padded[:, :-1])
    return rows[::2], columns[::2], columns[1::2]


def _side(x0: Rows, y0: Rows, x1: Rows, y1: Rows) -> Rows:
    """(N, 4, 3) corners of upright faces. Outside is to the right of the way from 0 to 1."""
    low, high = np.zeros_like(x0), np.ones_like(x0)
    return np.array([(x0, y0, low), (x1, y1, low), (x1, y1, high), (x0, y0, high)]).transpose(
        2, 0, 1
    )


def _tops(cells: Flags) -> Rows:
    """Equal runs in neighbouring rows share one rectangle."""
    runs = np.array(_runs(cells))
    row, start, end = runs[:, np.lexsort(runs)]
    begins = np.append(True, (np.diff(row) != 1) | (np.diff(start) != 0) | (np.diff(end) != 0))
    x0, x1, y0, y1 = start[begins], end[begins], row[begins], row[np.roll(begins, -1)] + 1
    z = np.ones_like(x0)
    return np.array([(x0, y0, z), (x1, y0, z), (x1, y1, z), (x0, y1, z)]).transpose(2, 0, 1)

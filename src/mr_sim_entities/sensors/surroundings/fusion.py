"""Fuses returns into cells, and meshes again the pieces in which something has changed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Floats, pack_mesh, unpack_mesh
from mr_sim_core.api.kernels import Array

from . import cells, returns, surface, walls
from .cells import MESHED, SCORE, SHOWN, Cells
from .parameters import SurroundingsParameters
from .returns import MEASURED, MOST_RAYS, Returns

_WARM = 5  # messages, after which a cell must have been hit twice to count
_MOVED = 0.2  # cells by which a patch must move to count as changed
_FEWEST = 4  # changed cells for which a piece in space is meshed again
_PATIENCE = 8  # updates, after which it is for fewer
_SEED_SCORE = 3.0
Piece = tuple[int, int, int]


class Fusion:
    """One sensor's share of the surroundings. Only one thread may use it at a time."""

    def __init__(self, params: SurroundingsParameters) -> None:
        self.params = params
        self.cells: Cells | None = None
        self.pieces: Mapping[str, str] = {}  # Replaced, never changed.
        self._restored: Mapping[str, str] = {}
        self._stale: set[Piece] = set()
        self._updates = 0
        self._levels = 0.0, params.height  # of walls

    @staticmethod
    def load() -> None:
        returns.load()
        cells.load()
        for each in (walls.fit_lines, surface.spread, surface.cross_edges, surface.nearest):
            each.load()

    def restart(self, pieces: Mapping[str, str]) -> None:
        """Forgets all but these pieces, which a snapshot has kept."""
        self.cells, self.pieces, self._restored, self._stale = None, pieces, pieces, set()

    def add(self, seen: Returns) -> None:
        self.cells_for(seen).fuse(seen)
        self.keep_limit(seen.origin)

    def cells_for(self, seen: Returns) -> Cells:
        """The grid, which is made anew if it cannot hold these returns."""
        grid, size = self.cells, self.params.resolution
        if grid is None or grid.flat != seen.flat or not grid.reaches(seen.origin):
            grid = self.cells = Cells(size, self.params.max_cells, seen.flat, seen.origin)
            self.pieces, self._stale = {}, set()
            for restored in _returns_on(self._restored, seen, size):
                grid.gather(restored, 1.0)
                grid.data[:, SCORE] = _SEED_SCORE
            self._restored = {}
        level = seen.origin[2]  # A wall reaches the scan's plane, wherever that is.
        self._levels = min(0.0, np.floor(level)), max(self.params.height, np.ceil(level * 10) / 10)
        return grid

    def keep_limit(self, sensor: Floats) -> None:
        if self.cells and (excess := self.cells.excess(sensor)) is not None:
            self.drop(excess)

    def drop(self, rows: NDArray[np.intp]) -> None:
        assert self.cells
        gone = self.cells.data[rows]
        self._stale |= self._count(gone[gone[:, SHOWN] > 0, :3]).keys()
        self.cells.remove(rows)

    def update(self) -> Mapping[str, str]:
        """The pieces as they are now. It is the same mapping if none has changed."""
        if (grid := self.cells) is None:
            return self.pieces
        data = grid.data
        was, scores = data[:, SHOWN] > 0, data[:, SCORE]
        shown = (scores > (1.5 if grid.messages >= _WARM else 0)) | (was & (scores > 0))
        moved = np.abs(np.einsum("ij,ij->i", data[:, :3] - data[:, MESHED:], data[:, 3:6]))
        changed = data[(shown != was) | (shown & (moved > _MOVED * grid.size)), :3]
        self._updates += 1
        if not (stale := self._stale | self._affected(changed, data[shown, :3])):
            return self.pieces
        pieces, self._stale = dict(self.pieces), set()
        for piece, own, near in self._cells_of(sorted(stale)):
            data[own, SHOWN], data[own, MESHED:] = shown[own], data[own, :3]
            vertices, faces = self._mesh(piece, data[near[shown[near]]])
            name, vertices = "_".join(map(str, piece)), vertices + grid.origin
            if not len(faces):
                pieces.pop(name, None)
            elif (
                grid.flat
                or name not in pieces
                or not surface.is_like(vertices, pieces[name], grid.size)
            ):
                pieces[name] = pack_mesh(vertices, faces)
        self.pieces = self.pieces if pieces == self.pieces else pieces
        return self.pieces

    def _affected(self, changed: Array, shown: Array) -> set[Piece]:
        """In space a few cells always flicker, so a small change may wait for some updates."""
        assert self.cells
        if self.cells.flat or not len(changed):
            return set(self._count(changed))
        fewest, near = _FEWEST if self._updates % _PATIENCE else 1, Counter[Piece]()
        for step in product((-self.cells.size, self.cells.size), repeat=3):
            near |= self._count(changed + step)  # A surface reaches a little beyond its cells.
        own, occupied = self._count(changed), self._count(shown)
        return {
            piece
            for piece, count in (near | own).items()
            if count >= _FEWEST or own[piece] >= fewest or piece not in occupied
        }

    @property
    def _side(self) -> float:
        assert self.cells
        return (walls.SIDE if self.cells.flat else surface.SIDE) * self.cells.size

    def _numbers(self, points: Array) -> NDArray[np.int64]:
        """Of the piece that each point is in."""
        return (np.floor(points / self._side).astype(np.int64) + 2**20) @ (1 << 42, 1 << 21, 1)

    def _count(self, points: Array) -> Counter[Piece]:
        numbers, counts = np.unique(self._numbers(points), return_counts=True)
        places = (numbers[:, None] >> (42, 21, 0) & (2**21 - 1)) - 2**20
        return Counter(dict(zip(map(tuple, places.tolist()), counts.tolist(), strict=True)))

    def _cells_of(self, pieces: list[Piece]) -> Iterator[tuple[Piece, Array, Array]]:
        """For each piece, the rows of its own cells, and of all that bear on it."""
        assert self.cells
        numbers = self._numbers(self.cells.data[:, :3])
        order = np.argsort(numbers, kind="stable")
        numbers = numbers[order]
        steps = np.array([(0, 0, 0)] if self.cells.flat else [*product((0, -1, 1), repeat=3)])
        for piece in pieces:
            wanted = self._numbers((steps + piece + 0.5) * self._side)
            spans = zip(*np.searchsorted(numbers, [wanted, wanted + 1]).tolist(), strict=True)
            rows = [order[first:last] for first, last in spans]
            yield piece, rows[0], np.concatenate(rows)

    def _mesh(self, piece: Piece, near: Array) -> tuple[Floats, Array]:
        assert self.cells
        if self.cells.flat:
            return walls.walls_of(near, self.cells.size, *self._levels)
        return surface.surface_of(near, self.cells.size, np.multiply(piece, self._side))


def _returns_on(pieces: Mapping[str, str], like: Returns, size: float) -> Iterator[Returns]:
    """Points all over the pieces' triangles, as if a sensor had seen them."""
    for solid in map(unpack_mesh, pieces.values()):
        assert solid.mesh
        a, b, c = solid.mesh.vertices[solid.mesh.faces.T] + solid.pose.xyz - like.origin
        normals, points = np.cross(b - a, c - a), (a + b + c) / 3
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
        if like.flat:  # The first edge of every other triangle runs along the wall.
            a, b, normals = a[::2], b[::2], normals[::2]
            parts = np.ceil(np.linalg.norm(b - a, axis=1) / size * 2).clip(1, 200).astype(int)
            shares = np.concatenate([np.linspace(0, 1, count + 2)[1:-1] for count in parts])
            a, b, normals = (np.repeat(each, parts, axis=0) for each in (a, b, normals))
            points = a + (b - a) * shares[:, None]
        ends = np.hstack([points, normals]).astype(np.float32)[:MOST_RAYS]
        yield like._replace(ends=ends, kinds=np.full(len(ends), MEASURED, np.uint8))

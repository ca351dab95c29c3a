"""Many rays from one origin, such as a camera's or a 3D lidar's, arranged for culling.

The rays lie in tiles of 8 by 8. Each tile has a cone round it, and the cones form a binary tree,
stored as a heap. A part is tried only on the tiles whose cones it reaches into.
"""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.rays.geometry import Geometry, Hits
from mr_sim_core.rays.tables import SIDE, TILE

Layout = tuple[NDArray[np.int32], NDArray[np.int32]]  # ``order`` and ``tiles``


class Bundle(NamedTuple):
    rays: NDArray[np.float64]  # (3, tiles * 64) unit directions, tile by tile
    order: NDArray[np.int32]  # (tiles * 64,) each slot's index among the given rays, or -1
    cones: NDArray[np.float64]  # (2 * leaves, 5): axis, cosine, sine. An empty one has cosine 2.
    tiles: NDArray[np.int32]  # (leaves,) each leaf's tile

    @classmethod
    def grid(cls, directions: NDArray[Any], margin: float = 0.0) -> Bundle:
        """From (3, H, W) unit directions, NaN where there is no ray. Cones widen by ``margin``."""
        order, tiles = _layout(*directions.shape[1:])
        return cls._of(directions.reshape(3, -1), order, tiles, margin)

    @classmethod
    def loose(cls, directions: NDArray[Any], layout: Layout | None = None) -> Bundle:
        """From (3, R) unit directions in any order, NaN where there is no ray.

        The ``layout`` of as many other rays gives the same result, and as fast if they are alike.
        """
        return cls._of(directions, *(layout or cls.layout(directions)), 0.0)

    @staticmethod
    def layout(directions: NDArray[Any]) -> Layout:
        """An order that puts neighbouring rays in one tile."""
        x, y, z = np.nan_to_num(directions.astype(np.float32))
        bearings = (np.arctan2(y, x) * np.float32(127.9 / np.pi) + 128).astype(np.uint8)
        heights = (z * np.float32(81.0) + 128).astype(np.uint8)
        places = np.argsort(_SPREAD.take(bearings) | _SPREAD.take(heights) << 1, kind="stable")
        count = max(-(-len(places) // TILE), 1)
        order = np.full(count * TILE, -1, np.int32)
        order[: len(places)] = places
        tiles = np.arange(1 << (count - 1).bit_length(), dtype=np.int32)
        return order, np.where(tiles < count, tiles, np.int32(-1))

    @classmethod
    def _of(cls, directions: NDArray[Any], order: Any, tiles: Any, margin: float) -> Bundle:
        from mr_sim_core.rays.cones import arrange

        made = cls(np.empty((3, len(order))), order.copy(), np.empty((2 * len(tiles), 5)), tiles)
        arrange(np.ascontiguousarray(directions, np.float64), float(margin), *made)
        return made

    def cast(
        self,
        geometry: Geometry,
        poses: NDArray[np.float64],
        visible: NDArray[np.bool_],
        origin: Pose,
        limits: ArrayLike,
    ) -> Hits:
        """As ``Geometry.cast``, for the rays given in ``origin``'s frame, with one limit each."""
        from mr_sim_core.rays.cones import cast_bundle

        limits = np.ascontiguousarray(limits, np.float64).reshape(-1)
        slots, world = len(self.order), geometry.state(poses, visible)
        scratch = np.zeros(slots // TILE, np.bool_), np.empty(slots), np.empty(slots, np.int32)
        hits = np.full(len(limits), np.inf), np.full(len(limits), -1, np.int32)
        tables, longest = geometry.posed(world[1]), np.full(len(self.cones), np.inf)
        cast_bundle(*tables, *world, origin, *self, limits, longest, *scratch, *hits)
        return hits


@cache
def load_bundle() -> None:
    """Loads or compiles the kernels of bundles."""
    bundle = Bundle.loose(np.eye(3))
    bundle.cast(Geometry([]), np.empty((0, 7)), np.empty(0, np.bool_), Pose(), np.ones(3))


def _spread(values: NDArray[Any]) -> NDArray[Any]:
    """Puts a zero between each two bits, so that two coordinates interleave along a Z curve."""
    return np.sum([(values >> bit & 1) << 2 * bit for bit in range(16)], axis=0)


_SPREAD = _spread(np.arange(256)).astype(np.uint16)


@lru_cache(maxsize=8)
def _layout(height: int, width: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The order of a grid's rays, with its tiles row by row, and the tile of each leaf."""
    down, across = -(-height // SIDE), -(-width // SIDE)
    padded = np.full((down * SIDE, across * SIDE), -1, np.int32)
    padded[:height, :width] = np.arange(height * width).reshape(height, width)
    order = padded.reshape(down, SIDE, across, SIDE).transpose(0, 2, 1, 3).ravel()
    rows, columns = np.indices((1 << (down - 1).bit_length(), 1 << (across - 1).bit_length()))
    tiles = np.where((rows < down) & (columns < across), rows * across + columns, -1).ravel()
    return order, tiles[np.argsort((_spread(rows) << 1 | _spread(columns)).ravel())].astype(
        np.int32
    )

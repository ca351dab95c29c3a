"""Counts the walls on the straight line between two points."""

import math
from collections.abc import Iterable

import numpy as np

from mr_sim_core.api import GROUND, Entity, Vector, WorldView

_STRIDE = 0.3  # metres; surfaces this close together are one wall
_LIFT = 0.001  # so that a line along the floor meets what stands on it
_MOST_STRIDES = 300


def walls_between(
    world: WorldView, stamp: int, start: Vector, end: Vector, ends: Iterable[Entity]
) -> int:
    """Virtual bodies and proxies count, but not the ground, nor any part of what is at the ends."""
    length = math.dist(start, end)
    sight = world.sight(stamp, proxies=True)
    visible = sight.visible.copy()
    parts = [part.index for entity in ends for part in entity.assembly.subtree()]
    visible[[*parts, world.scene[GROUND].index]] = False
    sight = sight._replace(visible=visible)
    origin, way = np.add([start], (0, 0, _LIFT)), np.subtract([end], start) / (length or 1.0)
    walls, along = 0, 0.0
    for _ in range(_MOST_STRIDES):
        if along >= length:
            break
        gap = float(sight.cast(origin + way * along, way, np.array([length - along]))[0][0])
        walls += gap < math.inf and (
            gap > 0 or not along
        )  # A range of 0 is the same wall's inside.
        along += gap + _STRIDE
    return walls

"""The light that a camera sees virtual bodies in."""

from typing import Any

import numpy as np

from mr_sim_core.api import Vector, WorldView
from mr_sim_entities.shared.ambient import at_stamp, of_type, reaching


class Lighting:
    """The scene's `light` entities."""

    def __init__(self, world: WorldView) -> None:
        self._world, self._lights = world, of_type(world.scene, "light")

    def at(self, stamp: int, point: Vector) -> tuple[Vector, Vector, Vector] | None:
        """The direction, the ambient colour and the direct colour, or None for `world.light`."""
        found = reaching(self._lights, point, at_stamp(self._world, stamp))
        if not found:
            return None
        light: Any = found[-1][0].params
        times, factors = np.transpose(light.fade or [(0.0, 1.0)])
        factor = float(np.interp(self._world.time(stamp) or 0.0, times, factors))
        red, green, blue = (factor * light.intensity * part for part in light.colour[:3])
        direction = found[-1][1].rotate((1.0, 0.0, 0.0))
        return direction, (factor * light.ambient,) * 3, (red, green, blue)

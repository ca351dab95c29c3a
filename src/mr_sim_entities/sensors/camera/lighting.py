"""The light that a camera sees virtual bodies in."""

import numpy as np

from mr_sim_core.api import Vector, WorldView
from mr_sim_entities.ambient.light import Light
from mr_sim_entities.ambient.sources import at_stamp, enabled, reaching


class Lighting:
    """The scene's `light` entities."""

    def __init__(self, world: WorldView) -> None:
        self._world, self._lights = world, enabled(world.scene, Light)

    def at(self, stamp: int, point: Vector) -> tuple[Vector, Vector, Vector] | None:
        """The direction, the ambient colour and the direct colour, or None for `world.light`."""
        found = reaching(self._lights, point, at_stamp(self._world, stamp))
        if not found:
            return None
        light = found[-1][0].params
        times, factors = np.transpose(light.fade or [(0.0, 1.0)])
        factor = float(np.interp(self._world.time(stamp) or 0.0, times, factors))
        red, green, blue = (factor * light.intensity * part for part in light.colour[:3])
        direction = found[-1][1].rotate((1.0, 0.0, 0.0))
        return direction, (factor * light.ambient,) * 3, (red, green, blue)

"""The wind at any place and time. It depends on the seed alone, so every process agrees on it."""

import math
import zlib

import numpy as np

from mr_sim_core.pose import Vector
from mr_sim_core.scene.entity import Attached
from mr_sim_core.scene.tree import Scene
from mr_sim_entities._ambient import Locate, of_type, reaching

_WAVES = 12


class Air:
    """The sum of a scene's winds."""

    def __init__(self, scene: Scene) -> None:
        self.winds = of_type(scene, "wind")
        self._gusts = {wind: _Gusts(wind, scene.world.seed) for wind in self.winds}

    def at(self, time: float, point: Vector, locate: Locate) -> Vector | None:
        """Metres per second along the world's axes, or None where no wind reaches."""
        blowing = [self._gusts[wind].at(time) for wind, _ in reaching(self.winds, point, locate)]
        if not blowing:
            return None
        x, y, z = map(sum, zip(*blowing, strict=True))
        return x, y, z


class _Gusts:
    """A steady wind, and level gusts made of waves with random periods and phases."""

    def __init__(self, wind: Attached, seed: int) -> None:
        params = wind.params.model_dump()
        rng = np.random.default_rng([seed, zlib.crc32(wind.key.encode())])
        self._steady, self._height = params["velocity"], params["gust"] * math.sqrt(2 / _WAVES)
        self._rates = math.tau / params["gust_time"] * 2 ** rng.uniform(-1.5, 1.5, (2, _WAVES))
        self._phases = rng.uniform(0, math.tau, (2, _WAVES))
        self._time, self._velocity = math.nan, self._steady

    def at(self, time: float) -> Vector:
        if self._height and time != self._time:
            a, b = np.sin(self._rates * time + self._phases).sum(axis=1).tolist()
            x, y, z = self._steady
            self._time, self._velocity = time, (x + a * self._height, y + b * self._height, z)
        return self._velocity

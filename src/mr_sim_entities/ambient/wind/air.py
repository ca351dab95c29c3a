"""The wind at any place and time. It depends on the seed alone, so every process agrees on it."""

import math
import zlib
from typing import Annotated

import numpy as np
from pydantic import Field

from mr_sim_core.api import Behaviour, Parameters, Scene, Vector
from mr_sim_entities.ambient.sources import Locate, enabled, reaching

_WAVES = 12

Speed = Annotated[float, Field(ge=-200, le=200)]


class Blowing(Behaviour):
    """What the air is made of."""

    class Params(Parameters):
        velocity: tuple[Speed, Speed, Speed] = Field(
            (0, 0, 0), description="Where the air goes, in m/s along the world's axes."
        )
        gust: float = Field(
            0.0, ge=0, le=100, description="Standard deviation along x and along y, in m/s."
        )
        gust_time: float = Field(5.0, ge=0.1, le=1e6, description="A gust's usual period, in s.")

    params: Params


class Air:
    """The sum of a scene's winds."""

    def __init__(self, scene: Scene) -> None:
        self.winds = enabled(scene, Blowing)
        self._gusts = {wind: _Gusts(wind, scene.world.seed) for wind in self.winds}
        self._zoned = [wind for wind in self.winds if wind.entity.region]
        self._everywhere = [wind for wind in self.winds if not wind.entity.region]

    def at(self, time: float, point: Vector, locate: Locate) -> Vector | None:
        """Metres per second along the world's axes, or None where no wind reaches."""
        blowing = self._everywhere
        if self._zoned:
            blowing = blowing + [wind for wind, _ in reaching(self._zoned, point, locate)]
        x = y = z = 0.0
        for wind in blowing:
            a, b, c = self._gusts[wind].at(time)
            x, y, z = x + a, y + b, z + c
        return (x, y, z) if blowing else None


class _Gusts:
    """A steady wind, and level gusts made of waves with random periods and phases."""

    def __init__(self, wind: Blowing, seed: int) -> None:
        params = wind.params
        key = next(each.key for each in wind.entity.behaviours if each.params is params)
        rng = np.random.default_rng([seed, zlib.crc32(key.encode())])
        self._steady, self._gusty = params.velocity, params.gust > 0
        self._heights = np.full(_WAVES, params.gust * math.sqrt(2 / _WAVES))
        self._rates = math.tau / params.gust_time * 2 ** rng.uniform(-1.5, 1.5, (2, _WAVES))
        self._phases = rng.uniform(0, math.tau, (2, _WAVES))
        self._time, self._velocity = math.nan, self._steady

    def at(self, time: float) -> Vector:
        if self._gusty and time != self._time:
            a, b = np.sin(self._rates * time + self._phases).dot(self._heights).tolist()
            x, y, z = self._steady
            self._time, self._velocity = time, (x + a, y + b, z)
        return self._velocity

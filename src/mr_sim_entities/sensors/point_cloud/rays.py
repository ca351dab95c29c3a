"""The rays of a cloud: a real one's, with those that it lacks, or a virtual lidar's."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import FULL, Outcome
from mr_sim_core.api.clouds import points_of, rays_of
from mr_sim_core.api.messages import Message
from mr_sim_core.api.rendering import Bundle

from .beams import BeamModel, directions
from .gaps import Pattern

_BLIND = Outcome.partial(
    "the beams without a return are unknown, so nothing shows against open sky: "
    "give a 'model' or 'elevations', or set 'open_sky: false'"
)

Sector = tuple[float, float] | None
Read = tuple[NDArray[np.float64], NDArray[np.float64]]


@dataclass
class Rays:
    """One ray for each point of the cloud, and then one for each beam that the cloud leaves out."""

    directions: NDArray[np.float64]  # (3, R)
    real: NDArray[np.float64]  # (R,) ranges, NaN for no return
    rings: NDArray[np.intp]  # of the beams that are left out
    make_bundle: Callable[[], Bundle]
    outcome: Outcome = FULL

    @cached_property
    def bundle(self) -> Bundle:
        return self.make_bundle()


def sector(azimuths: Sector) -> tuple[float, float]:
    """Where a sector starts, and how far it goes anticlockwise."""
    first, last = azimuths or (-math.pi, math.pi)
    return first, math.tau if last - first > math.tau - 1e-3 else (last - first) % math.tau


def rays_of_model(model: BeamModel, azimuths: Sector) -> Rays:
    first, span = sector(azimuths)
    count = min(int(span / math.tau * model.columns + 1e-9) + 1, model.columns)
    turn = first + math.tau / model.columns * np.arange(count)
    grid = directions(np.array(model.elevations)[:, None], turn)
    rings = np.repeat(np.arange(len(model.elevations)), count)
    bundle = Bundle.grid(grid)
    return Rays(grid.reshape(3, -1), np.full(len(rings), np.nan), rings, lambda: bundle)


def rays_in(
    cloud: Message, pattern: Pattern | None, azimuths: Sector, read: Read | None = None
) -> Rays:
    """``read`` is what ``rays_of`` gave for it, if that is at hand."""
    points, rings, known, keeper = points_of(cloud), np.empty(0, np.intp), True, None
    rays, real = read or rays_of(points)
    if pattern and np.isnan(real).any():
        if known := pattern.fill(points, rays):
            keeper = pattern
    elif pattern and cloud.height <= 1:
        omitted = pattern.omitted(points, rays)
        if known := omitted is not None:
            rays, rings = np.hstack([rays, omitted.directions]), omitted.rings
            real = np.r_[real, np.full(len(rings), np.nan)]
    if azimuths:
        first, span = sector(azimuths)
        rays[:, np.isnan(real) & ((np.arctan2(rays[1], rays[0]) - first) % math.tau > span)] = (
            np.nan
        )

    def bundle() -> Bundle:
        if keeper and not keeper.layout:
            keeper.layout = Bundle.layout(rays)
        return Bundle.loose(rays, keeper.layout if keeper else None)

    return Rays(rays, real, rings, bundle, FULL if known else _BLIND)

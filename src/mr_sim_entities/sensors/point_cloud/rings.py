"""``match`` for a cloud, whose rays are put in rows of neighbours as a planar scan's are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Floats
from mr_sim_core.api.matching import BeamMatch

from .rays import Rays

_RING = np.radians(0.15)  # Rays whose elevations are farther apart are in different rings.


class Rings(NamedTuple):
    order: NDArray[np.intp]  # of the rays, ring by ring
    spacing: float  # radians between neighbours

    @classmethod
    def of(cls, rays: Rays, points: NDArray[np.void] | None) -> "Rings":
        """An organised cloud's longer side runs along its rings."""
        order = np.arange(len(rays.real))
        if points is not None and min(points.shape) > 1:
            order = order.reshape(points.shape).ravel(
                "C" if points.shape[1] >= len(points) else "F"
            )
        elif points is not None:
            x, y, z = np.nan_to_num(rays.directions).astype(np.float32)
            bands = (np.arcsin(z.clip(-1, 1)) / (_RING / 2) + np.pi / _RING).astype(np.intp)
            used = np.bincount(bands) > len(bands) / 20_000
            rings = np.cumsum(used & ~np.roll(used, 1))[bands]
            if "ring" in (points.dtype.names or ()):
                rings = np.r_[points["ring"].ravel(), rays.rings]
            order = np.argsort(rings * 8.0 + np.arctan2(y, x))
        some = order[: -1 : len(order) // 500 + 1], order[1 :: len(order) // 500 + 1]
        apart = np.linalg.norm(rays.directions[:, some[0]] - rays.directions[:, some[1]], axis=0)
        return cls(order, float(np.median(apart[apart > 0])) if (apart > 0).any() else 1.0)

    def learn(self, match: BeamMatch, rays: Rays, points: NDArray[np.void], seed: int) -> None:
        lit = np.zeros(len(rays.real) * ("intensity" in (points.dtype.names or ())), np.float32)
        if len(lit):
            lit[: points.size] = points["intensity"].ravel()
            lit = lit[self.order]
        match.learn(rays.real[self.order].astype(np.float32), lit, (0, np.inf), self.spacing, seed)

    def apply(self, match: BeamMatch, ranges: Floats, gains: Floats, seed: int) -> Floats | None:
        """Roughens ``ranges``, with NaN for a drop-out. Gives their intensities, if it has any."""
        found, lit = ranges[self.order], np.zeros(len(ranges), np.float32)
        match.apply(found, gains[self.order], self.spacing, seed, lit)
        intensities = np.empty(len(ranges))
        ranges[self.order], intensities[self.order] = found, lit
        return intensities if match.lit else None

"""Casts a cloud whose points have times of their own, each from the pose at its time."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Floats, Hits, Outcome, Pose, Sight
from mr_sim_core.api.messages import Message, nanoseconds, stamp_of

from .rays import Rays

# Velodyne's, Ouster's, Livox's, and Hesai's and RoboSense's names, and Autoware's.
_FIELDS = ("time", "t", "offset_time", "timestamp", "time_stamp")
_LEG = 0.01  # seconds in which the sensor goes straight, and other bodies stand
_LONGEST = 1.0  # seconds from the cloud's stamp

Thin = Callable[[Sight, Hits, Callable[..., tuple[Floats, Floats]], Floats], None]


class Sweep(NamedTuple):
    times: Floats  # of each point, in seconds after the cloud's stamp
    knots: Floats  # evenly spaced, from the first of them to the last
    poses: list[Pose]  # the sensor's, at each knot
    sights: list[Sight]  # between each two

    @property
    def still(self) -> bool:
        """Whether one cast would give the same."""
        first = self.sights[0]
        return len(set(self.poses)) == 1 and all(
            np.array_equal(sight.poses, first.poses)
            and sight.geometry.gaits == first.geometry.gaits
            for sight in self.sights
        )

    def cast(self, rays: Rays, limits: Floats, thin: Thin) -> Hits:
        ranges, bodies = np.full(len(limits), np.inf), np.full(len(limits), -1, np.int32)
        along = (self._times_of(rays) - self.knots[0]) / (self.knots[1] - self.knots[0])
        legs = np.minimum(along.astype(np.uint8), len(self.sights) - 1)
        aimed = np.flatnonzero(~np.isnan(rays.directions[0]))
        aimed = aimed[np.argsort(legs[aimed], kind="stable")]
        ends = np.cumsum(np.bincount(legs[aimed], minlength=len(self.sights)))
        for leg, mine in enumerate(np.split(aimed, ends[:-1])):
            start, end = self.poses[leg].matrix[:3], self.poses[leg + 1].matrix[:3]
            share, local = (along[mine] - leg)[:, None], rays.directions[:, mine].T
            origins = start[:, 3] + share * (end - start)[:, 3]
            ways = local @ start[:, :3].T + share * (local @ (end - start)[:, :3].T)
            ways /= np.sqrt(np.einsum("ij,ij->i", ways, ways))[:, None]
            hits = self.sights[leg].cast(origins, ways, limits[mine])
            thin(self.sights[leg], hits, lambda k, o=origins, w=ways: (o[k], w[k]), limits[mine])
            ranges[mine], bodies[mine] = hits
        return ranges, bodies

    def _times_of(self, rays: Rays) -> Floats:
        """A beam that the cloud leaves out, or gives no time, has that of a point beside it."""
        times = np.r_[self.times, np.full(len(rays.real) - len(self.times), np.nan)]
        if (unknown := np.isnan(times)).any():
            cells = np.nan_to_num(np.arctan2(*rays.directions[1::-1]) * (512 / np.pi) + 512).astype(
                int
            )
            table, timed = np.full(1025, np.nan), ~unknown & ~np.isnan(rays.real)
            table[cells[timed]] = times[timed]
            known = np.flatnonzero(~np.isnan(table))
            nearest = known[np.searchsorted((known[1:] + known[:-1]) / 2, cells[unknown])]
            times[unknown] = table[nearest]
        return times


def sweep_of(
    cloud: Message,
    points: NDArray[np.void],
    stamp: int,
    pose_at: Callable[[int], Pose],
    sight_at: Callable[[int], Sight],
) -> Sweep | Outcome | None:
    """None if the points have no times or all the same one, and an outcome if those are unsound."""
    name = next((name for name in _FIELDS if name in (points.dtype.names or ())), None)
    if name is None:
        return None
    given = points[name].ravel()
    returned = np.isfinite(points["x"]).ravel() & ((points["x"] != 0) | (points["y"] != 0)).ravel()
    timed = np.isfinite(given) & (returned | (given != 0))
    if not (timed & returned).any():
        return None
    if (seconds := _seconds(given, given[timed], stamp_of(cloud))) is None:
        return Outcome.partial(
            f"the points' '{name}' is not within a second of the cloud's stamp, so all are cast "
            "from one pose; 'rolling: false' accepts that"
        )
    times = np.where(timed, seconds, np.nan)
    first, last = float(np.nanmin(times)), float(np.nanmax(times))
    if last - first < 1e-6:
        return None
    knots = np.linspace(first, last, math.ceil((last - first) / _LEG) + 1)
    poses = [pose_at(stamp + nanoseconds(knot)) for knot in knots]
    middles = (knots[1:] + knots[:-1]) / 2
    return Sweep(times, knots, poses, [sight_at(stamp + nanoseconds(time)) for time in middles])


def _seconds(given: NDArray[np.number], timed: NDArray[np.number], stamp: int) -> Floats | None:
    """Whole numbers are nanoseconds, and floats seconds or, since 1970, either."""
    low, high = float(timed.min()), float(timed.max())
    readings = (
        [(1e-9, 0.0), (1e-9, stamp / 1e9)]
        if given.dtype.kind != "f"
        else [(1, 0.0), (1, stamp / 1e9), (1e-9, stamp / 1e9)]
    )
    for unit, zero in readings:
        if max(abs(low * unit - zero), abs(high * unit - zero)) <= _LONGEST:
            return given.astype(float) * unit - zero
    return None

"""Casts a cloud whose points have times of their own, each from the pose at its time."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Floats, Hits, Outcome, Pose, Sight
from mr_sim_core.api.clouds import load_clouds
from mr_sim_core.api.kernels import FLOAT, Array, kernel, reads, writes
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
        count, times = len(limits), self._times_of(rays)
        order, ends = np.empty(count, np.int64), np.zeros(len(self.poses), np.int64)
        origins, ways, reach = np.empty((count, 3)), np.empty((count, 3)), np.empty(count)
        frames, start = np.array([pose.matrix for pose in self.poses]), self.knots[0]
        given = rays.directions, times, limits, start, 1 / (self.knots[1] - start), frames
        _aim(*given, ends, order, origins, ways, reach)
        ranges, bodies = np.full(count, np.inf), np.full(count, -1, np.int32)
        for sight, mine in zip(self.sights, map(slice, [0, *ends], ends), strict=False):
            hits = sight.cast(origins[mine], ways[mine], reach[mine])
            thin(sight, hits, lambda k, o=origins[mine], w=ways[mine]: (o[k], w[k]), reach[mine])
            ranges[order[mine]], bodies[order[mine]] = hits
        return ranges, bodies

    def _times_of(self, rays: Rays) -> Floats:
        """A beam that the cloud leaves out, or gives no time, has that of a point beside it."""
        times = np.r_[self.times, np.full(len(rays.real) - len(self.times), np.nan)]
        if len(unknown := np.flatnonzero(np.isnan(times))):
            timed = np.flatnonzero(~np.isnan(times + rays.real))
            timed, table = timed[:: len(timed) // 4096 | 1], np.full(1025, np.nan)
            table[_cells(rays.directions, timed)] = times[timed]
            known = np.flatnonzero(~np.isnan(table))
            between, cells = (known[1:] + known[:-1]) / 2, _cells(rays.directions, unknown)
            times[unknown] = table[known[np.searchsorted(between, np.arange(1025))]][cells]
        return times


def _cells(directions: Floats, which: NDArray[np.intp]) -> NDArray[np.intp]:
    x, y = directions[:2].take(which, 1).astype(np.float32)
    return np.nan_to_num(np.arctan2(y, x) * (512 / np.pi) + 512).astype(np.intp)


@kernel(
    *(reads(float, 2), reads(float), reads(float), FLOAT, FLOAT, reads(float, 3)),
    *(writes("i8"), writes("i8"), writes(float, 2), writes(float, 2), writes(float)),
)
def _aim(
    directions: Array,
    times: Array,
    limits: Array,
    start: float,
    rate: float,
    frames: Array,
    ends: Array,
    order: Array,
    origins: Array,
    ways: Array,
    reach: Array,
) -> None:
    """Puts the rays in the world, leg by leg. ``frames`` are the knots' poses, as matrices."""
    last = len(frames) - 2
    for i in range(np.uint64(len(times))):
        leg = max(min(int((times[i] - start) * rate), last), 0)
        ends[np.uint64(leg + 1)] += directions[0, i] == directions[0, i]
    for leg in range(last):
        ends[leg + 1] += ends[leg]
    for i in range(np.uint64(len(times))):
        x, y, z = directions[0, i], directions[1, i], directions[2, i]
        if x == x:
            along = (times[i] - start) * rate
            leg = np.uint64(max(min(int(along), last), 0))
            k, share = np.uint64(ends[leg]), along - leg
            ends[leg] += 1
            order[k], reach[k], size = i, limits[i], 0.0
            for axis in (0, 1, 2):
                a, b = frames[leg, axis], frames[leg + np.uint64(1), axis]
                before, after = a[0] * x + a[1] * y + a[2] * z, b[0] * x + b[1] * y + b[2] * z
                origins[k, axis] = a[3] + share * (b[3] - a[3])
                ways[k, axis] = way = before + share * (after - before)
                size += way * way
            scale = 1 / math.sqrt(size)
            for axis in (0, 1, 2):
                ways[k, axis] *= scale


@kernel(writes(float), reads(float), writes(float))
def _span(times: Array, real: Array, span: Array) -> bool:
    """Finds the first and last time. A point without a return has none if it says 0."""
    low, high, returned = math.inf, -math.inf, False
    for i in range(np.uint64(len(times))):
        time, back = times[i], real[i] == real[i]
        timed = (abs(time) < math.inf) & (back | (time != 0))
        times[i] = time = time if timed else math.nan
        low, high = time if time < low else low, time if time > high else high
        returned |= timed & back
    span[0], span[1] = low, high
    return returned


def load_sweeps() -> None:
    """Loads the kernels that read a cloud and aim its rays."""
    load_clouds()
    _aim.load()
    _span.load()


def sweep_of(
    cloud: Message,
    points: NDArray[np.void],
    real: Floats,
    stamp: int,
    pose_at: Callable[[int], Pose],
    sight_at: Callable[[int], Sight],
) -> Sweep | Outcome | None:
    """None if the points have no times or all the same one, and an outcome if those are unsound."""
    name = next((name for name in _FIELDS if name in (points.dtype.names or ())), None)
    if name is None:
        return None
    times, span = points[name].astype(float).ravel(), np.empty(2)
    if not _span(times, real, span):
        return None
    if (scale := _scale(points.dtype[name].kind == "f", span, stamp_of(cloud))) is None:
        return Outcome.partial(
            f"the points' '{name}' is not within a second of the cloud's stamp, so all are cast "
            "from one pose; 'rolling: false' accepts that"
        )
    times *= scale[0]
    times -= scale[1]
    first, last = (span * scale[0] - scale[1]).tolist()
    if last - first < 1e-6:
        return None
    knots = np.linspace(first, last, math.ceil((last - first) / _LEG) + 1)
    poses = [pose_at(stamp + nanoseconds(knot)) for knot in knots]
    middles = (knots[1:] + knots[:-1]) / 2
    return Sweep(times, knots, poses, [sight_at(stamp + nanoseconds(time)) for time in middles])


def _scale(floats: bool, span: Floats, stamp: int) -> tuple[float, float] | None:
    """The times' unit and zero. Whole numbers are nanoseconds, and floats may be, since 1970."""
    absolute = 1e-9, stamp / 1e9
    readings = [(1.0, 0.0), (1.0, stamp / 1e9), absolute] if floats else [(1e-9, 0.0), absolute]
    fitting = (each for each in readings if np.abs(span * each[0] - each[1]).max() <= _LONGEST)
    return next(fitting, None)

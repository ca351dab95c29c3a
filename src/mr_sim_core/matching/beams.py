"""``match`` for rows of beams: a planar scan, or the rings of a lidar."""

import math

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import Floats
from mr_sim_core.kernels import FLOAT, INT, inlined, kernel, reads, routine, seldom, writes
from mr_sim_core.rays.vectors import Array

RUN = 16  # beams in a sample
_FEWEST = 7  # returns in a run, and its two neighbours, that a surface is fitted to
_RANGES, _NEAREST = 28, 0.05  # classes of range, each a third farther, from so many metres
_SLANTS = 5  # classes of incidence, of equal angles
_KEPT = 16  # samples of each class
_MOST_RUNS, _USUAL_RUNS = (
    2000,
    45,
)  # that are tried in one of the first messages, and in a later one
_ERROR, _RAW, _INTENSITY = range(3)
# Metres between a device's possible ranges, coarsest first.
_GRIDS = np.array(
    [0.1, 0.05, 0.02, 0.01, 0.005, 0.004, 1 / 256, 0.002, 1 / 512, 0.001, 5e-4, 2.5e-4]
)
_ENOUGH = 2000  # ranges, after which the grid is known
# What else is learnt. The five after _STEP are the sums for a line through log noise by log range.
_TRIED, _DIMMEST, _BRIGHTEST, _FRACTIONS, _STEP, _N, _X, _Y, _XX, _XY, _ON_GRID = range(11)


class BeamMatch:
    """``spacing`` is the angle between beams. A row without intensities has an empty array."""

    def __init__(self) -> None:
        self._samples = np.zeros((_RANGES, _SLANTS, _KEPT, RUN, 3), np.float32)
        self._counts = np.zeros((_RANGES, _SLANTS), np.int64)
        self._facts = np.zeros(_ON_GRID + len(_GRIDS))
        self._facts[_DIMMEST] = math.inf
        self.ready = False
        """Whether it has any sample."""
        _learn.load()
        _apply.load()

    @property
    def lit(self) -> bool:
        """Whether the real beams have intensities."""
        return bool(self._facts[_BRIGHTEST] > 0)

    def learn(
        self,
        ranges: NDArray[np.float32],
        intensities: NDArray[np.float32],
        limits: tuple[float, float],
        spacing: float,
        seed: int,
    ) -> None:
        """A range beyond the ``limits``, or NaN, is no return."""
        found = self._samples, self._counts, self._facts
        self.ready |= _learn(ranges, intensities, *limits, abs(spacing), seed, _GRIDS, *found)

    def apply(
        self,
        found: Floats,
        gains: Floats,
        spacing: float,
        seed: int,
        intensities: NDArray[np.float32],
    ) -> NDArray[np.float32]:
        """Roughens the finite ranges in ``found``, and writes their ``intensities``.

        One that is dropped becomes NaN, and the result has the device's own code for it there.
        ``gains`` is how much brighter than a usual surface each beam's is.
        """
        codes, known = np.empty(len(found), np.float32), (self._samples, self._counts, self._facts)
        _apply(*known, gains, abs(spacing), seed, found, intensities, codes)
        return codes


@inlined
def _next(seed: int) -> int:
    return (seed * 6364136223846793005 + 1442695040888963407) & 0x7FFFFFFFFFFFFFFF


@inlined
def _class_of(metres: float, slope: float) -> tuple[float, int]:
    """``slope`` is the tangent of the incidence."""
    far = min(max(math.log(metres / _NEAREST) / math.log(4 / 3), 0.0), _RANGES - 1.0)
    return far, min(int(math.atan(abs(slope)) * (2 * _SLANTS / math.pi)), _SLANTS - 1)


@routine
def _fit(ranges: Array, first: int, low: float, high: float) -> tuple[float, float, float, int]:
    """A parabola through the inverse ranges of a run and its neighbours, and how many there are."""
    n = s1 = s2 = s3 = s4 = t0 = t1 = t2 = 0.0
    for k in range(-1, RUN + 1):
        if low < ranges[first + k] < high:
            x, y = k - (RUN - 1) / 2, 1 / ranges[first + k]
            n, s1, s2, s3, s4 = n + 1, s1 + x, s2 + x * x, s3 + x * x * x, s4 + x * x * x * x
            t0, t1, t2 = t0 + y, t1 + x * y, t2 + x * x * y
    p, q, r = s2 - s1 * s1 / n, s3 - s1 * s2 / n, s4 - s2 * s2 / n
    u, v = t1 - t0 * s1 / n, t2 - t0 * s2 / n
    b, c = (u * r - v * q) / (p * r - q * q), (v * p - u * q) / (p * r - q * q)
    return (t0 - b * s1 - c * s2) / n, b, c, int(n)


@inlined
def _fitted(a: float, b: float, c: float, k: int) -> float:
    x = k - (RUN - 1) / 2
    return 1 / (a + x * (b + x * c))


@routine
def _is_smooth(ranges: Array, first: int, low: float, high: float, fit: Array) -> bool:
    """Noise changes from beam to beam. What a corner or a step leaves of a fit does not."""
    a, b, c, count = fit
    squares = changes = worst = before = 0.0
    for k in range(-1, RUN + 1):
        if low < ranges[first + k] < high:
            error = ranges[first + k] - _fitted(a, b, c, k)
            squares, worst = squares + error * error, max(worst, abs(error))
            changes, before = changes + (error - before) ** 2 * (k >= 0), error
    return count >= _FEWEST and a > 0 and worst < 0.06 + 0.02 / a and squares <= changes + 1e-8


@routine
def _note_grid(ranges: Array, low: float, high: float, grids: Array, facts: Array) -> None:
    for i in range(1, len(ranges) if facts[_TRIED] < _ENOUGH else 0, len(ranges) // 200 + 1):
        if low < ranges[i] < high and ranges[i] != ranges[i - 1]:
            facts[_TRIED] += 1
            for k in range(len(grids)):
                off = abs(ranges[i] - np.rint(ranges[i] / grids[k]) * grids[k])
                facts[_ON_GRID + k] += off < 1e-5 + 3e-7 * ranges[i]
    facts[_STEP] = 0.0
    for k in range(len(grids) - 1, -1, -1):
        if facts[_ON_GRID + k] >= 0.95 * facts[_TRIED] > 10:
            facts[_STEP] = grids[k]


@seldom
@kernel(
    *(reads("f4"), reads("f4"), FLOAT, FLOAT, FLOAT, INT, reads("f8")),
    *(writes("f4", 5), writes("i8", 2), writes("f8")),
)
def _learn(
    ranges: Array,
    intensities: Array,
    low: float,
    high: float,
    spacing: float,
    seed: int,
    grids: Array,
    samples: Array,
    counts: Array,
    facts: Array,
) -> bool:
    _note_grid(ranges, low, high, grids, facts)
    stride, learnt = max(RUN // 2, len(ranges) // _MOST_RUNS), False
    stride = max(stride, len(ranges) // _USUAL_RUNS) if facts[_TRIED] >= _ENOUGH else stride
    for first in range(1 + seed % stride, len(ranges) - RUN, stride):
        if not (low < ranges[first - 1] < high and low < ranges[first + RUN] < high):
            continue
        a, b, c, count = fit = _fit(ranges, first, low, high)
        if not _is_smooth(ranges, first, low, high, fit):
            continue
        far, slant = _class_of(1 / a, b / a / spacing)
        row, learnt = round(far), True
        sample = samples[row, slant, counts[row, slant] % _KEPT]
        counts[row, slant] += 1
        gain, squares = math.sqrt(count / (count - 3)), 1e-8  # The fit took up some of the noise.
        for k in range(RUN):
            raw, lit = ranges[first + k], intensities[first + k] if len(intensities) else 0.0
            returned = low < raw < high
            sample[k, _ERROR] = gain * (raw - _fitted(a, b, c, k)) if returned else math.nan
            sample[k, _RAW], sample[k, _INTENSITY] = raw, lit
            squares += sample[k, _ERROR] ** 2 / count if returned else 0.0
            if returned and math.isfinite(lit):
                facts[_DIMMEST] = min(facts[_DIMMEST], lit)
                facts[_BRIGHTEST] = max(facts[_BRIGHTEST], lit)
                facts[_FRACTIONS] += lit != np.rint(lit)
        x, y = -math.log(a), math.log(squares) / 2
        for k, term in enumerate((1.0, x, y, x * x, x * y)):
            facts[_N + k] += term
    return learnt


@routine
def _likest(counts: Array, far: float, slant: int) -> tuple[int, int]:
    """The class that is nearest to this one, of those that have samples. More is better."""
    best, found = math.inf, (0, 0)
    if counts[round(far), slant] >= 4:
        return round(far), slant
    for row in range(_RANGES):
        for column in range(_SLANTS):
            cost = abs(row - far) + 1.5 * abs(column - slant) + 2 / (counts[row, column] + 1e-9)
            if cost < best:
                best, found = cost, (row, column)
    return found


@seldom
@kernel(
    *(reads("f4", 5), reads("i8", 2), reads("f8"), reads("f8"), FLOAT, INT),
    *(writes("f8"), writes("f4"), writes("f4")),
)
def _apply(
    samples: Array,
    counts: Array,
    facts: Array,
    gains: Array,
    spacing: float,
    seed: int,
    found: Array,
    intensities: Array,
    codes: Array,
) -> None:
    place, row, column, pick = RUN, 0, 0, 0
    before, slant, scale, grid, n = math.inf, -9, 1.0, facts[_STEP], facts[_N]
    # Noise goes as a power of the range, by which a sample from another range is scaled. It has
    # a floor close by, so it is taken to shrink no faster than the range does.
    power = (facts[_XY] - facts[_X] * facts[_Y] / n) / (facts[_XX] - facts[_X] ** 2 / n + 0.2)
    for i in range(len(found)):
        metres, after = found[i], found[i + 1] if i + 1 < len(found) else math.inf
        if not 0 < metres < math.inf:
            place, before = RUN, math.inf
            continue
        slope = min(abs(metres - before), abs(after - metres)) / (metres * spacing)
        parted = not abs(metres - before) < 0.2 * metres
        if (
            place == RUN
            or parted
            or (place % 4 == 0 and abs(_class_of(metres, slope)[1] - slant) > 1)
        ):
            far, slant = _class_of(metres, slope if slope < math.inf else 0.0)
            row, column = _likest(counts, far, slant)
            scale = (4 / 3) ** ((far - row) * min(max(power, 0.0), 2.0 if far > row else 1.0))
            seed, place = _next(seed), 0
            pick = (seed >> 33) % max(min(counts[row, column], _KEPT), 1)
        beam = samples[row, column, pick, place]
        error, raw, lit = beam[_ERROR], beam[_RAW], np.float64(beam[_INTENSITY])
        returned = not math.isnan(error)
        place, before, codes[i] = place + 1, metres, raw
        found[i] = max(metres + scale * error, 1e-4) if returned else math.nan
        if grid:
            found[i] = np.rint(found[i] / grid) * grid
        if len(intensities):
            if returned:
                lit = min(max(lit * gains[i], facts[_DIMMEST]), facts[_BRIGHTEST])
            intensities[i] = lit if facts[_FRACTIONS] else np.rint(lit)

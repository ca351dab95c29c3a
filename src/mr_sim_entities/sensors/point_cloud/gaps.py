"""Rebuilds the rays of a cloud that brought no return, so that things show against open sky.

The pattern is learnt from the points that did return. It is remembered from cloud to cloud, and a
beam model fills in for rings that have never seen anything.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Floats
from mr_sim_core.api.kernels import FLOAT, kernel, reads, writes

from .beams import BeamModel, directions, wrap

MOST_RINGS, MOST_COLUMNS = 512, 16_384
_FITS = np.radians(0.5)  # A pattern is believed if the typical point is within this of it.
_FEW = 8
_SAME, _FEW_ASTRAY = math.radians(0.02), 0.001


class Omitted(NamedTuple):
    directions: Floats  # (3, K)
    rings: NDArray[np.intp]


class _Returns(NamedTuple):
    where: NDArray[np.intp]
    elevations: NDArray[np.float32]
    azimuths: NDArray[np.float32]


class Pattern:
    """What is known of one sensor's beams. ``columns`` and ``model`` override what is learnt."""

    def __init__(self, model: BeamModel | None = None, columns: int | None = None) -> None:
        self._model, self._given_columns = model, columns
        self._elevations = np.full(MOST_RINGS, np.nan)
        self._rings = len(model.elevations) if model else 0
        self._columns = columns or (model.columns if model else 0)
        self._last: Floats | None = None  # The rays of the last cloud that showed its pattern.
        # They serve while no more than this share of returns is beyond this cosine from them.
        self._held: tuple[float, float] | None = None
        self.layout: Any = None  # of a bundle of those rays
        _astray.load()
        _complete.load()

    def fill(self, points: NDArray[np.void], rays: Floats) -> bool:
        """Gives a direction to each NaN column of ``rays``. Returns whether it could."""
        if self._held and self._last is not None and self._last.shape == rays.shape:
            cosine, share = self._held
            if _astray(rays, self._last, cosine) <= share:
                _complete(rays, self._last)
                return True
        missing, self._held, self.layout = np.isnan(rays[0]), None, None
        returns, full = _returns(rays, ~missing), None
        if len(returns.where) >= _FEW:
            spun = (self._spinning(rings, returns) for rings in _ring_guesses(points, self._rings))
            full = next((found for found in spun if found is not None), None)
            full = _pinhole(points.shape, rays, returns.where) if full is None else full
        elif self._last is not None and self._last.shape == rays.shape:
            full = self._last
        elif self._model and len(points) == self._rings:  # Nothing but the model to go by.
            turn = -2 * np.pi * np.arange(points.shape[1]) / points.shape[1]
            full = directions(np.array(self._model.elevations)[:, None], turn).reshape(3, -1)
        if full is not None:
            self._last = full = np.ascontiguousarray(full, np.float64)
            if len(some := returns.where[:: len(returns.where) // 2000 + 1]) >= _FEW:
                usual = np.median(np.linalg.norm(rays[:, some] - full[:, some], axis=0))
                cosine = math.cos(_SAME + 3 * usual)
                self._held = cosine, _astray(rays, full, cosine) + _FEW_ASTRAY
            _complete(rays, full)
        return full is not None

    def omitted(self, points: NDArray[np.void], rays: Floats) -> Omitted | None:
        """The rays that an unorganised cloud leaves out, or None if its pattern is unknown."""
        returns = _returns(rays, ~np.isnan(rays[0]))
        rings = self._rings_by_elevation(points, returns)
        if rings is None:
            return None
        order = np.argsort(rings.astype(np.uint16), kind="stable")
        steps = np.abs(wrap(np.diff(returns.azimuths[order])))[np.diff(rings[order]) == 0]
        steps = steps[steps > 2 * np.pi / MOST_COLUMNS]
        if not self._given_columns and len(steps) >= 4 * _FEW:
            self._columns = round(2 * np.pi / np.mean(steps[steps < 1.5 * np.median(steps)]))
        if not (columns := self._columns) or not self._rings:
            return None
        taken = np.zeros((self._rings, columns), bool)
        place = returns.azimuths * (columns / (2 * np.pi))
        for side in (np.floor, np.ceil):  # A return also claims the cell that it falls beside.
            taken[rings, side(place).astype(np.intp) % columns] = True
        grid = directions(self._known()[:, None], 2 * np.pi * np.arange(columns) / columns)
        return Omitted(grid[:, ~taken], np.nonzero(~taken)[0])

    def _spinning(self, rings: NDArray[np.intp], returns: _Returns) -> Floats | None:
        """Every slot's ray, if a ring has one elevation and its slots turn at a steady rate."""
        order, sizes = np.argsort(rings.astype(np.uint16), kind="stable"), np.bincount(rings)
        columns = np.empty(len(rings), np.intp)
        columns[order] = np.arange(len(rings)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        ring, column = rings[returns.where], columns[returns.where]
        grid = np.full((len(sizes), sizes.max()), np.nan, np.float32)
        grid[ring, column] = returns.azimuths
        steps = wrap(np.diff(grid))
        if not (steps := steps[~np.isnan(steps)]).size:
            return None
        usual = np.median(steps)
        step = float(np.mean(steps[np.abs(steps - usual) <= np.abs(usual)], dtype=np.float64))
        if abs(abs(step) * sizes.max() - 2 * np.pi) < 0.01 * np.pi:
            step = np.copysign(2 * np.pi / sizes.max(), step)
        turned = wrap(returns.azimuths - step * column)
        start = np.arctan2(np.sin(turned).sum(), np.cos(turned).sum())
        turned = wrap(turned - start)
        offsets = _means(ring, turned, len(sizes))
        errors = turned - offsets[ring]
        if np.median(np.abs(errors)) > _FITS or not self._learn(ring, returns, len(sizes)):
            return None
        drift = np.nan_to_num(_means(column, errors, sizes.max()))
        period = 4 if len(sizes) % 4 == 0 else 1  # Ousters stagger their beams in fours.
        offsets = np.column_stack([_held(alike) for alike in offsets.reshape(-1, period).T]).ravel()
        turn = start + step * np.arange(sizes.max()) + drift
        azimuths = wrap(offsets[rings] + turn[columns]).astype(np.float32)
        return directions(self._known().astype(np.float32)[rings], azimuths)

    def _rings_by_elevation(self, points: Any, returns: _Returns) -> NDArray[np.intp] | None:
        """Each return's ring: its field, or the model's nearest, or its cluster of elevations."""
        if (field := _ring_field(points)) is not None:
            rings = field[returns.where]
        elif self._model:
            known = np.array(self._model.elevations)
            order = np.argsort(known)
            rings = order[
                np.searchsorted((known[order][1:] + known[order][:-1]) / 2, returns.elevations)
            ]
        else:
            seen = np.sort(np.r_[returns.elevations, self._elevations[: self._rings]])
            starts = np.flatnonzero(np.diff(seen, prepend=-np.inf) > _FITS / 4)
            widest = np.max(np.r_[seen[starts[1:] - 1], seen[-1:]] - seen[starts], initial=0)
            if len(starts) > MOST_RINGS or widest > _FITS or len(seen) < _FEW * len(starts):
                return None
            self._elevations[:], self._rings = np.nan, len(starts)
            self._elevations[: len(starts)] = seen[starts]
            rings = np.searchsorted(seen[starts], returns.elevations, "right") - 1
        if len(rings) and not self._learn(rings, returns, int(rings.max()) + 1):
            return None
        return rings

    def _learn(self, rings: NDArray[np.intp], returns: _Returns, count: int) -> bool:
        """Takes each ring's elevation from its returns, unless they disagree."""
        means = _means(rings, returns.elevations, MOST_RINGS)
        if np.percentile(np.abs(returns.elevations - means[rings]), 75) > _FITS:
            return False
        self._elevations = np.where(np.isnan(means), self._elevations, means)
        self._rings = max(self._rings, count)
        return True

    def _known(self) -> Floats:
        """Each ring's elevation. One never seen follows the model, or else its neighbours."""
        learnt, rings = self._elevations[: self._rings], np.arange(self._rings)
        seen = ~np.isnan(learnt)
        if self._model and len(self._model.elevations) == self._rings:
            guess = np.array(self._model.elevations)
        elif seen.sum() > 1:
            guess = np.polyval(np.polyfit(rings[seen], learnt[seen], 1), rings)
        else:
            return learnt
        return guess + _held(learnt - guess)


@kernel(reads(float, 2), reads(float, 2), FLOAT)
def _astray(rays: Floats, known: Floats, cosine: float) -> float:
    """The share of the returns that do not lie along the known rays."""
    astray = returned = 0
    for i in range(np.uint64(rays.shape[1])):
        along = rays[0, i] * known[0, i] + rays[1, i] * known[1, i] + rays[2, i] * known[2, i]
        returned += rays[0, i] == rays[0, i]
        astray += (rays[0, i] == rays[0, i]) & (not along >= cosine)
    return astray / max(returned, 1)


@kernel(writes(float, 2), reads(float, 2))
def _complete(rays: Floats, known: Floats) -> None:
    for axis in range(3):
        for i in range(np.uint64(rays.shape[1])):
            rays[axis, i] = rays[axis, i] if rays[axis, i] == rays[axis, i] else known[axis, i]


def _returns(rays: Floats, valid: NDArray[np.bool_]) -> _Returns:
    where = np.flatnonzero(valid)
    x, y, z = rays.take(where, axis=1).astype(np.float32)
    return _Returns(where, np.arcsin(np.clip(z, -1, 1)), np.arctan2(y, x))


def _ring_field(points: NDArray[np.void]) -> NDArray[np.intp] | None:
    for name in ("ring", "channel", "laser_id"):
        if name in (points.dtype.names or ()) and points.size:
            rings = np.nan_to_num(points[name]).astype(np.intp).ravel()
            return rings if rings.min() >= 0 and rings.max() < MOST_RINGS else None
    return None


def _ring_guesses(points: NDArray[np.void], known: int) -> Any:
    """The ways in which drivers lay rings out. Some state one shape and send another."""
    if (field := _ring_field(points)) is not None and field.any():
        yield field
    slots = np.arange(points.size)
    for count in dict.fromkeys((*points.shape, known)):
        if 1 < count <= MOST_RINGS and points.size % count == 0:
            yield slots // (points.size // count)
            yield slots % count


def _pinhole(shape: tuple[int, ...], rays: Floats, where: NDArray[np.intp]) -> Floats | None:
    """Every slot's ray, if the cloud is a depth camera's, looking along z or x."""
    sample = where[:: len(where) // 2000 + 1]
    cells = np.column_stack((*np.divmod(sample, shape[1]), np.ones(len(sample))))
    for ahead in (2, 0):
        if rays[ahead, sample].min() > 0.01:
            flat = (rays[:, sample] / rays[ahead, sample]).T
            fit, _, rank, _ = np.linalg.lstsq(cells, flat, rcond=None)
            if rank == 3 and np.percentile(np.abs(cells @ fit - flat), 95) < _FITS:
                rows, columns = np.indices(shape).reshape(2, -1)
                full = fit.T @ np.array([rows, columns, np.ones(len(rows))])
                return full / np.linalg.norm(full, axis=0)
    return None


def _means(groups: NDArray[np.intp], values: Any, count: int) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.bincount(groups, values, count) / np.bincount(groups, minlength=count)


def _held(values: Floats) -> Floats:
    """Fills NaN between known values by interpolation, and beyond them with the nearest."""
    known = np.flatnonzero(~np.isnan(values))
    every = np.arange(len(values))
    return np.interp(every, known, values[known]) if len(known) else np.zeros(len(values))

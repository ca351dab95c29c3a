"""Fits how a base answers its commands: its delay, its limits and its gains."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from mr_sim_core.geometry.pose import Floats
from mr_sim_core.kernels import FLOAT, kernel, reads, writes

_STEP = 0.01  # seconds
_WINDOW = 0.5  # seconds over which a motion is compared
_MOST_WINDOWS = 400
_DELAYS = np.arange(0, 1.001, 0.02)
_ACCELERATIONS = (math.inf, *np.geomspace(16, 0.125, 15).tolist())
_TIMEOUTS = (0.5, 0.0)  # A command lasts so many seconds, or until the next.
_GAINS = 0.75, 1.25
_WORTH = 1.05  # A limit must make the error so many times smaller.
_LEAST_CHANGE = 0.02  # m/s or rad/s: the deviation of the commands that a fit needs
_EXPLAINED = 0.5  # The error must be under this share of that of standing still.


class Axis(NamedTuple):
    """Going ahead, or turning. A limit is infinite if the recording never reached it."""

    most: float
    acceleration: float
    gain: float


class Response(NamedTuple):
    delay: float
    timeout: float
    ahead: Axis | None  # None if its commands never change, or do not explain the motion
    turn: Axis | None


class _Trial(NamedTuple):
    """The best axis for each delay."""

    errors: Floats  # as shares of the error of standing still
    axes: list[Axis]


def fit_response(commands: Floats, poses: Floats) -> Response | None:
    """From rows of seconds, speed and turn rate, and rows of seconds, x, y and yaw."""
    if len(commands) < 2 or len(poses) < 10:
        return None
    times, yaws = poses[:, 0], np.unwrap(poses[:, 3])
    middle, steps = (yaws[1:] + yaws[:-1]) / 2, np.diff(poses[:, 1:3], axis=0)
    metres = np.r_[0, np.cumsum(steps[:, 0] * np.cos(middle) + steps[:, 1] * np.sin(middle))]
    ends = np.searchsorted(times, times + _WINDOW)
    starts = np.flatnonzero((ends < len(times)) & (times > commands[0, 0] - _WINDOW))
    starts = starts[:: -(-len(starts) // _MOST_WINDOWS) or 1]
    if len(starts) < 5:
        return None
    grid = np.arange(times[0] - 2, times[-1] + _STEP, _STEP)
    latest = np.searchsorted(commands[:, 0], grid, "right") - 1
    windows = times[starts], times[ends[starts]]
    best: tuple[float, Response | None] = math.inf, None
    for timeout in _TIMEOUTS:
        fresh = (latest >= 0) & (grid - commands[latest, 0] <= (timeout or math.inf))
        trials = [
            _try_axis(
                commands[latest, column] * fresh, grid, windows, way[ends[starts]] - way[starts]
            )
            for column, way in ((1, metres), (2, yaws))
        ]
        if not any(trials):
            continue
        errors = sum(trial.errors if trial else np.ones(len(_DELAYS)) for trial in trials)
        if np.min(errors) * _WORTH < best[0]:
            k = int(np.argmin(errors))
            ahead, turn = (trial.axes[k] if trial else None for trial in trials)
            best = float(np.min(errors)), Response(float(_DELAYS[k]), timeout, ahead, turn)
    return best[1]


def _try_axis(
    wanted: Floats, grid: Floats, windows: tuple[Floats, Floats], moved: Floats
) -> _Trial | None:
    given = wanted[(grid >= windows[0][0]) & (grid <= windows[1][-1])]
    if given.std() < _LEAST_CHANGE or not moved.any():
        return None
    speeds = np.abs(moved) / (windows[1] - windows[0])
    top = float(np.median(speeds[speeds > 0.85 * np.quantile(speeds, 0.98)]))
    limits = [math.inf, top] if top < 0.9 * np.abs(given).max() else [math.inf]
    first, last = (edge - _DELAYS[:, None] for edge in windows)
    best = _Trial(np.full(len(_DELAYS), np.inf), [Axis(math.inf, math.inf, 1.0)] * len(_DELAYS))
    way, ranked = np.empty(len(grid)), np.full(len(_DELAYS), np.inf)
    for most, acceleration in product(limits, _ACCELERATIONS):
        _follow(wanted, most, acceleration * _STEP, way)
        made = np.interp(last, grid + _STEP, way) - np.interp(first, grid + _STEP, way)
        gains = np.clip(made @ moved / (np.square(made).sum(axis=1) + 1e-12), *_GAINS)
        errors = np.abs(made * gains[:, None] - moved).sum(axis=1) / np.abs(moved).sum()
        ranks = errors * _WORTH ** ((most < math.inf) + (acceleration < math.inf))
        # Commands that are all beyond the limit say nothing of the gain on lesser ones.
        shown = (np.abs(given[given != 0]) < most).mean() > 0.1
        for k in np.flatnonzero(ranks < ranked):
            gain = float(gains[k])
            ranked[k], best.errors[k] = ranks[k], errors[k]
            best.axes[k] = Axis(most * gain, acceleration * gain, gain if shown else 1.0)
    return best if best.errors.min() < _EXPLAINED else None


@kernel(reads(float), FLOAT, FLOAT, writes(float))
def _follow(wanted: Floats, most: float, change: float, way: Floats) -> None:
    """The way that a base has gone after each step."""
    speed = total = 0.0
    for i in range(len(wanted)):
        speed += min(max(min(max(wanted[i], -most), most) - speed, -change), change)
        total += speed * _STEP
        way[i] = total

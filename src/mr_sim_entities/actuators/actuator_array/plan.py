"""A path of joint positions in time."""

import math
from bisect import bisect_right
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from mr_sim_core.api import Limits

_AS_NEAR = 0.001  # metres within which two parts of a path are equally near a position
_BRAKING_STEP, _MOST_STEPS = 0.02, 200  # seconds at each speed while braking, and how many speeds


class Plan(NamedTuple):
    """Straight lines between points, as plain data. Times are seconds, and never decrease."""

    names: list[str]
    times: list[float]
    points: list[list[float]]

    def at(self, time: float) -> dict[str, float]:
        after = bisect_right(self.times, time)
        if after in (0, len(self.times)):
            return dict(zip(self.names, self.points[max(after - 1, 0)], strict=True))
        start, end = self.times[after - 1 : after + 1]
        point = self.between(after - 1, (time - start) / (end - start))
        return dict(zip(self.names, point, strict=True))

    def between(self, index: int, share: float) -> list[float]:
        """The point that is a share of the way from one to the next."""
        pairs = zip(self.points[index], self.points[index + 1], strict=True)
        return [first + (second - first) * share for first, second in pairs]

    def starting(self, time: float, positions: Mapping[str, float], until: float = 0.0) -> "Plan":
        """From these positions at a time, through the later points, or those up to ``until``."""
        first = min(bisect_right(self.times, time), len(self.times) - 1)
        last = bisect_right(self.times, until) + 1 if until else None
        times = [time, *(max(later, time) for later in self.times[first:last])]
        start = [positions[name] for name in self.names]
        return Plan(self.names, times, [start, *self.points[first:last]])

    def after(self, time: float) -> "Plan":
        """What is left of it at a time."""
        first, start = bisect_right(self.times, time), list(self.at(time).values())
        return Plan(self.names, [time, *self.times[first:]], [start, *self.points[first:]])

    def progress(
        self, time: float, positions: Mapping[str, float], weights: Mapping[str, float]
    ) -> tuple[float, float]:
        """When, up to a time, it last came nearest to some positions, and how near in metres."""
        count = max(bisect_right(self.times, time), 1)
        times = [*self.times[:count], time]
        points = np.array([*self.points[:count], list(self.at(time).values())])
        points -= [positions[name] for name in self.names]
        points *= [weights[name] for name in self.names]
        starts, moves = points[:-1], np.diff(points, axis=0)
        squares, shares = (moves * moves).sum(axis=1), np.ones(count)
        np.divide(-(starts * moves).sum(axis=1), squares, out=shares, where=squares > 1e-18)
        shares = shares.clip(0, 1)
        misses = np.linalg.norm(starts + shares[:, None] * moves, axis=1)
        index = np.flatnonzero(misses <= misses.min() + _AS_NEAR)[-1]
        start, end = times[index : index + 2]
        return float(start + (end - start) * shares[index]), float(misses[index])

    def moved(self, offsets: Mapping[str, float]) -> "Plan":
        row = [offsets.get(name, 0.0) for name in self.names]
        return self._replace(points=np.add(self.points, row).tolist()) if any(row) else self

    def shifted(self, seconds: float) -> "Plan":
        return self._replace(times=[time + seconds for time in self.times])

    def cut(self, index: int, share: float) -> "Plan":
        """Ends a share of the way from one point to the next."""
        start, end = self.times[index : index + 2]
        times = [*self.times[: index + 1], start + (end - start) * share]
        return Plan(self.names, times, [*self.points[: index + 1], self.between(index, share)])

    def only(self, names: Collection[str]) -> "Plan":
        kept = [column for column, name in enumerate(self.names) if name in names]
        points = [[point[column] for column in kept] for point in self.points]
        return Plan([self.names[column] for column in kept], self.times, points)

    def clamped(self, limits: Mapping[str, Limits], first: int = 1) -> "Plan":
        """With each point from ``first`` on inside the limits' ranges."""
        bounds = [limits.get(name, Limits()) for name in self.names]
        lowers, uppers, _ = zip(*bounds, strict=True)
        if max(lowers) == -math.inf and min(uppers) == math.inf:
            return self
        later = np.minimum(np.maximum(self.points[first:], lowers), uppers)
        return self._replace(points=self.points[:first] + later.tolist())

    def slowed(self, limits: Mapping[str, Limits]) -> "Plan":
        """On the same path, with each stretch long enough for the limits' speeds."""
        speeds = [limits[name].speed for name in self.names]
        if min(speeds) == math.inf:
            return self
        short = (np.abs(np.diff(self.points, axis=0)) / speeds).max(axis=1) - np.diff(self.times)
        later = self.times[1:] + np.where(short > 1e-6, short, 0.0).cumsum()
        return self._replace(times=self.times[:1] + later.tolist())

    def braked(self, deceleration: float) -> "Plan":
        """On the same path, slowing to rest at its end so that no joint brakes harder than this."""
        points, spans = np.array(self.points), np.diff(self.times)
        moves = np.abs(np.diff(points, axis=0)).max(axis=1)
        gone, knots = np.r_[0, moves.cumsum()], np.arange(len(points))
        fastest = (moves / np.maximum(spans, 1e-9)).max()
        steps = np.arange(1, min(fastest / deceleration / _BRAKING_STEP, _MOST_STEPS))
        marks = gone[-1] - deceleration / 2 * (steps * _BRAKING_STEP) ** 2
        places = np.union1d(knots, np.interp(marks[marks > 0], gone, knots))
        left = np.sqrt(2 / deceleration * np.maximum(gone[-1] - np.interp(places, knots, gone), 0))
        spans = np.maximum(np.diff(np.interp(places, knots, self.times)), -np.diff(left))
        columns = [np.interp(places, knots, column) for column in points.T]
        times = self.times[0] + np.r_[0, spans.cumsum()]
        return Plan(self.names, times.tolist(), np.transpose(columns).tolist())

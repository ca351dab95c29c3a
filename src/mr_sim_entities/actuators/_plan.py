"""A joint command as a path in time, and the messages that it comes and goes as."""

import math
from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mr_sim_core.effector import Limits
from mr_sim_core.errors import choices
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import (
    SECOND,
    Header,
    JointState,
    JointTrajectory,
    Message,
    header,
    nanoseconds,
    ros,
    stamp_of,
)

MOST_POINTS = 20_000
_LARGEST = 1e9  # radians or metres
_LATE = 0.1  # seconds by which a trajectory's end may have passed
_NONE = np.zeros(0)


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
        later = [
            [min(max(value, b.lower), b.upper) for value, b in zip(point, bounds, strict=True)]
            for point in self.points[first:]
        ]
        return self._replace(points=self.points[:first] + later)

    def slowed(self, limits: Mapping[str, Limits]) -> "Plan":
        """On the same path, with each stretch long enough for the limits' speeds."""
        speeds = [limits[name].speed for name in self.names]
        times, delay = self.times[:1], 0.0
        for index, time in enumerate(self.times[1:]):
            moves = zip(self.points[index], self.points[index + 1], speeds, strict=True)
            needed = max(abs(end - start) / speed for start, end, speed in moves)
            if (short := needed - (time - self.times[index])) > 1e-6:
                delay += short
            times.append(time + delay)
        return self._replace(times=times)


def read_command(message: Message, now: int, joints: Collection[str]) -> Plan:
    """With times from now. A trajectory without points, which means "stop", gives no points."""
    if isinstance(message, JointState):
        names, times, points = list(message.name), [0.0], [message.position.tolist()]
    else:
        if len(message.points) > MOST_POINTS:
            raise Failed(f"a trajectory has more points than the limit of {MOST_POINTS:,}")
        start = ((stamp_of(message) or now) - now) / SECOND
        spans = (point.time_from_start for point in message.points)
        names, times = list(message.joint_names), [start + t.sec + t.nanosec / 1e9 for t in spans]
        points = [point.positions.tolist() for point in message.points]
    for name in names:
        if name not in joints:
            raise Failed("a command names an unknown joint", f"'{name}'. {choices(name, joints)}")
    if len(set(names)) < len(names) or any(not p or len(p) != len(names) for p in points):
        raise Failed("a command needs one position for each of its joints")
    if not all(abs(value) < _LARGEST for point in points for value in point):
        raise Failed("a command is not finite")
    if not all(map(math.isfinite, _rates(message))):
        raise Failed("a command is not finite")
    if times != sorted(times):
        raise Failed("a trajectory's times go back")
    if times and times[-1] < -_LATE:
        raise Failed("a trajectory ends in the past", f"by {-times[-1]:.3f} s")
    return Plan(names, times, points)


def _rates(message: Message) -> list[float]:
    """A trajectory's velocities and accelerations. In a JointState, NaN there means "unset"."""
    points = getattr(message, "points", ())
    return [v for point in points for v in point.velocities.tolist() + point.accelerations.tolist()]


def joint_state(head: Header, names: Sequence[str], positions: Sequence[float]) -> JointState:
    return JointState(head, list(names), np.array(positions, np.float64), _NONE, _NONE)


def trajectory(plan: Plan, soonest: float) -> JointTrajectory:
    """To start when it arrives. With positions alone, a controller keeps to the straight lines."""
    points, last = [], 0
    delay = max(soonest - (plan.times[1] - plan.times[0]), 0.0) - plan.times[0]
    for time, point in zip(plan.times[1:], plan.points[1:], strict=True):
        last = max(nanoseconds(min(time + delay, 1e9)), last + 1)
        span = ros.builtin_interfaces__msg__Duration(*divmod(last, SECOND))
        kind = ros.trajectory_msgs__msg__JointTrajectoryPoint
        points.append(kind(np.array(point, np.float64), _NONE, _NONE, _NONE, span))
    return JointTrajectory(header(0, ""), plan.names, points)

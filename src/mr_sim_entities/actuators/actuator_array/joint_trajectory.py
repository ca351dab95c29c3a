"""Joint commands as ``joint_trajectory_controller`` reads them, and the messages that it takes."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mr_sim_core.api import Failed, choices
from mr_sim_core.api.messages import (
    SECOND,
    JointState,
    JointTrajectory,
    Message,
    header,
    nanoseconds,
    ros,
    stamp_of,
)

from .plan import Plan
from .spline import sample

MOST_POINTS = 20_000
_LARGEST = 1e9  # radians or metres, and those per second
_AT_REST = float(np.finfo(np.float32).eps)  # the controller's bound on a last point's velocity
_SURELY_SHORTER = 3.0  # radians that a continuous joint goes the short way, however it is measured
_NONE = np.zeros(0)
Float64MultiArray = ros.std_msgs__msg__Float64MultiArray


class Command(NamedTuple):
    """A client's waypoints, as plain data. A row of velocities or accelerations may be empty."""

    names: list[str]
    times: list[float]
    points: list[list[float]]
    velocities: Sequence[list[float]] = ()
    accelerations: Sequence[list[float]] = ()
    is_trajectory: bool = False  # It replaces all that runs. A setpoint leaves other joints alone.
    is_velocity: bool = False  # Its one point holds velocities.
    goal: str = ""  # the id of the action's goal that it is

    def plan(
        self,
        time: float,
        positions: Mapping[str, float],
        velocities: Mapping[str, float],
        weights: Mapping[str, float],
        wraparound: Collection[str] = (),
        bias: float = 0.0,
    ) -> Plan:
        """The path that the controller follows from a state at a time.

        It interpolates to the first point, or steps onto the path if that point's time has come.
        A joint in ``wraparound`` gets there the short way, as judged from ``bias`` radians further
        on, and its whole path is moved by whole turns so that it starts at its position.
        """
        start = [positions[name] for name in self.names]
        begun = time >= self.times[0]
        path = self._sampled(weights) if begun else Plan(self.names, self.times, self.points)
        first = path.at(time)
        turns = {
            name: whole_turns(positions[name] + bias - first[name])
            for name in self.names
            if name in wraparound
        }
        path = path.moved(turns)
        if begun:
            rest = path.after(time)
            return Plan(self.names, [time, *rest.times], [start, *rest.points])
        return Command(
            self.names,
            [time, *self.times],
            [start, *path.points],
            [[velocities.get(name, 0.0) for name in self.names], *self.velocities],
            [[0.0] * len(start), *self.accelerations],
        )._sampled(weights)

    def _sampled(self, weights: Mapping[str, float]) -> Plan:
        if not any(a and b for a, b in pairwise(self.velocities)):
            return Plan(self.names, self.times, self.points)
        missing = [math.nan] * len(self.names)
        times, points = sample(
            np.array(self.times),
            np.array(self.points),
            np.array([row or missing for row in self.velocities]),
            np.array([row or missing for row in self.accelerations]),
            np.array([weights[name] for name in self.names]),
        )
        return Plan(self.names, times.tolist(), points.tolist())


class Controller(NamedTuple):
    """What a controller accepts."""

    joints: Collection[str]
    partial_joints: bool
    end_velocity: bool
    effort: bool
    lateness: float  # seconds by which a trajectory's end may have passed
    array: str | None  # what a Float64MultiArray holds

    def read(self, message: Message, now: int) -> Command:
        """With times from now. Raises ``Failed`` if it cannot be followed. It may be empty."""
        if isinstance(message, JointState):
            command = Command(list(message.name), [0.0], [message.position.tolist()])
        elif isinstance(message, JointTrajectory):
            command = _waypoints(message, now)
        elif self.array is None:
            raise Failed("an array of numbers came", "set 'array' to 'position' or 'velocity'")
        else:
            command = Command(list(self.joints), [0.0], [message.data.tolist()])
            command = command._replace(is_velocity=self.array == "velocity")
        names, points = command.names, command.points
        for name in names:
            if name not in self.joints:
                known = choices(name, self.joints)
                raise Failed("a command names an unknown joint", f"'{name}'. {known}")
        if len(set(names)) < len(names) or any(not p or len(p) != len(names) for p in points):
            raise Failed("a command needs one position for each of its joints")
        rates = [row for row in (*command.velocities, *command.accelerations) if row]
        if any(len(row) != len(names) for row in rates):
            raise Failed("a point's velocities or accelerations do not match its joints in number")
        if not (np.abs([*points, *rates]) < _LARGEST).all():
            raise Failed("a command is not finite")
        if command.is_trajectory and points:
            self._validate(command, message)
        return command

    def _validate(self, command: Command, message: JointTrajectory) -> None:
        rates = zip(command.velocities, command.accelerations, strict=True)
        if any(accelerations and not velocities for velocities, accelerations in rates):
            raise Failed(
                "a trajectory has accelerations without velocities",
                "joint_trajectory_controller can command position 0 on the way to such a point",
            )
        if command.times[-1] < -self.lateness:
            raise Failed("a trajectory ends in the past", f"by {-command.times[-1]:.3f} s")
        if not self.partial_joints and (left := set(self.joints) - set(command.names)):
            detail = f"'{min(left)}'. Name every joint, or set allow_partial_joints_goal"
            raise Failed("a trajectory leaves out a joint", detail)
        if not self.end_velocity and any(abs(v) > _AT_REST for v in command.velocities[-1]):
            detail = "end it at rest, or set allow_nonzero_velocity_at_trajectory_end"
            raise Failed("a trajectory ends with a velocity", detail)
        if not self.effort and any(len(point.effort) for point in message.points):
            raise Failed("a trajectory has efforts, and the arm takes only positions")


def _waypoints(message: JointTrajectory, now: int) -> Command:
    points = message.points
    if len(points) > MOST_POINTS:
        raise Failed(f"a trajectory has more points than the limit of {MOST_POINTS:,}")
    spans = [p.time_from_start.sec * SECOND + p.time_from_start.nanosec for p in points]
    for index, (earlier, later) in enumerate(pairwise(spans), 1):
        if later <= earlier:
            raise Failed("a trajectory's times go back or repeat", f"at point {index}")
    start = (stamp_of(message) or now) - now
    return Command(
        list(message.joint_names),
        [(start + span) / SECOND for span in spans],
        [point.positions.tolist() for point in points],
        [point.velocities.tolist() for point in points],
        [point.accelerations.tolist() for point in points],
        is_trajectory=True,
    )


def whole_turns(angle: float) -> float:
    """The nearest multiple of 2π. Half a turn gives 0, as in the controller."""
    return math.tau * round(angle / math.tau)


def joint_trajectory(plan: Plan, soonest: float, continuous: Collection[str]) -> JointTrajectory:
    """It starts when it arrives, and reaches its first point no sooner than ``soonest`` seconds.

    With positions alone, the controller keeps to the lines and sees no velocity at the end. It
    would take a ``continuous`` joint the short way to a far first point, so one is put before that.
    """
    waypoints = list(zip(plan.times[1:], plan.points[1:], strict=True))
    moves = zip(plan.names, *plan.points[:2], strict=True)
    turn = max((abs(end - start) for name, start, end in moves if name in continuous), default=0.0)
    if turn > _SURELY_SHORTER:
        part = plan.cut(0, _SURELY_SHORTER / 2 / turn)
        waypoints.insert(0, (part.times[1], part.points[1]))
    points, last = [], 0
    delay = max(soonest - (waypoints[0][0] - plan.times[0]), 0.0)
    for time, point in waypoints:
        last = max(nanoseconds(min(time - plan.times[0] + delay, 1e9)), last + 1)
        span = ros.builtin_interfaces__msg__Duration(*divmod(last, SECOND))
        kind = ros.trajectory_msgs__msg__JointTrajectoryPoint
        points.append(kind(np.array(point, np.float64), _NONE, _NONE, _NONE, span))
    return JointTrajectory(header(0, ""), plan.names, points)


def array_of(names: Sequence[str], values: Sequence[float]) -> Message:
    """A forward controller's command. It ignores the labels, which tell the watchdog the joints."""
    labels = [ros.std_msgs__msg__MultiArrayDimension(name, 1, 1) for name in names]
    return Float64MultiArray(
        ros.std_msgs__msg__MultiArrayLayout(labels, 0), np.array(values, float)
    )

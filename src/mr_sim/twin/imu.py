"""The twin of a real IMU: the twin's own motion, with the recorded tilt and white noise."""

from dataclasses import replace

import numpy as np

from mr_sim_core.geometry.pose import Pose, Velocity
from mr_sim_core.messages import SECOND, Message, header, stamp_of, vector_of

_GRAVITY = 9.80665
_SMOOTHING = 0.05  # seconds


class TwinImu:
    """``mount`` is its pose on the robot, which was at ``then`` when the last sample was taken."""

    def __init__(
        self, samples: list[Message], mount: Pose, then: Pose, rng: np.random.Generator
    ) -> None:
        self._last, self._mount, self._rng = samples[-1], mount, rng
        rows = np.nan_to_num(
            [vector_of(m.angular_velocity) + vector_of(m.linear_acceleration) for m in samples]
        )
        self._noise = np.diff(rows, axis=0, prepend=rows[:1]).std(axis=0) / np.sqrt(2)
        self._rest = rows[:, 3:].mean(axis=0)  # Gravity, along its own axes and in its own unit.
        if abs((length := np.linalg.norm(self._rest)) - _GRAVITY) < 1:
            self._rest *= _GRAVITY / length
        q = self._last.orientation
        self._origin = Pose(0, 0, 0, q.x, q.y, q.z, q.w) @ (then @ mount).inverse()
        self._before: tuple[int, np.ndarray] | None = None
        self._acceleration = np.zeros(3)

    def message(self, stamp: int, robot: Pose, moving: Velocity) -> Message:
        """``moving`` is along the world's axes."""
        pose, last = robot @ self._mount, self._last
        velocity = np.array(moving.at(robot.rotate(self._mount.xyz)).linear)
        if self._before and (seconds := (stamp - self._before[0]) / SECOND) > 0:
            change = (velocity - self._before[1]) / seconds - self._acceleration
            self._acceleration += change * min(seconds / _SMOOTHING, 1)
        self._before, inward = (stamp, velocity), pose.inverse()
        felt = inward.rotate(self._acceleration.tolist()) + self._rest
        values = np.r_[inward.rotate(moving.angular), felt] + self._rng.normal(0, self._noise)
        turned, vector = self._origin @ pose, type(last.angular_velocity)
        return replace(
            last,
            header=header(stamp if stamp_of(last) else 0, last.header.frame_id),
            orientation=type(last.orientation)(*map(float, turned[3:])),
            angular_velocity=vector(*values[:3].tolist()),
            linear_acceleration=vector(*values[3:].tolist()),
        )

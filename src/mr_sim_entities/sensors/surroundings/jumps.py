"""Notices where a sensor's pose jumps, as when odometry is reset or a localiser corrects it."""

import math

from mr_sim_core.api import REWIND, Pose, Velocity

_ACCELERATION, _TURN_ACCELERATION = 4.0, 8.0  # m/s² and rad/s² that are still motion
_TURN = 0.2  # radians of unexplained turn that count as a jump
_FIRST_SPEED, _FIRST_TURN = 2.0, 3.0  # m/s and rad/s that are allowed until a velocity is known


class Jumps:
    """``metres`` of motion that neither standing still nor going on explains are a jump."""

    def __init__(self, metres: float) -> None:
        self._metres = metres
        self._last: tuple[int, Pose] | None = None
        self._velocities: list[Velocity] = []  # After a jump, the one before it and its own.

    def at(self, stamp: int, pose: Pose) -> bool:
        """Takes the next pose. Returns whether it jumped, or time went back."""
        last, self._last = self._last, (stamp, pose)
        if last is None or stamp < last[0] - REWIND:
            self._velocities = []
            return last is not None
        seconds = max((stamp - last[0]) / 1e9, 1e-3)
        now, first = Velocity.between(last[1], pose, seconds), not self._velocities
        speed = self._metres / seconds + _ACCELERATION * seconds / 2 + _FIRST_SPEED * first
        turn = _TURN / seconds + _TURN_ACCELERATION * seconds / 2 + _FIRST_TURN * first
        explained = any(
            math.dist(now.linear, linear) <= speed and math.dist(now.angular, angular) <= turn
            for linear, angular in (*self._velocities, ((0, 0, 0), (0, 0, 0)))
        )
        self._velocities = [now] if explained else [*self._velocities[:1], now]
        return not explained

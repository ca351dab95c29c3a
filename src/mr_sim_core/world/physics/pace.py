"""The velocity that a proxy pushes with."""

import math

from mr_sim_core.geometry.pose import AT_REST, Pose, Velocity

_SURGE = 1.5, 5.0  # m/s and rad/s that a robot is believed to gain at once
_DOUBT = 0.12  # seconds that a greater gain must last


class Pace:
    """A measured velocity is doubted when it surges, as it does when a pose is corrected by less
    than a jump, and when the pose stands still, as it does when its source falls silent."""

    def __init__(self, measured: bool) -> None:
        self._measured = measured
        self._pose: Pose | None = None
        self._velocity, self._doubted = AT_REST, 0.0

    def believed(self, pose: Pose, velocity: Velocity, dt: float) -> Velocity:
        """Call it once a step."""
        if not self._measured:
            return velocity
        still, self._pose = pose == self._pose, pose
        surges = any(
            math.hypot(*new) > math.hypot(*old) + most
            for new, old, most in zip(velocity, self._velocity, _SURGE, strict=True)
        )
        self._doubted = self._doubted + dt if surges else 0.0
        if not 0 < self._doubted <= _DOUBT:
            self._velocity = velocity
        return AT_REST if still else self._velocity

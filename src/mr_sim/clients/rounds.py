"""Makes the rounds of some waypoints for ever, and gives way to whatever its laser sees."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mr_sim.clients.laser_driver import LaserDriver
from mr_sim.clients.steering import bearing, best_heading, free_distances, twist

_ARRIVED, _LOOK = 0.5, 2.0  # metres


class Rounds(LaserDriver):
    """``radius`` is the room that the robot keeps round its laser, in metres."""

    def __init__(
        self, waypoints: Sequence[Sequence[float]], speed: float = 0.6, radius: float = 0.55
    ) -> None:
        self._waypoints, self._speed, self._radius = waypoints, speed, radius
        self.state = {"next": 0}

    def steer(self, pose: tuple[float, float, float], points: np.ndarray) -> dict[str, Any]:
        distance, towards = bearing(pose, *self._waypoints[self.state["next"]])
        if distance < _ARRIVED:
            self.state["next"] = (self.state["next"] + 1) % len(self._waypoints)
        heading = best_heading(points, towards, min(max(distance, 0.1), _LOOK), self._radius)
        ahead = float(free_distances(points, np.zeros(1), 0.7 * self._radius)[0])
        speed = min(self._speed, ahead) * max(math.cos(heading), 0.0) ** 2
        return twist(speed, max(-1.0, min(1.0, 2.0 * heading)))

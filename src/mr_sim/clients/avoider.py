"""An obstacle avoider: drives to a goal, steering for the open heading nearest to it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mr_sim.clients.laser_driver import LaserDriver
from mr_sim.clients.steering import bearing, best_heading, free_distances, twist


class Avoider(LaserDriver):
    """``radius`` is the room that the robot keeps round its laser, in metres."""

    def __init__(self, goal: Sequence[float], speed: float = 0.5, radius: float = 0.42) -> None:
        self._goal, self._speed, self._radius = goal, speed, radius

    def steer(self, pose: tuple[float, float, float], points: np.ndarray) -> dict[str, Any]:
        distance, towards = bearing(pose, *self._goal)
        if distance < 0.1:
            return twist(0.0, 0.0)
        heading = best_heading(points, towards, min(distance, 1.2), self._radius)
        ahead = float(free_distances(points, np.zeros(1), 0.7 * self._radius)[0])
        speed = min(self._speed, ahead, 0.1 + distance) * max(math.cos(heading), 0.0) ** 2
        return twist(speed, max(-1.2, min(1.2, 2.0 * heading)))

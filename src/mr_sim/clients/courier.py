"""A courier: drives blindly from stop to stop, and gives one up when it is stuck."""

import math
from collections.abc import Sequence
from typing import Any

from mr_sim.clients.steering import bearing, planar_pose, twist

_PATIENCE = 1.0  # seconds without moving


class Courier:
    """``backwards`` lists the stops, counted from 0, that it reverses to."""

    subscribes = {"odom": "nav_msgs/msg/Odometry"}
    publishes = {"cmd_vel": "geometry_msgs/msg/Twist"}
    rate = 20

    def __init__(
        self, stops: Sequence[Sequence[float]], backwards: Sequence[int] = (), speed: float = 0.5
    ) -> None:
        self._stops, self._backwards, self._speed = stops, backwards, speed
        self._next = 0
        self._pose: tuple[float, float, float] | None = None
        self._moving = False
        self._moved: float | None = None  # when it last moved on the way to this stop

    def receive(self, topic: str, message: Any) -> None:
        self._pose, velocity = planar_pose(message), message.twist.twist
        self._moving = abs(velocity.linear.x) > 0.02 or abs(velocity.angular.z) > 0.05

    def tick(self, seconds: float) -> dict[str, Any]:
        if self._pose is None or self._next == len(self._stops):
            return {"cmd_vel": twist(0.0, 0.0)}
        self._moved = seconds if self._moving else self._moved
        distance, heading = bearing(self._pose, *self._stops[self._next])
        way = -1 if self._next in self._backwards else 1
        heading = math.remainder(heading + math.pi * (way < 0), math.tau)
        if distance < 0.08 or (self._moved is not None and seconds - self._moved > _PATIENCE):
            self._next, self._moved = self._next + 1, None
        speed = min(self._speed, 0.2 + 2 * distance) * max(1 - 3 * abs(heading), 0.0)
        return {"cmd_vel": twist(way * speed, max(-1.2, min(1.2, 2.0 * heading)))}

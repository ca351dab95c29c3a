"""A soccer player: finds an orange ball in its camera, and shares it with its team."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mr_sim.clients.steering import bearing, planar_pose, twist

_HEIGHT, _AHEAD, _TILT, _FIELD_OF_VIEW = 0.4, 0.1, 0.45, 1.5  # of the camera
_BALL_RADIUS = 0.11
_FRESH = 0.7  # seconds that a team-mate's word holds
Point = tuple[float, float]


class Player:
    """Whoever is nearest to the ball attacks. The others keep behind it, each on its ``wing``."""

    subscribes = {"image": "sensor_msgs/msg/Image", "odom": "nav_msgs/msg/Odometry"}
    publishes = {"cmd_vel": "geometry_msgs/msg/Twist", "state": "std_msgs/msg/String"}
    rate = 10.0
    world: Any = None  # A controller with this attribute is given a client of the world's tree.

    def __init__(self, name: str, goal: Sequence[float], wing: float) -> None:
        self._name, self._goal, self._wing = name, goal, wing
        self._pose: tuple[float, float, float] | None = None
        self._picture: Any = None

    def receive(self, topic: str, message: Any) -> None:
        if topic == "odom":
            self._pose = planar_pose(message)
        else:
            self._picture = message

    def tick(self, now: float) -> dict[str, Any] | None:
        if self._pose is None or self._picture is None:
            return None
        team, seen = self.world.get("values"), self._find(self._pose)
        told = team.get("ball")
        ball = seen or (told["at"] if told and now - told["time"] < _FRESH else None)
        if ball is None:
            return {"cmd_vel": twist(0.0, 0.9), "state": {"data": "searching"}}
        mine = math.dist(ball, self._pose[:2])
        news = {f"values.players.{self._name}": {"distance": mine, "time": now}}
        self.world.set_many(
            news | ({"values.ball": {"at": list(seen), "time": now}} if seen else {})
        )
        mates = [mate for name, mate in team.get("players", {}).items() if name != self._name]
        nearest = all(mine <= mate["distance"] or now - mate["time"] > _FRESH for mate in mates)
        command = self._attack(self._pose, ball) if nearest else self._support(self._pose, ball)
        return {"cmd_vel": command, "state": {"data": "sees it" if seen else "was told"}}

    def _find(self, pose: tuple[float, float, float]) -> Point | None:
        """Where the ray through the orange pixels' centre comes down to the ball's height."""
        picture = self._picture
        rgb = np.frombuffer(picture.data, np.uint8).reshape(picture.height, picture.width, 3)
        red, green, blue = np.moveaxis(rgb[::2, ::2].astype(int), 2, 0)
        rows, columns = np.nonzero((red > 80) & (red > 1.3 * green) & (green > 2.5 * blue))
        if len(rows) < 4:
            return None
        focal = picture.width / 2 / math.tan(_FIELD_OF_VIEW / 2)
        right = (2 * columns.mean() - (picture.width - 1) / 2) / focal
        below = (2 * rows.mean() - (picture.height - 1) / 2) / focal
        fall = math.sin(_TILT) + below * math.cos(_TILT)
        reach = (_HEIGHT - _BALL_RADIUS) / max(fall, 0.03)
        x, y = _AHEAD + reach * (math.cos(_TILT) - below * math.sin(_TILT)), -reach * right
        cosine, sine = math.cos(pose[2]), math.sin(pose[2])
        return float(pose[0] + x * cosine - y * sine), float(pose[1] + x * sine + y * cosine)

    def _attack(self, pose: tuple[float, float, float], ball: Point) -> dict[str, Any]:
        """Gets behind the ball, round it if need be, and then pushes it at the goal."""
        way = np.subtract(self._goal, ball) / math.dist(self._goal, ball)
        side, offset = np.array([-way[1], way[0]]), np.subtract(pose[:2], ball)
        behind, aside = -float(offset @ way), float(offset @ side)
        if behind < 0.15:
            return _go(pose, ball - 0.6 * way + math.copysign(0.6, aside) * side, 0.7)
        if abs(aside) > 0.1 + 0.25 * behind:
            return _go(pose, ball - 0.55 * way, 0.7)
        return _go(pose, ball - 0.08 * way, 0.55)

    def _support(self, pose: tuple[float, float, float], ball: Point) -> dict[str, Any]:
        spot = (ball[0] - 1.7, self._wing)
        if math.dist(spot, pose[:2]) > 0.5:
            return _go(pose, spot, 0.5)
        return twist(0.0, 2.0 * bearing(pose, *ball)[1])


def _go(pose: tuple[float, float, float], to: Any, speed: float) -> dict[str, Any]:
    angle = bearing(pose, float(to[0]), float(to[1]))[1]
    return twist(speed * max(math.cos(angle), 0.0) ** 3, max(-2.0, min(2.0, 3.0 * angle)))

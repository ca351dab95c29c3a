"""A searcher: follows a route until its camera sees a green vest, then drives up and reports it."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from mr_sim.clients.steering import (
    bearing,
    best_heading,
    free_distances,
    planar_pose,
    scan_points,
    twist,
)

_LEAST_PIXELS = 40  # of every second row and column
_RADIUS = 0.42  # metres of room that it keeps round its laser


class Searcher:
    """The camera (rgb8) and the laser both look ahead, from ``mount`` metres along the robot."""

    subscribes = {
        "image": "sensor_msgs/msg/Image",
        "camera_info": "sensor_msgs/msg/CameraInfo",
        "scan": "sensor_msgs/msg/LaserScan",
        "odom": "nav_msgs/msg/Odometry",
    }
    publishes = {"cmd_vel": "geometry_msgs/msg/Twist", "found": "geometry_msgs/msg/PointStamped"}

    def __init__(
        self, route: Sequence[Sequence[float]], speed: float = 0.6, mount: float = 0.15
    ) -> None:
        self._route, self._speed, self._mount = list(route), speed, mount
        self._poses: deque[tuple[float, tuple[float, float, float]]] = deque(maxlen=200)
        self._frame = ""
        self._k: Any = None
        self._sighting: float | None = None  # the vest's direction in the odometry's frame
        self._target: tuple[float, float] | None = None
        self._looking = False

    def receive(self, topic: str, message: Any) -> dict[str, Any] | None:
        if topic == "odom":
            self._poses.append((_seconds(message), planar_pose(message)))
            self._frame = message.header.frame_id
        elif topic == "camera_info":
            self._k = message.k
        elif topic == "image" and self._poses and self._k is not None:
            self._look(message)
        elif topic == "scan" and self._looking:
            return self._steer(self._pose_at(message), scan_points(message))
        return None

    def _pose_at(self, message: Any) -> tuple[float, float, float]:
        stamp = _seconds(message)
        return min(self._poses, key=lambda item: abs(item[0] - stamp))[1]

    def _look(self, image: Any) -> None:
        rgb = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)[::2, ::2]
        _, columns = np.nonzero(rgb[..., 1] // 2 > np.maximum(rgb[..., 0], rgb[..., 2]))
        self._looking = True
        if len(columns) >= _LEAST_PIXELS:
            left = math.atan2(self._k[2] - 2 * columns.mean(), self._k[0])
            self._sighting = self._pose_at(image)[2] + left

    def _locate(self, pose: tuple[float, float, float], points: np.ndarray, towards: float) -> None:
        """The camera gives the vest's direction, and the laser its distance."""
        angles = np.arctan2(points[:, 1], points[:, 0])
        ahead, left = points[np.abs(angles - math.remainder(towards - pose[2], math.tau)).argmin()]
        cos, sin = math.cos(pose[2]), math.sin(pose[2])
        ahead += self._mount
        self._target = pose[0] + ahead * cos - left * sin, pose[1] + ahead * sin + left * cos

    def _steer(self, pose: tuple[float, float, float], points: np.ndarray) -> dict[str, Any]:
        if self._sighting is not None and len(points):
            self._locate(pose, points, self._sighting)
        sighted, self._sighting = self._sighting is not None, None
        if len(self._route) > 1 and bearing(pose, *self._route[0])[0] < 0.5:
            self._route.pop(0)
        distance, towards = bearing(pose, *(self._target or self._route[0]))
        if self._target and distance < 1.3:
            if sighted and abs(towards) < 0.2:
                x, y = self._target
                found = {"header": {"frame_id": self._frame}, "point": {"x": x, "y": y}}
                return {"cmd_vel": twist(0.0, 0.0), "found": found}
            return {"cmd_vel": twist(0.0, max(-1.0, min(1.0, 2.0 * towards)))}
        heading = best_heading(points, towards, min(max(distance - 0.8, 0.4), 1.2), _RADIUS)
        free = float(free_distances(points, np.zeros(1), 0.7 * _RADIUS)[0])
        speed = min(self._speed, free, distance) * max(math.cos(heading), 0.0) ** 2
        return {"cmd_vel": twist(speed, max(-1.0, min(1.0, 2.0 * heading)))}


def _seconds(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9

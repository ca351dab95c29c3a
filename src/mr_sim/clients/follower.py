"""A follower: keeps an aircraft over a brown animal, by a camera that looks straight down."""

import math
from typing import Any

import numpy as np

_GAIN, _TRIM_GAIN = 1.4, 0.5  # per second, and per second squared
_FEWEST_PIXELS = 12


class Follower:
    """The top of the picture is ahead. ``fov`` is its width, in radians."""

    subscribes = {"image": "sensor_msgs/msg/Image", "odom": "nav_msgs/msg/Odometry"}
    publishes = {"cmd_vel": "geometry_msgs/msg/Twist"}

    def __init__(self, fov: float, height: float, speed: float = 4.0) -> None:
        self._fov, self._wanted_height, self._speed = fov, height, speed
        self._height: float | None = None
        self._trim = np.zeros(2)  # learns the animal's pace and the wind
        self._seen: float | None = None

    def receive(self, topic: str, message: Any) -> dict[str, Any] | None:
        if topic == "odom":
            self._height = message.pose.pose.position.z
        elif self._height is not None:
            x, y = self._steer(message, self._height)
            climb = min(max(self._wanted_height - self._height, -1.0), 1.0)
            return {"cmd_vel": {"linear": {"x": x, "y": y, "z": climb}}}
        return None

    def _steer(self, image: Any, height: float) -> list[float]:
        time, centre = image.header.stamp.sec + image.header.stamp.nanosec / 1e9, find_brown(image)
        if centre is None:
            self._seen = None
            return [0.0, 0.0]
        per_pixel = height * math.tan(self._fov / 2) / (image.width / 2)
        offset = (np.array([image.height - 1, image.width - 1]) / 2 - centre) * per_pixel
        if self._seen is not None:
            self._trim += _TRIM_GAIN * offset * min(time - self._seen, 0.5)
            self._trim = self._trim.clip(-self._speed, self._speed)
        self._seen = time
        return (_GAIN * offset + self._trim).clip(-self._speed, self._speed).tolist()


def find_brown(image: Any) -> np.ndarray | None:
    """The row and column of the middle of an rgb8 image's brown pixels, if it has enough."""
    rows = np.asarray(image.data, np.uint8).reshape(image.height, image.step)
    red, green, blue = (rows[:, part : 3 * image.width : 3].astype(float) for part in range(3))
    found = np.argwhere((red > 1.5 * green) & (green > 1.5 * blue))
    return found.mean(axis=0) if len(found) >= _FEWEST_PIXELS else None

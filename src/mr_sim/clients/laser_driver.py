"""What the clients that steer by odometry and a laser share."""

from typing import Any

import numpy as np

from mr_sim.clients.steering import planar_pose, scan_points


class LaserDriver:
    """Answers each scan with a command, once it has a pose."""

    subscribes = {"scan": "sensor_msgs/msg/LaserScan", "odom": "nav_msgs/msg/Odometry"}
    publishes = {"cmd_vel": "geometry_msgs/msg/Twist"}
    _pose: tuple[float, float, float] | None = None

    def receive(self, topic: str, message: Any) -> dict[str, Any] | None:
        if topic == "odom":
            self._pose = planar_pose(message)
        elif self._pose is not None:
            return {"cmd_vel": self.steer(self._pose, scan_points(message))}
        return None

    def steer(self, pose: tuple[float, float, float], points: np.ndarray) -> dict[str, Any]:
        """A twist, from x, y and yaw, and the returns in the laser's frame."""
        raise NotImplementedError

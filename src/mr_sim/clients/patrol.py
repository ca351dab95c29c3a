"""A patrol: follows GPS waypoints, slows at obstacles that its map lacks, and reports them."""

import cmath
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pyproj import Proj

from mr_sim.clients.steering import bearing, best_heading, free_distances, scan_points, twist

_ARRIVED, _WARY, _ROOM = 0.6, 3.0, 0.85  # metres: from a waypoint, from an anomaly, from anything
_MAP_ERROR, _SAME_THING = 1.0, 2.0  # metres
_TRUST = 0.1  # how far each fix pulls the dead-reckoned position towards itself
_FEWEST_RETURNS = 4


class Patrol:
    """``waypoints`` are latitudes and longitudes, and ``known`` obstacles also have a radius.

    Places are kept as complex numbers: metres east and north of the first waypoint.
    """

    subscribes = {
        "fix": "sensor_msgs/msg/NavSatFix",
        "mag": "sensor_msgs/msg/MagneticField",
        "odom": "nav_msgs/msg/Odometry",
        "scan": "sensor_msgs/msg/LaserScan",
    }
    publishes = {"cmd_vel": "geometry_msgs/msg/Twist", "anomaly": "sensor_msgs/msg/NavSatFix"}

    def __init__(
        self,
        waypoints: Sequence[Sequence[float]],
        known: Sequence[Sequence[float]] = (),
        speed: float = 1.0,
        wary_speed: float = 0.45,
        laser_ahead: float = 0.3,
    ) -> None:
        self._map = Proj(proj="aeqd", lat_0=waypoints[0][0], lon_0=waypoints[0][1], ellps="WGS84")
        self._route = [self._local(*point) for point in waypoints]
        self._known = [(self._local(north, east), radius) for north, east, radius in known]
        self._speed, self._wary_speed, self._laser_ahead = speed, wary_speed, laser_ahead
        self._place: complex | None = None
        self._yaw: float | None = None
        self._reckoned: float | None = None
        self._reported: list[complex] = []

    def receive(self, topic: str, message: Any) -> dict[str, Any] | None:
        if topic == "mag":
            self._yaw = math.atan2(message.magnetic_field.x, message.magnetic_field.y)
        elif topic == "fix" and message.status.status >= 0:
            place = self._local(message.latitude, message.longitude)
            self._place = place if self._place is None else self._place
            self._place += _TRUST * (place - self._place)
        elif self._place is not None and self._yaw is not None:
            if topic == "scan":
                return self._look(message, self._place, self._yaw)
            if topic == "odom":
                time = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
                seconds = 0.0 if self._reckoned is None else time - self._reckoned
                self._place += cmath.rect(message.twist.twist.linear.x * seconds, self._yaw)
                self._reckoned = time
        return None

    def _look(self, scan: Any, place: complex, yaw: float) -> dict[str, Any]:
        points = scan_points(scan)
        seen = (points @ (1, 1j) + self._laser_ahead) * cmath.rect(1, yaw) + place
        strange = abs(seen - place) < _WARY
        for centre, radius in self._known:
            strange &= abs(seen - centre) > radius + _MAP_ERROR
        wary = strange.sum() >= _FEWEST_RETURNS
        sent = {
            "cmd_vel": self._steer(points, place, yaw, self._wary_speed if wary else self._speed)
        }
        for centre in self._reported:
            strange &= abs(seen - centre) > _SAME_THING
        if strange.sum() >= _FEWEST_RETURNS:
            nearest = complex(min(seen[strange], key=lambda point: abs(point - place)))
            self._reported.append(nearest)
            longitude, latitude = self._map(nearest.real, nearest.imag, inverse=True)
            sent["anomaly"] = {"latitude": latitude, "longitude": longitude, "altitude": math.nan}
        return sent

    def _steer(self, points: np.ndarray, place: complex, yaw: float, most: float) -> dict[str, Any]:
        if self._route and abs(self._route[0] - place) < _ARRIVED:
            del self._route[0]
        if not self._route:
            return twist(0.0, 0.0)
        goal = self._route[0]
        distance, towards = bearing((place.real, place.imag, yaw), goal.real, goal.imag)
        heading = best_heading(points, towards, min(distance, 2.5), _ROOM)
        ahead = float(free_distances(points, np.zeros(1), 0.5 * _ROOM)[0])
        speed = min(most, ahead) * max(math.cos(heading), 0.0)
        return twist(speed, max(-1.5, min(1.5, 2.0 * heading)))

    def _local(self, latitude: float, longitude: float) -> complex:
        return complex(*self._map(longitude, latitude))

"""Geometry that the example controllers share."""

import math
from typing import Any

import numpy as np

_HEADINGS = np.radians(np.arange(-90, 91, 3))


def planar_pose(odometry: Any) -> tuple[float, float, float]:
    """x, y and yaw."""
    p, q = odometry.pose.pose.position, odometry.pose.pose.orientation
    return p.x, p.y, math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y**2 + q.z**2))


def bearing(pose: tuple[float, float, float], x: float, y: float) -> tuple[float, float]:
    """The distance to a point, and its angle from straight ahead."""
    dx, dy = x - pose[0], y - pose[1]
    return math.hypot(dx, dy), math.remainder(math.atan2(dy, dx) - pose[2], math.tau)


def scan_points(scan: Any) -> np.ndarray:
    """The valid returns as (x, y) rows. One that is too close counts as the least range."""
    ranges = np.asarray(scan.ranges, float)
    ranges = np.where(ranges == -np.inf, scan.range_min, ranges)
    angles = scan.angle_min + scan.angle_increment * np.arange(len(ranges))
    valid = (ranges >= scan.range_min) & (ranges <= scan.range_max)
    return np.column_stack([np.cos(angles[valid]), np.sin(angles[valid])]) * ranges[valid, None]


def free_distances(points: np.ndarray, headings: np.ndarray, radius: float) -> np.ndarray:
    """How far a disc can go along each heading before it touches a point."""
    along = points @ np.array([np.cos(headings), np.sin(headings)])
    aside = points @ np.array([-np.sin(headings), np.cos(headings)])
    blocks = (along > 0) & (abs(aside) < radius)
    reach = along - np.sqrt(np.maximum(radius**2 - aside**2, 0))
    return np.where(blocks, reach, np.inf).min(axis=0, initial=np.inf).clip(0)


def best_heading(points: np.ndarray, wanted: float, horizon: float, radius: float) -> float:
    """The open heading nearest to the wanted one, with a slight liking for straight on."""
    free = np.minimum(free_distances(points, _HEADINGS, radius), horizon) / horizon
    return float(_HEADINGS[np.argmax(4 * free - abs(_HEADINGS - wanted) - 0.35 * abs(_HEADINGS))])


def twist(speed: float, turn: float) -> dict[str, Any]:
    return {"linear": {"x": speed}, "angular": {"z": turn}}

"""A range sensor's output as points, told apart by comparing it with the sensor's input."""

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.messages import LaserScan, Message, PointCloud2
from mr_sim_core.vision.clouds import points_of

Points = NDArray[np.float32]

MOST_POINTS = 20_000  # of each kind, for one sensor
_FILLED = 0.9998  # of range_max: from here up, a changed beam is a filled no-return


def split(message: Message, original: Message) -> tuple[Points, Points]:
    """The (N, 3) real and virtual returns, in the sensor's frame.

    Without an original, all are virtual.
    """
    with np.errstate(all="ignore"):
        points, valid = _points(message)
        real = np.zeros(len(points), bool)
        if type(original) is type(message):
            before = _points(original)[0][: len(points)]  # A cloud may have grown at its end.
            real[: len(before)] = (before == points[: len(before)]).all(axis=1)
            if isinstance(message, LaserScan):
                valid &= real | (message.ranges < _FILLED * message.range_max)
    return _thinned(points[valid & real]), _thinned(points[valid & ~real])


def _points(message: Message) -> tuple[Points, NDArray[np.bool_]]:
    """A point for each beam, and whether it is a return."""
    if isinstance(message, PointCloud2):
        cloud = points_of(message)
        points = np.stack([cloud[axis].ravel() for axis in "xyz"], axis=1).astype(np.float32)
        return points, np.asarray(np.isfinite(points).all(axis=1) & points.any(axis=1))
    if isinstance(message, LaserScan):
        ranges, low, high = message.ranges, message.range_min, message.range_max
        angles = message.angle_min + message.angle_increment * np.arange(len(ranges))
        valid = (ranges >= low) & (ranges <= high)
    else:
        ranges, angles = np.array([message.range]), np.zeros(1)
        valid = (ranges >= message.min_range) & (ranges < message.max_range)
    flat: list[NDArray[np.floating]] = [
        ranges * np.cos(angles),
        ranges * np.sin(angles),
        np.zeros(len(ranges)),
    ]
    points = np.stack(flat, axis=1).astype(np.float32)
    return points, valid & (ranges > 0) & np.isfinite(points).all(axis=1)


def _thinned(points: Points) -> Points:
    """An irrational stride keeps some of every ring of an organised cloud."""
    if len(points) <= MOST_POINTS:
        return points
    return points[(np.arange(MOST_POINTS) * 0.6180339887 % 1 * len(points)).astype(np.intp)]

"""Turns another sensor's view of the real world into depths for a camera's own pixels."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.kernels import FLOAT, INT, POSE, floats, kernel, reads, writes
from mr_sim_core.rays.vectors import Array, along, outward, pose_frame
from mr_sim_core.vision.lens import Lens
from mr_sim_core.vision.raster import project


def from_depth(metres: NDArray[Any], source: Lens, pose: Pose, target: Lens) -> NDArray[np.float32]:
    """``pose`` is the depth image's frame in the camera's. Each pixel covers its own area."""
    reach = 0.55 * max(target.fx / source.fx, target.fy / source.fy, 1.0)
    pose = Pose(-target.baseline) @ pose @ Pose(source.baseline)
    return _splatted(source.rays().reshape(3, -1), metres.ravel(), pose, target, reach)


def from_points(points: NDArray[Any], pose: Pose, target: Lens, gap: float) -> NDArray[np.float32]:
    """(3, N) points in a frame at ``pose``. Each covers a square that is ``gap`` radians wide."""
    import cv2

    depths = _splatted(points, np.empty(0), Pose(-target.baseline) @ pose, target, 0.5)
    across, down = (2 * math.ceil(gap * focal / 2) + 1 for focal in (target.fx, target.fy))
    return np.asarray(cv2.erode(depths, np.ones((down, across), np.uint8)))


def _splatted(points: Any, metres: Any, pose: Pose, lens: Lens, reach: float) -> Any:
    depths = np.full((lens.height, lens.width), np.inf, np.float32)
    given = np.ascontiguousarray(points, np.float64), np.ascontiguousarray(metres, np.float32)
    splat(*given, pose, lens.packed, reach, depths)
    return depths


@kernel(reads("f8", 2), reads("f4"), POSE, floats(14), FLOAT, writes("f4", 2))
def splat(
    points: Array, metres: Array, pose: Array, lens: Array, reach: float, depths: Array
) -> None:
    """Keeps the least z within ``reach`` pixels of each point, or of each ray taken to its z."""
    frame, (height, width) = pose_frame(pose), depths.shape
    for i in range(np.uint64(points.shape[1])):
        given = points[0, i], points[1, i], points[2, i]
        scale = metres[i] / given[2] if len(metres) else 1.0
        if not scale > 0:
            continue
        point = along(frame[3], outward(frame, given), scale)
        u, v = project(lens, point)
        if point[2] > 0 and abs(u) + abs(v) < 1e9:
            for y in range(max(math.ceil(v - reach), 0), min(math.floor(v + reach) + 1, height)):
                for x in range(max(math.ceil(u - reach), 0), min(math.floor(u + reach) + 1, width)):
                    at = np.uint64(y), np.uint64(x)
                    depths[at] = point[2] if point[2] < depths[at] else depths[at]


@kernel(writes("f4", 2), INT)
def fill_holes(metres: Array, widest: int) -> None:
    """Gives each run of up to ``widest`` unknown depths in a row the farther of its two ends."""
    for y in range(metres.shape[0]):
        known = -1
        for x in range(metres.shape[1]):
            if metres[y, x] > 0:
                if known >= 0 and x - known - 1 <= widest:
                    for hole in range(known + 1, x):
                        metres[y, hole] = max(metres[y, known], metres[y, x])
                known = x

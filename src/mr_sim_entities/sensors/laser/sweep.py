"""Casts a scan: from one pose, or rolling, with each beam from the pose at its own time."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from mr_sim_core.api import Failed, Hits, Pose, Rays, Sight, WorldView
from mr_sim_core.api.messages import LaserScan, nanoseconds

_LEG = 0.005  # seconds between the poses that are looked up; beams between them are interpolated
_LONGEST = 1.0  # seconds

Thin = Callable[[Sight, Hits, Rays, np.ndarray], None]  # Lets beams pass through faint bodies.


def fan(sight: Sight, scan: LaserScan, pose: Pose, limits: np.ndarray, thin: Thin) -> Hits:
    def rays(beams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.tile(pose.xyz, (len(beams), 1)), _flat(scan, beams) @ pose.matrix[:3, :3].T

    hits = sight.fan(pose, scan.angle_min, scan.angle_increment, limits)
    thin(sight, hits, rays, limits)
    return hits


def knots(scan: LaserScan, stamp: int) -> list[int]:
    """Evenly spaced stamps from the first beam's to the last's."""
    duration = scan.time_increment * max(len(scan.ranges) - 1, 0)
    if not abs(duration) <= _LONGEST:
        raise Failed("a rolling scan's time_increment is not plausible", f"{scan.time_increment} s")
    legs = math.ceil(abs(duration) / _LEG)
    return [stamp + nanoseconds(duration * k / legs) for k in range(legs + 1)] if legs else [stamp]


def sweep(
    world: WorldView,
    scan: LaserScan,
    stamps: list[int],
    poses: list[Pose],
    limits: np.ndarray,
    thin: Thin,
) -> Hits:
    """Casts the scan leg by leg. Moving bodies are where they were in the middle of each leg."""
    beams = np.arange(len(limits))
    along = beams / (len(beams) - 1) * (len(poses) - 1)
    legs = np.minimum(along.astype(int), len(poses) - 2)
    flat = _flat(scan, beams)
    ranges, bodies = np.empty(len(beams)), np.empty(len(beams), np.int32)
    for leg, (start, end) in enumerate(pairwise(pose.matrix for pose in poses)):
        mine = legs == leg
        share = (along[mine] - leg)[:, None]
        origins = start[:3, 3] + share * (end[:3, 3] - start[:3, 3])
        ways = (1 - share) * (flat[mine] @ start[:3, :3].T) + share * (flat[mine] @ end[:3, :3].T)
        ways /= np.linalg.norm(ways, axis=1, keepdims=True)
        sight = world.sight((stamps[leg] + stamps[leg + 1]) // 2)
        ranges[mine], bodies[mine] = _cast(sight, origins, ways, limits[mine], thin)
    return ranges, bodies


def _cast(
    sight: Sight, origins: np.ndarray, ways: np.ndarray, limits: np.ndarray, thin: Thin
) -> Hits:
    hits = sight.cast(origins, ways, limits)
    thin(sight, hits, lambda beams: (origins[beams], ways[beams]), limits)
    return hits


def _flat(scan: LaserScan, beams: np.ndarray) -> np.ndarray:
    """The beams' directions in the scanner's frame."""
    angles = scan.angle_min + beams * scan.angle_increment
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros(len(beams))])

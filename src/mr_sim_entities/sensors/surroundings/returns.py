"""Turns a scan, a depth image or a cloud into points on surfaces, with their normals."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Failed, Floats, Pose
from mr_sim_core.api.clouds import points_of, rays_of
from mr_sim_core.api.images import Lens, metres_of, unpack
from mr_sim_core.api.kernels import FLOAT, Array, kernel, reads, routine, writes
from mr_sim_core.api.messages import LaserScan, Message, PointCloud2

from .parameters import SurroundingsParameters

# What a ray's end is: a return, a point between two on one surface, the end of a ray that only
# clears, and the end of one that had no return.
MEASURED, BETWEEN, CLEARS, OPEN = range(4)
MOST_RAYS = 20_000  # that are taken from one message
_MOST_BETWEEN = 12
_STEEPEST = math.cos(math.radians(30))  # of a scan's plane
_RELIABLE = 0.95  # the share of its range within which a beam without a return clears
_NEIGHBOURS = 10


class Placed(NamedTuple):
    """A message, and all that must be known of the world to use it."""

    message: Message
    stamp: int
    pose: Pose
    lens: Lens | None
    boxes: Floats  # (B, 10): the pose and half extents of each part that is left out
    floor: float  # the z below which a return is the floor


class Returns(NamedTuple):
    """Rays from one point, along the world's axes. ``flat`` ones are for upright walls."""

    origin: Floats
    ends: NDArray[np.float32]  # (N, 6): from the origin, and then the surface's normal
    kinds: NDArray[np.uint8]
    flat: bool


def returns_of(placed: Placed, params: SurroundingsParameters, turn: int = 0) -> Returns:
    """``turn`` chooses which of a large message's rays are taken. Raises ``InputError``."""
    message, pose, size = placed.message, placed.pose, params.resolution
    reach, flat = params.max_range or (5.0 if placed.lens else 30.0), False
    if isinstance(message, LaserScan):
        (ends, kinds), flat = _of_scan(message, reach, size), True
    elif isinstance(message, PointCloud2):
        ends, kinds = _of_cloud(message, size, turn)
    else:
        assert placed.lens
        ends, kinds = _of_depths(message, placed.lens, turn)
    rows = np.column_stack([placed.boxes[:, :3] - pose.xyz, placed.boxes[:, 3:]])
    floor = placed.floor - pose.z if pose.z > placed.floor else -math.inf
    axes = np.ascontiguousarray(pose.matrix[:3, :3])
    _to_world(
        axes, rows, reach, -math.inf if flat and axes[2, 2] ** 2 > 0.9999 else floor, ends, kinds
    )
    return Returns(np.array(pose.xyz), ends, kinds, flat)


def check_level(pose: Pose) -> None:
    if abs(pose.rotate((0.0, 0.0, 1.0))[2]) < _STEEPEST:
        raise Failed("the scan's plane is more than 30° from level", "give its points as a cloud")


def load() -> None:
    _trace_scan.load()
    _to_world.load()


def _of_scan(scan: LaserScan, reach: float, size: float) -> tuple[Array, Array]:
    step = -(-len(scan.ranges) // MOST_RAYS) or 1
    ranges, spacing = scan.ranges[::step].astype(float), scan.angle_increment * step
    high = scan.range_max if scan.range_max > 0 else math.inf
    angles = scan.angle_min + spacing * np.arange(len(ranges))
    valid = (ranges > 0) & ~(ranges < scan.range_min) & (ranges < high)
    lengths = np.where(valid, ranges, np.where(ranges < 0, 0, min(_RELIABLE * high, reach)))
    points = np.column_stack([np.cos(angles) * lengths, np.sin(angles) * lengths])
    ends = np.zeros((len(ranges) + MOST_RAYS, 6), np.float32)
    kinds = np.zeros(len(ends), np.uint8)
    count = _trace_scan(points, valid, size, reach, ends, kinds)
    return ends[:count].copy(), kinds[:count].copy()


@routine
def _joined(points: Array, valid: Array, i: int, j: int, size: float) -> bool:
    """Whether two neighbouring returns lie on one surface: close, or in line with the next two."""
    if not (0 <= j < len(valid) and valid[j]):
        return False
    dx, dy = points[j, 0] - points[i, 0], points[j, 1] - points[i, 1]
    gap = math.hypot(dx, dy)
    if gap < 1.5 * size:
        return True
    across = abs(points[i, 0] * dy - points[i, 1] * dx) / math.hypot(points[i, 0], points[i, 1])
    if across < 0.05 * gap:  # Behind an edge, false returns line up along the beams.
        return False
    for k in (2 * i - j, 2 * j - i):
        if not (0 <= k < len(valid) and valid[k]):
            return False
        x, y = points[k, 0] - points[i, 0], points[k, 1] - points[i, 1]
        if abs(x * dy - y * dx) > 0.6 * size * gap:
            return False
    return gap < _MOST_BETWEEN * size


@routine
def _along(points: Array, valid: Array, i: int, way: int, size: float) -> int:
    """The return about a cell and a half along the same surface."""
    j = i
    while abs(j - i) < 64 and _joined(points, valid, j, j + way, size):
        j += way
        if math.hypot(points[j, 0] - points[i, 0], points[j, 1] - points[i, 1]) > 1.5 * size:
            break
    return j


@kernel(reads("f8", 2), reads(bool), FLOAT, FLOAT, writes("f4", 2), writes("u1"))
def _trace_scan(
    points: Array, valid: Array, size: float, reach: float, ends: Array, kinds: Array
) -> int:
    count = 0
    for i in range(len(valid)):
        x, y = points[i, 0], points[i, 1]
        if not valid[i]:
            # A lone beam without a return is a drop-out, and not open space.
            if 0 < i < len(valid) - 1 and not (valid[i - 1] or valid[i + 1]) and (x or y):
                ends[count, 0], ends[count, 1], kinds[count] = x, y, OPEN
                count += 1
            continue
        a, b = _along(points, valid, i, -1, size), _along(points, valid, i, 1, size)
        nx, ny = points[b, 1] - points[a, 1], points[a, 0] - points[b, 0]
        if math.hypot(nx, ny) < 0.5 * size:
            nx, ny = x, y
        scale = (-1.0 if nx * x + ny * y > 0 else 1.0) / math.hypot(nx, ny)
        dx = dy = 0.0
        parts = 1
        if b > i and math.hypot(x, y) < reach:
            dx, dy = points[i + 1, 0] - x, points[i + 1, 1] - y
            spare = len(kinds) - count - (len(valid) - i)
            parts += min(int(math.hypot(dx, dy) / (0.8 * size)), spare)
        for part in range(parts):
            ends[count, 0], ends[count, 1] = x + dx * part / parts, y + dy * part / parts
            ends[count, 3], ends[count, 4] = nx * scale, ny * scale
            kinds[count] = BETWEEN if part else MEASURED
            count += 1
    return count


def _of_depths(image: Message, lens: Lens, turn: int) -> tuple[Array, Array]:
    metres = metres_of(unpack(image))
    step = math.ceil(math.sqrt(metres.size / MOST_RAYS)) or 1
    row, column = divmod(turn * 7 % step**2, step)
    rays, depths = lens.rays()[:, row::step, column::step], metres[row::step, column::step]
    with np.errstate(all="ignore"):
        valid = (depths > 1e-3) & (rays[2] > 1e-3)
        ranges = np.where(valid, np.minimum(depths, 1e4) / rays[2], np.nan)
        points = (rays * ranges).astype(np.float32)
        points[0] += lens.baseline
        edged = np.pad(points, ((0, 0), (2, 2), (2, 2)), "edge")
        a, b = edged[:, 2:-2, 4:] - edged[:, 2:-2, :-4], edged[:, 4:, 2:-2] - edged[:, :-4, 2:-2]
        normals = np.array([b[i] * a[j] - b[j] * a[i] for i, j in ((1, 2), (2, 0), (0, 1))])
        normals /= np.sqrt(np.einsum("ijk,ijk->jk", normals, normals))
        facing = np.einsum("ijk,ijk->jk", normals, rays)
    # At a step in depth the normal is unknown. A short one towards the camera counts for little.
    normals = np.where(facing < -0.1, normals, -0.2 * rays)
    ends = np.vstack([points[:, valid], normals[:, valid]]).T
    return np.ascontiguousarray(ends, np.float32), np.zeros(len(ends), np.uint8)


def _of_cloud(cloud: PointCloud2, size: float, turn: int) -> tuple[Array, Array]:
    from scipy.spatial import cKDTree

    rays, ranges = rays_of(points_of(cloud))
    points = (rays * ranges).T[ranges < 1e4]
    points = points[turn % (step := -(-len(points) // (5 * MOST_RAYS)) or 1) :: step]
    cells = np.floor(points / (0.6 * size)).astype(np.int64)
    points = points[np.unique(cells @ (1 << 42, 1 << 21, 1), return_index=True)[1]]
    points = points[turn % (step := -(-len(points) // MOST_RAYS) or 1) :: step]
    normals = views = -points / np.linalg.norm(points, axis=1, keepdims=True)
    if len(points) > _NEIGHBOURS:
        near = points[cKDTree(points).query(points, _NEIGHBOURS)[1]]
        near -= near.mean(axis=1, keepdims=True)
        spread = near.transpose(0, 2, 1) @ near
        # One step of inverse iteration from the view's direction, which a lone ring thus keeps.
        spread += np.eye(3) * (0.02 * np.trace(spread, axis1=1, axis2=2) + 1e-12)[:, None, None]
        normals = np.linalg.solve(spread, views[..., None])[..., 0]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    ends = np.ascontiguousarray(np.hstack([points, normals]), np.float32)
    return ends, np.zeros(len(ends), np.uint8)


@routine
def _is_within(box: Array, x: float, y: float, z: float) -> bool:
    x, y, z = x - box[0], y - box[1], z - box[2]
    if max(abs(x), abs(y), abs(z)) > box[7] + box[8] + box[9]:
        return False
    i, j, k, w = -box[3], -box[4], -box[5], box[6]
    a, b, c = 2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)
    return (
        abs(x + w * a + j * c - k * b) <= box[7]
        and abs(y + w * b + k * a - i * c) <= box[8]
        and abs(z + w * c + i * b - j * a) <= box[9]
    )


@kernel(reads("f8", 2), reads("f8", 2), FLOAT, FLOAT, writes("f4", 2), writes("u1"))
def _to_world(
    axes: Array, boxes: Array, reach: float, floor: float, ends: Array, kinds: Array
) -> None:
    """Turns the rays, and marks those that end too far away, on the floor or in a box."""
    for i in range(len(ends)):
        for first in (0, 3):
            a, b, c = ends[i, first], ends[i, first + 1], ends[i, first + 2]
            for axis in range(3):
                ends[i, first + axis] = axes[axis, 0] * a + axes[axis, 1] * b + axes[axis, 2] * c
        x, y, z = ends[i, 0], ends[i, 1], ends[i, 2]
        if kinds[i] == OPEN:
            continue
        length = math.sqrt(x * x + y * y + z * z)
        if length > reach:
            for axis in range(3):
                ends[i, axis] *= reach / length
            kinds[i] = CLEARS
        elif z < floor:
            kinds[i] = CLEARS
        else:
            for box in range(len(boxes)):
                if _is_within(boxes[box], x, y, z):
                    kinds[i] = CLEARS

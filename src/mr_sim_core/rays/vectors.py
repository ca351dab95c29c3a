"""Vectors and frames as tuples, which kernels keep in registers.

A frame is its x, y and z axes and its origin, all given in its parent.
"""

import math
from typing import Any

import numpy as np

from mr_sim_core.geometry.pose import Vector
from mr_sim_core.kernels import inlined

Frame = tuple[Vector, Vector, Vector, Vector]
Array = Any  # What a kernel sees of a numpy array or of one of its records.


@inlined
def least(a: float, b: float) -> float:
    return a if a < b else b


@inlined
def most(a: float, b: float) -> float:
    return a if a > b else b


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def along(start: Vector, step: Vector, t: float) -> Vector:
    return start[0] + step[0] * t, start[1] + step[1] * t, start[2] + step[2] * t


@inlined
def triple(row: Array) -> Vector:
    return row[0], row[1], row[2]


@inlined
def row_of(table: Array, row: int, column: int) -> Vector:
    i = np.uint64(row)  # An unsigned index needs no test for wrapping.
    return table[i, column], table[i, column + 1], table[i, column + 2]


@inlined
def outward(frame: Frame, v: Vector) -> Vector:
    """A direction given in the frame, in its parent."""
    x, y, z, _ = frame
    return (
        x[0] * v[0] + y[0] * v[1] + z[0] * v[2],
        x[1] * v[0] + y[1] * v[1] + z[1] * v[2],
        x[2] * v[0] + y[2] * v[1] + z[2] * v[2],
    )


@inlined
def inward(frame: Frame, v: Vector) -> Vector:
    """A direction given in the parent, in the frame."""
    return dot(frame[0], v), dot(frame[1], v), dot(frame[2], v)


@inlined
def point_in(frame: Frame, point: Vector) -> Vector:
    """A point given in the parent, in the frame."""
    return inward(frame, minus(point, frame[3]))


@inlined
def frame_in(frame: Frame, other: Frame) -> Frame:
    """A frame with the same parent, in this frame."""
    x, y, z, origin = other
    return inward(frame, x), inward(frame, y), inward(frame, z), point_in(frame, origin)


@inlined
def pose_frame(pose: tuple[float, ...]) -> Frame:
    px, py, pz, x, y, z, w = pose
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)),
        (2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)),
        (2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)),
        (px, py, pz),
    )


@inlined
def body_frame(poses: Array, body: int) -> Frame:
    p, q = row_of(poses, body, 0), row_of(poses, body, 3)
    return pose_frame((p[0], p[1], p[2], q[0], q[1], q[2], poses[np.uint64(body), 6]))


@inlined
def part_frame(part: Array) -> Frame:
    """A part's frame in its body's."""
    m = part.axes
    x, y = (m[0, 0], m[1, 0], m[2, 0]), (m[0, 1], m[1, 1], m[2, 1])
    return x, y, (m[0, 2], m[1, 2], m[2, 2]), triple(part.position)


@inlined
def middle_of(part: Array, body: Frame) -> Vector:
    """The centre of a part's sphere in the world, given its body's frame."""
    return along(body[3], outward(body, triple(part.middle)), 1.0)


@inlined
def seen_from(part: Array, poses: Array, sensor: Frame) -> Frame:
    """A sensor's frame, given in the world, in a part's."""
    return frame_in(part_frame(part), frame_in(body_frame(poses, part.body), sensor))


@inlined
def extent(half: Vector, axis: Vector) -> float:
    """How far a box reaches from its centre along a unit axis."""
    return half[0] * abs(axis[0]) + half[1] * abs(axis[1]) + half[2] * abs(axis[2])


ANGLE_ERROR = 2e-4


@inlined
def rough_arctangent(a: float) -> float:
    """Of a number from -1 to 1, to within ``ANGLE_ERROR``."""
    s = a * a
    return a * (0.999214 + s * (-0.321175 + s * (0.146264 - s * 0.038986)))


@inlined
def rough_angle(y: float, x: float) -> float:
    """``atan2`` to within ``ANGLE_ERROR``, in a tenth of the time."""
    angle = rough_arctangent(least(abs(x), abs(y)) / most(most(abs(x), abs(y)), 1e-300))
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    angle = math.pi - angle if x < 0 else angle
    return -angle if y < 0 else angle

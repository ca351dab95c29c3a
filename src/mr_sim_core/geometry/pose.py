"""Rigid transforms on plain floats, which for one pose are several times faster than numpy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = tuple[float, float, float]
Floats = NDArray[np.float64]
_new: Any = tuple.__new__  # It takes half the time of calling a named tuple's class.


class Pose(NamedTuple):
    """A position in metres and a unit quaternion. ``a @ b`` is b, given in a, in a's parent."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    qx: float = 0.0
    qy: float = 0.0
    qz: float = 0.0
    qw: float = 1.0

    @classmethod
    def from_rpy(cls, xyz: Sequence[float] = (0, 0, 0), rpy: Sequence[float] = (0, 0, 0)) -> Pose:
        """Roll, pitch and yaw are radians about the fixed x, y and z axes, as in URDF."""
        cr, sr = math.cos(rpy[0] / 2), math.sin(rpy[0] / 2)
        cp, sp = math.cos(rpy[1] / 2), math.sin(rpy[1] / 2)
        cy, sy = math.cos(rpy[2] / 2), math.sin(rpy[2] / 2)
        return cls(
            float(xyz[0]),
            float(xyz[1]),
            float(xyz[2]),
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        )

    @classmethod
    def from_rotation_vector(cls, xyz: Sequence[float], turn: Sequence[float]) -> Pose:
        """``turn`` is an axis whose length is the angle in radians."""
        angle = math.hypot(*turn)
        k = math.sin(angle / 2) / angle if angle > 1e-12 else 0.5
        x, y, z = xyz
        return cls(x, y, z, turn[0] * k, turn[1] * k, turn[2] * k, math.cos(angle / 2))

    def moved_to(self, xyz: Sequence[float]) -> Pose:
        """The same orientation at another position."""
        return Pose(xyz[0], xyz[1], xyz[2], self[3], self[4], self[5], self[6])

    @property
    def xyz(self) -> Vector:
        return self[0], self[1], self[2]

    @property
    def rpy(self) -> Vector:
        _, _, _, x, y, z, w = self
        sine = 2 * (w * y - z * x)
        if abs(sine) > 1 - 1e-14:  # Roll and yaw turn about one axis here: give it all to yaw.
            return 0.0, math.copysign(math.pi / 2, sine), 2 * math.atan2(z, w)
        roll = math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
        return roll, math.asin(sine), math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))

    @property
    def rotation_vector(self) -> Vector:
        """The shortest turn to this orientation, as an axis whose length is the angle."""
        _, _, _, x, y, z, w = self
        sine = math.sqrt(x * x + y * y + z * z)
        k = math.copysign(2 * math.atan2(sine, abs(w)) / sine if sine > 1e-12 else 2.0, w)
        return x * k, y * k, z * k

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The 4x4 homogeneous matrix."""
        px, py, pz, x, y, z, w = self
        return np.array(
            [
                [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), px],
                [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), py],
                [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), pz],
                [0.0, 0.0, 0.0, 1.0],
            ]
        )

    def rotate(self, vector: Sequence[float]) -> Vector:
        """A direction given in this frame, in the parent's."""
        _, _, _, x, y, z, w = self
        a, b, c = vector
        i, j, k = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
        return a + w * i + y * k - z * j, b + w * j + z * i - x * k, c + w * k + x * j - y * i

    def apply(self, point: Sequence[float]) -> Vector:
        """A point given in this frame, in the parent's."""
        a, b, c = self.rotate(point)
        return self[0] + a, self[1] + b, self[2] + c

    def apply_rows(self, points: NDArray[Any]) -> NDArray[np.float64]:
        """The same for an array of points, with x, y and z along its last axis."""
        return points @ self.matrix[:3, :3].T + self.xyz

    def inverse(self) -> Pose:
        px, py, pz, x, y, z, w = self
        i, j, k = 2 * (z * py - y * pz), 2 * (x * pz - z * px), 2 * (y * px - x * py)
        a, b, c = px + w * i - y * k + z * j, py + w * j - z * i + x * k, pz + w * k - x * j + y * i
        return _new(Pose, (-a, -b, -c, -x, -y, -z, w))

    def __matmul__(self, other: Pose) -> Pose:
        px, py, pz, x, y, z, w = self
        a, b, c, ox, oy, oz, ow = other
        i, j, k = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
        composed = (
            px + a + w * i + y * k - z * j,
            py + b + w * j + z * i - x * k,
            pz + c + w * k + x * j - y * i,
            w * ox + x * ow + y * oz - z * oy,
            w * oy - x * oz + y * ow + z * ox,
            w * oz + x * oy - y * ox + z * ow,
            w * ow - x * ox - y * oy - z * oz,
        )
        return _new(Pose, composed)

    def towards(self, other: Pose, fraction: float) -> Pose:
        """Interpolates along the line and the shortest turn. A fraction above 1 extrapolates."""
        px, py, pz, x, y, z, w = self
        a, b, c, ox, oy, oz, ow = other
        dot = x * ox + y * oy + z * oz + w * ow
        first, second = 1 - fraction, fraction
        if abs(dot) < 1 - 1e-12:
            angle = math.acos(abs(dot))
            first, second = math.sin(first * angle), math.sin(second * angle)
        if dot < 0:
            second = -second
        x, y = first * x + second * ox, first * y + second * oy
        z, w = first * z + second * oz, first * w + second * ow
        norm = math.sqrt(x * x + y * y + z * z + w * w)
        return Pose(
            px + (a - px) * fraction,
            py + (b - py) * fraction,
            pz + (c - pz) * fraction,
            x / norm,
            y / norm,
            z / norm,
            w / norm,
        )


IDENTITY = Pose()


class Velocity(NamedTuple):
    """Metres and radians per second, along the axes of the frame that the pose is given in."""

    linear: Vector = (0.0, 0.0, 0.0)
    angular: Vector = (0.0, 0.0, 0.0)

    @classmethod
    def between(cls, before: Pose, after: Pose, seconds: float) -> Velocity:
        a, b, c = (after @ before.inverse()).rotation_vector
        x, y, z = after[0] - before[0], after[1] - before[1], after[2] - before[2]
        return cls((x / seconds, y / seconds, z / seconds), (a / seconds, b / seconds, c / seconds))

    def at(self, offset: Sequence[float]) -> Velocity:
        """The velocity of a point of the same body, ``offset`` away."""
        (a, b, c), (p, q, r), (x, y, z) = self.linear, self.angular, offset
        return Velocity((a + q * z - r * y, b + r * x - p * z, c + p * y - q * x), self.angular)

    def rotated(self, by: Pose) -> Velocity:
        return _new(Velocity, (by.rotate(self[0]), by.rotate(self[1])))


AT_REST = Velocity()

"""Arithmetic on arrays of unit quaternions, each x y z w."""

import numpy as np

from mr_sim.analysis.trajectory import Floats, interpolate, norms


def inverse(q: Floats) -> Floats:
    return q * (-1.0, -1.0, -1.0, 1.0)


def multiply(a: Floats, b: Floats) -> Floats:
    (x, y, z, w), (i, j, k, r) = a.T, b.T
    return np.stack(
        [
            w * i + x * r + y * k - z * j,
            w * j - x * k + y * r + z * i,
            w * k + x * j - y * i + z * r,
            w * r - x * i - y * j - z * k,
        ],
        axis=-1,
    )


def rotate(q: Floats, vectors: Floats) -> Floats:
    twice = 2 * np.cross(q[..., :3], vectors)
    return vectors + q[..., 3:] * twice + np.cross(q[..., :3], twice)


def angles(q: Floats) -> Floats:
    """How far each one turns, from 0 to pi."""
    return 2 * np.arctan2(norms(q[:, :3]), np.abs(q[:, 3]))


def from_rpy(roll: Floats, pitch: Floats, yaw: Floats) -> Floats:
    """Turns about the fixed axes x, y and z, in that order, as in URDF."""
    turns = np.zeros((3, len(yaw), 4))
    for axis, angle in enumerate((roll, pitch, yaw)):
        turns[axis, :, axis], turns[axis, :, 3] = np.sin(angle / 2), np.cos(angle / 2)
    return multiply(turns[2], multiply(turns[1], turns[0]))


def from_matrices(matrices: Floats) -> Floats:
    """Each row of the table below is the quaternion times one of its parts. The largest is used."""
    (a, b, c), (d, e, f), (g, h, i) = matrices.transpose(1, 2, 0)
    table = np.array(
        [
            [1 + a - e - i, b + d, c + g, h - f],
            [b + d, 1 - a + e - i, f + h, c - g],
            [c + g, f + h, 1 - a - e + i, d - b],
            [h - f, c - g, d - b, 1 + a + e + i],
        ]
    )
    rows = table[np.einsum("kkn->kn", table).argmax(axis=0), :, np.arange(len(matrices))]
    return rows / norms(rows)[:, None]


def blend(at: Floats, times: Floats, q: Floats) -> Floats:
    """Orientations between samples, the short way round."""
    flips = np.where(np.einsum("ij,ij->i", q[1:], q[:-1]) < 0, -1.0, 1.0)
    mixed = interpolate(at, times, q * np.cumprod([1.0, *flips])[:, None])
    return mixed / norms(mixed)[:, None]

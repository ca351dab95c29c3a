"""Compiled operations on arrays of poses, each row x y z qx qy qz qw."""

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import Floats
from mr_sim_core.kernels import FLOAT, inlined, kernel, reads, writes

Rows = NDArray[np.int64]
Flags = NDArray[np.bool_]


@inlined
def compose(outer: Floats, inner: Floats, out: Floats) -> None:
    x, y, z, w = outer[3], outer[4], outer[5], outer[6]
    a, b, c, ox, oy, oz, ow = inner[0], inner[1], inner[2], inner[3], inner[4], inner[5], inner[6]
    i, j, k = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    out[0] = outer[0] + a + w * i + y * k - z * j
    out[1] = outer[1] + b + w * j + z * i - x * k
    out[2] = outer[2] + c + w * k + x * j - y * i
    out[3] = w * ox + x * ow + y * oz - z * oy
    out[4] = w * oy - x * oz + y * ow + z * ox
    out[5] = w * oz + x * oy - y * ox + z * ow
    out[6] = w * ow - x * ox - y * oy - z * oz


@kernel(reads(float, 2), reads(float, 2), FLOAT, reads(np.int64), writes(float, 2))
def blend(before: Floats, after: Floats, fraction: float, rows: Rows, out: Floats) -> None:
    """Writes poses between two close states into ``out[rows]``."""
    for n in range(len(rows)):
        a, b, pose = before[n], after[n], out[rows[n]]
        sign = 1.0 if a[3] * b[3] + a[4] * b[4] + a[5] * b[5] + a[6] * b[6] >= 0 else -1.0
        for k in range(7):
            pose[k] = a[k] + ((b[k] if k < 3 else sign * b[k]) - a[k]) * fraction
        norm = np.sqrt(pose[3] ** 2 + pose[4] ** 2 + pose[5] ** 2 + pose[6] ** 2)
        for k in range(3, 7):
            pose[k] /= norm


@kernel(reads(np.int64), reads(np.int64), reads(float, 2), writes(float, 2), writes(bool))
def descend(order: Rows, parents: Rows, local: Floats, poses: Floats, present: Flags) -> None:
    """World poses of the rows in ``order``, parents first. A parent of -1 is the world."""
    for row in order:
        parent = parents[row]
        if parent < 0:
            for k in range(7):
                poses[row, k] = local[row, k]
        else:
            compose(poses[parent], local[row], poses[row])
            present[row] = present[row] and present[parent]

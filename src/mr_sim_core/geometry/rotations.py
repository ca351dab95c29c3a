"""Many rotations at once, as rows of unit quaternions x y z w.

scipy's Rotation takes longer to import than a whole comparison takes to run.
"""

import numpy as np

from mr_sim_core.geometry.pose import Floats, Pose


def as_pose(quaternions: Floats, xyz: Floats | None = None) -> Pose:
    """A Pose whose fields are columns, so that ``@``, ``inverse`` and ``rotate`` do every row."""
    return Pose(*((0.0, 0.0, 0.0) if xyz is None else xyz.T), *quaternions.T)


def from_rpy(rpy: Floats) -> Floats:
    """Turns about the fixed axes x, y and z, in that order, as in URDF."""
    (sr, sp, sy), (cr, cp, cy) = np.sin(rpy.T / 2), np.cos(rpy.T / 2)
    return np.column_stack((Pose(qz=sy, qw=cy) @ Pose(qy=sp, qw=cp) @ Pose(qx=sr, qw=cr))[3:])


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
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)

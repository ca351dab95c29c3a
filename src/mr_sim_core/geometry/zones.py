"""Zones: regions that nothing sees or touches, and that rules and events refer to."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import Pose, Vector
from mr_sim_core.geometry.solids import Solid


def contains(region: Sequence[Solid], pose: Pose, point: Vector) -> bool:
    """Whether a point of the world is in or on a region whose entity is at ``pose``."""
    return bool(contains_each(region, pose, np.array([point]))[0])


def contains_each(region: Sequence[Solid], pose: Pose, points: np.ndarray) -> NDArray[np.bool_]:
    inside = np.zeros(len(points), bool)
    for solid in region:
        matrix = (pose @ solid.pose).matrix
        x, y, z = abs((points - matrix[:3, 3]) @ matrix[:3, :3]).T
        a, b, c = (half + 1e-9 for half in solid.half)
        if solid.kind == "box":
            inside |= (x <= a) & (y <= b) & (z <= c)
        elif solid.kind == "cylinder":
            inside |= (np.hypot(x, y) <= a) & (z <= c)
        else:
            inside |= (
                x * x + y * y + (np.maximum(z - c, 0) if solid.kind == "capsule" else z) ** 2
                <= a * a
            )
    return inside

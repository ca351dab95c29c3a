"""Zones: regions that nothing sees or touches, and that rules and events refer to."""

import math
from collections.abc import Sequence

from mr_sim_core.pose import Pose, Vector
from mr_sim_core.solids import Solid


def contains(region: Sequence[Solid], pose: Pose, point: Vector) -> bool:
    """Whether a point of the world is in or on a region whose entity is at ``pose``."""
    return any(_inside(solid, (pose @ solid.pose).inverse().apply(point)) for solid in region)


def _inside(solid: Solid, point: Vector) -> bool:
    (x, y, z), (a, b, c) = map(abs, point), (half + 1e-9 for half in solid.half)
    if solid.kind == "box":
        return x <= a and y <= b and z <= c
    if solid.kind == "cylinder":
        return math.hypot(x, y) <= a and z <= c
    return math.hypot(x, y, max(z - c, 0) if solid.kind == "capsule" else z) <= a

"""Finds where a scene would have a real robot rest on something that is not there."""

from collections.abc import Iterator

import numpy as np

from mr_sim_core.geometry.pose import Floats, Pose
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene

_FLUSH = 0.02  # metres; a top this near the real floor is a picture on it
_MOST_NAMED = 5


def virtual_supports(scene: Scene) -> Iterator[str]:
    """A warning for each real robot whose first support, straight down, is virtual."""
    robots = [e for e in scene.entities if e.real and e.followed and e.assembly is e]
    bodies = [(e, box) for e in scene.entities for box in boxes(e)] if robots else []
    for robot in robots:
        (x, y, _), underside = _rest(robot).xyz, heights(robot)[0]
        highest, support = _FLUSH if scene.world.ground else -np.inf, None
        for entity, (low, high) in sorted(bodies, key=lambda body: not body[0].real):
            below = low[0] <= x <= high[0] and low[1] <= y <= high[1]
            if below and highest < high[2] <= underside + _FLUSH and _stays(entity, robot):
                highest, support = high[2] + (_FLUSH if entity.real else 0), entity
        if support and not support.real:
            yield (
                f"{robot.path}: the real robot would rest on '{support.path}', which is virtual "
                "and cannot carry it. Put something real there, and make that entity real"
            )


def platforms(scene: Scene, robot: Entity) -> list[str]:
    """Virtual bodies that look like places to land: flat, raised, and wider than the robot."""
    own = [box for part in robot.subtree() for box in boxes(part)]
    width = max((float((high - low)[:2].max()) for low, high in own), default=0.0)
    names = {
        f"'{entity.path}'": None
        for entity in scene.entities
        if not entity.real and entity.assembly is not robot.assembly
        for solid, (low, high) in zip(entity.solids, boxes(entity), strict=True)
        if solid.kind in ("box", "cylinder") and high[2] > _FLUSH
        if (high - low)[:2].min() >= max(width, (high - low)[2])
    }
    return list(names)[:_MOST_NAMED]


def heights(entity: Entity) -> tuple[float, float]:
    """The lowest and highest z of a subtree's shapes or zones, where the scene puts them."""
    found = [box for part in entity.subtree() for box in boxes(part, zone=part is entity)]
    if not found:
        return _rest(entity).z, _rest(entity).z
    return float(min(low[2] for low, _ in found)), float(max(high[2] for _, high in found))


def _stays(entity: Entity, robot: Entity) -> bool:
    return entity.assembly is not robot and not any(above.followed for above in entity.lineage)


def _rest(entity: Entity) -> Pose:
    return _rest(entity.parent) @ entity.pose if entity.parent else entity.pose


def boxes(entity: Entity, zone: bool = False) -> list[tuple[Floats, Floats]]:
    """The corners of a box along the world's axes round each of an entity's solids."""
    found = []
    for solid in entity.region if zone and entity.region else entity.solids:
        (centre, half), matrix = solid.bounds(), (_rest(entity) @ solid.pose).matrix
        middle, extent = matrix[:3, :3] @ centre + matrix[:3, 3], abs(matrix[:3, :3]) @ half
        found.append((middle - extent, middle + extent))
    return found

"""What a crowd must keep clear of, in the crowd's own frame."""

import math
from contextlib import suppress
from functools import reduce

import numpy as np

from mr_sim_core.api import IDENTITY, Entity, Failed, Pose, Scene, Solid, WorldHandle
from mr_sim_entities.movers.limbs import standing

from .floor import HEAD, Obstacle

Disc = tuple[float, ...]  # the columns that steering takes


class CrowdObstacles:
    """Fixed solids go into the floor. Each other body that moves is a disc."""

    def __init__(self, scene: Scene, crowd: Entity, members: list[Entity]) -> None:
        self.inward = _rest(crowd).inverse()
        inside = {part for member in members for part in member.subtree()}
        others = [entity for entity in scene.entities if entity.solids and entity not in inside]
        moving = {e for e in others if any(a.mobile_itself for a in e.lineage if a is not crowd)}
        self.obstacles = tuple(
            Obstacle(solid.kind, solid.half, self.inward @ _rest(entity) @ solid.pose, solid.mesh)
            for entity in others
            for solid in entity.solids
            if entity not in moving and solid.kind != "plane"
        )
        self._movers = [
            (e.path, *_disc(e.solids)) for e in others if e in moving and not e.spec.swing
        ]

    def discs(self, world: WorldHandle) -> list[Disc]:
        """Those that are in the world and not overhead."""
        found: list[Disc] = []
        for path, centre, radius, depth in self._movers:
            with suppress(Failed):
                x, y, z = (self.inward @ world.pose(path)).apply(centre)
                if -depth < z < HEAD + depth:
                    vx, vy, _ = self.inward.rotate(world.velocity(path).linear)
                    found.append((x, y, vx, vy, radius, 0.0))
        return found


def girth(walker: Entity) -> float:
    """The radius about its origin that holds all its parts, as they stand."""
    reach = [0.05]
    for part in walker.subtree():
        pose = _rest(walker).inverse() @ _rest(part)
        reach += [_reach(solid, pose, (0.0, 0.0)) for solid in part.solids]
    return max(reach)


def _rest(entity: Entity) -> Pose:
    return reduce(lambda pose, part: standing(part) @ pose, entity.lineage, IDENTITY)


def _corners(solid: Solid, pose: Pose) -> np.ndarray:
    return (pose @ solid.pose).apply_rows(solid.corners())


def _reach(solid: Solid, pose: Pose, middle: tuple[float, float]) -> float:
    """How far a solid reaches from an upright line."""
    if solid.kind in ("box", "mesh"):
        return float(np.linalg.norm(_corners(solid, pose)[:, :2] - middle, axis=1).max())
    length = 0.0 if solid.kind == "sphere" else solid.half[2]
    ends = ((pose @ solid.pose).apply((0, 0, z)) for z in (-length, length))
    return max(math.dist(end[:2], middle) for end in ends) + solid.half[0]


def _disc(solids: list[Solid]) -> tuple[list[float], float, float]:
    """The middle of some solids, their radius about it, and half their height."""
    corners = np.vstack([_corners(solid, IDENTITY) for solid in solids])
    x, y, z = ((corners.min(axis=0) + corners.max(axis=0)) / 2).tolist()
    radius = max(_reach(solid, IDENTITY, (x, y)) for solid in solids)
    return [x, y, z], radius, float(np.ptp(corners[:, 2])) / 2

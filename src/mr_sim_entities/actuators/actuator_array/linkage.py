"""The joints that one actuator array drives, and where they put their links."""

import math
from collections.abc import Callable, Collection, Mapping
from itertools import product
from typing import NamedTuple

from mr_sim_core.api import IDENTITY, Entity, Joint, Pose, Vector


class Moved(NamedTuple):
    link: Entity
    joint: Joint
    parent: Entity
    above: str | None  # the nearest link above it that the same array moves
    offset: Pose | None  # of its parent in that link, unless other joints lie between


class Linkage:
    """Positions are by joint name. A joint that mimics another is never among them."""

    def __init__(self, entity: Entity, names: Collection[str]) -> None:
        self.entity, self.names = entity, list(names)
        self.moved: list[Moved] = []
        self.joints: dict[str, Joint] = {}
        for link in entity.links.values():
            joint = link.link and link.link.joint
            if joint and joint.moves and joint.leader in names and link.parent:
                self.moved.append(Moved(link, joint, link.parent, *self._anchor(link.parent)))
                self.joints[joint.name] = joint
        self._levers = [_lever(moved.link, moved.joint) for moved in self.moved]

    def driven_by(self, names: Collection[str]) -> list[Entity]:
        return [moved.link for moved in self.moved if moved.joint.leader in names]

    def sweeps(self, longer: float = 0.0) -> dict[str, float]:
        """By joint, the most metres that any point moves per unit, with a load so much longer."""
        found = dict.fromkeys(self.names, 0.0)
        for (_, joint, *_), lever in zip(self.moved, self._levers, strict=True):
            reach = 1.0 if joint.kind == "prismatic" else lever + longer
            found[joint.leader] += reach * abs(joint.mimic.multiplier if joint.mimic else 1.0)
        return found

    def placer(
        self, pose_of: Callable[[str], Pose]
    ) -> Callable[[Mapping[str, float]], dict[str, Pose]]:
        """Gives the moved links' poses in the world, with all else where ``pose_of`` has it."""
        offsets = []
        for _, _, parent, above, offset in self.moved:
            if offset is None:
                offset = pose_of(parent.path)
                offset = pose_of(above).inverse() @ offset if above else offset
            offsets.append(offset)

        def place(positions: Mapping[str, float]) -> dict[str, Pose]:
            poses: dict[str, Pose] = {}
            for (link, joint, _, above, _), offset in zip(self.moved, offsets, strict=True):
                base = poses[above] @ offset if above else offset
                poses[link.path] = base @ joint.pose(joint.position(positions))
            return poses

        return place

    def _anchor(self, parent: Entity) -> tuple[str | None, Pose | None]:
        offset: Pose | None = IDENTITY
        for entity in parent.lineage:
            if any(entity is moved.link for moved in self.moved):
                return entity.path, offset
            offset = None if offset is None or entity.mobile_itself else entity.pose @ offset
        return None, None


def radius(entity: Entity) -> float:
    """The farthest that anything it carries can be from its origin."""
    own = (math.hypot(*corner) for corner in _corners(entity, IDENTITY))
    further = (math.hypot(*c.pose.xyz) + _travel(c) + radius(c) for c in entity.children)
    return max([0.0, *own, *further])


def _lever(link: Entity, joint: Joint) -> float:
    """The farthest that anything which a joint turns can be from its axis."""
    if any(part.mobile_itself for part in link.subtree() if part is not link):
        return radius(link)
    corners = _rigid_corners(link, IDENTITY)
    along = [sum(a * b for a, b in zip(corner, joint.axis, strict=True)) for corner in corners]
    squares = (math.hypot(*corner) ** 2 - a * a for corner, a in zip(corners, along, strict=True))
    return math.sqrt(max([0.0, *squares]))


def _travel(entity: Entity) -> float:
    joint = entity.link and entity.link.joint
    return min(joint.upper - joint.lower, 10.0) if joint and joint.kind == "prismatic" else 0.0


def _rigid_corners(entity: Entity, pose: Pose) -> list[Vector]:
    further = (c for child in entity.children for c in _rigid_corners(child, pose @ child.pose))
    return [*_corners(entity, pose), *further]


def _corners(entity: Entity, pose: Pose) -> list[Vector]:
    """Of the boxes round its solids."""
    corners = []
    for solid in entity.solids:
        (centre, half), placed = solid.bounds(), pose @ solid.pose
        corners += [placed.apply((centre + half * s).tolist()) for s in product((-1, 1), repeat=3)]
    return corners

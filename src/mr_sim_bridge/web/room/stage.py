"""All that a room needs to know of its world's scene, worked out once for each version of it."""

import json
from collections.abc import Mapping, Sequence

from mr_sim_bridge.web.room import outlines, scenery
from mr_sim_bridge.web.room.robots import DrivenRobot, kind_of, within
from mr_sim_bridge.web.room.walls import Disc, Walls
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.room import RoomSpec
from mr_sim_core.scene.tree import Scene

Poses = Mapping[str, Sequence[float]]
"""By path, of what has moved and is placed, as the world's ``poses`` command gives them."""

_WIDEST_MOVER = 1.5  # metres of radius; a disc would misjudge anything larger


class Stage:
    """A body's row is its number on the page."""

    def __init__(self, scene: Scene, robots: dict[str, DrivenRobot]) -> None:
        self.spec, self.robots = scene.spec.room or RoomSpec(), robots
        entities = scene.entities[:-1]
        self.kinds = {entity.path: kind for entity in entities if (kind := kind_of(entity))}
        self.kinds |= dict.fromkeys(robots.keys() - self.kinds.keys(), "robot")
        drawn = [entity for entity in entities if entity.solids or entity.path in self.kinds]
        self.rows = {entity.path: row for row, entity in enumerate(drawn)}
        self._rest = {e.path: within(e, None) for e in drawn if e.robot is None}
        self._fixed = [e for e in drawn if not any(map(_moves, e.lineage))]
        sizes = {path: _size(scene[path]) for path in self.kinds}
        self._movers = {path: size for path, size in sizes.items() if 0 < size < _WIDEST_MOVER}
        self.assets: dict[str, bytes] = {}
        bodies = [
            {"shapes": scenery.shapes(entity, self.assets)}
            | {"pose": (rest := self._rest.get(entity.path)) and scenery.rounded(rest)}
            | {"shadow": round(self._movers.get(entity.path, 0.0), 3)}
            for entity in drawn
        ]
        light = list(scene.world.light.direction)
        self.text = json.dumps({"type": "scene", "bodies": bodies, "light": light})
        self._walls, self._placed = Walls(), list[Pose]()

    def pose(self, path: str, poses: Poses) -> Pose | None:
        """None for something that follows a source which has not placed it."""
        return Pose(*poses[path]) if path in poses else self._rest.get(path)

    def walls(self, poses: Poses) -> Walls:
        """The same object for as long as no fixed body is moved."""
        placed = [self.pose(entity.path, poses) or Pose() for entity in self._fixed]
        if placed != self._placed:
            solid: list[outlines.Edges] = []
            hollow: list[outlines.Edges] = []
            for entity, pose in zip(self._fixed, placed, strict=True):
                for each in entity.solids:
                    (hollow if each.mesh else solid).append(outlines.outline(each, pose))
            self._walls, self._placed = Walls(solid, hollow), placed
        discs: list[Disc] = [
            (where.x, where.y, size)
            for path, size in self._movers.items()
            if (where := self.pose(path, poses)) and where.z < outlines.CROWN
        ]
        self._walls.discs = discs
        return self._walls


def _moves(entity: Entity) -> bool:
    """A crowd's walkers have no behaviour of their own, so they are known by their class."""
    return entity.mobile_itself or kind_of(entity) is not None


def _size(entity: Entity) -> float:
    parts = ((solid, within(part, entity)) for part in entity.subtree() for solid in part.solids)
    return max((outlines.reach(solid, pose) for solid, pose in parts), default=0.0)

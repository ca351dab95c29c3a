"""Closest points between bodies, from a collision-only PyBullet client."""

from collections.abc import Iterable, Sequence

import numpy as np

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.pose_arrays import Rows
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.interaction import Contact
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.kinematics import Arrangement
from mr_sim_core.world.physics.broad_phase import enclose, pair_up
from mr_sim_core.world.physics.bullet import MESH_MARGIN, Bullet


def is_fixed(entity: Entity) -> bool:
    """Whether nothing moves it. Only then does a mesh collide as it is, and not as its hull."""
    return not any(above.mobile_itself for above in entity.lineage)


def _unpadded(entity: Entity, solid: Solid, other: Solid) -> bool:
    """Bullet tests a sphere against the triangles of a fixed mesh without a margin."""
    return other.kind == "sphere" and solid.mesh is not None and is_fixed(entity)


class Proximity:
    """Each solid but the ground is a *piece*. It enters PyBullet once something comes near."""

    def __init__(self, scene: Scene, bullet: Bullet | None = None) -> None:
        self._bullet = bullet or Bullet()  # Made at the first contact, it would stall the loop.
        self._pieces = [
            (e, s) for e in scene.entities for s in e.solids + e.region if s.kind != "plane"
        ]
        self._solid = np.array([not entity.region for entity in scene.entities])
        self._zoned = not self._solid.all()
        self._owners = np.array([entity.index for entity, _ in self._pieces], np.int64)
        self._groups = np.array([entity.assembly.index for entity, _ in self._pieces], np.int64)
        self._local = np.zeros((len(self._pieces), 10))
        for row, (_, solid) in zip(self._local, self._pieces, strict=True):
            centre, half = solid.bounds()
            row[:] = (*(solid.pose @ Pose(*centre)), *half)
        self._boxes = np.zeros((len(self._pieces), 7))
        self._pairs = np.zeros((256, 2), np.int64)
        self._bodies: dict[int, tuple[list[int], list[float]]] = {}
        self._mobile: Rows | None = None
        self._moving = self._owners[:0]
        enclose.load()
        pair_up.load()

    def clear(self) -> None:
        """Takes its bodies out of a client that another scene goes on to use."""
        for bodies, _ in self._bodies.values():
            for body in bodies:
                self._bullet.removeBody(body)
        self._bodies = {}

    def pieces(self, entities: Iterable[Entity]) -> Rows:
        """The pieces of these entities, to give to ``near``."""
        return np.flatnonzero(np.isin(self._owners, [entity.index for entity in entities]))

    def near(
        self, mine: Rows, where: Arrangement, within: float, zones: Sequence[int] = ()
    ) -> list[Contact]:
        """Contacts between ``mine`` and the pieces of other assemblies, up to ``within`` metres.

        Of the zones, only those whose indices are given count.
        """
        moved = self._moving
        if where.mobile is not self._mobile:
            self._mobile, moved = where.mobile, np.arange(len(self._pieces))
            self._moving = np.flatnonzero(np.isin(self._owners, where.mobile))
        enclose(moved, self._owners, self._local, where.poses, self._boxes)
        present = where.present
        if self._zoned:
            present = present & self._solid
            present[list(zones)] = where.present[list(zones)]
        given = (mine, self._owners, self._groups, self._boxes, present, float(within))
        while (count := pair_up(*given, self._pairs)) > len(self._pairs):
            self._pairs = np.zeros((2 * count, 2), np.int64)
        if not count:
            return []
        return [
            c for a, b in self._pairs[:count].tolist() for c in self._closest(a, b, where, within)
        ]

    def _closest(self, a: int, b: int, where: Arrangement, within: float) -> list[Contact]:
        (mine, my_solid), (other, solid) = self._pieces[a], self._pieces[b]
        theirs = MESH_MARGIN if solid.mesh else 0.0
        padding = theirs + (MESH_MARGIN if my_solid.mesh else 0.0)
        if _unpadded(mine, my_solid, solid) or _unpadded(other, solid, my_solid):
            theirs = padding = 0.0
        contacts = []
        for first in self._place(a, where):
            for second in self._place(b, where):
                for found in self._bullet.getClosestPoints(first, second, within):
                    (x, y, z), (i, j, k), gap = found[6], found[7], found[8] + padding
                    point = (x - i * theirs, y - j * theirs, z - k * theirs)
                    if gap <= within:
                        contacts.append(Contact(mine.path, other.path, point, (i, j, k), gap))
        return contacts

    def _place(self, piece: int, where: Arrangement) -> list[int]:
        entity, solid = self._pieces[piece]
        wanted = where.poses[entity.index].tolist()
        bodies, placed = self._bodies.get(piece, ([], []))
        if wanted != placed:
            pose = Pose(*wanted) @ solid.pose
            for body in bodies:
                self._bullet.resetBasePositionAndOrientation(body, pose[:3], pose[3:])
            if not bodies:
                shapes = self._bullet.shapes(solid, concave=is_fixed(entity))
                bodies = [self._bullet.body(shape, 0, pose) for shape in shapes]
            self._bodies[piece] = bodies, wanted
        return bodies

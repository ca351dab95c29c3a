"""Closest points between bodies, from a collision-only PyBullet client."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.geometry.pose_arrays import Flags, Floats, Rows
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.interaction import Contact
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.kinematics import Arrangement
from mr_sim_core.world.physics.broad_phase import enclose, pair_up
from mr_sim_core.world.physics.bullet import MESH_MARGIN, Bullet, split
from mr_sim_core.world.physics.collision_meshes import collision_solids


class _Piece:
    """A solid, or a part of a large mesh. It leaves PyBullet with the last scene that has it.

    A mesh collides as its triangles if it is ``concave``, and else as its hull.
    """

    __slots__ = ("body", "bullet", "concave", "entity", "placed", "solid")

    def __init__(self, bullet: Bullet, entity: Entity, solid: Solid, concave: bool) -> None:
        self.bullet, self.entity, self.solid, self.concave = bullet, entity, solid, concave
        self.body: int | None = None
        self.placed: list[float] = []
        if solid.mesh:  # A primitive is quick to make when something first comes near.
            self.place(list(IDENTITY))

    def __del__(self) -> None:
        if self.body is not None and self.bullet.close.alive:
            self.bullet.removeBody(self.body)

    def place(self, wanted: list[float]) -> int:
        """Its body, with the entity at a pose in the world."""
        if self.body is None:
            (shape,) = self.bullet.shapes(self.solid, self.concave)
            self.body = self.bullet.body(shape, 0, IDENTITY)
        if wanted != self.placed:
            self.placed, pose = wanted, Pose(*wanted) @ self.solid.pose
            self.bullet.resetBasePositionAndOrientation(self.body, pose[:3], pose[3:])
        return self.body

    def is_unpadded(self, other: "_Piece") -> bool:
        """Bullet tests a sphere against the triangles of a fixed mesh without a margin."""
        return other.solid.kind == "sphere" and self.concave


def _solids(entity: Entity) -> Iterator[tuple[Solid, bool]]:
    regions = ((solid, bool(solid.mesh) and entity.fixed) for solid in entity.region)
    for solid, concave in (*collision_solids(entity), *regions):
        if solid.mesh and concave:
            parts = (part for part in split(solid.mesh) if len(part.faces))
            yield from ((replace(solid, mesh=part), True) for part in parts)
        elif solid.kind != "plane":
            yield solid, False


def _box(solid: Solid) -> tuple[float, ...]:
    """The pose of its enclosing box in its entity, and the box's half extents."""
    centre, half = solid.bounds()
    return *(solid.pose @ Pose(*centre)), *half


def _is_solid(entity: Entity) -> bool:
    return not entity.region


def _assembly(entity: Entity) -> int:
    return entity.assembly.index


class Proximity:
    """It takes over from the one ``before`` an edit the pieces of all that is unchanged."""

    def __init__(self, scene: Scene, before: "Proximity | None" = None) -> None:
        if before and before._bullet.cluttered(before._meshes):
            before = None
        self._scene = scene
        self._bullet: Bullet = before._bullet if before else Bullet()
        changed = scene.changed_since(before._scene) if before else None
        entities = scene.entities if changed is None else changed
        made = [_Piece(self._bullet, e, *solid) for e in entities for solid in _solids(e)]
        self._pieces: NDArray[np.object_] = np.array(made, object)
        self._owners: Rows = np.array([piece.entity.index for piece in made], np.int64)
        self._local: Floats = np.reshape([_box(piece.solid) for piece in made], (-1, 10))
        self._is_mesh: Flags = np.array([piece.solid.mesh is not None for piece in made], bool)
        if before and changed is not None:
            self._keep(before, [entity.index for entity in changed])
        self._meshes: int = int(self._is_mesh.sum())
        self._solid = scene.column(_is_solid)
        self._zoned = not self._solid.all()
        self._groups = scene.column(_assembly)[self._owners]
        self._boxes = np.zeros((len(self._pieces), 7))
        self._pairs = np.zeros((256, 2), np.int64)
        self._mobile: Rows | None = None
        self._moving = self._owners[:0]
        enclose.load()
        pair_up.load()

    def _keep(self, before: "Proximity", changed: list[int]) -> None:
        count = len(self._scene.entities)
        kept = np.flatnonzero(~np.isin(before._owners, changed) & (before._owners < count))
        owners = np.append(before._owners, self._owners)
        rows = np.append(kept, np.arange(len(before._owners), len(owners)))
        rows = rows[np.argsort(owners[rows], kind="stable")]
        self._owners = owners[rows]
        self._pieces = np.append(before._pieces, self._pieces)[rows]
        self._local = np.vstack([before._local, self._local]).take(rows, axis=0)
        self._is_mesh = np.append(before._is_mesh, self._is_mesh)[rows]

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
        mine, other = self._pieces[a], self._pieces[b]
        theirs = MESH_MARGIN if other.solid.mesh else 0.0
        padding = theirs + (MESH_MARGIN if mine.solid.mesh else 0.0)
        if mine.is_unpadded(other) or other.is_unpadded(mine):
            theirs = padding = 0.0
        first = mine.place(where.poses[mine.entity.index].tolist())
        second = other.place(where.poses[other.entity.index].tolist())
        contacts = []
        for found in self._bullet.getClosestPoints(first, second, within):
            (x, y, z), (i, j, k), gap = found[6], found[7], found[8] + padding
            point = (x - i * theirs, y - j * theirs, z - k * theirs)
            if gap <= within:
                contacts.append(Contact(mine.entity.path, other.entity.path, point, (i, j, k), gap))
        return contacts

"""Closest points between bodies, from a collision-only PyBullet client."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import IDENTITY, Floats, Pose
from mr_sim_core.geometry.pose_arrays import Flags, Rows
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.interaction import Contact
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.kinematics import Arrangement
from mr_sim_core.world.physics.broad_phase import enclose, pair_up
from mr_sim_core.world.physics.bullet import MESH_MARGIN, Bullet, split
from mr_sim_core.world.physics.collision_meshes import collision_solids
from mr_sim_core.world.surroundings import Solids, Surroundings


class _Piece:
    """A solid, or a part of a large mesh. It leaves PyBullet with the last scene that has it.

    A mesh collides as its triangles if it is ``concave``, and else as its hull.
    """

    __slots__ = ("body", "bullet", "concave", "entity", "placed", "solid")

    def __init__(self, bullet: Bullet, entity: Entity, solid: Solid, concave: bool) -> None:
        self.bullet, self.entity, self.solid, self.concave = bullet, entity, solid, concave
        self.body: int | None = None
        self.placed: list[float] = []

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

    def __init__(
        self,
        scene: Scene,
        before: "Proximity | None" = None,
        surroundings: Surroundings | None = None,
    ) -> None:
        if before and before._bullet.cluttered(before._meshes):
            before = None
        self._scene = scene
        self._bullet: Bullet = before._bullet if before else Bullet()
        changed = scene.changed_since(before._scene) if before else None
        entities = scene.entities if changed is None else changed
        made = [_Piece(self._bullet, e, *solid) for e in entities for solid in _solids(e)]
        for piece in made:
            if piece.solid.mesh:  # A primitive is quick to make when something first comes near.
                piece.place(list(IDENTITY))
        self._pieces: NDArray[np.object_] = np.array(made, object)
        self._owners: Rows = np.array([piece.entity.index for piece in made], np.int64)
        self._local: Floats = np.reshape([_box(piece.solid) for piece in made], (-1, 10))
        self._is_mesh: Flags = np.array([piece.solid.mesh is not None for piece in made], bool)
        if before and changed is not None:
            self._keep(before, [entity.index for entity in changed])
        self._meshes: int = int(self._is_mesh.sum())
        self._count: int = len(self._pieces)  # Those of the surroundings come after them.
        self._surroundings = surroundings if scene.surroundings else None
        self._solids: Solids = ()
        self._sensed: dict[Solid, list[tuple[_Piece, tuple[float, ...]]]] = {}
        self._solid = scene.column(_is_solid)
        self._zoned = not self._solid.all()
        self._groups = scene.column(_assembly)[self._owners]
        self._boxes = np.zeros((len(self._pieces), 7))
        self._pairs = np.zeros((256, 2), np.int64)
        self._mobile: Rows | None = None
        self._moving = np.arange(len(self._pieces))
        enclose.load()
        pair_up.load()

    def _keep(self, before: "Proximity", changed: list[int]) -> None:
        count, old = len(self._scene.entities), before._owners[: before._count]
        kept = np.flatnonzero(~np.isin(old, changed) & (old < count))
        owners = np.append(old, self._owners)
        rows = np.append(kept, np.arange(len(old), len(owners)))
        rows = rows[np.argsort(owners[rows], kind="stable")]
        self._owners = owners[rows]
        self._pieces = np.append(before._pieces[: len(old)], self._pieces)[rows]
        self._local = np.vstack([before._local[: len(old)], self._local]).take(rows, axis=0)
        self._is_mesh = np.append(before._is_mesh, self._is_mesh)[rows]

    def _reshape(self, solids: Solids) -> None:
        """Takes in the surroundings. A piece gets its shape when something first comes near."""
        entity, count, known = self._scene.surroundings, self._count, self._sensed
        assert entity
        own = list(self._pieces[:count])
        used = [*(piece.solid for piece in own), *solids]
        if self._bullet.wastes(sum(len(solid.mesh.faces) for solid in used if solid.mesh)):
            self._bullet, known = Bullet(), {}
            own = [_Piece(self._bullet, old.entity, old.solid, old.concave) for old in own]
        self._solids, self._sensed = solids, {s: known.get(s) or self._parts(s) for s in solids}
        added = [pair for pairs in self._sensed.values() for pair in pairs]
        self._pieces = np.array([*own, *(piece for piece, _ in added)], object)
        self._owners = np.append(self._owners[:count], np.full(len(added), entity.index))
        self._local = np.vstack([self._local[:count], np.reshape([b for _, b in added], (-1, 10))])
        self._groups = self._scene.column(_assembly)[self._owners]
        self._boxes, self._mobile = np.zeros((len(self._pieces), 7)), None
        self._moving = np.arange(len(self._pieces))

    def _parts(self, solid: Solid) -> list[tuple[_Piece, tuple[float, ...]]]:
        entity = self._scene.surroundings
        assert entity
        assert solid.mesh
        parts = (replace(solid, mesh=part) for part in split(solid.mesh))
        return [(_Piece(self._bullet, entity, part, True), _box(part)) for part in parts]

    def pieces(self, entities: Iterable[Entity]) -> Rows:
        """The pieces of these entities, to give to ``near``."""
        found = self._pieces_at([entity.index for entity in entities])
        return found[found < self._count]

    def _pieces_at(self, rows: Rows | list[int]) -> Rows:
        chosen = np.zeros(len(self._scene.entities), bool)
        chosen[rows] = True
        return chosen.take(self._owners).nonzero()[0]

    def near(
        self, mine: Rows, where: Arrangement, within: float, zones: Sequence[int] = ()
    ) -> list[Contact]:
        """Contacts between ``mine`` and the pieces of other assemblies, up to ``within`` metres.

        Of the zones, only those whose indices are given count.
        """
        if self._surroundings and (solids := self._surroundings.solids) is not self._solids:
            self._reshape(solids)
        if where.mobile is not self._mobile:
            # What moved in the last query may be back at rest.
            enclose(self._moving, self._owners, self._local, where.poses, self._boxes)
            self._mobile, self._moving = where.mobile, self._pieces_at(where.mobile)
        enclose(self._moving, self._owners, self._local, where.poses, self._boxes)
        present = where.present
        if self._zoned:
            present = present & self._solid
            present[list(zones)] = where.present[list(zones)]
        others = np.empty(len(self._boxes), np.int64)
        given = (mine, self._owners, self._groups, self._boxes, present, float(within), others)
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

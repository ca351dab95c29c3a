"""The convex parts that stand for moving and for fine meshes in contacts. Rays never use them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.scene.entity import Entity
from mr_sim_core.world.physics.collision_meshes.cache import convex_parts

MOST_PARTS = 32  # of one mesh
MOST_DIVIDED = 100  # meshes of one entity; any further ones that move are their hulls
_FINE = 2_000  # triangles in a square metre, and in all
_TOO_FINE = 3_000
_LARGEST = 2.0  # metres of a fixed mesh that parts may stand for
_ROUGHEST = 0.025  # metres by which those may reach into open space
_FEW = 600  # vertices of a convex mesh that serves as it is


def collision_solids(entity: Entity) -> Iterator[tuple[Solid, bool]]:
    """Its solids for contacts, and whether each is concave. Any other mesh counts as its hull."""
    groups: dict[Pose, list[Solid]] = {}
    for solid in entity.solids:
        if solid.mesh:  # A file gives a solid for each material. Only together do they enclose it.
            groups.setdefault(solid.pose, []).append(solid)
        else:
            yield solid, False
    for number, group in enumerate(groups.values()):
        meshes = [solid.mesh for solid in group if solid.mesh]
        if number < MOST_DIVIDED and (parts := _parts(entity, meshes)):
            yield from ((replace(group[0], mesh=part), False) for part in parts)
        else:
            yield from ((solid, entity.fixed) for solid in group)


def is_too_fine(entity: Entity) -> bool:
    """Whether it keeps so many small triangles that a guard's check beside it is slow."""
    solids = collision_solids(entity) if entity.fixed and not entity.real else ()
    return any(s.mesh and concave and _is_finer([s.mesh], _TOO_FINE) for s, concave in solids)


def _parts(entity: Entity, meshes: list[Mesh]) -> list[Mesh]:
    """Empty where the meshes serve better as they are."""
    if not entity.fixed:
        plain = len(meshes) == 1 and _is_plainly_convex(meshes[0])
        return [] if plain else convex_parts(meshes, MOST_PARTS, entity.path)[0]
    if not _is_finer(meshes, _FINE):
        return []
    if np.ptp(np.vstack([mesh.vertices for mesh in meshes]), axis=0).max() > _LARGEST:
        return []
    parts, reach = convex_parts(meshes, MOST_PARTS, entity.path)
    return parts if reach <= _ROUGHEST else []


def _normals(mesh: Mesh) -> np.ndarray:
    """Each is as long as its triangle's area."""
    a, b, c = mesh.vertices[mesh.faces.T]
    return np.cross(b - a, c - a) / 2


def _is_finer(meshes: Sequence[Mesh], density: int) -> bool:
    if (count := sum(len(mesh.faces) for mesh in meshes)) <= density:
        return False
    return count > density * sum(np.linalg.norm(_normals(mesh), axis=1).sum() for mesh in meshes)


def _is_plainly_convex(mesh: Mesh) -> bool:
    """Whether it is small and closed, and has no vertex in front of any face."""
    if max(len(mesh.vertices), len(mesh.faces) / 2) > _FEW:
        return False
    normals, size = _normals(mesh), np.ptp(mesh.vertices, axis=0).max()
    areas = np.linalg.norm(normals, axis=1)
    ahead = mesh.vertices @ normals.T - (mesh.vertices[mesh.faces[:, 0]] * normals).sum(axis=1)
    closed = np.linalg.norm(normals.sum(axis=0)) <= 1e-4 * areas.sum()
    return bool(closed and (ahead <= 1e-4 * size * areas).all())

"""Solids as triangles and edges for the browser."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np
import trimesh
from numpy.typing import NDArray

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Vector
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.scene.entity import Entity
from mr_sim_core.vision.wrapping import wrapped

Points = NDArray[np.floating]

_CREASE = np.radians(35)  # A sharper fold is an edge.
_MOST_FACES = 100_000  # Of a larger mesh, no edges are drawn.


def solids_of(entity: Entity) -> list[Solid]:
    """What is drawn of an entity. A virtual one wears its texture, if that can be read."""
    solids = [solid for solid in entity.scanned + entity.region if solid.kind != "plane"]
    if entity.spec.texture and not (entity.real or entity.region):
        with suppress(InputError):
            return [wrapped(solid, entity.spec.texture) for solid in solids]
    return solids


def is_painted(solid: Solid) -> bool:
    mesh = solid.mesh
    return bool(mesh and (mesh.colours is not None or _is_textured(mesh)))


def triangles(solids: Sequence[Solid]) -> tuple[Points, NDArray[np.int32]]:
    """The vertices and faces of several solids as one mesh, in their entity's frame."""
    meshes = [solid.mesh or _primitive(solid.kind, solid.half) for solid in solids]
    firsts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    vertices = [s.pose.apply_rows(mesh.vertices) for s, mesh in zip(solids, meshes, strict=True)]
    faces = [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=False)]
    return np.vstack(vertices), np.vstack(faces).astype(np.int32)


def edges(solids: Sequence[Solid]) -> Points:
    """(N, 2, 3) lines along the solids' folds, and round the middle of those that have none."""
    lines = [s.pose.apply_rows(_edges(s.mesh or _primitive(s.kind, s.half))) for s in solids]
    return np.vstack([np.empty((0, 2, 3)), *lines])


def painted(solid: Solid) -> trimesh.Trimesh:
    """A solid with its texture or its vertices' colours."""
    from PIL import Image

    mesh = solid.mesh
    assert mesh
    made = trimesh.Trimesh(solid.pose.apply_rows(mesh.vertices), mesh.faces, process=False)
    if mesh.texture is not None and mesh.uv is not None:
        picture = Image.fromarray(np.ascontiguousarray(mesh.texture))
        picture.thumbnail((1024, 1024))
        material = trimesh.visual.material.PBRMaterial(
            baseColorTexture=picture, metallicFactor=0.0, roughnessFactor=0.9
        )
        made.visual = trimesh.visual.TextureVisuals(uv=mesh.uv, material=material)
    elif mesh.colours is not None:
        made.visual = trimesh.visual.ColorVisuals(made, vertex_colors=mesh.colours)
    return made


def signature(entity: Entity) -> object:
    """Equal for entities that look the same, even in scenes that were loaded apart."""
    solids = [
        (*vars(replace(s, mesh=None)).values(), s.mesh and hash(s.mesh.vertices.tobytes()))
        for s in entity.scanned + entity.region
    ]
    return entity.real, bool(entity.region), entity.spec.texture, solids


def bounds(entity: Entity) -> Points:
    """The (8 N, 3) corners of boxes round an entity's own solids, in its frame."""
    solids = (solid for solid in entity.scanned + entity.region if solid.kind != "plane")
    corners = [solid.pose.apply_rows(solid.corners()) for solid in solids]
    return np.vstack([np.empty((0, 3)), *corners])


def _is_textured(mesh: Mesh) -> bool:
    return mesh.texture is not None and mesh.uv is not None


@lru_cache(maxsize=1024)
def _primitive(kind: str, half: Vector) -> Mesh:
    radius, _, reach = half
    if kind == "box":
        made = trimesh.creation.box(2 * np.array(half))
    elif kind == "cylinder":
        made = trimesh.creation.cylinder(radius, 2 * reach, sections=40)
    else:
        made = trimesh.creation.capsule(2 * reach * (kind == "capsule") + 1e-6, radius, (16, 16))
    return Mesh(np.array(made.vertices - made.bounds.mean(axis=0)), np.array(made.faces, np.int32))


@lru_cache(maxsize=256)
def _edges(mesh: Mesh) -> Points:
    if len(mesh.faces) > _MOST_FACES:
        return np.empty((0, 2, 3))
    made = trimesh.Trimesh(mesh.vertices, mesh.faces)
    folds = made.face_adjacency_edges[made.face_adjacency_angles > _CREASE]
    if len(folds):
        return np.array(made.vertices[folds])
    cuts = [
        trimesh.intersections.mesh_plane(made, axis, made.centroid + 1e-4) for axis in np.eye(3)
    ]
    return np.vstack([np.reshape(cut, (-1, 2, 3)) for cut in cuts])

"""Packs solids into the flat arrays that kernels read."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.rays.bvh import build_tree

BOX, SPHERE, CYLINDER, CAPSULE, PLANE, MESH, GROUP = range(7)
_KINDS = {"box": 0, "sphere": 1, "cylinder": 2, "capsule": 3, "plane": 4, "mesh": 5}
SIDE = 8  # A bundle's rays lie in square tiles.
TILE = SIDE * SIDE
_MOST_LOOSE = 64  # A body with more primitives than this gets a tree over them.
_BOUNDLESS = 1e9

PART = np.dtype(
    [
        ("axes", "f8", (3, 3)),  # The rotation from the part's frame to its body's.
        ("position", "f8", 3),  # In the body's frame.
        ("centre", "f8", 3),  # Of the enclosing box, in the part's frame.
        ("half", "f8", 3),  # Of the enclosing box, which also gives a primitive's size.
        ("middle", "f8", 3),  # The same centre, in the body's frame.
        ("radius", "f8"),  # Of the enclosing sphere.
        ("girth", "f8"),  # The radius of the enclosing cylinder along the body's z axis.
        ("kind", "i4"),
        ("body", "i4"),
        ("root", "i4"),  # For a mesh or a group: where its tree starts among the nodes,
        ("leaves", "i4"),  # its shape,
        ("per_leaf", "i4"),
        ("first", "i4"),  # and where its items start among the triangles or the members.
    ],
    align=True,
)


class Tables(NamedTuple):
    """A part is a primitive, a mesh, or a group of the primitives of one large body."""

    parts: NDArray[np.void]
    members: NDArray[np.void]  # The primitives of all groups, in the order of their leaves.
    nodes: NDArray[np.float64]  # (M, 6)
    triangles: NDArray[np.float64]  # (T, 9): a corner, and the two edges that leave it


class Walker(NamedTuple):
    """A mesh that walks, and its rows of the tables, which are rewritten as it does."""

    body: int
    mesh: Mesh
    faces: NDArray[np.int32]  # in the order of the leaves
    nodes: NDArray[np.float64]  # Row 0 is no node of a tree, and holds the gait of the others.
    triangles: NDArray[np.float64]


class _MeshTree(NamedTuple):
    nodes: NDArray[np.float64]
    triangles: NDArray[np.float64]
    faces: NDArray[np.int32] | None  # of a mesh that walks


_MESH_TREES: WeakKeyDictionary[Mesh, _MeshTree] = WeakKeyDictionary()
_MESH_BOUNDS: WeakKeyDictionary[Mesh, tuple[float, ...]] = WeakKeyDictionary()


def _listed(bodies: Sequence[Sequence[Solid]]) -> tuple[list[Solid], NDArray[np.void]]:
    owned = [
        (body, solid)
        for body, solids in enumerate(bodies)
        for solid in solids
        if solid.mesh is None or len(solid.mesh.faces)
    ]
    solids = [solid for _, solid in owned]
    rows = np.array([(*solid.pose, *_bounds(solid)) for solid in solids]).reshape(-1, 13)
    parts = np.zeros(len(solids), PART)
    parts["position"], parts["axes"] = rows[:, :3], _rotations(rows[:, 3:7])
    parts["centre"], parts["half"] = rows[:, 7:10], rows[:, 10:]
    parts["kind"] = [_KINDS[solid.kind] for solid in solids]
    parts["body"] = [body for body, _ in owned]
    return solids, _enclosed(parts)


def _enclosed(parts: NDArray[np.void]) -> NDArray[np.void]:
    """Fills in each part's sphere and cylinder from its box."""
    axes, half = parts["axes"], parts["half"]
    parts["middle"] = parts["position"] + np.einsum("nij,nj->ni", axes, parts["centre"])
    parts["radius"] = np.where(parts["kind"] == SPHERE, half[:, 0], np.linalg.norm(half, axis=1))
    upright = np.abs(axes[:, 2, 2]) >= 1
    round_ = np.isin(parts["kind"], (SPHERE, CYLINDER, CAPSULE))
    across = np.where(round_, half[:, 0], np.hypot(half[:, 0], half[:, 1]))
    parts["girth"] = np.where(upright, across + 1e-7 * parts["radius"], parts["radius"])
    return parts


def flatten(bodies: Sequence[Sequence[Solid]]) -> tuple[list[Solid], Tables]:
    """Every solid that has a surface, and tables with one part for each."""
    solids, parts = _listed(bodies)
    meshes = tuple(dict.fromkeys(solid.mesh for solid in solids if solid.mesh is not None))
    mesh_nodes, triangles, places = _pack_meshes(meshes)
    trees = parts[["root", "leaves", "per_leaf", "first"]]
    for index, solid in enumerate(solids):
        if solid.mesh is not None:
            trees[index] = places[solid.mesh]
    return solids, Tables(parts, parts[:0], mesh_nodes, triangles)


def pack(bodies: Sequence[Sequence[Solid]]) -> Tables:
    """The tables for bodies, in which the primitives of a large body are one group."""
    _, (parts, _, mesh_nodes, triangles) = flatten(bodies)
    bounded = parts["kind"] < PLANE
    loose = np.ones(len(parts), bool)
    nodes, members, groups = [mesh_nodes], [parts[:0]], []
    for body in np.flatnonzero(np.bincount(parts["body"][bounded]) > _MOST_LOOSE):
        chosen = bounded & (parts["body"] == body)
        loose &= ~chosen
        own = parts[chosen]
        reach = np.einsum("nij,nj->ni", np.abs(own["axes"]), own["half"])
        boxes, items = build_tree(own["position"] - reach, own["position"] + reach, 1)
        tree = sum(map(len, nodes)), *items.shape, sum(map(len, members))
        groups.append((np.eye(3), 0, boxes[1, :3], boxes[1, 3:], 0, 0, 0, GROUP, body, *tree))
        nodes.append(boxes)
        members.append(own[items.ravel()])
    return Tables(
        np.concatenate([parts[loose], _enclosed(np.array(groups, PART))], dtype=PART),
        np.concatenate(members, dtype=PART),
        np.concatenate(nodes) if groups else mesh_nodes,
        triangles,
    )


def replace_bodies(
    tables: Tables, count: int, changed: Mapping[int, Sequence[Solid]]
) -> Tables | None:
    """What ``pack`` would give after an edit, or None if a mesh or a group comes or goes."""
    parts, added = tables.parts, _listed(list(changed.values()))[1]
    added["body"] = np.array(list(changed))[added["body"]]
    replaced = np.zeros(max(count, parts["body"].max(initial=0) + 1), bool)
    replaced[list(changed)] = replaced[count:] = True
    gone = replaced[parts["body"]]
    kinds = np.concatenate([parts["kind"][gone], added["kind"]])
    if (kinds >= MESH).any() or any(len(solids) > _MOST_LOOSE for solids in changed.values()):
        return None
    bodies = np.concatenate([parts["body"] + count * (parts["kind"] == GROUP), added["body"]])
    kept = np.flatnonzero(np.append(~gone, np.ones(len(added), bool)))
    rows = kept[np.argsort(bodies[kept], kind="stable")]
    raw = np.dtype((np.void, PART.itemsize))  # numpy copies records far faster as plain bytes.
    joined = np.concatenate([parts.view(raw), added.view(raw)])
    return tables._replace(parts=joined.take(rows).view(PART))


def walkers_in(bodies: Sequence[Sequence[Solid]], tables: Tables) -> tuple[Walker, ...]:
    found = []
    for body, solids in enumerate(bodies):
        meshes = [solid.mesh for solid in solids if solid.mesh and len(solid.mesh.faces)]
        if not any(mesh.walk for mesh in meshes):
            continue
        parts = tables.parts[(tables.parts["body"] == body) & (tables.parts["kind"] == MESH)]
        for mesh, part in zip(meshes, parts, strict=True):
            if (faces := _MESH_TREES[mesh].faces) is not None:
                nodes = tables.nodes[part["root"] :][: 2 * part["leaves"]]
                triangles = tables.triangles[part["first"] :][: len(faces)]
                found.append(Walker(body, mesh, faces, nodes, triangles))
    return tuple(found)


@lru_cache(maxsize=2)  # For lasers and for cameras. Most edits leave the meshes as they were.
def _pack_meshes(
    meshes: tuple[Mesh, ...],
) -> tuple[NDArray[np.float64], NDArray[np.float64], dict[Mesh, tuple[int, int, int, int]]]:
    trees = [_mesh_tree(mesh) for mesh in meshes]
    nodes = np.concatenate([np.empty((0, 6)), *(tree.nodes for tree in trees)])
    triangles = np.concatenate([np.empty((0, 9)), *(tree.triangles for tree in trees)])
    places, root, first = {}, 0, 0
    for mesh, tree in zip(meshes, trees, strict=True):
        leaves = len(tree.nodes) // 2
        places[mesh] = root, leaves, len(tree.triangles) // leaves, first
        end, last = root + len(tree.nodes), first + len(tree.triangles)
        _MESH_TREES[mesh] = _MeshTree(nodes[root:end], triangles[first:last], tree.faces)
        nodes[root] = np.nan  # A walker may have been copied in the middle of a change of gait.
        root, first = end, last
    return nodes, triangles, places


def _mesh_tree(mesh: Mesh) -> _MeshTree:
    if mesh in _MESH_TREES:
        return _MESH_TREES[mesh]
    corners = np.asarray(mesh.vertices, np.float64)[mesh.faces.T]
    nodes, items = build_tree(corners.min(axis=0), corners.max(axis=0), 4)
    a, b, c = corners[:, items.ravel()]
    faces = mesh.faces[items.ravel()].astype(np.int32) if mesh.walk else None
    return _MeshTree(nodes, np.hstack([a, b - a, c - a]), faces)


def _bounds(solid: Solid) -> tuple[float, ...]:
    """``Solid.bounds`` as six floats, and quickly. A walker's hold it in every gait."""
    if (mesh := solid.mesh) is not None:
        if mesh not in _MESH_BOUNDS:
            points = np.vstack([mesh.vertices, *mesh.walk.frames]) if mesh.walk else mesh.vertices
            low, high = points.min(axis=0), points.max(axis=0)
            _MESH_BOUNDS[mesh] = *(low + high) / 2, *(high - low) / 2
        return _MESH_BOUNDS[mesh]
    x, y, z = (_BOUNDLESS, _BOUNDLESS, 0.0) if solid.kind == "plane" else solid.half
    return 0.0, 0.0, 0.0, x, y, z + x if solid.kind == "capsule" else z


def _rotations(quaternions: NDArray[np.float64]) -> NDArray[np.float64]:
    x, y, z, w = quaternions.T
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.array(rows).transpose(2, 0, 1)

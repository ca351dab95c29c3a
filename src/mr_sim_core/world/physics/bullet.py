"""A private PyBullet client, and solids as its collision shapes."""

import contextlib
import os
import sys
import tempfile
import weakref
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from mr_sim_core.geometry.solids import Mesh, Solid

MESH_MARGIN = 0.001  # Bullet pads a mesh by this many metres
_MOST_TRIANGLES = 4096  # in one shape: PyBullet holds the GIL while it builds one
_MOST_PARTS = 16  # in one compound shape: PyBullet drops the rest
_MOST_SHAPES = 500
_MOST_WASTED = 50_000  # triangles
_HULL_POINTS = 2_000
_PARTS: weakref.WeakKeyDictionary[Mesh, list[Mesh]] = weakref.WeakKeyDictionary()
_SPARE: list[int] = []


@cache
def _module() -> Any:
    """Imports PyBullet without the banner that it prints to standard error."""
    sys.stderr.flush()
    saved, quiet = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(quiet, 2)
        import pybullet
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(quiet)
    return pybullet


def connect_ahead() -> None:
    """Makes the next client now. Processes that are forked later share most of its 29 MB."""
    _SPARE.append(_module().connect(_module().DIRECT))


def _disconnect(module: Any, client: int) -> None:
    with contextlib.suppress(module.error):
        module.disconnect(client)


class Bullet:
    """PyBullet's functions and constants, bound to a client that ends with this object."""

    def __init__(self) -> None:
        self._module = _module()
        self._id = _SPARE.pop() if _SPARE else self._module.connect(self._module.DIRECT)
        self._shapes: dict[Any, list[int]] = {}
        self._looks: dict[int, int] = {}  # by shape. Without one, PyBullet reads its file again.
        self.triangles = 0  # of all the concave shapes that it has made
        self.close = weakref.finalize(self, _disconnect, self._module, self._id)

    def cluttered(self, needed: int) -> bool:
        """PyBullet never frees a shape, so a client with many unused ones should be replaced."""
        return len(self._shapes) > _MOST_SHAPES + 2 * needed

    def wastes(self, needed: int) -> bool:
        """The same for pieces of the surroundings, where so many triangles may be in use."""
        return self.triangles > _MOST_WASTED + needed

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._module, name)
        bound = partial(found, physicsClientId=self._id) if callable(found) else found
        setattr(self, name, bound)
        return bound

    def body(self, shape: int, mass: float, pose: Sequence[float]) -> int:
        look = self._looks.get(shape, -1)
        return self.createMultiBody(
            mass, shape, look, pose[:3], pose[3:], useMaximalCoordinates=True
        )

    def shapes(self, solid: Solid, concave: bool) -> list[int]:
        """The shapes of a solid, in its own frame. Only a large concave mesh has several."""
        key = (solid.kind, solid.half, solid.mesh, concave and solid.mesh is not None)
        if key not in self._shapes:
            if solid.mesh is None:
                shapes = [self.createCollisionShape(**self._primitive(solid))]
            else:
                parts = [self._concave(part) for part in split(solid.mesh)] if concave else None
                shapes = parts or [self.hull(solid.mesh.vertices)]
            self._shapes[key] = shapes
        return self._shapes[key]

    def hull(self, points: np.ndarray) -> int:
        if len(points) > _HULL_POINTS:  # Keep the farthest point in each of many directions.
            directions = np.random.default_rng(0).normal(size=(_HULL_POINTS // 4, 3))
            directions = np.vstack([directions, np.eye(3), -np.eye(3)])
            points = points[np.unique([np.argmax(points @ way) for way in directions])]
        return self.createCollisionShape(self.GEOM_MESH, vertices=points.tolist())

    def compound(self, solids: Sequence[Solid]) -> int:
        """One shape for a body that moves: its primitives, or else the hull of each solid."""
        if len(solids) > _MOST_PARTS or any(solid.mesh for solid in solids):
            key = tuple((solid.kind, solid.half, solid.mesh, solid.pose) for solid in solids)
            if key not in self._shapes:
                self._shapes[key] = [self._hulls([_points(solid) for solid in solids])]
            return self._shapes[key][0]
        parts = [self._primitive(solid) for solid in solids]
        return self.createCollisionShapeArray(
            [part["shapeType"] for part in parts],
            radii=[solid.half[0] for solid in solids],
            halfExtents=[solid.half for solid in solids],
            lengths=[2 * solid.half[2] for solid in solids],
            collisionFramePositions=[solid.pose[:3] for solid in solids],
            collisionFrameOrientations=[solid.pose[3:] for solid in solids],
        )

    def _hulls(self, parts: list[np.ndarray]) -> int:
        """PyBullet takes several hulls in one shape only from the objects of an OBJ file."""
        if len(parts) == 1:
            return self.hull(parts[0])
        lines, count = [], 0
        for points in parts:
            numbers = count + 1 + np.arange(len(points) + -len(points) % 3) % len(points)
            lines += ["o part", *(f"v {x} {y} {z}" for x, y, z in points.tolist())]
            lines += [f"f {a} {b} {c}" for a, b, c in numbers.reshape(-1, 3).tolist()]
            count += len(points)
        self.setPhysicsEngineParameter(enableFileCaching=0)
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "hulls.obj")).write_text("\n".join(lines))
            shape = self.createCollisionShape(self.GEOM_MESH, fileName=str(file))
        self._looks[shape] = self.createVisualShape(self.GEOM_BOX, halfExtents=(1, 1, 1))
        return shape

    def _primitive(self, solid: Solid) -> dict[str, Any]:
        kind = getattr(self, f"GEOM_{solid.kind.upper()}")
        radius, height = solid.half[0], 2 * solid.half[2]
        return {"shapeType": kind, "radius": radius, "halfExtents": solid.half, "height": height}

    def _concave(self, mesh: Mesh) -> int:
        self.triangles += len(mesh.faces)
        vertices, indices = mesh.vertices.tolist(), mesh.faces.ravel().tolist()
        return self.createCollisionShape(self.GEOM_MESH, vertices=vertices, indices=indices)


def split(mesh: Mesh) -> list[Mesh]:
    """A mesh as compact parts that are each quick to make a shape of."""
    if len(mesh.faces) <= _MOST_TRIANGLES:
        return [mesh]
    if mesh not in _PARTS:
        centres, groups, parts = (
            mesh.vertices[mesh.faces].mean(axis=1),
            [np.arange(len(mesh.faces))],
            [],
        )
        while groups:
            rows = groups.pop()
            if len(rows) > _MOST_TRIANGLES:
                along = centres[rows, np.ptp(centres[rows], axis=0).argmax()]
                groups += np.array_split(rows[np.argsort(along, kind="stable")], 2)
            else:
                used, faces = np.unique(mesh.faces[rows], return_inverse=True)
                parts.append(Mesh(mesh.vertices[used], faces.reshape(-1, 3).astype(np.int32)))
        _PARTS[mesh] = parts
    return _PARTS[mesh]


def _points(solid: Solid) -> np.ndarray:
    """Points that span a solid, in its body's frame."""
    if solid.mesh is not None:
        points = solid.mesh.vertices
    elif solid.kind == "box":
        points = solid.corners()
    else:
        rises = [0.0] if solid.kind == "cylinder" else np.linspace(0, np.pi / 2, 5)
        turn, rise = (a.ravel() for a in np.meshgrid(np.arange(24) * np.pi / 12, rises))
        top = np.c_[np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise)]
        top = top * solid.half[0] + (0, 0, 0 if solid.kind == "sphere" else solid.half[2])
        points = np.vstack([top, -top])
    return solid.pose.apply_rows(points)

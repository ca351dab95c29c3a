"""A private PyBullet client, and solids as its collision shapes."""

import contextlib
import os
import sys
import weakref
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from mr_sim_core.geometry.solids import Mesh, Solid

MESH_MARGIN = 0.001  # Bullet pads a mesh by this many metres
_MOST_TRIANGLES = 40_000  # in one shape, which keeps under PyBullet's limit on vertices
_MOST_PARTS = 16  # in one compound shape: PyBullet drops the rest
_MOST_SHAPES = 500
_HULL_POINTS = 2_000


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


def _disconnect(module: Any, client: int) -> None:
    with contextlib.suppress(module.error):
        module.disconnect(client)


class Bullet:
    """PyBullet's functions and constants, bound to a client that ends with this object."""

    def __init__(self) -> None:
        self._module = _module()
        self._id = self._module.connect(self._module.DIRECT)
        self._shapes: dict[Any, list[int]] = {}
        self.close = weakref.finalize(self, _disconnect, self._module, self._id)

    @property
    def cluttered(self) -> bool:
        """PyBullet never frees a shape, so a client that has made many should be replaced."""
        return len(self._shapes) > _MOST_SHAPES

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._module, name)
        bound = partial(found, physicsClientId=self._id) if callable(found) else found
        setattr(self, name, bound)
        return bound

    def body(self, shape: int, mass: float, pose: Sequence[float]) -> int:
        return self.createMultiBody(mass, shape, -1, pose[:3], pose[3:], useMaximalCoordinates=True)

    def shapes(self, solid: Solid, concave: bool) -> list[int]:
        """The shapes of a solid, in its own frame. Only a large concave mesh has several."""
        key = (solid.kind, solid.half, solid.mesh, concave and solid.mesh is not None)
        if key not in self._shapes:
            if solid.mesh is None:
                shapes = [self.createCollisionShape(**self._primitive(solid))]
            else:
                shapes = self._concave(solid.mesh) if concave else [self.hull(solid.mesh.vertices)]
            self._shapes[key] = shapes
        return self._shapes[key]

    def hull(self, points: np.ndarray) -> int:
        if len(points) > _HULL_POINTS:  # Keep the farthest point in each of many directions.
            directions = np.random.default_rng(0).normal(size=(_HULL_POINTS // 4, 3))
            directions = np.vstack([directions, np.eye(3), -np.eye(3)])
            points = points[np.unique([np.argmax(points @ way) for way in directions])]
        return self.createCollisionShape(self.GEOM_MESH, vertices=points.tolist())

    def compound(self, solids: Sequence[Solid]) -> int:
        """One shape for a dynamic body: its primitives, or else the hull of all its solids."""
        if len(solids) > _MOST_PARTS or any(solid.mesh for solid in solids):
            return self.hull(np.vstack([_points(solid) for solid in solids]))
        parts = [self._primitive(solid) for solid in solids]
        return self.createCollisionShapeArray(
            [part["shapeType"] for part in parts],
            radii=[solid.half[0] for solid in solids],
            halfExtents=[solid.half for solid in solids],
            lengths=[2 * solid.half[2] for solid in solids],
            collisionFramePositions=[solid.pose[:3] for solid in solids],
            collisionFrameOrientations=[solid.pose[3:] for solid in solids],
        )

    def _primitive(self, solid: Solid) -> dict[str, Any]:
        kind = getattr(self, f"GEOM_{solid.kind.upper()}")
        radius, height = solid.half[0], 2 * solid.half[2]
        return {"shapeType": kind, "radius": radius, "halfExtents": solid.half, "height": height}

    def _concave(self, mesh: Mesh) -> list[int]:
        shapes = []
        for start in range(0, len(mesh.faces), _MOST_TRIANGLES):
            used, faces = np.unique(
                mesh.faces[start : start + _MOST_TRIANGLES], return_inverse=True
            )
            vertices, indices = mesh.vertices[used].tolist(), faces.ravel().tolist()
            shapes.append(
                self.createCollisionShape(self.GEOM_MESH, vertices=vertices, indices=indices)
            )
        return shapes


def _points(solid: Solid) -> np.ndarray:
    """Points that span a solid, in its body's frame."""
    if solid.mesh is not None:
        points = solid.mesh.vertices
    else:
        corners = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
        points = corners * solid.bounds()[1]
    matrix = solid.pose.matrix
    return points @ matrix[:3, :3].T + matrix[:3, 3]

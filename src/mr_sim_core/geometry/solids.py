"""The geometry that rays, physics and displays share: every shape resolves to these solids."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import IDENTITY, Pose, Vector

Kind = Literal["box", "sphere", "cylinder", "capsule", "plane", "mesh"]
Colour = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in metres, already scaled. Solids that share a ``Mesh`` object share its BVH."""

    vertices: NDArray[np.float64]  # (V, 3)
    faces: NDArray[np.int32]  # (F, 3)
    uv: NDArray[np.float32] | None = None  # (V, 2), with v = 0 at the texture's bottom
    texture: NDArray[np.uint8] | None = None  # (H, W, 3), RGB
    colours: NDArray[np.float32] | None = None  # (V, 3), from 0 to 1


@dataclass(frozen=True, eq=False)
class Solid:
    """One primitive or mesh of a body.

    ``half`` holds half extents along the solid's own axes: (r, r, r) for a sphere, and
    (r, r, h / 2) for a cylinder or a capsule, where a capsule's h excludes its caps. A plane is
    z = 0 without bounds. Planes and meshes ignore ``half``.
    """

    kind: Kind
    half: Vector = (0.0, 0.0, 0.0)
    pose: Pose = IDENTITY  # in the body's frame
    mesh: Mesh | None = None
    colour: Colour = (0.7, 0.7, 0.7, 1.0)

    def bounds(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The centre and half extents of the enclosing box, in the solid's own frame."""
        if self.mesh is not None:
            low, high = self.mesh.vertices.min(axis=0), self.mesh.vertices.max(axis=0)
            return (low + high) / 2, (high - low) / 2
        half = np.array((1e9, 1e9, 0.0) if self.kind == "plane" else self.half)
        if self.kind == "capsule":
            half[2] += half[0]
        return np.zeros(3), half

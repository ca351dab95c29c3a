"""The geometry that rays, physics and displays share: every shape resolves to these solids."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import IDENTITY, Pose, Vector

Kind = Literal["box", "sphere", "cylinder", "capsule", "plane", "mesh"]
Colour = tuple[float, float, float, float]
CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))  # of a box with half extents of 1


class Gait(NamedTuple):
    """Where a walker is in its walk."""

    phase: float = 0.0  # radians, of which a whole cycle has 2π
    share: float = 0.0  # of a full stride: 0 stands still

    def towards(self, other: "Gait", fraction: float) -> "Gait":
        turn = math.remainder(other.phase - self.phase, math.tau)
        share = self.share + (other.share - self.share) * min(fraction, 1.0)
        return Gait(self.phase + turn * fraction, share)


@dataclass(frozen=True, eq=False)
class Walk:
    """One cycle of a mesh's walk on the spot, at its full stride."""

    frames: NDArray[np.float32]  # (K, V, 3): the vertices at evenly spaced phases
    stride: float  # metres that the cycle carries it along x


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in metres, already scaled. Solids that share a ``Mesh`` object share its BVH."""

    vertices: NDArray[np.float64]  # (V, 3)
    faces: NDArray[np.int32]  # (F, 3)
    uv: NDArray[np.float32] | None = None  # (V, 2), with v = 0 at the texture's bottom
    texture: NDArray[np.uint8] | None = None  # (H, W, 3), RGB
    colours: NDArray[np.float32] | None = None  # (V, 3), from 0 to 1
    walk: Walk | None = None  # ``vertices`` then stand still. Each walker has a Mesh of its own.

    def at(self, gait: Gait) -> NDArray[np.float64]:
        """The vertices in a gait."""
        if self.walk is None or not gait.share:
            return self.vertices
        frames = self.walk.frames
        frame, fraction = divmod(gait.phase / math.tau * len(frames), 1)
        before, after = frames[int(frame) % len(frames)], frames[int(frame + 1) % len(frames)]
        walking = before * (gait.share * (1 - fraction)) + after * (gait.share * fraction)
        return self.vertices * (1 - gait.share) + walking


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
    gloss: float = 0.0  # from matt at 0 to polished at 1

    def bounds(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The centre and half extents of the enclosing box, in the solid's own frame."""
        if self.mesh is not None:
            low, high = self.mesh.vertices.min(axis=0), self.mesh.vertices.max(axis=0)
            return (low + high) / 2, (high - low) / 2
        half = np.array((1e9, 1e9, 0.0) if self.kind == "plane" else self.half)
        if self.kind == "capsule":
            half[2] += half[0]
        return np.zeros(3), half

    def corners(self) -> NDArray[np.float64]:
        """The eight of that box."""
        centre, half = self.bounds()
        return centre + half * CORNERS

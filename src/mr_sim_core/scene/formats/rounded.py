"""Meshes for the round shapes that are not primitives. Each is centred, with its axis along z."""

from functools import lru_cache

import numpy as np

from mr_sim_core.geometry.pose import Vector
from mr_sim_core.geometry.solids import Mesh, Solid

_SIDES = 48  # The faces then lie within 0.22% of the radius.


@lru_cache(maxsize=256)
def cone(radius: float, height: float) -> Solid:
    """Its tip is up."""
    return _turned(np.array([(0, -1), (1, -1), (0, 1)]), (radius, radius, height / 2))


@lru_cache(maxsize=256)
def ellipsoid(radii: Vector) -> Solid:
    angles = np.linspace(0, np.pi, _SIDES // 2 + 1)
    return _turned(np.column_stack([np.sin(angles), -np.cos(angles)]), radii)


def _turned(profile: np.ndarray, scale: Vector) -> Solid:
    """Turns (radius, z) pairs, from one pole up to the other, about z."""
    turn = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    radius, z = profile[1:-1, :1], profile[1:-1, 1:]
    rings = np.stack(np.broadcast_arrays(radius * np.cos(turn), radius * np.sin(turn), z), axis=2)
    vertices = np.vstack([rings.reshape(-1, 3), (0, 0, profile[0, 1]), (0, 0, profile[-1, 1])])
    here = np.arange(len(vertices) - 2).reshape(-1, _SIDES)
    beside = np.roll(here, -1, axis=1)
    corners = [
        (np.full(_SIDES, here.size), beside[0], here[0]),
        (here[:-1], beside[:-1], beside[1:]),
        (here[:-1], beside[1:], here[1:]),
        (here[-1], beside[-1], np.full(_SIDES, here.size + 1)),
    ]
    faces = np.vstack([np.stack(three, axis=-1).reshape(-1, 3) for three in corners])
    return Solid("mesh", mesh=Mesh(vertices * scale, faces.astype(np.int32)))

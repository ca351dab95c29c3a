"""Wraps a picture round solids, as meshes for cameras to draw."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.scene.formats.meshes import texels_of

_AROUND, _ARC = 96, 24
# Each face of a box as the axes of its picture's right and top, from outside. 1 is x, -1 is -x.
_SIDES = (2, 3), (-2, 3), (-1, 3), (1, 3), (1, 2), (-1, 2)


def wrapped(solid: Solid, file: Path) -> Solid:
    """A box shows the whole picture on each face; round solids wear it once round their z axis."""
    if solid.kind == "plane":
        return solid
    mesh = solid.mesh or _primitive(solid.kind, solid.half)
    if mesh.uv is None:
        raise InputError("a texture needs a mesh with texture coordinates, and this one has none")
    from PIL import Image

    try:
        return replace(solid, kind="mesh", mesh=_dressed(mesh, file, file.stat().st_mtime_ns))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"the texture {file} cannot be read: {error}") from None


@lru_cache(maxsize=256)  # The same object each time, so that an edit of the scene rebuilds nothing.
def _dressed(mesh: Mesh, file: Path, version: int) -> Mesh:
    return replace(mesh, texture=_texture(file, version), colours=None)


@lru_cache(maxsize=32)
def _texture(file: Path, _version: int) -> NDArray[np.uint8]:
    from PIL import Image

    with Image.open(file) as image:
        return texels_of(image)


@lru_cache(maxsize=256)
def _primitive(kind: str, half: tuple[float, float, float]) -> Mesh:
    if kind == "box":
        uv = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
        corners = []
        for side in _SIDES:
            right, up = (np.eye(3)[abs(axis) - 1] * np.sign(axis) for axis in side)
            corners.append(np.cross(right, up) + (2 * uv - 1) @ np.array([right, up]))
        faces = np.arange(0, 24, 4)[:, None] + np.array([0, 1, 2, 0, 2, 3])
        return Mesh(
            np.vstack(corners) * half, faces.reshape(-1, 3).astype("i4"), np.tile(uv, (6, 1))
        )
    radius, reach = half[0], 0.0 if kind == "sphere" else half[2]
    if kind == "cylinder":
        out, z = np.array([0, radius, radius, 0]), np.array([-reach, -reach, reach, reach])
        v = np.array([0.0, 0, 1, 1])
    else:
        arc = np.linspace(0, np.pi / 2, _ARC)
        out = radius * np.r_[np.sin(arc), np.cos(arc)]
        z = np.r_[-reach - radius * np.cos(arc), reach + radius * np.sin(arc)]
        v = np.r_[0, np.cumsum(np.hypot(np.diff(out), np.diff(z)))]
    u = np.linspace(0, 1, _AROUND + 1)
    x, y = np.outer(out, -np.cos(2 * np.pi * u)), np.outer(out, -np.sin(2 * np.pi * u))
    vertices = np.stack(np.broadcast_arrays(x, y, z[:, None]), axis=-1).reshape(-1, 3)
    first = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    faces = (first + np.array([0, 1, _AROUND + 2, 0, _AROUND + 2, _AROUND + 1])).reshape(-1, 3)
    a, b, c = vertices[faces.T]
    solid = np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-12 * radius * radius
    uv = np.stack(np.meshgrid(u, v / v[-1]), axis=-1).reshape(-1, 2).astype(np.float32)
    return Mesh(vertices, faces[solid].astype(np.int32), uv)

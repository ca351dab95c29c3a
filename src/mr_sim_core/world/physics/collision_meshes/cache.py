"""Keeps the convex parts of meshes, in memory and on disk."""

import hashlib
import logging
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary
from zipfile import BadZipFile

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.solids import Mesh
from mr_sim_core.outputs import cache_folder, replacing

Parts = tuple[list[Mesh], float]
"""Convex meshes, and the metres by which they may reach into open space."""

_VERSION = 1  # Raise it when the same mesh comes to give other parts.
_DIGESTS: WeakKeyDictionary[Mesh, bytes] = WeakKeyDictionary()
_KNOWN: WeakKeyDictionary[Mesh, dict[Path, Parts]] = WeakKeyDictionary()  # by the first mesh


def convex_parts(meshes: list[Mesh], most: int, owner: str) -> Parts:
    """Of these meshes together. They are the same objects for as long as the meshes live."""
    for mesh in (mesh for mesh in meshes if mesh not in _DIGESTS):
        _DIGESTS[mesh] = hashlib.sha256(mesh.vertices.tobytes() + mesh.faces.tobytes()).digest()
    digest = hashlib.sha256(b"".join(_DIGESTS[mesh] for mesh in meshes)).hexdigest()[:32]
    file = cache_folder("collision", f"{digest}-{most}-{_VERSION}.npz")
    if file not in (known := _KNOWN.setdefault(meshes[0], {})):
        known[file] = _read(file) or _make(file, meshes, most, owner)
    return known[file]


def _read(file: Path) -> Parts | None:
    with suppress(OSError, ValueError, EOFError, BadZipFile), file.open("rb") as stream:
        reach, *arrays = np.load(stream).values()
        return list(map(Mesh, arrays[::2], arrays[1::2])), float(reach)
    return None


def _make(file: Path, meshes: list[Mesh], most: int, owner: str) -> Parts:
    from mr_sim_core.world.physics.collision_meshes.dividing import divide

    triangles = np.vstack([mesh.vertices[mesh.faces] for mesh in meshes])
    text = "Making collision shapes for %s from %d triangles. Later runs reuse them."
    logging.getLogger("mr_sim.kernels").info(text, owner, len(triangles))
    parts, reach = divide(triangles, most)
    with suppress(InputError), replacing(file) as stream:  # Else each start makes them again.
        np.savez(stream.buffer, reach, *(a for part in parts for a in (part.vertices, part.faces)))
    return parts, reach

"""Reads mesh files into solids, in metres."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import Vector
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.scene import sources
from mr_sim_core.scene.formats.imported import Notes
from mr_sim_core.scene.formats.meshes.collada import read_collada
from mr_sim_core.scene.formats.meshes.parts import MeshContents, Part, texels_of
from mr_sim_core.scene.formats.meshes.through_trimesh import read_with_trimesh

__all__ = ["FORMATS", "load_mesh", "texels_of"]

FORMATS = (".dae", ".glb", ".gltf", ".obj", ".ply", ".stl")
MOST_BYTES = 512 * 2**20
MOST_TRIANGLES = 5_000_000
MOST_METRES = 1e7

TO_Z_UP = {
    "X_UP": np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]]),
    "Y_UP": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
}


def load_mesh(
    path: Path,
    scale: Vector = (1, 1, 1),
    *,
    upright: bool = True,
    submesh: str = "",
    centred: bool = False,
    left_out: Notes | None = None,
) -> list[Solid]:
    """One solid for each material. ``scale`` applies after units and axes are converted.

    ``upright`` turns the file's up axis to z. ``submesh`` takes one named part alone, which
    ``centred`` moves to the origin. The same arguments give the same ``Mesh`` objects until the
    file changes. A solid's colour multiplies its mesh's texture or vertex colours.
    """
    path = Path(path)
    if path.suffix.lower() not in FORMATS:
        known = ", ".join(FORMATS)
        raise InputError(f"{path}: not a known mesh format. Export it as one of {known}.")
    if not (np.isfinite(scale).all() and np.all(scale)):
        raise InputError(f"{path}: a mesh's scale must be finite and not zero, not {list(scale)}.")
    if not path.is_file():
        raise InputError(f"{path}: there is no such mesh file.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path}: a mesh file may hold {MOST_BYTES >> 20} MiB. Simplify it.")
    try:
        solids, notes = _load(path.absolute(), tuple(map(float, scale)), upright, submesh, centred)
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
    if left_out is not None:
        left_out.add(notes, path.name)
    return list(solids)


@sources.cached(1024)
def _load(
    path: Path, scale: tuple[float, ...], upright: bool, submesh: str, centred: bool
) -> tuple[tuple[Solid, ...], Notes]:
    contents = _read(path, bool(submesh))
    parts = [part for part in contents.parts if submesh in ("", part.name)]
    if not parts:
        names = {part.name for part in contents.parts} - {""}
        raise InputError(f"it has no submesh '{submesh}'. {choices(submesh, names)}")
    turn = TO_Z_UP.get(contents.up, np.eye(3)) if upright else np.eye(3)
    matrix, offset = np.diag(scale) @ turn * contents.metres, np.zeros(3)
    if submesh and centred:
        points = np.vstack([part.vertices for part in parts])
        offset = (points.min(axis=0) + points.max(axis=0)) / 2
    materials: dict[Any, list[Part]] = {}
    for part in parts:
        materials.setdefault((part.colour, id(part.texture), part.colours is None), []).append(part)
    return tuple(_solid(alike, matrix, offset) for alike in materials.values()), contents.left_out


@sources.cached(2)
def _read(path: Path, named: bool) -> MeshContents:
    sources.current().files.add(path.resolve())
    try:
        with path.open("rb") as file:
            if file.read(100).startswith(b"version https://git-lfs"):
                raise InputError("this is a Git LFS pointer. Run 'git lfs pull' in its repository.")
        with np.errstate(all="ignore"):
            if path.suffix.lower() == ".dae":
                contents = read_collada(path, MOST_TRIANGLES)
            else:
                contents = read_with_trimesh(path, named, MOST_TRIANGLES)
    except InputError:
        raise
    except Exception as error:  # Each format's reader fails in its own ways.
        raise InputError(f"the mesh cannot be read: {error!r}.") from error
    if not contents.parts:
        reasons = "; ".join(contents.left_out.lines())
        why = f"It leaves out {reasons}" if reasons else "It is empty, cut short or corrupt"
        raise InputError(f"the mesh has no triangles. {why}.")
    return contents


def _solid(parts: list[Part], matrix: NDArray[np.float64], offset: NDArray[np.float64]) -> Solid:
    """Joins the parts of one material."""
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    faces = np.vstack([part.faces + start for part, start in zip(parts, starts, strict=False)])
    uv = [part.uv for part in parts if part.uv is not None]
    colours = [part.colours for part in parts if part.colours is not None]
    mesh = Mesh(
        (np.vstack([part.vertices for part in parts]) - offset) @ matrix.T,
        (faces[:, ::-1] if np.linalg.det(matrix) < 0 else faces).astype(np.int32, order="C"),
        np.nan_to_num(np.vstack(uv), posinf=0, neginf=0).astype(np.float32) if uv else None,
        parts[0].texture,
        np.vstack(colours).astype(np.float32) if colours else None,
    )
    if not np.abs(mesh.vertices).max() <= MOST_METRES:
        raise InputError(f"the mesh reaches beyond {MOST_METRES:g} m. Check its scale.")
    return Solid("mesh", mesh=mesh, colour=parts[0].colour)

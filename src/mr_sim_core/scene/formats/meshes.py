"""Reads mesh files into solids, in metres and with z up."""

import logging
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import Vector
from mr_sim_core.geometry.solids import Colour, Mesh, Solid

FORMATS = (".dae", ".glb", ".gltf", ".obj", ".ply", ".stl")
MOST_BYTES = 512 * 2**20
MOST_TRIANGLES = 5_000_000
MOST_METRES = 1e7
MOST_TEXELS = 4096  # A texture with a longer side is scaled down to this.

_GREY = Solid("mesh").colour
_TO_Z_UP = {
    "X_UP": np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]]),
    "Y_UP": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "Z_UP": np.eye(3),
}


def load_mesh(path: Path, scale: Vector = (1, 1, 1)) -> list[Solid]:
    """One solid for each material. ``scale`` applies after units and axes are converted.

    The same file and scale give the same ``Mesh`` objects until the file changes. A solid's colour
    multiplies its mesh's texture or vertex colours.
    """
    path = Path(path)
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: not a known mesh format. {choices(path.suffix, FORMATS)}")
    if not (np.isfinite(scale).all() and np.all(scale)):
        raise InputError(f"{path}: a mesh's scale must be finite and not zero, not {list(scale)}.")
    if not path.is_file():
        raise InputError(f"{path}: there is no such mesh file.")
    status = path.stat()
    if status.st_size > MOST_BYTES:
        raise InputError(f"{path}: a mesh file may hold {MOST_BYTES >> 20} MiB. Simplify it.")
    version = status.st_mtime_ns, status.st_size
    return list(_load(path.absolute(), tuple(map(float, scale)), version))


@lru_cache(maxsize=256)
def _load(path: Path, scale: Vector, _version: tuple[int, int]) -> tuple[Solid, ...]:
    try:
        pieces, to_metres = _read(path)
        count = sum(len(piece.faces) for piece, _ in pieces)
        if count > MOST_TRIANGLES:
            raise InputError(
                f"{path}: {count:,} triangles pass the limit of {MOST_TRIANGLES:,}. Simplify it."
            )
        materials: dict[Any, list[tuple[Any, Any]]] = {}
        for piece, transform in pieces:
            placed = np.diag(scale) @ to_metres @ transform[:3]
            materials.setdefault(_material_key(piece.visual), []).append((piece, placed))
        solids = tuple(_solid(path, alike) for alike in materials.values())
    except InputError:
        raise
    except Exception as error:  # Each format's reader fails in its own ways.
        raise InputError(f"{path}: the mesh cannot be read: {error!r}.") from error
    if not solids:
        raise InputError(f"{path}: the mesh has no triangles. It is empty, cut short or corrupt.")
    return solids


def _read(path: Path) -> tuple[list[tuple[Any, Any]], NDArray[np.float64]]:
    """The file's meshes with their 4x4 transforms, and the matrix to metres and z up."""
    import trimesh

    logging.getLogger("trimesh.util").addFilter(_brief)
    suffix = path.suffix.lower()
    # A DAE's textures often lie in a folder beside its own.
    resolver = trimesh.resolvers.FilePathResolver(str(path))
    resolver.allow_anywhere = True
    with np.errstate(all="ignore"):
        scene: Any = trimesh.load(str(path), force="scene", process=False, resolver=resolver)
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    pieces = [(scene.geometry[name], transform) for transform, name in placed]
    pieces = [pair for pair in pieces if len(getattr(pair[0], "faces", ()))]
    if suffix == ".dae":
        return pieces, _collada_axes(path)
    return pieces, _TO_Z_UP["Y_UP" if suffix in (".glb", ".gltf") else "Z_UP"]


def _brief(record: logging.LogRecord) -> bool:
    """trimesh logs a traceback for each missing picture. Its last line is enough."""
    if record.exc_info:
        record.msg, record.args = f"{record.getMessage()}: {record.exc_info[1]!r}", ()
        record.exc_info = None
    return "bumpmap" not in str(record.msg)  # Nothing here draws one.


def _collada_axes(path: Path) -> NDArray[np.float64]:
    """The unit and up axis in the file's first ``asset``. Without one z is up, as in RViz."""
    from xml.etree.ElementTree import iterparse

    metres, up = 1.0, "Z_UP"
    with path.open("rb") as file:
        for _, element in iterparse(file):
            tag = element.tag.rpartition("}")[2]
            if tag == "unit":
                metres = float(element.get("meter", "1").replace(",", "."))
            elif tag == "up_axis":
                up = (element.text or up).strip().upper()
            elif tag == "asset":
                break
    return _TO_Z_UP[up] * metres


def _material_key(visual: Any) -> tuple[Any, ...]:
    colour, image = _material(visual)
    return colour, id(image), visual.kind in ("vertex", "face")


def _material(visual: Any) -> tuple[Colour, Any]:
    """A visual's plain colour, and its texture as a PIL image if it has one."""
    if visual.kind in ("vertex", "face"):
        return (1.0, 1.0, 1.0, 1.0), None
    material = getattr(visual, "material", None)
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    factor = getattr(material, "baseColorFactor", None)
    # trimesh gives a 2x2 grey image to a mesh that has texture coordinates and no material.
    if image is not None and image.size == (2, 2) and image.getcolors(1):
        material = image = None
    if image is not None and visual.uv is None:
        image = None
    if factor is None and image is None:
        factor = getattr(material, "diffuse", None)
    if factor is None:
        return (_GREY if image is None else (1.0, 1.0, 1.0, 1.0)), image
    red, green, blue, alpha = (float(value) / 255 for value in factor)
    return (red, green, blue, alpha or 1.0), image


def _solid(path: Path, pieces: list[tuple[Any, Any]]) -> Solid:
    """Joins meshes of one material, each with its 3x4 transform."""
    colour, image = _material(pieces[0][0].visual)
    vertices, faces, uv, colours, count = [], [], [], [], 0
    for piece, transform in pieces:
        corners, visual = np.asarray(piece.faces), piece.visual
        if corners.min() < 0 or corners.max() >= len(piece.vertices):
            raise InputError(f"{path}: a face of the mesh names a vertex that it does not have.")
        if not (np.abs(piece.vertices) < np.inf).all():
            raise InputError(f"{path}: the mesh has vertices that are not finite.")
        points = piece.vertices @ transform[:, :3].T + transform[:, 3]
        if visual.kind == "face":
            points, corners = points[corners.ravel()], np.arange(corners.size).reshape(-1, 3)
            colours.append(np.repeat(visual.face_colors[:, :3], 3, axis=0))
        elif visual.kind == "vertex":
            colours.append(visual.vertex_colors[:, :3])
        elif image is not None:
            uv.append(np.nan_to_num(visual.uv[:, :2], posinf=0, neginf=0).reshape(len(points), 2))
        mirrored = np.linalg.det(transform[:, :3]) < 0
        vertices.append(points)
        faces.append((corners[:, ::-1] if mirrored else corners) + count)
        count += len(points)
    mesh = Mesh(
        np.concatenate(vertices).view(np.ndarray),
        np.concatenate(faces).astype(np.int32, order="C"),
        np.concatenate(uv).astype(np.float32) if uv else None,
        None if image is None else texels_of(image),
        (np.concatenate(colours) / 255).astype(np.float32) if colours else None,
    )
    if not np.abs(mesh.vertices).max() <= MOST_METRES:
        raise InputError(f"{path}: the mesh reaches beyond {MOST_METRES:g} m. Check its scale.")
    return Solid("mesh", mesh=mesh, colour=colour)


def texels_of(image: Any) -> NDArray[np.uint8]:
    """A PIL image as (H, W, 3) red, green and blue, within the size limit."""
    image = image.convert("RGB")
    image.thumbnail((MOST_TEXELS, MOST_TEXELS))
    return np.array(image)

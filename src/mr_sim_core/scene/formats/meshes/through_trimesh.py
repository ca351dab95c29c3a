"""Reads STL, OBJ, PLY and glTF with trimesh, and names what that would drop in silence."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.solids import Colour, Solid
from mr_sim_core.scene.formats.imported import Notes
from mr_sim_core.scene.formats.meshes import counting
from mr_sim_core.scene.formats.meshes.parts import (
    NO_TEXTURE,
    WHITE,
    MeshContents,
    Part,
    check_triangles,
    find_companion,
    texels_of,
)


def read_with_trimesh(file: Path, named: bool, most: int) -> MeshContents:
    """With ``named``, the groups of an OBJ stay apart."""
    kind, data, left_out = file.suffix.lower()[1:], file.read_bytes(), Notes()
    if kind == "stl":
        data = counting.without_spare_bytes(data)
    elif kind == "obj":
        data = b"\n" + data.removeprefix(b"\xef\xbb\xbf")
    declared = counting.triangles(kind, data, most, left_out)
    check_triangles(declared, most)
    groups = _obj_groups(data) if named and kind == "obj" else {"": data}
    parts = [
        part._replace(name=name or part.name)
        for name, text in groups.items()
        for part in _parts(file, kind, text, left_out)
    ]
    count = sum(len(part.faces) for part in parts)
    check_triangles(count, most)
    if 0 < count < declared:
        left_out("triangles that cannot be read", f"{declared - count:,} of {declared:,}")
    return MeshContents(parts, left_out, up="Y_UP" if kind in ("glb", "gltf") else "Z_UP")


def _obj_groups(data: bytes) -> dict[str, bytes]:
    """By name, the file without the faces of the other groups."""
    pieces = re.split(rb"\n[go][ \t]+([^\r\n]*)", data)
    names, bodies = [b"", *(name.strip() for name in pieces[1::2])], pieces[::2]
    bare = [re.sub(rb"\nf[ \t][^\n]*", b"", body) for body in bodies]
    sections = list(zip(names, bodies, bare, strict=True))
    return {
        wanted.decode(errors="replace"): b"".join(b if n == wanted else r for n, b, r in sections)
        for wanted in {name: None for name, body, rest in sections if body != rest}
    }


def _parts(file: Path, kind: str, data: bytes, left_out: Notes) -> list[Part]:
    import trimesh

    class Companions(trimesh.resolvers.FilePathResolver):
        def get(self, name: str) -> bytes:
            if found := find_companion(name, file):
                return found.read_bytes()
            if name.lower().endswith(".bin"):
                raise InputError(f"its buffer '{name}' was not found beside it.")
            is_material = name.lower().endswith(".mtl")
            left_out("materials that were not found" if is_material else NO_TEXTURE, name)
            raise FileNotFoundError(name)

    scene: Any = trimesh.load(
        io.BytesIO(data), kind, Companions(str(file)), force="scene", process=False
    )
    parts, textures = [], dict[int, Any]()
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        if len(getattr(mesh := scene.geometry[name], "faces", ())):
            parts.append(_part(str(node), mesh, textures).placed(transform))
    return parts


def _part(name: str, mesh: Any, textures: dict[int, Any]) -> Part:
    points, faces, visual = np.asarray(mesh.vertices), np.asarray(mesh.faces), mesh.visual
    if visual.kind == "face":
        colours = np.repeat(visual.face_colors[:, :3], 3, axis=0) / 255
        apart = np.arange(faces.size).reshape(-1, 3)
        return Part(name, points[faces.ravel()], apart, WHITE, colours=colours)
    if visual.kind == "vertex":
        return Part(name, points, faces, WHITE, colours=visual.vertex_colors[:, :3] / 255)
    colour, image = _material(visual)
    if image is None:
        return Part(name, points, faces, colour)
    if id(image) not in textures:
        textures[id(image)] = texels_of(image)
    return Part(name, points, faces, colour, textures[id(image)], np.asarray(visual.uv)[:, :2])


def _material(visual: Any) -> tuple[Colour, Any]:
    """A visual's plain colour, and its texture as a PIL image if it has one."""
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
        return (Solid.colour if image is None else WHITE), image
    red, green, blue, alpha = (float(value) / 255 for value in factor)
    return (red, green, blue, alpha or 1.0), image

"""Looks a mesh file over before it is read: how many triangles it has, and what it needs."""

import json
import re
from collections import Counter
from typing import Any

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.scene.formats.imported import Notes

_CHUNK = 8 * 2**20
_IGNORED = {"EXT_mesh_gpu_instancing", "KHR_texture_transform", "KHR_texture_basisu"}
_OF_LOOKS = ("KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_", "MSFT_texture_")


def triangles(kind: str, data: bytes, most: int, left_out: Notes) -> int:
    """It may stop counting past ``most``. A polygon of a PLY counts as one."""
    if kind == "stl":
        return data.count(b"endfacet") + data.count(b"ENDFACET") or _declared(data)
    if kind == "ply":
        found = re.search(rb"element\s+face\s+(\d+)", data[:65536])
        return int(found[1]) if found else 0
    if kind == "obj":
        return _of_obj(data, most)
    length = int.from_bytes(data[12:16], "little")
    return _of_gltf(json.loads(data[20 : 20 + length] if kind == "glb" else data), left_out)


def without_spare_bytes(stl: bytes) -> bytes:
    """A binary STL may begin with "solid" too, so its length and its words decide."""
    size = 84 + 50 * _declared(stl)
    if len(stl) < 84 or (len(stl) != size and re.search(rb"(?i)facet\s+normal", stl[:1024])):
        return stl
    if len(stl) < size:
        whole = (len(stl) - 84) // 50
        raise InputError(f"it is cut short, or no STL: {whole:,} of {_declared(stl):,} triangles.")
    return stl[:size]


def count_words(text: bytes) -> int:
    """Without making an object of each."""
    codes = np.frombuffer(text, np.uint8)
    chunks = (codes[start : start + _CHUNK + 1] > 32 for start in range(0, len(codes), _CHUNK))
    return int((codes[:1] > 32).sum() + sum(np.count_nonzero(c[1:] > c[:-1]) for c in chunks))


def _declared(stl: bytes) -> int:
    return int.from_bytes(stl[80:84], "little")


def _of_obj(data: bytes, most: int) -> int:
    if (lines := data.count(b"\nf ")) > most:
        return lines
    count = start = 0
    while start < len(data) and count <= most:
        end = data.find(b"\n", start + _CHUNK) % (len(data) + 1)
        faces = re.findall(rb"\nf[ \t][^\n#\\]*", data[start:end])
        count += count_words(b"".join(faces)) - 3 * len(faces)
        start = end
    return count


def _of_gltf(gltf: dict[str, Any], left_out: Notes) -> int:
    for name in gltf.get("extensionsRequired", []):
        if not name.startswith(_OF_LOOKS):
            what = "Draco compression" if "draco" in name else "that"
            raise InputError(f"it needs the glTF extension {name}. Export it without {what}.")
    for name in sorted(_IGNORED.intersection(gltf.get("extensionsUsed", []))):
        left_out("glTF extensions", name)
    count, nodes = 0, gltf.get("nodes", [])
    for index, uses in Counter(node["mesh"] for node in nodes if "mesh" in node).items():
        mesh = gltf["meshes"][index]
        for primitive in mesh["primitives"]:
            mode, positions = primitive.get("mode", 4), primitive["attributes"]["POSITION"]
            points = gltf["accessors"][positions]
            if "bufferView" not in points or "sparse" in points:
                raise InputError("its vertices are sparse or compressed. Export it without that.")
            corners = gltf["accessors"][primitive.get("indices", positions)]["count"]
            if mode < 4:
                left_out("points and lines, which have no surface", mesh.get("name", ""))
            else:
                count += uses * (corners // 3 if mode == 4 else corners - 2)
    return count

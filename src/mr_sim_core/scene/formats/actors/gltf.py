"""Reads the nodes, skins and animations of a glTF 2.0 file, which trimesh leaves out."""

import base64
import io
import json
import struct
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.scene.files import find_file
from mr_sim_core.scene.formats.actors.skeleton import (
    Clip,
    Joint,
    Keys,
    Motion,
    Skeleton,
    Skin,
    check_size,
    motion_of,
)
from mr_sim_core.scene.formats.meshes.parts import texels_of

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_REST = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
_Y_UP = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])  # It faces along z.
_TRIANGLES = 4


def read_gltf(file: Path) -> Skeleton:
    gltf = _Gltf(file)
    if needed := [n for n in gltf.root.get("extensionsRequired", []) if "materials" not in n]:
        raise InputError(f"it needs {', '.join(needed)}. Export it without that extension.")
    nodes, scenes = gltf.root["nodes"], gltf.root["scenes"]
    numbers: dict[int, int] = {}
    joints: list[Joint] = []
    waiting = [(node, -1) for node in scenes[gltf.root.get("scene", 0)]["nodes"]]
    for node, parent in waiting:
        check_size(0, len(joints))
        numbers[node] = len(joints)
        joints.append(Joint(nodes[node].get("name", str(node)), parent, _rest(nodes[node])))
        waiting += [(child, numbers[node]) for child in nodes[node].get("children", [])]
    skins = [skin for node in numbers for skin in gltf.skins(node, numbers)]
    animations = enumerate(gltf.root.get("animations", []))
    clips = {each.get("name", str(n)): gltf.clip(each, numbers) for n, each in animations}
    return Skeleton(joints, skins, {name: clip for name, clip in clips.items() if clip}, _Y_UP)


def _rest(node: dict[str, Any]) -> Motion:
    if "matrix" in node:
        return motion_of(np.zeros(1), np.reshape(node["matrix"], (1, 4, 4)).swapaxes(1, 2))
    return {k: Keys(np.zeros(1), np.array([node.get(k, v)], float)) for k, v in _REST.items()}


class _Gltf:
    def __init__(self, file: Path) -> None:
        self._folder, text, self._binary = file.parent, file.read_bytes(), b""
        if text.startswith(b"glTF"):
            (length,) = struct.unpack_from("<I", text, 12)
            text, self._binary = text[20 : 20 + length], text[28 + length :]
        self.root: dict[str, Any] = json.loads(text)
        self._bytes, self._texture = cache(self._read_uri), cache(self._read_texture)

    def skins(self, node: int, numbers: dict[int, int]) -> Iterator[Skin]:
        given = self.root["nodes"][node]
        for primitive in (
            self.root["meshes"][given["mesh"]]["primitives"] if "mesh" in given else ()
        ):
            if primitive.get("mode", _TRIANGLES) != _TRIANGLES:
                raise InputError("it has points, lines or strips. Export it as triangles.")
            attributes = primitive["attributes"]
            skin: Any = self.root["skins"][given["skin"]] if "skin" in given else {"joints": [node]}
            count, joints = self.root["accessors"][attributes["POSITION"]]["count"], skin["joints"]
            check_size(count, len(joints))
            binds = np.tile(np.eye(4), (len(joints), 1, 1))
            if "inverseBindMatrices" in skin:
                binds = self._array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
            weights = np.full((count, len(joints)), float("skin" not in given))
            for name in (
                name for name in attributes if name.startswith("JOINTS_") and "skin" in given
            ):
                cells = np.arange(count)[:, None], self._array(attributes[name]).astype(int)
                np.add.at(weights, cells, self._array(attributes[f"WEIGHTS_{name[7:]}"]))
            weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
            yield Skin(
                self._solid(primitive), np.array([numbers[j] for j in joints]), binds, weights
            )

    def clip(self, animation: dict[str, Any], numbers: dict[int, int]) -> Clip:
        """Steps and splines are taken as straight lines through their keys."""
        clip: Clip = {}
        for channel in animation["channels"]:
            target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
            if target["path"] in _REST and target.get("node") in numbers:
                values = self._array(sampler["output"])
                values = values[1::3] if sampler.get("interpolation") == "CUBICSPLINE" else values
                keys = Keys(self._array(sampler["input"])[:, 0], values)
                clip.setdefault(numbers[target["node"]], {})[target["path"]] = keys
        return clip

    def _solid(self, primitive: dict[str, Any]) -> Solid:
        attributes, vertices = (
            primitive["attributes"],
            self._array(primitive["attributes"]["POSITION"]),
        )
        corners = (
            self._array(primitive["indices"])
            if "indices" in primitive
            else np.arange(len(vertices))
        )
        if corners.max() >= len(vertices):
            raise InputError("a face names a vertex that the mesh does not have.")
        material = self.root["materials"][primitive["material"]] if "material" in primitive else {}
        look, uv, texture, colours = material.get("pbrMetallicRoughness", {}), None, None, None
        if picture := look.get("baseColorTexture"):
            from_top = self._array(attributes[f"TEXCOORD_{picture.get('texCoord', 0)}"])
            uv = (from_top * (1, -1) + (0, 1)).astype(np.float32)
            texture = self._texture(self.root["textures"][picture["index"]]["source"])
        if "COLOR_0" in attributes:
            colours = (self._array(attributes["COLOR_0"])[:, :3] ** (1 / 2.2)).astype(np.float32)
        red, green, blue = np.power(look.get("baseColorFactor", [1, 1, 1])[:3], 1 / 2.2).tolist()
        mesh = Mesh(vertices, corners.reshape(-1, 3).astype(np.int32), uv, texture, colours)
        return Solid("mesh", mesh=mesh, colour=(red, green, blue, 1.0))

    def _array(self, number: int) -> NDArray[np.float64]:
        accessor = self.root["accessors"][number]
        if "sparse" in accessor:
            raise InputError("it has sparse accessors. Export it without them.")
        view, kind = (
            self.root["bufferViews"][accessor["bufferView"]],
            np.dtype(_TYPES[accessor["componentType"]]),
        )
        shape = accessor["count"], _WIDTHS[accessor["type"]]
        strides = view.get("byteStride", shape[1] * kind.itemsize), kind.itemsize
        values = np.ndarray(shape, kind, self._view(view), accessor.get("byteOffset", 0), strides)
        return values.astype(float) / (np.iinfo(kind).max if accessor.get("normalized") else 1)

    def _view(self, view: dict[str, Any]) -> memoryview:
        data = self._bytes(self.root["buffers"][view["buffer"]].get("uri"))
        return memoryview(data)[view.get("byteOffset", 0) :][: view["byteLength"]]

    def _read_uri(self, uri: str | None) -> bytes:
        if uri is None:
            return self._binary
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return find_file(unquote(uri), self._folder).read_bytes()

    def _read_texture(self, number: int) -> NDArray[np.uint8]:
        image = self.root["images"][number]
        data = (
            self._bytes(image["uri"])
            if "uri" in image
            else self._view(self.root["bufferViews"][image["bufferView"]])
        )
        return texels_of(Image.open(io.BytesIO(data)))

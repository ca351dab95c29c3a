"""Reads the nodes, skins and animation of a DAE. pycollada parses all but the animation."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import collada
import numpy as np
from PIL import Image

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.scene.files import find_file
from mr_sim_core.scene.formats.actors.skeleton import (
    Clip,
    Floats,
    Joint,
    Skeleton,
    Skin,
    check_size,
    motion_of,
)
from mr_sim_core.scene.formats.meshes import TO_Z_UP
from mr_sim_core.scene.formats.meshes.parts import texels_of


def read_collada(file: Path) -> Skeleton:
    """Its animations are one clip, which is named after the file."""
    document = collada.Collada(str(file), ignore=[collada.common.DaeUnsupportedError])
    joints: list[Joint] = []
    numbers: dict[str, int] = {}  # by id, and by sid
    instances = []
    waiting = [(node, -1) for node in document.scene.nodes]
    for node, parent in waiting:
        check_size(0, len(joints))
        if not isinstance(node, collada.scene.Node):
            instances.append((node, parent))
            continue
        sid = node.xmlnode.get("sid") or node.id
        numbers[node.id] = numbers[sid] = len(joints)
        waiting += [(child, len(joints)) for child in node.children]
        joints.append(Joint(sid, parent, motion_of(np.zeros(1), node.matrix[None].astype(float))))
    skins = [skin for each in instances for skin in _skins(*each, numbers, file.parent)]
    clip, asset = _clip(document, numbers), document.assetInfo
    to_metres = TO_Z_UP.get(asset.upaxis, np.eye(3)) * (asset.unitmeter or 1.0)
    return Skeleton(joints, skins, {file.stem: clip} if clip else {}, to_metres)


def _skins(instance: Any, parent: int, numbers: dict[str, int], folder: Path) -> Iterator[Skin]:
    skin = getattr(instance, "controller", None)
    if (geometry := getattr(skin or instance, "geometry", None)) is None:
        return
    materials = {node.symbol: node.target.effect for node in instance.materials}
    for primitive in geometry.primitives:
        triangles = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
        if not (isinstance(triangles, collada.triangleset.TriangleSet) and len(triangles)):
            continue
        solid, used = _solid(triangles, materials.get(triangles.material), folder)
        if skin is None:
            yield Skin(solid, np.array([parent]), np.eye(4)[None], np.ones((len(used), 1)))
            continue
        names = [str(name) for name in skin.weight_joints.data[:, 0]]
        check_size(len(used), len(names))
        weights = np.zeros((len(skin), len(names)))
        cells = np.repeat(np.arange(len(skin)), skin.vcounts), np.concatenate(skin.joint_index)
        np.add.at(weights, cells, skin.weights.data[np.concatenate(skin.weight_index), 0])
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
        binds = np.array([skin.joint_matrices[name] for name in names]) @ skin.bind_shape_matrix
        yield Skin(solid, np.array([numbers[name] for name in names]), binds, weights[used])


def _solid(triangles: Any, effect: Any, folder: Path) -> tuple[Solid, Any]:
    """Also the file's vertex for each of its own, which has one for each texture coordinate."""
    diffuse, uv, texture = getattr(effect, "diffuse", None), None, None
    textured = isinstance(diffuse, collada.material.Map) and bool(triangles.texcoordset)
    corners = triangles.vertex_index.ravel()
    places = triangles.texcoord_indexset[0].ravel() if textured else 0 * corners
    pairs, faces = np.unique(np.c_[corners, places], axis=0, return_inverse=True)
    colour: Any = (*diffuse[:3], 1.0) if isinstance(diffuse, tuple) else Solid("mesh").colour
    if textured:
        assert diffuse
        uv, colour = triangles.texcoordset[0][pairs[:, 1]], (1.0, 1.0, 1.0, 1.0)
        with Image.open(find_file(unquote(diffuse.sampler.surface.image.path), folder)) as image:
            texture = texels_of(image)
    vertices = triangles.vertex[pairs[:, 0]].astype(float)
    mesh = Mesh(vertices, faces.reshape(-1, 3).astype(np.int32), uv, texture)
    return Solid("mesh", mesh=mesh, colour=colour), pairs[:, 0]


def _clip(document: Any, numbers: dict[str, int]) -> Clip:
    tag, root, clip = document.tag, document.xmlnode.getroot(), {}
    by_id = {f"#{element.get('id')}": element for element in root.iter() if element.get("id")}

    def floats(sampler: Any, semantic: str) -> Floats:
        source = by_id[sampler.find(f"{tag('input')}[@semantic='{semantic}']").get("source")]
        return np.array(source.findtext(tag("float_array")).split(), float)

    for channel in root.iter(tag("channel")):
        target, sampler = channel.get("target"), by_id[channel.get("source")]
        times, values = floats(sampler, "INPUT"), floats(sampler, "OUTPUT")
        if len(values) != 16 * len(times):
            raise InputError(f"'{target}' is not animated by matrices. Export it with them baked.")
        clip[numbers[target.partition("/")[0]]] = motion_of(times, values.reshape(-1, 4, 4))
    return clip

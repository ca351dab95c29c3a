"""The solids of one SDF visual or collision."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.formats import prisms, rounded
from mr_sim_core.scene.formats.heightmap import load_heightmap
from mr_sim_core.scene.formats.imported import Notes, check_size
from mr_sim_core.scene.formats.meshes import FORMATS, load_mesh
from mr_sim_core.scene.formats.sdf_xml import error, is_true, numbers, resolve, sizes, text_of

_PLANE_DEPTH = 0.01  # metres; a plane is a slab under its surface
_LARGEST = 100.0  # metres of a mesh, beyond which its unit is in doubt
_PICTURES = (".png", ".pgm", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp")
_NAMED_COLOURS = {
    "red": (1, 0, 0),
    "green": (0, 1, 0),
    "blue": (0, 0, 1),
    "yellow": (1, 1, 0),
    "orange": (1, 0.5, 0),
    "purple": (1, 0, 1),
    "white": (1, 1, 1),
    "grey": (0.7, 0.7, 0.7),
    "darkgrey": (0.2, 0.2, 0.2),
    "black": (0, 0, 0),
}


class Shapes:
    def __init__(self, left_out: Notes, warnings: Notes) -> None:
        self._note, self._warn = left_out, warnings

    def solids(self, holder: Element, owner: str, scale: tuple[float, ...]) -> list[Solid]:
        """In the frame of ``holder``. ``owner`` names its model. ``scale`` is a saved state's."""
        shape = holder.find("geometry/*")
        solids = [] if shape is None else self._centred(shape, owner, scale)
        if shape is not None and shape.tag == "polyline" and not (solids := _polylines(holder)):
            self._note("<polyline> geometry of fewer than three points", owner)
        if any(not solid.mesh and not min(solid.half) for solid in solids):
            self._note("shapes of no size", owner)
            return []
        material = holder.find("material")
        if material is None or not (colour := self._colour(material, owner)):
            return solids
        return [replace(solid, colour=colour) for solid in solids]

    def _centred(self, shape: Element, owner: str, scale: tuple[float, ...]) -> list[Solid]:
        kind: Any = shape.tag
        if kind == "box":
            x, y, z = np.multiply(sizes(shape, "size", 1, 1, 1), scale).tolist()
            return [Solid("box", (x / 2, y / 2, z / 2))]
        if kind == "sphere":
            radius = sizes(shape, "radius", 1)[0] * max(scale)
            return [Solid("sphere", (radius, radius, radius))]
        if kind in ("cylinder", "capsule", "cone"):
            radius = sizes(shape, "radius", 1 if kind == "cylinder" else 0.5)[0] * max(scale[:2])
            length = sizes(shape, "length", 1)[0] * scale[2]
            half = (radius, radius, length / 2)
            return [rounded.cone(radius, length) if kind == "cone" else Solid(kind, half)]
        if kind == "ellipsoid":
            return [rounded.ellipsoid(sizes(shape, "radii", 1, 1, 1))]
        if kind == "plane":
            return [_slab(shape)]
        if kind in ("mesh", "heightmap"):
            return self._from_file(shape, scale)
        if kind not in ("empty", "polyline"):
            self._note(f"<{kind}> geometry", owner)
        return []

    def _from_file(self, shape: Element, saved: tuple[float, ...]) -> list[Solid]:
        uri = text_of(shape, "uri")
        file = resolve(shape, uri)
        if file is None:
            self._note("files that were not found (see GZ_SIM_RESOURCE_PATH)", uri)
            return []
        if file.suffix.lower() not in (FORMATS if shape.tag == "mesh" else _PICTURES):
            self._note("files of an unknown format", uri)
            return []
        try:
            if shape.tag == "mesh":
                return self._mesh(shape, file, saved)
            size: Any = numbers(shape, "size", 1, 1, 1)
            solids, left_out, _ = load_heightmap(file, size, stretch=True)
        except InputError as problem:
            raise error(shape, str(problem)) from None
        for text in (*left_out, *(["terrain textures"] if shape.findall("texture") else [])):
            self._note(text, uri)
        return [replace(solid, pose=Pose(*numbers(shape, "pos", 0, 0, 0))) for solid in solids]

    def _mesh(self, shape: Element, file: Path, saved: tuple[float, ...]) -> list[Solid]:
        """Gazebo ignores the file's up axis. A saved scale takes the place of the mesh's own."""
        scale: Any = numbers(shape, "scale", 1, 1, 1) if saved == (1, 1, 1) else saved
        submesh, centred = text_of(shape, "submesh/name"), is_true(text_of(shape, "submesh/center"))
        solids = load_mesh(
            file, scale, upright=False, submesh=submesh, centred=centred, left_out=self._note
        )
        check_size(solids, file.name, _LARGEST, self._warn)
        return solids

    def _colour(self, material: Element, owner: str) -> Any:
        if material.find("pbr") is not None:
            self._note("PBR materials", owner)
        for tag in ("diffuse", "ambient"):
            if count := len(text_of(material, tag).split()):
                values = numbers(material, tag, *[0] * (3 if count == 3 else 4))
                return (*(min(max(value, 0.0), 1.0) for value in values[:3]), 1.0)
        script = text_of(material, "script/name")
        if named := _NAMED_COLOURS.get(script.lower().removeprefix("gazebo/")):
            return (*map(float, named), 1.0)
        if script:
            self._note("material scripts", script)
        return None


def _polylines(holder: Element) -> list[Solid]:
    lines = holder.findall("geometry/polyline")
    if len(holder.findall("geometry/polyline/point")) > prisms.MOST_POINTS:
        raise error(holder, f"a polyline has more points than the limit of {prisms.MOST_POINTS:,}")
    outlines = [[numbers(point, ".", 0, 0) for point in line.findall("point")] for line in lines]
    if min(map(len, outlines)) < 3:
        return []
    return [prisms.prism(list(map(np.array, outlines)), sizes(lines[0], "height", 1)[0])]


def _slab(plane: Element) -> Solid:
    (x, y, z), (length, width) = numbers(plane, "normal", 0, 0, 1), sizes(plane, "size", 1, 1)
    lean, across = math.atan2(math.hypot(x, y), z), math.atan2(x, -y)
    axis = (math.cos(across) * lean, math.sin(across) * lean, 0)
    pose = Pose.from_rotation_vector((0, 0, 0), axis) @ Pose(z=-_PLANE_DEPTH / 2)
    return Solid("box", (length / 2, width / 2, _PLANE_DEPTH / 2), pose)


def is_floor(holder: Element, solid: Solid) -> bool:
    """Whether a solid, posed in the world, is a level plane at z = 0."""
    level = solid.pose.rotate((0, 0, 1))[2] > 1 - 1e-9
    flush = abs(solid.pose.z + _PLANE_DEPTH / 2) < 1e-3
    return level and flush and holder.find("geometry/plane") is not None

"""The solids of a URDF's links."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.solids import Colour, Solid
from mr_sim_core.scene.files import find_file
from mr_sim_core.scene.formats.imported import Notes, check_size
from mr_sim_core.scene.formats.urdf.elements import numbers, origin_of

_LARGEST = 10.0  # metres of a link, beyond which its unit is in doubt


class LinkShapes:
    """Meshes are found from ``folder``. A link without that ``geometry`` uses the other kind."""

    def __init__(self, robot: Element, folder: Path, geometry: str) -> None:
        self.left_out, self.warnings = Notes(), Notes()
        self._folder, self._geometry = folder, geometry
        materials = robot.iter("material")
        self._palette = {m.get("name"): rgba for m in materials if (rgba := self._colour(m))}

    def of(self, link: Element) -> tuple[Solid, ...]:
        parts = link.findall(self._geometry) or link.findall("visual") or link.findall("collision")
        return tuple(solid for part in parts for solid in self._solids(part, link))

    def _solids(self, part: Element, link: Element) -> list[Solid]:
        shape, name = part.find("geometry/*"), link.get("name", "")
        centred = [] if shape is None else self._centred(shape, name)
        if not centred:
            self.left_out("shapes that are empty or of no size", name)
        material = part.find("material") if part.tag == "visual" else link.find("visual/material")
        colour = None
        if material is not None:
            colour = self._colour(material) or self._palette.get(material.get("name"))
        return [
            replace(solid, pose=origin_of(part) @ solid.pose, colour=_shown(solid, colour))
            for solid in centred
        ]

    def _centred(self, shape: Element, link: str) -> list[Solid]:
        if shape.tag != "mesh":
            solids = _primitive(shape)
            if solids and max(solids[0].half) > _LARGEST / 2:  # A speck often marks a frame.
                check_size(solids, link, _LARGEST, self.warnings)
            return solids
        from mr_sim_core.scene.formats.meshes import load_mesh

        x, y, z = numbers(shape, "scale", 1, 1, 1)
        file = self._mesh_file(shape.get("filename", "").strip())
        solids = load_mesh(file, (x, y, z), upright=False, left_out=self.left_out)
        check_size(solids, file.name, _LARGEST, self.warnings)
        if file.suffix.lower() in (".glb", ".gltf"):
            self.warnings("glTF is not turned from y up, though the newest RViz does so", file.name)
        return solids

    def _mesh_file(self, written: str) -> Path:
        """An expanded xacro has the paths of the machine that it was expanded on.

        PyBullet's and MuJoCo's users give paths from the folder above.
        """
        names = [written, re.sub(r"^(file://)?/.*/share/", "package://", written), f"../{written}"]
        for name in names:
            with suppress(InputError):
                return find_file(name, self._folder)
        return find_file(written, self._folder)  # Its error is the one to give.

    def _colour(self, material: Element) -> Colour | None:
        if (colour := material.find("color")) is None:
            return None
        try:
            red, green, blue, alpha = (min(max(v, 0), 1) for v in numbers(colour, "rgba", *[1] * 4))
        except InputError:
            self.left_out("colours that are malformed", material.get("name", ""))
            return None
        return red, green, blue, alpha


def _shown(solid: Solid, colour: Colour | None) -> Colour:
    """A mesh's own material wins over the URDF's, as in RViz."""
    painted = solid.mesh and (solid.mesh.texture is not None or solid.mesh.colours is not None)
    return solid.colour if painted or solid.colour != Solid.colour else colour or solid.colour


def _primitive(shape: Element) -> list[Solid]:
    (radius,), (length,) = numbers(shape, "radius", 0), numbers(shape, "length", 0)
    x, y, z = numbers(shape, "size", 0, 0, 0)
    solids = {
        "box": Solid("box", (x / 2, y / 2, z / 2)),
        "sphere": Solid("sphere", (radius, radius, radius)),
        "cylinder": Solid("cylinder", (radius, radius, length / 2)),
        "capsule": Solid("capsule", (radius, radius, length / 2)),
    }
    if shape.tag not in solids:
        raise InputError(f"unknown geometry <{shape.tag}>. {choices(shape.tag, [*solids, 'mesh'])}")
    solid = solids[shape.tag]
    if min(solid.half) < 0:
        raise InputError(f"a <{shape.tag}> has a negative size")
    return [solid] if min(solid.half) > 0 else []

"""Reads COLLADA. No fault in a material costs any geometry, as it does in pycollada."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.formats.imported import Notes
from mr_sim_core.scene.formats.meshes.collada_materials import Materials
from mr_sim_core.scene.formats.meshes.collada_xml import Ids, numbers
from mr_sim_core.scene.formats.meshes.counting import count_words
from mr_sim_core.scene.formats.meshes.parts import WHITE, MeshContents, Part, check_triangles
from mr_sim_core.scene.formats.meshes.polygons import triangulate
from mr_sim_core.scene.formats.xml_text import XmlError, parse_xml
from mr_sim_core.scene.yaml_text import read_text

MOST_BYTES = 256 * 2**20
MOST_TAGS = 1_000_000
MOST_NODES = 50_000  # each counted as often as it is used
DEEPEST = 200

Matrix = NDArray[np.float64]
_SURFACES = ("triangles", "polylist", "polygons", "trifans", "tristrips")


def read_collada(file: Path, most_triangles: int) -> MeshContents:
    """Without an up axis z is up. A skinned mesh is in the pose that it was bound in."""
    try:
        root = parse_xml(read_text(file, MOST_BYTES), MOST_TAGS)
    except XmlError as error:
        raise InputError(f"the mesh cannot be read: line {error.line}: {error}.") from None
    unit = root.find("asset/unit")
    metres = 1.0 if unit is None else float(unit.get("meter", "1").replace(",", "."))
    up = (root.findtext("asset/up_axis") or "").strip().upper()
    reader = _Reader(root, file)
    return MeshContents(reader.parts(most_triangles), reader.left_out, metres, up)


class _Reader:
    def __init__(self, root: Element, file: Path) -> None:
        self.left_out = Notes()
        self._root, self._ids = root, Ids(root)
        self._materials = Materials(self._ids, file, self.left_out)
        self._nodes = 0
        self._tables: dict[Element, Matrix] = {}

    def parts(self, most: int) -> list[Part]:
        scene = self._ids.find(self._root.find("scene/instance_visual_scene"), "visual_scene")
        scene = self._root.find(".//visual_scene") if scene is None else scene
        instances, counts, total = [], dict[Element, int](), 0
        for name, matrix, instance in self._walk(scene, np.eye(4), "", 0):
            geometry, bound = self._geometry(instance)
            for surface in self._surfaces(geometry, instance):
                counts[surface] = counts.get(surface) or _triangle_count(surface)
                check_triangles(total := total + counts[surface], most)
                instances.append((name, matrix @ bound, instance, surface))
        return [
            self._part(name, instance, surface).placed(matrix)
            for name, matrix, instance, surface in instances
            if counts[surface]
        ]

    def _walk(
        self, node: Element | None, matrix: Matrix, name: str, depth: int
    ) -> Iterator[tuple[str, Matrix, Element]]:
        """Each use of a geometry, with its place and the name that Gazebo gives its submesh."""
        self._nodes += 1
        if self._nodes > MOST_NODES or depth > DEEPEST:
            raise InputError(f"its nodes pass the limit of {MOST_NODES:,}, nested {DEEPEST} deep.")
        if node is None:
            return
        name = node.get("name", name) if node.tag == "node" else name
        for child in node:
            if child.tag in ("matrix", "translate", "rotate", "scale"):
                matrix = matrix @ _transform(child)
            elif child.tag in ("skew", "lookat"):
                self.left_out(f"<{child.tag}> transforms", name)
        for child in node:
            if child.tag in ("instance_geometry", "instance_controller"):
                yield name, matrix, child
            elif child.tag in ("node", "instance_node"):
                inner = child if child.tag == "node" else self._ids.find(child, "node")
                if inner is None:
                    self.left_out("parts that are not in the file", child.get("url", ""))
                yield from self._walk(inner, matrix, name, depth + 1)

    def _geometry(self, instance: Element) -> tuple[Element | None, Matrix]:
        """What an instance shows, by way of any skins and morphs, and its bind shape matrix."""
        found, matrix = self._ids.find(instance, instance.tag.removeprefix("instance_")), np.eye(4)
        for _ in range(DEEPEST):
            if found is None or found.tag == "geometry":
                return found, matrix
            if (bound := found.find("skin/bind_shape_matrix")) is not None:
                matrix = matrix @ numbers(bound).reshape(4, 4)
            found = self._ids.find(found.find("*[@source]"), "geometry", "controller")
        return None, matrix

    def _surfaces(self, geometry: Element | None, instance: Element) -> Iterator[Element]:
        if geometry is None:
            self.left_out("parts that are not in the file", instance.get("url", ""))
            return
        name = geometry.get("name") or geometry.get("id", "")
        surfaces = [child for child in geometry.findall("mesh/*") if child.tag in _SURFACES]
        if not surfaces:
            self.left_out("lines and curves, which have no surface", name)
        if geometry.find("mesh/polygons/ph/h") is not None:
            self.left_out("holes in polygons, which are filled", name)
        yield from surfaces

    def _part(self, name: str, instance: Element, surface: Element) -> Part:
        runs = [numbers(run, np.int64) for run in _runs(surface)]
        corners = np.concatenate(runs).reshape(-1, _stride(surface))
        points, at = self._input(surface, "POSITION", corners)
        if points is None:
            raise InputError(f"the part '{name}' has no vertex positions.")
        sizes = np.array([len(run) for run in runs]) // _stride(surface)
        if surface.tag == "triangles":
            faces = np.arange(len(corners)).reshape(-1, 3)
        else:
            listed = surface.find("vcount")
            sizes = sizes if listed is None else numbers(listed, np.int64)
            faces = triangulate(points[:, :3], at, sizes, surface.tag)
        colour, texture = self._materials.of(instance, surface.get("material", ""))
        extra = "COLOR" if texture is None else "TEXCOORD"
        table, rows = self._input(surface, extra, corners)
        if table is None or not len(table) or (texture is None and colour is not None):
            return Part(name, points[:, :3], at[faces], colour or Solid.colour)
        values = table.take(rows, axis=0, mode="clip")
        if texture is None:
            return Part(name, points[at, :3], faces, WHITE, colours=values[:, :3])
        return Part(name, points[at, :3], faces, WHITE, texture, values[:, :2])

    def _input(self, surface: Element, semantic: str, corners: Any) -> tuple[Matrix | None, Any]:
        """A table of values, and each corner's row in it."""
        for given in surface.findall("input"):
            holder = self._ids.find(given, "vertices")
            for inner in [given] if holder is None else holder.findall("input"):
                source = self._ids.find(inner, "source")
                if inner.get("semantic") == semantic and source is not None:
                    return self._table(source), corners[:, int(given.get("offset", 0))]
        return None, None

    def _table(self, source: Element) -> Matrix:
        if source not in self._tables:
            accessor = source.find("technique_common/accessor")
            layout = {} if accessor is None else accessor.attrib
            values = numbers(source.find("float_array"))[int(layout.get("offset", 0)) :]
            stride = int(layout.get("stride", 3))
            self._tables[source] = values[: len(values) // stride * stride].reshape(-1, stride)
        return self._tables[source]


def _runs(surface: Element) -> list[Element]:
    return [run for run in surface.iter("p") if run.text and not run.text.isspace()]


def _stride(surface: Element) -> int:
    return 1 + max((int(given.get("offset", 0)) for given in surface.findall("input")), default=0)


def _triangle_count(surface: Element) -> int:
    """Without converting the indices."""
    runs = _runs(surface)
    corners = count_words(" ".join(run.text or "" for run in runs).encode()) // _stride(surface)
    if surface.tag == "triangles":
        return corners // 3
    listed = surface.find("vcount")
    return max(corners - 2 * len(runs if listed is None else numbers(listed, np.int64)), 0)


def _transform(element: Element) -> Matrix:
    values, matrix = numbers(element), np.eye(4)
    if element.tag == "matrix":
        matrix[:3] = values.reshape(4, 4)[:3]
    elif element.tag == "translate":
        matrix[:3, 3] = values
    elif element.tag == "scale":
        matrix[:3, :3] = np.diag(values)
    elif length := np.linalg.norm(values[:3]):
        turn = values[:3] / length * np.radians(values[3])
        matrix = Pose.from_rotation_vector((0, 0, 0), turn.tolist()).matrix
    return matrix

"""Small model files, and what a laser makes of them."""

import numpy as np
import trimesh

from support.rig import Rig

CUBE = trimesh.creation.box()  # a metre wide, round the origin
SOURCE = """<source id="{0}"><float_array>{1}</float_array>
    <technique_common><accessor stride="{2}"/></technique_common></source>"""


def words(values):
    return " ".join(map(str, np.ravel(values)))


def geometry(name, points=CUBE.vertices, surface="<triangles>%s<p>{}</p></triangles>", at=None):
    """COLLADA. ``surface`` has a place for its input, and one for the indices."""
    inputs = f'<input semantic="VERTEX" source="#{name}" offset="0"/>'
    return f"""<geometry id="{name}"><mesh>{SOURCE.format(name, words(points), 3)}
        <vertices id="{name}"><input semantic="POSITION" source="#{name}"/></vertices>
        {(surface % inputs).format(words(CUBE.faces if at is None else at))}</mesh></geometry>"""


def collada(file, libraries, nodes='<node><instance_geometry url="#g"/></node>', asset=""):
    file.write_text(
        f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema"><asset>{asset}</asset>
        {libraries}<visual_scene id="s">{nodes}</visual_scene>
        <scene><instance_visual_scene url="#s"/></scene></COLLADA>"""
    )
    return file


def bounds(solids):
    """The lowest and the highest corner, as six numbers."""
    points = []
    for solid in solids:
        corners = solid.mesh.vertices if solid.mesh else 2 * CUBE.vertices * solid.half
        points += [solid.pose.apply(point) for point in corners.tolist()]
    return [*np.min(points, axis=0), *np.max(points, axis=0)]


def range_ahead(scene, seconds=0.0):
    """What one beam along x reads, from half a metre above the origin."""
    laser = {"type": "laser", "beams": 1, "angle_min": 0, "output": "scan"}
    eye = {"pose": {"xyz": [0, 0, 0.5]}, "behaviours": [laser]}
    rig = Rig(scene | {"entities": scene.get("entities", {}) | {"eye": eye}})
    if seconds:
        rig.run_to(1 + seconds)
    return rig.last("/scan").ranges[0]

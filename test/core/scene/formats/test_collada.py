import re

import numpy as np
import pytest
from PIL import Image

from mr_sim_core.errors import InputError
from mr_sim_core.scene.formats.imported import Notes
from mr_sim_core.scene.formats.meshes import load_mesh
from support.models import SOURCE, bounds, collada, geometry

PAINTED = """<node><instance_geometry url="#g"><bind_material><technique_common>
    <instance_material symbol="m" target="#m"/></technique_common></bind_material>
    </instance_geometry></node>"""
MATERIAL = """<material id="m"><instance_effect url="#e"/></material>
    <effect id="e"><profile_COMMON><phong><diffuse>%s</diffuse></phong></profile_COMMON></effect>"""
TEXTURED = MATERIAL % '<texture texture="i"/>' + '<image id="i"><init_from>%s</init_from></image>'


def area(solid):
    a, b, c = solid.mesh.vertices[solid.mesh.faces.T]
    return np.cross(b - a, c - a)[:, 2] / 2


@pytest.mark.parametrize(
    ("library", "named"),
    [
        ("", "missing or malformed.*: m in c.dae"),
        (MATERIAL % "<color>1 0 red 1</color>", "missing or malformed"),
        (MATERIAL % "<color>1</color>", "missing or malformed"),
        (TEXTURED % "", "textures that cannot be read.*: i in c.dae"),
        (TEXTURED % "gone.png", "gone.png in c.dae"),
        (TEXTURED % "c.dae", "textures that cannot be read"),
    ],
)
def test_a_fault_in_a_material_is_named_and_costs_no_geometry(tmp_path, library, named):
    file, notes = collada(tmp_path / "c.dae", geometry("g") + library, PAINTED), Notes()
    (solid,) = load_mesh(file, left_out=notes)
    assert (len(solid.mesh.faces), solid.colour) == (12, (0.7, 0.7, 0.7, 1))
    assert re.search(named, notes.lines()[0])


def test_a_texture_is_found_where_gazebo_keeps_it(tmp_path):
    (textures := tmp_path / "materials" / "textures").mkdir(parents=True)
    (tmp_path / "meshes").mkdir()
    Image.new("RGB", (4, 4), (0, 0, 255)).save(textures / "a b.png")
    surface = SOURCE.format("uv", "0 0 1 0 0 1", 2) + (
        '<triangles material="m">%s<input semantic="TEXCOORD" source="#uv" offset="1"/>'
        "<p>{}</p></triangles>"
    )
    library = geometry("g", np.eye(3), surface, [0, 2, 1, 1, 2, 0]) + TEXTURED % r"C:\art\a%20b.png"
    (solid,) = load_mesh(collada(tmp_path / "meshes" / "c.dae", library, PAINTED))
    assert (solid.mesh.texture == (0, 0, 255)).all()
    assert solid.mesh.uv.tolist() == [[0, 1], [1, 0], [0, 0]]


def test_transforms_apply_in_order_through_instances_and_skins(tmp_path):
    library = """<node id="lib"><scale>2 1 1</scale><instance_controller url="#c"/></node>
        <controller id="c"><skin source="#g">
        <bind_shape_matrix>1 0 0 1 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>
        </skin></controller>"""
    nodes = """<node><translate>0 0 5,0</translate><rotate>0 0 1 90</rotate>
        <instance_node url="#lib"/></node>"""
    file = collada(tmp_path / "c.dae", geometry("g") + library, nodes, '<unit meter="0.1"/>')
    assert bounds(load_mesh(file)) == pytest.approx([-0.05, 0.1, 0.45, 0.05, 0.3, 0.55])


@pytest.mark.parametrize(
    ("surface", "order"),
    [
        ("<polylist>%s<vcount>6</vcount><p>{}</p></polylist>", [1, 2, 3, 4, 5, 0]),
        ("<polygons>%s<p>{}</p></polygons>", [2, 3, 4, 5, 0, 1]),
        ("<trifans>%s<p>{}</p></trifans>", [0, 1, 2, 3, 4, 5]),
        ("<tristrips>%s<p>{}</p></tristrips>", [1, 2, 0, 3, 5, 4]),
    ],
)
def test_an_l_keeps_its_notch_in_each_kind_of_surface(tmp_path, surface, order):
    outline = [(0, 0, 0), (2, 0, 0), (2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0)]
    (solid,) = load_mesh(collada(tmp_path / "c.dae", geometry("g", outline, surface, order)))
    assert area(solid).min() >= 0
    assert area(solid).sum() == pytest.approx(3)


def test_parts_that_are_missing_or_only_lines_are_named(tmp_path):
    library = geometry("g") + geometry("wire", surface="<lines>%s<p>{}</p></lines>")
    nodes = "".join(f'<node><instance_geometry url="#{n}"/></node>' for n in ("g", "wire", "gone"))
    load_mesh(collada(tmp_path / "c.dae", library, nodes), left_out=(notes := Notes()))
    assert [line.split(": ")[1] for line in notes.lines()] == ["wire in c.dae", "#gone in c.dae"]


def test_a_node_that_holds_itself_is_refused(tmp_path):
    file = collada(tmp_path / "c.dae", "", '<node id="n"><instance_node url="#n"/></node>')
    with pytest.raises(InputError, match=r"c\.dae: its nodes pass the limit"):
        load_mesh(file)


def test_skinned_models_load_at_rest(data):
    doctor = bounds(load_mesh(data / "actors/DoctorFemaleWalk/meshes/DoctorFemaleWalk.dae"))
    assert doctor[2] == pytest.approx(0, abs=0.05)
    assert 1.5 < doctor[5] < 1.9
    assert len(load_mesh(data / "actors/Fox.glb")[0].mesh.faces) == 576

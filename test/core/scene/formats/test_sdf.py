import math

import numpy as np
import pytest
import trimesh
from PIL import Image

import mr_sim
from mr_sim_core.errors import InputError
from mr_sim_core.scene.formats.sdf import load_sdf
from support.models import CUBE, bounds, collada, geometry, range_ahead
from support.rig import Rig

BALL = "<geometry><sphere><radius>0.1</radius></sphere></geometry>"
LINK = f"<link name='l'><visual name='v'>{BALL}</visual></link>"


def write(folder, body, name="world.sdf"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"<!-- a -- b -->\n<?xml version='1.0'?><sdf>\n{body}</sdf>")
    return folder / name


def model(shape):
    return f"<model name='m'>{LINK}</model>".replace(BALL, f"<geometry>{shape}</geometry>")


def places(file, **options):
    return np.array([solid.pose.xyz for solid in load_sdf(file, **options).solids])


def test_the_gazebo_shapes_have_their_sizes_and_colours(data):
    file = data / "models" / "shapes.sdf"
    # At z = 0.8: box, cylinder, sphere, capsule, ellipsoid, cone.
    widths = {0: 0.5, -1.5: 0.5, 1.5: 0.4, -3: 0.2, 3: 0.16, 4.5: 0.1}
    laser = {"type": "laser", "beams": 1, "angle_min": 0}
    entities = {
        f"eye_{n}": {"pose": {"xyz": [-2, y, 0.8]}, "behaviours": [laser | {"output": f"s{n}"}]}
        for n, y in enumerate(widths)
    }
    scene = {"entities": entities | {"world_of_shapes": {"shape": {"sdf": str(file)}}}}
    rig = Rig(scene)
    found = [2 - rig.last(f"/s{n}").ranges[0] for n in range(6)]
    assert found == pytest.approx(list(widths.values()), abs=1e-3)
    colours = [solid.colour[:3] for solid in load_sdf(file).solids]
    assert colours == [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (1, 0, 1), (1, 0.47, 0)]
    report = mr_sim.check(scene)
    for said in ("lights: sun", "ground_plane", "own motion"):
        assert said in report


def test_an_included_world_gives_entities_that_physics_moves(tmp_path):
    file = write(
        tmp_path,
        f"""<world name='w'>
        <model name='2 loose'><pose>1 0 1 0 0 0</pose>{LINK}</model>
        <model name='mass'><static>1</static><pose>3 0 1 0 0 0</pose>{LINK}</model></world>""",
    )
    rig = Rig({"include": str(file)})
    rig.run_to(2.5)
    assert rig.pose("_2_loose").xyz == pytest.approx((1, 0, 0.1), abs=0.005)
    assert rig.pose("mass_").xyz == (3, 0, 1)


def test_poses_follow_named_frames_degrees_and_quaternions(tmp_path):
    half = math.sqrt(0.5)
    file = write(
        tmp_path,
        f"""<world name='w'><gz:unbound/>
        <frame name='f'><pose degrees='true'>10 0 0 0 0 90</pose></frame>
        <model name='m'><pose relative_to='f'>1 0 0 0 0 0</pose>
          <link name='b'><pose relative_to='j'>1 0 0 0 0 0</pose><visual>{BALL}</visual></link>
          <link name='a'><pose rotation_format='quat_xyzw'>0 0 2 0 0 {half} {half}</pose>
            <collision><pose relative_to='inner::l'/>{BALL}</collision></link>
          <joint name='j'><child>a</child><pose>0 0 1 0 0 0</pose></joint>
          <model name='inner'><pose>0 5 0 0 0 0</pose>{LINK}</model>
        </model></world>""",
    )
    assert places(file) == pytest.approx(np.array([(9, 1, 3), (5, 1, 0), (5, 1, 0)]))


def test_models_are_included_by_uri_and_a_saved_state_moves_them(tmp_path, monkeypatch):
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(tmp_path / "store"))
    shifted = LINK.replace("<visual", "<pose>0 0 1 0 0 0</pose><visual")
    part = write(
        tmp_path, f"<model name='m'><pose>7 0 0 0 0 0</pose>{shifted}</model>", "store/m/a.sdf"
    )
    (tmp_path / "store/m/model.config").write_text("<model><sdf>a.sdf</sdf></model>")
    uri = "<uri>model://m</uri>"
    file = write(
        tmp_path,
        f"""<world name='w'><include>{uri}</include>
        <include>{uri}<pose>0 2 0 0 0 0</pose></include>
        <include>{uri}<name>c</name><placement_frame>l</placement_frame>
          <pose>3 0 0 0 0 0</pose></include>
        <include>{uri}<name>d</name></include>
        <include><uri>https://fuel.example/1.0/a/models/Sun</uri></include>
        <state><model name='d'><pose>4 4 0 0 0 0</pose></model></state></world>""",
        "worlds/w.world",
    )
    assert places(file).tolist() == [[7, 0, 1], [0, 2, 1], [3, 0, 0], [4, 4, 1]]
    assert "models/Sun" in load_sdf(file).left_out[0]
    part.write_text(part.read_text().replace("7 0 0", "8.5 0 0"))
    assert places(file)[0, 0] == 8.5


def test_meshes_terrain_and_tilted_planes_are_scaled_and_placed(tmp_path):
    trimesh.creation.box((1, 1, 1)).export(tmp_path / "cube.stl")
    Image.fromarray(np.array([[0, 100], [0, 0]], np.uint8)).save(tmp_path / "h.png")

    def solid(shape, name):
        return load_sdf(write(tmp_path, model(shape), name)).solids[0]

    cube = solid("<mesh><uri>cube.stl</uri><scale>2 4 6</scale></mesh>", "a.sdf")
    assert cube.mesh.vertices.max(axis=0).tolist() == [1, 2, 3]
    land = solid(
        "<heightmap><uri>h.png</uri><size>8 6 2</size><pos>0 0 -1</pos></heightmap>", "b.sdf"
    )
    assert land.pose.apply(land.mesh.vertices[-1]) == pytest.approx((4, 3, 1))
    wall = solid("<plane><normal>3 4 0</normal><size>2 2</size></plane>", "c.sdf")
    assert wall.pose.rotate((0, 0, 1)) == pytest.approx((0.6, 0.8, 0))


def test_what_is_left_out_is_named(tmp_path):
    file = write(
        tmp_path,
        f"""<world name='w'><physics/><actor name='walker'/><plugin name='wind'/>
        {model("<polyline/>")}{model("<mesh><uri>model://x/gone.dae</uri></mesh>")}
        <model name='n'><link name='l'><sensor name='cam'/>
          <visual>{BALL}</visual></link></model></world>""",
    )
    report = mr_sim.check({"include": str(file)})
    for said in (
        "physics",
        "actors whose skin was not found (see GZ_SIM_RESOURCE_PATH): walker",
        "plugins: wind",
        "<polyline>",
        "gone.dae",
        "sensors: cam",
    ):
        assert said in report


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("<model>", "world.sdf:3: not valid XML"),
        (model("<box><size>1 1</size></box>"), "world.sdf:3: <size> should be 3 numbers"),
        (model("<sphere><radius>nan</radius></sphere>"), "should be a number"),
        (f"<model name='m'><pose relative_to='x'/>{LINK}</model>", "no frame 'x'"),
        (f"<model name='m'><pose relative_to='m'/>{LINK}</model>", "relative to itself"),
        ("<model name='m'><include><uri>world.sdf</uri></include></model>", "includes itself"),
        ("<model name='m'>" * 50 + "</model>" * 50, "nested deeper"),
        ("<world><light name='sun'/></world>", "no shapes to import. It leaves out lights: sun"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, body, said):
    with pytest.raises(InputError, match=said):
        load_sdf(write(tmp_path, body))


def box(name="l", pose="0 0 0 0 0 0", inside=""):
    shape = "<visual><geometry><box><size>1 1 1</size></box></geometry></visual>"
    return f"<link name='{name}'><pose>{pose}</pose>{inside}{shape}</link>"


@pytest.mark.parametrize(
    ("held", "expected"),
    [
        (f"<static>1</static>{box()}", 2.5),
        (box(inside="<gravity>0</gravity>"), 2.5),
        (box(inside="<kinematic>true</kinematic>"), 2.5),
        (box(), math.inf),
    ],
)
def test_a_model_that_wraps_one_that_is_held_does_not_fall(tmp_path, held, expected):
    write(tmp_path, f"<model name='m'>{held.replace('1 1 1', '1 1 0.2')}</model>", "m/model.sdf")
    wrapper = "<model name='w'><pose>3 0 .5 0 0 0</pose><include><uri>model://m</uri></include>"
    file = write(tmp_path, f"<world>{wrapper}</model></world>")
    assert range_ahead({"include": str(file)}, 0.5) == expected


def test_a_saved_state_scales_models_and_places_links_at_any_depth(tmp_path):
    file = write(
        tmp_path,
        f"""<world><model name='m'>{box("a")}<model name='in'>{box("b")}</model></model>
        <state><model name='m'><pose>3 0 0 0 0 {math.pi / 2}</pose><scale>3 1 1</scale>
          <link name='a'><pose>3 1 0 0 0 {math.pi / 2}</pose></link>
          <model name='in'><scale>1 1 4</scale><link name='b'><pose>9 0 0 0 0 0</pose></link>
        </model></model></state></world>""",
    )
    first, second = load_sdf(file).solids
    assert bounds([first]) == pytest.approx([2.5, -0.5, -0.5, 3.5, 2.5, 0.5])
    assert bounds([second]) == pytest.approx([8.5, -0.5, -2, 9.5, 0.5, 2])


@pytest.mark.parametrize("name", ["two.dae", "two.obj"])
def test_a_submesh_is_one_named_part_in_its_place_or_centred(tmp_path, name):
    far = "<node name='far'><translate>5 0 0</translate><node>%s</node></node>"
    use = '<instance_geometry url="#g"/>'
    collada(tmp_path / "two.dae", geometry("g"), f"<node name='near'>{use}</node>{far % use}")
    parts = {"near": CUBE, "far": CUBE.copy().apply_translation((5, 0, 0))}
    trimesh.Scene(parts).export(tmp_path / "two.obj")

    def taken(part, centre):
        submesh = f"<submesh><name>{part}</name><center>{centre}</center></submesh>"
        shape = f"<mesh><uri>{name}</uri><scale>2 1 1</scale>{submesh}</mesh>"
        return bounds(load_sdf(write(tmp_path, model(shape), f"{part}{centre}.sdf")).solids)[::3]

    assert taken("far", "false") == pytest.approx([9, 11])
    assert taken("far", "true") == pytest.approx([-1, 1])
    with pytest.raises(InputError, match=r"no submesh 'farr'\. Did you mean 'far'"):
        taken("farr", "true")


def test_a_world_may_be_xacro(tmp_path):
    (file := tmp_path / "w.sdf.xacro").write_text(
        f"""<sdf xmlns:xacro="http://ros.org/wiki/xacro"><xacro:arg name="x" default="3"/><world>
        <xacro:if value="true"><model name="m">{box(pose="$(arg x) 0 .5 0 0 0")}</model></xacro:if>
        </world></sdf>"""
    )
    assert range_ahead({"include": str(file)}) == pytest.approx(2.5)
    shape = {"sdf": {"file": str(file), "args": {"x": 5}}}
    assert range_ahead({"entities": {"w": {"shape": shape}}}) == pytest.approx(4.5)


def test_the_newest_version_in_a_model_config_is_taken(tmp_path):
    write(tmp_path, f"<model name=unquoted>{box(pose='7 0 0 0 0 0')}</model>", "new.sdf")
    listed = "<sdf version='1.10'>new.sdf</sdf><sdf version='1.4'>old.sdf</sdf>"
    (tmp_path / "model.config").write_text(f"<model><name>R&D</name>{listed}</model>")
    assert places(tmp_path / "model.config").tolist() == [[7, 0, 0]]


def test_a_polyline_is_raised_with_its_hole(tmp_path):
    def square(half):
        corners = [(-half, -half), (half, -half), (half, half), (-half, half)]
        points = "".join(f"<point>{x} {y}</point>" for x, y in corners)
        return f"<polyline><height>3</height>{points}</polyline>"

    (solid,) = load_sdf(write(tmp_path, model(square(2) + square(1)))).solids
    assert bounds([solid]) == [-2, -2, 0, 2, 2, 3]
    area = trimesh.Trimesh(solid.mesh.vertices, solid.mesh.faces).area
    assert area == pytest.approx(2 * (16 - 4) + 3 * (16 + 8))

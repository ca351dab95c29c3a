import math

import numpy as np
import pytest
import trimesh
from PIL import Image

import mr_sim
from mr_sim_core.errors import InputError
from mr_sim_core.scene.formats.sdf import load_sdf
from support.rig import Rig

BALL = "<geometry><sphere><radius>0.1</radius></sphere></geometry>"
LINK = f"<link name='l'><visual name='v'>{BALL}</visual></link>"


def write(folder, body, name="world.sdf"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"<!-- a -- b -->\n<?xml version='1.0'?><sdf>\n{body}</sdf>")
    return folder / name


def model(geometry):
    return f"<model name='m'>{LINK}</model>".replace(BALL, f"<geometry>{geometry}</geometry>")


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

    def solid(geometry, name):
        return load_sdf(write(tmp_path, model(geometry), name)).solids[0]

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
        "actors: walker",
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

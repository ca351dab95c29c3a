import os

import numpy as np
import pytest

from mr_sim._descriptions import from_bag, from_ros
from mr_sim_bridge.codec import build
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import load_scene
from mr_sim_core.world.physics.bullet import Bullet
from support.arms import GANTRY, gantry, joints
from support.build import scan, write_bag
from support.models import CUBE, bounds, collada, geometry
from support.rig import Rig

STRING = "std_msgs/msg/String"
BALL = '<link name="a"><visual><geometry><sphere radius="%s"/></geometry></visual></link>'
AB = '<link name="a"/><link name="b"/>'
JOINT = '<joint name="j" type="%s"><parent link="a"/><child link="b"/>%s</joint>'


def load(urdf, **keys):
    return load_scene({"entities": {"robot": {"shape": {"urdf": urdf}} | keys}})


def write(folder, body, name="robot.urdf"):
    (folder / name).write_text(f'<robot xmlns:xacro="http://ros.org/wiki/xacro">{body}</robot>')
    return str(folder / name)


def extent(solids):
    points = []
    for solid in solids:
        centre, half = solid.bounds()
        own = solid.mesh.vertices if solid.mesh else [centre - half, centre + half]
        points += [solid.pose.apply(point) for point in np.asarray(own).tolist()]
    return np.min(points, axis=0), np.max(points, axis=0)


@pytest.mark.parametrize(
    ("file", "size"),  # The robots' nominal sizes.
    [
        ("pioneer3dx.urdf", (0.455, 0.381, 0.237)),
        ("p2os_urdf/defs/pioneer3dx.xacro", (0.455, 0.381, 0.237)),
        ("p2os_urdf/defs/pioneer3at.xacro", (0.508, 0.497, 0.277)),
    ],
)
def test_a_pioneer_loads_at_its_true_size_standing_on_the_floor(data, file, size):
    solids = load(str(data / "models" / file))["robot"].solids
    low, high = extent(solids)
    assert high - low == pytest.approx(size, abs=0.02)
    assert low[2] == pytest.approx(0, abs=0.015)
    assert any(solid.colour[0] > 0.7 and solid.colour[1] == 0 for solid in solids)


def test_link_poses_agree_with_pybullet_s_own_reader(tmp_path):
    rng, body = np.random.default_rng(0), '<link name="l0"/>'
    for n, kind in enumerate(["revolute", "prismatic", "fixed", "continuous", "revolute"]):
        xyz, rpy, axis = rng.uniform(-1, 1, (3, 3))
        words = [" ".join(map(str, v)) for v in (xyz, rpy, axis / np.linalg.norm(axis))]
        body += (
            f'<link name="l{n + 1}"/><joint name="j{n}" type="{kind}"><parent link="l{n}"/>'
            f'<child link="l{n + 1}"/><origin xyz="{words[0]}" rpy="{words[1]}"/>'
            f'<axis xyz="{words[2]}"/><limit lower="-3" upper="3" velocity="1" effort="1"/></joint>'
        )
    (tmp_path / "chain.urdf").write_text(f'<robot name="chain">{body}</robot>')
    file, bullet = str(tmp_path / "chain.urdf"), Bullet()
    peer, at = bullet.loadURDF(file), {f"j{n}": float(rng.uniform(-2, 2)) for n in (0, 1, 3, 4)}
    for name, position in at.items():
        bullet.resetJointState(peer, int(name[1]), position)
    xyz, turn = bullet.getLinkState(peer, 4, computeForwardKinematics=True)[4:6]
    tip = {"children": {"tip": {"link": "l5"}}}
    array = {"reality": "real", "behaviours": [{"type": "actuator_array", "input": "states"}]}
    rig = Rig({"entities": {"robot": {"shape": {"urdf": file}} | array | tip}})
    rig.send("/states", joints(1.0, **at))
    for pose in rig.pose("robot.tip"), load({"file": file, "joints": at}, **tip)["robot.tip"].pose:
        assert pose.xyz == pytest.approx(xyz, abs=1e-5)
        assert abs(np.dot(pose[3:], turn)) == pytest.approx(1)


def test_dae_meshes_keep_their_textures_and_collision_shapes_are_a_choice(data):
    tutorial = load(str(data / "models/urdf_tutorial/urdf/07-physics.urdf"))["robot"].solids
    assert sum(bool(s.mesh and s.mesh.texture is not None) for s in tutorial) == 4
    rough = load({"file": str(data / "models/pioneer3dx.urdf"), "geometry": "collision"})
    assert rough["robot"].solids[0].half == pytest.approx((0.2, 0.14, 0.085))


def test_a_real_laser_on_a_link_moves_with_it_and_may_share_its_name(tmp_path):
    laser = {"link": "palm", "behaviours": [{"type": "laser", "input": "scan", "output": "out"}]}
    wall = {"shape": {"box": [1, 9, 9]}, "pose": {"xyz": [5.5, 0, 0]}}
    rig = Rig({"entities": {"arm": gantry(tmp_path, children={"palm": laser}), "wall": wall}})
    rig.send("/states", joints(1.0, x=1.5, z=0.0))
    rig.send("/scan", scan(1.0))
    assert rig.last("/out").ranges[0] == pytest.approx(3.5)
    assert rig.runtime.scene["arm.palm"].parent.path == "arm.palm_link"


def test_xacro_takes_arguments_and_is_read_again_when_an_include_changes(tmp_path):
    part = write(tmp_path, BALL % "$(arg size)", "part.xacro")
    file = write(tmp_path, '<xacro:include filename="part.xacro"/>', "robot.urdf.xacro")
    given = {"file": file, "args": {"size": 0.3}}
    assert load(given)["robot"].solids[0].half[0] == 0.3
    write(tmp_path, BALL % "${2 * $(arg size)}", "part.xacro")
    os.utime(part, (1, 1))
    assert load(given)["robot"].solids[0].half[0] == 0.6


def test_a_description_comes_from_a_bag_and_else_from_its_file(tmp_path):
    records = [("/robot_description", 1.0, build(STRING, {"data": GANTRY}))]
    bag, file = write_bag(tmp_path / "bag", records), write(tmp_path, BALL % 1)
    with from_bag(bag):
        assert len(load({"topic": "robot_description", "file": file})["robot"].solids) == 3
        assert len(load({"topic": "other", "file": file})["robot"].solids) == 1
        with pytest.raises(InputError, match="no description on /other"):
            load({"topic": "other"})


def test_a_description_comes_from_a_latched_topic(ros):
    ros.publisher("/a/robot_description", STRING, latched=True).send(
        build(STRING, {"data": GANTRY})
    )
    with from_ros(Names("/a")):
        assert len(load({"topic": "robot_description"})["robot"].solids) == 3


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<link", "not valid XML"),
        ("", "at least one <link>"),
        (AB, "two root links"),
        (AB + AB, "a name of its own"),
        (BALL % "0,5", "link 'a'.*a finite number"),
        (BALL % "-1", "negative size"),
        (AB + JOINT % ("revolut", ""), "Did you mean 'revolute'"),
        (AB + JOINT % ("revolute", '<axis xyz="0 0 0"/>'), "axis is zero"),
        (AB + JOINT % ("revolute", '<origin xyz="0 nan 0"/>'), "3 finite numbers"),
        (AB + JOINT % ("revolute", '<mimic joint="j"/>'), "mimic each other"),
        (AB + (JOINT % ("fixed", "")).replace('"b"', '"a"'), "a loop"),
        (AB + (JOINT % ("fixed", "")).replace('"b"', '"c"'), "child 'c' is not a link"),
        (BALL.replace("sphere radius", "mesh filename") % "package://gone/a.stl", "package 'gone'"),
        ('<xacro:include filename="$(find gone)/a.xacro"/>', "xacro: the package 'gone'"),
        ("<xacro:nothing/>", "xacro: unknown macro"),
    ],
)
def test_a_broken_description_names_its_file_and_its_fault(tmp_path, body, text):
    with pytest.raises(InputError, match=f"robot.urdf: .*{text}"):
        load(write(tmp_path, body))


def test_a_wrong_link_or_joint_is_named(tmp_path):
    file = gantry(tmp_path)["shape"]["urdf"]["file"]
    with pytest.raises(InputError, match=r"tool.link: .*Did you mean 'palm'"):
        load(file, children={"tool": {"link": "plam"}})
    with pytest.raises(InputError, match="Did you mean 'jaw'"):
        load({"file": file, "joints": {"jaws": 0}})
    with pytest.raises(InputError, match="needs a parent with one 'urdf'"):
        load(file, link="palm")


@pytest.mark.parametrize(
    "text",
    [
        '<robot xmlns="http://www.ros.org">%s</robot>',
        "<robot>%s<gazebo><sensor:camera/></gazebo></robot>",
        '\n<!-- ---- R&D ---- -->\n<?xml version="1.0"?><robot name="R&D">%s</robot>\0',
        "<robot><!-- <xacro:old/> -- -->%s</robot>",
    ],
)
def test_what_urdfdom_forgives_loads_unless_it_is_cut_short(tmp_path, text):
    (file := tmp_path / "r.urdf").write_text(text % (BALL % 0.3))
    assert load(str(file))["robot"].solids[0].half[0] == 0.3
    file.write_text((text % (BALL % 0.3)).partition("</robot>")[0])
    with pytest.raises(InputError, match="not valid XML"):
        load(str(file))


def test_a_joint_that_mimics_a_fixed_one_stays_at_its_offset(tmp_path):
    slide = JOINT.replace('"j"', '"k"').replace('"b"', '"c"')
    body = AB + '<link name="c"/>' + JOINT % ("fixed", "")
    body += slide % ("prismatic", '<mimic joint="j" offset="0.25"/>')
    scene = load(write(tmp_path, body), children={"tip": {"link": "c"}})
    assert scene["robot.tip"].pose.xyz == (0.25, 0, 0)


@pytest.mark.parametrize("name", ["tall.dae", "tall.glb"])
def test_y_up_is_turned_in_a_mesh_shape_but_not_in_a_urdf_or_an_sdf(tmp_path, name):
    tall = CUBE.copy().apply_scale((1, 4, 1))
    collada(tmp_path / "tall.dae", geometry("g", tall.vertices), asset="<up_axis>Y_UP</up_axis>")
    tall.export(tmp_path / "tall.glb")
    link = BALL.replace('<sphere radius="%s"/>', f"<mesh><uri>{name}</uri></mesh>")
    (tmp_path / "m.sdf").write_text(f"<sdf><model>{link}</model></sdf>")
    urdf = write(tmp_path, BALL.replace("sphere radius", "mesh filename") % name)
    for kind, file, top in ("mesh", name, 2), ("urdf", urdf, 0.5), ("sdf", "m.sdf", 0.5):
        scene = load_scene({"entities": {"it": {"shape": {kind: str(tmp_path / file)}}}})
        assert bounds(scene["it"].solids)[5] == pytest.approx(top)


def test_a_path_into_another_machine_s_workspace_goes_by_its_package(tmp_path):
    (tmp_path / "package.xml").write_text("<package><name>stale</name></package>")
    CUBE.export(tmp_path / "c.stl")
    written = "file:///home/them/ws/install/stale/share/stale/c.stl"
    scene = load(write(tmp_path, BALL.replace("sphere radius", "mesh filename") % written))
    assert tmp_path / "c.stl" in scene.files()

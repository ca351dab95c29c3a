"""``mr-sim map`` on depth images and clouds. The camera is a stand-in that circles a table."""

import numpy as np
import pytest
import trimesh

import mr_sim
from mr_sim.cli import main
from mr_sim_bridge.codec import build
from mr_sim_core.vision.images import image_of
from support.build import head, save, tf, write_bag
from support.rooms import FLOOR, TABLE, room_cloud, room_depths

BOXES, K = [FLOOR, TABLE], [128, 0, 79.5, 0, 128, 59.5, 0, 0, 1]


def record(path, *kinds, jump=0.0):
    records = []
    for step in range(12):
        now, turn = 1 + step / 10, step / 20
        xyz = 1.7 - 1.5 * np.cos(turn), -1.5 * np.sin(turn), 1.6
        rpy, top = (
            (-np.pi / 2 - 0.55, 0, turn - np.pi / 2),
            build("std_msgs/msg/Header", head(now, "camera")),
        )
        info = build(
            "sensor_msgs/msg/CameraInfo",
            {"header": head(now, "camera"), "width": 160, "height": 120, "k": K},
        )
        depths = room_depths(now, BOXES, xyz, rpy)
        on_table = room_depths(now, [TABLE], xyz, rpy).data.view("<u2").reshape(120, 160, 1) > 0
        made = {
            "/depth/image": depths,
            "/rgb/image": image_of(
                top, np.where(on_table, [200, 30, 30], [30, 30, 200]).astype(np.uint8), "rgb8"
            ),
            "/points": room_cloud(now, BOXES, xyz, rpy, colour=0xC81E1E),
        }
        records.append(
            ("/tf", now, tf(now, "odom", "camera", np.add(xyz, (0, jump * (step > 5), 0)), rpy))
        )
        records += [(topic, now, made[topic]) for topic in kinds]
        records += [(t.replace("image", "camera_info"), now, info) for t in kinds if "image" in t]
    return write_bag(path, records)


def table_top(folder):
    mesh = trimesh.load(folder / "mesh.ply")
    return mesh, (np.abs(mesh.vertices - (1.7, 0, 0.73)) < (0.4, 0.5, 0.1)).all(axis=1)


@pytest.mark.parametrize("kinds", [("/depth/image", "/rgb/image"), ("/points",)])
def test_it_writes_a_coloured_mesh_that_a_crate_rests_on(tmp_path, kinds):
    assert main(["map", str(record(tmp_path / "bag", *kinds)), "-o", str(tmp_path / "map")]) == 0
    mesh, top = table_top(tmp_path / "map")
    assert top.sum() > 250
    assert np.abs(mesh.vertices[top, 2] - 0.73).max() < 0.005
    assert np.median(mesh.visual.vertex_colors[top], axis=0)[:3].tolist() == [200, 30, 30]
    assert mesh.bounds[:, :2] == pytest.approx(np.array(TABLE)[:, :2], abs=0.05)
    crate = {"prefab": "crate", "mass": 1, "pose": {"xyz": [1.7, 0, 0.9]}}
    scene = save(
        tmp_path, {"version": 1, "include": "map/scene.yaml", "entities": {"crate": crate}}
    )
    with mr_sim.Simulation(scene) as world:
        world.run(1)
        assert world.get("crate.pose.xyz")[2] == pytest.approx(0.73, abs=0.01)


def test_without_a_ground_the_floor_is_in_it_in_its_own_colour(tmp_path):
    bag = record(tmp_path / "bag", "/depth/image", "/rgb/image")
    assert main(["map", str(bag), "-o", str(tmp_path / "map"), "--set", "world.ground=false"]) == 0
    mesh = table_top(tmp_path / "map")[0]
    floor = mesh.visual.vertex_colors[mesh.vertices[:, 2] < 0.02]
    assert (floor[:, 0] > 180).mean() < 0.03 < 0.8 < (floor[:, 2] > 180).mean()


def test_a_jump_leaves_one_table_and_a_note(tmp_path, capsys):
    bag = record(tmp_path / "bag", "/depth/image", jump=0.6)
    assert main(["map", str(bag), "-o", str(tmp_path / "map")]) == 0
    assert "jumps at 0.6 s" in capsys.readouterr().out
    assert table_top(tmp_path / "map")[0].bounds[:, 1] == pytest.approx((0, 1.2), abs=0.05)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "Name one with --depth or --cloud: /depth/image, /points"),
        (["--depth", "rgb/image"], "--depth cannot be /rgb/image"),
        (["--cloud", "points", "--scan", "scan"], "cannot go with"),
        (["--cloud", "points", "--resolution", "0.001"], "from 0.005 to 2 m"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, capsys, flags, words):
    bag = record(tmp_path / "bag", "/depth/image", "/rgb/image", "/points")
    assert main(["map", str(bag), "-o", str(tmp_path / "map"), *flags]) == 2
    assert words in capsys.readouterr().err


def test_a_real_lidar_is_placed_by_a_scene(data, tmp_path, capsys):
    bag = data / "cloud" / "ouster_os1.mcap"
    reads = {"type": "point_cloud", "input": "os1_cloud_node/points", "output": "out"}
    lidar = {"reality": "real", "pose": {"xyz": [0, 0, 2]}, "behaviors": [reads]}
    lidar["children"] = {"mast": None}  # Either spelling, and an empty entity, are valid.
    scene = save(tmp_path, {"version": 1, "entities": {"lidar": lidar}})
    assert (
        main(["map", str(scene), str(bag), "-o", str(tmp_path / "m"), "--resolution", "0.1"]) == 0
    )
    assert "2 messages, 0 not placed" in capsys.readouterr().out
    assert len(trimesh.load(tmp_path / "m" / "mesh.ply").faces) > 1000

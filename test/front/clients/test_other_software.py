"""Programs in a replay of a real robot, under ROS 2's own commands, and from other authors."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import mr_sim
from mr_sim.cli import main
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import load_scene
from support.batches import runs_in
from support.build import save
from support.docs import examples
from support.programs import ANSWERS, STOPPER, scene_with

pytest.importorskip("rclpy", reason="ROS 2 is not installed; the [ros] extra brings it")
pytestmark = pytest.mark.live


def test_a_recording_shows_the_node_braking_for_a_virtual_person_only(
    data, tmp_path, mr_sim_replay
):
    shutil.copy(STOPPER, tmp_path)
    text = next(each for each in examples("docs/clients.md", "yaml") if "reality: real" in each)
    scene, bag = save(tmp_path, text), data / "laser" / "pioneer_sick"
    run = mr_sim_replay(scene, bag, duration=20)
    assert run.summary.repeatable
    assert len(run.messages("/mr/cmd_vel")) == len(run.messages("/scan")) > 80
    assert (run.bag / "clients.log").exists()
    without = load_scene(scene).document.data
    del without["entities"]["anna"]
    without["clients"]["stopper"]["folder"] = str(tmp_path)
    (verdict,) = mr_sim_replay(without, bag, duration=20, check=False).summary.expectations
    assert (verdict.status, verdict.measured) == ("failed", 0.5)


@pytest.mark.slow
@pytest.mark.long
def test_the_demo_finds_the_speed_that_braking_distance_gives(tmp_path):
    assert main(["demo", "own-node", "-o", str(tmp_path)]) == 0
    runs = runs_in(tmp_path / "search")
    fastest = max(next(iter(run["values"].values())) for run in runs if run["status"] == "passed")
    # It brakes at 1 m/s² from 0.8 m, up to a scan late. The bumper is 0.0275 m ahead of the laser.
    room = 0.8 - 0.0275 - 0.3
    assert np.sqrt(0.1**2 + 2 * room) - 0.1 - 0.02 < fastest < np.sqrt(2 * room) + 0.02


LAUNCH = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

def generate_launch_description():
    return LaunchDescription([
        DeclareLaunchArgument("deed"),
        Node(executable="python3", arguments=["node.py"],
             parameters=[{"does": LaunchConfiguration("deed")}]),
    ])
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A package my_robot, with the test's node and a launch file, in a sourced workspace."""
    if not shutil.which("ros2"):
        pytest.skip("the ros2 command is not installed; the wheels lack it")
    prefix = tmp_path / "install"
    files = {
        "share/ament_index/resource_index/packages/my_robot": "",
        "share/my_robot/launch/robot.launch.py": LAUNCH.replace("python3", sys.executable),
        "lib/my_robot/stopper": f"#!{sys.executable}\n{Path(STOPPER).read_text()}",
    }
    for name, text in files.items():
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).write_text(text)
        (prefix / name).chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(prefix), prepend=os.pathsep)


@pytest.mark.slow
@pytest.mark.usefixtures("package")
def test_ros2_launch_gives_its_nodes_the_parameters_remappings_and_clock(tmp_path, mr_sim_simulate):
    command = ["ros2", "launch", "my_robot", "robot.launch.py"]
    keys = {"params": {"limits.speed": 0.3, "does": "overridden"}}
    run = mr_sim_simulate(scene_with(tmp_path, command=[*command, "deed:=answer"], **keys), 2)
    sent = run.messages("/mr/cmd_vel")
    assert run.summary.repeatable
    assert (len(sent), sent[0].linear.x, sent[-1].angular.x) == (20, 0.3, pytest.approx(1.9))
    assert run.summary.notes == [
        "the client 'driver' has 'does' as 'answer', though it was given 'overridden'"
    ]
    crashed = mr_sim.simulate(scene_with(tmp_path, command=[*command, "deed:=crash"]), 2)
    assert "which was ended by signal 11" in crashed.problems[0]
    assert "last words" in crashed.problems[0]


@pytest.mark.slow
@pytest.mark.usefixtures("package")
def test_ros2_run_starts_a_node(mr_sim_simulate):
    scene = load_scene(shipped("config", "scenes", "stopper.yaml")).document.data
    scene["clients"]["stopper"]["command"] = ["ros2", "run", "my_robot", "stopper"]
    summary = mr_sim_simulate(scene, 10).summary
    assert summary.repeatable
    assert summary.expectations[0].measured == pytest.approx(0.8 - 0.0275 - 0.125, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "answers"),
    [
        # Driven by scans. From salvingeorge/Agile-development-AST at commit fec6b4f.
        ("avoid_collision.py", ANSWERS),
        # Driven by a timer. From tywin812/RoboticsNSU at commit 1a5c1e6.
        ("stop_lidar.py", {"clock": "mr/cmd_vel"}),
    ],
)
def test_a_public_node_stops_for_a_crate_and_hits_a_pallet_below_its_laser(file, answers):
    node = Path(os.environ.get("MR_SIM_PUBLIC_NODES", ""), file)
    if not node.is_file():
        pytest.skip(f"{file} is not in the folder that MR_SIM_PUBLIC_NODES names")
    remap = {"scan": "mr/scan", "cmd_vel": "mr/cmd_vel"}
    client = {"command": [sys.executable, str(node)], "remap": remap, "answers": answers}

    def run(prefab):
        thing = {"prefab": prefab, "pose": {"xyz": [3, 0, 0]}}
        entities = {"robot": {"prefab": "pioneer_3dx"}, "thing": thing}
        scene = {"entities": entities, "clients": {"it": client}, "expect": [{"clearance": 0.2}]}
        return mr_sim.simulate(scene, 12)

    first, again, blind = run("crate"), run("crate"), run("pallet")
    assert (first.ok, first.repeatable, first.paths) == (True, True, again.paths)
    assert first.expectations[0].measured < 0.6
    assert blind.expectations[0].status == "failed"


FRAMES = """
import rclpy
from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

rclpy.init()
node = rclpy.create_node("localiser")
output = node.create_publisher(TFMessage, "/tf", 100)

def hear(message):
    for each in message.transforms:
        print(each.child_frame_id)
        if each.child_frame_id == "robot":
            fix = TransformStamped(child_frame_id="odom")
            fix.header.frame_id, fix.header.stamp = "map", each.header.stamp
            output.publish(TFMessage(transforms=[fix]))

latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
node.create_subscription(TFMessage, "/tf", hear, 100)
node.create_subscription(TFMessage, "/tf_static", hear, latched)
rclpy.spin(node)
"""


def test_frames_go_both_ways_and_none_comes_twice(mr_sim_simulate):
    pytest.importorskip("tf2_msgs", reason="tf2_msgs is not installed; the wheels lack it")
    client = {"command": [sys.executable, "-c", FRAMES], "answers": {"clock": "tf"}}
    scene = {"entities": {"robot": {"prefab": "pioneer_3dx"}}, "clients": {"it": client}}
    run = mr_sim_simulate(scene, 1)
    heard = run.summary.clients.output.split()
    frames = [each.child_frame_id for sent in run.messages("/tf") for each in sent.transforms]
    assert run.summary.repeatable, run.summary
    assert frames.count("odom") == frames.count("robot") == heard.count("robot") == 50
    assert heard.count("robot/laser") == 1

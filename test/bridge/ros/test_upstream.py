"""The launch files and tf, on ROS 2's own launch system, ros2 command and tf2_ros."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import mr_sim
from mr_sim_bridge.codec import build
from mr_sim_core.messages import stamp_of
from support.build import guarded_laser_scene, laser_scene, odom, read_bag, save, scan, tf, twist
from support.docs import ROOT
from support.driver import ODOM, Driver

TWIST = "geometry_msgs/msg/Twist"
CYLINDERS = np.array([1.9 - 0.15j, 3.7 + 0.75j, 5.4 - 0.35j])  # of the default scene, as x + yj
SCAN, TF = "sensor_msgs/msg/LaserScan", "tf2_msgs/msg/TFMessage"


@pytest.fixture
def ros2(ros):
    """Runs the ros2 command, and gives what it printed."""
    pytest.importorskip("launch_ros", reason="launch_ros is not installed; the wheels lack it")
    if not shutil.which("ros2"):
        pytest.skip("the ros2 command is not installed; the wheels lack it")

    def run(*words):
        done = subprocess.run(["ros2", *words], capture_output=True, text=True, timeout=60)
        return done.stdout

    if not run("pkg", "prefix", "mr_sim"):
        pytest.skip("mr_sim is not in a sourced workspace")
    return run


def test_the_launch_file_runs_the_stand_in_under_ros2_lifecycle_with_tf(ros, ros2):
    launch = ros.spawn("ros2", "launch", "mr_sim", "pioneer_mr.launch.py", "stand_in:=true")
    laser, alone = "/stand_in/mr/pioneer/laser", ("--no-daemon", "--spin-time", "2")
    ros.wait_active(laser)
    frames = ros.collect("/stand_in/tf", TF)
    mounts = ros.collect("/stand_in/tf_static", TF, latched=True)
    ros.until(lambda: frames and frames[-1].transforms[0].transform.translation.x > 0.3)
    assert [t.child_frame_id for t in ros.until(lambda: mounts)[0].transforms] == ["laser"]
    assert ros.node.count_publishers("/cmd_vel") + ros.node.count_publishers("/tf") == 0
    ros.until(lambda: "successful" in ros2("lifecycle", "set", *alone, laser, "deactivate"))
    ros.until(lambda: ros2("lifecycle", "get", *alone, laser).startswith("inactive"))
    launch.send_signal(signal.SIGINT)
    assert launch.wait(30) == 0
    assert "Traceback" not in ros.log()


def launch(ros, *arguments, file="pioneer_mr.launch.py"):
    return ros.spawn("ros2", "launch", "mr_sim", file, *arguments)


def test_the_launched_stand_in_drives_round_the_cylinders(ros, ros2):
    poses = ros.collect("/stand_in/odom", ODOM)
    launch(ros, "stand_in:=true")
    ros.until(lambda: poses and poses[-1].pose.pose.position.x > 6.7, timeout=150)
    places = [each.pose.pose.position for each in poses]
    path = np.array([place.x + 1j * place.y for place in places])
    assert np.abs(path[:, None] - CYLINDERS).min() > 0.25 + 0.19  # a radius, and half the robot


def test_ros2_run_starts_the_command(ros2):
    assert ros2("run", "mr_sim", "mr-sim", "check", ROOT / "config/scenes/pioneer.yaml").endswith(
        "is valid.\n"
    )


def test_a_scene_that_is_refused_ends_the_whole_launch(ros, ros2, tmp_path):
    (tmp_path / "client.launch.xml").write_text('<launch><executable cmd="sleep 999"/></launch>')
    arguments = f"client:={tmp_path}/client.launch.xml", "scene:=missing.yaml"
    launch(ros, *arguments, file="remap_example.launch.py").wait(60)
    assert "missing.yaml" in ros.log()
    assert "Traceback" not in ros.log()


@pytest.mark.parametrize("moment", ["process started", "has pid", "driving"])
def test_ctrl_c_ends_every_process_quietly_and_stops_the_base(ros, ros2, tmp_path, moment):
    started = launch(ros, f"scene:={save(tmp_path, guarded_laser_scene())}")
    driver, commands = Driver(ros), ros.publisher("/mr/cmd_vel", TWIST)
    base = ros.collect("/cmd_vel", TWIST)
    if moment == "driving":
        ros.until(
            lambda: base and base[-1].linear.x > 0,
            lambda: (driver.send(), commands.send(twist(0.2))),
        )
    else:
        ros.until(lambda: moment in ros.log())
    family = psutil.Process(started.pid).children(recursive=True)
    os.killpg(started.pid, signal.SIGINT)  # as a terminal does
    ros.until(
        lambda: started.poll() is not None, lambda: (driver.send(), commands.send(twist(0.2)))
    )
    assert not psutil.wait_procs(family, 30)[1]
    # Python itself prints a traceback if it is interrupted before it has come to our code.
    noise = r'File ".*/mr_sim\w*/.*\.py"' if moment == "process started" else "Traceback"
    assert not re.search(f"{noise}|escalating", ros.log()), ros.log()
    ros.until(lambda: moment != "driving" or base[-1].linear.x == 0)


def test_the_launch_file_augments_a_played_recording(ros, ros2, data):
    recorded = read_bag(data / "laser/pioneer_sick")
    launch(ros, "use_sim_time:=true")
    ros.wait_active("/mr/pioneer/laser")
    clock = ros.publisher("/clock", "rosgraph_msgs/msg/Clock", subscribers=2)
    poses, scans = (
        ros.publisher("/odom", ODOM, subscribers=1),
        ros.publisher("/scan", SCAN, subscribers=1),
    )
    out, nearer = ros.collect("/mr/scan", SCAN), 0
    ros.until(lambda: ros.node.count_publishers("/mr/scan"))
    for pose, raw in list(zip(recorded["/odom"], recorded["/scan"], strict=True))[:100]:

        def play(pose=pose, raw=raw):
            clock.send(build("rosgraph_msgs/msg/Clock", {"clock": raw.header.stamp}))
            poses.send(pose)
            scans.send(raw)

        ros.until(lambda raw=raw: out and stamp_of(out[-1]) == stamp_of(raw), play, 0.05)
        changed = out[-1].ranges != raw.ranges
        at, turn = pose.pose.pose.position, pose.pose.pose.orientation
        yaw = 2 * np.arctan2(turn.z, turn.w)
        angles = yaw + raw.angle_min + raw.angle_increment * np.flatnonzero(changed)
        origin = at.x + 1j * at.y + 0.15 * np.exp(1j * yaw)
        if np.abs(origin - CYLINDERS).min() < 0.3:  # The recorded robot drove through one.
            assert (out[-1].ranges[changed] < raw.ranges[changed]).all()
            continue
        points = origin + out[-1].ranges[changed] * np.exp(1j * angles)
        assert np.abs(points[:, None] - CYLINDERS).min(axis=1) == pytest.approx(0.25, abs=0.06)
        nearer += changed.sum()
    assert nearer > 100


def test_the_launch_file_augments_a_laser_that_only_tf_places(ros, ros2, tmp_path):
    ros.publisher("/r1/tf_static", TF, latched=True).send(tf(0, "base_link", "laser", (0.5, 0, 0)))
    own = (
        "from launch import LaunchDescription\nfrom mr_sim import launch_actions\n"
        "def generate_launch_description():\n"
        f"    return LaunchDescription(launch_actions('{save(tmp_path, laser_scene(mount='tf'))}', "
        "namespace='r1', remappings=[('/tf_static', 'tf_static')]))\n"
    )
    ros.spawn("ros2", "launch", save(tmp_path, own, "own.launch.py"))
    Driver(ros, "/r1/scan", "/r1/odom", "/r1/mr/scan").until_range(3.5)


def test_a_virtual_sensor_that_is_moved_moves_in_tf_and_the_others_stay(ros, tmp_path):
    pytest.importorskip("tf2_ros", reason="tf2_ros is not installed; the wheels lack it")
    lasers = [{"type": "laser", "name": n, "output": n, "frame": n} for n in ("a", "b")]
    mast = {"pose": {"xyz": [1, 0, 0]}, "children": {"head": {"behaviours": lasers}}}
    mounts = ros.collect("/tf_static", TF, latched=True)
    ros.collect("/a", SCAN), ros.collect("/b", SCAN)
    ros.run(save(tmp_path, {"entities": {"mast": mast}}))

    def latest():
        sent = mounts[-1].transforms if mounts else []
        return {each.child_frame_id: each.transform.translation.x for each in sent}

    ros.until(lambda: latest() == {"a": 1, "b": 1})
    with mr_sim.connect(timeout=60) as world:
        world.set("mast.pose.xyz", [2, 0, 0])
    ros.until(lambda: latest() == {"a": 2, "b": 2}, timeout=30)


def test_the_remap_example_refuses_nav2(ros, ros2, tmp_path):
    code = "-c &quot;import time; time.sleep(999)&quot;"
    container = f'<node exec="{sys.executable}" name="nav2_container" args="{code}"/>'
    client = save(tmp_path, f"<launch>{container}</launch>", "client.launch.xml")
    launch(ros, f"client:={client}", file="remap_example.launch.py").wait(60)
    assert "Use nav2_mr.launch.py" in ros.log()


@pytest.mark.parametrize("namespace", ["", "r1"])
def test_the_launch_file_for_nav2_wires_its_real_bring_up(ros, ros2, tmp_path, namespace):
    """The launch files and parameters are Nav2's own. The programs are stand-ins."""
    if not (prefix := ros2("pkg", "prefix", "nav2_bringup").strip()):
        pytest.skip("nav2_bringup is not installed")
    bringup, overlay = Path(prefix, "share/nav2_bringup"), tmp_path / "overlay"
    text = "".join(file.read_text() for file in bringup.glob("launch/*.py"))
    for package, program in re.findall(r"package='(\w+)',\s+executable='(\w+)'", text):
        for folder in (f"lib/{package}", "share/ament_index/resource_index/packages"):
            (overlay / folder).mkdir(parents=True, exist_ok=True)
        (overlay / "share/ament_index/resource_index/packages" / package).touch()
        line = f'#!/bin/sh\nexec {sys.executable} {ROOT}/test/support/nav2.py {program} "$@"\n'
        save(overlay / "lib" / package, line, program).chmod(0o755)
    ros.environment["AMENT_PREFIX_PATH"] = f"{overlay}:{os.environ['AMENT_PREFIX_PATH']}"
    home = f"/{namespace}".rstrip("/")
    stock = (bringup / "params/nav2_params.yaml").read_text().replace(": /scan", f": {home}/scan")
    stock = re.sub(r"\$\(find-pkg-share \w+\)", "", stock)
    arguments = (
        f"scene:={save(tmp_path, guarded_laser_scene())}",
        f"params_file:={save(tmp_path, stock, 'nav2.yaml')}",
        *([f"namespace:={namespace}"] if namespace else []),
    )
    launch(ros, *arguments, "map:=map.yaml", "use_composition:=False", file="nav2_mr.launch.py")

    def nodes(find, topic):
        return {each.node_name for each in find(f"{home}/{topic}")}

    def wiring():
        writers, readers = (
            ros.node.get_publishers_info_by_topic,
            ros.node.get_subscriptions_info_by_topic,
        )
        return (
            nodes(writers, "mr/cmd_vel"),
            nodes(readers, "mr/scan"),
            nodes(readers, "scan"),
            "velocity_smoother" in nodes(readers, "cmd_vel_nav"),
            "controller_server" in nodes(writers, "cmd_vel_nav"),
        )

    last, avoiders = {"velocity_smoother", "behavior_server"}, {"local_costmap", "global_costmap"}
    if "collision_monitor" in text:
        last = {name for name in ("docking_server", "following_server") if name in text}
        last, avoiders = last | {"collision_monitor"}, avoiders | {"collision_monitor"}
    ros.until(lambda: wiring() == (last, avoiders, {"amcl", "laser"}, True, True))
    direct = ros.node.get_publishers_info_by_topic(f"{home}/cmd_vel")
    assert all(each.node_namespace.startswith(f"{home}/mr") for each in direct)


def test_ros2_param_reads_and_edits_the_world(ros, ros2, tmp_path):
    ros.run(save(tmp_path, laser_scene()))
    driver, world = Driver(ros), ("--no-daemon", "--spin-time", "2", "/mr/world")
    driver.until_range(4.0)
    ros.until(lambda: "successful" in ros2("param", "set", *world, "wall.pose.xyz", "[7.5,0.,0.]"))
    driver.until_range(6.0)
    ros.until(lambda: "7.5" in ros2("param", "get", *world, "wall.pose.xyz"))
    ros.until(lambda: "wall.shape.box" in ros2("param", "list", *world))


def test_the_remap_example_moves_an_unchanged_launch_file_onto_the_mixed_scan(ros, ros2, tmp_path):
    (tmp_path / "listener.py").write_text(
        "import rclpy\nfrom sensor_msgs.msg import LaserScan\nrclpy.init()\n"
        "node = rclpy.create_node('unchanged')\n"
        "node.create_subscription(LaserScan, 'scan', id, 1)\nrclpy.spin(node)\n"
    )
    node = f'<node exec="python3" args="{tmp_path}/listener.py"/>'
    (tmp_path / "client.launch.xml").write_text(f"<launch>{node}</launch>")
    client = f"client:={tmp_path}/client.launch.xml"
    ros.spawn("ros2", "launch", "mr_sim", "remap_example.launch.py", client)
    found = ros.until(lambda: ros.node.get_subscriptions_info_by_topic("/mr/scan"))
    ros.until(lambda: ros.node.count_subscribers("/scan") == 1)
    assert len(found) == ros.node.count_publishers("/mr/scan") == 1


@pytest.mark.parametrize("source", [{"input": "odom"}, {"frame": "base_link"}])
def test_frames_come_through_tf2_ros(ros, tmp_path, source):
    pytest.importorskip("tf2_ros", reason="tf2_ros is not installed; the wheels lack it")
    ros.publisher("/tf_static", TF, latched=True).send(tf(0, "base_link", "laser", (0.5, 0, 0)))
    scene = laser_scene(mount="tf", position=source, world={"frame": "map"})
    ros.run(save(tmp_path, scene), "--ros-args", "-r", "/tf:=/r1/tf")
    out, frames = ros.collect("/mr/scan", SCAN), ros.publisher("/r1/tf", TF)
    poses, scans = ros.publisher("/odom", "nav_msgs/msg/Odometry"), ros.publisher("/scan", SCAN)

    def drive():
        now = time.time()
        frames.send(tf(now, "map", "odom", (2, 0, 0)))
        frames.send(tf(now, "odom", "base_link", (1, 0, 0)))
        poses.send(odom(now, 1.0))
        scans.send(scan(now))

    assert ros.until(lambda: out and out[-1].ranges[0] == 1.5, drive)

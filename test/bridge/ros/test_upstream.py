"""The launch files and tf, on ROS 2's own launch system, ros2 command and tf2_ros."""

import shutil
import signal
import subprocess
import time

import pytest

from support.build import laser_scene, odom, save, scan, tf
from support.driver import Driver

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

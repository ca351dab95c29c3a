"""A scene whose client is a plain rclpy node, which can be told to misbehave."""

import sys

from mr_sim_core.scene.files import shipped
from support.build import save

STOPPER = str(shipped("config", "nodes", "stopper.py"))
NODE = """
import os, pathlib, random, signal, subprocess, sys, threading, time
import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import LaserScan

rclpy.init()
node = rclpy.create_node("driver")
does = node.declare_parameter("does", "answer").value
speed = node.declare_parameter("limits.speed", 0.5).value
output, seen = node.create_publisher(Twist, "/cmd_vel", 10), {"ahead": 9.0, "x": 0.0, "scans": 0}
helper = subprocess.Popen(["sleep", "600"], start_new_session=True)
with pathlib.Path("starts").open("a") as starts:
    print(os.getpid(), helper.pid, os.environ["ROS_DOMAIN_ID"], file=starts)
held = [os.path.realpath(each) for each in pathlib.Path("/proc/self/fd").iterdir()]
own = [name[:-3] for name in held if name.endswith("_el") and "port" not in name]
pathlib.Path("segments").write_text("\\n".join(own))

def command():
    twist = Twist()
    twist.linear.x = max(min(speed, seen["ahead"] - 0.5), 0.0)
    twist.linear.z = seen["x"]  # It shows which odometry had come.
    twist.angular.x = node.get_clock().now().nanoseconds / 1e9
    output.publish(twist)

def on_scan(scan):
    seen["ahead"], seen["scans"] = scan.ranges[len(scan.ranges) // 2], seen["scans"] + 1
    if seen["scans"] == 4 and does in ("crash", "hang", "stop answering"):
        print("last words")
        if does == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        if does == "hang":
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            time.sleep(600)
    elif does == "thread":
        threading.Timer(random.random() * 0.03, command).start()
    elif does not in ("timer", "wall timer", "keep silent"):
        time.sleep(random.random() * 0.003)
        command()

node.create_subscription(LaserScan, "/laser" if does == "misname" else "/scan", on_scan, 10)
node.create_subscription(Odometry, "odom", lambda m: seen.update(x=m.pose.pose.position.x), 10)
if does.endswith("timer"):
    wall = Clock(clock_type=ClockType.STEADY_TIME) if does == "wall timer" else None
    node.create_timer(0.04, command, clock=wall)
print("ready")
rclpy.spin(node)
"""
ANSWERS = {"mr/scan": "mr/cmd_vel"}


def scene_with(folder, does="answer", expect=({"clearance": 0.2},), **keys):
    """A Pioneer, whose laser is at x = 0.15, faces a wall whose face is at x = 1.45."""
    (folder / "node.py").write_text(NODE)
    client = {
        "command": [sys.executable, "node.py"],
        "params": {"does": does},
        "remap": {name: f"mr/{name}" for name in ("scan", "odom", "cmd_vel")},
        "answers": ANSWERS,
    }
    wall = {"shape": {"box": [0.1, 4, 2]}, "pose": {"xyz": [1.5, 0, 1]}}
    entities = {"robot": {"prefab": "pioneer_3dx"}, "wall": wall}
    scene = {"entities": entities, "clients": {"driver": client | keys}, "expect": list(expect)}
    return save(folder, scene)


def starts(folder):
    """Of each node that has begun: its process, its helper's, and its domain."""
    file = folder / "starts"
    lines = file.read_text().splitlines() if file.exists() else []
    return [tuple(map(int, line.split())) for line in lines]

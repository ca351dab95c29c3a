"""Messages, scenes and bags for tests. Times are seconds."""

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from mr_sim_bridge.bags import BagReader, BagWriter, Channel
from mr_sim_bridge.codec import build, decode, encode

T0 = 1_700_000_000


def ns(seconds):
    """Exact to a microsecond, which a float near T0 can hold."""
    return round(seconds * 1e6) * 1000


def head(time, frame):
    sec, nanosec = divmod(ns(time), 10**9)
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame}


def _xyzw(values):
    return dict(zip("xyzw", values, strict=False))


def _turn(rpy):
    return _xyzw(Rotation.from_euler("xyz", rpy).as_quat())


def odom(time, x=0.0, y=0.0, yaw=0.0, frame="odom", child="base_link"):
    pose = {"position": _xyzw((x, y, 0)), "orientation": _turn((0, 0, yaw))}
    values = {"header": head(time, frame), "child_frame_id": child, "pose": {"pose": pose}}
    return build("nav_msgs/msg/Odometry", values)


def pose_stamped(time, xyz=(0, 0, 0), rpy=(0, 0, 0), frame="odom"):
    pose = {"position": _xyzw(xyz), "orientation": _turn(rpy)}
    return build("geometry_msgs/msg/PoseStamped", {"header": head(time, frame), "pose": pose})


def tf(time, parent, child, xyz=(0, 0, 0), rpy=(0, 0, 0)):
    transform = {"translation": _xyzw(xyz), "rotation": _turn(rpy)}
    item = {"header": head(time, parent), "child_frame_id": child, "transform": transform}
    return build("tf2_msgs/msg/TFMessage", {"transforms": [item]})


def scan(time, ranges=(np.inf,), frame="laser", **fields):
    """By default one beam, straight ahead, without a return."""
    values = {"header": head(time, frame), "ranges": ranges, "range_min": 0.1, "range_max": 20.0}
    return build("sensor_msgs/msg/LaserScan", values | fields)


def twist(speed=0.0, turn=0.0, aside=0.0):
    values = {"linear": {"x": speed, "y": aside}, "angular": {"z": turn}}
    return build("geometry_msgs/msg/Twist", values)


def laser_scene(laser=None, mount=None, position=None, world=None, **others):
    """A real robot with a laser at its origin, and a virtual wall whose face is at x = 5."""
    sensor = {
        "behaviours": [{"type": "laser", "input": "scan", "output": "mr/scan"} | (laser or {})]
    }
    if mount != "tf":
        sensor["pose"] = mount or {"xyz": [0, 0, 0]}
    robot = {
        "reality": "real",
        "behaviours": [{"type": "position"} | (position or {"input": "odom"})],
        "children": {"laser": sensor},
    }
    wall = {"shape": {"box": [1, 100, 100]}, "pose": {"xyz": [5.5, 0, 0]}}
    return {
        "version": 1,
        "world": world or {},
        "entities": {"robot": robot} | (others or {"wall": wall}),
    }


def guarded_laser_scene(base="cmd_vel"):
    """``laser_scene``, with a guard between mr/cmd_vel and the base."""
    scene = laser_scene()
    robot = scene["entities"]["robot"]
    robot["shape"] = {"box": [0.4, 0.4, 0.2]}
    robot["behaviours"].append({"type": "drive_guard", "input": "mr/cmd_vel", "output": base})
    return scene


def save(folder, scene, name="scene.yaml"):
    file = folder / name
    file.write_text(scene if isinstance(scene, str) else yaml.safe_dump(scene, sort_keys=False))
    return file


def write_bag(path, records):
    """``records`` are (topic, receive time, message)."""
    with BagWriter(path) as writer:
        handles = {}
        for topic, time, message in sorted(records, key=lambda record: record[1]):
            if topic not in handles:
                handles[topic] = writer.add(Channel(topic, message.__msgtype__))
            writer.write(handles[topic], ns(time), encode(message))
    return path


def read_bag(path, raw=False):
    """Each topic's messages, or their bytes."""
    found = {}
    with BagReader(path) as reader:
        for channel, _, data in reader.messages():
            item = bytes(data) if raw else decode(bytes(data), channel.msgtype)
            found.setdefault(channel.topic, []).append(item)
    return found

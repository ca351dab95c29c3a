"""Trajectory files and recorded runs, for the tests of ``compare``."""

import json
import math

import numpy as np
import yaml

from mr_sim_bridge.bags import BagWriter, Channel
from mr_sim_bridge.codec import build, encode

TF = "tf2_msgs/msg/TFMessage"
SCENE = {
    "version": 1,
    "entities": {
        "robot": {
            "shape": {"box": [0.4, 0.3, 0.2]},
            "behaviours": [{"type": "drive", "input": "cmd_vel", "output": "odom"}],
        },
        "walker": {
            "class": "person",
            "shape": {"cylinder": {"radius": 0.2, "height": 1.7}},
            "behaviours": [{"type": "route", "points": [[8, 1, 0], [0, 1, 0]], "speed": 1}],
        },
        "barrel": {
            "shape": {"cylinder": {"radius": 0.3, "height": 1}},
            "pose": {"xyz": [4, -1, 0]},
        },
        "bench": {
            "reality": "real",
            "shape": {"box": [2, 0.5, 0.5]},
            "pose": {"xyz": [2, 2, 0], "rpy": [0, 0, 0.2]},
        },
        "dock": {"zone": True, "shape": {"box": [1, 1, 1]}, "pose": {"xyz": [8, 0, 0]}},
    },
}


def write_csv(file, header, rows):
    np.savetxt(file, np.array(rows, float), "%.17g", ",", header=header, comments="")
    return file


def header(seconds, frame):
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame}


def transform(seconds, parent, child, x, y, yaw=0.0):
    turn = {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}
    move = {"translation": {"x": x, "y": y}, "rotation": turn}
    return {"header": header(seconds, parent), "child_frame_id": child, "transform": move}


def write_bag(folder, messages):
    """Each message is its topic, type, receive time in seconds, and values."""
    with BagWriter(folder) as bag:
        for topic, kind, seconds, values in sorted(messages, key=lambda message: message[2]):
            handle = bag.add(Channel(topic, kind))
            bag.write(handle, round(seconds * 1e9), encode(build(kind, values)))
    return folder


def interaction(seconds, behaviour, outcome, reason="", others=""):
    values = {"outcome": outcome, "entity": "robot", "behaviour": behaviour}
    values |= {"others": others, "reason": reason}
    status = {"values": [{"key": key, "value": value} for key, value in values.items()]}
    return "/mr/interactions", "diagnostic_msgs/msg/DiagnosticArray", seconds, {"status": [status]}


def write_recording(folder):
    """From 100 s, a robot and a walker pass each other at 1 m/s each, 1 m apart."""
    messages = [
        interaction(100, "laser", "full"),
        interaction(101.5, "laser", "full", "sees", "barrel"),
        interaction(103, "contact", "partial", "only reported", "barrel"),
        interaction(104, "contact", "partial", "ended", "barrel"),
        interaction(106, "laser", "failed", "no pose <yet>"),
    ]
    for t in np.linspace(0, 8, 81):
        robot = transform(100 + t, "odom", "robot", t, 0)
        walker = transform(100 + t, "odom", "walker", 8 - t, 1)
        messages.append(("/mr/poses", TF, 100 + t, {"transforms": [robot, walker]}))
    write_bag(folder, messages)
    (folder / "scene.yaml").write_text(yaml.safe_dump(SCENE))
    (folder / "run.json").write_text(json.dumps({"seed": 7, "versions": {"mr_sim": "0.1.0"}}))
    return folder

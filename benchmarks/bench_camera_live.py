"""Pictures at 30 Hz through the live graph, beside a bare rclpy relay, and what a laser notices."""

import math
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from skimage.data import stereo_motorcycle

from bench_camera import REAL, primitives
from harness import STAMP, Result, stamped

sys.path.append(str(Path(__file__).parents[1] / "test"))

from mr_sim_bridge.allocator import keep_large_blocks
from mr_sim_bridge.codec import encode
from mr_sim_core.geometry.pose import Pose
from support.build import save, scan
from support.live import Ros
from support.pictures import image, info

ROUNDS, SECONDS = 5, 1.5
keep_large_blocks()


def scene():
    entities = {}
    for i, (solid, pose) in enumerate(zip(*primitives(), strict=True)):
        size = float(solid.half[0])
        shapes = {"box": [2 * size] * 3, "sphere": {"radius": size}}
        shape = shapes.get(solid.kind, {"radius": size, "height": 2 * size})
        place = {"xyz": pose[:3].tolist(), "rpy": [float(a) for a in Pose(*pose).rpy]}
        entities[f"body{i}"] = {"shape": {solid.kind: shape}, "pose": place}
    for kind, topic, xyz in (("camera", "image", [0, 0, 0]), ("laser", "scan", [3, 0, 4.5])):
        behaviour = {"type": kind, "input": topic, "output": f"mr/{topic}"}
        entities[kind] = {"reality": "real", "pose": {"xyz": xyz}, "behaviours": [behaviour]}
    return {"version": 1, "world": {"ground": False}, "entities": entities}


class Loop:
    """Sends a message with fresh stamps, and times each one's return."""

    def __init__(self, ros, message, there, back):
        self.raw, self.trips, self.sent = bytearray(encode(message)), defaultdict(list), {}
        self.changed = 0
        ros.listen(back, message.__msgtype__, self._hear)
        self._publisher = ros.publisher(there, message.__msgtype__, subscribers=1)
        ros.until(lambda: self.trips[None][10:], self.send, period=0.15)

    def send(self, label=None):
        data = stamped(self.raw)
        self.sent[data[STAMP]] = label, time.perf_counter()
        self._publisher.send(data)

    def median(self, label):
        return 1e3 * statistics.median(self.trips[label])

    def _hear(self, raw):
        now = time.perf_counter()
        label, start = self.sent[raw[STAMP]]
        self.trips[label].append(now - start)
        self.changed += label is not None and raw[99:-99:97] != self.raw[99:-99:97]


def play(*streams):
    """Streams are (loop, label, rate). Their rates share no factor, so they meet in every phase."""
    events = [
        (k / rate, index)
        for index, (_, _, rate) in enumerate(streams)
        for k in range(int(SECONDS * rate))
    ]
    start = time.perf_counter()
    for due, index in sorted(events):
        time.sleep(max(start + due - time.perf_counter(), 0))
        streams[index][0].send(streams[index][1])
    time.sleep(0.1)


def people():
    """Five who walk to and fro across the view, from 2.5 to 6.5 m away."""
    camera = {
        "type": "camera",
        "input": "image",
        "output": "mr/image",
        "match": True,
        "shadows": True,
    }
    pose = {"xyz": [0, 0, 1.2], "rpy": [-1.67, 0, -1.57]}
    entities = {"camera": {"reality": "real", "pose": pose, "behaviours": [camera]}}
    for n in range(5):
        ahead = 2.5 + n
        route = {
            "type": "route",
            "points": [[ahead, -0.4 * ahead], [ahead, 0.4 * ahead]],
            "loop": True,
        }
        entities[f"person{n}"] = {"prefab": "person", "with": {"seed": n}, "behaviours": [route]}
    return {"version": 1, "entities": entities}


def among_people():
    photograph = cv2.resize(stereo_motorcycle()[0], (640, 480))
    with tempfile.TemporaryDirectory() as folder, Ros(folder) as ros:
        ros.run(save(Path(folder), people()))
        ros.wait_active("/mr/camera")
        calibration = ros.publisher("/camera_info", "sensor_msgs/msg/CameraInfo", subscribers=1)
        calibration.send(info(640, 480, 525.0))
        camera = Loop(ros, image(photograph, "rgb8"), "/image", "/mr/image")
        for _ in range(2 * ROUNDS):
            play((camera, "alone", 30))
    frames = 2 * ROUNDS * int(SECONDS * 30)
    return frames - camera.changed, frames, camera.median("alone")


def at_size(width, height):
    picture, what = image(cv2.resize(REAL, (width, height)), "rgb8"), f"{width}x{height}"
    with tempfile.TemporaryDirectory() as folder, Ros(folder) as ros:
        ros.run(save(Path(folder), scene()))
        ros.spawn(
            sys.executable, Path(__file__).with_name("bare_relay.py"), "sensor_msgs/msg/Image"
        )
        ros.wait_active("/mr/camera", "/mr/laser")
        calibration = ros.publisher("/camera_info", "sensor_msgs/msg/CameraInfo", subscribers=1)
        calibration.send(info(width, height, 525.0 * math.sqrt(width * height / 640 / 480)))
        camera = Loop(ros, picture, "/image", "/mr/image")
        bare = Loop(ros, picture, "/bare/in", "/bare/out")
        beams = scan(0, np.full(1081, 9.0), angle_min=0.8, angle_increment=0.00436)
        laser = Loop(ros, beams, "/scan", "/mr/scan")
        for _ in range(ROUNDS):
            play((camera, "alone", 30))
            play((bare, "alone", 30))
            play((laser, "alone", 41))
            play((camera, "busy", 30), (laser, "busy", 41))
    frames, ours, theirs = (
        2 * ROUNDS * int(SECONDS * 30),
        camera.median("alone"),
        bare.median("alone"),
    )
    lost = frames - camera.changed
    yield Result(f"{what}: frames lost or not drawn on", lost, "", f"of {frames}", at_most=0)
    detail = f"{ours:.2f} ms against {theirs:.2f} ms"
    yield Result(f"{what}: round trip over a bare relay's", ours / theirs, "x", detail)
    busy, alone = laser.median("busy"), laser.median("alone")
    detail = f"{busy:.2f} ms against {alone:.2f} ms"
    yield Result(
        f"{what}: a busy camera delays the laser by", busy - alone, "ms", detail, at_most=1
    )


def run():
    yield from at_size(640, 480)
    yield from at_size(1920, 1080)
    lost, frames, trip = among_people()
    detail = f"of {frames}; a round trip takes {trip:.1f} ms"
    yield Result("lost with five walking people, match and shadows", lost, "", detail, at_most=0)

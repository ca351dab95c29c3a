"""``surroundings``: its cost beside a live laser and depth camera, its memory, and its accuracy.

MR_SIM_DEPTH_BAG may name a real recording of a table, with /depth/image, its CameraInfo and tf.
"""

import gc
import os
import queue
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from bench_live import in_new_graph
from harness import Result, stamped

sys.path.append(str(Path(__file__).parents[1] / "test"))

from mr_sim_bridge.bags import BagReader
from mr_sim_bridge.codec import build, encode
from mr_sim_bridge.offline.replay import Replay
from mr_sim_core.geometry.pose import IDENTITY
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import load_scene
from mr_sim_core.vision.depths import metres_of
from support import rooms
from support.build import head, odom, save
from support.driver import ODOM, SCAN
from support.rig import Rig
from support.take_overs import placed_messages, without

IMAGE, STATUS = "sensor_msgs/msg/Image", "diagnostic_msgs/msg/DiagnosticArray"
FURNITURE = [rooms.post(x, y, 0.3) for x in (-3, -1.5, 3) for y in (-2, 2)]
BOXES = [*rooms.ROOM, *FURNITURE, rooms.FLOOR, rooms.TABLE]
TILT = [-np.pi / 2 - 0.4, 0, -np.pi / 2]


def robot(name, behaviours, pose):
    sensor = {"pose": pose, "behaviours": behaviours}
    follows = {"type": "position", "input": f"{name}/odom"}
    return {"reality": "real", "behaviours": [follows], "children": {"sensor": sensor}}


def laser_robot(name, builds):
    reads = [{"type": "laser", "input": f"{name}/scan", "output": f"{name}/out"}]
    reads += [{"type": "surroundings", "input": f"{name}/scan"}] * builds
    made = robot(name, reads, {"xyz": [0, 0, 0.3]})
    made["children"]["sensor"]["process"] = name
    return made


def camera_robot():
    reads = {"type": "surroundings", "input": "eye/depth", "lens": rooms.lens(640)}
    return robot("eye", [reads], {"xyz": [0, 0, 1.3], "rpy": TILT})


def on_circle(turn):
    """x, y and yaw, after so many turns round the room."""
    angle = 2 * np.pi * turn
    return 0.8 * np.cos(angle), 0.8 * np.sin(angle), angle


def frames(count):
    """One turn of 640x480 depths, with the noise of a structured-light camera."""
    random, made = np.random.default_rng(0), []
    for x, y, yaw in (on_circle(number / count) for number in range(count)):
        image = rooms.room_depths(0, BOXES, (x, y, 1.3), np.add(TILT, (0, 0, yaw)), 640)
        depths = image.data.view("<u2").astype(float)
        depths += random.normal(0, 1.5e-6, len(depths)) * depths**2
        image.data = depths.astype("<u2").view(np.uint8)
        made.append(image)
    return made


def skipped(reports):
    return sum("skips" in str(status) for report in reports for status in report.status)


def laser_trips(ros):
    """Seconds for each scan at 40 Hz, through a laser with `surroundings` and one without."""
    crate = {"prefab": "crate", "pose": {"xyz": [0, 2, 0]}}
    robots = {"with": laser_robot("builder", True), "without": laser_robot("plain", False)}
    names = {"with": "builder", "without": "plain"}
    entities = {names[key]: made for key, made in robots.items()} | {"crate": crate}
    reports, heard, ways = ros.collect("/mr/interactions", STATUS), queue.Queue(), {}
    ros.run(save(ros.folder, {"version": 1, "entities": entities}))
    for key, name in names.items():
        ros.listen(f"/{name}/out", SCAN, lambda raw: heard.put(time.perf_counter()))
        topics = ((f"/{name}/odom", ODOM), (f"/{name}/scan", SCAN))
        ways[key] = [ros.publisher(*topic, subscribers=1) for topic in topics]
        ros.wait_active(f"/mr/{name}/sensor")
    trips, random, due = {key: [] for key in ways}, np.random.default_rng(0), time.perf_counter()
    for number in range(840):
        x, y, yaw = on_circle(number / 400)
        walker = rooms.post(*np.multiply(on_circle(number / 300)[:2], 2))
        scan = rooms.room_scan(0, [*BOXES, walker], x, y, yaw, 1081, random)
        for key, (poses, scans) in ways.items():
            poses.send(odom(now := time.time(), x, y, yaw))
            scan.header = build("std_msgs/msg/Header", head(now, "laser"))
            raw, due = bytes(encode(scan)), due + 1 / 80
            time.sleep(max(due - time.perf_counter(), 0.003))
            start = time.perf_counter()
            scans.send(raw)
            try:
                trips[key].append(heard.get(timeout=0.5) - start)
            except queue.Empty:
                assert number < 40, "a scan was lost"
    return {key: taken[-800:] for key, taken in trips.items()}, skipped(reports)


def depth_load(ros, images):
    """The share of a core that the camera's process takes at 10 Hz, and its skipping reports."""
    reports = ros.collect("/mr/interactions", STATUS)
    ros.run(save(ros.folder, {"version": 1, "entities": {"eye": camera_robot()}}))
    poses = ros.publisher("/eye/odom", ODOM, subscribers=1)
    depths = ros.publisher("/eye/depth", IMAGE, subscribers=1)
    ros.wait_active("/mr/eye/sensor")
    process, raws = psutil.Process(ros.pid("eye_sensor")), [bytearray(encode(i)) for i in images]
    start, used = time.perf_counter(), sum(process.cpu_times()[:2])
    for number in range(200):
        raw = stamped(raws[number % len(raws)])
        poses.send(odom(time.time(), *on_circle(number / len(raws))))
        depths.send(raw)
        time.sleep(max(start + (number + 1) / 10 - time.perf_counter(), 0))
    assert any("full" in str(report.status) for report in reports), "no image was placed"
    return (sum(process.cpu_times()[:2]) - used) / (time.perf_counter() - start), skipped(reports)


def passes(images):
    """Megabytes after each of ten turns, with a crate on the table and a virtual camera."""
    crate = {"prefab": "crate", "mass": 2, "pose": {"xyz": [1.7, 0, 0.8]}}
    sees = {"type": "depth", "output": "seen", "rate": 1, "lens": rooms.lens(160)}
    viewer = {"pose": {"xyz": [0, 0, 1.3], "rpy": TILT}, "behaviours": [sees]}
    rig = Rig({"entities": {"eye": camera_robot(), "crate": crate, "viewer": viewer}})
    sizes, random = [], np.random.default_rng(1)
    for _ in range(10):
        for number, image in enumerate(images):
            now, pose = rig.now + 0.1, on_circle(number / len(images))
            rig.send("/eye/odom", odom(now, *random.normal(pose, 0.003)), at=now)
            image.header = build("std_msgs/msg/Header", head(now, "camera"))
            rig.send("/eye/depth", image)
            rig.sent.clear()
        gc.collect()
        sizes.append(psutil.Process().memory_info().rss / 1e6)
    assert abs(rig.pose("crate").z - 0.73) < 0.02
    return sizes


def real_depths(bag, folder):
    """The proxy is built without one second in every five, and compared with those seconds."""

    def is_held_out(seconds):
        return 2 <= seconds % 5 < 3

    camera = {"reality": "real", "behaviours": [{"type": "surroundings", "input": "depth/image"}]}
    scene = {"version": 1, "world": {"ground": False}, "entities": {"camera": camera}}
    held_out = [placed for _, placed, _ in placed_messages(scene, bag, is_held_out)]
    rig, errors, points = (
        replayed(scene, without(bag, folder / "b", "/depth/image", is_held_out)),
        [],
        [],
    )
    shapes = rig.mirror.surroundings.added_to(rig.mirror.geometry, 1, False)
    everything = np.tile(IDENTITY, (3, 1)), np.ones(3, bool)
    for placed in held_out:
        rays, real = placed.lens.rays()[:, ::4, ::4], metres_of(placed.message)[::4, ::4]
        rays, real = rays[:, real > 0].T, real[real > 0]
        ways = rays @ placed.pose.matrix[:3, :3].T
        starts = np.tile(placed.pose.xyz, (len(ways), 1))
        errors.append(shapes.cast(*everything, starts, ways, real + 99)[0] * rays[:, 2] - real)
        points.append(starts + ways * (real / rays[:, 2])[:, None])
    errors = np.abs(np.concatenate(errors))
    detail = f"{len(held_out)} frames, {np.isfinite(errors).mean():.0%} of their pixels met"
    yield Result("real depths: median error", 1e3 * np.median(errors), "mm", detail, at_most=15)
    yield real_table(scene, bag, np.vstack(points))


def real_table(scene, bag, points):
    """A crate is dropped, once the recording has ended, on the clearest spot of the table."""
    above = points[points[:, 2] > 0.4]
    counts, edges = np.histogram(above[:, 2], np.arange(0.4, 1.2, 0.01))
    level = np.abs(above[:, 2] - edges[counts.argmax()] - 0.005) < 0.03

    def under(spot):
        return np.abs(above[:, :2] - spot).max(axis=1) < 0.15

    def clearness(spot):
        return (near := under(spot))[level].sum() - 50 * near[
            above[:, 2] > edges[counts.argmax()] + 0.04
        ].sum()

    spot = max(above[level][:: level.sum() // 100, :2], key=clearness)
    top = np.median(above[level & under(spot), 2])
    crate = {"prefab": "crate", "with": {"length": 0.2, "width": 0.2, "height": 0.2}, "mass": 1}
    runtime = replayed(scene, bag)
    runtime.scenario.execute(
        {"add": {"crate": crate | {"pose": {"xyz": [*spot.tolist(), float(top) + 0.4]}}}}
    )
    runtime.advance(runtime.now + 3 * 10**9)
    off = runtime.world.pose(runtime.scene["crate"]).z - top
    return Result(
        "real depths: a crate off the table", 1e3 * abs(off), "mm", f"at {top:.3f} m", at_most=20
    )


def replayed(scene, bag):
    with BagReader(bag) as reader:
        replay = Replay(load_scene(scene), reader, Names())
        for _ in replay.run([], lambda *record: None):
            pass
    return replay.host.runtime


def run():
    if bag := os.environ.get("MR_SIM_DEPTH_BAG"):
        with tempfile.TemporaryDirectory() as folder:
            yield from real_depths(Path(bag), Path(folder))
    trips, skips = in_new_graph(laser_trips)
    ours, plain = (1e3 * np.percentile(trips[key], [50, 99]) for key in ("with", "without"))
    detail = f"p50 {ours[0]:.2f} ms, without {plain[0]:.2f}; p99 {ours[1]:.2f}, {plain[1]:.2f}"
    yield Result("added to a scan's round trip", ours[0] - plain[0], "ms", detail, at_most=1)
    yield Result("times behind a laser at 40 Hz", skips, "", at_most=0)
    images = frames(80)
    share, skips = in_new_graph(lambda ros: depth_load(ros, images))
    yield Result("times behind 640x480 at 10 Hz", skips, "", f"{share:.0%} of a core", at_most=0)
    sizes = passes(images)
    detail = "MB: " + " ".join(f"{size:.0f}" for size in sizes)
    growth = 100 * (max(sizes[5:]) / max(sizes[:5]) - 1)
    yield Result("memory, passes 6 to 10 over 1 to 5", growth, "%", detail, at_most=3)

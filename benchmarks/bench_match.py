"""Whether a classifier tells real ranges from virtual ones, and what `match` costs a scan."""

import copy
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import RandomForestClassifier

import mr_sim
from bench_replay import scene
from harness import DATA, Result, race

sys.path.append(str(Path(__file__).parents[1] / "test"))

from mr_sim_bridge.bags import BagReader
from mr_sim_bridge.codec import decode
from mr_sim_core.messages import stamp_of
from support.build import odom, scan, write_bag
from support.pictures import array, block, image, recorded, sensor_scene
from support.rig import Rig

WINDOW = 5


def accuracy(real, virtual, held_out):
    """Of a random forest on pairs of examples, in per cent. 50 is a guess."""
    rows, labels, test = (
        np.vstack([real, virtual]),
        np.repeat([0, 1], len(real)),
        np.tile(held_out, 2),
    )
    forest = RandomForestClassifier(200, min_samples_leaf=5, random_state=0)
    return 100 * forest.fit(rows[~test], labels[~test]).score(rows[test], labels[test])


def features(windows):
    """Roughness, distance from the millimetre grid, and drop-outs, of rows with NaN for those."""
    found, places = [], np.arange(windows.shape[1])
    for row in windows:
        known = np.isfinite(row)
        left = (
            row[known] - np.polyval(np.polyfit(places[known], row[known], 1), places[known])
            if known.sum() > 2
            else [-1]
        )
        off = np.abs(row[known] * 1000 - np.rint(row[known] * 1000)).max(initial=0) > 0.01
        found.append([np.std(left), np.max(left), off, *known])
    return np.array(found, float)


def car(folder):
    """The real car's beams are taken out of each scan, so `match` learns from the room alone."""
    bag = DATA / "laser" / "rplidar_mocap.bag"
    with BagReader(bag) as reader:
        topics = "/scan", "/ego_pose", "/red_pose"
        records = [
            (c.topic, t / 1e9, decode(bytes(d), c.msgtype))
            for c, t, d in reader.messages()
            if c.topic in topics
        ]
    real = {stamp_of(m): copy.deepcopy(m) for topic, _, m in records if topic == "/scan"}

    def twin(bag, match, margin=0.0):
        laser = {"type": "laser", "input": "scan", "output": "mr/scan", "match": match}
        ego = {"reality": "real", "behaviours": [{"type": "position", "input": "ego_pose"}]}
        ego["children"] = {"laser": {"pose": {"xyz": [-0.12, 0, 0]}, "behaviours": [laser]}}
        shape = {"box": [0.42 + margin, 0.19 + margin, 0.3], "pose": {"xyz": [0.09, 0, 0]}}
        red = {"shape": shape, "behaviours": [{"type": "position", "input": "red_pose"}]}
        given = {"world": {"frame": "map", "ground": False}, "entities": {"ego": ego, "red": red}}
        return {
            stamp_of(r.message): r.message
            for r in mr_sim.augment(given, bag)
            if r.topic == "/mr/scan"
        }

    for stamp, covered in twin(bag, False, 0.2).items():
        (message,) = (m for topic, _, m in records if topic == "/scan" and stamp_of(m) == stamp)
        message.ranges = np.where(
            covered.ranges == real[stamp].ranges, message.ranges, np.inf
        ).astype("f4")
    emptied = {stamp_of(m): m.ranges for topic, _, m in records if topic == "/scan"}
    bag = write_bag(folder / "without_car", records)
    streams = {"real": real, "plain": twin(bag, False), "matched": twin(bag, True)}
    rows, held_out = {name: [] for name in streams}, []
    for number, (stamp, plain) in enumerate(streams["plain"].items()):
        ideal = np.where(plain.ranges != emptied[stamp], plain.ranges, np.nan)
        inside = sliding_window_view(np.isfinite(ideal), WINDOW + 4).all(axis=1)
        with np.errstate(invalid="ignore"):
            apart = np.isfinite(real[stamp].ranges) & (np.abs(real[stamp].ranges - ideal) > 0.1)
        starts = np.flatnonzero(inside & ~sliding_window_view(apart, WINDOW + 4).any(axis=1)) + 2
        held_out += [number // 10 % 2 == 1] * len(starts)
        for name, scans in streams.items():
            ranges, lit = (
                sliding_window_view(a, WINDOW)[starts]
                for a in (scans[stamp].ranges, scans[stamp].intensities)
            )
            rows[name] += (
                list(np.c_[features(ranges.astype(float)), lit.mean(axis=1)]) if len(starts) else []
            )
    return {
        name: accuracy(rows["real"], rows[name], held_out) for name in ("plain", "matched")
    }, len(held_out)


def wall():
    """A virtual wall in place of a part of a real one, from which `match` so learns nothing."""
    messages = recorded(DATA / "camera" / "realsense_depth.bag")
    info, depth = (
        messages[f"/device_0/sensor_0/Depth_0/{t}"] for t in ("info/camera_info", "image/data")
    )
    real, part, (fx, _, cx, _, fy, cy) = array(depth, "u2"), np.s_[20:240, 40:220], info.k[:6]
    y, x = np.mgrid[part].reshape(2, -1)
    rays = np.c_[(x - cx) / fx, (y - cy) / fy, np.ones(len(x))][real[part].ravel() > 0]
    plane = np.linalg.lstsq(rays, 1000 / real[part][real[part] > 0], rcond=None)[0]
    normal = plane / np.linalg.norm(plane)
    body = block(normal / np.linalg.norm(plane), (9, 9, 1e-4))
    body["pose"]["rpy"] = [
        0.0,
        float(np.arccos(normal[2])),
        float(np.arctan2(normal[1], normal[0])),
    ]
    emptied, pictures = real.copy(), {"real": real}
    emptied[part] = 0
    for name in ("plain", "matched"):
        lens = {"fx": float(fx), "fy": float(fy), "cx": float(cx), "cy": float(cy)}
        sensor = {
            "type": "depth",
            "input": "in",
            "output": "out",
            "lens": lens,
            "match": name == "matched",
        }
        rig = Rig(sensor_scene(sensor, wall=body))
        rig.send("/in", image(emptied, "16UC1"))
        pictures[name] = array(rig.last("/out"), "u2")
    levels, rows = np.unique(real), {}
    for name, picture in pictures.items():
        patches = sliding_window_view(picture[part], (WINDOW, WINDOW))[::WINDOW, ::WINDOW].reshape(
            -1, WINDOW, WINDOW
        )
        metres = np.where(patches > 0, patches / 1000, np.nan)
        rows[name] = np.c_[
            features(metres[:, 2]),
            features(metres[:, :, 2]),
            np.isin(patches, levels).mean(axis=(1, 2)),
        ]
    held_out = np.arange(len(rows["real"])) > len(rows["real"]) / 2
    return {
        name: accuracy(rows["real"], rows[name], held_out) for name in ("plain", "matched")
    }, len(held_out)


def cost():
    ranges = (9 + np.random.default_rng(0).normal(0, 0.01, 1081)).round(3)
    message, runners = (
        scan(1, ranges, angle_min=-2.356, angle_increment=0.00436, intensities=np.full(1081, 90.0)),
        {},
    )
    for match in (False, True):
        data = scene("odom", "odom", (0, 8), bodies=50)
        (robot,) = (entity for entity in data["entities"].values() if "children" in entity)
        next(iter(robot["children"].values()))["behaviours"][0]["match"] = match
        rig = Rig(data)
        rig.send("/odom", odom(1))
        runners[match] = lambda rig=rig: (rig.send("/scan", copy.copy(message)), rig.sent.clear())
    return race(runners)


def run():
    with tempfile.TemporaryDirectory() as folder:
        cases = (
            {"the RPLidar's car": car(Path(folder)), "the D435's wall": wall()}
            if DATA.is_dir()
            else {}
        )
    for name, (right, count) in cases.items():
        detail = f"{right['plain']:.1f}% without match; {count} pairs"
        yield Result(
            f"a classifier is right about {name}", right["matched"], "%", detail, at_most=60
        )
    seconds = cost()
    detail = f"{1e6 * seconds[True]:.0f} µs against {1e6 * seconds[False]:.0f} µs"
    yield Result(
        "a matched scan over a plain one", seconds[True] / seconds[False], "x", detail, at_most=2
    )

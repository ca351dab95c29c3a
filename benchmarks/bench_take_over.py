"""Take-overs of real recordings: the twin's scans, its motion, and its speed.

MR_SIM_LASER_BAGS may name further bags, with colons between them. Each has /scan, /odom and tf.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from harness import DATA, Result

sys.path.append(str(Path(__file__).parents[1] / "test"))

import mr_sim
from mr_sim_bridge.bags import BagReader
from mr_sim_core.scene.files import shipped
from support.take_overs import SCENES, miss_after, robot_scene, scan_errors


def length(bag):
    with BagReader(bag) as reader:
        return (reader.end - reader.start) / 1e9


def scans(bag, scene):
    with tempfile.TemporaryDirectory() as folder:
        errors, walls = scan_errors(
            scene, bag, Path(folder), length(bag) * np.array([0.2, 0.4, 0.6, 0.8])
        )
    met = errors[np.isfinite(errors)]
    detail = f"{len(errors):,} beams, {(errors <= 0.03).mean():.0%} of all within 3 cm"
    yield Result(f"{bag.name}: median error", 100 * np.median(met), "cm", detail, at_most=3)
    share, detail = 100 * len(met) / len(errors), f"{walls:.0%} before drop-outs"
    yield Result(f"{bag.name}: beams returned", share, "%", detail, at_least=85)


def motion(bag, scene, output, at_most=None):
    times = np.linspace(5, length(bag) - 6, 10)
    misses = 100 * np.array([miss_after(scene, bag, output, at) for at in times])
    name, detail = f"{bag.name}: from the recorded pose after 5 s", f"worst {misses.max():.1f} cm"
    return Result(name, np.median(misses), "cm", detail, at_most=at_most)


def speed(output):
    """The second run finds the twin made, as those of a batch do."""
    scene, bag = shipped("config", "scenes", "take_over.yaml"), DATA / "laser" / "pioneer_sick"
    for name in ("a take-over, with making its twin", "the same again"):
        start = time.perf_counter()
        summary = mr_sim.replay(scene, bag, output, take_over=6, duration=60, force=True)
        assert summary.ok, summary
        yield Result(name, 60 / (time.perf_counter() - start), "x", "of real time", at_least=10)


def run():
    if not DATA.is_dir():
        print("  The real recordings are not in ../shared/data.")
        return
    more = [Path(name) for name in os.environ.get("MR_SIM_LASER_BAGS", "").split(":") if name]
    for name, scene in SCENES.items():
        yield from scans(DATA / "laser" / name, scene)
    for bag in more:
        yield from scans(bag, robot_scene())
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "run")
        yield motion(DATA / "laser" / "hokuyo.bag", SCENES["hokuyo.bag"], output, at_most=5)
        for bag in more:
            with BagReader(bag) as reader:
                commanded = any(channel.topic == "/cmd_vel" for channel in reader.channels)
            if commanded:
                yield motion(bag, robot_scene(), output)
        yield from speed(output)

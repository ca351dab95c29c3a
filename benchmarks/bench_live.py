"""The live graph: a scan's round trip beside a bare rclpy relay's."""

import queue
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bench_replay import scene
from harness import Result

sys.path.append(str(Path(__file__).parents[1] / "test"))

from mr_sim_bridge.codec import decode, encode
from support.build import odom, save, scan
from support.driver import ODOM, SCAN
from support.live import Ros

BEAMS = np.full(1081, 9.0)


def connect(ros):
    """Starts the graph and the relay, and gives what ``round_trips`` needs."""
    ros.run(save(ros.folder, scene("odom", "odom", (1, 0), bodies=50)))
    ros.spawn(sys.executable, Path(__file__).with_name("bare_relay.py"), SCAN)
    heard, poses, ways = queue.Queue(), ros.publisher("/odom", ODOM, subscribers=1), {}
    for name, there, back in (("ours", "/scan", "/mr/scan"), ("bare", "/bare/in", "/bare/out")):
        ros.listen(back, SCAN, lambda raw: heard.put((time.perf_counter(), raw)))
        ways[name] = ros.publisher(there, SCAN, subscribers=1)
    ros.wait_active("/mr/robot/laser")
    return heard, poses, ways


def round_trips(heard, poses, ways, count=300):
    """Seconds for each scan at 40 Hz, through the graph and through the relay by turns."""
    trips = {name: [] for name in ways}
    for number in range(40 + count):
        for name, publisher in ways.items():
            poses.send(odom(now := time.time(), number / 1000))
            raw = bytes(encode(scan(now, BEAMS, angle_min=-2.356, angle_increment=0.004363)))
            time.sleep(0.011)
            start = time.perf_counter()
            publisher.send(raw)
            try:
                end, answer = heard.get(timeout=0.5)
            except queue.Empty:
                assert number < 40, f"{name} lost a scan"
            if number >= 40:
                assert (decode(answer, SCAN).ranges != BEAMS).any() == (name == "ours")
                trips[name].append(end - start)
    return trips


def timed(*words):
    start = time.perf_counter()
    subprocess.run([sys.executable, *words], check=True, capture_output=True)
    return time.perf_counter() - start


def in_new_graph(measure, *arguments, first=False):
    """``first`` gives it an empty cache, as after an install."""
    with tempfile.TemporaryDirectory() as folder, Ros(folder) as ros:
        ros.environment |= {"XDG_CACHE_HOME": folder} if first else {}
        return measure(ros, *arguments)


def run():
    trips = in_new_graph(lambda ros: round_trips(*connect(ros)))
    ours, bare = (1e3 * np.percentile(trips[name], [50, 99]) for name in ("ours", "bare"))
    detail = f"p50 {ours[0]:.2f} ms, relay {bare[0]:.2f}; p99 {ours[1]:.2f}, relay {bare[1]:.2f}"
    yield Result(
        "1,081 beams among 50 bodies, to a bare relay", ours[0] / bare[0], "x", detail, at_most=1.6
    )
    usage, python = (
        statistics.median(timed(*words) for _ in range(5))
        for words in (("-m", "mr_sim", "--help"), ("-c", ""))
    )
    yield Result("--help", usage, "s", f"an empty Python: {python:.2f} s", at_most=0.5)

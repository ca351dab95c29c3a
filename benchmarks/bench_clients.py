"""A plain rclpy node in lockstep, with a 10 Hz laser, beside a controller that needs no DDS."""

import statistics
import time
from collections.abc import Iterator

import numpy as np

import mr_sim
from harness import Result
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import load_scene

RUNS, SECONDS = 20, 10


class Stopper:
    """The node's logic as a controller."""

    subscribes = {"mr/scan": "sensor_msgs/msg/LaserScan"}
    publishes = {"mr/cmd_vel": "geometry_msgs/msg/Twist"}

    def receive(self, topic: str, scan) -> dict:
        angles = scan.angle_min + np.arange(len(scan.ranges)) * scan.angle_increment
        near = scan.ranges < 0.8
        blocked = (np.abs(scan.ranges[near] * np.sin(angles[near])) < 0.3).any()
        return {"mr/cmd_vel": {"linear": {"x": 0.0 if blocked else 0.5}}}


def _timed(scene) -> tuple[float, float, mr_sim.Summary]:
    """The seconds of the run itself, and those of starting and ending it."""
    began = time.perf_counter()
    with mr_sim.Simulation(scene) as simulation:
        ready = time.perf_counter()
        simulation.run(SECONDS)
        running = time.perf_counter() - ready
        summary = simulation.summary()
    return running, time.perf_counter() - began - running, summary


def run() -> Iterator[Result]:
    scene = load_scene(shipped("config", "scenes", "stopper.yaml"))
    peer = scene.document.data | {"clients": {"it": {"controller": "bench_clients:Stopper"}}}
    _timed(peer)
    pairs = [(_timed(scene), _timed(peer)) for _ in range(RUNS)]
    summaries = [summary for (_, _, summary), _ in pairs]
    assert all(summary.ok and summary.repeatable for summary in summaries)
    paths = {tuple(summary.paths["robot"]) for summary in summaries}
    yield Result(f"different paths in {RUNS} runs", len(paths), "", at_most=1)
    same = all(ours[2].paths == theirs[2].paths for ours, theirs in pairs)
    yield Result("the path is the controller's", same, "", at_least=1)
    node, controller = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
    detail = f"{node / controller:.1f} of the controller's time"
    yield Result("rclpy node: real time", SECONDS / node, "x", detail, at_least=10)
    yield Result("starting and ending it", statistics.median(pair[0][1] for pair in pairs), "s")

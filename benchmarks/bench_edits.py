"""The running world: an edit's way to a sensor, many clients, leaks, and soccer's cameras."""

import queue
import sys
import time

import numpy as np
import psutil
import trimesh

import mr_sim
from bench_live import in_new_graph
from bench_replay import scene
from harness import DATA, Result
from mr_sim_bridge.codec import decode
from mr_sim_core.scene.files import shipped
from support.build import odom, save, scan
from support.driver import ODOM, SCAN, Driver
from support.editors import churn, edit_together
from support.guard import guard_scene, numbers
from support.live_base import LiveBase

IMAGE = "sensor_msgs/msg/Image"


def crowded(bodies=50):
    """Posts and a wall, with the world in another process than the laser."""
    data = scene("odom", "odom", (0, 140), bodies=bodies)
    data["entities"]["wall"] = {"shape": {"box": [1, 9, 9]}, "pose": {"xyz": [5.5, 0, 0]}}
    data["world"]["process"] = "far"
    return data


def delays(ros, bodies=50):
    """Seconds from calling ``set`` until a scan shows it, scanning as fast as it answers."""
    ros.run(save(ros.folder, crowded(bodies)))
    Driver(ros).until_range(4.0)
    heard, poses, scans = (
        queue.Queue(),
        ros.publisher("/odom", ODOM, subscribers=2),
        ros.publisher("/scan", SCAN, subscribers=1),
    )
    ros.listen("/mr/scan", SCAN, heard.put)
    ros.until(lambda: not heard.empty(), lambda: scans.send(scan(time.time())))
    found = {"pose": [], "shape": []}
    with mr_sim.connect() as world:
        world.get("wall")  # The first request waits for discovery.
        for number in range(600):
            kind, change = ("pose", "shape")[number >= 300], 1 + number % 2
            path, value = (
                ("wall.pose.xyz.0", 5.5 + change)
                if kind == "pose"
                else ("wall.shape.box.0", 1 + 2 * change)
            )
            expected = 5 + change if kind == "pose" else 7 - change
            time.sleep(0.02)
            start, seen = time.perf_counter(), None
            world.set(path, value)
            while seen != expected:
                poses.send(odom(now := time.time()))
                scans.send(scan(now))
                seen = decode(heard.get(timeout=5), SCAN).ranges[0]
            found[kind].append(time.perf_counter() - start)
    return found


def delays_among_many(ros):
    return delays(ros, 5000)


def heavy_edits(ros):
    """The longest gap in 40 Hz scans, the guard's stops, and the seconds that each edit took.

    A map, a fine mesh and 500 bodies are added 100 m from a robot that drives meanwhile.
    """
    trimesh.creation.icosphere(7).export(ros.folder / "fine.stl")  # 327,680 triangles
    laser = {"pose": {}, "behaviours": [{"type": "laser", "input": "scan", "output": "mr/scan"}]}
    far, willow = {"pose": {"xyz": [0, 100, 0]}}, next((DATA / "maps").glob("*.yaml"))
    box = {"shape": {"box": [0.3, 0.3, 0.3]}}
    edits = [
        {"willow": far | {"shape": {"map": {"file": str(willow), "threshold": 0.2}}}},
        {"fine": far | {"shape": {"mesh": "fine.stl"}}},
        {f"box_{n}": box | {"pose": {"xyz": [n % 25, -100 - n // 25, 0]}} for n in range(500)},
    ]
    heard, seconds = [], []
    ros.listen("/mr/scan", SCAN, lambda raw: heard.append(time.perf_counter()))
    with LiveBase(ros, scan_rate=40) as robot, mr_sim.connect(timeout=120) as world:
        ros.run(save(ros.folder, guard_scene(robot={"children": {"laser": laser}})))
        robot.connect()
        robot.until_moving(-0.2)
        world.get("wall")
        time.sleep(1)
        heard.clear()
        robot.commands.clear()
        for edit in edits:
            start = time.perf_counter()
            world.call("add", edit)
            seconds.append(time.perf_counter() - start)
            time.sleep(1)
        stops = sum(numbers(command) == (0, 0, 0) for command in robot.commands)
        return float(np.diff([*heard, time.perf_counter()]).max()), stops, seconds


def many_clients(ros):
    ros.run(save(ros.folder, crowded()))
    start = time.perf_counter()
    lost, torn = edit_together(ros, clients=8, edits=1250)
    return lost, torn, time.perf_counter() - start


def leaks(ros):
    graph = ros.run(save(ros.folder, scene("odom", "odom", (0, 40), bodies=5)))
    with mr_sim.connect(timeout=30) as world:
        left = churn(ros, world, 100)
        before = psutil.Process(graph.pid).memory_info().rss
        left += churn(ros, world, 1000)
        return left, before / 1e6, psutil.Process(graph.pid).memory_info().rss / 1e6


def camera_rates(ros):
    """Frames a second from each of soccer's cameras, while its three clients play."""
    ros.run(shipped("config", "scenes", "soccer.yaml"), "--stand-in")
    frames = {name: [] for name in ("red", "green", "blue")}
    for name, times in frames.items():
        ros.listen(
            f"/stand_in/mr/{name}/image", IMAGE, lambda raw, t=times: t.append(time.perf_counter())
        )
    ros.until(lambda: all(len(times) > 390 for times in frames.values()))
    return [300 / (times[390] - times[90]) for times in frames.values()]


def run():
    rates = in_new_graph(camera_rates)
    yield Result(
        "the slowest of soccer's three cameras",
        round(min(rates), 1),
        "Hz",
        "the paper's ran at 6.2 Hz",
        at_least=30,
    )
    few, many = in_new_graph(delays), in_new_graph(delays_among_many)
    cases = {"a pose": few["pose"], "a shape": few["shape"], "a shape among 5,000": many["shape"]}
    for kind, taken in cases.items():
        median, worst = 1e3 * np.percentile(taken, [50, 99])
        name = f"an edit of {kind} reaches a laser, p99"
        yield Result(name, worst, "ms", f"p50 {median:.1f} ms", at_most=20)
    ratio = np.median(many["shape"]) / np.median(few["shape"])
    yield Result("a shape edit among 5,000 bodies, over among 50", ratio, "x", at_most=2)
    if DATA.is_dir():
        gap, stops, seconds = in_new_graph(heavy_edits)
        took = "the edits took " + ", ".join(f"{each:.2f} s" for each in seconds)
        yield Result(
            "longest gap in 40 Hz scans in heavy edits", gap * 1e3, "ms", took, at_most=100
        )
        yield Result("the guard's stops meanwhile", stops, "", at_most=0)
    lost, torn, seconds = in_new_graph(many_clients)
    yield Result(
        "of 10,000 edits by 8 clients, lost or seen in part",
        lost + torn,
        "",
        f"{seconds:.0f} s",
        at_most=0,
    )
    left, before, after = in_new_graph(leaks)
    yield Result("nodes and bodies left by 1,000 adds and removes", left, "", at_most=0)
    yield Result(
        "memory after them",
        after / before,
        "x",
        f"{before:.0f} MB, then {after:.0f} MB",
        at_most=1.03,
    )


if __name__ == "__main__":
    print(in_new_graph(globals()[sys.argv[1]]))

"""Lockstep speed: one laser robot in the Willow map, beside IR-SIM, and a crowd among robots."""

import importlib.util
import math
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

import mr_sim
from harness import DATA, Result
from mr_sim_core.scene.formats.nav2 import read_map
from mr_sim_core.scene.tree import load_scene

WILLOW = DATA / "maps" / "willow-2010-02-18-0.10.yaml"
START, SPEED, TURN = (20.3, 37.4, 0.0), 0.5, 0.5  # a circle in one of its rooms
GREY = 0.2  # Most of its walls are grey: its own threshold would keep one cell in twenty.
ROUNDS = 5


class Circler:
    """Answers each scan with the same command, as the peer's loop does."""

    subscribes = {"scan": "sensor_msgs/msg/LaserScan"}
    publishes = {"cmd_vel": "geometry_msgs/msg/Twist"}

    def receive(self, topic, message):
        return {"cmd_vel": {"linear": {"x": SPEED}, "angular": {"z": TURN}}}


def robots(places):
    """Pioneers with 361 beams at 10 Hz, and a client for each."""
    entities, clients = {}, {}
    for number, (x, y) in enumerate(places):
        name = f"robot_{number}"
        entities[name] = {
            "prefab": "pioneer_3dx",
            "with": {"topics": f"{name}/"},
            "pose": {"xyz": [x, y, 0]},
        }
        remap = {topic: f"{name}/{topic}" for topic in ("scan", "cmd_vel")}
        clients[name] = {"controller": f"{__file__}:Circler", "remap": remap}
    return {"entities": entities, "clients": clients}


def willow(rate=None):
    """With a ``rate``, the world and the odometry run at that, in place of 100 and 50 Hz."""
    scene = robots([START[:2]])
    scene["entities"]["walls"] = {"shape": {"map": {"file": str(WILLOW), "threshold": GREY}}}
    if rate:
        scene["world"] = {"rate": rate}
        scene["entities"]["robot_0"]["behaviours"] = [{"type": "drive", "rate": rate}]
    return load_scene(scene)


def crowd():
    """In a hall of 20 x 20 m."""
    scene = robots([(2 + 4 * (n % 5), 5 + 8 * (n // 5)) for n in range(10)])
    scene["entities"]["people"] = {
        "behaviours": [{"type": "crowd", "area": [[0.5, 0.5], [19.5, 19.5]]}],
        "children": {"person": {"prefab": "person", "repeat": 50}},
    }
    for side, (x, y) in enumerate([(10, 0), (20, 10), (10, 20), (0, 10)]):
        pose = {"xyz": [x, y, 0], "rpy": [0, 0, side * math.pi / 2]}
        scene["entities"][f"wall_{side}"] = {"prefab": "wall", "with": {"length": 20}, "pose": pose}
    return load_scene(scene)


def ours(scene, seconds, folder=None):
    def go():
        summary = mr_sim.simulate(scene, seconds, folder and folder / "bag", force=True)
        assert summary.ok, summary
        return seconds

    return go


def peer(folder):
    """IR-SIM without its plots, with the same walls, robot, laser and command, at its 10 Hz."""
    import irsim

    grid = read_map(WILLOW, GREY)
    Image.fromarray(np.where(grid.occupied[::-1], 0, 255).astype(np.uint8)).save(folder / "map.png")
    height, width = (cells * grid.resolution for cells in grid.occupied.shape)
    laser = {"name": "lidar2d", "range_max": 8.0, "angle_range": math.pi, "number": 361}
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "rectangle", "length": 0.445, "width": 0.38},
        "state": list(START),
        "sensors": [laser | {"offset": [0.15, 0, 0]}],
    }
    world = {"height": height, "width": width, "obstacle_map": str(folder / "map.png")}
    (folder / "peer.yaml").write_text(yaml.safe_dump({"world": world, "robot": [robot]}))
    return irsim.make(str(folder / "peer.yaml"), headless=True, log_level="ERROR")


def disagreement(env):
    """The median metres between the two simulators' first scans, over the beams that return."""
    made = []
    mr_sim.simulate(willow(), 0.05, on_message=made.append)
    mine = next(record.message.ranges for record in made if record.topic.endswith("scan"))
    env.step(np.zeros((2, 1)))
    theirs = np.asarray(env.get_lidar_scan()["ranges"])
    return float(np.median(abs(mine - theirs)[np.isfinite(mine) | (theirs < 7.99)]))


def speeds(runners):
    """Simulated seconds for each real one. The runners take turns, after one turn to warm up."""
    found = {name: [] for name in runners}
    for _ in range(ROUNDS + 1):
        for name, go in runners.items():
            start = time.perf_counter()
            found[name].append(go() / (time.perf_counter() - start))
    return {name: statistics.median(values[1:]) for name, values in found.items()}


def in_willow(folder):
    runners = {
        "bag": ours(willow(), 60, folder),
        "default": ours(willow(), 60),
        "10 Hz": ours(willow(10), 120, folder),
    }
    if env := importlib.util.find_spec("irsim") and peer(folder):
        apart, command = disagreement(env), np.array([[SPEED], [TURN]])
        runners["peer"] = lambda: len([env.step(command) for _ in range(100)]) * env.step_time
    speed = speeds(runners)
    detail = f"world at 100 Hz, odometry at 50 Hz; {speed['default']:.0f}x without the bag"
    yield Result("Willow, one laser robot, into a bag", speed["bag"], "x", detail, at_least=100)
    yield Result("Willow, all at 10 Hz, into a bag", speed["10 Hz"], "x", at_least=100)
    if env:
        assert not env.robot.collision
        detail = f"IR-SIM {speed['peer']:.1f}x real time; scans differ by {apart * 1000:.1f} mm"
        yield Result(
            "Willow at 10 Hz: speed / IR-SIM's", speed["10 Hz"] / speed["peer"], "x", detail
        )


def run():
    with tempfile.TemporaryDirectory() as name:
        if WILLOW.exists():
            yield from in_willow(Path(name))
        speed = speeds({"crowd": ours(crowd(), 4, Path(name))})["crowd"]
        yield Result(
            "50 people and 10 laser robots, into a bag", speed, "x", "real time", at_least=1
        )

"""How fast each kind of vehicle simulates with a laser, as it circles a room in a gusty wind."""

from collections.abc import Iterator
from functools import partial

from harness import Result, race
from mr_sim_bridge.offline.lockstep import Lockstep
from mr_sim_core.scene.tree import load_scene

KINDS = ("differential", "skid_steer", "omnidirectional", "aircraft", "boat")
NAVIGATION = [
    {"type": "gps", "output": "fix", "noise": 0.5, "drift": 1},
    {"type": "imu", "output": "imu", "gyro_noise": 0.01, "accel_noise": 0.1},
    {"type": "compass", "output": "mag", "noise": 1e-7},
]


class Circler:
    subscribes: dict[str, str] = {}
    publishes = {"cmd_vel": "geometry_msgs/msg/Twist"}
    rate = 10

    def tick(self, seconds: float) -> dict:
        return {"cmd_vel": {"linear": {"x": 0.5}, "angular": {"z": 0.4}}}


def _lockstep(kind: str, sensors: list[dict]) -> Lockstep:
    drive = {"type": "drive", "kind": kind, "input": "cmd_vel", "output": "odom"}
    laser = {"type": "laser", "output": "scan", "model": "sick_lms200"}
    walls = [{"box": [0.1, 12, 2], "pose": {"xyz": [x, 0, 1]}} for x in (-6, 6)]
    walls += [{"box": [12, 0.1, 2], "pose": {"xyz": [0, y, 1]}} for y in (-6, 6)]
    robot = {"shape": {"box": [0.5, 0.4, 0.3]}, "pose": {"xyz": [0, 0, 0.5]}}
    scene = {
        "world": {"geo": {"latitude": 60, "longitude": 25}},
        "entities": {
            "robot": robot | {"behaviours": [drive, laser, *sensors]},
            "room": {"shape": walls},
            "air": {"behaviours": [{"type": "wind", "gust": 1}]},
        },
        "clients": {"circler": {"controller": "bench_vehicles:Circler"}},
    }
    return Lockstep(load_scene(scene), {"circler": Circler()}, lambda sent: None)


def _one_second(lockstep: Lockstep) -> None:
    for _ in lockstep.run(1.0):
        pass


def run() -> Iterator[Result]:
    runs = {kind: _lockstep(kind, []) for kind in KINDS}
    runs["skid_steer with gps, imu and compass"] = _lockstep("skid_steer", NAVIGATION)
    times = race({name: partial(_one_second, lockstep) for name, lockstep in runs.items()})
    for name, seconds in times.items():
        detail = f"{seconds / times['differential']:.2f} of differential's time"
        target = 100 if name in KINDS else None
        yield Result(f"laser robot, {name}: real time", 1 / seconds, "x", detail, at_least=target)

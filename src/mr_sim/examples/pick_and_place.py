"""A stand-in gantry picks up a virtual cube by actions, is stopped at a wall, and goes over it."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from mr_sim.examples._demo import Verdict
from mr_sim.examples._drawing import PATH, VIRTUAL, VIRTUAL_BODY, picture
from mr_sim_bridge.offline.lockstep import Lockstep
from mr_sim_core.api.actions import ENDINGS, REPLIES, REQUESTS, ActionEvent
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import load_scene

FILES = ("pick_and_place.png",)
_ARM, _HAND = "arm_controller/mr/follow_joint_trajectory", "gripper_controller/mr/gripper_cmd"
_PLACE, _DOWN, _LOW, _HIGH = 0.6, -0.435, -0.35, -0.1  # the x of the place, and the z joint's stops
_LIMIT = 20.0  # seconds


def _move(x: float, z: float, seconds: int = 1) -> tuple[str, dict[str, Any]]:
    point = {"positions": [x, 0.0, z], "velocities": [0.0] * 3, "time_from_start": {"sec": seconds}}
    return _ARM, {"trajectory": {"joint_names": ["x", "y", "z"], "points": [point]}}


def _grip(position: float) -> tuple[str, dict[str, Any]]:
    return _HAND, {"command": {"position": position}}


_STEPS = {
    "reach down": _move(0.0, _DOWN),
    "grip": _grip(0.0),
    "lift a little": _move(0.0, _LOW),
    "go straight across": _move(_PLACE, _LOW, 2),
    "lift higher": _move(0.2, _HIGH),
    "go over": _move(_PLACE, _HIGH),
    "set down": _move(_PLACE, _DOWN),
    "let go": _grip(0.04),
    "leave": _move(_PLACE, _HIGH),
}


class Picker:
    """Sends each goal once the one before has ended."""

    subscribes = {action + REPLIES: "std_msgs/msg/String" for action in (_ARM, _HAND)}
    publishes = {action + REQUESTS: "std_msgs/msg/String" for action in (_ARM, _HAND)}
    rate = 5

    def __init__(self) -> None:
        self.endings: dict[str, ActionEvent | None] = {}

    def receive(self, topic: str, message: Any) -> None:
        if (event := ActionEvent.of(message)).kind in (*ENDINGS, "rejected"):
            self.endings[event.goal] = event

    def tick(self, seconds: float) -> dict[str, Any]:
        name = next((name for name in _STEPS if name not in self.endings), None)
        if seconds < 0.5 or name is None or not all(self.endings.values()):
            return {}
        (action, goal), self.endings[name] = _STEPS[name], None
        return {action + REQUESTS: {"data": ActionEvent(name, "goal", goal).message().data}}


def run(folder: Path, seed: int | None) -> Verdict:
    scene, picker = load_scene(shipped("config", "scenes", "pick_and_place.yaml")), Picker()
    lockstep = Lockstep(
        scene.with_seed(seed), {"picker": picker}, lambda sent: None, lambda topic: False
    )
    places, stopped = [], (0.0, 0.0)
    for _ in lockstep.run(_LIMIT):
        x, _, z, *_ = lockstep.execute("poses")["cube"]
        places.append((x, z))
        stopped = stopped if "lift higher" in picker.endings else (x, z)
        if picker.endings.get("leave"):
            break
    with picture(folder / FILES[0], "A stand-in gantry carries a virtual cube", (8, 4.8), "A") as (
        axes,
    ):
        wall = scene["wall"]
        (x, _, z), (across, _, up) = wall.pose.xyz, wall.solids[0].half
        axes.add_patch(
            Rectangle(
                (x - across, z - up), 2 * across, 2 * up, color=VIRTUAL_BODY, label="virtual wall"
            )
        )
        axes.plot(*np.transpose(places), color=PATH, label="the cube's centre")
        axes.plot(*stopped, "o", ms=9, color=VIRTUAL)
        axes.annotate(
            "a goal is aborted", stopped, (4, -18), textcoords="offset points", ha="right"
        )
        axes.set(aspect="equal", xlabel="x (m)", ylabel="z (m)", ylim=(0, 0.42))
    ended = {name: event for name, event in picker.endings.items() if event}
    lines = [f"{name}: {event.kind}{_detail(event.data or {})}" for name, event in ended.items()]
    miss = abs(places[-1][0] - _PLACE)
    aborted = [name for name, event in ended.items() if event.kind != "succeeded"]
    lines.append(f"The cube rests {1000 * miss:.1f} mm from its place.")
    return Verdict(
        len(ended) == len(_STEPS) and aborted == ["go straight across"] and miss < 0.005, lines
    )


def _detail(result: dict[str, Any]) -> str:
    if result.get("stalled"):
        return f", stalled with the jaws {2000 * result['position']:.1f} mm apart"
    return f". {result['error_string']}" if result.get("error_code") else ""

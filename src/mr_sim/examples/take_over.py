"""A virtual person stands on a real robot's recorded path, and an avoider takes over before her."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mr_sim._offline import read_topic, replay
from mr_sim.clients.steering import planar_pose, scan_points
from mr_sim.examples._demo import Verdict
from mr_sim.examples._drawing import PATH, REAL, VIRTUAL, draw_bodies, picture
from mr_sim_core.errors import InputError
from mr_sim_core.messages import SECOND, stamp_of
from mr_sim_core.names import Names
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.portable import portable
from mr_sim_core.scene.tree import Scene, load_scene
from mr_sim_core.scene.yaml_text import dump
from mr_sim_core.tables.trajectory import travelled

HOW = "on a real recording, without ROS"
FILES, _BAGS = ("take_over.png",), ("recorded", "taken_over")
TAKES_BAG = True
RECORDING = Path("..", "shared", "data", "laser", "pioneer_sick")  # from the checkout
_TAKE_OVER, _PERSON, _GOAL = 2.5, 5.0, 8.0  # metres along the recorded path
_SECONDS = 20.0  # that the avoider has
_LASER = -0.04  # metres ahead of the robot's origin


def run(
    folder: Path, seed: int | None, bag: Path | None = None, console: str | None = None
) -> Verdict:
    usual = shipped("config").parent / RECORDING
    if bag is None and not usual.exists():
        raise InputError(
            "This demo needs a recording, and none is shipped. Give --bag one with /scan and /odom "
            f"in which a robot drives {_GOAL:g} m."
        )
    path = _path(bag := bag or usual)
    at, person, goal = (_along(path, metres) for metres in (_TAKE_OVER, _PERSON, _GOAL))
    changes = [f"anna.pose.xyz={[*person[1:3], 0]}", f"clients.avoider.params.goal={goal[1:3]}"]
    given = load_scene(shipped("config", "scenes", "take_over.yaml"))
    scene = Scene(given.document.overridden(changes)).with_seed(seed)
    duration, outputs = at[0] + _SECONDS, [folder / name for name in _BAGS]
    recorded = replay(scene, bag, outputs[0], duration=goal[0], force=True)
    taken = replay(scene, bag, outputs[1], duration=duration, take_over=at[0], force=True)
    driven = _path(outputs[1])
    _draw(folder / FILES[0], scene, outputs[1], path[path[:, 0] <= goal[0]], driven, at[0])
    if console is not None:
        _show(outputs[1], scene, console)
    short = math.dist(driven[-1, 1:3], goal[1:3])
    lines = [
        f"As recorded: {recorded.expectations[1]}.",
        f"Taken over: {taken.expectations[1]}.",
        f"The twin ended {short:.2f} m from its goal.",
        *(f"{note[0].upper()}{note[1:]}." for note in taken.notes),
    ]
    return Verdict(taken.ok and not recorded.expectations[0].passed and short < 0.3, lines)


def _show(run: Path, scene: Scene, address: str) -> None:
    from mr_sim.console.opening import show_recorded

    with TemporaryDirectory() as scratch:
        file = Path(scratch, "scene.yaml")
        file.write_text(dump(portable(scene, scene.document.data)))
        print("The console shows the run as a recording. Ctrl-C ends it.", flush=True)
        show_recorded(run, file, Names(), address)


def _path(bag: Path) -> np.ndarray:
    """Rows of seconds, x, y and yaw."""
    poses = read_topic(bag, "odom")
    return np.array([((stamp_of(m) - stamp_of(poses[0])) / SECOND, *planar_pose(m)) for m in poses])


def _along(path: np.ndarray, metres: float) -> list[float]:
    gone = travelled(path[:, 1:3])
    if gone[-1] < metres:
        raise InputError(f"This demo needs a robot that drives {_GOAL:g} m, not {gone[-1]:.1f} m.")
    return [round(float(np.interp(metres, gone, column)), 2) for column in path.T]


def _draw(
    file: Path, scene: Scene, run: Path, recorded: np.ndarray, driven: np.ndarray, at: float
) -> None:
    first, returns = stamp_of(read_topic(run, "odom")[0]), {True: [], False: []}  # type: ignore[var-annotated]
    for scan in read_topic(run, "scan"):
        time = (stamp_of(scan) - first) / SECOND
        columns = driven[:, 1], driven[:, 2], np.unwrap(driven[:, 3])
        x, y, yaw = (np.interp(time, driven[:, 0], column) for column in columns)
        points = (scan_points(scan) @ (1, 1j) + _LASER) * np.exp(1j * yaw) + complex(x, y)
        returns[time <= at].append(points)
    with picture(file, "The avoider takes over from a recording", (9, 5.2), columns=3) as (axes,):
        for real, colour, label in ((False, "#a0aec0", "the twin's"), (True, REAL, "real")):
            points = np.concatenate(returns[real])
            axes.plot(points.real, points.imag, ".", ms=1.5, color=colour, label=f"{label} returns")
        draw_bodies(axes, scene["anna"].subtree(), color=VIRTUAL, label="virtual person", zorder=3)
        axes.plot(*recorded[:, 1:3].T, "--", color=REAL, label="recorded path")
        twin = driven[driven[:, 0] >= at]
        axes.plot(*twin[:, 1:3].T, color=PATH, lw=2, label="the twin's path")
        axes.plot(*twin[0, 1:3], "o", color=PATH, ms=2.5, mew=3, label="take-over")
        low, high = recorded[:, 1:3].min(axis=0) - 2, recorded[:, 1:3].max(axis=0) + 2
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))

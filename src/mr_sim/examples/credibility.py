"""The papers' comparison: a client's path round physical, virtual and simulated obstacles.

Each condition is made from the Pioneer demo's scene and its stand-in's room.
"""

import copy
import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from mr_sim._offline import controllers
from mr_sim.analysis.api import as_json
from mr_sim.analysis.comparison import Comparison, Settings
from mr_sim.analysis.measures.pairing import rmsd
from mr_sim.analysis.report.page import page
from mr_sim.analysis.runs import Run, RunSet
from mr_sim.examples._demo import Verdict
from mr_sim.examples._drawing import PATH, REAL, REAL_BODY, VIRTUAL, draw_bodies, picture
from mr_sim_bridge.offline.bus import Sent
from mr_sim_bridge.offline.lockstep import Lockstep
from mr_sim_core.messages import SECOND, pose_of
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import Scene, load_scene
from mr_sim_core.tables.trajectory import Trajectory

FILES = ("credibility.png", "credibility.html", "credibility.json")
RUNS = 5
PHYSICAL, MIXED, SIMULATED = "physical obstacles", "mixed reality", "pure simulation"
PAPER = {MIXED: (0.02, 0.03), SIMULATED: (0.03, 0.04)}  # RMSD in x and y: Chen et al., 2011
CAVEAT = (
    "The robot and the physical obstacles are a stand-in, so this shows that augmenting a scan "
    "does not change a client's path, and no more. The paper's figures are from a real robot."
)
WATCHED = "pioneer.yaml", 30.0  # the scene of the one run that a console shows, and its seconds
_LIMIT = 60.0  # seconds
_NEAR = 0.15  # metres from the goal, at which a run ends
_COLOURS = (PATH, VIRTUAL, REAL)


class Trial(NamedTuple):
    path: Trajectory
    arrived: bool


def run(folder: Path, seed: int | None) -> Verdict:
    print(f"It makes {RUNS} trials of each of three conditions.", flush=True)
    mixed = load_scene(shipped("config", "scenes", "pioneer.yaml"))
    sets = {name: RunSet(name, []) for name in (PHYSICAL, MIXED, SIMULATED)}
    arrived = 0
    for name, scene in tqdm(_trials(mixed, seed or 0), total=3 * RUNS, disable=None, leave=False):
        trial, runs = drive(scene), sets[name].runs
        source = f"lockstep, seed {scene.world.seed}"
        runs.append(Run(trial.path, "odometry", name=f"{name} {len(runs) + 1}", source=source))
        arrived += trial.arrived
    comparison = Comparison([*sets.values()], Settings(planar=True, pair="path"), mixed)
    _draw(comparison, mixed, folder / FILES[0])
    theirs = " and ".join(f"{x} and {y} m for {name}" for name, (x, y) in PAPER.items())
    remark = f"The 2011 paper found an RMSD in x and y of {theirs}. {CAVEAT}"
    (folder / FILES[1]).write_text(page(comparison, remark), encoding="utf-8")
    (folder / FILES[2]).write_text(as_json(comparison.figures), encoding="utf-8")
    return _judge(comparison, arrived)


def conditions(mixed: Scene) -> dict[str, Scene]:
    """The cylinders in the stand-in's world; as virtual bodies; and in a world without noise."""
    room = mixed.stand_in()
    assert room
    given = mixed.document.data
    cylinders = {e.path: given["entities"][e.path] for e in mixed.entities if not e.real}
    physical = copy.deepcopy(room.document.data)
    physical["entities"] |= cylinders
    # The client reads the scan of that world itself, as it would a real robot's.
    physical["clients"] = {name: {**each, "remap": {}} for name, each in given["clients"].items()}
    simulated = copy.deepcopy(physical)
    robot = simulated["entities"]["pioneer"]
    robot["behaviours"][0] |= {"delay": 0, "drift": 0}
    robot["children"]["laser"]["behaviours"][0]["noise"] = 0
    return {PHYSICAL: load_scene(physical), MIXED: mixed, SIMULATED: load_scene(simulated)}


def drive(scene: Scene) -> Trial:
    """Runs a scene until its robot's odometry reaches the goal."""
    rows: list[tuple[float, ...]] = []
    goal = scene.spec.clients["avoider"].params["goal"]

    def sink(sent: Sent) -> None:
        if sent.topic == "/odom":
            rows.append((sent.time / SECOND, *pose_of(sent.message)))

    lockstep = Lockstep(scene, controllers(scene), sink, lambda topic: topic == "/odom")
    arrived = any(rows and math.dist(rows[-1][1:3], goal) < _NEAR for _ in lockstep.run(_LIMIT))
    table = np.array(rows)
    return Trial(Trajectory(table[:, 1:4], table[:, 0], table[:, 4:]), arrived)


def _trials(mixed: Scene, seed: int) -> Iterator[tuple[str, Scene]]:
    """No two trials share their noise."""
    for number, (name, scene) in enumerate(conditions(mixed).items()):
        for trial in range(RUNS):
            yield name, scene.with_seed(seed + 10 * number + trial)


def _judge(comparison: Comparison, arrived: int) -> Verdict:
    ours: dict[str, Any] = {each["set"]: each["rmsd"] for each in comparison.figures["comparisons"]}
    points = comparison.points(comparison.sets[0])
    pairs = list(itertools.combinations(points, 2))
    floor = [np.mean([rmsd(*pair)[axis] for pair in pairs]) for axis in "xy"]
    lines = [
        f"{arrived} of {3 * RUNS} runs reached the goal.",
        f"RMSD from the {PHYSICAL} (m)    ours: x       y    the 2011 paper's: x     y",
        *(
            f"  {name:<40}{ours[name]['x']:.4f}  {ours[name]['y']:.4f}{x:>23.2f}{y:>6.2f}"
            for name, (x, y) in PAPER.items()
        ),
        f"  {'physical runs, from one another':<40}{floor[0]:.4f}  {floor[1]:.4f}",
        CAVEAT,
    ]
    close = ours[MIXED]["x"] <= PAPER[MIXED][0] and ours[MIXED]["y"] <= PAPER[MIXED][1]
    return Verdict(arrived == 3 * RUNS and close, lines)


def _draw(comparison: Comparison, scene: Scene, file: Path) -> None:
    title = f"{RUNS} runs of each condition, with a stand-in robot"
    with picture(file, title, (10, 3.8)) as (axes,):
        cylinders = (entity for entity in scene.entities if not entity.real)
        draw_bodies(axes, cylinders, color=REAL_BODY, label="cylinder")
        for each, colour, style in zip(comparison.sets, _COLOURS, ("-", "--", ":"), strict=True):
            for one in each.runs:
                axes.plot(*one.path.xyz[:, :2].T, style, color=colour, lw=1, label=each.name)

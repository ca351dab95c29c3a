"""Ten times the bodies, the bag and the robots: how much more time and memory they take."""

import tempfile
import time
from pathlib import Path

import mr_sim
from bench_replay import BAGS, lengthen, peak_memory, scene
from harness import DATA, Result
from mr_sim_core.scene import yaml_text

BAG = DATA / "laser" / "pioneer_sick"


def robots(count):
    """So many laser robots, each driving round a square of its own, among fifty posts."""
    data = scene(*BAGS["pioneer_sick"], bodies=50)
    del data["entities"]["robot"]
    for n in range(count):
        x, y = 2.5 * (n % 6) - 9.5, 2.5 * (n // 6) - 8.5
        route = {"type": "route", "points": [[x, y], [x + 0.5, y], [x, y + 0.5]], "loop": True}
        data["entities"][f"robot_{n}"] = {
            "shape": {"box": [0.3, 0.3, 0.3]},
            "pose": {"xyz": [0, 0, 0.2]},
            "behaviours": [route, {"type": "laser", "output": f"scan_{n}"}],
        }
    return data


def cost(folder, name, data, bag=None):
    """The least seconds of three runs, start-up aside, and the command's peak memory in MB."""
    file, out, times = folder / f"{name}.yaml", folder / "out", []
    yaml_text.save(file, data)
    for _ in range(3):
        start = time.perf_counter()
        done = (
            mr_sim.replay(file, bag, out, force=True)
            if bag
            else mr_sim.simulate(file, 20, out, force=True)
        )
        times.append(time.perf_counter() - start)
        assert done.ok
    words = ["replay", file, bag] if bag else ["sim", file, "--duration", 20]
    return min(times), peak_memory(*words, "-o", out, "--force")


def run():
    with tempfile.TemporaryDirectory() as name:
        folder, about = Path(name), BAGS["pioneer_sick"]
        usual = cost(folder, "usual", scene(*about, bodies=50), BAG)
        long = lengthen(BAG, folder / "long", 10)
        pairs = {
            "500 bodies for 50": (usual, cost(folder, "bodies", scene(*about, bodies=500), BAG)),
            "50 minutes of bag for 5": (usual, cost(folder, "bag", scene(*about, bodies=50), long)),
            "30 robots for 3": (cost(folder, "few", robots(3)), cost(folder, "many", robots(30))),
        }
    for label, (small, large) in pairs.items():
        for what, unit, before, after in zip(
            ("time", "memory"), ("s", "MB"), small, large, strict=True
        ):
            detail = f"{before:.3g} {unit}, then {after:.3g} {unit}"
            yield Result(f"{label}: {what}", after / before, "x", detail, at_most=10)

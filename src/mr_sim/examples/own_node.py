"""A plain rclpy node brakes for a wall, and a search finds the speed at which it is too late."""

from pathlib import Path

from mr_sim.batch import table
from mr_sim.batch.batch import run_batch
from mr_sim.batch.plan import Plan
from mr_sim.examples._demo import Verdict
from mr_sim.processes.environment import require_ros
from mr_sim_core.scene import yaml_text
from mr_sim_core.scene.files import shipped

WATCHED = "stopper.yaml", 20.0  # the scene of the one run that a console shows, and its seconds
HOW = "in lockstep, with an rclpy node over DDS on this machine and a virtual robot"
FILES = ("search/report.html", "experiment.yaml")


def run(folder: Path, seed: int | None) -> Verdict:
    require_ros()
    source, output = shipped("config", "experiments", "stopper.yaml"), folder / "search"
    experiment = yaml_text.parse(yaml_text.read_text(source), str(source))[0]
    experiment |= {"scenes": str(shipped("config", "scenes", "stopper.yaml")), "seeds": [seed or 0]}
    yaml_text.save(folder / FILES[1], experiment, force=True)
    plan = Plan(folder / FILES[1])
    results, (finding,) = run_batch(plan, output, force=True)
    by_name = {result.run: result for result in results}
    lines = [f"The node is {shipped('config', 'nodes', 'stopper.py')}.", table.as_text(results, 6)]
    lines += table.finding_lines(finding, by_name, plan.spec.search, named=False)
    if finding.mildest:
        lines.append(f"Repeat it with: {plan.command(by_name[finding.mildest], output)}")
    repeatable = all(result.repeatable for result in results)
    return Verdict(bool(finding.boundary and finding.mildest) and repeatable, lines)

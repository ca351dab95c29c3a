"""A search for failure, and the report of a batch."""

import json
import shlex

import numpy as np
import pytest

from mr_sim.batch.plan import Plan
from mr_sim.batch.proposals import Probe, boundary, propose
from mr_sim.cli import main
from mr_sim_core.errors import InputError
from support.batches import DOES, SPEED, Page, experiment, marks_shown, runs_in, starts


def searched(margin, size, budget, seed=0, guided=True):
    probes = []
    while len(probes) < budget and (points := propose(probes, size, 1, seed)):
        margins = {"steady": 0.001} | ({"gap": margin(points[0])} if guided else {})
        probes.append(Probe(points[0], bool(margin(points[0]) >= 0), margins))
    return probes


@pytest.mark.parametrize("guided", [True, False])
@pytest.mark.parametrize("edge", [0.003, 0.37, 0.5, 0.996])
@pytest.mark.parametrize("side", [1, -1])
def test_one_edge_is_bracketed_to_a_hundredth_in_16_runs(edge, side, guided):
    probes = searched(lambda point: side * (point[0] - edge), 1, 16, guided=guided)
    ((width, a, b),) = boundary(probes)
    assert width < 0.01
    assert (probes[a].point[0] - edge) * (probes[b].point[0] - edge) <= 0


def test_both_edges_of_a_narrow_band_are_found():
    probes = searched(lambda point: abs(point[0] - 0.7) - 0.02, 1, 24)
    edges = sorted(probes[failed].point[0] for _, _, failed in boundary(probes))
    assert edges == pytest.approx([0.68, 0.72], abs=0.004)


def test_margins_lead_to_a_hundredth_of_a_cube_in_half_the_runs_of_chance():
    radius = (0.01 * 3 / 4 / np.pi) ** (1 / 3)
    for seed in range(5):
        centre = np.random.default_rng(seed).uniform(radius, 1 - radius, 3)
        probes = searched(lambda p, c=centre: np.linalg.norm(p - c) - radius, 3, 34, seed)
        assert not all(probe.passed for probe in probes)  # By chance, half would take over 69.


def test_a_search_reports_the_boundary_resumes_and_is_repeated_by_sim(
    tmp_path, capsys, monkeypatch
):
    expect = [{"max_speed": 1.0, "name": "<script>slow</script>"}]
    file = experiment(tmp_path, search={SPEED: [0, 3]}, budget=16, set={"expect": expect})
    output = tmp_path / "out put"
    assert main(["batch", file, "-o", str(output)]) == 1
    printed, runs = capsys.readouterr().out, {run["run"]: run for run in runs_in(output)}
    (found,) = json.loads((output / "results.json").read_text())["search"]
    (gap,) = found["boundary"]
    low, high = (runs[gap[side]]["values"][SPEED] for side in ("passed", "failed"))
    assert high - 0.03 < low <= 1 < high
    assert found["mildest"] == gap["failed"]
    assert f"It passes at {SPEED} = {low}, and fails at {high}." in printed
    assert main(shlex.split(printed.partition("Repeat it with: ")[2].splitlines()[0])[1:]) == 1
    assert runs[gap["failed"]]["problems"][0] in capsys.readouterr().out

    page = Page(output / "report.html")
    assert "script" not in page.tags
    assert ("h3", f"<script>slow</script>, against {SPEED}") in page.texts
    assert page.tags.count("svg") == 1 + 3
    assert len(page.commands("sim")) == len(page.commands("console")) == len(runs) <= 16
    monkeypatch.chdir(output)
    assert main(page.commands("sim")[gap["passed"]]) == 0
    assert marks_shown(page.commands("console")[gap["passed"]], monkeypatch) == []

    before, begun = (output / "results.json").read_text(), len(starts(tmp_path))
    (output / "runs" / "0005" / "result.json").unlink()
    assert main(["batch", file, "-o", str(output), "-j", "1"]) == 1
    assert (output / "results.json").read_text() == before
    assert len(starts(tmp_path)) == begun + 1


@pytest.mark.slow
def test_each_swept_value_has_a_search_and_a_broken_one_gives_up(tmp_path, capsys):
    keys = {"search": {SPEED: [0.1, 0.9]}, "budget": 13, "sweep": {DOES: ["drive", "raise"]}}
    assert main(["batch", experiment(tmp_path, **keys), "-o", str(tmp_path / "out")]) == 1
    printed = capsys.readouterr().out
    assert f"{DOES} = drive:\nNo run failed, of the 7 " in printed
    assert f"{DOES} = raise:\nNo run passed, of the 3 " in printed


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({"search": {SPEED: [0, 1]}}, "give it a 'budget'"),
        ({"budget": 9}, "applies only to a 'search'"),
        ({"search": {SPEED: [1, 0]}, "budget": 9}, "1 is not below 0"),
        ({"search": {SPEED: [0, 1, 2]}, "budget": 9}, "two numbers"),
        ({"search": {SPEED: [0, 1]}, "budget": 9, "seeds": 5}, "shared by 5 searches"),
        ({"search": {SPEED: [0, 1]}, "budget": 9, "set": {SPEED: 1}}, "under 'search' too"),
        ({"search": {SPEED: [0, 1]}, "budget": 9, "set": {"expect": []}}, "has no 'expect'"),
        ({"search": {"post.friction": [0, 11]}, "budget": 9}, "post.friction"),
    ],
)
def test_a_bad_search_is_refused_before_any_run(tmp_path, keys, text):
    experiment(tmp_path, **keys)
    with pytest.raises(InputError, match=text):
        Plan(tmp_path / "trial.yaml")

"""A report on logs with holes, and on runs that do not belong together."""

import numpy as np
import pytest

import mr_sim
from mr_sim.analysis.comparison import Comparison, Settings
from mr_sim.analysis.report import plans
from mr_sim.analysis.report.page import page
from mr_sim.analysis.runs import Run, RunSet
from mr_sim.cli import main
from mr_sim_core.tables.trajectory import Trajectory


def round_a_corner(name, hole=(0, 0)):
    """10 m along x and then 10 m along y, at 1 m/s."""
    times = np.arange(201) / 10
    times = times[(times <= hole[0]) | (times >= hole[1])]
    xyz = np.column_stack([np.minimum(times, 10), np.maximum(times - 10, 0), 0 * times])
    return RunSet(name, [Run(Trajectory(xyz, times), "CSV", name=name)])


def test_a_hole_is_drawn_as_one_and_left_out_of_the_figures():
    sets = [round_a_corner("whole"), round_a_corner("holed", (6, 14))]
    comparison = Comparison(sets, Settings(pair="time"))
    figures, holed = comparison.figures, comparison.figures["sets"][1]["runs"][0]
    assert figures["rmsd"]["distance"] == pytest.approx(0, abs=1e-9)
    assert figures["closest"]["max"] == pytest.approx(0, abs=1e-9)
    assert figures["frechet"]["distance"] < 1e-6
    assert figures["rpe"]["count"] == 120
    measured = holed["length"], holed["missing"], holed["mean_speed"], holed["speed"]["mean"]
    assert measured == pytest.approx((12, 8, 1, 1))
    assert holed["acceleration"]["max"] == pytest.approx(0, abs=1e-9)
    drawn = plans._with_holes(sets[1].runs[0].path, 50)
    (row,) = np.flatnonzero(np.isnan(drawn[:, 0]))
    assert drawn[[row - 1, row + 1], :2].tolist() == [[6, 0], [10, 4]]
    assert "holed has no poses from 6.0 to 14.0 s" in page(comparison)


def test_runs_of_different_scenes_are_called_that_before_any_figure(tmp_path, capsys):
    for name, speed in (("slow", 1), ("fast", 2)):
        route = {"type": "route", "points": [[0, 0], [9, 0]], "speed": speed}
        scene = {"entities": {"cart": {"behaviours": [route]}}}
        mr_sim.simulate(scene, 1, tmp_path / name, seed=speed)
    report = tmp_path / "report.html"
    main(["compare", *(f"{tmp_path / run}:cart" for run in ("slow", "fast")), "-o", str(report)])
    first, *lines = capsys.readouterr().out.partition("\n\n")[0].splitlines()
    assert first == "The runs come from different scenes or settings:"
    assert [line.split()[:3] for line in lines] == [
        ["cart.behaviours.0.speed", "is", "1"],
        ["seed", "is", "1"],
    ]
    assert report.read_text().index("different scenes") < report.read_text().index("RMSD")

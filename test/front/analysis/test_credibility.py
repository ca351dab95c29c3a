import json

import pytest

from mr_sim.cli import main
from mr_sim.examples import credibility
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import load_scene


@pytest.mark.slow
def test_the_demo_sets_its_figures_beside_the_papers(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(credibility, "RUNS", 2)
    assert main(["demo", "credibility", "-o", str(tmp_path)]) == 0
    said = capsys.readouterr().out
    figures = json.loads((tmp_path / "credibility.json").read_text())
    mixed, _ = figures["comparisons"]
    assert f"{mixed['rmsd']['y']:.4f}" in said
    assert "stand-in" in said
    physical, _, simulated = (each["spread"] for each in figures["sets"])
    assert physical > 1e-4
    assert simulated == pytest.approx(0, abs=1e-12)
    assert all((tmp_path / file).stat().st_size > 1000 for file in credibility.FILES)


def test_a_client_on_the_raw_scan_takes_another_path():
    mixed = load_scene(shipped("config", "scenes", "pioneer.yaml"))
    raw = load_scene(
        mixed.document.overridden(["clients.avoider.remap={}"]).data
        | {"stand_in": str(mixed.spec.stand_in)}
    )
    swerves = [abs(credibility.drive(scene).path.xyz[:, 1]).max() for scene in (raw, mixed)]
    assert swerves[0] < 0.1 < 0.3 < swerves[1]

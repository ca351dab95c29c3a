"""No command writes over its own inputs, or one of its outputs over another."""

import os
import shlex

import pytest

import mr_sim
from mr_sim.cli import main
from support.build import laser_scene, odom, save, scan, write_bag


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("inputs")
    save(made, {"entities": {"ball": {"shape": {"sphere": {"radius": 1}}}}}, "part.yaml")
    save(made, {"include": "part.yaml", "stand_in": "stand_in.yaml"}, "a.yaml")
    save(made, {"version": 1}, "stand_in.yaml")
    save(made, laser_scene())
    save(made, {"scenes": ["a.yaml"], "duration": 0.1}, "experiment.yaml")
    (made / "link.yaml").symlink_to("a.yaml")
    os.link(made / "a.yaml", made / "hard.json")
    (made / "a.tum").write_text("1 0 0 0 0 0 0 1\n2 1 0 0 0 0 0 1\n")
    write_bag(made / "bag", [("/odom", 1, odom(1)), ("/scan", 1, scan(1))])
    mr_sim.simulate(made / "a.yaml", 0.1, made / "run")
    return made


@pytest.mark.parametrize(
    "line",
    [
        "sim a.yaml --duration 1 -o out --junit a.yaml --force",
        "sim a.yaml --duration 1 -o out --junit link.yaml --force",
        "sim a.yaml --duration 1 -o out --junit hard.json --force",
        "sim a.yaml --duration 1 -o out --junit part.yaml --force",
        "sim a.yaml --duration 1 -o out --snapshot stand_in.yaml --force",
        "sim run/scene.yaml --duration 1 -o run --force",
        "replay scene.yaml bag -o out --junit scene.yaml --force",
        "replay scene.yaml bag -o out --junit bag/metadata.yaml --force",
        "replay run/scene.yaml bag -o run --force",
        "batch experiment.yaml --junit experiment.yaml",
        "batch experiment.yaml --junit part.yaml",
        "init bag -o bag/metadata.yaml --force",
        "map scene.yaml bag -o . --force",
        "map scene.yaml bag -o bag --force",
        "compare a.tum --scene a.yaml -o hard.json --force",
    ],
)
def test_an_output_that_is_an_input_is_refused_before_any_work(folder, line, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    before = contents(folder)
    assert main(shlex.split(line)) == 2
    assert "one of the inputs" in capsys.readouterr().err
    assert contents(folder) == before


@pytest.mark.parametrize(
    "line",
    [
        "sim a.yaml --duration 1 -o out --junit x --snapshot x",
        "sim a.yaml --duration 1 -o out --junit out",
        "sim a.yaml --duration 1 -o out --snapshot out/scene.yaml",
        "batch experiment.yaml -o out --junit out/results.json",
    ],
)
def test_two_outputs_in_one_place_are_refused(folder, line, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    assert main(shlex.split(line)) == 2
    assert "would be written twice" in capsys.readouterr().err
    assert not (folder / "out").exists()


def test_the_python_interface_checks_too_and_other_names_beside_a_bag_are_free(folder, tmp_path):
    with pytest.raises(mr_sim.InputError, match="one of the inputs"):
        mr_sim.simulate(folder / "a.yaml", 0.1, snapshot=folder / "a.yaml", force=True)
    words = ["--duration", "0.1", "-o", tmp_path / "o", "--junit", tmp_path / "o" / "junit.xml"]
    assert main(["sim", str(folder / "a.yaml"), *map(str, words)]) == 0
    assert (tmp_path / "o" / "junit.xml").is_file()

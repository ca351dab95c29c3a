import csv
import signal
import subprocess
import sys
from xml.etree import ElementTree

import psutil
import pytest

import mr_sim
from mr_sim.batch import table
from mr_sim.batch.job import Result
from mr_sim.cli import main
from support.batches import DOES, SPEED, Page, experiment, marks_shown, runs_in, starts, until
from support.build import T0, laser_scene, odom, read_bag, save, scan, write_bag


def test_the_table_holds_each_verdict_and_a_saved_scene_repeats_its_run(tmp_path, capsys):
    out, junit = tmp_path / "out", tmp_path / "junit.xml"
    sweep = {SPEED: [{"uniform": [0.2, 0.9]}, 1.5]}
    file = experiment(tmp_path, seeds=2, sweep=sweep, record=True)
    assert main(["batch", file, "-o", str(out), "-j", "1", "--junit", str(junit)]) == 1
    printed = capsys.readouterr().out
    assert "FAILED 1.5 m/s" in printed
    assert "2 of 4 passed, 2 failed." in printed
    rows = list(csv.DictReader((out / "results.csv").read_text().splitlines()))
    assert [row["slow (verdict)"] for row in rows] == ["passed"] * 2 + ["failed"] * 2
    for row in rows:
        assert float(row["slow (m/s)"]) == pytest.approx(float(row[SPEED]), rel=1e-3)
    assert len(ElementTree.parse(junit).findall("testsuite")) == 4
    mr_sim.simulate(out / "runs" / "0002" / "scene.yaml", 1, tmp_path / "bag")
    bags = [next(bag.glob("*.mcap")) for bag in (out / "runs/0002/bag", tmp_path / "bag")]
    assert bags[0].read_bytes() == bags[1].read_bytes()


def test_a_replay_sees_what_stands_on_its_path_and_a_bad_bag_costs_only_its_run(tmp_path):
    poses = [("/wheels", T0 + t / 10, odom(T0 + t / 10, t / 10)) for t in range(31)]
    write_bag(tmp_path / "in_a", [poses[0], ("/scan", T0, scan(T0)), *poses[1:]])
    (tmp_path / "in_b").write_text("not a bag")
    save(tmp_path, laser_scene(ball={"shape": {"sphere": {"radius": 0.25}}}))
    spec = {"scenes": "scene.yaml", "bags": "in_*", "remap": {"odom": "wheels"}, "record": True}
    spec["set"] = {"ball.pose": {"on_path": {"distance": 2}}}
    out = tmp_path / "out"
    assert main(["batch", str(save(tmp_path, spec, "trial.yaml")), "-o", str(out), "-j", "1"]) == 1
    assert [run["status"] for run in runs_in(out)] == ["passed", "error"]
    assert read_bag(out / "runs/0001/bag")["/mr/scan"][0].ranges[0] == pytest.approx(1.75)


def test_the_reports_commands_repeat_a_replay_and_show_its_failure(tmp_path, monkeypatch):
    poses = [("/wheels", T0 + t / 10, odom(T0 + t / 10, t / 10)) for t in range(31)]
    write_bag(tmp_path / "in", [poses[0], ("/scan", T0, scan(T0)), *poses[1:]])
    anna = {"class": "person", "pose": {"xyz": [2, 0.5, 0]}}
    save(tmp_path, laser_scene(anna=anna) | {"expect": [{"keep_distance": 1, "entity": "robot"}]})
    spec = {"scenes": "scene.yaml", "bags": "in", "remap": {"odom": "wheels"}}
    out = tmp_path / "out"
    assert main(["batch", str(save(tmp_path, spec, "trial.yaml")), "-o", str(out), "-j", "1"]) == 1
    monkeypatch.chdir(out)
    page = Page(out / "report.html")
    command, *arguments = page.commands("replay")["0001"]
    assert main([command, *arguments]) == 1
    assert main([command, "--force", *arguments]) == 1  # Its verdicts are a part of the bag.
    (mark,) = marks_shown(page.commands("console")["0001"], monkeypatch)
    assert (mark.kind, mark.time) == ("Failure", pytest.approx(2.0, abs=0.05))


@pytest.mark.slow
def test_an_error_or_a_crash_ends_only_its_own_run_and_is_tried_again(tmp_path):
    out = tmp_path / "out"
    words = ["batch", experiment(tmp_path, sweep={DOES: ["raise", "crash", "drive"]}), "-j", "1"]
    assert main([*words, "-o", str(out)]) == 1
    raised, crashed, drove = runs_in(out)
    assert "no road" in " ".join(raised["problems"])
    assert "signal 9" in crashed["problems"][0]
    assert (out / "runs/0002/log.txt").read_text().endswith("last words\n")
    assert "does: crash" in (out / "runs/0002/scene.yaml").read_text()
    assert drove["status"] == "passed"
    assert main([*words, "-o", str(out)]) == 1
    deeds = [does for _, _, does in starts(tmp_path)]
    assert (deeds.count("crash"), deeds.count("drive")) == (2, 1)


def test_a_run_that_hangs_is_ended(tmp_path):
    file = experiment(tmp_path, set={DOES: "wait"}, timeout=0.5)
    assert main(["batch", file, "-o", str(tmp_path / "out")]) == 1
    assert runs_in(tmp_path / "out")[0]["problems"] == ["it took longer than the timeout of 0.5 s"]
    assert not [p for p in psutil.Process().children() if "batching" in " ".join(p.cmdline())]


def _has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
@pytest.mark.slow
def test_an_interrupted_batch_leaves_no_process_and_resumes(tmp_path, capsys, stop, status):
    file = experiment(tmp_path, sweep={DOES: ["drive", "wait", "cruise"]})
    words = ["batch", file, "-o", str(tmp_path / "out"), "-j", "1"]
    with subprocess.Popen([sys.executable, "-m", "mr_sim", *words]) as batch:
        try:
            until(lambda: len(starts(tmp_path)) == 2)
            assert main(words) == 2
            assert "Another batch is running" in capsys.readouterr().err
        finally:
            batch.send_signal(stop)
    assert batch.returncode == status
    until(lambda: _has_ended(starts(tmp_path)[1][0]))
    (tmp_path / "go").touch()
    assert main(words) == 0
    assert [does for _, _, does in starts(tmp_path)] == ["drive", "wait", "wait", "cruise"]
    assert len(runs_in(tmp_path / "out")) == 3


@pytest.mark.slow
def test_other_results_are_replaced_only_by_force_and_other_files_never(tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["batch", experiment(tmp_path, seeds=2), "-o", str(out), "-j", "1"]) == 0
    words = ["batch", experiment(tmp_path, seeds=[4]), "-o"]
    assert main([*words, str(out)]) == 2
    assert "--force" in capsys.readouterr().err
    assert main([*words, str(out), "--force", "--cluster", ""]) == 2
    assert len(runs_in(out)) == 2
    assert main([*words, str(out), "--force"]) == 0
    assert [place.name for place in (out / "runs").iterdir()] == ["0001"]
    assert main([*words, str(tmp_path), "--force"]) == 2
    assert "no batch's folder" in capsys.readouterr().err


def test_text_stays_text_in_the_table():
    results = [Result(f"{n}", "=cmd.yaml", "", 0, {"a": f"\x1b[{n}J", "b": [-1]}) for n in (1, 2)]
    row = next(csv.DictReader(table.as_csv(results).splitlines()))
    assert (row["scene"], row["b.0"]) == ("'=cmd.yaml", "-1")
    assert "\x1b" not in table.as_text(results)

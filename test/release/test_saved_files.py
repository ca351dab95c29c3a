"""Files that were written for release 0.1.0, or by it, still give the same values."""

import json
import math
import shutil
from pathlib import Path

import pytest

import mr_sim
from mr_sim.cli import main

INPUTS, SAVED = Path(__file__).parent / "inputs", Path(__file__).parent / "saved"


def holds(now, released):
    """Whether data has all that the release wrote. It may have more keys."""
    if isinstance(released, dict):
        return all(key in now and holds(now[key], value) for key, value in released.items())
    if isinstance(released, list):
        return len(now) == len(released) and all(map(holds, now, released))
    return now == pytest.approx(released, abs=1e-6)


def read(file):
    return json.loads(file.read_text())


def resumed(name, seconds):
    world = mr_sim.Simulation(SAVED / f"snapshot_{name}.yaml")
    world.run(seconds)
    return world


def test_a_snapshot_resumes_its_time_velocities_and_triggers():
    world = resumed("1", 1)
    assert world.get_many("world.time", "walker.pose.xyz.0", "ball.velocity.linear.2") == {
        "world.time": pytest.approx(2),
        "walker.pose.xyz.0": pytest.approx(4),
        "ball.velocity.linear.2": pytest.approx(-2 * 9.80665),
    }
    assert world.get("values") == {"score": 3, "fired": True}


def test_an_arm_goes_on_with_the_trajectory_in_its_snapshot():
    angle = 0.75  # three quarters of a turn by 1 rad
    pose = resumed("arm", 0.5).call("poses")["arm.beam"]
    assert pose[-4:] == pytest.approx([0, 0, math.sin(angle / 2), math.cos(angle / 2)], abs=1e-6)


def test_a_crowd_walks_on_from_its_snapshot_to_the_same_places():
    poses = resumed("crowd", 1.5).call("poses")
    places = [value for n in range(3) for value in poses[f"shoppers.adult_{n}"][:2]]
    assert places == pytest.approx([6.3656, 4.6938, 1.3226, 4.3395, 3.4313, 1.4386], abs=1e-3)


def test_a_guard_and_its_stand_in_go_on_from_their_snapshot():
    world = resumed("guard", 0.1)
    assert world.get("robot.pose.xyz.0") == pytest.approx(0.6275 + 0.1 * 0.5, abs=0.02)
    world.run(3)
    bumper, wall = world.get("robot.pose.xyz.0") + 0.1775, 1.2
    assert 0 < wall - bumper < 0.15


@pytest.mark.parametrize("scene", [INPUTS / "rover.yaml", SAVED / "run" / "scene.yaml"])
def test_a_scene_with_a_prefab_and_its_recorded_form_run(scene):
    records = []
    summary = mr_sim.simulate(scene, 1.1, on_message=records.append)
    ahead = [record.message.ranges[1] for record in records if record.topic == "/scan"]
    assert ahead == pytest.approx([2.75 - 0.1 * n for n in range(6)], abs=1e-4)
    assert [verdict.status for verdict in summary.expectations] == ["passed", "passed"]


def test_a_recorded_run_gives_the_same_report():
    (released,) = read(SAVED / "comparison.json")["sets"][0]["runs"]
    del released["source"]
    (now,) = mr_sim.compare(SAVED / "run")["sets"][0]["runs"]
    assert (now["length"], now["duration"]) == pytest.approx((1, 2))
    assert holds(now, released)


def test_the_fixture_replays_a_recorded_run(mr_sim_replay):
    laser = {"type": "laser", "input": "scan", "output": "mr/scan"}
    sensor = {"reality": "real", "pose": {"xyz": [0, 0, 0.5]}, "behaviours": [laser]}
    wall = {"shape": {"box": [0.2, 0.2, 2]}, "pose": {"xyz": [2.1, 0, 0]}}
    scene = {"entities": {"sensor": sensor, "wall": wall}}
    run = mr_sim_replay(scene, SAVED / "run", check=True, duration=5)
    ahead = [scan.ranges[1] for scan in run.messages("/mr/scan")]
    assert ahead == pytest.approx([2] * 8 + [1.95, 1.85], abs=1e-4)
    assert run.summary.ok
    assert (run.bag / "metadata.yaml").is_file()


def test_a_batch_gives_the_same_results_and_takes_up_saved_runs(tmp_path, capsys):
    command = ["batch", str(INPUTS / "experiment.yaml"), "-j", "1", "-o", str(tmp_path)]
    assert main(command) == 1
    assert holds(read(tmp_path / "results.json"), read(SAVED / "batch" / "results.json"))
    # A batch's fingerprint covers absolute paths, so only the runs can come from elsewhere.
    assert read(tmp_path / "batch.json").keys() >= read(SAVED / "batch" / "batch.json").keys()
    shutil.rmtree(tmp_path / "runs")
    shutil.copytree(SAVED / "batch" / "runs", tmp_path / "runs")
    assert main(command) == 1
    assert "2 of 2 runs are already done" in capsys.readouterr().err
    assert (tmp_path / "results.csv").read_text() == (SAVED / "batch" / "results.csv").read_text()


def test_ground_truth_keeps_its_form():
    records = []
    mr_sim.simulate(INPUTS / "camera.yaml", 0.1, on_message=records.append)
    truth = json.loads(next(each.message.data for each in records if each.topic == "/truth"))
    assert truth["objects"][0]["box3d"]["centre"] == pytest.approx([0, 0, 5])
    assert holds(truth, read(SAVED / "truth.json"))


@pytest.mark.parametrize(("file", "track"), [("room.csv", "rover"), ("room.ssv", "player_2_robot")])
def test_a_rooms_log_and_its_export_are_read(file, track):
    (run,) = mr_sim.compare(SAVED / file, track=track)["sets"][0]["runs"]
    assert (run["poses"], run["length"], run["duration"]) == pytest.approx((5, 1, 2))
    assert run["people"] is not None


def test_a_rooms_log_is_exported_as_before(tmp_path):
    assert main(["room", "--export", str(SAVED / "room.csv"), "-o", str(tmp_path / "a.ssv")]) == 0
    assert (tmp_path / "a.ssv").read_text() == (SAVED / "room.ssv").read_text()

"""Plain rclpy nodes as clients of a simulation, over real DDS."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import mr_sim
from mr_sim.cli import main
from mr_sim_bridge.ros.clients.domain import reserve
from mr_sim_core.scene.tree import load_scene
from support.batches import runs_in, until
from support.build import save
from support.programs import scene_with, starts

pytest.importorskip("rclpy", reason="ROS 2 is not installed; the [ros] extra brings it")
pytestmark = pytest.mark.live
slow = pytest.mark.slow


def commands(scene, seconds):
    """The summary, and each command's time, speed, odometry and the node's own clock."""
    records = []
    summary = mr_sim.simulate(scene, seconds, on_message=records.append)
    sent = [(r.time / 1e9, r.message) for r in records if r.topic == "/mr/cmd_vel"]
    return summary, np.array([(t, m.linear.x, m.linear.z, m.angular.x) for t, m in sent])


def all_ended(folder):
    def is_gone(number):
        return not psutil.pid_exists(number) or psutil.Process(number).status() == "zombie"

    return all(is_gone(number) for row in starts(folder) for number in row[:2])


@pytest.mark.parametrize("does", ["answer", pytest.param("thread", marks=slow)])
def test_a_node_that_takes_its_time_answers_each_scan_at_once_and_repeats(tmp_path, does):
    scene = scene_with(tmp_path, params={"does": does, "limits": {"speed": 0.4}})
    (summary, first), (again, second) = commands(scene, 4), commands(scene, 4)
    assert (summary.ok, summary.repeatable, summary.notes) == (True, True, [])
    assert "\nrepeatable" in str(summary)
    assert np.array_equal(first, second)
    assert summary.paths == again.paths
    assert np.allclose(np.diff(first[:, 0]), 0.1)
    assert np.allclose(first[:, 3], first[:, 0])
    assert first[:, 1].max() == 0.4
    assert 0.7 < first[-1, 2] < 0.8
    assert all_ended(tmp_path)


@pytest.mark.parametrize(
    "answers", [{"clock": "mr/cmd_vel"}, pytest.param({"scan": "cmd_vel"}, marks=slow)]
)
def test_a_timer_on_sim_time_fires_at_its_times(tmp_path, answers):
    scene = scene_with(tmp_path, "timer", answers=answers)
    (summary, first), (_, second) = commands(scene, 1.5), commands(scene, 1.5)
    assert (summary.ok, summary.repeatable) == (True, True)
    assert np.array_equal(first, second)
    assert np.allclose(first[2:, 0], np.arange(0.12, 1.5, 0.04))


@slow
def test_a_wall_timer_keeps_a_pace_and_is_not_called_repeatable(tmp_path):
    with mr_sim.Simulation(scene_with(tmp_path, "wall timer", answers={}, pace=2)) as run:
        began = time.monotonic()
        run.run(2)
        assert time.monotonic() - began > 0.95
        assert run.get("robot.pose.xyz.0") > 0.2
        assert "not repeatable: the client 'driver' has no 'answers'" in str(run.summary())
    assert all_ended(tmp_path)
    summary = mr_sim.simulate(scene_with(tmp_path, "wall timer"), 0.5)
    assert not summary.repeatable
    assert "while the clock stood still" in str(summary)


@pytest.mark.parametrize(
    ("does", "cause", "last"),
    [
        ("crash", "was ended by signal 11 (Segmentation fault) at 0.30 s", "last words"),
        *(
            pytest.param(*case, marks=slow)
            for case in [
                ("hang", "hung at 0.30 s: its node /driver did not spin for 6 s", "last words"),
                ("stop answering", "did not answer /mr/scan on /mr/cmd_vel", "last words"),
                ("keep silent", "did not answer /mr/scan on /mr/cmd_vel", "ready"),
                ("misname", "did not subscribe to /mr/scan within 6 s. It subscribes to", "ready"),
            ]
        ),
    ],
)
def test_a_failing_node_ends_the_run_with_the_cause_and_its_output(
    tmp_path, capsys, does, cause, last
):
    scene, bag = scene_with(tmp_path, does, timeout=30 if does == "crash" else 6), tmp_path / "run"
    assert main(["sim", str(scene), "--duration", "60", "-o", str(bag)]) == 1
    printed = capsys.readouterr().out
    assert f"FAILED: the client 'driver' {cause}" in printed
    assert f"  | {last}" in printed
    assert "passed:" not in printed
    assert f"[driver] {last}\n" in (bag / "clients.log").read_text()
    assert not [name for name in (tmp_path / "segments").read_text().split() if Path(name).exists()]
    assert all_ended(tmp_path)


@slow
def test_a_paced_node_that_hangs_is_found(tmp_path):
    summary = mr_sim.simulate(scene_with(tmp_path, "hang", answers={}, timeout=6), 100)
    assert "did not spin for 6 s" in summary.problems[0]


def test_no_process_outlives_a_run_that_is_killed(tmp_path):
    words = ["sim", scene_with(tmp_path), "--duration", "1e5", "-o", tmp_path / "run"]
    with subprocess.Popen([sys.executable, "-m", "mr_sim", *words]) as run:
        try:
            until(lambda: starts(tmp_path))
            assert not all_ended(tmp_path)
        finally:
            run.send_signal(signal.SIGKILL)
    until(lambda: all_ended(tmp_path), 20)


GOAL = """
import rclpy
from rclpy.parameter_client import AsyncParameterClient

rclpy.init()
node = rclpy.create_node("sender")
while node.get_clock().now().nanoseconds < 5e8:
    rclpy.spin_once(node)
client, asked = AsyncParameterClient(node, "driver"), None
while not (asked and asked.done()):  # A request is lost until DDS has matched both ends.
    asked = client.get_parameters(["limits.speed"])
    rclpy.spin_until_future_complete(node, asked, timeout_sec=1)
print("the limit is", asked.result().values[0].double_value)
rclpy.shutdown()
"""


@slow
def test_clients_call_each_others_services_and_one_may_finish(tmp_path):
    scene = load_scene(scene_with(tmp_path)).document.data
    scene["clients"]["sender"] = {"command": [sys.executable, "-c", GOAL]}
    with mr_sim.Simulation(save(tmp_path, scene)) as run:

        def answered():  # Time does not wait for the sender.
            run.run(0.5)
            return "[sender] the limit is 0.5" in run.summary().clients.output

        until(answered)
        run.run(3)
        assert run.summary().ok, run.summary()


@slow
def test_what_leads_nowhere_is_named(tmp_path):
    remap = {"scan": "mr/scan", "odometry": "mr/odom"}
    scene = scene_with(tmp_path, remap=remap, params={"sped": 1.0}, answers={"mr/scan": "cmd_vel"})
    notes = "\n".join(mr_sim.simulate(scene, 0.2).notes)
    assert "has not declared the parameter 'sped'" in notes
    assert "subscribes to /odom, which nothing publishes. Did you mean '/mr/odom'?" in notes
    assert "nothing in the scene reads what the clients publish: /cmd_vel" in notes
    assert "has no topic 'odometry' to remap" in notes


@slow
@pytest.mark.long
def test_a_batch_gives_the_same_results_side_by_side_in_domains_of_their_own(tmp_path, capsys):
    scene_with(tmp_path)
    sweep = {"clients.driver.params.limits.speed": [0.1, 0.2, 0.3, 1]}
    trial = save(tmp_path, {"scenes": "scene.yaml", "duration": 2, "sweep": sweep}, "trial.yaml")
    for jobs in "12":
        assert main(["batch", str(trial), "-o", str(tmp_path / jobs), "-j", jobs]) == 0
    one, two = runs_in(tmp_path / "1"), runs_in(tmp_path / "2")
    gaps = [run["expectations"][0]["measured"] for run in one]
    assert one == two
    assert gaps == sorted(set(gaps), reverse=True)
    assert len({domain for _, _, domain in starts(tmp_path)[4:6]}) == 2
    saved = tmp_path / "2" / "runs" / "0003"
    assert "[driver] ready" in (saved / "log.txt").read_text()
    assert mr_sim.simulate(saved / "scene.yaml", 2).expectations[0].measured == gaps[2]


@slow
@pytest.mark.long
def test_a_live_program_reaches_only_the_stand_in(ros, tmp_path):
    braking = {"topic": "mr/cmd_vel", "field": "linear.x", "max": 0.3, "within": 15}
    scene = scene_with(tmp_path, expect=[{"clearance": 0.2}, braking], timeout=8)
    words = ["run", scene, "--stand-in", "--duration", "15", "--record", tmp_path / "run"]
    run = ros.spawn(sys.executable, "-m", "mr_sim", *words)
    sent = ros.collect("/stand_in/mr/cmd_vel", "geometry_msgs/msg/Twist")
    ros.until(lambda: sent and sent[-1].linear.z > 0.3)
    assert ros.node.count_publishers("/cmd_vel") + ros.node.count_publishers("/mr/cmd_vel") == 0
    assert starts(tmp_path)[0][2] != int(os.environ["ROS_DOMAIN_ID"])
    assert run.wait(60) == 0, ros.log()
    assert "passed: mr/cmd_vel linear.x is at most 0.3" in ros.log()
    assert "[driver] ready" in ros.log()
    assert "[driver] ready" in (tmp_path / "run" / "clients.log").read_text()
    until(lambda: all_ended(tmp_path), 20)


@slow
def test_a_live_program_that_crashes_ends_the_run(ros, tmp_path):
    words = ["run", scene_with(tmp_path, "crash"), "--stand-in"]
    assert ros.spawn(sys.executable, "-m", "mr_sim", *words).wait(60) == 1
    assert "the client 'driver' was ended by signal 11" in ros.log()


@slow
def test_a_live_program_that_hangs_ends_the_run(ros, tmp_path):
    words = ["run", scene_with(tmp_path, "hang", timeout=8), "--stand-in"]
    assert ros.spawn(sys.executable, "-m", "mr_sim", *words).wait(90) == 1
    assert "the client 'driver' hung during the run: its node /driver did not spin" in ros.log()
    assert "last words" in ros.log()
    until(lambda: all_ended(tmp_path), 20)


def test_a_domain_is_given_out_once_and_never_the_users():
    first, lock = reserve(None)
    with lock:
        second, other = reserve(None)
        other.close()
    third, last = reserve(str(first))
    last.close()
    assert first not in (second, third)


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({"command": ["no_such_program"]}, "cannot run 'no_such_program'. Source its workspace"),
        ({"command": ["node.py"]}, r"write ./node.py, or write \[python3, node.py\]"),
        ({"command": ["python3 node.py"]}, "There is no shell"),
        ({"answers": {"mr/scna": "mr/cmd_vel"}}, "Did you mean '/mr/scan'"),
    ],
)
def test_a_command_that_cannot_work_is_refused(tmp_path, keys, text):
    with pytest.raises(mr_sim.InputError, match=text):
        mr_sim.simulate(scene_with(tmp_path, **keys), 1)
    assert all_ended(tmp_path)

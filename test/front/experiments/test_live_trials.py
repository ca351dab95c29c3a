"""``mr-sim run`` with expectations, a duration and a recorder, as real processes."""

import json
import os
import signal

import pytest

import mr_sim
from mr_sim.cli import main
from mr_sim_bridge.bags import BagReader
from mr_sim_core.messages import stamp_of
from support.build import read_bag, save
from support.experiments import corridor, junit_cases, post

LASER = {"pose": {"xyz": [0, 3, 0]}, "behaviours": [{"type": "laser", "output": "scan"}]}


def recorded(folder, topic):
    try:
        with BagReader(folder) as bag:
            return sum(channel.count for channel in bag.channels if channel.topic == topic)
    except mr_sim.InputError:
        return 0


def test_a_verdict_comes_back_from_the_worlds_process_with_a_whole_recording(ros, tmp_path):
    scene = corridor({"reach": "dock"}, {"max_speed": 0.5}, eye=LASER)
    scene["world"] = {"process": "apart", "seed": 4}
    out, file = tmp_path / "out", tmp_path / "junit.xml"
    words = ["--duration", 3, "--record", out, "--junit", file, "--ros-args", "-r", "__ns:=/lab"]
    assert ros.run(save(tmp_path, scene), *words).wait(120) == 1, ros.log()
    assert list(junit_cases(file).values()) == ["passed", "passed", "failure"]
    assert "Restarting" not in ros.log()
    about = json.loads((out / "run.json").read_text())
    assert (about["seed"], about["namespace"]) == (4, "/lab")
    with BagReader(out) as bag:
        assert bag.notes == []
    carts = [message.transforms[0] for message in read_bag(out)["/lab/mr/poses"]]
    metres = carts[-1].transform.translation.x - carts[0].transform.translation.x
    seconds = (stamp_of(carts[-1]) - stamp_of(carts[0])) / 1e9
    assert 0.5 < metres == pytest.approx(min(seconds, 4), abs=0.5)


@pytest.mark.slow
def test_a_killed_recorder_keeps_what_it_wrote_and_the_graph_goes_on(ros, tmp_path):
    out = tmp_path / "out"
    run = ros.run(save(tmp_path, corridor({"max_speed": 1}, eye=LASER)), "--record", out)
    count = ros.until(lambda: recorded(out, "/scan"), period=0.1)
    os.kill(ros.pid("recorder"), signal.SIGKILL)
    scans = ros.collect("/scan", "sensor_msgs/msg/LaserScan")
    ros.until(lambda: len(scans) > 2)
    run.send_signal(signal.SIGINT)
    assert run.wait(60) == 1
    assert "passed: cart stays under" in ros.log()
    assert "the recorder ended early" in ros.log()
    assert len(read_bag(out)["/scan"]) >= count
    assert mr_sim.check(out / "scene.yaml").endswith("is valid.")
    mr_sim.simulate(corridor(), 0.1, out, force=True)


def test_a_robot_that_never_comes_is_no_pass(ros, tmp_path):
    robot = post(0, reality="real", behaviours=[{"type": "position", "input": "odom"}])
    scene = save(tmp_path, {"entities": {"robot": robot}, "expect": [{"touch": "nothing"}]})
    assert ros.run(scene, "--duration", 5, "--patience", 0.3).wait(120) == 1
    assert "did not start within 0.3 s" in ros.log()
    assert "could not be judged: robot was never placed" in ros.log()


@pytest.mark.slow
def test_a_restarted_world_keeps_a_failure_and_cannot_vouch_for_the_rest(ros, tmp_path):
    scene = corridor({"max_speed": 0.5}, {"touch": "nothing"})
    scene["world"] = {"process": "apart"}
    scene["entities"]["cart"]["behaviours"].append({"type": "laser", "output": "scan", "rate": 10})
    scans, file = ros.collect("/scan", "sensor_msgs/msg/LaserScan"), tmp_path / "junit.xml"
    run = ros.run(save(tmp_path, scene), "--junit", file)
    ros.until(lambda: len(scans) > 12)
    os.kill(ros.pid("apart"), signal.SIGKILL)
    ros.until(lambda: ros.log().count("Active: /mr/world") == 2)
    run.send_signal(signal.SIGINT)
    assert run.wait(120) == 1
    assert list(junit_cases(file).values()) == ["passed", "failure", "error"], ros.log()


BROKEN = """
from mr_sim.plugin import Behaviour

class Ticks(Behaviour):
    def rate(self):
        return 20

    def process(self, stimulus):
        return 1 / 0

class Steps(Behaviour):
    def step(self, world):
        raise KeyError
"""


def test_a_behaviour_that_raises_in_any_process_fails_the_run(ros, tmp_path):
    ros.install(BROKEN, ticks="Ticks", steps="Steps")
    far, near = ({"behaviours": [{"type": kind}]} for kind in ("ticks", "steps"))
    scene = corridor(far=far | {"process": "apart"}, near=near) | {"room": {"robots": []}}
    assert ros.run(save(tmp_path, scene), "--duration", 0.5).wait(120) == 1
    for who in ("far ticks", "near steps"):
        assert f"FAILED: {who}: the behaviour raised an exception" in ros.log()
    assert ros.log().count("these keys have no effect in this run: room.") == 1


def test_scenario_time_waits_for_every_process(ros, tmp_path):
    scene = save(tmp_path, corridor(eye=LASER | {"process": "late"}))
    health = ros.collect("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
    ros.run(scene, "--process", "main")
    ros.until(lambda: "waiting for these processes to be active: late" in str(health))
    with mr_sim.connect(timeout=60) as world:
        assert not world.get("world.started")
        ros.run(scene, "--process", "late")
        ros.until(lambda: world.get("world.started"))


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (["--duration", "0"], "above 0"),
        (["--duration", "nan"], "above 0"),
        (["--duration", "1", "--process", "main"], "whole run"),
        (["--record", "."], "one of the inputs"),
        (["--junit", "scene.yaml"], "exists"),
    ],
)
def test_bad_flags_are_refused_before_anything_starts(ros, monkeypatch, capsys, words, text):
    monkeypatch.chdir(ros.folder)
    assert main(["run", str(save(ros.folder, corridor())), *words]) == 2
    assert text in capsys.readouterr().err

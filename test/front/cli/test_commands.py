import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import mr_sim
from mr_sim._offline import read_topic
from mr_sim.cli import main
from mr_sim.examples._runner import load_demo, run_lockstep
from mr_sim.processes.environment import dds_profile, isolated
from mr_sim_core.scene.files import shipped
from support.build import T0, laser_scene, odom, read_bag, save, scan, write_bag
from support.console import scene_file

VIRTUAL = str(shipped("config", "scenes", "virtual_pioneer.yaml"))


def test_help_imports_nothing_heavy():
    code = "import sys; from mr_sim.cli import parser; parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pydantic", "rclpy", "yaml"} & set(loaded)


def test_check_prints_the_tree_the_wiring_and_the_remaps(tmp_path, capsys):
    assert main(["check", str(save(tmp_path, laser_scene())), "--ros-args", "-r", "__ns:=/r1"]) == 0
    printed = capsys.readouterr().out
    assert "wall     virtual" in printed
    assert "/r1/scan -> [robot.laser laser] -> /r1/mr/scan" in printed
    assert "-r /r1/scan:=/r1/mr/scan" in printed


def test_replay_exit_statuses(tmp_path, capsys):
    bag = write_bag(tmp_path / "in", [("/odom", T0, odom(T0)), ("/scan", T0, scan(T0))])
    words = ["replay", str(save(tmp_path, laser_scene())), str(bag), "-o", str(tmp_path / "out")]
    assert main(words) == 0
    assert main(words) == 2
    assert "--force" in capsys.readouterr().err
    assert main([*words, "--force", "--set", "world.frame=map"]) == 1
    assert "no message was placed" in capsys.readouterr().out
    assert main([*words, "--force", "--ros-args", "-r", "odom:=wheels"]) == 2


def test_a_virtual_robot_avoids_real_obstacles_through_their_proxies():
    path = []

    def keep(record):
        if record.topic == "/odom":
            path.append((record.message.pose.pose.position.x, record.message.pose.pose.position.y))

    summary = mr_sim.simulate(VIRTUAL, 20, on_message=keep)
    cylinders = np.array([(1.9, -0.15), (3.7, 0.75), (5.4, -0.35)])
    assert np.hypot(*np.subtract(path[-1], (7, 0))) < 0.15
    assert np.linalg.norm(np.array(path)[:, None] - cylinders, axis=2).min() > 0.25 + 0.19
    assert summary.ok
    assert not [item for item in summary.interactions if item.behaviour == "contact"]


def test_a_seed_repeats_exactly_and_another_differs(tmp_path):
    for name, seed in (("a", "1"), ("b", "1"), ("c", "2")):
        assert (
            main(["sim", VIRTUAL, "--duration", "2", "-o", str(tmp_path / name), "--seed", seed])
            == 0
        )
    a, b, c = (read_bag(tmp_path / name, raw=True) for name in "abc")
    assert a == b
    assert a["/scan"] != c["/scan"]
    assert (len(a["/scan"]), len(a["/odom"])) == (20, 100)


def test_sim_says_when_a_real_robot_has_no_stand_in():
    with pytest.raises(mr_sim.InputError, match=r"nothing publishes /odom.*'stand_in'"):
        mr_sim.simulate(laser_scene(), 1)


def test_the_demo_fails_if_its_client_is_left_on_the_raw_scan():
    demo = load_demo("pioneer")
    demo.scene = type(demo.scene)(demo.scene.document.overridden(["clients.avoider.remap={}"]))
    run_lockstep(demo)
    assert demo.finished()
    assert not demo.judge().succeeded


def test_a_demo_drops_every_way_to_a_real_robot_and_a_run_keeps_the_users_profile():
    mine = {"FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"}
    outside = {"ROS_DISCOVERY_SERVER": "robot", "ROS_STATIC_PEERS": "robot", "ROS_DOMAIN_ID": "42"}
    inside = isolated(outside | mine)
    assert not {"robot", "mine.xml", "42"} & set(inside.values())
    assert inside["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert (dds_profile(mine), list(dds_profile({}).values())) == (
        {},
        [str(shipped("config", "fastdds.xml"))],
    )


def test_in_the_soccer_demo_a_killed_client_rejoins_and_a_goal_is_scored():
    demo = load_demo("soccer")
    run_lockstep(demo)
    assert demo.judge().succeeded, demo.judge().lines


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_output(tmp_path, number):
    words = ["sim", VIRTUAL, "--duration", "1e6", "-o", "out"]
    with subprocess.Popen(
        [sys.executable, "-m", "mr_sim", *words], cwd=tmp_path, stderr=subprocess.PIPE
    ) as run:
        while run.poll() is None and not any(f.stat().st_size for f in tmp_path.rglob("*.mcap")):
            time.sleep(0.02)
        run.send_signal(number)
        # Interrupted inside an `exec`, Python ends by the signal, which a shell shows as 130 too.
        try:
            assert run.wait(60) in (130, -signal.SIGINT)
        finally:
            run.kill()
        assert run.stderr.read() == b"mr-sim: interrupted.\n"
    assert list(tmp_path.iterdir()) == []


def test_a_watched_simulation_writes_the_scans_that_an_unwatched_one_does(tmp_path, capsys):
    words = ["sim", str(scene_file(tmp_path)), "--duration", "0.5"]
    assert main(words) == main([*words, "-o", "unused", "--save-in", "."]) == 2
    assert "-o is required" in capsys.readouterr().err
    assert main([*words, "-o", str(tmp_path / "plain")]) == 0
    assert main([*words, "-o", str(tmp_path / "watched"), "--console", "127.0.0.1:0"]) == 0
    plain, watched = (read_topic(tmp_path / run, "/mr/scan") for run in ("plain", "watched"))
    assert len(plain) > 3
    assert [(m.header, m.ranges.tolist()) for m in watched] == [
        (m.header, m.ranges.tolist()) for m in plain
    ]

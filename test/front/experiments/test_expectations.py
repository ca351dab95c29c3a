"""Expectations in simulations and replays, against times and distances worked out on paper."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

import mr_sim
from mr_sim.cli import main
from mr_sim_bridge.offline.junit import write_junit
from support.build import T0, odom, read_bag, save, write_bag
from support.experiments import corridor, junit_cases, post

PERSON = {"class": "person"}
ALL = [{"reach": "dock"}, {"touch": "nothing"}, {"keep_distance": 1}, {"max_speed": 1.1}]


def verdict(expectation, seconds=4, **entities):
    summary = mr_sim.simulate(corridor(expectation, **entities), seconds)
    (found,) = summary.expectations
    assert summary.ok == found.passed
    return found


def followed(*expect):
    scene = corridor(*expect, anna=post(2, 1.5, **PERSON))
    scene["entities"]["cart"] |= {
        "reality": "real",
        "behaviours": [{"type": "position", "input": "odom"}],
    }
    return scene


def replayed(folder, times, x=lambda t: t):
    records = [("/odom", T0 + t, odom(T0 + t, x(t))) for t in times]
    records += [("/other", T0 + t, odom(T0 + t)) for t in np.arange(0, 4.01, 0.1)]
    bag = write_bag(folder / "in", records)
    return mr_sim.replay(followed(*ALL), bag, folder / "out").expectations


@pytest.mark.parametrize(
    ("within", "seconds", "status", "measured"),
    [
        (2.6, 4, "passed", 2.5),
        (None, 4, "passed", 2.5),
        (2.4, 4, "failed", 2.5),
        (2, 2, "failed", None),
        (None, 2, "failed", None),
        (3, 2, "unjudged", None),
    ],
)
def test_a_zone_must_be_reached_in_time(within, seconds, status, measured):
    found = verdict({"reach": "dock", "within": within}, seconds)
    assert (found.status, found.measured) == (status, pytest.approx(measured, abs=0.011))


def test_each_body_touched_counts_once_and_a_near_miss_not_at_all():
    bodies = {"a": post(1), "b": post(3), "missed": post(2, 0.31)}
    found = verdict({"touch": "nothing"}, **bodies)
    assert (found.status, found.measured) == ("failed", 2)
    assert "touched a at 0.70 s" in found.detail
    assert verdict({"touch": "nothing", "except": ["a", "b"]}, **bodies).passed


def test_the_floor_is_no_contact():
    ball = {"shape": {"sphere": {"radius": 0.1}}, "mass": 1, "pose": {"xyz": [0, 2, 0.2]}}
    assert verdict({"touch": "nothing", "entity": "ball"}, 1, ball=ball).passed


def test_a_driven_robot_that_a_wall_stops_has_touched_it(tmp_path):
    (tmp_path / "go.py").write_text(
        "class Go:\n"
        "    subscribes, publishes, rate = {}, {'cmd_vel': 'geometry_msgs/msg/Twist'}, 10\n"
        "    def tick(self, seconds): return {'cmd_vel': {'linear': {'x': 1}}}\n"
    )
    scene = corridor({"touch": "nothing"}, wall=post(1))
    scene["entities"]["cart"]["behaviours"] = [{"type": "drive", "input": "cmd_vel"}]
    scene["clients"] = {"go": {"controller": "go.py:Go"}}
    assert "touched wall" in mr_sim.simulate(save(tmp_path, scene), 3).problems[0]


@pytest.mark.parametrize(("limit", "status"), [(0.8, "passed"), (0.81, "failed")])
def test_distance_is_to_the_nearest_person_seen_from_above(limit, status):
    anna = post(2, -0.8, **PERSON) | {"pose": {"xyz": [2, -0.8, 1]}}
    others = {"anna": anna, "ben": post(1, 3, **PERSON), "cow": post(3, 0.5, **{"class": "cow"})}
    found = verdict({"keep_distance": limit}, **others)
    assert (found.status, found.measured) == (status, pytest.approx(0.8))
    assert "of anna at 2.00 s" in found.detail
    assert verdict({"keep_distance": 1, "from": "cow"}, **others).measured == pytest.approx(0.5)


def test_distance_is_unjudged_without_people():
    assert verdict({"keep_distance": 1}, 1).status == "unjudged"


@pytest.mark.parametrize(("limit", "status"), [(1, "passed"), (0.99, "failed")])
def test_speed_may_meet_its_limit_but_not_exceed_it(limit, status):
    found = verdict({"max_speed": limit}, 2)
    assert (found.status, found.measured) == (status, pytest.approx(1))


def test_judging_goes_on_through_edits():
    run = mr_sim.Simulation(corridor({"keep_distance": 1}, {"reach": "dock"}))
    run.run(1)
    run.add("anna", post(3, 0.6, **PERSON))
    run.run(3)
    measured = [each.measured for each in run.summary().expectations]
    assert measured == pytest.approx([0.6, 2.5], abs=0.011)


def test_a_replay_is_judged_and_noise_or_a_jump_is_no_speed(tmp_path):
    noise = np.random.default_rng(1)
    found = replayed(
        tmp_path, np.arange(0, 4, 0.02), lambda t: t + noise.normal(0, 0.002) + 5 * (t > 3.5)
    )
    assert [each.status for each in found] == ["passed"] * 4
    assert [each.measured for each in found] == pytest.approx([2.5, 0, 1.5, 1], abs=0.06)
    assert set(read_bag(tmp_path / "out")) == {"/odom", "/other"}
    assert not (tmp_path / "out" / "run.json").exists()


def test_nothing_passes_once_the_poses_stop(tmp_path):
    found = replayed(tmp_path, np.arange(0, 1, 0.02))
    assert [each.status for each in found] == ["unjudged"] * 4
    assert "pose was lost" in found[1].detail


def test_nothing_passes_for_a_robot_that_was_never_placed(tmp_path):
    found = replayed(tmp_path, np.arange(0, 4, 0.1), lambda t: np.nan)
    assert [(each.status, each.measured) for each in found] == [("unjudged", None)] * 4


def test_the_top_speed_in_a_real_recording_is_that_of_its_odometry(data, tmp_path):
    bag = data / "laser" / "pioneer_sick"
    summary = mr_sim.replay(
        followed({"max_speed": 0.1}), bag, tmp_path / "out", duration=30, topics=["odom"]
    )
    poses = read_bag(tmp_path / "out")["/odom"]
    times = np.array([m.header.stamp.sec + m.header.stamp.nanosec / 1e9 for m in poses])
    grid = np.arange(times[0], times[-1], 0.01)
    x, y = (np.interp(grid, times, [getattr(m.pose.pose.position, a) for m in poses]) for a in "xy")
    fastest = np.hypot(x[25:] - x[:-25], y[25:] - y[:-25]).max() / 0.25
    (found,) = summary.expectations
    assert (found.status, found.measured) == ("failed", pytest.approx(fastest, rel=0.05))


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("{reach: dok}", "'dok' is not a zone. .*dock"),
        ("{reach: cart}", "not a zone"),
        ("{reech: dock}", "unknown key 'reech'"),
        ("{entity: cart}", "exactly one"),
        ("{reach: dock, max_speed: 1}", "exactly one"),
        ("{max_speed: 1, within: 3}", "'within' goes with reach"),
        ("{max_speed: -1}", "greater than or equal to 0"),
        ("{max_speed: .nan}", "finite|greater|less"),
        ("{touch: dock}", "'nothing'"),
        ("{touch: nothing, except: [wall]}", "no entity 'wall'"),
        ("{touch: nothing, entity: dock}", "no shape"),
        ("{keep_distance: 1, entity: card}", "no entity 'card'"),
        ("{max_speed: 2, name: first}", "used twice"),
    ],
)
def test_check_names_the_line_of_a_bad_expectation(tmp_path, capsys, entry, words):
    text = save(tmp_path, corridor({"name": "first", "max_speed": 1})).read_text() + f"- {entry}\n"
    assert main(["check", str(save(tmp_path, text))]) == 2
    assert re.search(
        rf"\b{len(text.splitlines())}\b.*expect\[1\].*({words})", capsys.readouterr().err
    )


def test_the_entity_is_required_among_several_robots():
    with pytest.raises(mr_sim.InputError, match="several robots: cart, other"):
        mr_sim.check(corridor({"max_speed": 1}, other=post(0, 3, **{"class": "robot"})))


def test_sim_exits_1_and_writes_junit(tmp_path, capsys):
    expect = [{"reach": "dock"}, {"max_speed": 0.5}, {"max_speed": 2}]
    scene = save(tmp_path, corridor(*expect, {"keep_distance": 1, "name": "<far> & away"}))
    file = tmp_path / "reports" / "junit.xml"
    words = ["sim", str(scene), "--duration", "3", "--junit", str(file), "-o"]
    assert main([*words, str(tmp_path / "a")]) == 1
    assert "FAILED: cart stays under its speed limit: top speed 1.000" in capsys.readouterr().out
    assert junit_cases(file) == {
        "the run is valid": "passed",
        "cart reaches dock": "passed",
        "cart stays under its speed limit": "failure",
        "cart stays under its speed limit (3)": "passed",
        "<far> & away": "error",
    }
    assert main([*words, str(tmp_path / "b")]) == 2
    assert not (tmp_path / "b").exists()
    assert main([*words, str(tmp_path / "b"), "--force", "--set", "expect=[{reach: dock}]"]) == 0


def test_junit_holds_any_text_of_a_run_that_raised(tmp_path):
    write_junit(tmp_path / "j.xml", {"a\x00": "bad \x1b[0m <input>"})
    root = ElementTree.parse(tmp_path / "j.xml").getroot()
    assert (root.get("tests"), root.get("errors")) == ("1", "1")
    assert root.findtext(".//error").endswith("<input>")


@pytest.mark.parametrize(
    ("base", "remap"),
    [
        ([{"type": "drive", "input": "late"}], "-r /late:=/first\n"),
        (
            [
                {"type": "position", "input": "odom"},
                {"type": "drive_guard", "input": "late", "output": "cmd_vel"},
            ],
            "--ros-args -r /cmd_vel:=/first\n",
        ),
    ],
)
def test_a_client_is_remapped_onto_the_start_of_a_chain_of_commands(base, remap):
    fault = {"type": "fault", "input": "first", "output": "late", "schedule": [{"delay": 0.1}]}
    reality = "real" if len(base) > 1 else "virtual"
    robot = post(0, reality=reality, behaviours=[*base, fault])
    assert remap in mr_sim.check({"entities": {"robot": robot}})

"""Clearance, time to collision, events and topics, against figures worked out on paper."""

import math

import pytest

import mr_sim
from support.build import T0, odom, read_bag, scan, twist, write_bag
from support.experiments import corridor, post


def verdict(expectation, seconds=3, triggers=(), **entities):
    scene = corridor(expectation, **entities) | {"triggers": list(triggers)}
    return mr_sim.simulate(scene, seconds).expectations[0]


def ball(x, y, **keys):
    return {"shape": {"sphere": {"radius": 0.1}}, "pose": {"xyz": [x, y, 0]}, **keys}


def walker(start, end, speed=1):
    route = {"type": "route", "points": [[*start, 0], [*end, 0]], "speed": speed}
    return {"class": "person", "shape": {"sphere": {"radius": 0.1}}, "behaviours": [route]}


@pytest.mark.parametrize(
    ("keys", "status", "gap", "other", "time"),
    [
        ({}, "failed", 0.2, "near", 0.7),
        ({"except": ["near"]}, "passed", 0.7, "anna", 1.8),
        ({"from": "person"}, "passed", 0.7, "anna", 1.8),
        ({"from": "tree"}, "passed", 39.7, "far", 0.8),
    ],
)
def test_clearance_is_between_surfaces(keys, status, gap, other, time):
    anna, far = ball(2, -1, **{"class": "person"}), ball(1, 40, **{"class": "tree"})
    found = verdict({"clearance": 0.3, **keys}, near=post(1, 0.5), anna=anna, far=far)
    assert (found.status, found.measured) == (status, pytest.approx(gap, abs=1e-3))
    assert found.margin == pytest.approx(gap - 0.3, abs=1e-3)
    assert time - 0.02 <= found.time <= time + 0.62
    assert f"from {other} at" in found.detail


def test_the_margin_of_touch_is_the_gap():
    margins = [verdict({"touch": "nothing"}, a=post(1, y)).margin for y in (0.5, 0.25)]
    assert margins == pytest.approx([0.2, -0.05], abs=1e-3)


def test_an_overlap_is_negative_and_no_body_is_no_pass():
    assert verdict({"clearance": 0}, a=post(1, 0.25)).measured == pytest.approx(-0.05, abs=1e-3)
    assert verdict({"clearance": 0.1}).status == "unjudged"
    assert verdict({"time_to_collision": 1, "from": "cow"}, a=post(1)).status == "unjudged"


@pytest.mark.parametrize(
    ("other", "seconds"),
    [
        (post(3.5), 2.2),  # The faces are 3.2 m apart at first.
        (walker((5.3, 0), (-9, 0), 1.5), 1.0),  # 5 m, closed at 2.5 m/s
        (walker((3, -3), (3, 9)), 2 - (0.2 + 0.1 / math.sqrt(2))),  # It meets the corner.
        (walker((3, -4), (3, 9)), None),  # It passes behind.
        (post(2, 0.31), None),
        (walker((0.5, 0), (9, 0)), None),
    ],
)
def test_time_to_collision_counts_only_courses_that_meet(other, seconds):
    found = verdict({"time_to_collision": 1.5}, 1, other=other)
    assert found.measured == pytest.approx(seconds, abs=0.015)
    assert found.passed == (seconds is None or seconds > 1.5)
    assert found.time == (None if seconds is None else pytest.approx(1, abs=0.011))
    assert (found.margin > 0) == found.passed


BELL = [{"when": {"time": time}, "do": [{"emit": "bell"}]} for time in (1, 2.7)]


@pytest.mark.parametrize(
    ("keys", "status", "measured"),
    [
        ({}, "passed", 2.5),
        ({"event": "^left/"}, "failed", None),
        ({"within": 2}, "failed", None),
        ({"after": "^triggered/0", "within": 1.6}, "passed", 1.5),
        ({"after": "^triggered/0", "within": 1.4}, "failed", None),
        ({"after": 2, "within": 1}, "passed", 0.5),
        ({"after": "^bell"}, "failed", None),  # Nothing enters after the second.
        ({"after": "^bell", "within": 1.6}, "unjudged", 1.5),
        ({"after": "^never"}, "unjudged", None),
    ],
)
def test_an_event_must_come_in_time(keys, status, measured):
    found = verdict({"event": "^entered/dock/cart$"} | keys, triggers=BELL)
    assert (found.status, found.measured) == (status, pytest.approx(measured, abs=0.011))


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    """The speed falls from 1 at 1 s to 0 at 2 s, and is 1 again from 2.5 s."""
    speeds = {n / 10: min(max(2 - n / 10, 0), 1) if n < 25 else 1 for n in range(31)}
    records = [("/cmd_vel", T0 + t, twist(speed)) for t, speed in speeds.items()]
    records += [("/scan", T0 + 1, scan(T0 + 1, [3, math.nan, 0.5, math.inf]))]
    records += [("/odom", T0 + 1, odom(T0 + 1, math.nan))]
    return write_bag(tmp_path_factory.mktemp("bag") / "in", records)


SPEED = {"topic": "cmd_vel", "field": "linear.x"}
BRAKES = SPEED | {"max": 0.25, "after": "^triggered/0"}


@pytest.mark.parametrize(
    ("expectation", "status", "measured", "time", "text"),
    [
        (SPEED | {"max": 1}, "passed", 1, 0, "was 1 at 0.00 s"),
        (SPEED | {"min": 0.1, "max": 2}, "failed", 0, 2, "at least 0.1 and at most 2"),
        (BRAKES | {"within": 0.85}, "passed", 0.2, 1.8, "within 0.85 s of 1.00 s"),
        (BRAKES | {"within": 0.5}, "failed", 0.5, 1.5, "was 0.5 at 1.50 s"),
        (BRAKES, "failed", 1, 1, ""),
        (SPEED | {"max": 0.25, "after": 2.6, "within": 1}, "unjudged", None, None, "too soon"),
        (SPEED | {"equals": 0, "within": 3}, "passed", 0, 2, ""),
        ({"topic": "scan", "field": "ranges", "min": 0.6}, "failed", 0.5, 1, ""),
        ({"topic": "scan", "field": "ranges[0]", "min": 0.6}, "passed", 3, 1, ""),
        ({"topic": "scan", "field": "ranges[-1]", "max": 9}, "failed", None, 1, "was inf"),
        ({"topic": "scan", "field": "ranges[4]", "max": 9}, "unjudged", None, None, "no item 4"),
        ({"topic": "scan", "field": "header.frame_id", "equals": "laser"}, "passed", None, 1, ""),
        ({"topic": "scan", "field": "header.frame_id", "equals": "x"}, "failed", None, 1, "laser"),
        ({"topic": "odom", "field": "pose.pose.position.x", "max": 9}, "failed", None, 1, "nan"),
        ({"topic": "scan", "within": 0.5}, "failed", None, 0.5, "none came"),
        ({"topic": "scan"}, "passed", None, 1, "a message came"),
        ({"topic": "sacn"}, "unjudged", None, None, "no message came on sacn"),
        (SPEED | {"field": "linaer.x", "max": 1}, "unjudged", None, None, "mean 'linear'"),
        (SPEED | {"field": "linear", "max": 1}, "unjudged", None, None, "Name one of its"),
    ],
)
def test_a_field_of_any_message_is_judged(
    mr_sim_replay, bag, expectation, status, measured, time, text
):
    scene = {"triggers": BELL[:1], "expect": [expectation]}
    (found,) = mr_sim_replay(scene, bag, check=False).summary.expectations
    assert (found.status, found.measured) == (status, pytest.approx(measured))
    assert found.time == pytest.approx(time, abs=0.011)
    assert text in found.detail


def test_a_controller_in_a_replay_takes_the_place_of_the_recorded_one(bag, tmp_path):
    (tmp_path / "slow.py").write_text(
        "class Slow:\n"
        "    subscribes = {'scan': 'sensor_msgs/msg/LaserScan'}\n"
        "    publishes = {'cmd_vel': 'geometry_msgs/msg/Twist'}\n"
        "    def receive(self, topic, scan):\n"
        "        return {'cmd_vel': {'linear': {'x': scan.ranges[2] / 4}}}\n"
    )
    client = {"controller": f"{tmp_path}/slow.py:Slow"}
    scene = {"clients": {"slow": client}, "expect": [SPEED | {"max": 0.2}]}
    summary = mr_sim.replay(scene, bag, tmp_path / "out")
    written = read_bag(tmp_path / "out")
    assert (summary.ok, summary.expectations[0].measured) == (True, 0.125)
    assert (len(written["/cmd_vel"]), len(written["/raw/cmd_vel"])) == (1, 31)
    assert "/raw/cmd_vel" in summary.notes[0]


@pytest.mark.parametrize(
    ("expectation", "text"),
    [
        ({"event": "("}, "not a regular expression"),
        ({"topic": "a", "max": 1}, "'field' goes together with"),
        (SPEED | {"min": 2, "max": 1}, "no value could pass"),
        ({"clearance": 1, "after": "x"}, "'after' goes with event or topic, not with clearance"),
        ({"event": "x", "entity": "cart"}, "'entity' goes with"),
    ],
)
def test_a_bad_expectation_is_refused(expectation, text):
    with pytest.raises(mr_sim.InputError, match=text):
        mr_sim.check(corridor(expectation))

import math

import numpy as np
import pytest

from support.build import odom
from support.rig import Rig

G = 9.80665
BALL = {"shape": {"sphere": {"radius": 0.15}}, "pose": {"xyz": [1, 0, 0.15]}, "mass": 0.4}
CRATE = {"shape": {"box": [0.4, 0.6, 0.3]}, "pose": {"xyz": [1, 0, 0.15]}, "mass": 3}


def rig_with(body, world=None, shape=None):
    robot = {
        "reality": "real",
        "shape": shape or {"box": [0.4, 0.4, 0.3], "pose": {"xyz": [0, 0, 0.16]}},
        "behaviours": [{"type": "position", "input": "odom"}],
    }
    return Rig({"version": 1, "world": world or {}, "entities": {"robot": robot, "body": body}})


def follow(rig, path, seconds, period=0.02):
    """Sends ``path(t)`` as odometry, unless it is None. Returns the body's speeds."""
    start, speeds = rig.now, []
    for step in range(round(seconds / period)):
        rig.run_to(start + step * period)
        if (place := path(step * period)) is not None:
            rig.send("/odom", odom(rig.now, *place))
        speeds.append(math.hypot(*rig.runtime.world.velocity(rig.runtime.scene["body"]).linear))
    return np.array(speeds)


@pytest.mark.parametrize("period", [0.02, 0.1])
@pytest.mark.parametrize("speed", [0.2, 1.5])
def test_a_pushed_crate_takes_the_robots_speed(speed, period):
    rig = rig_with(CRATE)
    speeds = follow(rig, lambda t: (0.4 + speed * t,), 2, period)
    assert speeds[-8:].mean() == pytest.approx(speed, rel=0.03)
    assert speeds.max() < 1.15 * speed
    assert rig.pose("body").x - rig.pose("robot").x == pytest.approx(0.4, abs=0.005)


@pytest.mark.parametrize("restitution", [0.0, 0.5, 1.0])
def test_a_struck_ball_leaves_as_from_a_moving_wall(restitution):
    floating = BALL | {"restitution": restitution, "pose": {"xyz": [1, 0, 0.2]}}
    speeds = follow(rig_with(floating, {"gravity": 0}), lambda t: (t,), 1)
    assert speeds.max() == pytest.approx(1 + restitution, rel=0.03)


def test_a_turning_robot_strikes_with_the_speed_of_the_point_that_touches():
    boom = {"box": [2.2, 0.1, 0.3], "pose": {"xyz": [0, 0, 0.2]}}
    floating = BALL | {"friction": 0, "pose": {"xyz": [1, 0, 0.2]}}
    speeds = follow(rig_with(floating, {"gravity": 0}, boom), lambda t: (0, 0, t - 0.5), 0.4)
    assert speeds.max() == pytest.approx(math.sqrt(1 - 0.2**2), rel=0.05)


def test_a_crate_that_is_let_go_slides_as_far_as_friction_allows():
    rig = rig_with(CRATE)
    follow(rig, lambda t: (min(2 * t, 2.0),), 2, 0.01)
    assert rig.pose("body").x - 2.4 == pytest.approx(2**2 / (2 * 0.6 * G), abs=0.04)


@pytest.mark.parametrize("body", [BALL, CRATE])
@pytest.mark.parametrize("landing", [0.7, 0.9, 1.0, 3.0])
def test_a_pose_jump_does_not_hurl_a_body(body, landing):
    rig = rig_with(body)
    speeds = follow(rig, lambda t: (0.0 if t < 0.2 else landing,), 1.5)
    assert speeds.max() < 0.3
    assert math.dist(rig.pose("body").xyz, (1, 0, 0.15)) < 0.6
    assert rig.pose("body").z > 0.1


def test_a_robot_whose_odometry_stops_does_not_go_on_pushing():
    rig = rig_with(CRATE)
    speeds = follow(rig, lambda t: (0.4 + 0.5 * t,) if t < 1 else None, 2)
    assert speeds[-30:].max() < 0.01
    assert rig.pose("body").x < 1.45


def test_a_small_correction_of_the_pose_does_not_hurl_a_body():
    rig = rig_with(BALL)
    speeds = follow(rig, lambda t: (0.2 * t + (0.5 if t < 0.3 else 0.7),), 1)
    assert speeds.max() < 0.5


def test_a_force_off_centre_moves_and_turns_a_body_as_newton_says():
    floating = CRATE | {"pose": {"xyz": [5, 3, 1]}}
    rig = rig_with(floating, {"gravity": 0})
    world, body = rig.runtime.world, rig.runtime.scene["body"]
    follow(rig, lambda t: (0.0,), 0.1)
    world.dynamics.push(body, (30, 0, 0), (5, 3.1, 1), (0, 0, 0))
    follow(rig, lambda t: (0.0,), 0.1)
    linear, angular = world.velocity(body)
    assert linear == pytest.approx((30 * 0.01 / 3, 0, 0), abs=1e-4)
    assert angular == pytest.approx((0, 0, -3 * 0.01 / (3 * (0.4**2 + 0.6**2) / 12)), abs=1e-3)


def test_a_stack_stands():
    rig = rig_with(CRATE)
    scene = rig.runtime.scene.document.data
    scene["entities"]["top"] = CRATE | {"pose": {"xyz": [1.05, 0, 0.45]}}
    rig = Rig(scene)
    follow(rig, lambda t: (0.0,), 5, 0.1)
    assert rig.pose("top").xyz == pytest.approx((1.05, 0, 0.45), abs=0.002)


def test_bodies_at_rest_stay_where_they_are():
    rig = rig_with(CRATE)
    follow(rig, lambda t: (0.6,), 3)
    assert rig.pose("body").xyz == pytest.approx((1, 0, 0.15), abs=0.001)

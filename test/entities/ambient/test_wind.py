import math

import numpy as np
import pytest

from mr_sim_core.messages import velocity_of
from support.build import odom
from support.rig import Rig
from support.vehicles import block, command, doing, drive, run, scene, vectors, vehicle, zone

WEST_WIND = {"type": "wind", "velocity": [10, 0, 0]}


def speed(rig, path):
    return rig.runtime.world.velocity(rig.runtime.scene[path]).linear


@pytest.mark.parametrize(("kind", "drift"), [("aircraft", 2), ("boat", 0.4), ("differential", 0)])
@pytest.mark.parametrize("yaw", [0, 2.0])
def test_aircraft_and_boats_drift_downwind_whichever_way_they_face(kind, drift, yaw):
    rig = run(scene(robot=vehicle(kind=kind, at=(0, 0, 2), yaw=yaw), wind=doing(WEST_WIND)), 8)
    assert speed(rig, "robot") == pytest.approx((drift, 0, 0), abs=1e-3)


def test_a_landed_aircraft_stays_put_and_a_flying_one_can_hold_against_the_wind():
    assert run(scene(robot=vehicle(kind="aircraft"), wind=doing(WEST_WIND)), 1).pose("robot").x == 0
    rig = Rig(scene(robot=vehicle(kind="aircraft", at=(0, 0, 2)), wind=doing(WEST_WIND)))
    assert drive(rig, 2, x=-2.0).x == pytest.approx(0)


def test_a_disabled_wind_is_calm():
    robot, wind = vehicle(kind="aircraft", at=(0, 0, 2)), doing(WEST_WIND | {"enabled": False})
    assert run(scene(robot=robot, wind=wind), 1).pose("robot").x == 0


def test_a_fan_blows_only_in_its_zone():
    fan = zone((0, 0, 2), (4, 4, 4), WEST_WIND)
    rig = run(scene(robot=vehicle(kind="aircraft", at=(0, 0, 2), acceleration=100), fan=fan), 3)
    assert rig.pose("robot").x == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("winds", [[10], [4, 6]])
def test_a_free_body_gathers_speed_as_square_law_drag_says(winds):
    blowing = {
        f"wind{n}": doing({"type": "wind", "velocity": [v, 0, 0]}) for n, v in enumerate(winds)
    }
    rig = run(scene({"gravity": 0}, box=block((0, 0, 5), (1, 0.5, 0.4), mass=2), **blowing), 2)
    rate = 0.5 * 1.225 * 1.05 * 0.2 / 2
    assert speed(rig, "box") == pytest.approx((10 - 10 / (1 + rate * 10 * 2), 0, 0), abs=0.03)


def test_it_moves_a_light_box_but_not_a_heavy_one_and_hurls_nothing_faster_than_itself():
    boxes = {
        name: block((0, 3 * n, 0.15), (0.5, 0.5, 0.3), mass=mass)
        for n, (name, mass) in enumerate([("foam", 1e-4), ("light", 0.5), ("heavy", 20)])
    }
    rig = run(scene(wind=doing(WEST_WIND), **boxes), 1)
    assert rig.pose("light").x > 1
    assert abs(rig.pose("heavy").x) < 1e-3
    assert 8 < speed(rig, "foam")[0] <= 10.01


def test_gusts_have_the_stated_spread_and_follow_the_seed():
    def gusts(seed, seconds):
        keys = {"kind": "aircraft", "windage": 1, "acceleration": 1e3, "rate": 2}
        wind = doing(WEST_WIND | {"gust": 2, "gust_time": 2})
        given = scene({"seed": seed, "rate": 2}, robot=vehicle(at=(0, 0, 2), **keys), wind=wind)
        return np.array(
            [velocity_of(m.twist.twist).linear for m in run(given, seconds).out("/odom")]
        )

    found = gusts(1, 300)[1:]
    assert found.mean(axis=0) == pytest.approx((10, 0, 0), abs=0.2)
    assert found.std(axis=0) == pytest.approx((2, 2, 0), rel=0.15)
    assert (gusts(1, 5)[1:] == found[:10]).all()
    assert (gusts(2, 5)[1:, 0] != found[:10, 0]).all()


def test_a_real_vehicle_feels_the_wind_in_its_commands_but_not_once_its_pose_is_stale():
    drift = {"type": "wind_drift", "input": "mr/cmd_vel", "output": "cmd_vel", "max_drift": 1.5}
    robot = doing({"type": "position", "input": "odom"}, drift, reality="real")
    rig = Rig(scene(robot=robot, wind=doing(WEST_WIND)))
    rig.send("/mr/cmd_vel", command(x=1.0))
    rig.send("/odom", odom(1, yaw=math.pi / 2))
    rig.send("/mr/cmd_vel", command(x=1.0), at=1.1)
    rig.send("/mr/cmd_vel", command(x=1.0), at=3)
    assert vectors(rig.out("/cmd_vel"), "linear") == pytest.approx(
        np.array([(1, 0, 0), (1, -1.5, 0), (1, 0, 0)])
    )

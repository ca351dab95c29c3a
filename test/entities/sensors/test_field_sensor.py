import math

import numpy as np
import pytest

import mr_sim
from mr_sim_bridge.codec import build
from support.build import head
from support.rig import Rig
from support.vehicles import block, doing, drive, run, scene, vehicle, zone

SENSOR = {"type": "field_sensor", "quantity": "heat", "output": "out"}
SOURCE = {"type": "field_source", "quantity": "heat", "strength": 80}


def read(keys=None, **others):
    sensor = doing(SENSOR | (keys or {}), at=(0, 0, 1))
    return run(scene(sensor=sensor, **others), 0.01).last("/out").data


@pytest.mark.parametrize(
    ("falloff", "x", "expected"),
    [
        ("inverse_square", 4, 20),
        ("inverse_square", 0, 80),
        ("gaussian", 2, 80 / math.sqrt(math.e)),
        ("uniform", 900, 80),
    ],
)
def test_a_source_weakens_with_distance(falloff, x, expected):
    source = doing(SOURCE | {"falloff": falloff, "radius": 2}, at=(x, 0, 1))
    other = doing(SOURCE | {"quantity": "gas"})
    assert read({"ambient": 15}, source=source, other=other) == pytest.approx(15 + expected)


def test_each_wall_takes_its_share_but_the_sources_own_body_does_not():
    stove = block((4, 0, 1), (1, 1, 1), behaviours=[SOURCE | {"through_walls": 0.5}])
    walls = {"thin": block((1, 0, 1), (0.05, 9, 9)), "thick": block((2.3, 0, 1), (1.5, 9, 9))}
    assert read(stove=stove, **walls) == pytest.approx(80 / 16 / 4)


def test_decibels_add_as_powers():
    keys = {"decibels": True, "ambient": -200}
    assert read(keys, a=doing(SOURCE, at=(10, 0, 1))) == pytest.approx(60)
    twice = {name: doing(SOURCE, at=(0, 0, 1)) for name in "ab"}
    assert read(keys, **twice) == pytest.approx(80 + 10 * math.log10(2))


def test_a_slow_noisy_sensor_follows_a_step_with_its_time_constant():
    room = zone((50.55, 0, 0), (100, 9, 9), SOURCE | {"falloff": "uniform"})
    keys = {"response_time": 2, "message": "Temperature", "noise": 0.01}
    rig = Rig(scene(robot=vehicle(SENSOR | keys), room=room))
    drive(rig, 2.5, x=1.0)
    readings = rig.out("/out")
    assert readings[-1].temperature == pytest.approx(80 * (1 - 1 / math.e), abs=0.05)
    assert 0 < np.std([reading.temperature for reading in readings[:5]]) < 0.03
    assert readings[-1].variance == pytest.approx(1e-4)


@pytest.mark.parametrize(("x", "expected"), [(0, 101.5), (9, 21.5)])
def test_it_adds_the_field_to_a_real_reading_and_else_leaves_that(x, expected):
    sensor = doing(SENSOR | {"input": "raw"}, at=(x, 0, 0), reality="real")
    rig = Rig(scene(sensor=sensor, fire=zone((0, 0, 0), (2, 2, 2), SOURCE)))
    sent = {"header": head(1, "probe"), "temperature": 21.5}
    rig.send("/raw", build("sensor_msgs/msg/Temperature", sent))
    rig.send("/raw", build("std_msgs/msg/Float32", {"data": 21.5}))
    first, second = rig.out("/out")
    assert (first.temperature, second.data) == (expected, expected)
    assert rig.counts("sensor:field_sensor").changed == 2 * (x == 0)


def test_check_points_out_a_mistyped_quantity():
    report = mr_sim.check(scene(a=doing(SENSOR | {"quantity": "heet"}), b=doing(SOURCE)))
    assert "nothing gives off 'heet'. Did you mean 'heat'?" in report

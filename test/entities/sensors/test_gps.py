import math

import numpy as np
import pytest

import mr_sim
from mr_sim_bridge.codec import build
from mr_sim_core.errors import InputError
from support.build import head, odom, read_bag
from support.rig import Rig
from support.vehicles import doing, drive, east_north_up, run, scene, vehicle, zone

SVALBARD = {"latitude": 78.9235, "longitude": 11.9099, "altitude": 40.0}
BOSTON = {"latitude": 42.3758, "longitude": -71.1474, "altitude": 7.0}
GPS = {"type": "gps", "output": "fix"}
REAL_GPS = {"type": "gps", "input": "fix", "output": "mr/fix"}
DENY = {"type": "gps_zone"}


def fix(time, **values):
    known = {"position_covariance": [1, 0, 0, 0, 1, 0, 0, 0, 4], "position_covariance_type": 1}
    return build(
        "sensor_msgs/msg/NavSatFix", {"header": head(time, "gps")} | BOSTON | known | values
    )


@pytest.mark.parametrize(
    "geo", [SVALBARD, {"latitude": 89.999, "longitude": 0}, {"latitude": -45, "longitude": 179.999}]
)
def test_a_fix_500_m_from_the_origin_is_within_a_millimetre_of_wgs84(geo):
    places = [(500 * math.cos(k), 500 * math.sin(k), k) for k in np.arange(8) * math.pi / 4]
    receivers = {f"r{n}": doing(GPS, at=map(float, place)) for n, place in enumerate(places)}
    fixes = run(scene({"geo": geo}, **receivers), 0.1).out("/fix")
    assert east_north_up(fixes, geo) == pytest.approx(np.array(places), abs=1e-3)
    assert {(f.status.status, f.position_covariance_type) for f in fixes} == {(0, 2)}


def test_a_fix_is_taken_at_the_antenna_whose_frame_is_on_tf():
    robot = vehicle(yaw=math.pi / 2, children={"gps": doing(GPS, at=(0.5, 0, 1))})
    rig = Rig(scene({"geo": BOSTON}, robot=robot))
    drive(rig, 2, x=1.0)
    assert east_north_up(rig.out("/fix")[-1:], BOSTON)[0] == pytest.approx((0, 2.5, 1), abs=1e-6)
    (mount,) = rig.last("/tf_static").transforms
    assert (mount.header.frame_id, mount.child_frame_id) == ("robot", "robot/gps")
    assert rig.last("/fix").header.frame_id == "robot/gps"


def test_errors_have_the_stated_bias_covariance_and_memory():
    errors = {"rate": 1, "noise": 0.3, "drift": 0.4, "drift_time": 3, "bias": [1, -2, 3]}
    fixes = run(scene({"geo": SVALBARD}, gps=doing(GPS | errors)), 2500).out("/fix")
    found = east_north_up(fixes, SVALBARD)
    assert fixes[0].position_covariance == pytest.approx(np.diag([0.25, 0.25, 1.0]).ravel())
    assert np.cov(found.T) == pytest.approx(np.diag([0.25, 0.25, 1.0]), rel=0.15, abs=0.06)
    assert found.mean(axis=0) == pytest.approx((1, -2, 3), abs=0.12)
    assert np.cov(found[3:, 0], found[:-3, 0])[0, 1] == pytest.approx(0.16 / math.e, abs=0.025)


def test_zones_deny_and_degrade_a_virtual_receiver_only_inside_them():
    poor = DENY | {"effect": "degrade", "noise": 0.001, "bias": [0, 5, 0]}
    zones = {
        "tunnel": zone((2, 0, 0), (1.9, 9, 9), DENY),
        "trees": zone((5, 0, 0), (1.9, 9, 9), poor),
    }
    rig = Rig(scene({"geo": BOSTON}, robot=vehicle(GPS | {"rate": 1}), **zones))
    drive(rig, 6, x=1.0)
    fixes = rig.out("/fix")
    assert [f.status.status for f in fixes] == [0, 0, -1, 0, 0, 0, 0]
    north = east_north_up(fixes, BOSTON)[:, 1]
    assert north == pytest.approx([0, 0, math.nan, 0, 0, 5, 0], abs=0.01, nan_ok=True)
    assert [f.position_covariance[0] for f in fixes] == pytest.approx([0, 0, 0, 0, 0, 1e-6, 0])
    assert "robot gps with tunnel: full: the fix is denied" in map(str, rig.interactions)


def test_errors_on_a_real_receiver_widen_its_covariance_unless_that_is_unknown():
    rig = Rig(scene(gps=doing(REAL_GPS | {"noise": 2.0, "bias": [30, 0, 0]}, reality="real")))
    for _ in range(300):
        rig.send("/fix", fix(1))
    found = east_north_up(rig.out("/mr/fix"), BOSTON)
    assert found.mean(axis=0) == pytest.approx((30, 0, 0), abs=0.7)
    assert found.std(axis=0) == pytest.approx((2, 2, 4), rel=0.15)
    assert rig.last("/mr/fix").position_covariance[::4] == pytest.approx([5, 5, 20])
    rig.send("/fix", fix(1, position_covariance=[0] * 9, position_covariance_type=0))
    assert not rig.last("/mr/fix").position_covariance.any()
    for lost in {"status": {"status": -1}}, {"latitude": math.nan}, {"latitude": 0, "longitude": 0}:
        rig.send("/fix", fix(1, **lost))
    assert rig.counts("gps:gps").changed == 301


def test_a_robot_placed_by_odometry_meets_zones_without_an_origin_or_tf():
    robot = doing({"type": "position", "input": "odom"}, reality="real")
    robot["children"] = {"gps": doing(REAL_GPS)}
    rig = Rig(scene(robot=robot, tunnel=zone((1, 0, 0), (0.5, 9, 9), DENY)))
    for step in range(4):
        rig.send("/odom", odom(1 + step / 2, x=step / 2), at=1 + step / 2)
        rig.send("/fix", fix(1 + step / 2))
    assert [f.status.status for f in rig.out("/mr/fix")] == [0, 0, -1, 0]


@pytest.mark.parametrize("position", [[], [{"type": "position", "input": "fix"}]])
def test_a_denial_zone_changes_only_the_real_huskys_fixes_inside_it(data, tmp_path, position):
    husky = doing(*position, reality="real", children={"gps": doing(REAL_GPS)})
    given = scene({"geo": BOSTON}, husky=husky, jam=zone((0, 80, 0), (100, 30, 10), DENY))
    assert mr_sim.replay(given, data / "gps/husky.bag", tmp_path / "out", topics=["fix"]).ok
    raw, decoded = read_bag(tmp_path / "out", raw=True), read_bag(tmp_path / "out")
    inside = abs(east_north_up(decoded["/fix"], BOSTON)[:, 1] - 80) <= 15
    assert 100 < inside.sum() < 300
    assert [a != b for a, b in zip(raw["/fix"], raw["/mr/fix"], strict=True)] == list(inside)
    assert [f.status.status == -1 for f in decoded["/mr/fix"]] == list(inside)


@pytest.mark.parametrize(
    ("entity", "text"),
    [
        (doing(GPS), r"world\.geo"),
        (doing(GPS, reality="real"), "needs an 'input'"),
        (doing(DENY), "zone: true"),
        (zone((0, 0, 0), (1, 1, 1), DENY | {"noise": 1}), "effect: degrade"),
    ],
)
def test_a_scene_that_cannot_work_is_refused(entity, text):
    with pytest.raises(InputError, match=text):
        Rig(scene(thing=entity))

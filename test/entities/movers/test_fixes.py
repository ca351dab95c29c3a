"""``position``, from satellite fixes."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mr_sim
from mr_sim_bridge.codec import build
from mr_sim_core.errors import InputError
from mr_sim_core.messages import pose_of
from support.build import head, read_bag
from support.rig import Rig
from support.vehicles import doing, east_north_up, scene

GEO = {"latitude": 42.3758, "longitude": -71.1474, "altitude": 7.0}
POSITION = {"type": "position", "input": "fix", "heading": "heading", "output": "mr/odom"}


def rig_of(geo=GEO, **keys):
    return Rig(scene({"geo": geo}, robot=doing(POSITION | keys, reality="real")))


def fix(time, north=0.0, **values):
    place = GEO | {"latitude": GEO["latitude"] + north / 111_080} | values
    return build("sensor_msgs/msg/NavSatFix", {"header": head(time, "gps")} | place)


def imu(time, rpy, **values):
    turn = dict(zip("xyzw", Rotation.from_euler("xyz", rpy).as_quat(), strict=True))
    return build("sensor_msgs/msg/Imu", {"header": head(time, "imu"), "orientation": turn} | values)


def test_the_real_husky_is_placed_by_its_fixes_and_faces_the_way_it_goes(data):
    # Its IMU has y up and x astern. In 2015 magnetic north there was 14.7° west of true north.
    keys = {"heading": "imu/data", "heading_rpy": [math.pi / 2, 0, math.pi], "declination": -0.257}
    given, bag = (
        scene({"geo": GEO}, husky=doing(POSITION | keys, reality="real")),
        data / "gps/husky.bag",
    )
    poses = [pose_of(record.message) for record in mr_sim.augment(given, bag)]
    truth = east_north_up(read_bag(bag)["/fix"], GEO)[:, :2]
    assert np.array([pose.xyz[:2] for pose in poses]) == pytest.approx(truth, abs=1e-3)
    assert len(poses) == 989
    moves, turns = truth[10:] - truth[:-10], np.array([pose.rpy for pose in poses[5:-5]])
    wrong = np.angle((moves[:, 0] + 1j * moves[:, 1]) * np.exp(-1j * turns[:, 2]))
    assert np.median(abs(wrong[np.hypot(*moves.T) > 2])) < 0.3  # Its compass is that poor.
    assert np.median(abs(turns[:, :2])) < 0.05


def test_the_mount_the_declination_and_the_antenna_are_taken_out():
    rig = rig_of(heading_rpy=[math.pi, 0, 0], declination=0.2, antenna=[1, 0, 2], use_altitude=True)
    rig.send("/heading", imu(1, (math.pi, 0, math.pi / 2 + 0.2)))
    rig.send("/fix", fix(1, altitude=12.0))
    pose = pose_of(rig.last("/mr/odom"))
    assert (*pose.xyz, *pose.rpy) == pytest.approx((0, -1, 3, 0, 0, math.pi / 2), abs=1e-6)


@pytest.mark.parametrize(("field", "yaw"), [((0, 2e-5), 0), ((2e-5, 0), math.pi / 2)])
def test_a_magnetometer_gives_yaw_0_for_east(field, yaw):
    rig, tesla = rig_of(), dict(zip("xyz", (*field, -4e-5), strict=True))
    rig.send("/heading", build("sensor_msgs/msg/MagneticField", {"magnetic_field": tesla}))
    rig.send("/fix", fix(1, altitude=math.nan))
    assert pose_of(rig.last("/mr/odom")).rpy == pytest.approx((0, 0, yaw))


def test_without_a_heading_it_faces_the_way_that_it_moves():
    rig = rig_of(heading=None, output=None)
    for step in range(5):
        rig.send("/fix", fix(1 + step / 2, north=-0.6 * step), at=1 + step / 2)
    pose = rig.pose("robot")
    assert (*pose.xyz, pose.rpy[2]) == pytest.approx((0, -2.4, 0, -math.pi / 2), abs=0.02)


def test_what_cannot_place_it_is_counted_by_reason():
    rig = rig_of()
    rig.send("/fix", fix(1))
    rig.send("/heading", imu(1, (0, 0, 0), orientation_covariance=[-1] + [0] * 8))
    rig.send("/heading", imu(1, (0, 0, 0), orientation={}))
    rig.send("/heading", imu(1, (0, 0, 0)))
    rig.send("/fix", fix(1.1, status={"status": -1}))
    rig.run_to(2)
    assert not rig.out("/mr/odom")
    assert {reason for r in rig.runtime.reporters() for reason in r.counts.failures} >= {
        "a fix has no recent heading",
        "the heading's Imu gives no orientation",
        "an invalid heading",
        "the receiver has no fix",
    }


def test_fixes_without_an_origin_say_what_to_add():
    with pytest.raises(InputError, match=r"world\.geo"):
        rig_of(geo=None)
    rig = rig_of(geo=None, heading=None, output=None)
    rig.send("/fix", fix(1))
    assert "42.375800, -71.147400" in str(rig.interactions[-1])

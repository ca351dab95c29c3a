"""Frames and time: where a scan is cast from. The one beam points at a wall at x = 5."""

import math

import numpy as np
import pytest

from mr_sim_bridge.codec import encode
from mr_sim_core.names import Names
from support.build import laser_scene, odom, pose_stamped, scan, tf
from support.rig import Rig

LASER = "robot.laser:laser"


def ranged(rig, time, **fields):
    """The range of a scan stamped and received at a time, once any wait has run out."""
    rig.send("/scan", scan(time, **fields), at=max(time, rig.now))
    rig.run_to(rig.now + 0.021)
    return float(rig.last("/mr/scan").ranges[0])


def drive(rig, *poses, **frames):
    for time, x in poses:
        rig.send("/odom", odom(time, x, **frames), at=max(time, rig.now))


def test_a_scan_between_two_poses_is_interpolated():
    rig = Rig(laser_scene())
    drive(rig, (1.0, 0.0), (1.1, 0.2))
    assert ranged(rig, 1.025) == pytest.approx(4.95)


def test_a_scan_waits_for_a_pose_that_arrives_just_after_it():
    rig = Rig(laser_scene())
    drive(rig, (1.0, 0.0))
    rig.send("/scan", scan(1.05), at=1.09)
    assert not rig.sent["/mr/scan"]
    rig.send("/odom", odom(1.1, 0.2), at=1.1)
    assert rig.last("/mr/scan").ranges[0] == pytest.approx(4.9)


def test_the_wait_is_short_and_then_a_short_gap_is_extrapolated():
    rig = Rig(laser_scene())
    drive(rig, (1.0, 0.0), (1.1, 0.1))
    assert ranged(rig, 1.2) == pytest.approx(4.8)
    assert rig.sent["/mr/scan"][0].time == 1_220_000_000
    assert ranged(rig, 1.35) == math.inf
    assert rig.counts(LASER).failures == {"no pose that late": 1}


def test_a_scan_does_not_wait_for_a_pose_that_cannot_come_in_time():
    rig = Rig(laser_scene())
    drive(rig, *[(1 + n / 10, n / 10) for n in range(6)])
    rig.send("/scan", scan(1.52), at=1.52)
    assert rig.last("/mr/scan").ranges[0] == pytest.approx(4.48)


def _invalid(**changes):
    message = odom(1.05)
    for name, value in changes.items():
        part, axis = name.split("_")
        setattr(getattr(message.pose.pose, part), axis, value)
    return message


@pytest.mark.parametrize(
    ("between", "after", "reason"),
    [
        (None, odom(3.0, 0.1), "a gap in the poses"),
        (None, odom(1.1, 3.0), "the pose jumped"),
        (None, odom(1.1, 0.0, yaw=3.0), "the pose jumped"),
        (_invalid(position_x=math.nan), odom(1.1), "an invalid pose"),
        (_invalid(position_y=1e30), odom(1.1), "an invalid pose"),
        (_invalid(orientation_w=0.0), odom(1.1), "an invalid pose"),
    ],
)
def test_a_break_is_never_bridged_and_is_said_once(between, after, reason):
    rig = Rig(laser_scene())
    for message in filter(None, (odom(1.0), between, after)):
        rig.send("/odom", message)
    for time in (1.04, 1.06):
        assert ranged(rig, time) == math.inf
    assert bytes(rig.sent["/mr/scan"][0].raw) == bytes(encode(scan(1.04)))
    assert rig.counts(LASER).failures == {reason: 2}
    assert [i.outcome[:2] for i in rig.interactions if i.behaviour == "laser"] == [
        ("failed", reason)
    ]


def test_a_fast_vehicle_does_not_jump():
    rig = Rig(laser_scene())
    drive(rig, *[(1 + n / 10, -20 + 3 * n) for n in range(5)])
    assert ranged(rig, 1.35) == pytest.approx(14.5)


def test_an_unplaced_scan_can_be_dropped():
    rig = Rig(laser_scene({"unplaced": "drop"}))
    rig.send("/scan", scan(1.0))
    rig.run_to(2)
    assert (rig.out("/mr/scan"), rig.counts(LASER).failures.total()) == ([], 1)


@pytest.mark.parametrize("skew", [-22, 86_400 * 3])
def test_stamps_far_from_the_receive_time_are_matched_with_each_other(skew):
    walker = {
        "shape": {"box": [1, 9, 9]},
        "behaviours": [{"type": "route", "points": [[5.5, 0], [50, 0]]}],
    }
    rig = Rig(laser_scene(walker=walker), start=100)
    for step in range(11):
        rig.send("/odom", odom(100 + skew + step / 10), at=100 + step / 10)
    rig.send("/scan", scan(100.5 + skew))
    assert rig.last("/mr/scan").ranges[0] == pytest.approx(5.5)


def test_skew_between_streams_is_reported_and_time_offset_mends_it():
    for offset, expected in ((0, math.inf), (-7, 4.95)):
        rig = Rig(laser_scene({"time_offset": offset}))
        drive(rig, (1.0, 0.0), (1.1, 0.1))
        rig.send("/scan", scan(8.05))
        rig.run_to(1.2)
        assert rig.last("/mr/scan").ranges[0] == pytest.approx(expected)
        assert any("6.950 s after" in i.detail for i in rig.interactions) == (offset == 0)


@pytest.mark.parametrize(
    ("world", "base", "laser", "scan_frame"),
    [
        ("odom", "base_link", "laser", "laser"),
        ("/odom", "/base_link", "/laser", "laser"),
        ("odom", "base_link", "laser", "/laser"),
        ("r1/odom", "r1/base_link", "r1/laser", "r1/laser"),
        ("r1/odom", "r1/base_link", "r1/laser", "laser"),
    ],
)
def test_an_unmounted_sensor_is_found_in_tf(world, base, laser, scan_frame):
    rig = Rig(laser_scene(mount="tf"))
    rig.send("/tf_static", tf(0, base, laser, (0.25, 0, 0)))
    drive(rig, (1.0, 1.0), frame=world, child=base)
    assert ranged(rig, 1.0, frame=scan_frame) == pytest.approx(3.75)


def test_a_missing_frame_lists_those_that_exist_and_the_mend():
    rig = Rig(laser_scene(mount="tf"))
    rig.send("/tf_static", tf(0, "base_link", "lidar"))
    drive(rig, (1.0, 0.0))
    assert ranged(rig, 1.0) == math.inf
    assert "base_link, lidar; give 'robot.laser' a pose" in rig.interactions[-1].detail


def test_a_robot_follows_a_frame_on_a_remapped_tf():
    rig = Rig(laser_scene(position={"frame": "base_link"}), names=Names(remaps=("/tf:=/r1/tf",)))
    rig.send("/r1/tf", tf(1.0, "odom", "base_link", (1.0, 0, 0)))
    rig.send("/r1/tf", tf(1.1, "odom", "base_link", (1.2, 0, 0)), at=1.1)
    assert ranged(rig, 1.05) == pytest.approx(3.9)


@pytest.mark.parametrize("source", [{"input": "odom"}, {"frame": "base_link"}])
def test_a_localisers_correction_is_neither_a_jump_nor_a_velocity(source):
    rig = Rig(laser_scene(position=source, world={"frame": "map"}))
    for time, x, correction in ((1.0, 0.0, 0.0), (1.1, 0.1, 2.0), (1.2, 0.2, 2.0)):
        rig.send("/tf", tf(time, "map", "odom", (correction, 0, 0)), at=time)
        rig.send("/tf", tf(time, "odom", "base_link", (x, 0, 0)))
        rig.send("/odom", odom(time, x))
    assert ranged(rig, 1.15) == pytest.approx(2.85)
    assert ranged(rig, 1.05) == pytest.approx(4.95)
    view = rig.runtime.message_parts[LASER].behaviour.world
    assert view.velocity(1_100_000_000, "robot").linear == pytest.approx((1, 0, 0))


def test_a_pose_in_an_unconnected_frame_says_how_to_mend_it():
    rig = Rig(laser_scene())
    rig.send("/odom", pose_stamped(1.0, frame="mocap"))
    assert ranged(rig, 1.0) == math.inf
    assert "Set world.frame to 'mocap'" in rig.interactions[-1].detail


def test_a_pose_in_the_scene_anchors_the_odometry_and_its_output():
    scene = laser_scene(position={"input": "odom", "output": "mr/odom"})
    scene["entities"]["robot"]["pose"] = {"xyz": [1, 2, 0], "rpy": [0, 0, math.pi / 2]}
    rig, sent = Rig(scene), odom(1.0, 0.5, -1.0, -math.pi / 2, frame="r2/wheels")
    sent.pose.covariance = np.diag([1.0, 2, 3, 4, 5, 6]).ravel()
    rig.send("/odom", sent)
    assert ranged(rig, 1.0) == pytest.approx(3.0)
    moved = rig.last("/mr/odom")
    assert (moved.pose.pose.position.x, moved.pose.pose.position.y) == pytest.approx((2, 2.5))
    assert np.allclose(np.diag(moved.pose.covariance.reshape(6, 6)), [2, 1, 3, 5, 4, 6])
    assert moved.header.frame_id == "odom"
    assert not rig.sent["/tf"]


@pytest.mark.parametrize("clock_goes_back", [True, False])
def test_when_time_goes_back_motion_restarts_and_static_frames_stay(clock_goes_back):
    walker = {
        "shape": {"box": [1, 9, 9]},
        "behaviours": [{"type": "route", "points": [[5.5, 0], [50, 0]]}],
    }
    rig = Rig(laser_scene(mount="tf", walker=walker), start=10)
    rig.send("/tf_static", tf(0, "base_link", "laser", (0.5, 0, 0)))
    for lap in range(2):
        shift = 0 if clock_goes_back else 4 * lap
        for step in range(31):
            rig.send("/odom", odom(10 + step / 10), at=10 + shift + step / 10)
        rig.send("/scan", scan(12.0))
        assert rig.last("/mr/scan").ranges[0] == pytest.approx(6.5)


def test_the_log_says_once_that_a_failure_is_over(caplog):
    caplog.set_level("INFO", "mr_sim")
    rig = Rig(laser_scene())
    rig.send("/scan", scan(1))
    for time in (1.5, 1.6):
        rig.send("/odom", odom(time), at=time)
        rig.send("/scan", scan(time))
    assert caplog.messages == [
        "robot.laser laser: no pose has arrived",
        "robot.laser laser: works now",
    ]

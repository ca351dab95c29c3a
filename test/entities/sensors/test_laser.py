import math

import numpy as np
import pytest

from mr_sim_bridge.codec import encode
from support.build import laser_scene, odom, scan
from support.rig import Rig

NO_RETURNS = [np.inf, np.nan, 0.0, 0.019, 81.9, -1.0]


def augmented(message, scene=None, **laser):
    rig = Rig(scene or laser_scene(laser))
    rig.send("/odom", odom(1.0))
    rig.send("/scan", message)
    return rig.sent["/mr/scan"][0]


def test_a_virtual_hit_replaces_every_kind_of_no_return():
    assert augmented(scan(1, NO_RETURNS)).copy().ranges.tolist() == [5.0] * 6


def test_without_a_hit_a_scan_comes_out_bit_for_bit():
    sent = scan(1, [*NO_RETURNS, 3.0, -np.inf], angle_min=math.pi, intensities=range(8))
    assert bytes(augmented(sent).raw) == bytes(encode(sent))


def test_nan_and_error_codes_can_be_kept():
    ranges = augmented(scan(1, NO_RETURNS), keep_invalid=True).copy().ranges
    np.testing.assert_array_equal(ranges, np.float32([5, np.nan, 0, 0.019, 5, -1]))


def test_a_nearer_real_return_hides_the_body_and_too_close_stays():
    ranges = augmented(scan(1, [4.0, 6.0, -np.inf])).copy().ranges
    assert ranges.tolist() == [4.0, 5.0, -np.inf]


def test_a_hit_outside_the_limits_follows_rep_117():
    assert augmented(scan(1, range_min=5.5)).copy().ranges[0] == -np.inf
    assert augmented(scan(1, range_max=4.5)).copy().ranges[0] == np.inf


def test_no_returns_can_be_written_just_under_range_max():
    sent = scan(1, [np.inf, 81.9, 3.0, np.nan], angle_min=math.pi)
    ranges = augmented(sent, fill_no_return=True).copy().ranges
    assert ((ranges[:2] > 19.99) & (ranges[:2] < 20)).all()
    np.testing.assert_array_equal(ranges[2:], [3.0, np.nan])


def test_angles_and_counts_are_read_from_each_message():
    rig = Rig(laser_scene())
    rig.send("/odom", odom(1.0))
    for count, first, step in ((5, 0.4, -0.2), (0, 0.0, 0.1), (3, -0.5, 0.3)):
        rig.send(
            "/scan", scan(1, [np.inf] * count, angle_min=first, angle_increment=step, angle_max=9)
        )
        expected = 5 / np.cos(first + step * np.arange(count))
        np.testing.assert_allclose(rig.last("/mr/scan").ranges, expected, rtol=1e-6)


def test_an_upside_down_or_tilted_laser_uses_its_full_pose():
    post = {"shape": {"sphere": {"radius": 0.5}}, "pose": {"xyz": [0, 3, 0]}}
    sideways = scan(1, [np.inf] * 2, angle_min=-math.pi / 2, angle_increment=math.pi)
    flipped = laser_scene(mount={"rpy": [math.pi, 0, 0]}, post=post)
    assert augmented(sideways, flipped).copy().ranges == pytest.approx([2.5, np.inf])
    tilted = laser_scene(mount={"rpy": [0, -0.5, 0]})
    assert augmented(scan(1), tilted).copy().ranges[0] == pytest.approx(5 / math.cos(0.5))


def test_a_hit_gets_an_intensity_only_if_the_scan_has_them():
    assert len(augmented(scan(1)).copy().intensities) == 0
    scene = laser_scene({"intensity": 200})
    scene["entities"]["wall"]["reflectivity"] = 0.9
    assert augmented(
        scan(1, [4.0, 9.0], intensities=[47, 47]), scene
    ).copy().intensities.tolist() == [47, 180]


def test_a_real_laser_sees_neither_proxies_nor_its_carriers_but_sees_a_virtual_arm():
    scene = laser_scene()
    scene["entities"]["wall"]["reality"] = "real"
    assert augmented(scan(1), scene).copy().ranges[0] == np.inf
    arm = {"reality": "virtual", "shape": {"sphere": {"radius": 0.1}}, "pose": {"xyz": [1, 0, 0]}}
    scene["entities"]["robot"]["children"]["arm"] = arm
    assert augmented(scan(1), scene).copy().ranges[0] == pytest.approx(0.9)


def test_the_sick_model_adds_up_to_four_millimetres_to_virtual_hits_alone():
    ranges = augmented(scan(1, [np.inf, 3.0] * 1000), model="sick_lms200").copy().ranges
    errors = ranges[::2] - 5
    assert 0.0039 < abs(errors).max() <= 0.004001
    assert abs(errors.mean()) < 3e-4
    assert (ranges[1::2] == 3).all()


@pytest.mark.parametrize("rolling", [False, True])
def test_a_rolling_scan_casts_each_beam_from_the_pose_at_its_time(rolling):
    rig = Rig(laser_scene({"rolling": rolling}))
    rig.send("/odom", odom(1.0))
    rig.send("/odom", odom(1.1, 0.2, yaw=0.3), at=1.1)
    rig.send(
        "/scan", scan(1, [np.inf] * 100, angle_min=-0.5, angle_increment=0.01, time_increment=0.001)
    )
    times = np.arange(100) * 0.001 * rolling
    expected = (5 - 2 * times) / np.cos(-0.5 + 0.01 * np.arange(100) + 3 * times)
    np.testing.assert_allclose(rig.last("/mr/scan").ranges, expected, atol=1e-4)


def test_a_virtual_laser_sees_proxies_at_its_rate_and_broadcasts_its_frame():
    scene = laser_scene(
        {"model": "sick_lms200", "noise": 0, "rate": 20}, mount={"xyz": [1, 0, 0.3]}
    )
    scene["entities"]["robot"]["children"]["laser"]["reality"] = "virtual"
    scene["entities"]["robot"]["shape"] = {"box": [3, 3, 3]}
    scene["entities"]["wall"]["reality"] = "real"
    rig = Rig(scene)
    for step in range(11):
        rig.send("/odom", odom(1 + step / 10), at=1 + step / 10)
    last = rig.last("/mr/scan")
    assert len(rig.sent["/mr/scan"]) == 21
    assert (len(last.ranges), last.range_max, last.ranges[180], last.ranges[0]) == (
        361,
        8,
        4,
        np.inf,
    )
    (mount,) = rig.out("/tf_static")
    assert mount.transforms[0].header.frame_id == "base_link"
    assert mount.transforms[0].child_frame_id == last.header.frame_id
    assert mount.transforms[0].transform.translation.x == 1

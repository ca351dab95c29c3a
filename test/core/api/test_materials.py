import numpy as np
import pytest

from support.build import laser_scene, odom, scan
from support.rig import Rig

BEAMS = 4000


def pane(x, reflectivity):
    return {
        "shape": {"box": [0.2, 9, 9]},
        "pose": {"xyz": [x + 0.1, 0, 0]},
        "reflectivity": reflectivity,
    }


def virtual_scan(seed=0, rolling=False, **bodies):
    laser = {"type": "laser", "output": "scan", "beams": BEAMS, "intensity": 1000}
    laser |= {"angle_min": -1e-3, "angle_max": 1e-3, "rolling": rolling}
    eye = {"pose": {"xyz": [0, 0, 1]}, "behaviours": [laser]}
    return Rig({"world": {"seed": seed}, "entities": {"eye": eye, **bodies}}).last("/scan")


@pytest.mark.parametrize("rolling", [False, True])
def test_beams_that_miss_faint_bodies_meet_what_is_behind(rolling):
    made = virtual_scan(0, rolling, bush=pane(1, 0.06), glass=pane(2, 0.025), wall=pane(3, 0.8))
    for x, share, intensity in [(1, 0.6, 60), (2, 0.4 * 0.25, 25), (3, 0.4 * 0.75, 800)]:
        met = np.isclose(made.ranges, x, atol=1e-4)
        assert met.mean() == pytest.approx(share, abs=0.025)
        assert made.intensities[met] == pytest.approx(intensity)


def test_ten_per_cent_is_never_missed_and_zero_always():
    made = virtual_scan(glass=pane(1, 0), wall=pane(2, 0.1))
    assert made.ranges == pytest.approx(2, abs=1e-4)


def test_drop_outs_follow_the_seed():
    first, again, other = (virtual_scan(seed, bush=pane(1, 0.05)).ranges for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_real_beam_that_misses_keeps_its_own_range_and_intensity():
    rig = Rig(laser_scene(bush=pane(1, 0.05), hidden=pane(5, 0.5)))
    rig.send("/odom", odom(1.0))
    rig.send("/scan", scan(1.0, [4.0] * BEAMS, intensities=[7.0] * BEAMS, angle_increment=1e-7))
    made = rig.last("/mr/scan")
    through = made.ranges == 4
    assert through.mean() == pytest.approx(0.5, abs=0.025)
    assert made.ranges[~through] == pytest.approx(1, abs=1e-4)
    assert (made.intensities[through] == 7).all()

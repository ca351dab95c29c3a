"""`match` on lasers, lidars and depth cameras, and clouds whose points have times."""

import numpy as np
import pytest

from mr_sim_core.errors import InputError
from mr_sim_core.messages import header
from mr_sim_core.vision.clouds import cloud_of
from support.build import ns, odom, scan
from support.pictures import array, block, fields, image, recorded, sensor_scene, xyz
from support.rig import Rig

LASER = {"type": "laser", "input": "scan", "output": "mr/scan", "match": True}
LIDAR = {"type": "point_cloud", "input": "cloud", "output": "mr/cloud"}
ANGLES = np.linspace(-0.6, 0.6, 601)
PANEL = block((3.5, 0, 0), (1, 2, 9))  # Its face is at x = 3, and the real wall's at 4.
MIDDLE = np.abs(ANGLES) < 0.3


def real_scan(rng, time, code=np.inf):
    ranges = (4 / np.cos(ANGLES) + rng.normal(0, 0.02, 601)).round(2)
    dropped = rng.random(601) < 0.1
    lit = np.where(dropped, 0, rng.integers(40, 60, 601)).astype(float)
    keys = {"angle_min": -0.6, "angle_increment": 0.002, "intensities": lit}
    return scan(time, np.where(dropped, code, ranges), **keys)


def scans(rig, code=np.inf):
    rng = np.random.default_rng(0)
    for time in np.arange(1.1, 3, 0.1):
        rig.send("/scan", real_scan(rng, time, code), at=time)
    return rig.out("/mr/scan")


@pytest.mark.parametrize("code", [np.inf, 0.0, 81.9])
def test_a_virtual_return_has_the_real_ones_noise_steps_drop_outs_and_intensities(code):
    out = scans(Rig(sensor_scene(LASER, panel=PANEL)), code)
    ranges, lit = (
        np.array([getattr(s, key)[MIDDLE] for s in out]) for key in ("ranges", "intensities")
    )
    dropped = ranges == np.float32(code)
    errors = (ranges - 3 / np.cos(ANGLES[MIDDLE]))[~dropped]
    assert dropped.mean() == pytest.approx(0.1, abs=0.025)
    assert (errors.mean(), errors.std()) == pytest.approx((0, 0.019), abs=0.003)
    np.testing.assert_allclose(ranges[~dropped], ranges[~dropped].round(2), atol=1e-6)
    assert set(lit[~dropped]) == set(range(40, 60))
    assert not lit[dropped].any()


def test_match_is_seeded_and_leaves_real_beams_alone():
    first, again = (scans(Rig(sensor_scene(LASER, panel=PANEL))) for _ in range(2))
    real, aside = real_scan(np.random.default_rng(0), 1.1), np.abs(ANGLES) > 0.33
    assert all(np.array_equal(a.ranges, b.ranges) for a, b in zip(first, again, strict=True))
    assert first[0].ranges[aside].tobytes() == real.ranges[aside].tobytes()
    assert first[0].intensities[aside].tobytes() == real.intensities[aside].tobytes()


def test_a_virtual_laser_learns_from_its_input_and_an_edit_forgets_nothing():
    beams = {"beams": 601, "angle_min": -0.6, "angle_max": 0.6}
    rig = Rig(sensor_scene(LASER | beams, real=False, panel=PANEL))
    rig.run_to(1.05)
    scans(rig)
    rig.world.set("panel.shape.box.1", 3)
    rig.run_to(4)
    ranges = rig.last("/mr/scan").ranges[MIDDLE]
    assert np.std((ranges - 3 / np.cos(ANGLES[MIDDLE]))[np.isfinite(ranges)]) > 0.012
    assert rig.last("/mr/scan").intensities.max() == 59


def test_match_says_when_it_has_nothing_to_go_by():
    rig = Rig(sensor_scene(LASER, panel=PANEL))
    rig.send("/scan", scan(1))
    assert rig.last("/mr/scan").ranges[0] == 3
    assert "no smooth real surface" in rig.interactions[-1].outcome.reason


def test_match_and_noise_exclude_each_other():
    with pytest.raises(InputError, match="'match' learns the 'noise'"):
        Rig(sensor_scene(LASER | {"noise": 0.01}))


def cloud(ranges, stamp=1.0, organised=True, **extra):
    """Eight rings that look along x."""
    up, round_ = np.meshgrid(np.linspace(-0.1, 0.1, 8), ANGLES, indexing="ij")
    ways = np.array([np.cos(up) * np.cos(round_), np.cos(up) * np.sin(round_), np.sin(up)])
    columns = dict(zip("xyz", (ways * ranges(ways)).astype("f4"), strict=True)) | extra
    points = np.zeros(up.shape, [(name, values.dtype) for name, values in columns.items()])
    for name, values in columns.items():
        points[name] = values
    return cloud_of(
        header(ns(stamp), "lidar"), points if organised else points.T.reshape(1, -1), False
    )


@pytest.mark.parametrize("organised", [True, False])
def test_a_clouds_virtual_points_are_as_rough_and_as_bright_as_its_real_ones(organised):
    rng, rig = (
        np.random.default_rng(0),
        Rig(sensor_scene(LIDAR | {"match": True, "open_sky": False}, panel=PANEL)),
    )
    lit = rng.integers(40, 60, (8, 601)).astype("f4")
    rig.send(
        "/cloud",
        cloud(lambda w: 4 / w[0] + rng.normal(0, 0.02, w[0].shape), 1, organised, intensity=lit),
    )
    x = xyz(rig.last("/mr/cloud"))[:, 0]
    assert (x[x < 3.5].mean(), x[x < 3.5].std()) == pytest.approx((3, 0.019), abs=0.003)
    assert set(fields(rig.last("/mr/cloud"))["intensity"][x < 3.5]) == set(range(40, 60))


def test_a_virtual_wall_takes_on_a_real_depth_cameras_waves_and_steps(data):
    depth = recorded(data / "camera" / "realsense_depth.bag")[
        "/device_0/sensor_0/Depth_0/image/data"
    ]
    real, sensor = (
        array(depth, "u2"),
        {"type": "depth", "input": "in", "output": "out", "lens": {"fx": 385}},
    )
    rig = Rig(
        sensor_scene(sensor | {"match": True}, wall=block((-0.75, 0, 1.505), (0.9, 0.9, 0.01)))
    )
    rig.send("/in", image(real, "16UC1"))
    out = array(rig.last("/out"), "u2")
    wall = out[140:340, 40:220]

    def waves(patch):
        return np.median(np.abs(np.diff(1 / np.maximum(patch[::8, ::8], 1), 2, axis=0)))

    assert wall[wall > 0].mean() == pytest.approx(1500, abs=2)
    assert 0.5 < waves(wall) / waves(real[140:340, 40:220]) < 1.5
    assert np.isin(wall, real).mean() > 0.95
    assert (out[:, 260:] == real[:, 260:]).all()


SWEEP = (ANGLES + 0.6) / 12 * np.ones((8, 1))  # Each column's seconds after the first.
TIMES = {
    "Ouster": ("t", (SWEEP * 1e9).astype("u4"), 0),
    "Velodyne": ("time", (SWEEP - 0.1).astype("f4"), 0.1),
    "Hesai": ("timestamp", 100 + SWEEP, 0),
    "Livox": ("timestamp", (100 + SWEEP) * 1e9, 0),
}


def driving(keys=None, **bodies):
    """At 5 m/s along x, through the origin at time 100."""
    lidar = {"pose": {}, "behaviours": [LIDAR | (keys or {})]}
    robot = {
        "reality": "real",
        "behaviours": [{"type": "position", "input": "odom", "clock_offset": 0}],
    }
    rig = Rig(
        {
            "world": {"ground": False},
            "entities": {"robot": robot | {"children": {"lidar": lidar}}} | bodies,
        },
        99.8,
    )
    for time in np.arange(99.8, 100.21, 0.02):
        rig.send("/odom", odom(time, 5 * (time - 100)), at=time)
    return rig


@pytest.mark.parametrize("maker", TIMES)
def test_each_point_is_cast_from_the_pose_at_its_own_time(maker):
    (name, times, later), rig = TIMES[maker], driving(wall=block((3.5, 0, 0), (1, 20, 9)))
    rig.send("/cloud", cloud(lambda ways: 9 / ways[0], 100 + later, **{name: times}))
    np.testing.assert_allclose(xyz(rig.last("/mr/cloud"))[:, 0], 3 - 5 * SWEEP.ravel(), atol=1e-4)


def test_a_body_moves_during_the_sweep_unless_the_cloud_is_deskewed():
    wall = {
        "shape": {"box": [1, 20, 9]},
        "behaviours": [{"type": "route", "points": [[3, 0], [9, 0]], "speed": 5}],
    }
    found = []
    for rolling in (True, False):
        rig = driving({"rolling": rolling}, wall=wall)
        rig.send("/cloud", cloud(lambda ways: 9 / ways[0], 100, t=TIMES["Ouster"][1]))
        found.append(xyz(rig.last("/mr/cloud"))[:, 0])
    assert np.ptp(found[1]) < 1e-4
    assert 0.04 < np.ptp(found[0]) < 0.051  # It keeps pace, in legs of 10 ms.


def test_times_in_an_unknown_unit_are_named():
    rig = driving(wall=PANEL)
    rig.send("/cloud", cloud(lambda ways: 9 / ways[0], 100, time=(SWEEP * 1e3).astype("f4")))
    assert xyz(rig.last("/mr/cloud"))[:, 0].min() == pytest.approx(3)
    assert "'time' is not within a second" in rig.interactions[-1].outcome.reason

import json
from dataclasses import replace

import numpy as np
import pytest

from mr_sim_bridge.codec import encode
from mr_sim_core.messages import PointCloud2, PointField, header
from support.build import ns
from support.pictures import ball, block, fields, sensor_scene, xyz
from support.rig import Rig

LIDAR = {"type": "point_cloud", "input": "in", "output": "out"}
AWKWARD = {"x": (8, 1), "y": (8, 9), "z": (8, 17), "ring": (2, 26), "time": (7, 27)}  # unaligned
UP, ROUND = np.meshgrid(
    np.radians(np.arange(-15, 16, 2)), np.radians(np.arange(360)), indexing="ij"
)
BEAMS = np.stack([np.cos(UP) * np.cos(ROUND), np.cos(UP) * np.sin(ROUND), np.sin(UP)], axis=-1)
RINGS = np.arange(16)[:, None].repeat(360, axis=1)
SKY = (RINGS > 9) & (np.cos(ROUND) > 0)  # Everything else returns from 10 m.
CENTRE = np.array([5, 0, 0.7])
ON_BALL = np.linalg.norm(np.cross(BEAMS, CENTRE), axis=-1) < 0.6
ON_BALL &= BEAMS[..., 0] > 0


def cloud(points, rings=None, order="<", padding=0):
    layout = {n: f for n, f in AWKWARD.items() if rings is not None or n != "ring"}
    kinds = {name: (order + {8: "f8", 7: "f4", 2: "u1"}[k], at) for name, (k, at) in layout.items()}
    data = np.full((len(points), points.shape[1] * 31 + padding), 0xAB, np.uint8)
    values = np.ndarray(points.shape[:2], np.dtype(kinds), data, strides=(data.shape[1], 31))
    values["x"], values["y"], values["z"] = np.moveaxis(points, -1, 0)
    values["time"] = np.arctan2(values["y"], values["x"])
    if rings is not None:
        values["ring"] = rings
    named = [PointField(name, at, kind, 1) for name, (kind, at) in layout.items()]
    shape, steps = points.shape[:2], (31, data.shape[1])
    return PointCloud2(
        header(ns(1), "lidar"), *shape, named, order == ">", *steps, data.ravel(), False
    )


def through(message, keys=None, **bodies):
    rig = Rig(sensor_scene(LIDAR | (keys or {}), **(bodies or {"ball": ball(CENTRE, 0.6)})))
    rig.send("/in", message)
    return rig


def on_ball(points):
    return np.abs(np.linalg.norm(points - CENTRE, axis=-1) - 0.6) < 1e-5


@pytest.mark.parametrize(
    ("nothing", "rings", "order", "transposed"),
    [(0, RINGS, "<", False), (np.nan, None, ">", False), (np.nan, None, "<", True)],
)
def test_placeholders_get_their_rays_back_whatever_the_layout(nothing, rings, order, transposed):
    points = np.where(SKY[..., None], nothing, 10 * BEAMS)
    flip = (lambda grid: grid.swapaxes(0, 1)) if transposed else (lambda grid: grid)
    sent = cloud(flip(points), rings, order, padding=3)
    mixed, hit = through(sent).last("/out"), flip(ON_BALL).ravel()
    assert (ON_BALL & SKY).any()
    assert (ON_BALL & ~SKY).any()
    np.testing.assert_array_equal(on_ball(xyz(mixed)), hit)
    differs = (mixed.data != sent.data).reshape(sent.height, -1)
    by_point = differs[:, :-3].reshape(-1, 31)
    assert differs.sum() == by_point[hit, 1:25].sum()  # Only x, y and z, and only of the hits.


@pytest.mark.parametrize("known_by", ["ring", "elevation", "model"])
def test_beams_that_are_left_out_are_added_where_they_hit(known_by):
    kept = ~SKY & (RINGS < 10) if known_by == "model" else ~SKY
    sent = cloud(10 * BEAMS[kept][None], RINGS[kept] if known_by == "ring" else None)
    mixed = through(sent, {"model": "velodyne_vlp16"} if known_by == "model" else {}).last("/out")
    added = fields(mixed)[sent.width :]
    assert (mixed.height, mixed.row_step, len(added)) == (
        1,
        31 * mixed.width,
        (ON_BALL & SKY).sum(),
    )
    assert on_ball(xyz(mixed)).sum() == ON_BALL.sum()
    np.testing.assert_allclose(added["time"], np.arctan2(added["y"], added["x"]), atol=0.02)
    if known_by == "ring":
        assert sorted(added["ring"]) == sorted(RINGS[ON_BALL & SKY])


def test_nothing_is_added_behind_a_real_wall_or_outside_the_sector():
    jitter = np.random.default_rng(0).normal(0, 0.002, BEAMS.shape) * (1, 1, 0)
    walled = cloud(2 * (BEAMS + jitter).reshape(1, -1, 3), RINGS.ravel())
    open_ahead = cloud(2 * BEAMS[~SKY][None], RINGS[~SKY])
    for sent, keys in ((walled, {}), (open_ahead, {"azimuths": [1, -1]})):
        rig = through(sent, keys)
        assert rig.counts("sensor:point_cloud").placed == 1
        assert bytes(rig.sent["/out"][0].raw) == bytes(encode(sent))


def test_a_depth_cameras_cloud_is_filled_through_its_pinhole():
    v, u = np.mgrid[-24:24, -32:32] / 50
    rays = np.stack([u, v, np.ones_like(u)], axis=-1)
    sent = cloud(np.where(u[..., None] > 0, np.nan, 4 * rays))
    mixed = through(sent, wall=block((0, 0, 3.5), (50, 50, 1))).last("/out")
    np.testing.assert_allclose(xyz(mixed), 3 * rays.reshape(-1, 3), atol=1e-6)


def test_a_cloud_without_a_pattern_is_augmented_and_the_outcome_is_partial():
    rig = through(cloud(np.random.default_rng(0).normal(0, 20, (1, 20000, 3))))
    assert on_ball(xyz(rig.last("/out"))).sum() > 20
    assert rig.interactions[-1].outcome.level == "partial"


def test_an_empty_cloud_is_filled_from_the_model():
    keys = {"model": "velodyne_vlp16", "columns": 360}
    mixed = through(cloud(np.empty((1, 0, 3)), np.empty(0)), keys).last("/out")
    assert mixed.width == on_ball(xyz(mixed)).sum() == ON_BALL.sum()


@pytest.mark.parametrize("fault", [{"width": 10**5}, {"point_step": 4}, {"fields": []}])
def test_a_cloud_that_contradicts_itself_passes_through(fault):
    rig = through(sent := replace(cloud(10 * BEAMS), **fault))
    assert rig.interactions[-1].outcome.reason == "the cloud cannot be used"
    assert bytes(rig.sent["/out"][0].raw) == bytes(encode(sent))


def test_ground_truth_labels_each_point_and_counts_what_is_hidden():
    near = (np.pi < ROUND)[..., None]
    keys = {"ids": "ids", "truth": "truth"}
    rig = through(cloud(np.where(near, 2, 10) * BEAMS), keys, ball=ball(CENTRE, 0.6, id=9))
    seen = ON_BALL & ~near[..., 0]
    np.testing.assert_array_equal(fields(rig.last("/ids"))["id"], 9 * seen.ravel())
    (found,) = json.loads(rig.last("/truth").data)["objects"]
    assert found["hits"] == seen.sum()
    assert found["visible"] == pytest.approx(seen.sum() / ON_BALL.sum(), abs=1e-4)


def test_a_virtual_velodyne_draws_rings_on_the_floor():
    rig = Rig(sensor_scene(LIDAR, real=False, pose={"xyz": [0, 0, 1]}, world={}))
    made = rig.last("/out")
    ranges = np.linalg.norm(xyz(made), axis=1).reshape(16, 1800)
    expected = 1 / np.sin(np.radians(np.arange(15, 0, -2)))
    np.testing.assert_allclose(ranges[:8], expected[:, None].repeat(1800, axis=1), rtol=1e-5)
    assert np.isnan(ranges[8:]).all()
    np.testing.assert_array_equal(fields(made)["ring"], np.arange(16).repeat(1800))


def test_a_dark_body_returns_only_some_beams():
    rig = through(cloud(10 * BEAMS), ball=ball(CENTRE, 0.6, reflectivity=0.05))
    assert 0.3 < on_ball(xyz(rig.last("/out"))).sum() / ON_BALL.sum() < 0.7

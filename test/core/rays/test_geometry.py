import subprocess
import sys

import numpy as np
import pytest
import trimesh

from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.rays import Geometry, tables
from support.geometry import (
    PRIMITIVES,
    random_pose,
    random_solid,
    random_world,
    reference_cast,
    turned,
)

AT_ORIGIN = np.array([IDENTITY]), np.ones(1, bool)


def beams(origin, first, step, count):
    angles = first + step * np.arange(count)
    return turned(origin, np.c_[np.cos(angles), np.sin(angles), np.zeros(count)])


def assert_same(found, expected, least_hits=20):
    assert np.isfinite(expected[0]).sum() >= least_hits
    np.testing.assert_array_equal(found[1], expected[1])
    np.testing.assert_allclose(found[0], expected[0], atol=1e-6)


@pytest.mark.parametrize("kind", [*PRIMITIVES, "mesh", "plane"])
def test_a_tilted_scan_matches_independent_geometry(kind):
    rng = np.random.default_rng(1)
    bodies, *world = random_world(rng, 12, [kind])
    origin = Pose.from_rpy((0.1, -0.2, 0.05), (np.pi + 0.05, 0.08, 1.0))
    limits = rng.uniform(2, 12, 720)
    found = Geometry(bodies).fan(*world, origin, -3.1, 0.0087, limits)
    rays = origin.xyz, beams(origin, -3.1, 0.0087, 720)
    assert_same(found, reference_cast(bodies, *world, *rays, limits))


@pytest.mark.parametrize(
    ("first", "step", "count"),
    [(3.0, -0.01, 600), (0.0, 0.03, 700), (-40.0, -0.05, 500), (1.0, 2.5, 300), (6.2, 0.004, 400)],
)
def test_beams_may_run_backwards_and_round_more_than_once(first, step, count):
    bodies, *world = random_world(np.random.default_rng(2))
    found = Geometry(bodies).fan(*world, IDENTITY, first, step, np.full(count, np.inf))
    rays = (0, 0, 0), beams(IDENTITY, first, step, count)
    assert_same(found, reference_cast(bodies, *world, *rays))


@pytest.mark.parametrize("seed", range(10))
def test_culling_by_angle_loses_no_beam(seed):
    rng = np.random.default_rng(seed)
    bodies, *world = random_world(rng, 200, reach=(30, 30, 0.3))
    geometry, limits = Geometry(bodies), np.full(20_000, np.inf)
    origin = Pose.from_rpy((0, 0, 0), rng.uniform(-1, 1, 3) * (0.01, 0.01, 3))
    directions = beams(origin, -3.0, 3e-4, 20_000)
    expected = geometry.cast(*world, np.zeros_like(directions), directions, limits)
    assert_same(geometry.fan(*world, origin, -3.0, 3e-4, limits), expected)


@pytest.mark.parametrize("seed", range(24))
def test_a_scan_through_a_tree_gives_what_single_rays_do(seed):
    """Of every depth, in any plane, and with every fourth along the axes and through corners."""
    rng, count, square = np.random.default_rng(seed), round(1.45**seed), seed % 4 == 0
    corners = rng.uniform(-4, 4, (count, 1, 3)) + rng.normal(0, 9 / count**0.5, (count, 3, 3))
    vertices = (np.round(corners) + 0.5 if square else corners).reshape(-1, 3)
    mesh = Solid("mesh", mesh=Mesh(vertices, np.arange(3 * count, dtype=np.int32).reshape(-1, 3)))
    group = [random_solid(rng, PRIMITIVES[i % 4], (20, 20, 20)) for i in range(65 + 9 * seed)]
    geometry, world = Geometry([[mesh], group]), (np.array([IDENTITY] * 2), np.ones(2, bool))
    hits = 0
    for step, beam_count in ((0.003, 2500), (-0.02, 200), (0.9, 30), (3.0, 9), (0.0, 3)):
        turn = rng.integers(4, size=3) * np.pi / 2 if square else rng.uniform(-3, 3, 3)
        origin = Pose.from_rpy((0.13, 0, 0.21) if square else rng.uniform(-2, 2, 3), turn)
        limits, directions = rng.uniform(3, 40, beam_count), beams(origin, -3.0, step, beam_count)
        expected = geometry.cast(*world, np.tile(origin.xyz, (beam_count, 1)), directions, limits)
        assert_same(geometry.fan(*world, origin, -3.0, step, limits), expected, 0)
        hits += np.isfinite(expected[0]).sum()
    assert hits > 10


def test_scattered_rays_match_independent_geometry():
    rng = np.random.default_rng(3)
    bodies, poses, visible = random_world(rng, 30, reach=(1, 1, 1))
    bodies[0], bodies[1], visible[2] = [], [*bodies[0], *bodies[1]], False
    origins, directions = rng.uniform(-3, 3, (1500, 3)), rng.normal(size=(1500, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    arguments = poses, visible, origins, directions, rng.uniform(0, 8, 1500)
    assert_same(Geometry(bodies).cast(*arguments), reference_cast(bodies, *arguments))


def test_a_body_of_many_primitives_matches_the_same_solids_apart():
    rng = np.random.default_rng(4)
    solids = [random_solid(rng, PRIMITIVES[i % 4], (20, 20, 0.5)) for i in range(777)]
    solids = [solid for solid in solids if np.hypot(*solid.pose[:2]) > 2]
    pose, scan = random_pose(rng, 5), (-3.0, 0.003, np.full(2000, 30.0))
    together = Geometry([solids[:300], solids[300:]])
    assert len(together.tables.parts) == 2
    ranges, bodies = together.fan(np.array([pose] * 2), np.ones(2, bool), pose, *scan)
    world = np.array([pose] * len(solids)), np.ones(len(solids), bool)
    apart, which = Geometry([[solid] for solid in solids]).fan(*world, pose, *scan)
    assert_same((ranges, bodies), (apart, np.where(which < 0, -1, which >= 300)), 1000)


@pytest.mark.parametrize("kind", PRIMITIVES)
def test_an_origin_inside_a_primitive_gives_zero(kind):
    geometry = Geometry([[Solid(kind, (0.5, 0.5, 0.5))]])
    ranges, bodies = geometry.fan(*AT_ORIGIN, Pose(0.2, 0.1), 0.0, 0.1, np.ones(63))
    assert not ranges.any()
    assert not bodies.any()


@pytest.mark.parametrize("kind", PRIMITIVES)
def test_rays_along_the_axes_are_exact(kind):
    axes = np.vstack([np.eye(3), -np.eye(3)])
    geometry = Geometry([[Solid(kind, (0.5, 0.5, 0.5))]])
    ranges, _ = geometry.cast(*AT_ORIGIN, 3 * axes, -axes, np.full(6, 9.0))
    np.testing.assert_allclose(ranges, [2.5, 2.5, 2.0 if kind == "capsule" else 2.5] * 2)


@pytest.mark.parametrize("kind", ["box", "cylinder"])
def test_rays_down_a_tilted_post_and_at_its_rim_are_not_culled(kind):
    rng, geometry = np.random.default_rng(5), Geometry([[Solid(kind, (0.2, 0.2, 0.5))]])
    rim = (0.2 - 1e-7) * np.array([1, kind == "box", 0])
    starts, ways = np.array([(0, 0, 100), (0, 100, 0)]) + rim, [(0, 0, -1), (0, -1, 0)]
    for _ in range(200):
        pose = random_pose(rng, 1000)
        rays = turned(pose, starts) + pose.xyz, turned(pose, np.array(ways)), np.full(2, 200.0)
        ranges, _ = geometry.cast(np.array([pose]), np.ones(1, bool), *rays)
        np.testing.assert_allclose(ranges, [99.5, 100], atol=1e-3)


def test_no_ray_leaks_through_the_corners_of_a_closed_mesh():
    ball = trimesh.creation.icosphere(4, radius=2.0)
    geometry = Geometry([[Solid("mesh", mesh=Mesh(ball.vertices, ball.faces.astype(np.int32)))]])
    rays = np.zeros_like(ball.vertices), ball.vertices / 2, np.full(len(ball.vertices), 9.0)
    np.testing.assert_allclose(geometry.cast(*AT_ORIGIN, *rays)[0], 2.0)


def test_a_scan_that_lies_in_the_ground_does_not_see_it():
    origin = Pose.from_rpy((0, 0, 0), (np.pi, 0, 0.3))
    ranges, _ = Geometry([[Solid("plane")]]).fan(*AT_ORIGIN, origin, 0, 0.1, np.full(60, np.inf))
    assert np.isinf(ranges).all()


def test_odd_scans_give_defined_results():
    geometry = Geometry([[Solid("sphere", (1, 1, 1), Pose(3))]])

    def scan(first, step, limits, origin=IDENTITY):
        return geometry.fan(*AT_ORIGIN, origin, first, step, limits)[0].tolist()

    assert scan(0, 0, [9, 2, 1, np.nan, -np.inf]) == [2, np.inf, np.inf, np.inf, np.inf]
    assert scan(0, 0.1, []) == []
    assert scan(np.nan, 0.1, [9]) == scan(0, np.inf, [9]) == [np.inf]
    assert scan(0, 0.1, [9], Pose(np.nan)) == scan(0, 0.1, [9], Pose(1e200)) == [np.inf]


def test_one_bad_ray_spoils_no_other():
    geometry = Geometry([[Solid("box", (1, 1, 1), Pose(3))]])
    directions = np.array([(1, 0, 0), (np.nan, 0, 0), (1, 0, 0)])
    ranges, _ = geometry.cast(*AT_ORIGIN, np.zeros((3, 3)), directions, np.full(3, 9))
    assert ranges.tolist() == [2, np.inf, 2]


def test_arrays_of_the_wrong_shape_are_refused():
    with pytest.raises(ValueError, match=r"2 bodies need poses of shape \(2, 7\)"):
        Geometry([[], []]).fan(*AT_ORIGIN, IDENTITY, 0, 0.1, [1])
    with pytest.raises(ValueError, match="Rays need shapes"):
        Geometry([[]]).cast(*AT_ORIGIN, np.zeros((1, 3)), np.zeros((2, 3)), [1, 1])


def test_a_rebuild_keeps_the_trees_of_its_meshes(monkeypatch):
    rng = np.random.default_rng(5)
    bodies, poses, visible = random_world(rng, 6, ["mesh"])
    scan = IDENTITY, 0, 0.01, np.full(628, 20)
    visible[0] = False
    before, _ = Geometry(bodies).fan(poses, visible, *scan)
    monkeypatch.delattr(tables, "build_tree")
    after, _ = Geometry(bodies[:0:-1]).fan(poses[:0:-1], visible[1:], *scan)
    assert np.isfinite(before).any()
    np.testing.assert_array_equal(before, after)


def test_nothing_compiles_after_warming_up_and_no_camera_kernel_is_loaded():
    program = """
import sys, numpy as np
from mr_sim_core import rays
from mr_sim_core.geometry import pose, solids
geometry = rays.Geometry([[solids.Solid("box", (1, 1, 1), pose.Pose(3))]])
assert "numba" not in sys.modules
rays.warm_up()
from mr_sim_core.kernels import Kernel
del Kernel.load
for dtype in ("<f4", "<f8", ">f4"):
    world = np.frombuffer(np.array(pose.IDENTITY).tobytes()).reshape(1, 7), np.ones(1, bool)
    limits = np.frombuffer(np.full(2, 9, dtype).tobytes(), dtype)
    assert geometry.fan(*world, pose.Pose(0, 0), 0, np.float32(0), limits)[0][0] == 2
    axes = np.eye(3, dtype=dtype)[:2]
    assert geometry.cast(*world, np.zeros((3, 2)).T, axes, limits)[0][0] == 2
assert not [name for name in sys.modules if "vision" in name or "bundle" in name]
"""
    subprocess.run([sys.executable, "-c", program], check=True)

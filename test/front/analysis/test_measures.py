"""Each expected value is worked out on paper, or comes from a peer."""

import math

import numpy as np
import pytest
import shapely
from pytest import approx  # noqa: PT013
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from mr_sim import compare
from mr_sim.analysis.measures import motion, pose_error, shape
from mr_sim_core.geometry import rotations
from mr_sim_core.tables.trajectory import Trajectory
from support.runs import write_csv


def points(*rows):
    return np.pad(np.array(rows, float), ((0, 0), (0, 1)))


def frechet(one, other):
    return shape.frechet(shape.PathShape(one), shape.PathShape(other))["distance"]


@pytest.fixture
def csv(tmp_path):
    return lambda name, header, *rows: write_csv(tmp_path / f"{name}.csv", header, rows)


def test_ape_and_rpe_are_evos_on_the_freiburg_recording(data):
    files = sorted((data / "trajectories").glob("*.txt"))
    plain, aligned = compare(*files), compare(*files, align=True)
    assert plain["ape"]["rmse"] == approx(0.020079, abs=1e-6)
    assert aligned["ape"]["rmse"] == approx(0.013470, abs=1e-6)
    assert plain["rpe"]["rmse"] == approx(0.005764, abs=1e-6)
    assert aligned["rpe"]["rmse"] == approx(0.005764, abs=1e-6)
    assert plain["settings"]["pair"] == "time"
    assert plain["rmsd"]["distance"] == approx(plain["ape"]["rmse"], rel=0.02)


def test_pose_errors_match_matrix_algebra_across_batches(monkeypatch):
    monkeypatch.setattr(pose_error, "_BATCH", 7)
    rng = np.random.default_rng(1)
    paths, matrices = [], []
    for _ in range(2):
        turns, xyz = Rotation.from_quat(rng.normal(size=(29, 4))), rng.normal(size=(29, 3))
        paths.append(Trajectory(xyz, np.arange(29.0), turns.as_quat()))
        matrices.append(np.tile(np.eye(4), (29, 1, 1)))
        matrices[-1][:, :3, :3], matrices[-1][:, :3, 3] = turns.as_matrix(), xyz
    steps = [np.linalg.inv(each[:-1]) @ each[1:] for each in matrices]
    found = pose_error.pose_errors(*paths, 0.01)
    for name, (one, other) in {"ape": matrices, "rpe": steps}.items():
        error = np.linalg.inv(one) @ other
        assert found[name]["count"] == len(error)
        assert found[name]["mean"] == approx(np.linalg.norm(error[:, :3, 3], axis=1).mean())
        angles = Rotation.from_matrix(error[:, :3, :3]).magnitude()
        assert found[name]["angle"]["mean"] == approx(angles.mean())


def test_alignment_undoes_a_turn_a_shift_and_a_scale(csv):
    xyz = np.random.default_rng(2).normal(size=(20, 3))
    moved = 2 * Rotation.from_rotvec([0.3, -1, 0.5]).apply(xyz) + (5, 6, 7)
    files = [
        csv(name, "t,x,y,z", *np.c_[np.arange(20), rows])
        for name, rows in [("a", xyz), ("b", moved)]
    ]
    scaled = compare(*files, scale=True)
    assert scaled["ape"]["max"] == approx(0, abs=1e-9)
    assert scaled["sets"][1]["runs"][0]["alignment"]["scale"] == approx(0.5)
    assert compare(*files, align=True)["ape"]["rmse"] == approx(math.sqrt(xyz.var(axis=0).sum()))


def test_alignment_in_the_plane_never_mirrors(csv):
    left = csv("left", "x,y", (0, 0), (2, 0), (2, 1))
    right = csv("right", "x,y", (0, 0), (2, 0), (2, -1))
    assert compare(left, right, align=True)["ape"]["rmse"] > 0.5


def test_rmsd_is_the_mean_over_all_pairs_of_two_sets(csv):
    def line(name, x, y):
        return csv(name, "x,y", (x, y), (x + 10, y))

    real = [line("r1", 0, 0), line("r2", 0, 0.1)]
    sim = [line("s1", 0.3, 0.2), line("s2", 0.1, -0.4), line("s3", 0, 0)]
    result = compare({"real": real}, {"sim": sim})
    assert len(result["comparisons"][0]["pairs"]) == 6
    assert result["rmsd"]["x"] == approx((0.3 + 0.1 + 0) * 2 / 6)
    assert result["rmsd"]["y"] == approx((0.2 + 0.4 + 0 + 0.1 + 0.5 + 0.1) / 6)
    assert result["sets"][0]["spread"] == approx(0.05)
    between = math.hypot(0.4 / 3, 0.05 + 0.2 / 3)
    assert result["comparisons"][0]["mean_paths"]["mean"] == approx(between)


def test_rmsd_of_paths_that_part_steadily_is_the_gap_over_root_three(csv):
    result = compare(csv("a", "x,y", (0, 0), (4, 0)), csv("b", "x,y", (0, 0), (4, 3)))
    assert result["rmsd"] == approx({"x": 0, "y": 3**0.5, "z": 0, "distance": 3**0.5}, abs=1e-6)


def test_speed_counts_only_when_points_are_paired_by_time(csv):
    fast, slow = csv("a", "t,x,y", (0, 0, 0), (2, 4, 0)), csv("b", "t,x,y", (50, 0, 0), (54, 4, 0))
    by_path = compare(fast, slow)
    assert by_path["rmsd"]["x"] == approx(0)
    assert by_path["ape"] is None
    assert "share a clock" in by_path["notes"][0]
    assert compare(fast, slow, pair="time")["rmsd"]["x"] == approx(2 / 3**0.5)


def test_stamps_cut_to_whole_seconds_give_the_right_error_or_the_reason(csv):
    def line(name, y, stamp):
        return csv(name, "t,x,y", *((1.7e9 + stamp(n / 10), 0.3 * n, y) for n in range(100)))

    cut = line("cut", 0, math.floor)
    both = compare(cut, line("also_cut", 0.1, math.floor))
    assert (both["ape"]["rmse"], both["rmsd"]["distance"]) == approx((0.1, 0.1))
    assert both["sets"][0]["runs"][0]["mean_speed"] == approx(3)
    one = compare(cut, line("fine", 0.1, float))
    assert (one["ape"], one["rmsd"]["distance"]) == (None, approx(0.1))
    assert "need finer stamps: cut has several poses" in one["notes"][-1]


def test_pruning_drops_the_closest_points_beyond_two_sigma():
    reference = points(*((x, 0.1) for x in range(9)), (9, 5.1))
    found = shape.closest(
        shape.PathShape(reference), shape.PathShape(points(*((x, 0) for x in range(12))))
    )
    assert (found["mean"], found["std"], found["min"], found["max"]) == approx((0.6, 1.5, 0.1, 5.1))
    assert (found["pruned"]["mean"], found["pruned"]["count"]) == approx((0.1, 9))


@pytest.mark.parametrize("few", [0, 10**9])
def test_closest_points_are_the_same_with_and_without_a_tree(monkeypatch, few):
    monkeypatch.setattr(shape, "_FEW_PAIRS", few)
    one, other = np.random.default_rng(3).normal(size=(2, 300, 3))
    assert shape.PathShape(other).distances(one) == approx(cdist(one, other).min(axis=1))


def test_matrices_become_scipys_quaternions():
    turns = Rotation.from_quat([*np.random.default_rng(4).normal(size=(50, 4)), *np.eye(4)])
    products = (rotations.from_matrices(turns.as_matrix()) * turns.as_quat()).sum(axis=1)
    assert np.abs(products) == approx(1)


def test_pruning_keeps_a_steady_offset():
    lines = (shape.PathShape(points(*((x, y) for x in range(7)))) for y in (0, 0.3))
    assert shape.closest(*lines)["pruned"]["count"] == 7


def test_mean_speed_ignores_steps_under_twenty_centimetres():
    path = points((0, 0), (1, 0), (1.1, 0), (1.1, 0.19), (1.1, 4.19))
    assert motion.mean_speed(np.array([0.0, 1, 2, 3, 5]), path) == approx((1 + 2) / 2)
    assert motion.mean_speed(np.array([0.0, 1]), path[1:3]) is None


def test_mean_speed_of_a_dense_log_leaves_out_its_stop():
    times = np.arange(0, 30, 0.02)
    x = np.interp(times, [0, 10, 20, 30], [0, 5, 5, 10])
    assert motion.mean_speed(times, np.outer(x, (1, 0, 0))) == approx(0.5)


@pytest.mark.parametrize(
    ("other", "distance"),
    [
        ([(0, 0), (0.37, 0), (10, 0)], 0),
        ([(0, 1), (3.3, 1), (10, 1)], 1),
        ([(0, 0), (4, 2), (10, 0)], 2),
        ([(10, 0), (0, 0)], 10),
        ([(0, 0), (7, 0), (3, 0), (10, 0)], 2),  # It goes back 4 m, while the other waits halfway.
        ([(5, 0)], 5),
    ],
)
def test_frechet_distance_from_a_line(other, distance):
    line = points((0, 0), (10, 0))
    assert frechet(line, points(*other)) == approx(distance, abs=0.02 if len(other) > 3 else 1e-9)
    assert frechet(points(*other), line) == approx(frechet(line, points(*other)))


@pytest.mark.parametrize("seed", range(4))
def test_frechet_distance_is_what_geos_finds_on_dense_copies(seed):
    one, other = np.random.default_rng(seed).normal(size=(2, 6, 2)).cumsum(axis=1)
    dense = (shapely.LineString(path).segmentize(0.02) for path in (one, other))
    expected = shapely.frechet_distance(*dense)
    assert frechet(points(*one), points(*other)) == approx(expected, abs=0.03)


def test_frechet_distance_of_long_paths_is_within_its_tolerance():
    angles = np.linspace(0, 20, 30_000)
    ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    found = shape.frechet(shape.PathShape(ring), shape.PathShape(1.25 * ring[::7]))
    assert abs(found["distance"] - 0.25) < 1e-3 < found["tolerance"] < 0.03


def test_acceleration_and_irregularity():
    times = np.arange(0, 4.01, 0.05)
    speeding = motion.describe(Trajectory(np.outer(0.15 * times**2, (1, 0, 0)), times))
    assert speeding["acceleration"] == approx({"mean": 0.3, "max": 0.3})
    assert speeding["speed"]["mean"] == approx(0.6)
    assert speeding["irregularity"] == 0
    corner = motion.describe(Trajectory(points((0, 0), (2, 0), (2, 2)), np.arange(3.0)))
    assert corner["irregularity"] == approx((math.pi / 2 - math.pi / 4) / 4)

import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull

from mr_sim_core.geometry.solids import Mesh
from mr_sim_core.scene.tree import load_scene
from mr_sim_core.world.physics.collision_meshes import cache, collision_solids, dividing
from support.build import odom
from support.rig import Rig

FOLLOWED = {"reality": "real", "behaviours": [{"type": "position", "input": "odom"}]}


@pytest.fixture(scope="module")
def bin_file(tmp_path_factory):
    """40 cm wide and 30 cm high. Its walls and its floor are 2 cm thick."""
    sides = [((0.02, 0.4, 0.3), (x, 0, 0.15)) for x in (-0.19, 0.19)]
    sides += [((0.4, 0.02, 0.3), (0, y, 0.15)) for y in (-0.19, 0.19)]
    boxes = [*sides, ((0.4, 0.4, 0.02), (0, 0, 0.01))]
    file = tmp_path_factory.mktemp("bin") / "bin.stl"
    parts = [trimesh.creation.box(size).apply_translation(at) for size, at in boxes]
    trimesh.util.concatenate(parts).export(file)
    return str(file)


def outside(parts, points):
    """How far each point is from being in one of the convex parts."""
    planes = [ConvexHull(part, qhull_options="QJ").equations for part in parts]
    return np.min([(points @ p[:, :3].T + p[:, 3]).max(axis=1) for p in planes], axis=0)


def ball(*xyz, **keys):
    return {"shape": {"sphere": {"radius": 0.05}}, "pose": {"xyz": list(xyz)}} | keys


@pytest.mark.parametrize("mover", [{"mass": 5}, FOLLOWED], ids=["dynamic", "followed"])
def test_a_ball_falls_to_the_floor_of_a_bin_that_moves(bin_file, mover):
    entities = {"bin": {"shape": {"mesh": bin_file}} | mover, "ball": ball(0.05, 0, 0.4, mass=0.1)}
    rig = Rig({"entities": entities})
    for step in range(20):
        if mover is FOLLOWED:
            rig.send("/odom", odom(rig.now))
        rig.run_to(1.05 + step * 0.05)
    assert rig.pose("ball").z == pytest.approx(0.07, abs=0.004)


def test_the_parts_cover_the_surface_and_leave_the_hollow(bin_file):
    scene = load_scene({"entities": {"bin": {"shape": {"mesh": bin_file}, "mass": 1}}})
    parts = [solid.mesh.vertices for solid, _ in collision_solids(scene["bin"])]
    surface, _ = trimesh.sample.sample_surface(trimesh.load(bin_file), 5000, seed=1)
    assert outside(parts, surface).max() < 0.001
    hollow = np.random.default_rng(1).uniform((-0.17, -0.17, 0.03), (0.17, 0.17, 0.3), (5000, 3))
    assert outside(parts, hollow).min() > 0


def test_a_bowl_keeps_its_hollow():
    turns = np.linspace(0.01, np.pi / 2, 8)
    wall = np.c_[np.sin(turns), 1 - np.cos(turns)] * 0.1
    parts, _ = dividing.divide(np.array(trimesh.creation.revolve(wall).triangles), 32)
    ways = np.random.default_rng(1).normal(size=(2000, 3))
    points = 0.085 * ways / np.linalg.norm(ways, axis=1, keepdims=True) + (0, 0, 0.1)
    assert outside([part.vertices for part in parts], points).min() > 0


def test_parts_are_made_once_and_again_if_their_file_is_broken(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    calls, divide = [], dividing.divide
    monkeypatch.setattr(dividing, "divide", lambda *given: calls.append(1) or divide(*given))

    def parts():
        flat = Mesh(np.eye(3) / 100, np.array([[0, 1, 2]], np.int32))
        return [mesh.vertices.tolist() for mesh in cache.convex_parts([flat], 4, "a")[0]]

    assert parts() == parts() != []
    assert len(calls) == 1
    next(tmp_path.rglob("*.npz")).write_bytes(b"PK\3\4 cut short")
    assert parts()
    assert len(calls) == 2

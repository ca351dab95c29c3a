"""People, actors and cutouts, as each kind of sensor meets them."""

import json
import math

import numpy as np
import pytest
import trimesh
from PIL import Image

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.solids import Gait
from mr_sim_core.rays import Geometry
from mr_sim_core.scene.left_out import left_out
from mr_sim_core.scene.tree import load_scene
from mr_sim_core.world.state import WorldState
from support.build import save
from support.pictures import AHEAD, array, xyz
from support.rig import Rig

DOCTOR = "actors/DoctorFemaleWalk/meshes/DoctorFemaleWalk.dae"
LENS = {"width": 160, "height": 120, "fov": 1.0}
WALK = {"type": "route", "points": [[3, -1], [3, 9]], "speed": 1.3}


def watched(thing, height=0.9, seconds=0.0):
    """Virtual sensors at the origin that look along x."""
    laser = {"type": "laser", "output": "scan", "beams": 1500, "angle_min": -0.6, "angle_max": 0.6}
    lidar = {"type": "point_cloud", "output": "cloud", "elevations": [0.0], "columns": 8000}
    eyes = [
        {"type": kind, "output": f"{kind}/image", "lens": LENS, "rate": 10}
        for kind in ("camera", "depth")
    ]
    eyes[0]["truth"] = "truth"
    entities = {
        "lasers": {"pose": {"xyz": [0, 0, height]}, "behaviours": [laser, lidar]},
        "eyes": {"pose": {"xyz": [0, 0, height], "rpy": AHEAD}, "behaviours": eyes},
        "thing": thing,
    }
    rig = Rig({"world": {"ground": False}, "entities": entities})
    rig.run_to(1.101 + seconds)
    return rig


def mesh_of(thing):
    return load_scene({"entities": {"thing": thing}})["thing"].pictured[0].mesh


def pieces(scan):
    """The middle of each run of returns, as x and y."""
    hit = np.flatnonzero(np.isfinite(scan.ranges))
    angles = scan.angle_min + hit * scan.angle_increment
    points = scan.ranges[hit, None] * np.c_[np.cos(angles), np.sin(angles)]
    return [run.mean(axis=0) for run in np.split(points, np.flatnonzero(np.diff(hit) > 1) + 1)]


def test_a_planar_laser_meets_a_persons_capsules_and_a_lidar_its_figure():
    rig = watched({"prefab": "person", "pose": {"xyz": [3, 0, 0]}}, height=0.3)
    assert rig.last("/scan").ranges.min() == pytest.approx(math.hypot(3, 0.098) - 0.0595, abs=1e-4)
    body = mesh_of({"prefab": "person"})
    section = trimesh.Trimesh(body.vertices, body.faces).section([0, 0, 1], [0, 0, 0.3]).vertices
    assert np.nanmin(xyz(rig.last("/cloud"))[:, 0]) == pytest.approx(
        3 + section[:, 0].min(), abs=2e-3
    )


@pytest.mark.parametrize("height", [1.75, 1.1])
def test_a_figure_is_as_tall_as_it_is_said_to_be_and_stands_on_the_ground(height):
    mesh = mesh_of({"prefab": "person", "with": {"height": height, "seed": 1}})
    assert mesh.vertices[:, 2].max() == pytest.approx(height, abs=0.015)
    assert np.abs(mesh.walk.frames[..., 2].min(axis=1)).max() < 1e-6


def test_a_seed_varies_what_is_not_given():
    def picture(**given):
        thing = {"prefab": "person", "pose": {"xyz": [3, 0, 0]}, "colour": [1, 0, 0], "with": given}
        return array(watched(thing).last("/camera/image")).astype(int)

    first, again, other = picture(seed=1), picture(seed=1), picture(seed=2)
    assert (first == again).all()
    assert (first != other).any(axis=2).sum() > 500
    for each in (first, other):
        assert (each[40:55, 77:83, 0] > each[40:55, 77:83, 1] + 25).mean() > 0.9


@pytest.mark.parametrize(("prefab", "length"), [("cow", 2.5), ("car", 4.2)])
def test_a_figure_fills_about_the_room_of_its_shapes(prefab, length):
    thing = {"prefab": prefab, "pose": {"xyz": [7, 0, 0], "rpy": [0, 0, math.pi / 2]}}
    (seen,) = json.loads(watched(thing).last("/truth").data)["objects"]
    assert seen["class"] == prefab
    assert seen["box3d"]["size"][0] == pytest.approx(length, rel=0.06)
    assert seen["box"][2] * 6.6 / (80 / math.tan(0.5)) == pytest.approx(length, rel=0.1)


def test_rays_meet_a_walker_where_a_new_mesh_of_that_pose_is():
    (solid,) = load_scene({"entities": {"a": {"prefab": "person"}}})["a"].pictured
    rng, still = np.random.default_rng(0), (np.array([[0, 0, 0, 0, 0, 0, 1.0]]), [True])
    origins = rng.uniform((-0.6, -3, 0), (0.6, -3, 1.8), (3000, 3))
    rays, geometry = (
        (origins, np.tile((0, 1.0, 0), (3000, 1)), np.full(3000, 9)),
        Geometry([[solid]]),
    )
    found = []
    for gait in (Gait(1.5, 1.0), Gait(4.0, 0.5), Gait(), Gait(1.5, 1.0)):
        frozen = type(solid)("mesh", mesh=type(solid.mesh)(solid.mesh.at(gait), solid.mesh.faces))
        found.append(geometry.walking({0: gait}).cast(*still, *rays)[0])
        np.testing.assert_allclose(found[-1], Geometry([[frozen]]).cast(*still, *rays)[0])
    assert (np.isfinite(found[0]) != np.isfinite(found[2])).sum() > 100


@pytest.mark.parametrize("kind", ["person", "doctor", "fox"])
def test_every_sensor_sees_limbs_move_and_no_foot_slides(data, kind):
    shapes = {
        "doctor": {"file": str(data / DOCTOR)},
        "fox": {"file": str(data / "actors/Fox.glb"), "height": 1},
    }
    thing = {"shape": {"actor": shapes[kind]}} if kind in shapes else {"prefab": "person"}
    rig = watched(thing | {"behaviours": [WALK]}, height=0.15, seconds=1.2)
    widths = [np.ptp(xyz(c)[np.isfinite(xyz(c)[:, 1]), 1]) for c in rig.out("/cloud")[4:]]
    spans = [
        np.ptp(np.flatnonzero(np.isfinite(array(m, "f4")[60]))) for m in rig.out("/depth/image")[4:]
    ]
    apart = [np.ptp([y for _, y in pieces(scan)]) for scan in rig.out("/scan")[4:]]
    assert min(np.ptp(widths), np.ptp(apart), np.ptp(spans) * 3 / 146) > 0.1
    mesh, history = rig.runtime.scene["thing"].pictured[0].mesh, rig.runtime.mirror.history
    row, speeds = rig.runtime.scene["thing"].index, []
    for time in np.arange(1.8, 2.29, 0.01):
        before, after = (mesh.at(history.gaits(round(t * 1e9))[row]) for t in (time, time + 0.01))
        sole = before[:, 2] < before[:, 2].min() + 0.01
        speeds.append(1.3 + np.median((after - before)[sole, 0]) / 0.01)
    assert abs(np.median(speeds)) < 0.25


def test_gaits_reach_other_processes_with_the_worlds_state():
    state = watched({"prefab": "person", "behaviours": [WALK]}).runtime.mirror.history.latest
    assert state.gaits
    assert WorldState.unpack(state.pack()).gaits == state.gaits


def test_an_actor_faces_along_x_and_stands_with_its_arms_down(data):
    entity = load_scene({"entities": {"a": {"shape": {"actor": str(data / DOCTOR)}}}})["a"]
    low, high = (
        entity.scanned[0].mesh.vertices.min(axis=0),
        entity.scanned[0].mesh.vertices.max(axis=0),
    )
    assert (low[2], 1.6 < high[2] < 1.9, high[1] - low[1] < 0.75) == (0, True, True)
    feet = entity.scanned[0].mesh.vertices
    assert (
        feet[feet[:, 2] < 0.03, 0].mean()
        > feet[(feet[:, 2] > 0.15) & (feet[:, 2] < 0.25), 0].mean()
    )
    assert [solid.kind for solid in entity.solids] == ["capsule"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [({"walk": "Trot"}, "no clip 'Trot'.*Walk"), ({"walk": "Survey"}, "no stride.*'stride'")],
)
def test_a_clip_that_is_no_walk_is_named(data, keys, words):
    with pytest.raises(InputError, match=words):
        mesh_of({"shape": {"actor": {"file": str(data / "actors/Fox.glb"), **keys}}})


def test_a_cut_actor_file_is_named(data, tmp_path):
    (tmp_path / "cut.glb").write_bytes((data / "actors/Fox.glb").read_bytes()[:60_000])
    with pytest.raises(InputError, match=r"cut\.glb: the actor cannot be read"):
        mesh_of({"shape": {"actor": str(tmp_path / "cut.glb")}})


def test_an_sdf_actor_keeps_to_its_script(data, tmp_path):
    timed = [(0, 0), (2, 2), (3, 2), (4, 5)]
    waypoints = "".join(
        f"<waypoint><time>{t}</time><pose>{x} 1 1 0 0 0</pose></waypoint>" for t, x in timed
    )
    world = f"""<sdf version="1.6"><world name="w">
      <include><uri>{data / "actors/DoctorFemaleWalk"}</uri>
        <name>still</name><pose>7 0 1 0 0 0</pose></include>
      <actor name="nurse"><skin><filename>{data / DOCTOR}</filename></skin>
        <animation name="walk"><filename>{data / DOCTOR}</filename></animation>
        <script><trajectory id="0" type="walk">{waypoints}</trajectory></script></actor>
      <actor name="lost"><skin><filename>nowhere.dae</filename></skin></actor>
      <model name="m"><link name="l">
        <visual name="v"><geometry><box/></geometry></visual></link></model>
    </world></sdf>"""
    rig = Rig({"include": str(save(tmp_path, world, "w.sdf"))})
    assert rig.pose("still").xyz == (7, 0, 0)
    for time, x in [(1, 1), (2.5, 2), (3.5, 3.5), (4.5, 0.5)]:
        rig.run_to(1 + time)
        assert rig.pose("nurse").xyz == pytest.approx((x, 1, 0), abs=0.035)
    assert any(
        "skin was not found" in note and "lost" in note for note in left_out(rig.runtime.scene)
    )


def test_rays_pass_through_the_clear_parts_of_a_cutout(tmp_path):
    pixels = np.zeros((240, 160, 4), np.uint8)
    pixels[20:220, 30:80], pixels[20:220, 80:130] = (255, 0, 0, 255), (0, 0, 255, 255)
    pixels[100:140, 60:100] = 0
    Image.fromarray(pixels).save(tmp_path / "frame.png")
    shape = {"cutout": {"file": str(tmp_path / "frame.png"), "height": 1.8}}
    rig = watched({"shape": shape, "pose": {"xyz": [3, 0, 0], "rpy": [0, 0, math.pi]}})
    np.testing.assert_allclose(pieces(rig.last("/scan")), [(3, -0.315), (3, 0.315)], atol=0.005)
    depth, colour = array(rig.last("/depth/image"), "f4"), array(rig.last("/camera/image"))
    assert np.isfinite(depth[:, 65]).sum() == pytest.approx(1.8 / 3 * 80 / math.tan(0.5), abs=1)
    assert np.isinf(depth[60, 80])
    assert (colour[30, 70].argmax(), colour[30, 90].argmax()) == (0, 2)


def test_a_figure_alone_is_refused():
    with pytest.raises(InputError, match="beside the shapes that contacts and lasers meet"):
        mesh_of({"shape": {"figure": {"kind": "cow", "height": 1}}})

"""An edit costs what it changes, and gives the world that a fresh start would."""

import numpy as np
import pytest
import trimesh

from mr_sim_core.api.view import WorldView
from mr_sim_core.rays import tables
from mr_sim_core.scene.branch import Branch
from support.build import laser_scene, odom, scan
from support.rig import Rig


def body(rng):
    size = rng.uniform(0.2, 1, 3).round(2).tolist()
    shape = [{"box": size}, {"sphere": {"radius": size[0]}}][rng.integers(2)]
    made = {"shape": shape, "pose": {"xyz": [*rng.uniform(2, 6, 2).round(2).tolist(), 0]}}
    return made | ({"children": {"part": body(rng)}} if rng.random() < 0.3 else {})


def sensed(rig):
    """A scan, and the distance from the robot to each body."""
    now = round(rig.now + 0.1, 6)
    rig.send("/odom", odom(now), at=now)
    rig.send("/scan", scan(now, np.full(90, np.inf), angle_increment=0.0175))
    runtime = rig.runtime
    view = WorldView(runtime, runtime.mirror, runtime.scene["robot"].behaviours[0])
    near = {contact.other: contact.distance for contact in view.closest(view.now, within=30)}
    return rig.last("/mr/scan").ranges.tolist(), near


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_world_is_the_one_that_its_scene_describes(seed):
    rng = np.random.default_rng(seed)
    scene = laser_scene(world={"ground": False}, **{f"b{n}": body(rng) for n in range(6)})
    scene["entities"]["robot"]["shape"] = {"sphere": {"radius": 0.1}}
    rig, names = Rig(scene), [f"b{n}" for n in range(6)]
    for number in range(6, 18):
        name, new = names[rng.integers(len(names))], body(rng)
        match rng.integers(4):
            case 0 if len(names) > 2:
                rig.world.remove(name)
                names.remove(name)
            case 1:
                rig.world.set(f"{name}.shape", new["shape"])
            case 2:
                rig.world.set(f"{name}.pose.xyz", new["pose"]["xyz"])
            case _:
                rig.world.add(f"b{number}", new)
                names.append(f"b{number}")
        (ranges, near), fresh = sensed(rig), sensed(Rig(rig.runtime.scenario.data))
        assert ranges == fresh[0]
        assert min(ranges) < 9
        assert near == pytest.approx(fresh[1], abs=1e-6)
        assert len(near) >= len(names)


def test_an_edit_builds_nothing_again_that_it_leaves_alone(tmp_path, monkeypatch):
    trimesh.creation.icosphere(2).export(tmp_path / "ball.stl")
    rng = np.random.default_rng(0)
    others = {f"b{n}": body(rng) for n in range(20)}
    ball = {"shape": {"mesh": str(tmp_path / "ball.stl")}, "pose": {"xyz": [2, 0, 0]}}
    rig = Rig(laser_scene(ball=ball, **others))
    built, make = [], Branch.__init__
    monkeypatch.setattr(Branch, "__init__", lambda *a: built.append(a[2]) or make(*a))
    monkeypatch.setattr(tables, "build_tree", lambda *_: pytest.fail("a BVH was built again"))
    before = rig.runtime.scene
    rig.world.set("b7.shape", {"box": [1, 1, 1]})
    assert built == ["b7"]
    assert rig.runtime.scene["ball"] is before["ball"]
    assert before["b7"].spec.shape != rig.runtime.scene["b7"].spec.shape

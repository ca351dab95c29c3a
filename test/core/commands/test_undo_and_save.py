"""Undo, redo, and saving a scene as its own file with the edits made to it."""

import contextlib
import random

import pytest

import mr_sim
from mr_sim_core.errors import InputError
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.writing import scene_bytes

YARD = """\
version: 1
entities:
  gate: {prefab: crate, pose: {xyz: [9, 0, 0]}, friction: 0.4}
"""
SCENE = """\
# The course.
version: 1
include: yard.yaml   # shared with others
parameters: {far: 4}
entities:
  # The first obstacle.
  post:
    shape: &post {cylinder: {radius: 0.1, height: 1}}  # thin
    pose: {xyz: [$far, 0, 0.5]}
    children:
      cap: {shape: {sphere: {radius: 0.2}}}
  twin: {shape: *post, pose: {xyz: [5, 1, 0.5]}}
  cone: {prefab: cone, repeat: 2, pose: {xyz: [$index, 3, 0]}}
  anna:
    prefab: person
    behaviours:
      - type: route   # across
        points: [[0, -2], [50, -2]]
# The end.
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "yard.yaml").write_text(YARD)
    (tmp_path / "scene.yaml").write_text(SCENE)
    return tmp_path / "scene.yaml"


def random_edit(rng, world, number):
    names = list(world.get()["entities"]) or ["none"]
    name, xyz = rng.choice(names), [rng.randint(-9, 9) / 2 for _ in range(3)]
    return rng.choice(
        [
            ("set", {f"{name}.pose.xyz": xyz}),
            ("set", {f"{name}.friction": rng.random(), f"{name}.class": "a: #b"}),
            ("set", {f"{name}.shape": {"box": [1, 2, number + 1]}}),
            ("set", {"post.shape.cylinder.radius": 0.3}),
            ("set", {"anna.behaviours.route.speed": rng.random(), "world.seed": number}),
            ("add", {f"new_{number}": {"prefab": "barrel", "pose": {"xyz": xyz}}}),
            ("add", {f"{name}.part_{number}": {"shape": {"sphere": {"radius": 0.1}}}}),
            ("copy", {name: f"copy_{number}"}),
            ("rename", {name: f"named_{number}"}),
            ("remove", name),
            ("remove", f"{name}.{rng.choice(['pose', 'colour', 'friction'])}"),
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_are_undone_redone_and_saved(file, seed):
    rng, world = random.Random(seed), mr_sim.Simulation(file)
    states = [world.get()]
    for number in range(10):
        with contextlib.suppress(InputError):
            before = world.call("edited")
            world.call(*random_edit(rng, world, number))
            states += [world.get()] * (world.call("edited") != before)
    assert len(states) > 3
    for state in reversed(states[:-1]):
        world.undo()
        assert world.get() == state
    assert scene_bytes(world.call("edited"))[0] == SCENE.encode()
    with pytest.raises(InputError, match="nothing to undo"):
        world.undo()
    for state in states[1:]:
        world.redo()
        assert world.get() == state
    saved = file.parent / "elsewhere" / "saved.yaml"
    assert world.save(saved) == []
    assert mr_sim.Simulation(saved).get() == states[-1]
    assert "include: ../yard.yaml   # shared with others" in saved.read_text()


@pytest.mark.parametrize("scene", sorted(shipped("config", "scenes").rglob("*.yaml")), ids=str)
def test_a_shipped_scene_saved_unedited_is_unchanged(scene):
    edited = {"file": scene, "folder": scene.parent, "scene": Document.read(scene).data}
    assert scene_bytes(edited) == (scene.read_bytes(), [])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_save_changes_only_what_was_edited(file, newline):
    file.write_bytes(SCENE.replace("\n", newline).encode())
    world = mr_sim.Simulation(file)
    world.set_many({"post.pose.xyz.1": 2, "anna.behaviours.route.speed": 0.5})
    world.call("rename", {"twin": "other"})
    world.add("drum", {"prefab": "barrel", "pose": {"xyz": [1, 1, 0]}})
    world.remove("gate")
    with pytest.raises(InputError, match="exists"):
        world.save(file)
    with pytest.raises(InputError, match="one of the inputs"):
        world.save(file.with_name("yard.yaml"), force=True)
    world.save(file, force=True)
    added = "        speed: 0.5\n  drum: {prefab: barrel, pose: {xyz: [1, 1, 0]}}\n  gate: null\n"
    wanted = SCENE.replace("$far, 0, 0.5]", "$far, 2, 0.5], rpy: [0.0, 0.0, 0.0]")
    wanted = wanted.replace("twin:", "other:").replace("# The end", f"{added}# The end")
    assert file.read_bytes().decode() == wanted.replace("\n", newline)


def test_undo_leaves_time_motion_and_what_triggers_did_and_a_save_has_none_of_them(file):
    trigger = "triggers: [{when: {time: 0.5}, do: [{add: {late: {prefab: ball}}}]}]\n"
    file.write_text(SCENE + trigger)
    world = mr_sim.Simulation(file)
    world.remove("twin")
    world.run(1)
    before = world.get_many("world.time", "anna.pose", "late.pose")
    assert world.undo() == "removed twin"
    assert world.get_many(*before) == before
    assert world.get("twin.pose.xyz") == [5, 1, 0.5]
    assert scene_bytes(world.call("edited"))[0] == file.read_bytes()


def test_a_drag_is_one_step_and_a_robot_goes_back_to_where_it_had_driven(file):
    drive = {"type": "route", "points": [[0, 0], [9, 0]]}
    world = mr_sim.Simulation(file)
    world.add("cart", {"behaviours": [drive]})
    world.run(1)
    driven = world.get("cart.pose.xyz")
    assert driven[0] > 0.9
    for y in (2, 3):
        world.call("move", {"twin": [5, y, 0.5, 0, 0, 0, 1]})
    world.set_many({"twin.pose.xyz": [5, 3, 0.5], "cart.pose.xyz": [7, 7, 0]})
    world.undo()
    assert world.get("twin.pose.xyz") == [5, 1, 0.5]
    assert world.get("cart.pose.xyz") == pytest.approx(driven)


def test_restart_keeps_the_edits_and_undo_brings_back_those_that_reset_lost(file):
    world = mr_sim.Simulation(file)
    world.set("twin.friction", 2)
    world.run(1)
    world.call("restart")
    assert world.get_many("world.time", "twin.friction") == {"world.time": 0, "twin.friction": 2}
    world.reset()
    assert world.get("twin.friction") == 0.6
    world.undo()
    assert world.get("twin.friction") == 2


def test_an_entity_that_an_expectation_names_is_not_renamed(file):
    file.write_text(SCENE + "expect: [{entity: anna, max_speed: 2}]\n")
    with pytest.raises(InputError, match="'expect' names it"):
        mr_sim.Simulation(file).call("rename", {"anna": "berta"})

import json
import math
from dataclasses import replace

import pytest

import mr_sim
from mr_sim.cli import main
from mr_sim_core.errors import InputError
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.library import shipped_prefabs
from mr_sim_core.scene.tree import Scene, load_scene
from support.build import save, twist
from support.rig import Rig

POST = """\
version: 1
parameters:
  height: 1.0
  label: post
  lamp: false
entity:
  class: $(label)_$$1
  colour: [1, 0, 0]
  pose: {xyz: [1, 2, 0]}
  shape: {cylinder: {radius: 0.1, height: $height}, pose: {xyz: [0, 0, $((height + 1) / 2)]}}
  behaviours:
    - {type: route, points: [[0, 0], [1, 0]], speed: 1}
  children:
    lamp: {if: $lamp, shape: {sphere: {radius: 0.2}}}
"""
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
ROBOTS = ["pioneer_3dx", "atrv_jr", "aircraft", "boat"]


@pytest.fixture
def read(tmp_path):
    """Reads a scene that lies beside a folder ``parts``, which holds ``post.yaml``."""
    (tmp_path / "parts").mkdir()

    def read(text, *overrides, **parts):
        for name, part in ({"post": POST} | parts).items():
            save(tmp_path / "parts", part, f"{name}.yaml")
        return Scene(Document.read(save(tmp_path, text)).overridden(overrides))

    return read


def test_a_prefab_becomes_plain_data_with_its_parameters_filled_in(read):
    scene = read("entities: {a: {prefab: parts/post.yaml, with: {height: 3, label: mast}}}")
    assert scene.document.data["entities"]["a"] == {
        "class": "mast_$1",
        "colour": [1, 0, 0],
        "pose": {"xyz": [1, 2, 0]},
        "shape": {"cylinder": {"radius": 0.1, "height": 3}, "pose": {"xyz": [0, 0, 2.0]}},
        "behaviours": [{"type": "route", "points": [[0, 0], [1, 0]], "speed": 1}],
        "children": {},
    }


def test_an_entitys_own_keys_are_laid_over_its_prefabs(read):
    scene = read("""
entities:
  a:
    prefab: parts/post.yaml
    color: [0, 1, 0]
    class:
    pose: {rpy: [0, 0, 1]}
    shape: {box: [1, 1, 1]}
    behaviors: [{type: route, speed: 2}, {type: gait}]
    children: {lamp: {if: true}}
  b: {prefab: parts/post.yaml, behaviours: [{type: route, if: false}]}
""")
    spec, (route, gait) = scene["a"].spec, scene["a"].behaviours
    assert (spec.colour, spec.label) == ((0, 1, 0, 1), None)
    assert (spec.pose.xyz, spec.pose.rpy) == ((1, 2, 0), (0, 0, 1))
    assert [solid.kind for solid in scene["a"].solids] == ["box"]
    assert (route.params.speed, route.params.points, gait.name) == (2, [[0, 0], [1, 0]], "gait")
    assert "a.lamp" in scene
    assert not scene["b"].behaviours


def test_repeats_are_numbered_and_one_copy_can_be_changed(read):
    fence = """
parameters: {count: 2, gap: 1}
entity:
  children:
    post: {prefab: post.yaml, repeat: $count, pose: {xyz: [$(index * gap), 0, 0]}}
"""
    text = """
entities:
  f: {prefab: parts/fence.yaml, with: {count: 3, gap: 2}, children: {post_1: {with: {height: 5}}}}
  b_1: {colour: [0, 0, 0]}
  b: {prefab: barrel, repeat: 2}
"""
    scene = read(text, fence=fence)
    posts = scene["f"].children
    assert [(p.name, p.pose.x, p.solids[0].half[2]) for p in posts] == [
        ("post_0", 0, 0.5),
        ("post_1", 2, 2.5),
        ("post_2", 4, 0.5),
    ]
    assert scene["b_1"].solids[0].colour == (0, 0, 0, 1)


def test_a_scene_is_laid_over_those_it_includes(read):
    room = """
parameters: {x: 1}
world: {seed: 4, frame: map}
entities: {crate: {prefab: crate, pose: {xyz: [$x, 0, 0]}}, spare: {}}
"""
    text = """
include: [{file: parts/room.yaml, with: {x: 7}}]
world: {seed: 5}
entities:
  crate: {mass: 2}
  spare:
  annex: {include: parts/room.yaml, pose: {xyz: [0, 9, 0]}}
"""
    scene = read(text, room=room)
    assert (scene.world.seed, scene.world.frame) == (5, "map")
    assert (scene["crate"].pose.x, scene["crate"].dynamic) == (7, True)
    assert [e.path for e in scene.entities[:-1]] == ["crate", "annex", "annex.crate", "annex.spare"]


def test_paths_start_from_the_file_that_wrote_them_and_the_data_stands_alone(read, tmp_path):
    for file in ("parts/own.obj", "given.obj"):
        (tmp_path / file).write_text(TRIANGLE)
    (tmp_path / "parts/walk.csv").write_text("0,0,0\n1,1,0\n")
    part = """
parameters: {other: own.obj}
entity: {shape: [{mesh: own.obj}, {mesh: $other}], behaviours: [{type: track, file: walk.csv}]}
"""
    data = read(
        "entities: {a: {prefab: parts/p.yaml, with: {other: given.obj}}}", p=part
    ).document.data
    assert data["entities"]["a"]["shape"] == [
        {"mesh": str(tmp_path / "parts/own.obj")},
        {"mesh": "given.obj"},
    ]
    (tmp_path / "parts/p.yaml").unlink()
    assert len(Scene(Document(json.loads(json.dumps(data)), tmp_path))["a"].solids) == 2


def test_overrides_reach_into_prefabs_and_their_parameters(read):
    text = "parameters: {n: 1}\nentities: {a: {prefab: parts/post.yaml}, b: {repeat: $n}}"
    scene = read(text, "a.lamp.colour=[0,0,1]", "a.with.lamp=true", "parameters.n=2")
    assert scene.with_seed(3)["a.lamp"].spec.colour == (0, 0, 1, 1)
    assert "b_1" in scene


def test_a_prefab_added_to_a_running_scenes_data_is_expanded(read):
    document = read("entities: {a: {prefab: parts/post.yaml}}").document
    entities = document.data["entities"] | {"b": {"prefab": "person"}}
    scene = Scene(replace(document, data={"entities": entities}))
    assert ("b.left_leg" in scene, scene["a"].spec.label) == (True, "post_$1")


@pytest.mark.parametrize(
    ("entity", "said"),
    [
        ("{prefab: persn}", r"scene.yaml:2: .*Did you mean 'person'"),
        ("{prefab: parts/none.yaml}", r"scene.yaml:2: there is no file"),
        ("{prefab: [1]}", r"scene.yaml:2: 'prefab' should name a file"),
        ("{prefb: person}", r"scene.yaml:2: .*Did you mean 'prefab'"),
        ("{with: {a: 1}}", r"scene.yaml:2: 'with' gives parameters"),
        ("{prefab: person, with: {hieght: 2}}", r"scene.yaml:2: .*Did you mean 'height'"),
        ("{prefab: person, with: {height: tall}}", r"be a number, but \S*scene.yaml:2 gives"),
        ("{prefab: parts/post.yaml, with: {height: -1}}", r"^\S*scene.yaml:2: .*height"),
        ("{prefab: parts/post.yaml, with: {lamp: 3}}", r"^\S*scene.yaml:2: 'if' should be"),
        ("{prefab: person, mass: -1}", r"^\S*scene.yaml:2: entities.a.mass"),
        ("{prefab: parts/bad.yaml}", r"^\S*bad.yaml:3: entities.a.shape.*used at \S*scene.yaml:2"),
        ("{prefab: parts/lost.yaml}", r"^\S*lost.yaml:1: .*parts/gone.stl"),
        ("{prefab: parts/new.yaml}", r"new.yaml:1: .*version 1, not 2"),
        ("{include: parts/post.yaml}", r"scene.yaml:2: this is a prefab"),
        ("{prefab: parts/hen.yaml}", r"hen.yaml -> egg.yaml -> hen.yaml"),
        ("{include: scene.yaml}", r"scene.yaml -> scene.yaml"),
        ("{repeat: 1.5}", r"scene.yaml:2: 'repeat' should be a whole number"),
        ("{prefab: parts/any.yaml, with: {p: $(1)}}", r"no prefab is named"),
    ],
)
def test_a_mistake_names_the_file_and_line_that_made_it(read, entity, said):
    parts = {
        "bad": "entity:\n  mass: 1\n  shape: {box: [1, 1]}",
        "lost": "entity: {shape: {mesh: gone.stl}}",
        "new": "version: 2\nentity: {}",
        "hen": "entity: {children: {e: {prefab: egg.yaml}}}",
        "egg": "entity: {prefab: hen.yaml}",
        "any": "parameters: {p: x}\nentity: {prefab: $p}",
    }
    with pytest.raises(InputError, match=said):
        read(f"entities:\n  a: {entity}", **parts)


def test_a_bad_override_is_not_blamed_on_the_prefab(read):
    with pytest.raises(InputError, match=r"^\S*scene.yaml: entities.a.colour"):
        read("entities: {a: {prefab: parts/post.yaml}}", "a.colour=red")


@pytest.mark.parametrize(
    "text",
    [
        "$(open('made', 'w'))",
        "$(x.real)",
        "$(9 ** 9 ** 9)",
        "$('a' * 9)",
        "$(1 / 0)",
        "$(1e999)",
        "$(x",
        "$y",
    ],
)
def test_only_finite_arithmetic_is_evaluated(read, text):
    with pytest.raises(InputError, match=r"scene.yaml:2: in '\$"):
        read(f'parameters: {{x: 1}}\nentities: {{a: {{class: "{text}"}}}}')


def test_if_works_in_a_scene_without_prefabs(read):
    assert not read("entities: {a: {behaviours: [{type: gait, if: false}]}}")["a"].behaviours


def test_a_dollar_is_plain_text_in_a_scene_without_parameters(read):
    assert read("entities: {a: {prefab: crate, class: $x}}")["a"].spec.label == "$x"


@pytest.mark.parametrize(
    "entity",
    [
        "{repeat: 5000, children: {b: {repeat: 5000, pose: {xyz: [1, 2, 3]}}}}",
        "{repeat: 5000, children: {b: {repeat: 5000}}}",
        "{prefab: parts/p0.yaml}",
    ],
)
def test_a_small_file_cannot_expand_without_end(read, monkeypatch, entity):
    monkeypatch.setattr("mr_sim_core.scene.substitution.MOST_VALUES", 5000)
    step = "parameters: {v: 1}\nentity: {prefab: p%d.yaml, with: {v: [$v, $v, $v, $v, $v, $v]}}"
    parts = {f"p{n}": step % (n + 1) for n in range(20)}
    with pytest.raises(InputError, match="limit of 5,000 values"):
        read(f"entities: {{a: {entity}}}", **parts, p20="parameters: {v: 1}\nentity: {class: $v}")


@pytest.mark.parametrize("reality", ["virtual", "real"])
@pytest.mark.parametrize("name", shipped_prefabs())
def test_each_shipped_prefab_is_valid_with_all_its_parts(name, reality):
    parts = Document.read(shipped_prefabs()[name]).unexpanded[0]["parameters"]
    every = {key: True for key, value in parts.items() if value is False}
    thing = {"prefab": name, "with": every, "reality": reality}
    scene = {"world": {"geo": {"latitude": 1, "longitude": 2}}, "entities": {"thing": thing}}
    assert "is valid" in mr_sim.check(scene)
    assert load_scene(scene)["thing"].solids


@pytest.mark.parametrize("name", ROBOTS)
def test_a_virtual_robot_drives_on_the_clients_topics(name):
    rig = Rig({"entities": {"robot": {"prefab": name, "pose": {"xyz": [0, 0, 1]}}}})
    for tick in range(10):
        rig.send("/mr/cmd_vel", twist(0.5), at=1 + tick * 0.3)
    assert 0.8 < rig.last("/mr/odom").pose.pose.position.x < 1.4
    assert {topic for topic in rig.sent if not topic.startswith(("/mr/", "/tf"))} == set()


def test_one_override_makes_the_robot_real_and_the_clients_topics_stay(tmp_path, capsys):
    scene = str(save(tmp_path, "entities: {robot: {prefab: pioneer_3dx}}"))
    assert main(["check", scene, "--set", "robot.reality=real"]) == 0
    report = capsys.readouterr().out
    assert "/scan -> [robot.laser laser] -> /mr/scan" in report
    assert "-r /cmd_vel:=/mr/cmd_vel" in report
    assert "[robot drive]" not in report
    main(["check", scene, "--set", "robot.reality=real", "--set", "robot.laser.reality=virtual"])
    assert "  [robot.laser laser] -> /mr/scan" in capsys.readouterr().out


def test_a_door_opens_at_its_time_and_closes_on_a_command():
    beam = {"type": "range", "output": "range", "rate": 10, "fov": 0.001}
    door = {"prefab": "door", "with": {"swing": 1.5, "at": 1, "speed": 3}}
    eye = {"pose": {"xyz": [0, -1, 0.5], "rpy": [0, 0, math.pi / 2]}, "behaviours": [beam]}
    records = []
    run = mr_sim.Simulation({"entities": {"door": door, "eye": eye}}, on_message=records.append)
    run.run(2)
    run.set("door.leaf.behaviours.hinge.angle", 0)
    run.run(1)
    seen = {round(r.time / 1e9, 1): r.message.range for r in records if r.topic == "/range"}
    assert seen[0.9] == seen[2.6] == pytest.approx(0.98)
    assert seen[1.2] == pytest.approx(1 + 0.425 * math.tan(0.6) - 0.02 / math.cos(0.6), abs=0.003)
    assert seen[1.9] == math.inf

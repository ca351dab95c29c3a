import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_sim import InputError, check
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import Scene, load_scene
from support.build import laser_scene, save

BARREL = """\
version: 1
entities:
  barrel:
    shape: {cylinder: {radius: 2e-1, height: 1}}
    pose: {xyz: [2, 0, 0.5]}
    color: [0.8, 0.2, 0.1]
"""
ROBOT = """\
entities:
  robot:
    reality: real
    behaviours:
      - {type: position, input: odom}
"""


@pytest.mark.parametrize(
    "saved",
    [
        BARREL.encode(),
        BARREL.encode("utf-8-sig"),
        BARREL.encode("utf-16"),
        BARREL.replace("\n", "\r\n").encode(),
        f"# caf\xe9\n---\n{BARREL}...\n".encode("cp1252"),
    ],
)
def test_a_scene_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "scene.yaml").write_bytes(saved)
    (solid,) = load_scene(tmp_path / "scene.yaml")["barrel"].solids
    assert (solid.half, solid.colour) == ((0.2, 0.2, 0.5), (0.8, 0.2, 0.1, 1.0))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BARREL + "    pose: {}\n", r":7: the key 'pose' is repeated from line 5"),
        (BARREL.replace("pose", "psoe"), r":5: entities.barrel.psoe: .*Did you mean 'pose'"),
        (BARREL.replace("radius", "raduis"), r":4: .*Did you mean 'radius'"),
        (BARREL.replace("2e-1", "-1"), r":4: .*cylinder.radius: should be greater than 0"),
        (BARREL.replace("2e-1", ".nan"), r":4: .*finite"),
        (BARREL.replace("0.5]", "0,5]"), r":5: .*decimals with a point"),
        (BARREL.replace(", 0.5]", "]"), r":5: .*too few values"),
        (
            BARREL.replace("0.8", "200"),
            r":6: entities.barrel.color\[0\]: .*less than or equal to 1",
        ),
        (BARREL + "    colour: [1, 1, 1]\n", r":7: .*twice"),
        (BARREL.replace("    pose", "\tpose"), r":5: not valid YAML.*tabs"),
        (BARREL.replace("version: 1", "version: 2"), r":1: .*reads scenes of version 1, not 2"),
        (BARREL.replace("barrel", "oil-drum"), r":3: .*not a valid ROS name"),
        (BARREL.replace("barrel", "world"), r":3: .*reserved"),
        (BARREL.replace("barrel", "mass"), r":3: .*reserved"),
        (BARREL.replace("{cyl", "{box: [1, 1, 1], cyl"), r":4: .*exactly one of"),
        ("entities: {a: {shape: {mesh: none.stl}}}", r":1: .*no file 'none.stl'"),
        ("entities: {a: {mass: 1}}", r"needs a shape"),
        ("entities: {a: {id: 7}, b: {id: 7}}", r"id 7 is taken by 'a'"),
        ("", r"empty"),
        ("- 1\n- 2", r"mapping"),
        (ROBOT.replace("position", "postion"), r":5: .*Did you mean 'position'"),
        (ROBOT.replace("input", "inptu"), r":5: .*Did you mean 'input'"),
        (ROBOT.replace(", input: odom", ""), r":5: .*either an 'input' topic or a tf 'frame'"),
        (ROBOT.replace("odom", "odom, output: /odom"), r":5: .*feedback loop"),
        (ROBOT + "      - {type: position, name: b, frame: x}", r":6: .*one writer"),
        (ROBOT + "      - {type: position, frame: x}", r":6: .*Give one a 'name'"),
        (ROBOT + "      - {type: laser, output: scan}", r":6: .*real laser needs an 'input'"),
        (
            ROBOT.replace("position, input: odom", "route, points: [[0, 0]]"),
            r"virtual entities only",
        ),
        ("entities: {arm: {children: {hand: {reality: real}}}}", r"'surrogate'"),
        ("entities: {arm: {surrogate: pose}}", r"only a real child"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_mend(tmp_path, text, expected):
    with pytest.raises(InputError, match=expected) as caught:
        check(save(tmp_path, text))
    assert "scene.yaml" in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 100_000,
        "a: &a0 [1, 1]\n" + "".join(f"b{n}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
        "#" * (17 * 2**20),
        "entities: " + "{a: {children: " * 40 + "{}" + "}}" * 40,
    ],
    ids=["nesting", "aliases", "size", "depth"],
)
def test_a_scene_past_a_limit_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="limit"):
        load_scene(save(tmp_path, text))


@given(st.data())
def test_a_damaged_scene_loads_or_is_refused_but_never_crashes(tmp_path_factory, data):
    text = shipped("config", "scenes", "virtual_pioneer.yaml").read_text()
    pieces = ["", ":", "- ", "{", "]", "*x", "null", "1e999", "[]", "{}", "true", "\n", "'", "\0"]
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        text = (
            text[:at]
            + data.draw(st.sampled_from(pieces))
            + text[at + data.draw(st.integers(0, 9)) :]
        )
    try:
        answer = check(save(tmp_path_factory.getbasetemp(), text, "damaged.yaml"))
    except InputError as error:
        answer = str(error)
    assert "damaged.yaml" in answer


def test_classes_of_reality_and_both_levels_come_from_the_tree():
    hand = {"reality": "real", "surrogate": "hand_pose"}
    arm = {"reality": "virtual", "functional": 0.5, "children": {"hand": hand}}
    robot = {"reality": "real", "children": {"laser": None, "arm": arm}}
    scene = load_scene({"entities": {"robot": robot, "ghost": None}})
    found = {e.path: (e.reality, e.physical, e.functional) for e in scene.entities[:-1]}
    assert found == {
        "robot": ("augmented", 0.25, 0),
        "robot.laser": ("real", 0, 0),
        "robot.arm": ("augmented", 0.5, 0.5),
        "robot.arm.hand": ("real", 0, 0),
        "ghost": ("virtual", 1, 1),
    }


def test_an_id_does_not_depend_on_the_other_entities():
    alone = load_scene({"entities": {"cow": None}})["cow"].id
    assert load_scene({"entities": {"a": None, "cow": None}})["cow"].id == alone


def test_a_package_path_is_found_beside_the_scene(data, tmp_path):
    mesh = "package://p2os_urdf/meshes/p3dx_meshes/chassis.stl"
    scene = Scene(Document({"entities": {"a": {"shape": {"mesh": mesh}}}}, data / "models"))
    assert len(scene["a"].solids[0].mesh.faces) == 220
    with pytest.raises(InputError, match="ROS_PACKAGE_PATH"):
        Scene(Document(scene.document.data, tmp_path))


def test_an_override_reaches_children_lists_and_behaviours(tmp_path):
    changes = ["wall.pose.xyz.0=9", "robot.laser.behaviours.laser.noise=1e-3", "world.seed=4"]
    scene = Scene(Document(laser_scene(), tmp_path).overridden(changes))
    assert scene["wall"].pose.x == 9
    assert (scene["robot.laser"].behaviours[0].params.noise, scene.world.seed) == (0.001, 4)
    with pytest.raises(InputError, match="Did you mean 'laser'"):
        Document(laser_scene(), tmp_path).overridden(["robot.lazer.mass=1"])


@pytest.mark.parametrize(
    "file", sorted(shipped("config", "scenes").rglob("*.yaml")), ids=lambda f: f.stem
)
def test_every_shipped_scene_is_valid(file):
    assert check(file).endswith("is valid.")

"""The running world as a tree: commands, events, triggers and snapshots, without ROS."""

import gc
import math
import subprocess
import sys

import numpy as np
import pytest

import mr_sim
from mr_sim_core.scene import paths
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import Scene, load_scene
from support.build import T0, laser_scene, odom, read_bag, save, scan, write_bag
from support.rig import Rig

BALL = {"shape": {"sphere": {"radius": 0.5}}, "pose": {"xyz": [3, 0, 0]}}
WALKER = {
    "shape": {"box": [1, 1, 1]},
    "behaviours": [{"type": "route", "points": [[3, 0], [9, 0]]}],
}


def ranged(rig, x=0.0, age=0.0):
    """The range ahead a tenth of a second on, in a scan that is ``age`` seconds old."""
    now = round(rig.now + 0.1, 6)
    rig.send("/odom", odom(now, x), at=now)
    rig.send("/scan", scan(now - age))
    return float(rig.last("/mr/scan").ranges[0])


@pytest.fixture
def rig():
    made = Rig(laser_scene())
    assert ranged(made) == 5
    return made


def test_values_are_read_with_defaults_and_as_they_are_now(rig):
    ranged(rig, 0.2)
    wanted = (
        "wall.pose.xyz",
        "wall.friction",
        "robot.pose.xyz.0",
        "robot.laser.behaviours.laser.rolling",
    )
    assert list(rig.world.get_many(*wanted).values()) == [[5.5, 0, 0], 0.6, 0.2, False]
    assert rig.world.get()["entities"]["robot"]["velocity"]["linear"] == pytest.approx([2, 0, 0])
    assert rig.world.get("world.time") == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("wall.pose.xyz", [3.5, 0, 0], 3),
        ("wall.pose.xyz.0", 7.5, 7),
        ("wall.shape.box.0", 3, 4),
        ("robot.laser.pose.xyz", [1, 0, 0], 4),
        ("robot.laser.behaviours.laser.enabled", False, math.inf),
        ("wall.reality", "real", math.inf),
    ],
)
def test_a_set_shows_in_the_next_scan_even_one_stamped_before_it(rig, path, value, expected):
    ranged(rig)
    rig.world.set(path, value)
    assert ranged(rig, age=0.15) == expected
    assert rig.world.get(path) == value


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("wal.pose.xyz", [1, 2, 3], "Did you mean 'wall'"),
        ("wall.pos.xyz", [1, 2, 3], "Did you mean 'pose'"),
        ("wall.pose.xzy", [1, 2, 3], "xyz"),
        ("wall.pose.xyz", [1, 2], "too few"),
        ("wall.pose.xyz.0", math.nan, "finite"),
        ("wall.mass", -1, "greater than 0"),
        ("world.sead", 1, "Did you mean 'seed'"),
        ("world.time", 1, "by the command"),
        ("robot.laser.behaviours.laser.output", "scan", "feedback loop"),
        ("robot.pose.xyz", [0, 0, 0], "is a real robot"),
        ("values.big", "x" * 2**21, "limit"),
    ],
    ids=lambda given: str(given)[:20],
)
def test_a_bad_bulk_write_names_the_choices_and_changes_nothing(rig, path, value, expected):
    before = rig.world.get()
    with pytest.raises(mr_sim.InputError, match=expected):
        rig.world.set_many({"wall.pose.rpy": [0, 0, 1], "values.a": 1, path: value})
    assert rig.world.get() == before
    assert ranged(rig) == 5


def test_entities_behaviours_and_prefabs_come_and_go(rig):
    rig.world.set("wall.pose.xyz.0", 8.5)
    rig.world.add("ball", BALL)
    assert ranged(rig) == 2.5
    rig.world.add("ball.behaviours", {"type": "route", "points": [[3, 0], [9, 0]]})
    assert ranged(rig) == pytest.approx(2.6)
    rig.world.set("ball.behaviours.route.enabled", False)
    assert ranged(rig) == pytest.approx(2.6)
    rig.world.remove("ball")
    rig.world.add(
        "other", {"prefab": "pioneer_3dx", "pose": {"xyz": [0, 3, 0]}, "with": {"topics": "other/"}}
    )
    assert ranged(rig) == 8
    assert rig.out("/other/scan")
    with pytest.raises(mr_sim.InputError, match="exists"):
        rig.world.add("other", BALL)


def test_an_edit_does_not_disturb_what_is_moving():
    rig = Rig(
        laser_scene(
            walker=WALKER, ball={"shape": WALKER["shape"], "mass": 1, "pose": {"xyz": [0, 5, 50]}}
        )
    )
    for step in range(6):
        rig.world.set_many({"walker.colour": [step / 9, 0, 0]} if step % 2 else {"values.n": step})
        assert ranged(rig) == pytest.approx(2.5 + step / 10)
    assert rig.world.get("ball.velocity.linear.2") == pytest.approx(-9.80665 * 0.5)


def test_pause_step_and_reset_act_on_the_virtual_side():
    rig = Rig(laser_scene(walker=WALKER))
    assert [ranged(rig), ranged(rig)] == pytest.approx([2.5, 2.6])
    rig.world.pause()
    assert [ranged(rig), ranged(rig, 0.1)] == pytest.approx([2.6, 2.5])
    rig.world.step(5)
    assert ranged(rig) == pytest.approx(2.65)
    rig.world.resume()
    assert ranged(rig) == pytest.approx(2.75)
    rig.world.set("values.kept", 1)
    rig.world.remove("walker.behaviours.route")
    rig.world.reset()
    assert (rig.world.get("values.kept"), rig.world.get("walker.pose.xyz")) == (1, [3, 0, 0])


def test_align_puts_the_origin_under_the_robot(rig):
    for _ in range(2):
        rig.send("/odom", odom(rig.now + 0.1, 7, 3, yaw=2), at=rig.now + 0.1)
    rig.world.align()
    rig.send("/scan", scan(rig.now))
    assert rig.last("/mr/scan").ranges[0] == pytest.approx(5)
    assert rig.world.get("world.origin.xyz") == pytest.approx([7, 3, 0])
    assert rig.world.get("robot.pose.xyz") == pytest.approx([0, 0, 0])


def test_events_are_filtered_at_the_source():
    door = {"zone": True, "shape": {"box": [1, 9, 9]}, "pose": {"xyz": [4, 0, 0]}}
    post = BALL | {"pose": {"xyz": [6, 0, 0]}}
    rig = Rig({"entities": {"walker": WALKER, "door": door, "post": post}}, start=0)
    rig.run_to(6)
    rig.world.emit("goal", {"by": "a"})
    rig.world.set("values.score", 1)
    found = {event.label: event for event in rig.world.events("walker|^goal", past=True, wait=0)}
    assert list(found) == [
        "entered/door/walker",
        "left/door/walker",
        "contact/walker/post",
        "parted/walker/post",
        "goal",
    ]
    assert (found["entered/door/walker"].time, found["goal"].data) == (
        pytest.approx(0.5, abs=0.011),
        {"by": "a"},
    )
    for bad in ("(", "(a{99}){99}{99}"):
        with pytest.raises(mr_sim.InputError, match=r"regular expression|counted repeats"):
            rig.world.events(bad)


def stepping_out():
    person = WALKER | {"behaviours": [WALKER["behaviours"][0] | {"enabled": False}]}
    door = {"zone": True, "shape": {"box": [1, 9, 9]}, "pose": {"xyz": [1.0, 0, 0]}}
    go = {
        "when": {"entity": "robot", "enters": "door"},
        "delay": 0.2,
        "do": [{"set": {"person.behaviours.route.enabled": True}}],
    }
    leave = {"when": {"time": 2.52}, "do": [{"remove": "person"}]}
    return laser_scene(person=person, door=door) | {"triggers": [go, leave]}


def test_triggers_act_alike_in_replay_and_as_messages_arrive(tmp_path):
    times = np.arange(30) / 10
    records = [
        (topic, T0 + t, m)
        for t in times
        for topic, m in (("/odom", odom(T0 + t, 0.495 * t)), ("/scan", scan(T0 + t)))
    ]
    expected = np.where(times < 2.52, 2.5 + np.maximum(times - 1.22, 0) - 0.495 * times, np.inf)
    replayed = [
        r.message.ranges[0]
        for r in mr_sim.augment(stepping_out(), write_bag(tmp_path / "in", records))
    ]
    rig = Rig(stepping_out(), start=T0)
    for topic, time, message in records:
        rig.send(topic, message, at=time)
    np.testing.assert_allclose(replayed, expected, atol=1e-5)
    np.testing.assert_allclose([m.ranges[0] for m in rig.out("/mr/scan")], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("trigger", "expected"),
    [
        ({"when": {"enters": "wall"}, "do": ["pause"]}, "not a zone"),
        ({"when": {"time": 1}, "do": ["paws"]}, "no command 'paws'"),
        ({"when": {"time": 1}, "do": [{"set": {"wal.mass": 1}}]}, "Did you mean 'wall'"),
        ({"when": {"time": 1, "event": "x"}, "do": ["pause"]}, "exactly one"),
    ],
)
def test_check_finds_a_wrong_trigger(tmp_path, trigger, expected):
    with pytest.raises(mr_sim.InputError, match=rf"scene.yaml:\d+: triggers\[0\].*{expected}"):
        mr_sim.check(save(tmp_path, laser_scene() | {"triggers": [trigger]}))


def halves(scene, folder):
    """The messages of the second half of 20 s, run whole, and resumed in a new process."""
    mr_sim.simulate(scene, 20, folder / "whole")
    mr_sim.simulate(scene, 10, folder / "first", snapshot=folder / "half.yaml")
    words = ["sim", folder / "half.yaml", "--duration", "10", "-o", folder / "second"]
    subprocess.run([sys.executable, "-m", "mr_sim", *words], check=True, capture_output=True)
    return [folder / name for name in ("whole", "first", "second")]


def test_a_run_resumed_from_a_snapshot_is_exactly_the_whole_run(tmp_path):
    text = shipped("config", "scenes", "virtual_pioneer.yaml").read_text()
    extra = """\
  walker:
    shape: {box: [0.3, 0.3, 1]}
    behaviours: [{type: route, points: [[6, 3, 0.5], [8, 3, 0.5], [8, -3, 0.5]], speed: 0.4}]
triggers:
  - {when: {time: 4}, do: [{set: {walker.behaviours.route.speed: 0.5}}]}
  - {when: {time: 9}, delay: 3, do: [{add: {late: {prefab: barrel, pose: {xyz: [9, 0, 0]}}}}]}
clients:"""
    scene = save(
        tmp_path,
        text.replace("clients:", extra).replace(
            "acceleration: 1.0", "acceleration: 1.0, drift: 0.01"
        ),
    )
    whole, first, second = (read_bag(bag, raw=True) for bag in halves(scene, tmp_path))
    for topic in ("/scan", "/odom", "/cmd_vel"):
        assert first[topic] + second[topic] == whole[topic], topic


def test_with_contacts_a_resumed_run_stays_within_a_centimetre(tmp_path):
    pusher = {"shape": {"box": [0.4, 2, 0.4]}, "pose": {"xyz": [0, 0, 0.25]}}
    pusher["behaviours"] = [{"type": "route", "points": [[0, 0], [9, 0]], "speed": 0.2}]
    crate = {"shape": {"box": [0.4, 0.4, 0.4]}, "pose": {"xyz": [1, 0, 0.2]}, "mass": 2}
    whole, half = (
        mr_sim.Simulation({"entities": {"pusher": pusher, "crate": crate}}) for _ in range(2)
    )
    whole.run(20)
    half.run(10)
    half.snapshot(tmp_path / "half.yaml")
    resumed = mr_sim.Simulation(tmp_path / "half.yaml")
    resumed.run(10)
    gap = math.dist(resumed.get("crate.pose.xyz"), whole.get("crate.pose.xyz"))
    print(f"the crate ends {gap * 1000:.3f} mm apart")
    assert whole.get("crate.pose.xyz.0") == pytest.approx(4.4, abs=0.02)
    assert gap < 0.01


def test_a_snapshot_is_an_editable_scene_that_can_be_saved_anywhere(data, tmp_path):
    (tmp_path / "away").mkdir()
    (tmp_path / "part.stl").symlink_to(data / "models/p2os_urdf/meshes/p3dx_meshes/top.stl")
    part = {"shape": {"mesh": "part.stl"}, "pose": {"xyz": [0, 0, 50]}, "mass": 1}
    world = mr_sim.Simulation(save(tmp_path, {"entities": {"part": part}}))
    world.set("values.text", "1e3")
    world.run(1)
    saved = world.snapshot(tmp_path / "away" / "one.yaml")
    with pytest.raises(mr_sim.InputError, match="exists"):
        world.snapshot(tmp_path / "away" / "one.yaml")
    world.run(1)
    world.restore(tmp_path / "away" / "one.yaml")
    assert (world.get("part.pose.xyz.2"), world.get("values.text")) == (
        pytest.approx(45.1, abs=0.05),
        "1e3",
    )
    saved["entities"]["part"]["pose"]["xyz"] = [7, 0, 80]
    world.restore(saved)
    assert world.get("part.pose.xyz") == [7, 0, 80]
    assert world.get("part.velocity.linear.2") == pytest.approx(-9.80665)


def test_edits_leave_no_physics_client_behind_for_the_collector():
    import pybullet

    def clients():
        return sum(pybullet.isConnected(number) for number in range(200))

    scene = {"entities": {"walker": WALKER, "ball": BALL | {"mass": 1}}}
    world = mr_sim.Simulation(scene)
    gc.disable()
    try:
        before = clients()
        for step in range(5):
            world.set("walker.shape.box.0", 1 + step)
            world.run(0.05)
        assert clients() == before
    finally:
        gc.enable()


def test_a_scene_that_reuses_the_last_ones_entities_equals_one_made_afresh():
    first = load_scene(shipped("config", "scenes", "screw_remover.yaml"))
    data = paths.replaced(first.document.data, ("entities", "ball"), BALL)
    document = Document(data, first.document.folder)

    def described(scene):
        return [
            (e.path, e.id, e.pose, e.real, [(s.kind, s.half, s.pose) for s in e.solids + e.region])
            for e in scene.entities
        ]

    reused = Scene(document, first)
    assert described(reused) == described(Scene(document)) != described(first)
    assert any(e.solids is first[e.path].solids for e in reused.entities if e.path in first)


def test_poses_can_leave_an_entity_out_with_its_parts():
    walker = WALKER | {"children": {"hat": {}}}
    world = mr_sim.Simulation({"entities": {"first": walker, "second": walker}})
    assert list(world.call("poses")) == ["first", "first.hat", "second", "second.hat"]
    assert list(world.call("poses", {"except": "first"})) == ["second", "second.hat"]


@pytest.mark.parametrize(
    "change",
    [
        {"world.max_gap": 0.01},
        {"world.max_jump": 0.001},
        {"robot.behaviours.position.clock_offset": 50},
    ],
)
def test_a_refused_edit_leaves_no_setting_in_force(change):
    rig = Rig(laser_scene())
    limits = rig.runtime.mirror.tolerances
    before = limits.gap, limits.jump
    with pytest.raises(mr_sim.InputError, match="regular expression"):
        rig.world.set_many(change | {"triggers": [{"when": {"event": "("}, "do": ["pause"]}]})
    rig.send("/odom", odom(1.0, 0.0), at=1.0)
    rig.send("/odom", odom(1.2, 0.2), at=1.2)
    rig.send("/scan", scan(1.1))
    assert rig.last("/mr/scan").ranges[0] == pytest.approx(4.9)
    assert (limits.gap, limits.jump) == before
    assert rig.runtime.mirror.offset("robot") == 0


def test_a_clock_offset_that_is_removed_is_estimated_again():
    rig = Rig(laser_scene(position={"input": "odom", "clock_offset": 50}))
    rig.world.remove("robot.behaviours.position.clock_offset")
    rig.send("/odom", odom(1.1), at=1.1)
    rig.run_to(1.3)
    assert rig.runtime.mirror.offset("robot") == 0

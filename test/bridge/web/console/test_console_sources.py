"""What the console learns of a lockstep world and of recordings, without a page."""

import math
from contextlib import closing

import numpy as np
import pytest

import mr_sim
from mr_sim_bridge.codec import build
from mr_sim_bridge.web.access import Access
from mr_sim_bridge.web.console.app import Console
from mr_sim_bridge.web.console.sources.recorded import RecordedSource
from mr_sim_bridge.web.console.sources.stepped import SteppedSource
from mr_sim_bridge.web.console.view.overlays import LAYERS, Overlays
from mr_sim_bridge.web.console.view.returns import split
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import load_scene
from support.build import T0, head, laser_scene, odom, scan, tf, write_bag
from support.console import RADIUS, WALL, lockstep, scene_file


def look(source):
    return source.moment(returns=True, pictures=True)


def returns_of(moment, key="robot.laser:laser"):
    """The real and the virtual returns, in the world."""
    reading = moment.readings[key]
    return [reading.pose.apply_rows(points) for points in split(reading.message, reading.original)]


def watched(file, seconds, speed=0.0):
    run = lockstep(file, speed)
    source = SteppedSource(run)
    for _ in range(round(seconds / 0.1)):
        look(source)
        list(run.run(0.1))
    return run, source


def test_a_moving_robots_returns_lie_on_the_real_wall_and_the_virtual_post(tmp_path):
    moment = look(watched(scene_file(tmp_path, guard={}), 1.5, speed=0.5)[1])
    real, virtual = returns_of(moment)
    assert moment.pose(moment.scene["robot"]).x > 0.4
    assert len(real) + len(virtual) == 181
    assert real[:, 0] == pytest.approx(WALL, abs=2e-3)
    assert len(virtual) > 10
    assert np.hypot(virtual[:, 0] - 2, virtual[:, 1]) == pytest.approx(RADIUS, abs=2e-3)
    assert np.diff(moment.trails["robot"][:, 0]).min() > 0


def test_a_robot_that_drives_into_a_body_shows_its_ghost_the_contact_and_the_log(tmp_path):
    run, source = watched(scene_file(tmp_path, guard={"respond": "report"}), 0.3, speed=0.5)
    assert any(source.send({"get": "robot.pose.xyz.0"}) > 1.57 for _ in run.run(5))
    moment = look(source)
    assert moment.ghosts["robot"].x == pytest.approx(2 - RADIUS - 0.2, abs=0.05)
    contacts = [entry for entry in moment.log if entry.behaviour == "contact"]
    assert [(entry.entity, entry.others) for entry in contacts][:1] == [("robot", ("post",))]
    with Console(source, Access()) as console:
        Overlays(console.server.scene).show(moment, set(LAYERS), None)
        x, y, _ = console.server.scene.get_handle_by_name("/contacts/robot post").position
    assert math.hypot(x - 2, y) == pytest.approx(RADIUS, abs=0.01)


def test_a_hold_stops_the_robot_and_after_a_long_one_it_needs_its_release(tmp_path):
    run, source = watched(scene_file(tmp_path, guard={"long_hold": 0.2}), 0.5, speed=0.2)

    def travel():
        list(run.run(0.5))
        before = source.send({"get": "robot.pose.xyz.0"})
        list(run.run(0.5))
        return source.send({"get": "robot.pose.xyz.0"}) - before

    source.send("hold")
    assert (travel(), look(source).state) == (pytest.approx(0, abs=1e-6), "held")
    guard = run.host.runtime.scene["robot"].behaviours[1]
    with pytest.raises(mr_sim.InputError, match="still held"):
        source.release(guard)
    source.send("unhold")
    assert travel() == pytest.approx(0, abs=1e-6)
    assert any("until released" in entry.reason for entry in look(source).standing)
    source.release(guard)
    assert travel() == pytest.approx(0.1, abs=0.01)


def test_a_camera_is_listened_to_only_while_pictures_are_wanted(tmp_path):
    run, source = watched(scene_file(tmp_path, camera=True), 0.7)
    assert look(source).readings["robot.eye:camera"].message.width == 64
    assert "robot.eye:camera" not in source.moment(returns=True, pictures=False).readings
    assert not run.bus.wanted("/eye/image")


def drive_past(skew=0.0):
    """Four seconds at 0.5 m/s. The laser is 0.2 m ahead by tf. Its beams look left and ahead."""
    records = [("/tf_static", T0, tf(T0, "base_link", "laser", (0.2, 0, 0)))]
    for time in np.arange(0, 4.01, 0.1):
        stamp = T0 + time + skew
        beams = scan(stamp, [np.inf, 1.5], angle_increment=math.pi / 2)
        records += [("/odom", T0 + time, odom(stamp, 0.5 * time))]
        records += [("/scan", T0 + time + 0.03, beams)]
    return records


def check_drive(source):
    for second in (3.05, 1.05, 2.05):
        source.position = second
        moment = look(source)
        x = 0.5 * (second - 0.05)
        real, virtual = returns_of(moment)
        assert moment.pose(moment.scene["robot"]).x == pytest.approx(x, abs=0.03)
        assert real == pytest.approx(np.array([[x + 0.2, 1.5, 0]]), abs=0.02)
        assert virtual == pytest.approx(np.array([[5, 0, 0]]), abs=0.02)
        assert moment.trails["robot"][[0, -1], 0] == pytest.approx([0, x], abs=0.03)


@pytest.mark.parametrize("skew", [0, 22])
@pytest.mark.parametrize("kind", ["raw", "replayed", "replaced"])
def test_a_bag_without_poses_is_placed_by_running_the_scene(tmp_path, kind, skew):
    scene, bag = load_scene(laser_scene(mount="tf")), write_bag(tmp_path / "raw", drive_past(skew))
    if kind != "raw":
        mr_sim.replay(scene, bag, tmp_path / kind, replace=kind == "replaced")
    with closing(RecordedSource(tmp_path / kind, scene, Names())) as source:
        check_drive(source)
        with pytest.raises(mr_sim.InputError, match="cannot be changed"):
            source.send("hold")


def report(time, reason):
    values = {"outcome": "partial", "entity": "robot", "behaviour": "contact", "others": "wall"}
    pairs = [{"key": k, "value": v} for k, v in (values | {"reason": reason}).items()]
    array = {"header": head(time, ""), "status": [{"values": pairs}]}
    return "/mr/interactions", time, build("diagnostic_msgs/msg/DiagnosticArray", array)


@pytest.mark.parametrize("space", ["", "/lab/stand_in"])
def test_a_recorded_run_shows_its_own_poses_and_interactions_and_not_the_scenes(tmp_path, space):
    records = drive_past()
    for time in np.arange(0, 4.01, 0.1):
        stamp = T0 + time
        poses = tf(stamp, "odom", "robot", (0.5 * time, 0, 0))
        poses.transforms += tf(stamp, "odom", "wall", (5.5, time, 0)).transforms
        beams = scan(stamp, [4.8 - 0.5 * time, 1.5], angle_increment=math.pi / 2)
        records += [("/mr/poses", stamp + 0.001, poses), ("/mr/scan", stamp + 0.031, beams)]
    records += [report(T0 + 1, "touching"), report(T0 + 2, "touching"), report(T0 + 3, "ended")]
    bag = write_bag(tmp_path / "run", [(space + topic, *rest) for topic, *rest in records])
    with closing(RecordedSource(bag, load_scene(laser_scene(mount="tf")), Names())) as source:
        check_drive(source)
        for second, logged, standing in ((3.55, 2, 0), (2.55, 1, 1), (0.55, 0, 0)):
            source.position = second
            moment = look(source)
            assert (len(moment.log), len(moment.standing)) == (logged, standing)
            assert moment.pose(moment.scene["wall"]).y == pytest.approx(second - 0.05)


def test_a_real_recording_keeps_its_returns_real_but_for_those_on_the_virtual_body(data):
    body = {"shape": {"cylinder": {"radius": 60, "height": 1}}, "pose": {"xyz": [70, 0, 0]}}
    scene = load_scene(laser_scene(body=body))
    with closing(RecordedSource(data / "laser" / "pioneer_sick", scene, Names())) as source:
        found = []
        for source.position in range(5, 300, 20):
            found.append(returns_of(look(source)))
    real, virtual = (np.vstack(points) for points in zip(*found, strict=True))
    assert len(real) > 3000
    assert len(virtual) > 10
    assert np.hypot(virtual[:, 0] - 70, virtual[:, 1]) == pytest.approx(60, abs=0.05)

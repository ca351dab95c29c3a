"""Take-overs of real recordings, and of a stand-in robot whose truth is known."""

import json
import sys

import numpy as np
import pytest

import mr_sim
from mr_sim.cli import main
from mr_sim.twin.response import fit_response
from mr_sim_bridge.codec import build
from mr_sim_core.messages import pose_of, stamp_of, vector_of
from mr_sim_core.vision.clouds import points_of
from mr_sim_core.vision.depths import metres_of
from mr_sim_core.vision.images import image_of
from support import rooms, steady
from support.build import head, odom, pose_stamped, read_bag, save, tf, write_bag
from support.programs import STOPPER
from support.rooms import FLOOR, ROOM, post, room_cloud, room_depths, room_scan
from support.take_overs import SCENES, miss_after, robot_scene, scan_errors

START = 1000.0


def driven(scene, **params):
    file = steady.__file__
    return scene | {"clients": {"steady": {"controller": f"{file}:Steady", "params": params}}}


def x_at(seconds):
    return -2 + 0.3 * seconds


def record(path, boxes=lambda seconds: ROOM, more=lambda seconds, now: (), skew=0.0, scans=True):
    """A robot drives along x for 8 s, with a laser 0.3 m up. Its clock is ``skew`` ahead."""
    records = [("/tf_static", START, tf(START + skew, "base_link", "laser", (0, 0, 0.3)))]
    for step in range(161):
        now, stamp, x = START + step / 20, START + skew + step / 20, x_at(step / 20)
        records += [
            ("/odom", now, odom(stamp, x)),
            ("/tf", now, tf(stamp, "odom", "base_link", (x, 0, 0))),
        ]
        if step % 2 == 0:
            records.append(("/tf", now, tf(stamp + 0.2, "map", "odom", (0, 1, 0))))
            records += [(topic, now, message) for topic, message in more(step / 20, stamp)]
            if scans:
                records.append(("/scan", now, room_scan(stamp, boxes(step / 20), x, beams=360)))
    return write_bag(path, records)


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    """One person walks across, and another stands for five seconds and is then gone."""

    def boxes(seconds):
        return [*ROOM, post(3, 2.5 - 0.6 * seconds), *[post(2, 0)] * (seconds < 5)]

    def more(seconds, stamp):
        return [("/battery", build("std_msgs/msg/Float32", {"data": 12.0}))]

    return record(tmp_path_factory.mktemp("take_over") / "bag", boxes, more, skew=30.0)


@pytest.mark.parametrize("source", [{"input": "odom"}, {"frame": "base_link"}])
@pytest.mark.parametrize("frame", ["odom", "map"])
def test_stamps_odometry_and_tf_go_on_without_a_jump(bag, tmp_path, source, frame):
    scene = driven(robot_scene(frame=frame))
    scene["entities"]["robot"]["behaviours"] = [{"type": "position"} | source]
    summary = mr_sim.replay(scene, bag, tmp_path / "out", take_over=3.02, duration=10)
    out = read_bag(tmp_path / "out")
    assert summary.ok, summary
    assert not any(stream.unplaced for stream in summary.streams)
    edges = [item for message in out["/tf"] for item in message.transforms]
    base, above = ([t for t in edges if t.child_frame_id == c] for c in ("base_link", "odom"))
    for messages, period in ((out["/odom"], 0.05), (base, 0.05), (above, 0.1), (out["/scan"], 0.1)):
        assert np.diff(list(map(stamp_of, messages))) / 1e9 == pytest.approx(period, abs=1e-5)
        assert len(messages) * period == pytest.approx(10, abs=0.11)
    expected = x_at(np.arange(len(base)) / 20)
    assert [t.transform.translation.x for t in base] == pytest.approx(expected, abs=1e-3)
    assert np.array([pose_of(m)[:2] for m in out["/odom"]]) == pytest.approx(
        np.c_[expected, 0 * expected], abs=1e-3
    )
    assert out["/odom"][-1].twist.twist.linear.x == pytest.approx(0.3, abs=1e-3)
    assert {t.transform.translation.y for t in above} == {1}
    assert "have no twin, and end there: /battery" in str(summary)


def test_the_twin_scans_the_room_without_what_moved_and_with_what_is_virtual(bag, tmp_path):
    crate = {"prefab": "crate", "pose": {"xyz": [0, -2, 0]}}
    scene = driven(robot_scene(crate=crate), speed=0.0)
    summary = mr_sim.replay(scene, bag, tmp_path / "out", take_over=2, duration=3)
    out = read_bag(tmp_path / "out")
    last, truth = out["/scan"][-1], room_scan(0, ROOM, pose_of(out["/odom"][-1]).x, beams=360)
    assert np.median(np.abs(last.ranges - truth.ranges)) < 0.005
    assert np.abs(last.ranges - truth.ranges).max() < 0.15
    assert (last.header.frame_id, last.angle_increment) == ("laser", pytest.approx(np.pi / 180))
    assert (out["/mr/scan"][-1].ranges < last.ranges - 0.5).sum() > 10
    assert summary.twin.errors["/scan"] < 0.005
    assert (summary.twin.left_at, summary.twin.fitted) == (None, False)


def test_a_recorded_wall_stops_the_twin_and_fails_an_expectation(bag, tmp_path):
    scene = driven(robot_scene(), speed=2.0) | {"expect": [{"touch": "nothing"}]}
    summary = mr_sim.replay(scene, bag, tmp_path / "out", take_over=2, duration=6)
    assert "touched surroundings at 4.6" in summary.problems[0]
    assert pose_of(read_bag(tmp_path / "out")["/odom"][-1]).x == pytest.approx(4 - 0.08, abs=0.01)


def test_it_says_when_the_twin_leaves_what_the_recording_saw(tmp_path):
    open_ended = record(tmp_path / "bag", lambda seconds: ROOM[1:])
    scene = driven(robot_scene(), speed=2.0) | {"expect": [{"event": "^left_recording"}]}
    summary = mr_sim.replay(scene, open_ended, tmp_path / "out", take_over=2, duration=7)
    assert summary.ok
    assert 2 + (4 - x_at(2)) / 2 < summary.twin.left_at < 2 + (6 - x_at(2)) / 2


def test_a_tracked_body_goes_on_as_recorded_and_the_twin_sees_it(tmp_path):
    def where(seconds):
        return 2.0, 2 - seconds / 2

    path = record(
        tmp_path / "bag",
        lambda seconds: [*ROOM, post(*where(seconds))],
        lambda seconds, stamp: [("/cart", pose_stamped(stamp, (*where(seconds), 0)))],
    )
    cart = {"reality": "real", "shape": {"box": [0.4, 0.4, 3]}}
    scene = robot_scene(cart=cart | {"behaviours": [{"type": "position", "input": "cart"}]})
    mr_sim.replay(driven(scene), path, tmp_path / "out", take_over=2, duration=6)
    scans = read_bag(tmp_path / "out")["/scan"]
    assert scans[40].ranges[180] == pytest.approx(1.8 - x_at(4), abs=0.01)
    assert scans[55].ranges[180] == pytest.approx(4 - x_at(5.5), abs=0.01)


@pytest.mark.parametrize("kind", ["depth", "point_cloud"])
def test_a_depth_camera_and_a_cloud_have_twins(tmp_path, kind):
    make, boxes = (
        {"depth": room_depths, "point_cloud": room_cloud}[kind],
        [*ROOM, FLOOR, post(2, 0.6)],
    )
    size = rooms.lens(80)
    k = [size["fx"], 0, 39.5, 0, size["fx"], 29.5, 0, 0, 1]

    def more(seconds, stamp):
        info = {"header": head(stamp, "camera"), "width": 80, "height": 60, "k": k}
        image = make(stamp, boxes, (x_at(seconds) + 2, 0, 0.5), rooms.OPTICAL, 80)
        return [
            ("/eye/camera_info", build("sensor_msgs/msg/CameraInfo", info)),
            ("/eye/data", image),
        ]

    scene = driven(robot_scene(), speed=0.5)
    senses = {"type": kind, "input": "eye/data", "output": "mr/data"}
    mount = {"xyz": [2, 0, 0.5], "rpy": rooms.OPTICAL}
    scene["entities"]["robot"]["children"] = {"eye": {"pose": mount, "behaviours": [senses]}}
    path = record(tmp_path / "bag", more=more, scans=False)
    summary = mr_sim.replay(scene, path, tmp_path / "out", take_over=1, duration=2.02)
    out = read_bag(tmp_path / "out")
    assert summary.ok, summary
    made, x = out["/eye/data"][-1], pose_of(out["/odom"][-1]).x
    assert (len(out["/eye/data"]), x) == (21, pytest.approx(x_at(1) + 0.5, abs=0.01))
    if kind == "depth":
        truth = make(0, boxes, (x + 2, 0, 0.5), rooms.OPTICAL, 80)
        errors = np.abs(metres_of(made) - metres_of(truth))
        assert (made.encoding, out["/eye/camera_info"][-1].header) == ("16UC1", made.header)
    else:
        right, down, ahead = (points_of(made)[axis].ravel() for axis in "xyz")
        lengths = rooms.trace(boxes, (x + 2, 0, 0.5), np.c_[ahead, -right, -down])
        errors = np.abs(lengths - 1) * ahead
        assert (len(errors), made.fields) == (
            pytest.approx(4800, rel=0.05),
            out["/eye/data"][0].fields,
        )
    assert np.quantile(errors, 0.85) < (0.025 if kind == "depth" else 0.002)


def test_limits_and_delay_are_fitted_to_commands():
    random, speeds, pose, poses = np.random.default_rng(0), np.zeros(2), np.zeros(3), []
    wanted = np.repeat(random.uniform((0, -1), (1, 1), (20, 2)), 2000, axis=0)  # each millisecond
    for step in range(len(wanted)):
        goal = np.clip(wanted[step - 200] * (step >= 200), (-0.6, -9), (0.6, 9)) * (1, 0.9)
        speeds += np.clip(goal - speeds, (-0.0005, -0.002), (0.0005, 0.002))
        pose += (
            speeds[0] * np.cos(pose[2]) / 1e3,
            speeds[0] * np.sin(pose[2]) / 1e3,
            speeds[1] / 1e3,
        )
        poses += [(step / 1000, *pose)] * (step % 50 == 0)
    commands = np.c_[np.arange(400) / 10, wanted[::100]]
    fit = fit_response(commands, np.array(poses))
    assert fit.delay == pytest.approx(0.2, abs=0.03)
    assert fit.ahead == pytest.approx((0.6, 0.5, 1), rel=0.15)
    assert fit.turn == pytest.approx((np.inf, 2, 0.9), rel=0.15)
    assert fit_response(np.c_[commands[:, 0], -commands[::-1, 1:]], np.array(poses)) is None


def test_without_recorded_commands_the_limits_are_the_scenes(bag, tmp_path):
    scene = driven(robot_scene(), speed=5.0)
    limits = {"max_speed": 0.8, "acceleration": 0.5, "delay": 0.3}
    drive = {"type": "drive", "when": "virtual", "input": "cmd_vel"} | limits
    scene["entities"]["robot"]["behaviours"].append(drive)
    mr_sim.replay(scene, bag, tmp_path / "out", take_over=2, duration=4)
    speeds = [m.twist.twist.linear.x for m in read_bag(tmp_path / "out")["/odom"]]
    assert [speeds[n] for n in (44, 56, 79)] == pytest.approx([0.3, 0.55, 0.8], abs=0.025)


@pytest.mark.parametrize(
    ("scene", "times", "words"),
    [
        (driven(robot_scene()), {"take_over": 9}, "goes from 0 to 8.0 s"),
        (driven(robot_scene()), {"take_over": float("nan")}, "goes from 0 to 8.0 s"),
        (driven(robot_scene()), {"take_over": 3, "start": 4}, "must be after --start"),
        (driven(robot_scene()), {"take_over": 3, "duration": 2}, "counts from the start"),
        (robot_scene(), {"take_over": 3}, "sends velocities on /cmd_vel. Give the scene 'clients'"),
        (driven({"entities": {}}), {"take_over": 3}, "one real robot .* has none"),
    ],
)
def test_what_cannot_work_is_refused(bag, tmp_path, scene, times, words):
    with pytest.raises(mr_sim.InputError, match=words):
        mr_sim.replay(scene, bag, tmp_path / "out", **times)
    assert not (tmp_path / "out").exists()


def test_a_search_finds_the_speed_of_a_near_miss(bag, tmp_path, capsys):
    crate = {"prefab": "crate", "pose": {"xyz": [1, 0, 0]}, "class": "load"}
    scene = driven(robot_scene(crate=crate), speed=0.3) | {
        "expect": [{"clearance": 0.2, "from": "load"}]
    }
    experiment = {"scenes": str(save(tmp_path, scene)), "bags": str(bag), "take_over": 2}
    experiment |= {
        "duration": 4,
        "search": {"clients.steady.params.speed": [0.5, 1.5]},
        "budget": 5,
    }
    assert (
        main(
            [
                "batch",
                str(save(tmp_path, experiment, "e.yaml")),
                "-o",
                str(tmp_path / "b"),
                "-j",
                "1",
            ]
        )
        == 1
    )
    assert "--take-over 2" in capsys.readouterr().out
    results = json.loads((tmp_path / "b" / "results.json").read_text())
    limit = (1 - 0.3 - 0.08 - 0.2 - x_at(2)) / 2
    for run in results["runs"] if isinstance(results, dict) else results:
        speed = run["values"]["clients.steady.params.speed"]
        assert abs(speed - limit) < 0.02 or (run["status"] == "passed") == (speed < limit)


@pytest.mark.live
def test_an_rclpy_node_takes_over_and_stops_at_the_recorded_wall(bag, tmp_path):
    pytest.importorskip("rclpy")
    client = {"command": [sys.executable, STOPPER], "params": {"speed": 2.0}}
    client |= {"remap": {"scan": "mr/scan"}, "answers": {"mr/scan": "cmd_vel"}}
    scene = robot_scene() | {"clients": {"stopper": client}}
    summary = mr_sim.replay(scene, bag, tmp_path / "out", take_over=5.5, duration=9)
    assert summary.ok, summary
    assert summary.repeatable
    assert pose_of(read_bag(tmp_path / "out")["/odom"][-1]).x == pytest.approx(3.3, abs=0.15)


def test_the_twin_of_a_real_laser_is_near_scans_that_were_held_out(data, tmp_path):
    errors, _ = scan_errors(SCENES["hokuyo.bag"], data / "laser" / "hokuyo.bag", tmp_path, [36])
    assert np.median(errors[np.isfinite(errors)]) < 0.03
    assert np.isfinite(errors).mean() > 0.85


def test_repeating_real_commands_leads_to_the_recorded_pose(data, tmp_path):
    bag = data / "laser" / "hokuyo.bag"
    assert miss_after(SCENES["hokuyo.bag"], bag, tmp_path / "out", 10.5) < 0.05


def test_the_demo_steers_round_a_person_whom_the_recorded_path_hits(data, tmp_path, monkeypatch):
    shown = []

    def serve(source, access):
        shown.append(source.moment(returns=False, pictures=False).scene["anna"].pose.xyz)
        source.close()

    monkeypatch.setattr("mr_sim.console.opening._serve", serve)
    assert main(["demo", "take-over", "-o", str(tmp_path), "--console", "127.0.0.1:0"]) == 0
    (anna,) = shown
    path = [pose_of(message).xyz for message in read_bag(tmp_path / "recorded")["/odom"]]
    assert np.linalg.norm(np.subtract(path, anna), axis=1).min() < 0.1


def test_a_guard_goes_on_through_an_edit_though_a_camera_and_surroundings_have_ended(tmp_path):
    def more(seconds, stamp):
        top = build("std_msgs/msg/Header", head(stamp, "laser"))
        return [("/image", image_of(top, np.zeros((3, 4), np.uint8), "mono8"))]

    scene = driven(robot_scene(), speed=1.0)
    scene["clients"]["steady"]["remap"] = {"cmd_vel": "mr/cmd_vel"}
    robot = scene["entities"]["robot"]
    robot["behaviours"].append({"type": "drive_guard", "input": "mr/cmd_vel", "output": "cmd_vel"})
    robot["children"]["laser"]["behaviours"] += [
        {"type": "surroundings", "input": "scan"},
        {"type": "camera", "input": "image", "output": "mr/image", "lens": rooms.lens(4)},
    ]
    crate = {"prefab": "crate", "pose": {"xyz": [1.5, 0, 0]}}
    scene["triggers"] = [{"when": {"time": 2.5}, "do": [{"add": {"crate": crate}}]}]
    path = record(tmp_path / "bag", more=more)
    summary = mr_sim.replay(scene, path, tmp_path / "out", take_over=2, duration=8)
    assert "end there: /image" in str(summary)
    assert pose_of(read_bag(tmp_path / "out")["/odom"][-1]).x == pytest.approx(1.12, abs=0.03)


def test_an_imu_feels_the_twins_turn_and_a_recorded_description_gives_its_shape(tmp_path):
    urdf = '<robot name="r"><link name="base_link"><visual><origin xyz="0 0 0.2"/><geometry>'
    urdf += '<cylinder radius="0.3" length="0.2"/></geometry></visual></link></robot>'

    def more(seconds, stamp):
        imu = {"header": head(stamp, "base_link"), "linear_acceleration": {"z": 9.8}}
        imu = build("sensor_msgs/msg/Imu", imu | {"orientation": {"w": 1.0}})
        text = build("std_msgs/msg/String", {"data": urdf})
        return [("/imu", imu), *[("/robot_description", text)] * (not seconds)]

    scene = driven(robot_scene(), speed=1.0, turn=0.5)
    scene["entities"]["robot"]["shape"] = {"urdf": {"topic": "robot_description"}}
    path = record(tmp_path / "bag", more=more)
    mr_sim.replay(scene, path, tmp_path / "out", take_over=2, duration=7)
    out = read_bag(tmp_path / "out")
    turning = out["/imu"][40]
    assert vector_of(turning.angular_velocity) == pytest.approx((0, 0, 0.5), abs=0.01)
    assert vector_of(turning.linear_acceleration) == pytest.approx((0, 0.5, 9.81), abs=0.03)
    assert 2 * np.arcsin(turning.orientation.z) == pytest.approx(1.0, abs=0.01)
    assert pose_of(out["/odom"][-1]).y == pytest.approx(3 - 0.3, abs=0.01)

import math

import numpy as np
import pytest

from mr_sim import InputError, compare
from mr_sim.analysis.readers import read_run
from support.runs import SCENE, TF, header, transform, write_bag, write_recording


def test_real_bags_give_their_known_lengths(data):
    result = compare(data / "laser" / "pioneer_sick", data / "gps" / "husky.bag")
    assert [round(each["runs"][0]["length"]) for each in result["sets"]] == [123, 359]


def test_a_real_robots_tf_agrees_with_its_odometry(data):
    bag = data / "laser" / "hokuyo.bag"
    result = compare(f"{bag}:/odom", f"{bag}:base_link@odom")
    assert result["ape"]["count"] > 300
    assert result["ape"]["max"] < 1e-6


def test_a_bag_of_two_robots_needs_one_named(data):
    bag = data / "laser" / "rplidar_mocap.bag"
    with pytest.raises(InputError, match="several paths: /ego_pose, /red_pose"):
        compare(bag)
    with pytest.raises(InputError, match=r"Did you mean '/?red_pose'"):
        compare(f"{bag}:red_pos")
    assert compare(bag, track="red_pose")["sets"][0]["runs"][0]["track"] == "/red_pose"


def test_a_bag_without_poses_lists_its_topics(data):
    with pytest.raises(InputError, match=r"no odometry.*Its topics: /"):
        compare(data / "wrench" / "drill.bag")


def test_tf_is_composed_through_static_and_moving_links(tmp_path):
    links = [("/tf_static", 1, transform(1, "base_link", "laser", 0.5, 0))]
    links += [("/tf", t, transform(t, "odom", "base_link", t, 0)) for t in (1, 2, 3, 4)]
    links += [("/tf", t, transform(t, "/map", "odom", 0, 10 * t, math.pi / 2)) for t in (1, 3)]
    bag = write_bag(tmp_path / "bag", [(n, TF, t, {"transforms": [link]}) for n, t, link in links])

    def xy(track):
        return read_run(bag, track).path.xyz[:, :2]

    np.testing.assert_allclose(xy(None), [[0, 11], [0, 22], [0, 33]], atol=1e-9)
    np.testing.assert_allclose(xy("laser"), [[0, 11.5], [0, 22.5], [0, 33.5]], atol=1e-9)
    np.testing.assert_allclose(xy("odom@laser")[:, 0], [-1.5, -2.5, -3.5, -4.5])
    with pytest.raises(InputError, match="does not connect 'laser' to 'moon'"):
        xy("laser@moon")


def test_lost_fixes_are_left_out_and_missing_stamps_are_receive_times(tmp_path):
    fixes = [(45, 0), (45.5, -1), (0, 0), (46, 2)]
    values = [{"latitude": y, "longitude": y, "status": {"status": s}} for y, s in fixes]
    messages = [("/fix", "sensor_msgs/msg/NavSatFix", t, v) for t, v in enumerate(values, 1)]
    path = read_run(write_bag(tmp_path / "bag", messages)).path
    assert (path.times.tolist(), path.xyz[:, 1].tolist()) == ([1, 4], [45, 46])


def test_a_planned_path_can_be_the_reference(tmp_path):
    poses = [{"header": header(0, "map"), "pose": {"position": {"x": x}}} for x in (0, 3)]
    bag = write_bag(tmp_path / "bag", [("/plan", "nav_msgs/msg/Path", 1, {"poses": poses})])
    path = read_run(bag, "plan").path
    assert (path.times, path.xyz[:, 0].tolist()) == (None, [0, 3])


def test_a_recorded_run_gives_its_robot_people_events_and_seed(tmp_path):
    run = compare(write_recording(tmp_path / "run"))["sets"][0]["runs"][0]
    assert (run["track"], run["recording"]["seed"]) == ("robot", 7)
    assert run["people"]["least_distance"] == pytest.approx(1)
    assert run["people"]["zones"]["personal"] == pytest.approx(math.sqrt(1.2**2 - 1))
    assert [event["time"] for event in run["interactions"]] == [0, 1.5, 3, 4, 6]


def test_a_recorded_run_is_read_without_its_scene(tmp_path):
    folder = write_recording(tmp_path / "run")
    (folder / "scene.yaml").write_text("version: 1\nentities: 3")
    (folder / "run.json").write_text("{")
    result = compare(folder, track="robot")
    assert len(result["notes"]) == 2
    assert result["sets"][0]["runs"][0]["people"] is None
    assert list(compare(folder, scene=SCENE)["sets"][0]["runs"][0]["people"]["each"]) == ["walker"]

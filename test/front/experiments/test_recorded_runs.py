"""What ``sim`` writes beside its messages, and who reads it."""

import json

import pytest

import mr_sim
from mr_sim_bridge.bags import BagReader, BagWriter, Channel
from mr_sim_core.messages import stamp_of
from mr_sim_core.scene.files import shipped
from support.build import read_bag, save
from support.experiments import corridor, post

PIONEER = shipped("config", "scenes", "pioneer.yaml")


def test_poses_are_written_ten_times_a_second_even_if_nothing_is_published(tmp_path):
    scene = corridor(anna=post(2, 1, **{"class": "person"}), pillar=post(1))
    mr_sim.simulate(scene, 3, tmp_path / "run")
    bag = read_bag(tmp_path / "run")
    assert len(bag["/mr/poses"]) == 31
    for message in bag["/mr/poses"]:
        cart, anna = message.transforms
        assert (cart.child_frame_id, anna.child_frame_id) == ("cart", "anna")
        assert cart.transform.translation.x == pytest.approx(stamp_of(cart) / 1e9)
    reports = [(stamp_of(m) / 1e9, m.status[0].name) for m in bag["/mr/interactions"]]
    contacts = [time for time, name in reports if name == "cart contact"]
    assert contacts == pytest.approx([0.7, 1.41], abs=0.011)


def test_a_run_is_reproduced_from_its_own_folder(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    mr_sim.simulate(PIONEER, 1, first, seed=7)
    about = json.loads((first / "run.json").read_text())
    assert (about["version"], about["seed"], about["namespace"]) == (1, 7, "")
    assert about["versions"]["mr_sim"] == mr_sim.__version__
    mr_sim.simulate(first / "scene.yaml", 1, second)
    assert read_bag(first, raw=True) == read_bag(second, raw=True)
    assert mr_sim.replay(first / "scene.yaml", first, tmp_path / "again", topics=[]).ok


def test_compare_finds_the_robot_and_the_people(tmp_path):
    scene = corridor(anna=post(2, 0.9, **{"class": "person"}))
    mr_sim.simulate(scene, 4, tmp_path / "run", humble=True)
    result = mr_sim.compare(tmp_path / "run")
    (run,) = result["sets"][0]["runs"]
    assert (run["track"], list(run["people"]["each"]), result["notes"]) == ("cart", ["anna"], [])


def test_force_replaces_a_recorded_run_but_not_a_bag_with_the_users_own_scene(tmp_path):
    for _ in range(2):
        mr_sim.simulate(corridor(), 0.1, tmp_path / "run", force=True)
    (tmp_path / "run" / "run.json").unlink()
    mine = save(tmp_path / "run", "mine")
    with pytest.raises(mr_sim.InputError, match=r"holds scene\.yaml"):
        mr_sim.simulate(corridor(), 0.1, tmp_path / "run", force=True)
    assert mine.read_text() == "mine"


def test_a_bag_in_place_can_be_read_up_to_its_last_flush(tmp_path):
    with BagWriter(tmp_path, in_place=True) as writer:
        writer.write(writer.add(Channel("/a", "std_msgs/msg/Empty")), 5, b"\0\1\0\0\0")
        writer.flush()
        with BagReader(tmp_path) as reader:
            assert [time for _, time, _ in reader.messages()] == [5]

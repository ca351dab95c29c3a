import math

import numpy as np
import pytest

from mr_sim_bridge.web.room import seating
from mr_sim_bridge.web.room.avatar import Avatar
from mr_sim_bridge.web.room.protocol import Move
from mr_sim_bridge.web.room.walls import RADIUS, Walls
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Pose
from support.room import robot, runs_async, until, wall

ME = "room_visitors.person_1"


def near(values, wanted, within=1e-3):
    return values is not None and math.dist(values[: len(wanted)], wanted) < within


@runs_async
async def test_a_head_and_hands_reach_the_world_and_the_others(serve):
    hall = serve({"entities": {}})
    person, other = await hall.join(), await hall.join()
    head, hand = (
        Pose.from_rpy((1, -1, 1.4), (0, 0.5, 2)),
        Pose.from_rpy((0.7, -0.5, 1.2), (1, 0, 0)),
    )
    await until(lambda: "person_1" in hall.world.call("get", "room_visitors.children"))
    await person.send(type="move", head=head, left=hand)
    await until(lambda: near(hall.world.call("poses").get(f"{ME}.left_hand"), hand))
    assert near(hall.world.call("poses")[f"{ME}.head"], head)
    assert hall.world.call("get", f"{ME}.class") == "person"
    await until(lambda: near(other.people[1][0], (1, -1, 0)))
    body, seen_head, seen_hand, *_ = other.people[1]
    assert near(body @ seen_head, head)
    assert near(body @ seen_hand, hand)
    await person.leave()
    await until(lambda: list(hall.world.call("get", "room_visitors.children")) == ["person_2"])
    await until(lambda: [each["number"] for each in other.told["people"]["people"]] == [2])


@runs_async
async def test_a_wall_stops_a_person_and_the_page_is_told_by_how_much(serve):
    hall = serve({"entities": {"wall": wall(1.0)}})
    person = await hall.join()
    await person.stand(2.0, 0.5)
    await until(lambda: near(hall.last("person_1"), (1 - RADIUS, 0.5)))
    await until(lambda: "offset" in person.told)
    assert person.told["offset"]["offset"] == pytest.approx([-1 - RADIUS, 0])


@runs_async
async def test_edits_of_the_world_reach_the_page_and_stop_people(serve):
    hall = serve({"entities": {}})
    person = await hall.join()
    hall.world.call("add", {"wall": wall(5.0)})
    await until(lambda: len(person.told["scene"]["bodies"]) == 1)
    hall.world.call("set", {"wall.pose.xyz": [1.05, 0, 1]})
    await until(lambda: near(person.bodies.get(0), (1.05, 0, 1)))
    await person.stand(2.0, 0.0)
    await until(lambda: near(hall.last("person_1"), (1 - RADIUS, 0)))


@runs_async
async def test_people_outlast_a_reset_and_a_snapshot_brings_back_no_ghosts(serve):
    hall = serve({"entities": {}})
    first, _ = await hall.join(), await hall.join()

    def present():
        group = hall.world.call("get")["entities"].get("room_visitors")
        return group and sorted(group["children"])

    await until(lambda: present() == ["person_1", "person_2"])
    snapshot = hall.world.call("snapshot")
    await first.leave()
    await until(lambda: present() == ["person_2"])
    for command, argument in (("reset", None), ("restore", snapshot)):
        hall.world.call(command, argument)
        await until(lambda: present() == ["person_2"])


@runs_async
async def test_a_robot_s_camera_sees_a_person(serve):
    lens = {"width": 64, "height": 48, "fov": 1.2}
    eye = {"pose": {"xyz": [-3, 0, 1.1], "rpy": [-math.pi / 2, 0, -math.pi / 2]}}
    eye["behaviours"] = [{"type": "camera", "output": "image", "rate": 5, "lens": lens}]
    hall = serve({"entities": {"eye": eye}}, topics=["/image"])

    def middle():
        return np.asarray(hall.world.heard["/image"][-1].data).reshape(48, 64, 3)[24, 32].tolist()

    await until(lambda: hall.world.heard["/image"])
    empty = middle()
    await hall.join()
    await until(lambda: middle() != empty)
    red, _, blue = middle()
    assert blue > 2 * red  # the first person's shirt


@runs_async
async def test_a_reload_takes_the_same_seat_even_after_it_has_lapsed(serve, monkeypatch):
    hall = serve({"entities": {}})
    person = await hall.join()
    await person.stand(1.0, 2.0, 0.5)
    await until(lambda: near(hall.last("person_1"), (1, 2)))
    key = person.told["welcome"]["key"]
    again = await hall.join(key=key)
    await until(lambda: person.socket.close_code == 4001)
    monkeypatch.setattr(seating, "HELD", 0.0)
    await again.socket.close()
    await until(lambda: not hall.room.seating.seats)
    for guest in (again, await hall.join(key=key)):
        assert guest.told["welcome"]["number"] == 1
        assert guest.told["welcome"]["start"] == pytest.approx([1, 2, 0.5])
    assert (await hall.join(key="a guess")).told["welcome"]["number"] == 2


@runs_async
async def test_rooms_side_by_side_share_nothing_but_the_clock(serve):
    hall = serve({"entities": {}}, {"yard": {"entities": {"bot": robot("bot", 3)}}})
    here, there = await hall.join(name="here"), await hall.join(room="yard", name="there")
    assert [each["name"] for each in here.told["people"]["people"]] == ["here"]
    assert [len(guest.told["scene"]["bodies"]) for guest in (here, there)] == [0, 1]
    yard = hall.rooms[1].log
    await until(lambda: hall.rows() and f"{hall.rows()[-1]['time']},bot" in yard.file.read_text())
    assert {row["id"] for row in hall.rows()} == {"person_1"}
    with pytest.raises(InputError, match="Did you mean 'yard'"):
        await hall.join(room="yards")


@runs_async
async def test_a_full_room_says_so(serve, monkeypatch):
    monkeypatch.setattr(seating, "MOST_SEATS", 1)
    hall = serve({"entities": {}})
    await hall.join()
    with pytest.raises(InputError, match="full"):
        await hall.join()


def test_nobody_teleports_or_reaches_across_the_room():
    avatar = Avatar(0, 0, 0, now=0)
    far = Move(type="move", head=(500, 0, 40, 0, 0, 0, 1), left=(0, 0, 1, 0, 0, 0, 1))
    avatar.follow(far, Walls(), now=0.03)
    body, head, hand, *_ = avatar.figure
    assert (body.x, head.z) == pytest.approx((3, 2.3))
    assert math.dist(head.xyz, hand.xyz) < 1

import json
import math

import pytest

from mr_sim_bridge.web.room import robots
from mr_sim_core.errors import InputError
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import load_scene
from support.room import robot, runs_async, until

PIONEER = load_scene(shipped("config", "scenes", "pioneer.yaml"))


def speed(hall, topic="/bot/odom"):
    heard = hall.world.heard[topic]
    return heard[-1].twist.twist.linear.x if heard else math.nan


@pytest.mark.parametrize("how", ["hangs up", "falls silent", "leaves"])
@runs_async
async def test_an_operator_who_drops_out_stops_the_robot(serve, how):
    hall = serve({"entities": {"bot": robot("bot")}, "room": {"speed": 0.4}}, topics=["/bot/odom"])
    operator = await hall.join("operator")
    await until(lambda: speed(hall) == pytest.approx(0.2), lambda: operator.drive(0.5))
    if how == "hangs up":
        operator.socket.transport.abort()
    elif how == "leaves":
        await operator.leave()
    await until(lambda: speed(hall) == 0)
    assert hall.world.sent[-1] == ("/bot/cmd_vel", 0, 0)


@runs_async
async def test_a_real_robot_is_driven_through_its_guard_which_stops_it_at_a_person(serve):
    data = PIONEER.document.data
    scene = {"entities": {"pioneer": data["entities"]["pioneer"]}}
    scene |= {"stand_in": str(PIONEER.spec.stand_in)}
    scene |= {"room": {"robots": ["pioneer"], "entrances": [{"xyz": [1.0, 0, 0]}]}}
    hall = serve(scene, topics=["/odom", "/cmd_vel"])
    await hall.join()
    await until(lambda: hall.world.call("get", "room_visitors.children"))
    operator = await hall.join("operator")

    def held():
        commands = hall.world.heard["/cmd_vel"][-10:]
        return hall.last("pioneer")[0] > 0.4 and all(c.linear.x < 0.01 for c in commands)

    await until(held, lambda: operator.drive(1.0))
    assert {topic for topic, *_ in hall.world.sent} == {"/mr/cmd_vel"}
    assert hall.last("pioneer")[0] + 0.225 < 1.0 - 0.08 - 0.068  # its front, and the shins


@runs_async
async def test_nothing_that_a_person_receives_changes_with_who_drives(serve):
    def scene(driven):
        both = {"first": robot("first", 2), "second": robot("second", 4)}
        return {"entities": both, "room": {"title": "Hall", "robots": [driven]}}

    hall = serve(scene("first"), {"other": scene("second")})
    operator = await hall.join("operator", name="Hidden")
    await operator.drive(0, look=1.0)
    await until(
        lambda: hall.last("first", "look_heading") == [1.0], lambda: operator.drive(0, 0, 1)
    )
    people = [await hall.join(room=name) for name in ("hall", "other")]
    await until(lambda: all(len(p.bodies) == 2 and p.told["status"]["world"] for p in people))
    for person in people:
        del person.told["welcome"]["key"]
    one, two = ((person.told, person.bodies, person.people) for person in people)
    assert one == two
    assert not any(word in json.dumps(one) for word in ("Hidden", "first", "second", "cmd_vel"))
    assert hall.rooms[0].card(True) | {"name": "other"} == hall.rooms[1].card(True)


@runs_async
async def test_a_taken_an_autonomous_and_an_unknown_robot_are_refused_alike(serve):
    client = {"controller": "mr_sim.clients.avoider:Avoider", "params": {"goal": [0, 0]}}
    clients = {"auto": client | {"remap": {"cmd_vel": "auto/cmd_vel"}}}
    hall = serve({"entities": {"auto": robot("auto"), "bot": robot("bot", 2)}, "clients": clients})
    operator, refusals = await hall.join("operator"), set()
    await until(lambda: operator.robot)
    assert operator.robot.x == 2
    for wanted in (None, "bot", "auto", "unknown"):
        with pytest.raises(InputError, match="No robot is free") as refusal:
            await hall.join("operator", robot=wanted)
        refusals.add(str(refusal.value))
    assert len(refusals) == 1
    await operator.leave()
    assert "mount" in (await hall.join("operator", robot="bot")).told


def test_a_real_robot_must_be_named_and_guarded():
    assert robots.chosen(PIONEER) == []
    bare = {"reality": "real", "behaviours": [{"type": "position", "input": "odom"}]}
    with pytest.raises(InputError, match="'bare' has no drive_guard"):
        robots.check_named(load_scene({"entities": {"bare": bare}, "room": {"robots": ["bare"]}}))


@runs_async
async def test_an_operator_looks_from_the_camera_or_else_from_the_top(serve):
    camera = {"pose": {"xyz": [0.1, 0, 0.8], "rpy": [-math.pi / 2, 0, 0]}}  # It looks left.
    seeing = robot("seeing") | {"children": {"camera": camera}}
    hall = serve({"entities": {"seeing": seeing, "blind": robot("blind", 2)}})
    eyes = [(await hall.join("operator")).told["mount"]["eye"] for _ in range(2)]
    assert eyes == [pytest.approx([0.1, 0, 0.8, math.pi / 2]), pytest.approx([0, 0, 1.15, 0])]


@runs_async
async def test_a_world_that_stops_answering_stops_the_robot_and_the_page_is_told(serve):
    hall = serve({"entities": {"bot": robot("bot")}})
    operator, advance = await hall.join("operator"), hall.world.advance
    await until(lambda: hall.world.sent and hall.world.sent[-1][1] > 0, lambda: operator.drive(1))

    def fail():
        raise InputError("No world answered.")

    hall.world.advance = fail
    await until(lambda: not operator.told["status"]["world"], lambda: operator.drive(1))
    assert hall.world.sent[-1] == ("/bot/cmd_vel", 0, 0)
    hall.world.advance = advance
    await until(lambda: operator.told["status"]["world"])

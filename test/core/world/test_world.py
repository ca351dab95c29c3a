import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_sim_core.world.state import WorldState
from support.build import laser_scene, odom, scan
from support.rig import Rig

BOX = {"box": [0.4, 0.4, 0.4]}


def contacts(rig):
    found = [i for i in rig.interactions if i.behaviour == "contact"]
    return [
        (i.entity, *i.outcome.others, i.outcome.level, i.outcome.reason == "ended") for i in found
    ]


def routed(points, **route):
    behaviours = [{"type": "route", "points": points} | route]
    return {"entities": {"walker": {"pose": {"xyz": [0, 0, 0.7]}, "behaviours": behaviours}}}


def test_a_route_turns_its_corner_and_stops_at_the_last_point():
    rig = Rig(routed([[1, 0], [3, 0], [3, 0], [3, 1]], speed=0.5), start=0)
    for time, xyz, yaw in (
        (2, (2, 0, 0.7), 0),
        (5, (3, 0.5, 0.7), np.pi / 2),
        (9, (3, 1, 0.7), np.pi / 2),
    ):
        rig.run_to(time)
        assert (*rig.pose("walker").xyz, rig.pose("walker").rpy[2]) == pytest.approx((*xyz, yaw))


def test_a_looping_route_returns_through_its_first_point():
    rig = Rig(routed([[0, 0, 0], [2, 0, 0]], loop=True), start=0)
    for time, x in ((3, 1), (4.5, 0.5)):
        rig.run_to(time)
        assert rig.pose("walker").x == pytest.approx(x)


def test_scenario_time_waits_for_the_real_robot():
    rig = Rig(laser_scene(**routed([[0, 0], [9, 0]])["entities"]))
    rig.run_to(5)
    assert rig.pose("walker").x == 0
    rig.send("/odom", odom(5))
    rig.run_to(7)
    assert rig.pose("walker").x == pytest.approx(2)


def test_a_body_with_a_mass_falls_onto_the_ground_and_a_laser_sees_it_there():
    crate = {"shape": BOX, "pose": {"xyz": [3, 0, 2]}, "mass": 1}
    rig = Rig(laser_scene(mount={"xyz": [0, 0, 0.2]}, crate=crate))
    for step in range(16):
        rig.send("/odom", odom(1 + step / 10), at=1 + step / 10)
        rig.send("/scan", scan(1 + step / 10))
        if step == 5:
            assert rig.pose("crate").z == pytest.approx(2 - 9.80665 * 0.5**2 / 2, abs=0.02)
    ranges = [message.ranges[0] for message in rig.out("/mr/scan")]
    assert (ranges[0], ranges[-1]) == pytest.approx((np.inf, 2.8), abs=0.003)
    assert rig.pose("crate").z == pytest.approx(0.2, abs=0.003)


def test_a_proxy_against_a_fixed_body_is_a_partial_interaction_that_ends():
    scene = laser_scene()
    scene["entities"]["robot"]["children"]["laser"]["shape"] = BOX
    rig = Rig(scene)
    for step, x in enumerate([4.5, 4.7, 4.85, 4.85, 4.7, 4.5, 4.5, 4.5]):
        rig.send("/odom", odom(1 + step / 10, x), at=1 + step / 10)
    assert contacts(rig) == [
        ("robot.laser", "wall", "partial", False),
        ("robot.laser", "wall", "partial", True),
    ]


def test_a_surrogate_is_told_where_its_virtual_parent_takes_it():
    scene = routed([[0, 0], [0, 9]])
    hand = {"reality": "real", "surrogate": "hand_pose", "pose": {"xyz": [0.5, 0, 0]}}
    scene["entities"]["walker"]["children"] = {"hand": hand}
    rig = Rig(scene, start=0)
    rig.run_to(2)
    wanted = rig.last("/hand_pose").pose.position
    assert (wanted.x, wanted.y, wanted.z) == pytest.approx((0, 2.5, 0.7))


def test_a_state_survives_packing():
    state = WorldState(
        7, 1, 10**18, 5, (4, 2), np.arange(26.0).reshape(2, 13), {"a:b": [1]}, {"a": -3}
    )
    back = WorldState.unpack(state.pack())
    assert (back.time, back.rows, back.shared, back.offsets) == (
        10**18,
        (4, 2),
        {"a:b": [1]},
        {"a": -3},
    )
    assert (back.motions == state.motions).all()


@given(st.binary(max_size=200))
def test_other_bytes_are_not_a_state(data):
    with pytest.raises(ValueError, match=r"."):
        WorldState.unpack(data)


@pytest.mark.parametrize("speed", [0.3, 2, 15])
def test_a_contact_is_found_in_the_very_step_that_it_begins(speed):
    scene = routed([[0, 0], [9, 0]], speed=speed)
    scene["entities"]["walker"]["shape"] = BOX
    scene["entities"]["wall"] = {"shape": {"box": [1, 9, 9]}, "pose": {"xyz": [1.7025, 0, 0]}}
    rig = Rig(scene, start=0)
    rig.run_to(4)
    first = next(item for item in rig.interactions if item.behaviour == "contact")
    assert first.time / 1e9 == pytest.approx(np.ceil(1.0015 / speed * 100) / 100)

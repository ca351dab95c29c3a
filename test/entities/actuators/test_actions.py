"""Goals and streams, without ROS. Results are those of ros2_controllers 4.42.1, by its source."""

import numpy as np
import pytest

from mr_sim.examples import pick_and_place
from mr_sim_bridge.codec import build
from mr_sim_core.api import ActionEvent
from mr_sim_core.errors import InputError
from mr_sim_entities.actuators.planning_scene.differences import Differences
from support.actions import ARM, JAW, ActionRig, goal, scene_with_controller
from support.arms import TOUCH, WALL, gantry, trajectory

SUCCESS = ("succeeded", {"error_string": "Goal successfully reached!"})
PREEMPTED = {"error_code": -1, "error_string": "Current goal preempted by new incoming action."}
CUBE = {"shape": {"box": [0.04, 0.04, 0.04]}, "pose": {"xyz": [0, 0, 0.43]}}


@pytest.fixture
def rig(tmp_path):
    return ActionRig(scene_with_controller(tmp_path))


@pytest.fixture(params=["/mr/controller", "/controller"])
def either(tmp_path, request):
    """The real arm's action, or the virtual one's own."""
    return ActionRig(scene_with_controller(tmp_path), request.param)


def test_a_free_goal_goes_on_unchanged_and_its_feedback_comes_back(rig):
    sent = goal((1, 0.5, 0.1), path_tolerance=[{"name": "x", "position": 0.1}])
    rig.ask("a", data=sent)
    rig.run(1.2)
    assert [event.data for event in rig.events("a", "/controller/_requests")] == [sent]
    theirs = [event[1:] for event in rig.events("a", "/controller/_replies")]
    assert [event[1:] for event in rig.events("a")] == theirs
    assert (theirs[0], theirs[-1], len(theirs) > 15) == (("accepted", None), SUCCESS, True)
    assert rig.joint() == pytest.approx(0.5)


def test_a_blocked_goal_brakes_to_the_touch_and_names_the_link_and_the_body(rig):
    rig.ask("a", data=goal((1.5, 1.5, 0)))
    rig.run(2)
    kind, result = rig.ending("a")
    assert (kind, result["error_code"]) == ("aborted", -4)
    assert "'arm.palm' would hit the virtual body 'wall'" in result["error_string"]
    assert (rig.joint(), max(rig.track())) == pytest.approx((TOUCH, TOUCH), abs=5e-4)
    speeds = np.diff(rig.track()[::5]) / 0.1
    assert speeds.max() == pytest.approx(1, abs=0.01)
    assert 2 < -np.diff(speeds).min() / 0.1 < 3.2


def test_a_body_that_moves_into_a_running_goal_stops_it(rig):
    rig.ask("a", data=goal((2, 0.9, 0)))
    rig.run(0.5)
    rig.world.set("wall.pose.xyz.0", 0.7)
    rig.run(2)
    assert rig.ending("a")[0] == "aborted"
    assert [event.kind for event in rig.events("a") if event.kind != "feedback"] == [
        "accepted",
        "aborted",
    ]
    assert max(rig.track()) == pytest.approx(0.58, abs=1e-3)


def test_cancel_holds_the_arm(either):
    either.ask("a", data=goal((2, 0.8, 0)))
    either.run(1)
    either.ask("a", "cancel")
    either.run(1.5)
    assert either.ending("a") == ("canceled", {})
    assert either.joint() == pytest.approx(0.4, abs=0.01)


def test_a_new_goal_preempts_and_a_rejected_one_does_not(either):
    either.ask("a", data=goal((2, 0.8, 0)))
    either.run(0.5)
    for name, bad in (("empty", goal()), ("backwards", goal((2, 0, 0), (1, 0, 0)))):
        either.ask(name, data=bad)
        assert either.ending(name) == ("rejected", None)
    either.run(0.5)
    assert either.ending("a")[0] == "feedback"
    either.ask("b", data=goal((1, -0.2, 0)))
    either.run(1.2)
    assert (either.ending("a"), either.ending("b")) == (("aborted", PREEMPTED), SUCCESS)


def test_after_the_controller_rejects_a_goal_the_one_before_is_still_checked(rig):
    rig.ask("a", data=goal((2, 0.9, 0)))
    moving = goal((1, 0, 0))
    moving["trajectory"]["points"][0]["velocities"] = [0.1, 0.0]
    rig.ask("b", data=moving)
    rig.world.set("wall.pose.xyz.0", 0.7)
    rig.run(2.5)
    assert (rig.ending("b")[0], rig.ending("a")[0]) == ("rejected", "aborted")
    assert max(rig.track()) == pytest.approx(0.58, abs=1e-3)


@pytest.mark.parametrize(
    ("tolerance", "code"),
    [
        ({"path_tolerance": [{"name": "x", "position": 0.1}]}, -4),
        ({"goal_time_tolerance": {"nanosec": 10**8}}, -5),
    ],
)
def test_a_goal_too_fast_for_the_arm_violates_its_tolerance(either, tolerance, code):
    either.ask("a", data=goal((0.3, 0.9, 0), **tolerance))
    either.run(1.5)
    assert (either.ending("a")[1]["error_code"], either.joint() < 0.5) == (code, True)


def test_a_hold_ends_the_goal_and_stops_the_arm(rig):
    rig.ask("a", data=goal((2, 0.8, 0)))
    rig.run(0.5)
    rig.world.call("hold")
    rig.run(0.1)
    assert "held" in rig.ending("a")[1]["error_string"]
    assert rig.events("a", "/controller/_requests")[-1].kind == "cancel"


def test_a_missing_controller_rejects_and_a_silent_one_aborts(rig):
    rig.host.wanted = lambda wire: wire.port != "action_output"
    rig.ask("a", data=goal((2, 0.8, 0)))
    assert rig.ending("a") == ("rejected", None)
    assert "nothing serves controller" in rig.interactions[-1].detail
    del rig.host.wanted
    rig.ask("b", data=goal((3, 0.8, 0)))
    rig.run(0.3)
    rig.runtime.message_parts["stand_in:actuator_array"].behaviour.latest.pop("goal")
    rig.run(1.2)
    assert "the controller has gone silent" in rig.ending("b")[1]["error_string"]
    assert rig.events("b", "/controller/_requests")[-1] == ActionEvent("b/0", "cancel")


def test_a_virtual_arm_is_stopped_by_a_body_too(tmp_path):
    arm = gantry(
        tmp_path, "virtual", **ARM, action_input="mr/controller", output="states", input=None
    )
    rig = ActionRig({"entities": {"arm": arm, "wall": WALL}})
    rig.ask("a", data=goal((2, 1.5, 0)))
    rig.run(2)
    assert "'arm.palm' would hit the virtual body 'wall'" in rig.ending("a")[1]["error_string"]


@pytest.mark.parametrize("stalling", [False, True])
@pytest.mark.parametrize("kind", ["GripperCommand", "ParallelGripperCommand"])
def test_a_gripper_stalls_at_the_width_of_a_virtual_body(tmp_path, kind, stalling):
    keys = JAW | {"action_type": kind, "allow_stalling": stalling}
    rig, parallel = ActionRig(scene_with_controller(tmp_path, keys, cube=CUBE)), kind[0] == "P"
    for name, position in (("close", 0.0), ("open", 0.04)):
        rig.ask(name, data={"command": {"position": [position] if parallel else position}})
        rig.run(0.6)
    (ending, closed), opened = rig.ending("close"), rig.ending("open")
    assert (ending, closed["stalled"]) == ("succeeded" if stalling else "aborted", True)
    assert np.ravel(closed.get("state", closed)["position"]) == pytest.approx([0.02], abs=3e-4)
    assert (opened[0], opened[1]["reached_goal"]) == ("succeeded", True)


def streaming(folder, array):
    return ActionRig(scene_with_controller(folder, ARM | {"array": array}))


def stream(rig, seconds, values):
    for _ in range(round(seconds * 100)):
        rig.send("/mr/command", build("std_msgs/msg/Float64MultiArray", {"data": values()}))
        rig.run(0.01)


def test_velocities_are_scaled_by_one_factor_and_may_slide(tmp_path):
    rig = streaming(tmp_path, "velocity")
    stream(rig, 2.5, lambda: [0.8, 0.1])
    sent = np.array([message.data for message in rig.out("/command")])
    assert sent[0].tolist() == [0.8, 0.1]
    np.testing.assert_allclose(sent[:, 0], 8 * sent[:, 1], atol=1e-12)
    assert (rig.joint(), max(rig.track())) == pytest.approx((TOUCH, TOUCH), abs=1e-3)
    height = rig.joint("z")
    stream(rig, 1, lambda: [0.0, -0.2])
    assert rig.joint("z") == pytest.approx(height - 0.2, abs=0.01)


def test_a_velocity_that_is_sent_once_is_checked_for_as_long_as_it_runs(tmp_path):
    rig = streaming(tmp_path, "velocity")
    stream(rig, 0.01, lambda: [0.5, 0.0])
    rig.run(3.5)
    assert max(rig.track()) == pytest.approx(TOUCH, abs=2e-3)
    stop = rig.runtime.message_parts["arm:actuator_array"].stop_command()
    assert (stop.message.data.tolist(), stop.joint_states) == ([0, 0], None)


def test_streamed_positions_stop_at_the_touch_and_slide(tmp_path):
    rig = streaming(tmp_path, "position")
    stream(rig, 2.5, lambda: [0.5 * (rig.now - 1.2), 0.0])
    assert max(rig.track()) == pytest.approx(TOUCH, abs=5e-4)
    stream(rig, 1, lambda: [rig.joint(), rig.joint("z") + 0.005])
    assert rig.joint("z") > 0.1


def test_servos_short_trajectories_stop_at_the_touch(tmp_path):
    rig = ActionRig(
        scene_with_controller(
            tmp_path, controller={"allow_nonzero_velocity_at_trajectory_end": True}
        )
    )
    for _ in range(250):  # A window that began 0.1 s ago, and reaches as far ahead.
        x = rig.joint()
        points = [(0.02 * k, {"x": x + 0.01 * (k - 5), "z": 0.0}) for k in range(11)]
        rig.send(
            "/mr/command", trajectory(*points, start=rig.now - 0.1, velocities=[[0.5, 0]] * 11)
        )
        rig.run(0.02)
    assert max(rig.track()) == pytest.approx(TOUCH, abs=5e-4)


def test_an_array_needs_its_meaning_and_its_order(tmp_path, rig):
    stream(rig, 0.01, lambda: [0.1, 0.0])
    assert "set 'array'" in rig.interactions[-1].detail
    with pytest.raises(InputError, match="'array' needs 'joints'"):
        ActionRig({"entities": {"arm": gantry(tmp_path, array="velocity")}})


def test_the_planner_is_told_of_bodies_as_they_come_move_are_gripped_and_go(tmp_path):
    arm = gantry(tmp_path, "virtual", **JAW, action_input="mr/controller", input=None)
    stand = {"shape": {"capsule": {"radius": 0.1, "height": 0.4}}, "pose": {"xyz": [1, 1, 0]}}
    bodies = {
        "cube": CUBE | {"mass": 0.1},
        "stand": stand,
        "secret": WALL,
        "far": stand | {"pose": {"xyz": [9, 9, 0]}},
    }
    rig = ActionRig(
        {"world": {"gravity": 0}, "entities": {"arm": arm | {"pose": {"xyz": [0, 0, 0]}}} | bodies}
    )
    told = {}

    def news(whole=False):
        world = rig.runtime.message_parts["arm:actuator_array"].behaviour.world
        found = Differences(world, "arm", ["secret"], told).update(world.now, whole)
        return found and (
            found["robot_state"]["attached_collision_objects"],
            found["world"]["collision_objects"],
        )

    _, (cube, post) = news()
    assert (cube["id"], cube["header"], cube["primitives"]) == (
        "mr/cube",
        {"frame_id": "base"},
        [{"type": 1, "dimensions": [0.04] * 3}],
    )
    assert [shape["dimensions"] for shape in post["primitives"]] == [[0.4, 0.1], [0.1], [0.1]]
    assert (news(), len(news(whole=True)[1])) == (None, 2)
    rig.world.set("stand.pose.xyz.1", 0.5)
    assert [(each["operation"], each["pose"]["position"]["y"]) for each in news()[1]] == [(3, 0.5)]
    rig.ask("close", data={"command": {"position": 0.0}})
    rig.run(0.6)
    (held,), _ = news()
    assert (held["link_name"], held["touch_links"]) == ("palm", ["palm", "left", "right"])
    assert held["object"]["pose"]["position"]["z"] == pytest.approx(-0.07, abs=1e-3)
    rig.ask("open", data={"command": {"position": 0.05}})
    rig.run(0.6)
    rig.world.remove("stand")
    (let_go,), objects = news()
    assert let_go["object"] == {"id": "mr/cube", "operation": 1}
    assert [(each["id"], each["operation"]) for each in objects] == [
        ("mr/stand", 1),
        ("mr/cube", 0),
    ]


def test_the_pick_and_place_demo_is_stopped_at_the_wall_and_goes_over_it(tmp_path):
    succeeded, lines = pick_and_place.run(tmp_path, None)
    assert succeeded
    assert "grip: succeeded, stalled with the jaws 50.0 mm apart" in lines

"""How the guard fails: holds, releases, bad commands and bad scenes."""

import math

import pytest

import mr_sim
from mr_sim_bridge.codec import build, encode
from mr_sim_core.interaction import Failed
from support.build import head, ns, odom, read_bag, save, scan, twist, write_bag
from support.guard import GUARD, WALL, Base, Drive, guard_scene, numbers

ZERO, AHEAD = (0, 0, 0), (0.3, 0, 0)
LASER = {"pose": {}, "behaviours": [{"type": "laser", "input": "scan", "output": "mr/scan"}]}
ZONE = {"zone": True, "shape": {"box": [1, 1, 0.01]}}


def driving(guard=None, **more):
    return Drive(guard_scene(guard, **more), Base(-9)).run(0.2, 0.3)


def passes(drive):
    return drive.run(0.05, 0.3).commands[-1] == AHEAD


def stamped(time, speed):
    values = {"header": head(time, "base_link"), "twist": {"linear": {"x": speed}}}
    return build("geometry_msgs/msg/TwistStamped", values)


def test_it_holds_until_every_stream_has_begun_and_then_lets_go_by_itself():
    drive = Drive(guard_scene(robot={"children": {"laser": LASER}})).run(4, 0.3)
    assert set(drive.commands) == {ZERO}
    assert drive.outcome[:2] == ("failed", "held: 'robot.laser' laser is stale")
    drive.send("/scan", scan(drive.now - 0.1))
    assert passes(drive)


@pytest.mark.parametrize("requires", [[], ["robot"], ["world"]])
def test_requires_can_leave_a_sensor_out_but_not_the_pose(requires):
    drive = driving({"requires": requires}, robot={"children": {"laser": LASER}})
    assert passes(drive)
    drive.odometry = False
    assert not passes(drive.run(0.6, 0.3))


def test_requires_can_add_another_robot():
    other = {"reality": "real", "behaviours": [{"type": "position", "input": "other"}]}
    drive = driving({"requires": ["other"]}, other=other)
    assert drive.outcome.reason == "held: the pose of 'other' is stale"
    drive.send("/other", odom(drive.now))
    assert passes(drive)


def test_a_short_hold_ends_by_itself_and_revives_no_command():
    drive = driving({"timeout": 10})
    drive.odometry = False
    assert drive.run(0.6).base.at_rest
    assert drive.outcome[:2] == ("failed", "held: the pose of 'robot' is stale")
    drive.odometry = True
    assert drive.run(1).base.at_rest
    assert passes(drive)


def test_a_long_hold_waits_for_a_release_that_only_works_once_the_cause_is_gone():
    drive = driving()
    drive.odometry = False
    drive.run(3.7, 0.3)
    with pytest.raises(Failed, match="still held: the pose of 'robot' is stale"):
        drive.guard.release()
    drive.odometry = True
    assert not passes(drive.run(1, 0.3))
    assert drive.outcome.reason.startswith("held until released: a long hold")
    assert "the pose of 'robot' is stale" in drive.guard.release()
    assert passes(drive)
    assert drive.guard.release() == "The robot was not held."


def test_a_pose_jump_waits_for_a_release():
    drive = driving()
    drive.base.y += 1
    assert not passes(drive.run(1, 0.3))
    assert drive.outcome.reason == "held until released: the pose jumped"
    drive.guard.release()
    assert passes(drive)


def test_a_driver_that_repeats_one_message_is_not_taken_for_fresh():
    drive = driving()
    drive.odometry, last = False, odom(drive.now, drive.base.x)
    drive.each = lambda: drive.send("/odom", last)
    drive.run(0.6, 0.3)
    before = len(drive.commands)
    assert set(drive.run(2, 0.3).commands[before:]) == {ZERO}


def test_invalid_poses_hold_the_robot():
    drive = driving()
    drive.odometry = False
    drive.each = lambda: drive.send("/odom", odom(drive.now, math.nan))
    assert drive.run(0.6, 0.3).base.at_rest


def test_time_going_back_waits_for_a_release():
    drive = driving().run(3, 0.3)
    drive.bus.advance(ns(1))
    assert not passes(drive.run(1, 0.3))
    assert drive.outcome.reason == "held until released: time went back"
    drive.guard.release()
    assert passes(drive)


def test_a_hold_outlasts_deactivation():
    drive = driving()
    drive.base.y += 1
    drive.run(0.1)
    for active in (False, True):
        drive.runtime.set_active("robot", active)
    assert not passes(drive.run(0.2, 0.3))


def test_deactivation_sends_a_burst_and_a_new_activation_starts_by_itself():
    drive = driving()
    before = len(drive.commands)
    drive.runtime.set_active("robot", False)
    assert drive.run(4, 0.3).commands[before:] == [ZERO] * 10
    drive.runtime.set_active("robot", True)
    assert passes(drive)


def test_a_silent_client_gets_one_burst_and_then_the_topic_is_left_to_others():
    drive = driving()
    before = len(drive.commands)
    assert not drive.run(0.45).commands[before:]
    assert drive.run(2).commands[before:] == [ZERO] * 10
    assert passes(drive)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 1e200])
@pytest.mark.parametrize("field", [("linear", "x"), ("linear", "z"), ("angular", "y")])
def test_a_command_that_is_no_number_stops_the_base(field, value):
    drive = driving()
    before = len(drive.commands)
    drive.send("/mr/cmd_vel", build("geometry_msgs/msg/Twist", {field[0]: {field[1]: value}}))
    assert drive.commands[before:] == [ZERO]
    assert drive.outcome[:2] == ("failed", "a command is not finite, or is absurd")
    assert drive.run(0.6).commands[before:] == [ZERO] * 10
    assert passes(drive)


@pytest.mark.parametrize("broken", ["closest", "stale"])
def test_an_error_in_the_guard_stops_the_base(broken, monkeypatch):
    drive = driving()
    before = len(drive.commands)
    monkeypatch.setattr(drive.guard.world, broken, lambda *_, **__: 1 / 0)
    assert set(drive.run(0.5, 0.3).commands[before:]) == {ZERO}
    assert drive.counts(GUARD).failures["the behaviour raised ZeroDivisionError"]
    monkeypatch.undo()
    assert passes(drive)


def test_the_output_has_the_clients_type_unless_the_scene_says_otherwise():
    for choice, message, expected in [
        (None, stamped(1, 0.3), "TwistStamped"),
        (False, stamped(1, 0.3), "Twist"),
        (True, twist(0.3), "TwistStamped"),
    ]:
        drive = Drive(guard_scene({"stamped": choice}))
        drive.send("/mr/cmd_vel", message)
        assert drive.last("/cmd_vel").__msgtype__ == f"geometry_msgs/msg/{expected}"
        assert drive.commands == [AHEAD]


def test_stops_are_stamped_afresh():
    drive = Drive(guard_scene())
    drive.send("/mr/cmd_vel", stamped(1.1, 0.3))
    first, *stops = drive.run(1.2).sent["/cmd_vel"]
    assert bytes(first.raw) == encode(stamped(1.1, 0.3))
    assert len(stops) == 10
    for sent in stops:
        assert (
            sent.message.header.stamp.sec * 10**9 + sent.message.header.stamp.nanosec == sent.time
        )
        assert sent.message.header.frame_id == "base_link"


def test_a_virtual_robot_can_be_guarded_too():
    scene = guard_scene(robot={"reality": "virtual"}, wall=WALL | {"pose": {"xyz": [1.5, 0, 0.5]}})
    robot = scene["entities"]["robot"]
    robot["behaviours"][0] = {"type": "drive", "input": "cmd_vel", "acceleration": 1.0}
    assert Drive(scene).run(3, 0.5).pose("robot").x == pytest.approx(0.775, abs=0.003)


@pytest.mark.parametrize("commanded", [False, True])
def test_a_replay_gives_one_output_for_each_command_and_needs_none(commanded, tmp_path):
    records = [("/odom", 5 + n / 20, odom(5 + n / 20, -9)) for n in range(40)]
    records += [("/mr/cmd_vel", 6.51 + n / 20, twist(0.3)) for n in range(8 * commanded)]
    summary = mr_sim.replay(
        save(tmp_path, guard_scene()), write_bag(tmp_path / "in", records), tmp_path / "out"
    )
    sent = read_bag(tmp_path / "out").get("/cmd_vel", [])
    assert [numbers(message) for message in sent] == [AHEAD] * 8 * commanded
    assert summary.ok


@pytest.mark.parametrize(
    ("guard", "robot", "said"),
    [
        ({"requires": ["robt"]}, {}, "Did you mean 'robot'"),
        ({"keep_out": ["wall"]}, {}, "names no zone 'wall'"),
        ({"keep_out": ["pit"]}, {"shape": []}, "needs a shape"),
        ({"output": "mr/cmd_vel"}, {}, "feedback loop"),
        ({"deceleration": 0}, {}, "deceleration"),
    ],
)
def test_check_refuses_a_guard_that_could_not_work(guard, robot, said):
    with pytest.raises(mr_sim.InputError, match=said):
        mr_sim.check(guard_scene(guard, robot, wall=WALL, pit=ZONE))


def test_a_guard_needs_its_robots_pose_and_no_rival():
    scene = guard_scene()
    position, guard = scene["entities"]["robot"]["behaviours"]
    for behaviours, said in [
        ([guard], "nothing places 'robot'"),
        ([position, guard, guard | {"name": "second"}], "one guard"),
    ]:
        scene["entities"]["robot"]["behaviours"] = behaviours
        with pytest.raises(mr_sim.InputError, match=said):
            mr_sim.check(scene)


def test_check_warns_of_what_would_not_stop_the_robot():
    assert "Warnings" not in mr_sim.check(guard_scene())
    assert "has no shape" in mr_sim.check(guard_scene(robot={"shape": []}))
    assert "above or below" in mr_sim.check(guard_scene({"keep_out": ["pit"]}, pit=ZONE))


def test_check_warns_where_a_real_robot_would_rest_on_a_virtual_support():
    table = {"shape": {"box": [2, 2, 0.1]}, "pose": {"xyz": [0, 0, 0.95]}}
    above = {"pose": {"xyz": [0, 0, 1]}}
    assert "would rest on 'table'" in mr_sim.check(guard_scene(robot=above, table=table))
    assert "land on 'table'" in mr_sim.check(guard_scene({"kind": "aircraft"}, table=table))
    for fine in (
        guard_scene(table=table),
        guard_scene(robot=above, table=table | {"reality": "real"}),
        guard_scene(robot=above, cloth=table, table=table | {"reality": "real"}),
        guard_scene(rug=table | {"pose": {"xyz": [0, 0, -0.04]}}),
    ):
        assert "Warnings" not in mr_sim.check(fine)


def test_in_a_flood_of_slow_commands_the_newest_is_sent_at_the_next_tick(monkeypatch):
    drive, queries = driving(), []
    before, closest = len(drive.commands), drive.guard.world.closest
    monkeypatch.setattr(
        drive.guard.world, "closest", lambda *_, **k: queries.append(0) or closest(*_, **k)
    )
    monkeypatch.setattr(drive.host, "steady", lambda: drive.runtime.now + ns(0.003) * len(queries))
    for number in range(1, 21):
        drive.send("/mr/cmd_vel", twist(number / 100))
    monkeypatch.undo()
    assert 0 < len(drive.commands) - before < 12
    assert drive.run(0.03).commands[-1] == (0.2, 0, 0)


def test_a_paused_world_holds_the_robot_and_a_long_pause_needs_a_release():
    drive = driving()
    for seconds, by_itself in ((0.5, True), (3.5, False)):
        drive.world.pause()
        assert drive.run(seconds, 0.3).base.at_rest
        assert "paused" in drive.outcome.reason
        drive.world.resume()
        assert passes(drive.run(0.1)) == by_itself


def test_an_edit_neither_interrupts_the_robot_nor_ends_a_hold():
    drive = driving()
    drive.world.set("wall.pose.xyz", [-7.5, 0, 0.5])
    assert set(drive.run(0.5, 0.3).commands) == {AHEAD}
    assert drive.run(3.2, 0.3).farthest == pytest.approx(-8, abs=0.002)
    drive.base.y += 1
    drive.run(0.1)
    drive.world.set("wall.pose.xyz", [5, 0, 0.5])
    assert not passes(drive.run(0.2, 0.3))


def test_a_guard_that_is_disabled_stops_the_base_and_passes_nothing():
    drive = driving()
    before = len(drive.commands)
    drive.world.set("robot.behaviours.drive_guard.enabled", False)
    assert drive.run(0.5, 0.3).commands[before:] == [ZERO] * 10

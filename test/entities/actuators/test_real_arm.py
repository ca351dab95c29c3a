import math
import signal
import time

import numpy as np
import pytest

import mr_sim
from mr_sim_bridge.codec import encode
from mr_sim_core.errors import InputError
from mr_sim_core.interaction import Failed
from mr_sim_core.scene.files import shipped
from mr_sim_core.world.ghosts import ghosts_in
from support.arms import REST, TOUCH, WALL, ArmRig, gantry, joints, read_wrench, trajectory, wrench
from support.build import save
from support.rig import Rig

FORCE = {"type": "force_torque", "input": "wrench", "output": "mr/wrench", "max_force": 25}
TIP = {"sphere": {"radius": 0.02}, "pose": {"xyz": [0.05, 0, 0]}}
SENSOR = {"sensor": {"link": "palm", "shape": TIP, "behaviours": [FORCE]}}
TIP_TOUCH = 0.93
BLOCK = {"shape": {"box": [0.04, 0.04, 0.04]}, "mass": 0.5, "pose": {"xyz": [0, 0, 0.02]}}


@pytest.fixture
def rig(tmp_path):
    return ArmRig({"arm": gantry(tmp_path), "wall": WALL})


def seconds(point):
    return point.time_from_start.sec + point.time_from_start.nanosec / 1e9


def release(rig):
    return rig.runtime.message_parts["arm:actuator_array"].behaviour.release()


def test_links_and_mimics_follow_the_joint_states_which_pass_unchanged(rig):
    rig.move(0.5, x=0.3, z=-0.1, jaw=0.02)
    rig.move(0.1)
    assert rig.pose("arm.right").xyz == pytest.approx((0.3, -0.025, 0.34))
    assert encode(rig.last("/mr/states")) == encode(joints(rig.now, **rig.at))


@pytest.mark.parametrize("command", [trajectory((1, {"x": 0.9})), joints(1.1, x=0.9)])
def test_a_free_command_passes_bit_for_bit(rig, command):
    rig.send("/mr/command", command)
    rig.move(0.3)
    assert [encode(sent) for sent in rig.out("/command")] == [encode(command)]


@pytest.mark.parametrize("goal", [1.0, 1.9])
def test_a_setpoint_in_or_beyond_a_wall_is_held_back_at_its_face(rig, goal):
    rig.send("/mr/command", joints(rig.now, x=goal))
    assert rig.goal()["x"] == pytest.approx(TOUCH, abs=1e-4)
    assert rig.interactions[-1].outcome == ("full", "held back at contact", ("wall",))


def test_a_trajectory_is_cut_where_it_touches_and_brakes_before(rig):
    rig.send("/mr/command", trajectory((1, {"x": 0.5}), (2, {"x": 1.5}), (3, {"x": 0.0})))
    found = [(seconds(point), point.positions[0]) for point in rig.last("/command").points]
    # From 1 m/s at 3 m/s², braking takes 1/3 s where full speed would take 1/6.
    ends = np.array([(1, 0.5), (1.48 + 1 / 6, TOUCH)])
    assert np.array(found)[[0, -1]] == pytest.approx(ends, abs=1e-3)


def test_an_arm_in_a_wall_may_slide_and_back_out_but_not_go_deeper(rig):
    rig.move(1, x=TOUCH + 0.005)
    for wanted, allowed in [(1.0, TOUCH + 0.005), (0.5, 0.5), (TOUCH + 0.005, TOUCH + 0.005)]:
        rig.send("/mr/command", joints(rig.now, x=wanted, z=0.2 if wanted < 1 else 0.0))
        assert rig.goal()["x"] == pytest.approx(allowed, abs=1e-4)
    assert rig.goal()["z"] == 0.2


def test_a_swing_stops_at_a_thin_sheet_where_trigonometry_says():
    arm = {
        "reality": "real",
        "shape": {"urdf": str(shipped("config", "models", "screw_remover.urdf"))},
        "behaviours": [
            {"type": "actuator_array", "input": "states"}
            | {"command_input": "mr/command", "command_output": "command"}
        ],
        "children": {"tip": {"link": "chuck", "shape": TIP | {"pose": {"xyz": [0, 0, 0.32]}}}},
    }
    sheet = {"shape": {"box": [0.002, 1, 0.3]}, "pose": {"xyz": [0.701, 0, 1.65]}}
    rig = Rig({"version": 1, "entities": {"arm": arm, "sheet": sheet}})
    rig.send("/states", joints(1.0, waist=0, shoulder=0, elbow=0, wrist=0, spindle=0))
    rig.send("/mr/command", joints(1.0, shoulder=1.5))
    assert rig.last("/command").position[0] == pytest.approx(math.asin(0.68 / 1.3), abs=1e-4)


def test_a_body_that_moves_into_a_running_trajectory_cuts_it(tmp_path):
    route = {"type": "route", "points": [[1.1, 3, 0], [1.1, 0, 0]], "speed": 3, "turn": False}
    wall = WALL | {"pose": {"xyz": [1.1, 3, 0]}, "behaviours": [route]}
    rig = ArmRig({"arm": gantry(tmp_path), "wall": wall})
    rig.send("/mr/command", trajectory((3, {"x": 1.5})))
    assert rig.goal()["x"] == 1.5
    rig.move(1.7, x=0.85)
    assert rig.goal()["x"] == pytest.approx(TOUCH, abs=1e-3)
    assert len(rig.out("/command")) == 2


def test_real_and_dynamic_bodies_hold_nothing_back(tmp_path):
    crate = {"shape": {"box": [0.2, 0.2, 0.6]}, "mass": 1, "pose": {"xyz": [0.5, 0, 0.3]}}
    rig = ArmRig({"arm": gantry(tmp_path), "wall": WALL | {"reality": "real"}, "crate": crate})
    rig.send("/mr/command", joints(rig.now, x=1.5))
    assert rig.goal() == {"x": 1.5}


def test_a_keep_out_zone_holds_a_command_back_as_a_partial_interaction(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path, keep_out=["cell"]), "cell": WALL | {"zone": True}})
    rig.send("/mr/command", joints(rig.now, x=1.5))
    assert rig.goal()["x"] == pytest.approx(TOUCH, abs=1e-4)
    assert rig.interactions[-1].outcome.level == "partial"


def test_a_twin_plays_what_a_zone_holds_back_and_then_rejoins(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path, keep_out=["cell"]), "cell": WALL | {"zone": True}})

    def ghosts():
        return ghosts_in(rig.runtime.mirror.history.latest, rig.runtime.scene)

    rig.send("/mr/command", trajectory((2, {"x": 2.0})))
    rig.move(0.98, x=TOUCH)
    rig.move(0.52)
    twin = rig.last("/mr/arm/ghost_joints")
    played = dict(zip(twin.name, twin.position, strict=True))
    assert played == pytest.approx(REST | {"x": 1.5}, abs=0.03)
    assert ghosts()["arm.palm"].x == pytest.approx(1.5, abs=0.05)
    assert rig.goal()["x"] == pytest.approx(TOUCH, abs=1e-3)
    rig.world.add("lamp", {})
    rig.move(1)
    assert ghosts()["arm.palm"].x == pytest.approx(2.0)
    rig.send("/mr/command", trajectory((1, {"x": 0.5})))
    rig.move(0.1)
    assert ghosts() == {}


def test_with_a_force_sensor_it_presses_on_until_max_force(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path, children=SENSOR), "wall": WALL}, sensor=True)
    rig.send("/mr/command", joints(rig.now, x=1.5))
    assert rig.goal()["x"] == pytest.approx(TIP_TOUCH + 25 / 5000, abs=1e-4)
    rig.move(1, **rig.goal())
    assert read_wrench(rig.last("/mr/wrench"))[0] == pytest.approx(-25, abs=0.3)


@pytest.mark.parametrize("command", [trajectory((1, {"x": 1.0})), joints(0, x=1.0)])
def test_a_stale_pose_in_contact_keeps_the_force_and_holds_the_arm_where_it_was(tmp_path, command):
    rig = ArmRig({"arm": gantry(tmp_path, children=SENSOR), "wall": WALL}, sensor=True)
    rig.move(1, x=TIP_TOUCH + 0.002)
    rig.move(0.3)
    rig.send("/mr/command", command)
    for _ in range(40):
        rig.send("/wrench", wrench(rig.now + 0.02), at=rig.now + 0.02)
    assert read_wrench(rig.last("/mr/wrench"))[0] == pytest.approx(-10, abs=0.01)
    assert rig.goal() == {"x": TIP_TOUCH + 0.002}
    rig.send("/mr/command", joints(rig.now, x=0.1))
    assert rig.goal() == {"x": TIP_TOUCH + 0.002}
    rig.move(0.1)
    rig.send("/mr/command", joints(rig.now, x=0.1))
    assert rig.goal() == {"x": 0.1}


def test_a_soft_contact_never_lets_a_tool_through_a_thin_sheet(tmp_path):
    soft = {"sensor": SENSOR["sensor"] | {"behaviours": [FORCE | {"stiffness": 100}]}}
    sheet = {"shape": {"box": [0.004, 2, 2]}, "pose": {"xyz": [1.002, 0, 0]}}
    rig = ArmRig({"arm": gantry(tmp_path, children=soft), "sheet": sheet}, sensor=True)
    for _ in range(3):
        rig.send("/mr/command", joints(rig.now, x=1.5))
        rig.move(1, **rig.goal())
        assert TIP_TOUCH + 0.015 < rig.at["x"] < TIP_TOUCH + 0.022
        assert read_wrench(rig.last("/mr/wrench"))[0] < -1.5


def test_a_wall_that_is_added_to_the_running_world_cuts_a_running_trajectory(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path)})
    rig.send("/mr/command", trajectory((3, {"x": 1.5})))
    rig.move(0.5, x=0.25)
    rig.world.add("wall", WALL)
    rig.move(0.2, x=0.35)
    assert len(rig.out("/command")) == 1
    rig.move(1, x=0.85)
    assert rig.goal()["x"] == pytest.approx(TOUCH, abs=1e-3)


def test_a_paused_world_holds_the_arm(rig):
    rig.send("/mr/command", trajectory((1, {"x": 0.9})))
    rig.move(0.3, x=0.25)
    rig.world.pause()
    rig.move(0.1)
    assert rig.goal() == {"x": 0.25}


def test_a_hold_never_makes_the_arm_leap_back_to_an_old_position(rig):
    rig.send("/mr/command", trajectory((2, {"x": 0.9})))
    rig.move(0.4, x=0.2)
    rig.run_to(rig.now + 3)
    assert rig.goal() == {"x": 0.2}
    assert seconds(rig.last("/command").points[0]) >= 1
    rig.send("/mr/command", trajectory((2, {"x": 0.9})))
    assert len(rig.out("/command")) == 2
    rig.at["x"] = 0.6
    rig.move(0.1)
    rig.send("/mr/command", trajectory((2, {"x": 0.9})))
    assert rig.goal() == {"x": 0.6}


def test_a_stall_stops_the_arm_and_time_going_back_waits_for_release(rig):
    rig.send("/mr/command", trajectory((9, {"x": 0.9})))
    rig.move(0.2, x=0.02)
    rig.runtime.now += 450_000_000  # Nothing runs meanwhile, and nothing is stale yet.
    rig.send("/states", joints(rig.now, **rig.at))
    rig.runtime.now += 100_000_000
    rig.move(0.04)
    assert rig.goal() == {"x": pytest.approx(0.02)}
    assert rig.reasons()[-1] == "held: the guard was stalled"
    rig.move(2)
    rig.bus.advance(2_000_000_000)
    rig.move(2)
    rig.send("/mr/command", trajectory((9, {"x": 0.9})))
    assert rig.goal() == {"x": pytest.approx(0.02)}
    assert rig.reasons()[-1] == "held until released: time went back"


def test_after_a_long_hold_it_waits_for_release(rig):
    rig.move(0.5, x=0.2)
    rig.run_to(rig.now + 3)
    with pytest.raises(Failed, match="stale"):
        release(rig)
    rig.move(0.1)
    rig.send("/mr/command", joints(rig.now, x=0.5))
    assert rig.goal() == {"x": 0.2}
    assert rig.reasons()[-1].startswith("held until released: a long hold")
    release(rig)
    rig.send("/mr/command", joints(rig.now, x=0.5))
    assert rig.goal() == {"x": 0.5}


def test_nothing_is_sent_until_every_joint_is_known_however_long_that_takes(tmp_path):
    rig = Rig({"version": 1, "entities": {"arm": gantry(tmp_path)}})
    rig.send("/states", joints(6.0, z=0.0, jaw=np.nan), at=6.0)
    rig.send("/mr/command", joints(6.0, x=0.5))
    assert not rig.out("/command")
    rig.send("/states", joints(6.0, x=0.0, jaw=0.0, wheel=3.0))
    rig.send("/mr/command", joints(6.0, x=0.5))
    assert rig.last("/command").position.tolist() == [0.5]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (joints(0, x=np.nan), "not finite"),
        (joints(0, x=1e300), "not finite"),
        (joints(0, y=0.1), "unknown joint"),
        (joints(0), "one position for each"),
        (trajectory((2, {"x": 0.1}), (1, {"x": 0.2})), "times go back"),
        (trajectory((0.1, {"x": 0.1}), start=0.1), "ends in the past"),
    ],
)
def test_a_bad_command_stops_the_arm_at_its_measured_position(rig, command, reason):
    rig.send("/mr/command", trajectory((1, {"x": 0.9})))
    rig.move(0.3, x=0.25)
    rig.send("/mr/command", command)
    assert rig.goal() == {"x": 0.25}
    assert reason in rig.reasons()[-1]


def test_deactivating_stops_the_arm_at_its_measured_position(rig):
    rig.send("/mr/command", trajectory((1, {"x": 0.9, "z": 0.1})))
    rig.move(0.3, x=0.25, z=0.03)
    rig.runtime.set_active("arm", False)
    rig.bus.drain()
    assert rig.goal() == pytest.approx({"x": 0.25, "z": 0.03})


def test_effectors_clamp_and_slow_a_trajectory(tmp_path):
    effectors = [
        {"type": "range_limit", "joints": ["x"], "upper": 0.6},
        {"type": "speed_limit", "speed": 0.2},
    ]
    rig = ArmRig({"arm": gantry(tmp_path, effectors=effectors)})
    rig.send("/mr/command", trajectory((1, {"x": 0.1, "z": 0.1}), (2, {"x": 0.9, "z": 0.2})))
    found = [(seconds(point), *point.positions) for point in rig.last("/command").points]
    assert np.array(found) == pytest.approx(np.array([(1, 0.1, 0.1), (3.5, 0.6, 0.2)]))


def test_a_speed_limit_paces_a_setpoint_to_its_goal(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path, effectors=[{"type": "speed_limit", "speed": 0.2}])})
    for _ in range(2):
        rig.send("/mr/command", joints(rig.now, x=0.2))
        rig.move(0.6)
    sent = rig.sent["/command"]
    assert all(s.copy().position[0] <= 0.2 * (s.time / 1e9 - 1.1 + 0.021) for s in sent)
    assert np.diff([s.copy().position[0] for s in sent]).max() < 0.005
    assert rig.goal()["x"] == pytest.approx(0.2)


@pytest.mark.parametrize("aside", [0.0, 0.012])
def test_a_gripper_stops_at_a_body_s_width_carries_it_and_lets_it_go(tmp_path, aside):
    block = BLOCK | {"pose": {"xyz": [0, aside, 0.02]}}
    sensor = {"sensor": {"link": "palm", "behaviours": [FORCE]}}
    rig = ArmRig({"arm": gantry(tmp_path, children=sensor), "block": block}, sensor=True)
    rig.move(0.5, z=-0.405)
    rig.send("/mr/command", joints(rig.now, jaw=0.0))
    assert rig.goal()["jaw"] == pytest.approx(0.02, abs=3e-4)
    rig.move(1, **rig.goal())
    rig.move(1, x=0.4, z=-0.205)
    rig.move(0.1)
    assert rig.pose("block").xyz == pytest.approx((0.4, 0, 0.22), abs=0.002)
    assert read_wrench(rig.last("/mr/wrench"))[:3] == pytest.approx([0, 0, -4.903], abs=0.01)
    rig.send("/mr/command", joints(rig.now, jaw=0.05))
    assert rig.goal() == {"jaw": 0.05}
    rig.move(1, jaw=0.05)
    assert rig.pose("block").xyz == pytest.approx((0.4, 0, 0.02), abs=0.01)


def test_a_carried_body_holds_the_arm_back_too(tmp_path):
    step = {"shape": {"box": [0.2, 1, 0.1]}, "pose": {"xyz": [0.6, 0, 0.05]}}
    rig = ArmRig({"arm": gantry(tmp_path), "block": BLOCK, "step": step})
    rig.move(0.5, z=-0.405)
    rig.move(0.5, jaw=0.02)
    rig.move(0.1)
    rig.send("/mr/command", joints(rig.now, x=0.9, jaw=0.0))
    assert rig.goal() == pytest.approx({"x": 0.48, "jaw": 0.02}, abs=5e-4)


def test_check_warns_that_trajectory_actions_bypass_it(tmp_path):
    assert "trajectory actions" in mr_sim.check({"entities": {"arm": gantry(tmp_path)}})
    assert "Warnings" not in mr_sim.check({"entities": {"arm": gantry(tmp_path, "virtual")}})


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({"gripper": ["jaws"]}, "Did you mean 'jaw'"),
        ({"joints": ["other_jaw"]}, "cannot drive a joint 'other_jaw'"),
        ({"input": None}, "needs an 'input'"),
        ({"command_output": None}, "needs both"),
        ({"command_output": "mr/command"}, "feedback loop"),
        ({"keep_out": ["cell"]}, "keep_out: there is no entity 'cell'"),
        ({"effectors": [{"type": "speed_limt"}]}, "Did you mean 'speed_limit'"),
        ({"effectors": [{"type": "speed_limit", "speed": 0}]}, r"effectors\[0\]: speed"),
        ({"effectors": [{"type": "range_limit", "lower": 1, "upper": 0}]}, "above 'upper'"),
    ],
)
def test_a_wrong_key_is_named(tmp_path, keys, text):
    with pytest.raises(InputError, match=text):
        mr_sim.check({"entities": {"arm": gantry(tmp_path, **keys)}})


def test_live_a_command_is_held_back_and_the_arm_is_stopped_on_exit(ros, tmp_path):
    graph = ros.run(
        save(tmp_path, {"entities": {"arm": gantry(tmp_path, long_hold=600), "wall": WALL}})
    )
    kind = "trajectory_msgs/msg/JointTrajectory"
    sent, client = ros.collect("/command", kind), ros.publisher("/mr/command", kind)
    driver = ros.publisher("/states", "sensor_msgs/msg/JointState")

    def report():
        driver.send(joints(time.time(), **REST | {"x": 0.3}))

    def command():
        report()
        client.send(trajectory((5, {"x": 1.5})))

    ros.until(lambda: sent and abs(sent[-1].points[-1].positions[0] - TOUCH) < 1e-3, command)
    graph.send_signal(signal.SIGINT)
    ros.until(lambda: graph.poll() is not None, report)
    ros.until(lambda: sent[-1].points[-1].positions[0] == 0.3)

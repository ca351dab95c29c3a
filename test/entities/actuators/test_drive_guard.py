import math

import numpy as np
import pytest
import trimesh
from shapely.geometry import Point, box

import mr_sim
from mr_sim.examples._runner import load_demo, run_lockstep
from mr_sim_bridge.codec import build, encode
from support.build import odom, twist
from support.guard import WALL, Base, Drive, guard_scene, numbers

BRAKES = {"latency": 0.1, "deceleration": 1.0, "turn_deceleration": 4.0}


def slow_base(*pose):
    return Base(*pose, delay=0.1, acceleration=1.0, turning=4.0)


def crate(mass, x=1.0, **more):
    return {"shape": {"box": [0.4, 0.6, 0.3]}, "pose": {"xyz": [x, 0, 0.15]}, "mass": mass} | more


@pytest.mark.parametrize("base", [Base, slow_base])
def test_a_base_reaches_a_wall_stops_there_and_backs_away(base):
    drive = Drive(guard_scene(), base(0.8)).run(4.5, 0.5)
    assert drive.farthest == pytest.approx(2.0, abs=0.002)
    assert drive.base.at_rest
    assert drive.outcome == ("full", "stopped at a virtual body", ("wall",))
    assert drive.contacts() == [("full", "the robot is stopped", ("wall",))]
    assert drive.run(0.05, -0.5).commands[-1] == (-0.5, 0, 0)
    assert drive.run(1.5, -0.5).base.front < 1.6


@pytest.mark.slow
def test_a_hundred_delayed_approaches_at_any_angle_never_go_20_mm_in():
    rng, depths = np.random.default_rng(4), []
    for run in range(100):
        speed, heading = (1.0 if run % 4 == 0 else rng.uniform(0.1, 1)), rng.uniform(-1.45, 1.45)
        aside = rng.uniform(-math.pi, math.pi) if run % 2 else math.pi * (run % 3 == 0)
        turn = rng.uniform(-0.8, 0.8) * (run % 5 > 2)
        base = slow_base(0, 0, heading - aside)
        base.x = 2 - base.front - (0.1 + 0.3 * speed + 0.55 * speed**2) * math.cos(heading)
        command = (speed * math.cos(aside), turn, speed * math.sin(aside))
        base.velocity = base.wanted = (command[0], command[2], turn)
        drive = Drive(guard_scene(BRAKES), base)
        drive.run(3, *command, until=lambda: base.at_rest)  # noqa: B023
        depths.append(drive.farthest - 2)
        assert turn or depths[-1] > -0.05, run
    print(f"deepest {max(depths) * 1000:.1f} mm, median {np.median(depths) * 1000:.1f} mm")
    assert max(depths) < 0.02
    assert np.median(depths) > -0.01


@pytest.mark.parametrize("turning", [1.5, 4.0, 1e9])
@pytest.mark.slow
def test_an_erratic_client_cannot_get_20_mm_into_a_corner(turning):
    rng = np.random.default_rng(1)
    side = {"shape": {"box": [40, 1, 1]}, "pose": {"xyz": [0, 1.2, 0.5]}}
    base = Base(1, delay=0.1, acceleration=1.0, turning=turning)
    drive = Drive(guard_scene({"deceleration": 1.0}, wall=WALL, side=side), base)
    depths = []
    drive.each = lambda: depths.append(max(base.front - 2, base.outline.bounds[3] - 0.7))
    for _ in range(14):
        towards = math.atan2(0.7 - base.y, 2 - base.x) - base.yaw + rng.normal(0, 1.3)
        command = math.cos(towards), rng.uniform(-2, 2), math.sin(towards)
        drive.run(rng.uniform(0.2, 1.0), *command)
    assert -0.02 < max(depths) < 0.02


def test_every_output_is_the_command_times_one_factor_from_zero_to_one():
    drive = Drive(guard_scene(), Base(1.0))
    values = {"linear": {"x": 0.6, "y": 0.1, "z": 0.2}, "angular": {"x": 0.3, "y": -0.4, "z": 0.1}}
    for _ in range(60):
        drive.send("/mr/cmd_vel", build("geometry_msgs/msg/Twist", values))
        drive.run(0.05)
    sent = [(m.linear, m.angular) for m in drive.out("/cmd_vel")]
    factors = np.array([(a.x, a.y, a.z, b.x, b.y, b.z) for a, b in sent])
    factors /= (0.6, 0.1, 0.2, 0.3, -0.4, 0.1)
    assert np.ptp(factors, axis=1).max() < 1e-12
    assert (factors.max(), factors.min()) == (1, 0)
    assert ((factors > 0.2) & (factors < 0.8)).any()


def test_in_open_space_each_command_passes_once_and_bit_for_bit():
    drive = Drive(guard_scene(), Base(-5)).run(0.5, 0.4, 0.3)
    assert [bytes(sent.raw) for sent in drive.sent["/cmd_vel"]] == [encode(twist(0.4, 0.3))] * 10


def test_it_brakes_between_commands():
    drive = Drive(guard_scene({"timeout": 10}), Base(1.0))
    drive.send("/mr/cmd_vel", twist(0.5))
    assert drive.run(4).farthest == pytest.approx(2.0, abs=0.003)


def test_a_turn_on_the_spot_stops_when_a_corner_touches():
    drive = Drive(guard_scene(BRAKES), slow_base(1.74)).run(2, 0.0, 1.5)
    assert drive.base.at_rest
    assert drive.farthest == pytest.approx(2.0, abs=0.003)
    assert drive.run(0.05, 0.0, -0.2).run(0.3, 0.0, -0.2).commands[-1] == (0, 0, -0.2)


@pytest.mark.parametrize("depth", [0.001, 0.005, 0.15])
@pytest.mark.parametrize("yaw", [0.0, 0.6, 2.0])
def test_motion_that_does_not_deepen_an_overlap_passes_and_no_other(depth, yaw):
    base = Base(0, 0, yaw)
    base.x = 2 + depth - base.front
    for way in np.radians([0, 60, 88, 90, 120, 180, 270]):
        drive = Drive(guard_scene(), base)
        command = 0.4 * math.cos(way - yaw), 0.0, 0.4 * math.sin(way - yaw)
        drive.send("/mr/cmd_vel", twist(*command))
        share = math.hypot(*drive.commands[-1]) / 0.4
        assert share == pytest.approx(float(math.cos(way) < 1e-9), abs=0.005), way


@pytest.mark.parametrize("depth", [0.0, 0.01])
def test_a_round_robot_turns_freely_against_a_wall(depth):
    disc = {"shape": {"cylinder": {"radius": 0.2, "height": 0.3}, "pose": {"xyz": [0, 0, 0.2]}}}
    drive = Drive(guard_scene(robot=disc), Base(1.8 + depth)).run(2, 0.0, 1.0)
    assert set(drive.commands) == {(0, 0, 1)}


def test_a_slow_command_does_not_creep_in():
    assert Drive(guard_scene(), Base(1.77)).run(8, 0.002).farthest < 2.0005


def test_a_differential_base_is_not_believed_to_move_sideways():
    base = Base(0, 0, math.pi / 4)
    base.x = 2.001 - base.front
    drive = Drive(guard_scene({"kind": "differential"}), base)
    drive.send("/mr/cmd_vel", twist(0.3, 0.0, 0.3))
    assert drive.commands == [(0, 0, 0)]


def test_a_thin_pole_stops_a_fast_base_and_a_narrow_door_does_not():
    pole = {"shape": {"cylinder": {"radius": 0.002, "height": 1}}, "pose": {"xyz": [6, 0.18, 0.5]}}
    door = [{"box": [0.1, 1, 1], "pose": {"xyz": [2, y, 0.5]}} for y in (-0.7, 0.7)]
    drive = Drive(guard_scene({"deceleration": 5}, pole=pole, door={"shape": door}))
    assert set(drive.run(1.5, 2.0).commands) == {(2, 0, 0)}
    assert drive.run(2.5, 2.0).base.outline.distance(Point(6, 0.18)) == pytest.approx(
        0.002, abs=0.002
    )
    assert drive.farthest < 6.001


def test_a_room_in_one_mesh_with_its_floor_stops_the_base_at_the_wall_alone(tmp_path):
    room = trimesh.creation.box(bounds=[(-2, -2, 0.025), (2, 2, 2)])
    room.export(tmp_path / "room.stl")
    drive = Drive(guard_scene(room={"shape": {"mesh": str(tmp_path / "room.stl")}}), Base(0.8))
    assert set(drive.run(0.5, 0.5).commands) == {(0.5, 0, 0)}
    assert drive.run(3.5, 0.5).farthest == pytest.approx(2.0, abs=0.005)


def test_a_real_body_is_left_to_the_real_world():
    drive = Drive(guard_scene(wall=WALL | {"reality": "real"}), Base(1.5)).run(1, 0.5)
    assert set(drive.commands) == {(0.5, 0, 0)}


@pytest.mark.parametrize("reality", ["virtual", "real"])
def test_a_carried_virtual_arm_stops_the_real_base(reality):
    arm = {"reality": "virtual", "shape": {"box": [1, 0.05, 0.05]}, "pose": {"xyz": [0.5, 0, 0.6]}}
    scene = guard_scene(robot={"children": {"arm": arm}}, wall=WALL | {"reality": reality})
    drive = Drive(scene).run(4, 0.5)
    assert drive.base.x == pytest.approx(1.0, abs=0.002)
    assert drive.contacts() == [("full", "the robot is stopped", ("wall",))]


def cart(*points, speed):
    route = {"type": "route", "points": points, "speed": speed}
    return {"shape": {"box": [0.4, 0.4, 1]}, "pose": {"xyz": [0, 0, 0.5]}, "behaviours": [route]}


def test_a_base_follows_a_slower_routed_body_without_running_into_it():
    drive, gaps = Drive(guard_scene(cart=cart([1, 0], [9, 0], speed=0.2))), []
    drive.each = lambda: gaps.append(drive.pose("cart").x - 0.2 - drive.base.front)
    drive.run(4, 0.8)
    assert 0 < min(gaps) < 0.15
    assert drive.base.velocity[0] == pytest.approx(0.2, abs=0.05)


def test_a_base_is_at_rest_when_an_oncoming_body_arrives_and_the_push_is_partial():
    drive = Drive(guard_scene(BRAKES, cart=cart([4, 0], [-4, 0], speed=1.0)), slow_base())
    drive.run(5, 0.8, until=drive.contacts)
    assert drive.base.x > 0.5
    assert drive.base.velocity[0] < 0.05
    assert drive.contacts()[0][:2] == ("partial", "only reported: a virtual body pushes the robot")
    assert drive.run(0.05, -0.5).commands[-1] == (-0.5, 0, 0)


def test_a_falling_ball_that_hits_the_robot_is_partial():
    ball = {"shape": {"sphere": {"radius": 0.1}}, "pose": {"xyz": [0, 0, 1]}, "mass": 1}
    assert Drive(guard_scene(ball=ball)).run(0.6).contacts()[0].level == "partial"


@pytest.mark.parametrize("mass", [1, 20])
def test_a_body_slows_the_base_by_its_friction(mass):
    drive = Drive(guard_scene({"push_force": 200}, crate=crate(mass, 0.6))).run(2, 0.5)
    assert drive.commands[-1][0] == pytest.approx(0.5 * (1 - 0.6 * mass * 9.80665 / 200))
    assert drive.outcome == ("full", "slowed by a heavy body", ("crate",))
    assert drive.pose("crate").x - 0.2 == pytest.approx(drive.base.front, abs=0.02)
    assert drive.contacts()[0].level == "full"


def test_a_body_too_heavy_to_push_stops_the_base():
    drive = Drive(guard_scene(crate=crate(100))).run(3, 0.5)
    assert drive.farthest == pytest.approx(0.8, abs=0.005)
    assert drive.pose("crate").x == pytest.approx(1.0, abs=0.005)


@pytest.mark.parametrize("count", [1, 2])
def test_bodies_pushed_against_a_wall_stop_the_base(count):
    crates = {f"crate_{n}": crate(2, 1.6 - 0.5 * n) for n in range(count)}
    drive = Drive(guard_scene(BRAKES, wall=WALL, **crates), slow_base(0.3)).run(4.5, 0.5)
    assert drive.farthest == pytest.approx(2 - 0.4 * count, abs=0.02)
    assert drive.pose("crate_0").x == pytest.approx(1.8, abs=0.01)


def test_reporting_drives_through_and_leaves_a_ghost_at_the_wall():
    drive = Drive(guard_scene({"respond": "report"}), Base(1.0)).run(1.4, 0.5)
    assert not drive.sent["/mr/robot/ghost"]
    drive.run(1.5, 0.5)
    assert set(drive.commands) == {(0.5, 0, 0)}
    assert drive.outcome == ("partial", "only reported: the robot drives on", ("wall",))
    assert {outcome.level for outcome in drive.contacts()} == {"partial"}
    assert drive.last("/mr/robot/ghost").pose.position.x == pytest.approx(1.775, abs=0.012)
    drive.run(5, 0.5)
    shown = len(drive.sent["/mr/robot/ghost"])
    assert len(drive.run(0.2, 0.5).sent["/mr/robot/ghost"]) == shown
    assert drive.outcome.level == "full"


@pytest.mark.parametrize("respond", ["stop", "report"])
def test_a_zone_keeps_the_robot_out_and_its_twin_goes_on_to_the_wall(respond):
    stairs = {"zone": True, "shape": {"box": [0.5, 4, 1]}, "pose": {"xyz": [1.25, 0, 0.5]}}
    guard = BRAKES | {"keep_out": ["stairs"], "respond": respond}
    drive = Drive(guard_scene(guard, stairs=stairs, wall=WALL), slow_base()).run(5, 0.5)
    assert 0 < drive.base.outline.distance(box(1, -2, 1.5, 2)) < 0.03
    assert drive.farthest < 1
    assert drive.outcome == ("partial", "held back at a keep-out zone", ("stairs",))
    assert drive.last("/mr/robot/ghost").pose.position.x == pytest.approx(1.775, abs=0.002)


def test_limits_scale_the_whole_command_and_the_twin_gets_all_of_it():
    drive = Drive(guard_scene({"max_speed": 0.5, "max_turn_rate": 1.0}), Base(-9)).run(1, 2.0)
    assert set(drive.commands) == {(0.5, 0, 0)}
    assert drive.outcome[:2] == ("partial", "held back to its limits")
    assert drive.last("/mr/robot/ghost").pose.position.x == pytest.approx(-7.0, abs=0.06)
    assert drive.run(0.05, 0.4, 4.0).commands[-1] == pytest.approx((0.1, 0, 1.0))


def test_an_aircraft_is_held_above_a_virtual_platform_and_that_is_partial():
    pad = {"shape": {"box": [2, 2, 0.2]}, "pose": {"xyz": [0, 0, -0.085]}}
    drive = Drive(guard_scene({"kind": "aircraft"}, pad=pad))
    drive.send("/mr/cmd_vel", build("geometry_msgs/msg/Twist", {"linear": {"z": -1.0}}))
    assert -0.1 < drive.last("/cmd_vel").linear.z <= 0
    assert drive.outcome[:2] == ("partial", "held above a virtual body, which cannot carry it")


def test_a_base_that_ignores_the_guard_makes_the_outcome_partial():
    drive = Drive(guard_scene(), Base(1.0)).run(0.3, 0.5)
    drive.obeys = False
    assert drive.run(1.6, 0.5).outcome == ("partial", "the robot did not obey", ("wall",))
    assert drive.contacts()[-1][:2] == ("partial", "the robot is inside it")


def test_brakes_weaker_than_the_scene_says_make_the_outcome_partial():
    drive = Drive(guard_scene({"deceleration": 5}), Base(0.5, acceleration=1.0)).run(4, 1.0)
    assert drive.base.at_rest
    assert drive.outcome == ("partial", "the robot did not obey", ("wall",))


def test_a_base_that_obeys_is_never_said_not_to():
    drive = Drive(guard_scene(BRAKES), slow_base(0, 0, 0.3)).run(4, 1.0)
    assert "partial" not in {item.outcome.level for item in drive.interactions}


def test_odometry_that_is_noisy_and_late_still_stops_the_base_at_the_wall():
    rng, base, past = np.random.default_rng(0), slow_base(), []
    drive = Drive(guard_scene(BRAKES), base)
    drive.odometry = False

    def report():
        past.append(odom(drive.now, *np.add((base.x, base.y, base.yaw), rng.normal(0, 0.001, 3))))
        if len(past) > 15 and len(past) % 10 == 0:
            drive.send("/odom", past[-15])

    drive.each = report
    assert -0.02 < drive.run(5, 1.0).farthest - 2 < 0.01
    assert numbers(drive.last("/cmd_vel"))[0] < 0.05


def test_the_contact_demo_pushes_both_bodies_and_stops_at_the_wall(tmp_path):
    demo = load_demo("contact")
    run_lockstep(demo)
    assert demo.judge().succeeded, demo.judge().lines
    demo.draw(tmp_path)
    assert (tmp_path / "contact.png").read_bytes().startswith(b"\x89PNG")


def test_a_kerb_that_just_reaches_the_robots_underside_stops_it():
    kerb = {"shape": {"box": [1, 4, 0.025]}, "pose": {"xyz": [2.5, 0, 0.0125]}}
    drive = Drive(guard_scene(kerb=kerb), Base(1.2)).run(2.5, 0.5)
    assert drive.farthest == pytest.approx(2.0, abs=0.003)


@pytest.mark.parametrize(("fineness", "radius"), [(4, 0.5), (5, 0.2)])  # triangles, convex parts
def test_a_mesh_of_many_triangles_stops_the_base_with_few_contacts(tmp_path, fineness, radius):
    trimesh.creation.icosphere(fineness, radius).export(tmp_path / "rock.stl")
    rock = {"shape": {"mesh": str(tmp_path / "rock.stl")}, "pose": {"xyz": [2 + radius, 0, 0.14]}}
    drive, found = Drive(guard_scene(rock=rock), Base(1.2)), []
    closest = drive.guard.world.closest
    drive.guard.world.closest = lambda *a, **k: found.append(closest(*a, **k)) or found[-1]
    assert drive.run(2.5, 0.5).farthest == pytest.approx(2.0, abs=0.003)
    assert max(map(len, found)) < 256
    assert "Warnings" not in mr_sim.check(guard_scene(rock=rock))


def test_a_very_fine_mesh_that_is_too_large_for_convex_parts_is_named(tmp_path):
    pebble = {"shape": {"mesh": str(tmp_path / "pebble.stl")}}
    shards = np.random.default_rng(0).random((7000, 1, 3)) * 3 + np.eye(3) / 100
    trimesh.Trimesh(**trimesh.triangles.to_kwargs(shards)).export(tmp_path / "pebble.stl")
    assert "simpler mesh" in mr_sim.check(guard_scene(pebble=pebble))

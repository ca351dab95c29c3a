"""What joint_trajectory_controller would do with all that an array sends it."""

import math

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial import cKDTree

from mr_sim_bridge.codec import encode
from support.arms import TOUCH, WALL, ArmRig, gantry, joints, trajectory
from support.rig import Rig
from support.trajectory_controller import (
    BALL,
    LOWER,
    NAMES,
    UPPER,
    ControlledRig,
    Curve,
    accepts,
    balls,
    planar,
    seconds,
    wrapped,
)

REACH = UPPER + LOWER
GRAZE = 2 * math.asin(BALL / REACH)  # radians between the straight arm and a post that it touches


def obstacle(xy, radius=BALL):
    return {"shape": {"sphere": {"radius": float(radius)}}, "pose": {"xyz": [*map(float, xy), 0.5]}}


def post(angle):
    return obstacle([REACH * math.cos(angle), REACH * math.sin(angle)])


def swing(*points, **keys):
    return trajectory(*((time, {"shoulder": at, "elbow": 0.0}) for time, at in points), **keys)


def shoulder(rig):
    return np.unwrap(np.array(rig.followed)[:, 0])


def random_trajectory(rng, now, position):
    """Lines, cubics, quintics or a mixture, on any turn, that begin now or later."""
    count = rng.integers(2, 6)
    times = rng.uniform(0.25, 0.5, count).cumsum().round(3)
    points = position + rng.uniform(-0.6, 0.6, (count, 2)).cumsum(axis=0)
    velocities, accelerations = rng.uniform(-3, 3, (count, 2)), rng.uniform(-15, 15, (count, 2))
    velocities[-1] = 0
    orders = rng.integers(0, 3, count) if rng.random() < 0.3 else [rng.integers(0, 3)] * count
    start = rng.choice([0, 0, now + 0.2, now])
    if start in (0, now) and rng.random() < 0.4:  # As a planner's, it begins where the arm is.
        times, points = times - times[0], points - points[0] + position
    points = points + math.tau * rng.integers(-2, 3, 2)
    return trajectory(
        *(
            (time, dict(zip(NAMES, at, strict=True)))
            for time, at in zip(times, points, strict=True)
        ),
        start=float(start),
        velocities=[row[: 2 * (order > 0)] for row, order in zip(velocities, orders, strict=True)],
        accelerations=[
            r[: 2 * (order > 1)] for r, order in zip(accelerations, orders, strict=True)
        ],
    )


def gaps(angles, spheres):
    """At each set of angles, the metres between the arm and the nearest sphere."""
    each = [np.linalg.norm(balls(angles) - xy, axis=-1) - radius - BALL for xy, radius in spheres]
    return np.min(each, axis=(0, -1))


@pytest.mark.parametrize("seed", range(40))
def test_the_controller_keeps_to_the_commanded_curve_and_out_of_obstacles(tmp_path, seed):
    rng = np.random.default_rng(seed)
    start = math.pi + rng.uniform(-0.6, 0.6, 2) - [0, rng.choice([0, math.pi])]
    rig = ControlledRig(tmp_path, start)
    if seed % 2:  # The trajectory takes over from another, at speed.
        rig.command(trajectory((1, dict(zip(NAMES, start + rng.uniform(-1, 1, 2), strict=True)))))
        rig.run(0.2)
    command = random_trajectory(rng, *rig.state()[:2])
    commanded = Curve(command, *rig.state())
    times = np.arange(rig.now, commanded.end + 0.001, 0.001)
    path = np.array([commanded(time) for time in times])

    def place(name, after):
        """A sphere near the curve, which the arm does not meet for some seconds."""
        for _ in range(100):
            xy = balls(rng.choice(path))[rng.integers(2)] + rng.normal(0, 0.12, 2)
            sphere = xy, rng.uniform(0.005, 0.05)
            if gaps(path[times <= rig.now + after], [sphere]).min() > 0.01:
                rig.world.add(name, obstacle(*sphere))
                return [sphere]
        return []

    spheres = place("first", 0.05) + place("second", 0.05)
    earlier, rig.followed = len(rig.out("/command")), []
    rig.command(command)
    rig.run(0.1)
    spheres += place("late", 0.2)
    rig.run(commanded.end - rig.now + 0.2)

    followed, clear = np.array(rig.followed), gaps(path, spheres)
    assert gaps(followed, spheres).min() > -0.001
    fine = np.linspace(path[:-1], path[1:], 20).reshape(-1, 2)
    strayed, _ = cKDTree(balls(fine).reshape(-1, 4)).query(balls(followed).reshape(-1, 4))
    assert strayed.max() < 0.003
    if clear.min() > 0.001:
        assert [encode(sent) for sent in rig.out("/command")[earlier:]] == [encode(command)]
    elif clear.min() < -0.001:
        assert gaps(followed[-1], spheres) < 0.001  # It is not stopped before it touches.


def test_a_joint_that_wraps_under_a_running_trajectory_gets_no_second_command(tmp_path):
    rig = ControlledRig(tmp_path, [2.9, 0], {"post": post(0)})
    rig.command(swing((1, 3.5)))
    rig.run(1.5)
    assert [encode(sent) for sent in rig.out("/command")] == [encode(swing((1, 3.5)))]


@pytest.mark.parametrize("goal", [3.8, 3.8 - math.tau, 3.8 + math.tau])
def test_a_continuous_joint_is_checked_the_short_way_round(tmp_path, goal):
    rig = ControlledRig(tmp_path, [2.5, 0], {"post": post(3.0)})
    rig.command(swing((1, goal)))
    rig.run(1.2)
    assert [shoulder(rig).min(), shoulder(rig).max()] == pytest.approx([2.5, 3.0 - GRAZE], abs=1e-3)


def test_a_setpoint_is_compared_with_a_wrapped_state_modulo_a_turn(tmp_path):
    rig = ControlledRig(tmp_path, [-3.0, 0], {"post": post(0)})
    rig.send("/mr/command", joints(rig.now, shoulder=3.4))
    assert rig.last("/command").position.tolist() == [3.4]


def test_without_angle_wraparound_it_is_checked_the_long_way_round(tmp_path):
    rig = ControlledRig(tmp_path, [0, 0], {"post": post(2)}, angle_wraparound=False)
    rig.send("/mr/command", swing((1, 5)))
    assert rig.last("/command").points[-1].positions[0] == pytest.approx(2 - GRAZE, abs=1e-3)


def test_a_cut_of_more_than_half_a_turn_does_not_turn_the_joint_back(tmp_path):
    rig = ControlledRig(tmp_path, [0, 0], {"post": post(4.5)})
    rig.command(swing((0, 0), (2, 5)))
    rig.run(2.2)
    assert [shoulder(rig).min(), shoulder(rig).max()] == pytest.approx([0, 4.5 - GRAZE], abs=1e-3)


def test_half_a_turn_is_safe_whichever_way_the_controller_reads_the_joint(tmp_path):
    rig = ControlledRig(tmp_path, [0.001, 0], {"post": post(-1.5)})
    rig.send("/mr/command", swing((1, math.pi)))
    curve = Curve(rig.last("/command"), rig.now, np.array([-0.001, 0]), np.zeros(2))
    assert wrapped(curve(rig.now + 0.5)[0]) == pytest.approx(math.pi / 2, abs=0.01)


def test_a_range_limit_holds_across_the_wrap(tmp_path):
    limit = {"type": "range_limit", "joints": ["shoulder"], "lower": 2.0, "upper": 4.0}
    rig = ControlledRig(tmp_path, [3.5, 0], effectors=[limit])
    rig.command(swing((0.5, 4.5)))
    rig.run(0.6)
    assert [shoulder(rig).min(), shoulder(rig).max()] == pytest.approx([3.5, 4.0])


def test_a_stop_after_a_wrap_is_in_the_driver_s_own_angles(tmp_path):
    rig = ControlledRig(tmp_path, [2.9, 0])
    rig.command(swing((1, 3.9)))
    rig.run(0.5)
    rig.command(trajectory())
    assert rig.last("/command").points[0].positions == pytest.approx([3.4 - math.tau, 0])


OVERSHOOTS = {
    "cubic": {"velocities": [[2], [0]]},
    "quintic": {"velocities": [[0], [0]], "accelerations": [[20], [0]]},
}


@pytest.mark.parametrize("kind", OVERSHOOTS)
def test_a_spline_that_overshoots_clear_points_is_cut_at_the_wall(tmp_path, kind):
    rig = ArmRig({"arm": gantry(tmp_path), "wall": WALL})
    rig.send("/mr/command", trajectory((1, {"x": 0.9}), (2, {"x": 0.9}), **OVERSHOOTS[kind]))
    assert accepts(rig.last("/command"), rig.now, ["x"])
    assert rig.goal()["x"] == pytest.approx(TOUCH, abs=1e-4)


def test_the_measured_velocity_shapes_the_way_to_the_first_point(tmp_path):
    rig = ControlledRig(tmp_path, [0, 0], {"post": post(0.8)})
    rig.command(swing((0.3, 0.6)))
    rig.run(0.24)
    rig.command(swing((2, 0.0), velocities=[[0, 0]]))
    rig.run(1)
    assert shoulder(rig).max() == pytest.approx(0.8 - GRAZE, abs=1e-3)


def test_a_first_point_whose_time_has_come_is_not_skipped(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path), "wall": WALL})
    rig.send("/mr/command", trajectory((0, {"x": 1.5}), (1, {"x": 0.0})))
    assert rig.goal()["x"] == pytest.approx(TOUCH, abs=1e-4)


def test_a_trajectory_stamped_in_the_past_is_joined_where_it_is_by_now(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path), "wall": WALL})
    points = (0.1, {"x": 0.0, "z": 0.2}), (1.1, {"x": 1.2, "z": 0.2})
    rig.send("/mr/command", trajectory(*points, start=rig.now - 0.6))
    sent = np.array([point.positions for point in rig.last("/command").points])
    assert sent[:, 1] == pytest.approx(np.minimum(sent[:, 0] / 0.6, 1) * 0.2, abs=1e-3)
    assert sent[-1, 0] == pytest.approx(TOUCH, abs=1e-3)


def test_effectors_bound_the_curve_and_not_only_its_points(tmp_path):
    effectors = [{"type": "range_limit", "upper": 0.95}, {"type": "speed_limit", "speed": 1}]
    rig = ArmRig({"arm": gantry(tmp_path, effectors=effectors)})
    rig.send("/mr/command", trajectory((1, {"x": 0.9}), (2, {"x": 0.9}), **OVERSHOOTS["cubic"]))
    curve = Curve(rig.last("/command"), 0.0, np.zeros(1), np.zeros(1))
    times = np.arange(0, curve.end, 0.01)
    assert max(curve(time)[0] for time in times) == pytest.approx(0.95)
    assert max(abs(curve(time, 1)[0]) for time in times) == pytest.approx(1, abs=1e-3)


def test_a_planned_trajectory_that_starts_a_little_off_passes_a_speed_limit(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path, effectors=[{"type": "speed_limit", "speed": 1}])})
    command = trajectory((0, {"x": 0.002}), (1, {"x": 0.5}), velocities=[[0], [0]])
    rig.send("/mr/command", command)
    assert encode(rig.last("/command")) == encode(command)


def test_an_empty_trajectory_becomes_a_stop(tmp_path):
    rig = ControlledRig(tmp_path, [0, 0])
    rig.command(swing((1, 1.0)))
    rig.run(0.3)
    rig.command(trajectory())
    rig.run(1)
    assert shoulder(rig).max() == pytest.approx(0.3)


def test_an_empty_trajectory_stops_an_arm_that_something_else_set_going(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path)})
    rig.move(0.2, x=0.1)
    rig.send("/mr/command", trajectory())
    assert rig.goal() == {"x": 0.1, "z": 0.0}


def test_a_stop_names_the_joints_of_a_trajectory_that_may_still_run(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path)})
    rig.send("/mr/command", trajectory((2, {"x": 0.5, "z": 0.1})))
    rig.send("/mr/command", trajectory((1, {"z": 0.2})))
    rig.world.pause()
    rig.move(0.1)
    assert rig.goal() == {"x": 0.0, "z": 0.0}


def test_joints_that_a_newer_trajectory_stopped_are_not_set_going_again(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path)})
    rig.send("/mr/command", trajectory((1, {"x": 1.5})))
    rig.send("/mr/command", trajectory((1, {"z": 0.2})))
    rig.world.add("wall", WALL)
    rig.move(1, z=0.2)
    assert rig.goal() == {"z": 0.2}


def test_a_lagging_arm_is_not_sent_across_a_corner(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path)})
    corner = (0.5, {"x": 0.0, "z": 0.4})
    rig.send("/mr/command", trajectory(corner, (1.0, {"x": 1.5, "z": 0.4})))
    rig.move(0.6, z=0.3)
    rig.world.add("wall", WALL)
    rig.move(0.1)
    sent = np.array([point.positions for point in rig.last("/command").points])
    assert sent[[0, -1], 0] == pytest.approx([0, TOUCH], abs=1e-3)
    assert sent[sent[:, 0] > 0, 1] == pytest.approx(0.4)
    assert [0, 0.4] in sent.tolist()


def test_a_trajectory_that_the_arm_does_not_follow_is_not_sent_again(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path)})
    rig.send("/mr/command", trajectory((3, {"x": 1.5}), velocities=[[0.5]]))
    rig.move(1)
    rig.world.add("wall", WALL)
    rig.move(2)
    assert rig.goal() == {"x": 0.0}


def test_one_that_ends_with_a_velocity_passes_and_its_cut_ends_at_rest(tmp_path):
    rig = ArmRig({"arm": gantry(tmp_path), "wall": WALL})
    free, blocked = (trajectory((1, {"x": x}), velocities=[[0.5]]) for x in (0.5, 1.5))
    rig.send("/mr/command", free)
    assert encode(rig.last("/command")) == encode(free)
    rig.send("/mr/command", blocked)
    assert accepts(rig.last("/command"), rig.now, ["x"])


GOAL = {"x": 0.1, "z": 0.1, "jaw": 0.05}
STRICT = {"allow_partial_joints_goal": False, "allow_nonzero_velocity_at_trajectory_end": False}
REFUSED = {
    "go back or repeat": trajectory((1, GOAL), (1, GOAL)),
    "do not match its joints": trajectory((1, GOAL), velocities=[[0]]),
    "accelerations without velocities": trajectory((1, GOAL), accelerations=[[0, 0, 0]]),
    "ends with a velocity": trajectory((1, GOAL), velocities=[[0.1, 0, 0]]),
    "leaves out a joint": trajectory((1, {"x": 0.1})),
    "swings too far": trajectory((1, GOAL), (2, GOAL), velocities=[[1e8, 0, 0], [0, 0, 0]]),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_real_arm_is_stopped_by_a_trajectory_that_cannot_be_followed(tmp_path, reason):
    rig = ArmRig({"arm": gantry(tmp_path, **STRICT)})
    rig.send("/mr/command", trajectory((1, GOAL | {"x": 0.9})))
    rig.move(0.3, x=0.25)
    rig.send("/mr/command", REFUSED[reason])
    assert rig.goal() == rig.at
    assert accepts(rig.last("/command"), rig.now, GOAL)
    assert reason in rig.reasons()[-1]


REFUSED_BY_VIRTUAL = REFUSED | {
    "is empty": trajectory(),
    "has efforts": trajectory((1, GOAL), effort=[[1, 1, 1]]),
    "ends in the past": trajectory((0.25, GOAL), start=1.0),
}


@pytest.mark.parametrize("reason", REFUSED_BY_VIRTUAL)
def test_a_virtual_arm_says_why_it_refuses_a_trajectory_and_runs_on(tmp_path, reason):
    rig = Rig({"entities": {"arm": gantry(tmp_path, "virtual", allow_partial_joints_goal=False)}})
    rig.send("/mr/command", trajectory((1, GOAL | {"x": 0.9})))
    rig.send("/mr/command", REFUSED_BY_VIRTUAL[reason], at=1.3)
    rig.run_to(2.5)
    assert rig.last("/mr/states").position[0] == pytest.approx(0.9)
    assert any(reason in interaction.outcome.reason for interaction in rig.interactions)


@pytest.mark.parametrize("seed", range(8))
def test_a_virtual_arm_follows_the_controller_s_curve(tmp_path, seed):
    rng = np.random.default_rng(seed)
    start = rng.uniform(-3, 3, 2)
    rig = Rig({"entities": {"arm": planar(tmp_path, start, "virtual")}})
    rig.run_to(1.1)
    command = random_trajectory(rng, rig.now, start)
    curve, earlier = Curve(command, rig.now, start, np.zeros(2)), len(rig.out("/mr/states"))
    rig.send("/mr/command", command)
    rig.run_to(curve.end + 0.1)
    states = rig.out("/mr/states")[earlier:]
    found = np.array([state.position for state in states])
    expected = np.array([curve(seconds(state.header.stamp)) for state in states])
    assert np.abs(wrapped(found - expected)).max() < 0.002
    assert np.abs(np.diff([start, *found], axis=0)).max() < 1


def test_a_virtual_arm_stops_the_joints_that_a_trajectory_leaves_out(tmp_path):
    rig = Rig({"entities": {"arm": gantry(tmp_path, "virtual")}})
    rig.send("/mr/command", trajectory((1, {"x": 0.8})))
    rig.send("/mr/command", trajectory((0.5, {"z": 0.1})), at=1.5)
    rig.run_to(2.5)
    assert rig.last("/mr/states").position == pytest.approx([0.4, 0.1, 0.05], abs=0.01)


def test_a_snapshot_keeps_a_waiting_trajectory_s_velocities(tmp_path):
    keys = {"delay": 0.5, "allow_nonzero_velocity_at_trajectory_end": True}
    rig = Rig({"entities": {"arm": gantry(tmp_path, "virtual", **keys)}})
    rig.send("/mr/command", trajectory((1, {"x": 0.4}), velocities=[[0.8]]))
    rig.run_to(1.2)
    rig.world.restore(rig.world.snapshot())
    rig.run_to(2.01)
    expected = CubicHermiteSpline([0, 1], [0, 0.4], [0, 0.8])(0.5)
    assert rig.last("/mr/states").position[0] == pytest.approx(expected, abs=0.005)

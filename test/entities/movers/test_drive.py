import math

import numpy as np
import pytest

from mr_sim_bridge.codec import build
from mr_sim_core.errors import InputError
from mr_sim_core.messages import pose_of, velocity_of
from support.rig import Rig
from support.vehicles import block, command, doing, drive, scene, vehicle

WALL = block((3.05, 0, 5), (0.1, 100, 10))  # Its face is at x = 3.


def rig_of(others=None, **keys):
    return Rig(scene(robot=vehicle(**keys), **(others or {})))


def twist(rig):
    return velocity_of(rig.last("/odom").twist.twist)


def test_a_steady_command_gives_an_exact_circle_and_odometry_and_tf_say_so():
    rig = rig_of(frame="base_link")
    pose = drive(rig, 3, x=1.0, y=5.0, z=5.0, turn=0.5)
    assert pose.xyz == pytest.approx((2 * math.sin(1.5), 2 - 2 * math.cos(1.5), 0), abs=1e-9)
    assert pose.rpy[2] == pytest.approx(1.5)
    odometry, (transform,) = rig.last("/odom"), rig.last("/tf").transforms
    assert pose_of(odometry) == pytest.approx(pose)
    assert (odometry.header.frame_id, odometry.child_frame_id) == ("odom", "base_link")
    assert [*twist(rig).linear, *twist(rig).angular] == pytest.approx(
        [1, 0, 0, 0, 0, 0.5], abs=1e-9
    )
    assert (transform.child_frame_id, transform.transform.translation.x) == ("base_link", pose.x)
    assert len(rig.out("/odom")) == 151


def test_speed_and_acceleration_are_limited():
    rig = rig_of(max_speed=1.0, acceleration=0.5)
    assert drive(rig, 1, x=9.0).x == pytest.approx(0.25, abs=0.005)
    assert drive(rig, 3, x=9.0).x == pytest.approx(3.0, abs=0.01)
    assert drive(rig, 5).x == pytest.approx(4.0, abs=0.01)
    turning = rig_of(max_turn_rate=0.5, turn_acceleration=1.0)
    assert drive(turning, 2, turn=-9.0).rpy[2] == pytest.approx(-0.875, abs=0.005)


def test_a_command_starts_after_its_delay_and_ends_at_its_timeout():
    rig = rig_of(delay=0.3, timeout=0.5)
    assert drive(rig, 0.29, x=1.0).x == 0
    rig.run_to(4)
    assert rig.pose("robot").x == pytest.approx(0.5, abs=0.011)


def test_a_stamped_command_drives_it_and_one_that_is_not_finite_stops_it():
    rig = rig_of()
    rig.send("/cmd_vel", build("geometry_msgs/msg/TwistStamped", {"twist": command(x=1.0)}), at=1)
    rig.run_to(2)
    assert drive(rig, 1, x=math.nan).x == pytest.approx(1.0)
    assert rig.counts("robot:drive").failures == {"a command is not finite": 1}


@pytest.mark.parametrize("speed", [0.3, 2.0, 15.0])
@pytest.mark.parametrize("reality", ["real", "virtual"])
def test_a_wall_stops_it_and_it_can_back_away(speed, reality):
    rig = rig_of({"wall": WALL | {"reality": reality}})
    assert 2.8 - speed * 0.001 < drive(rig, 3.5 / speed, x=speed).x <= 2.8 + 1e-6
    assert twist(rig).linear[0] == pytest.approx(0, abs=1e-9)
    assert drive(rig, 1, x=-1.0).x == pytest.approx(1.8, abs=0.02)


def test_it_does_not_turn_a_corner_of_itself_into_a_wall():
    pose = drive(rig_of({"wall": WALL}, at=(2.75, 0, 0)), 2, turn=1.0)
    assert pose.rpy[2] == pytest.approx(
        math.pi / 4 - math.acos(0.25 / math.hypot(0.2, 0.2)), abs=0.002
    )


def test_a_body_that_moves_into_its_way_stops_it():
    route = {"type": "route", "points": [[8, 0, 0.5], [1.5, 0, 0.5]], "speed": 3.0}
    rig = rig_of({"cart": doing(route, shape={"box": [0.2, 1, 1]})})
    assert drive(rig, 4, x=0.5).x == pytest.approx(1.2, abs=0.001)


def test_it_pushes_a_body_with_a_mass():
    rig = rig_of({"box": block((1, 0, 0.1), (0.2, 0.2, 0.2), mass=1)})
    assert drive(rig, 4, x=0.5).x == pytest.approx(2.0)
    assert rig.pose("box").x == pytest.approx(2.3, abs=0.02)


def test_drift_spreads_odometry_by_the_root_of_the_distance_and_leaves_the_truth():
    robots = {
        f"r{n}": vehicle(at=(0, n, 0), output=f"odom{n}", rate=5, drift=0.02) for n in range(60)
    }
    rig = Rig(scene({"rate": 10}, **robots))
    rig.send("/cmd_vel", command(x=1.0))
    rig.run_to(5)
    assert rig.pose("r7").xyz == pytest.approx((4, 7, 0))
    yaws = [pose_of(rig.last(f"/odom{n}")).rpy[2] for n in range(60)]
    assert np.std(yaws) == pytest.approx(0.02 * math.sqrt(4), rel=0.25)


def test_a_skid_steer_loses_speed_and_turn_and_its_wheels_do_not_know():
    keys = {"kind": "skid_steer", "slip": 0.1, "turn_slip": 0.4}
    true, wheels = rig_of(**keys), rig_of(**keys, wheel_odometry=True)
    for rig in true, wheels:
        pose = drive(rig, 2, x=1.0, turn=1.0)
        assert pose.xyz == pytest.approx((1.5 * math.sin(1.2), 1.5 - 1.5 * math.cos(1.2), 0))
    assert pose_of(true.last("/odom")) == pytest.approx(pose)
    believed = pose_of(wheels.last("/odom"))
    assert believed.xyz == pytest.approx((math.sin(2), 1 - math.cos(2), 0), abs=1e-4)
    assert (twist(wheels).linear[0], twist(wheels).angular[2]) == pytest.approx((1, 1))


def test_an_omnidirectional_robot_goes_any_way_within_one_limit():
    rig = rig_of(kind="omnidirectional", yaw=math.pi / 2, max_speed=1.0, acceleration=2.0)
    assert drive(rig, 2.25, x=3.0, y=4.0, z=1.0).xyz == pytest.approx((-1.6, 1.2, 0), abs=0.006)
    assert twist(rig).linear == pytest.approx((0.6, 0.8, 0))


def test_an_aircraft_takes_off_hovers_and_lands():
    rig = rig_of(kind="aircraft", max_climb_rate=1.0)
    assert drive(rig, 1, x=1.0, turn=1.0) == pytest.approx((0, 0, 0, 0, 0, 0, 1))
    drive(rig, 2, z=5.0)
    assert drive(rig, 3).xyz == pytest.approx((0, 0, 2))
    assert drive(rig, 5, z=-1.0).z == pytest.approx(0, abs=1e-9)
    assert twist(rig).linear == pytest.approx((0, 0, 0))


def test_an_aircraft_keeps_its_course_as_it_yaws_and_slides_along_a_wall():
    rig = rig_of(kind="aircraft", at=(0, 0, 2), acceleration=1.0)
    start = drive(rig, 3, x=2.0)
    end = drive(rig, 3, turn=1.0)
    assert (end.x - start.x, end.y) == pytest.approx((2.0, 0), abs=0.02)
    rig = rig_of({"wall": WALL}, kind="aircraft", at=(2, 0, 2), acceleration=100)
    assert drive(rig, 3, x=1.0, y=1.0).xyz == pytest.approx((2.8, 3, 2), abs=0.03)


def test_a_boat_cannot_go_sideways_but_skids_through_a_turn():
    rig = rig_of(kind="boat", glide=2.0, acceleration=5)
    assert drive(rig, 1, y=1.0, z=1.0).xyz == (0, 0, 0)
    drive(rig, 20, x=2.0, turn=0.25)
    # In a steady turn, the water's drag supplies the pull to the centre: v / glide = -u r.
    assert twist(rig).linear == pytest.approx((2.0, -1.0, 0), abs=0.01)


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({"slip": 0.1}, "'slip' is for kind skid_steer, not differential"),
        ({"kind": "omnidirectional", "windage": 0.1}, "aircraft or boat"),
        ({"kind": "tank"}, "skid_steer"),
        ({"max_speed": 0}, "max_speed"),
    ],
)
def test_a_wrong_key_is_refused(keys, text):
    with pytest.raises(InputError, match=text):
        rig_of(**keys)

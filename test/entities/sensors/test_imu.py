import math

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid
from scipy.spatial.transform import Rotation

import mr_sim
from mr_sim_bridge.codec import build
from mr_sim_core.messages import pose_of, stamp_of
from support.build import head, odom, read_bag
from support.rig import Rig
from support.vehicles import doing, drive, run, scene, vectors, vehicle

G = 9.80665
IMU = {"type": "imu", "output": "imu"}
REAL_IMU = {"type": "imu", "input": "imu", "output": "mr/imu"}


def turn_of(message):
    q = message.orientation
    return Rotation.from_quat([q.x, q.y, q.z, q.w])


def strapdown(readings, start):
    """Positions by stamp, from rest, by the trapezium rule."""
    stamps = np.array([stamp_of(reading) for reading in readings])
    rates, seconds = vectors(readings, "angular_velocity"), (stamps - stamps[0]) / 1e9
    turns = [turn_of(readings[0])]
    for step in Rotation.from_rotvec((rates[1:] + rates[:-1]) / 2 * np.diff(seconds)[:, None]):
        turns.append(turns[-1] * step)
    force = Rotation.concatenate(turns).apply(vectors(readings, "linear_acceleration"))
    speed = cumulative_trapezoid(force - (0, 0, G), seconds, axis=0, initial=0)
    return stamps, start + cumulative_trapezoid(speed, seconds, axis=0, initial=0), turns[-1]


@pytest.mark.parametrize(
    ("kind", "rate"), [("differential", 100), ("aircraft", 200), ("boat", 30), ("skid_steer", 50)]
)
def test_integrating_a_noiseless_imu_gives_back_the_path(kind, rate):
    mount = (0.3, -0.1, 0.2)
    imu = doing(IMU | {"rate": rate}, at=mount, rpy=(0.4, -0.3, 1.0))
    limits = {"acceleration": 1.0, "turn_acceleration": 2.0}
    rig = Rig(scene(robot=vehicle(kind=kind, at=(1, 2, 3), children={"imu": imu}, **limits)))
    drive(rig, 0.2)
    drive(rig, 4, x=1.5, z=0.5, turn=0.6)
    drive(rig, 4, x=2.0, y=1.0, turn=-0.8)
    drive(rig, 3, x=-0.5)
    readings, truth = rig.out("/imu"), rig.out("/odom")
    path = np.array([pose_of(odometry).apply(mount) for odometry in truth])
    stamps, found, turn = strapdown(readings, path[0])
    times = [stamp_of(odometry) for odometry in truth]
    expected = np.transpose([np.interp(stamps, times, axis) for axis in path.T])
    assert np.linalg.norm(np.diff(expected, axis=0), axis=1).sum() > 8
    assert np.linalg.norm(found - expected, axis=1).max() < 0.005
    assert (turn.inv() * turn_of(readings[-1])).magnitude() < 1e-4


def test_at_rest_it_reads_g_upwards_and_in_a_turn_the_pull_to_the_centre():
    rig = Rig(scene(robot=vehicle(IMU, frame="base_link")))
    drive(rig, 0.1)
    assert vectors(rig.out("/imu"), "linear_acceleration") == pytest.approx(
        np.tile([0, 0, G], (10, 1))
    )
    drive(rig, 1, x=2.0, turn=0.5)
    last = rig.last("/imu")
    assert vectors([last], "linear_acceleration")[0] == pytest.approx((0, 1, G), abs=1e-4)
    assert vectors([last], "angular_velocity")[0] == pytest.approx((0, 0, 0.5))
    assert last.header.frame_id == "base_link"


def test_a_falling_body_feels_nothing():
    ball = doing(IMU, at=(0, 0, 50), shape={"box": [0.1, 0.1, 0.1]}, mass=1)
    force = vectors(run(scene(ball=ball), 1).out("/imu")[2:], "linear_acceleration")
    assert abs(force).max() < 1e-6


def test_a_virtual_imu_on_a_real_robot_does_not_feel_a_jump_of_its_pose():
    robot = doing({"type": "position", "input": "odom"}, reality="real")
    robot["children"] = {"imu": doing(IMU | {"rate": 20}, reality="virtual")}
    rig = Rig(scene(robot=robot))
    for step in range(100):
        rig.send("/odom", odom(1 + step / 50, x=50 * (step > 52)), at=1 + step / 50)
    force = vectors(rig.out("/imu"), "linear_acceleration")
    assert len(force) > 30
    assert abs(force[:, 0]).max() < 1e-6


def test_errors_have_the_stated_biases_and_covariances():
    gyro = {"gyro_noise": 0.03, "gyro_drift": 0.04, "gyro_bias": [0.1, 0, 0], "drift_time": 0.02}
    rest = {"accel_noise": 0.2, "accel_bias": [0, -1, 0], "orientation_noise": 0.01}
    readings = run(scene(imu=doing(IMU | gyro | rest)), 15).out("/imu")
    turns = np.array([turn_of(reading).as_rotvec() for reading in readings])
    for part, values, mean, sigma in [
        ("angular_velocity", vectors(readings, "angular_velocity"), (0.1, 0, 0), 0.05),
        ("linear_acceleration", vectors(readings, "linear_acceleration"), (0, -1, G), 0.2),
        ("orientation", turns, (0, 0, 0), 0.01),
    ]:
        assert getattr(readings[0], f"{part}_covariance") == pytest.approx(
            np.eye(3).ravel() * sigma**2
        )
        assert values.std(axis=0) == pytest.approx([sigma] * 3, rel=0.1)
        assert values.mean(axis=0) == pytest.approx(mean, abs=sigma / 6)


def test_a_real_imu_gets_only_the_errors_asked_for(data, tmp_path):
    imu = REAL_IMU | {"input": "imu/data"}
    spoilt = imu | {"name": "spoilt", "output": "spoilt", "gyro_noise": 0.03}
    given = scene(imu=doing(imu, spoilt, reality="real"))
    mr_sim.replay(given, data / "gps/husky.bag", tmp_path / "out", duration=10)
    raw, found = read_bag(tmp_path / "out", raw=True), read_bag(tmp_path / "out")
    assert raw["/mr/imu"] == raw["/imu/data"]
    before, after = found["/imu/data"], found["/spoilt"]
    added = vectors(after, "angular_velocity") - vectors(before, "angular_velocity")
    assert added.std() == pytest.approx(0.03, rel=0.1)
    assert after[0].angular_velocity_covariance[::4] == pytest.approx([0.0004 + 0.0009] * 3)
    assert (vectors(after, "linear_acceleration") == vectors(before, "linear_acceleration")).all()


def test_a_magnet_turns_a_magnetic_heading_but_not_one_that_is_absent():
    imu = doing(REAL_IMU | {"magnetic": True, "earth_field": [0, 2e-5, 0]}, at=(0, 0, 0))
    magnet = doing({"type": "magnet", "field": [2e-5, 0, 0]})
    rig = Rig(scene(imu=imu | {"reality": "real"}, magnet=magnet))
    level = {"header": head(1, "imu"), "orientation": {"w": 1}}
    rig.send("/imu", build("sensor_msgs/msg/Imu", level))
    # North now seems to lie to the north-east, so facing east seems like facing north-east.
    assert turn_of(rig.last("/mr/imu")).as_rotvec() == pytest.approx((0, 0, math.pi / 4))
    rig.send("/imu", build("sensor_msgs/msg/Imu", level | {"orientation_covariance": [-1] * 9}))
    assert rig.counts("imu:imu").changed == 1

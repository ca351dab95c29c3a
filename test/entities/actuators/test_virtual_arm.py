import numpy as np
import pytest

from support.arms import TOUCH, WALL, gantry, joints, trajectory
from support.build import odom, twist
from support.rig import Rig


def make(folder, others=None, **keys):
    return Rig({"entities": {"arm": gantry(folder, "virtual", **keys)} | (others or {})})


def state(rig, at, field="position"):
    rig.run_to(at)
    message = rig.last("/mr/states")
    return dict(zip(message.name, getattr(message, field), strict=True))


def test_it_follows_a_trajectory_on_time(tmp_path):
    rig = make(tmp_path)
    rig.send("/mr/command", trajectory((1, {"x": 0.5, "z": 0.0}), (2, {"x": 0.5, "z": 0.2})))
    assert state(rig, 1.5) == pytest.approx({"x": 0.25, "z": 0, "jaw": 0.05}, abs=0.006)
    assert state(rig, 2.5, "velocity") == pytest.approx({"x": 0, "z": 0.2, "jaw": 0})
    assert state(rig, 3.5) == pytest.approx({"x": 0.5, "z": 0.2, "jaw": 0.05})
    assert rig.pose("arm.palm").xyz == pytest.approx((0.5, 0, 0.7))
    assert not rig.out("/command")


def test_it_keeps_its_urdf_s_limits_and_its_delay(tmp_path):
    rig = make(tmp_path, delay=0.2)
    rig.send("/mr/command", joints(0, z=3.0))
    assert state(rig, 1.5)["z"] == pytest.approx(0.3, abs=0.011)
    assert state(rig, 2.5)["z"] == 0.5


def test_a_setpoint_for_some_joints_leaves_the_others_moving_and_a_bad_one_stops_all(tmp_path):
    rig = make(tmp_path)
    rig.send("/mr/command", joints(0, x=2.0))
    rig.send("/mr/command", joints(0, jaw=0.03), at=1.1)
    rig.send("/mr/command", joints(0, x=np.nan), at=1.5)
    assert state(rig, 2.0) == pytest.approx({"x": 0.5, "z": 0, "jaw": 0.03}, abs=0.011)


@pytest.mark.parametrize("reality", ["virtual", "real"])
def test_a_wall_stops_it_and_it_backs_away(tmp_path, reality):
    rig = make(tmp_path, {"wall": WALL | {"reality": reality}})
    rig.send("/mr/command", joints(0, x=2.0))
    assert state(rig, 3.5)["x"] == pytest.approx(TOUCH, abs=3e-4)
    rig.send("/mr/command", joints(0, x=0.7))
    assert state(rig, 4.0)["x"] == pytest.approx(0.7)


def test_it_picks_a_body_up_in_one_trajectory(tmp_path):
    block = {"shape": {"sphere": {"radius": 0.02}}, "mass": 0.1, "pose": {"xyz": [0, 0, 0.02]}}
    rig = make(tmp_path, {"block": block})
    points = [(0.5, -0.41, 0.05), (1.2, -0.41, 0.0), (2.0, 0.0, 0.0)]
    rig.send("/mr/command", trajectory(*((t, {"z": z, "jaw": jaw}) for t, z, jaw in points)))
    assert state(rig, 3.2) == pytest.approx({"x": 0, "z": 0, "jaw": 0.02}, abs=5e-4)
    assert rig.pose("block").xyz == pytest.approx((0, 0, 0.43), abs=0.002)


def test_it_rides_a_real_base_and_joins_its_joint_states(tmp_path):
    base = {"reality": "real", "behaviours": [{"type": "position", "input": "odom"}]}
    rig = Rig({"entities": {"base": base | {"children": {"arm": gantry(tmp_path, "virtual")}}}})
    rig.send("/odom", odom(1.0, 2.0, 1.0, np.pi / 2))
    rig.send("/mr/command", joints(0, x=0.3))
    for time in np.arange(1.1, 2.05, 0.1):
        rig.send("/odom", odom(time, 2.0, 1.0, np.pi / 2), at=time)
        rig.send("/states", joints(time, wheel=7.0))
    assert state(rig, 2.09) == pytest.approx({"wheel": 7, "x": 0.3, "z": 0, "jaw": 0.05})
    assert rig.pose("base.arm.palm").xyz == pytest.approx((2, 1.3, 0.5))


def test_its_contact_stops_the_real_base_under_it(tmp_path):
    guard = {"type": "drive_guard", "input": "mr/cmd_vel", "output": "cmd_vel"}
    base = {
        "reality": "real",
        "shape": {"box": [0.2, 0.2, 0.2]},
        "behaviours": [{"type": "position", "input": "odom"}, guard],
        "children": {"arm": gantry(tmp_path, "virtual")},
    }
    rig, x = Rig({"entities": {"base": base, "wall": WALL}}), 0.0
    rig.send("/odom", odom(1.0))
    rig.send("/mr/command", joints(0, x=0.5))
    for time in np.arange(1.02, 5, 0.02):
        rig.send("/odom", odom(time, x), at=time)
        rig.send("/mr/cmd_vel", twist(0.3))
        x += 0.02 * sum(command.linear.x for command in rig.out("/cmd_vel")[-1:])
    assert -0.05 < rig.pose("base.arm.palm").x - TOUCH < 0.02
    assert x == pytest.approx(TOUCH - 0.5, abs=0.05)


def test_a_snapshot_resumes_a_trajectory_and_a_grip(tmp_path):
    block = {"shape": {"box": [0.04] * 3}, "mass": 0.1, "pose": {"xyz": [0, 0, 0.02]}}
    rig = make(tmp_path, {"block": block})
    points = [(0.5, -0.41, 0.05), (1.2, -0.41, 0.0), (2.0, 0.0, 0.0)]
    rig.send("/mr/command", trajectory(*((t, {"z": z, "jaw": jaw}) for t, z, jaw in points)))
    rig.run_to(2.6)
    saved = rig.world.snapshot()
    rig.send("/mr/command", joints(0, jaw=0.05))
    rig.run_to(4.0)
    assert rig.pose("block").z < 0.03
    rig.world.restore(saved)
    rig.run_to(5.0)
    assert rig.pose("block").xyz == pytest.approx((0, 0, 0.43), abs=0.002)


def test_two_arrays_share_a_urdf_by_joints(tmp_path):
    arm = gantry(tmp_path, "virtual", joints=["x", "z"], gripper=[])
    hand = {"type": "actuator_array", "name": "hand", "joints": ["jaw"], "command_input": "hand"}
    rig = Rig({"entities": {"arm": arm | {"behaviours": [*arm["behaviours"], hand]}}})
    rig.send("/mr/command", joints(0, x=0.3))
    rig.send("/hand", joints(0, jaw=0.01))
    rig.run_to(2.0)
    assert rig.pose("arm.left").xyz == pytest.approx((0.3, 0.015, 0.44))


def test_an_installed_effector_plugin_limits_it(tmp_path, site):
    (site / "careful.py").write_text(
        "from mr_sim.plugin import Effector, Limits\n"
        "class Careful(Effector):\n"
        "    def limits(self, joint, positions):\n"
        "        return Limits(speed=0.1) if positions['jaw'] > 0.04 else Limits()\n"
    )
    info = site / "careful-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: careful\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[mr_sim.effectors]\ncareful = careful:Careful\n")
    rig = make(tmp_path, effectors=[{"type": "careful"}])
    rig.send("/mr/command", joints(0, x=1.0))
    assert state(rig, 2.0)["x"] == pytest.approx(0.1, abs=0.002)

import time

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import mr_sim
from mr_sim_bridge.bags import BagReader
from mr_sim_bridge.codec import decode, encode
from mr_sim_core.errors import InputError
from support.arms import read_wrench, wrench
from support.build import pose_stamped, read_bag, save, tf
from support.rig import Rig

WRENCH = "geometry_msgs/msg/WrenchStamped"
BOX = {"box": [1, 1, 0.1]}
BALL = {"sphere": {"radius": 0.02}}


def table(shape=BOX):
    """Its top is at z = 1."""
    return {"shape": shape, "pose": {"xyz": [0, 0, 0.95]}}


def sensor(**keys):
    return {"type": "force_torque", "input": "wrench", "output": "mr/wrench"} | keys


class Tool(Rig):
    """A real tool that follows poses, with a sensor at its origin."""

    def __init__(self, shape=BALL, others=None, **keys):
        behaviours = [{"type": "position", "input": "pose"}, sensor(**keys)]
        tool = {"reality": "real", "shape": shape, "behaviours": behaviours}
        super().__init__(
            {"version": 1, "entities": {"tool": tool} | (others or {"table": table()})}
        )

    def feel(self, xyz, rpy=(0, 0, 0), force=(0, 0, 0)):
        self.run_to(self.now + 0.01)
        if xyz:
            self.send("/pose", pose_stamped(self.now, xyz, rpy))
        self.send("/wrench", wrench(self.now, force))
        return np.array(read_wrench(self.last("/mr/wrench")))


@pytest.mark.parametrize("kind", ["box", "mesh", "fine mesh", "clear"])
def test_a_sphere_2_mm_into_a_table_adds_10_newtons_to_a_real_recording(data, tmp_path, kind):
    bag = data / "wrench" / "drill.bag"
    with BagReader(bag) as reader:
        topic = next(c.topic for c in reader.channels if c.msgtype == WRENCH)
    mesh = trimesh.creation.box((1, 1, 0.1))
    for _ in range(5 * (kind == "fine mesh")):
        mesh = mesh.subdivide()
    mesh.export(tmp_path / "table.stl")
    rpy, lever = [0.3, -0.5, 1.0], np.array([0.05, -0.02, -0.15])
    turn = Rotation.from_euler("xyz", rpy)
    centre = np.array([0.003, 0.002, 1.02 + (0.001 if kind == "clear" else -0.002)])
    mount = {
        "reality": "real",
        "pose": {"xyz": (centre - turn.apply(lever)).tolist(), "rpy": rpy},
        "behaviours": [sensor(input=topic, stiffness=5000)],
        "children": {"tip": {"shape": BALL, "pose": {"xyz": lever.tolist()}}},
    }
    shape = {"mesh": str(tmp_path / "table.stl")} if "mesh" in kind else BOX
    scene = {"version": 1, "entities": {"sensor": mount, "table": table(shape)}}
    mr_sim.replay(scene, bag, tmp_path / "out", duration=None if kind in ("box", "clear") else 2)
    found = read_bag(tmp_path / "out", raw=True)
    real, mixed, alone = found[topic], found["/mr/wrench"], found["/mr/wrench/virtual"]
    assert len(mixed) == len(alone) == len(real) > (7000 if kind in ("box", "clear") else 1000)
    if kind == "clear":
        assert mixed == real
        assert not any(any(read_wrench(decode(raw, WRENCH))) for raw in alone)
        return
    real, mixed, alone = (
        np.array([read_wrench(decode(raw, WRENCH)) for raw in raws])
        for raws in (real, mixed, alone)
    )
    force = turn.inv().apply([0, 0, 10])
    assert np.linalg.norm((mixed - real)[:, :3] - force, axis=1).max() < 0.005 * 10
    torque = np.cross(lever, force)
    assert np.linalg.norm((mixed - real)[:, 3:] - torque, axis=1).max() < 0.01 * np.hypot(
        *torque[:2]
    )
    assert alone == pytest.approx(mixed - real, abs=1e-9)


@pytest.mark.parametrize("meshed", ["neither", "table", "tool", "both"])
def test_a_flat_face_is_one_spring_however_many_points_touch(tmp_path, meshed):
    trimesh.creation.box((1, 1, 0.1)).subdivide().export(tmp_path / "table.stl")
    trimesh.creation.box((0.1, 0.1, 0.04)).export(tmp_path / "tool.stl")
    own = {"mesh": str(tmp_path / "tool.stl")} if meshed in ("tool", "both") else None
    other = {"mesh": str(tmp_path / "table.stl")} if meshed in ("table", "both") else BOX
    rig = Tool(own or {"box": [0.1, 0.1, 0.04]}, {"table": table(other)})
    felt = rig.feel((0.01, 0.02, 1.018))
    assert felt[:3] == pytest.approx([0, 0, 10], abs=0.3)
    assert felt[3:] == pytest.approx([0, 0, 0], abs=0.02)


def test_the_centre_of_pressure_moves_smoothly_to_the_edge_of_a_tilting_face():
    rig, levers = Tool({"box": [0.1, 0.1, 0.04]}), []
    for tilt in (-1e-4, 1e-4, 0.01, 0.3):
        height = 0.998 + 0.02 * np.cos(tilt) + 0.05 * abs(np.sin(tilt))
        felt = rig.feel((0, 0, height), (0, tilt, 0))
        levers.append(-felt[4] / np.linalg.norm(felt[:3]))
    assert levers[:2] == pytest.approx([0, 0], abs=0.001)
    assert 0.01 < levers[2] < 0.04
    assert levers[3] == pytest.approx(0.05 * np.cos(0.3) - 0.02 * np.sin(0.3), abs=0.001)


def test_both_walls_of_a_corner_push():
    shapes = [BOX, {"box": [0.1, 1, 1], "pose": {"xyz": [0.55, 0, 0.5]}}]
    felt = Tool(others={"table": table(shapes)}).feel((0.481, 0, 1.018))
    assert felt[:3] == pytest.approx([-5, 0, 10], abs=0.01)


def test_the_cap_scales_force_and_torque_alike():
    rig = Tool(BALL | {"pose": {"xyz": [0.1, 0, 0]}}, max_force=20)
    assert rig.feel((0, 0, 1.01)) == pytest.approx([0, 0, 20, 0, -2, 0], abs=0.01)


def test_damping_resists_approach_and_never_pulls():
    rig = Tool(damping=200)
    for height in (1.020, 1.019):
        rig.feel((0, 0, height))
    assert rig.feel((0, 0, 1.018))[2] == pytest.approx(10 + 200 * 0.1, abs=0.01)
    assert rig.feel((0, 0, 1.019))[2] == 0


def test_friction_sticks_then_slips_at_its_coefficient():
    rig = Tool(friction=0.5)
    rig.feel((0, 0, 1.018))
    assert rig.feel((0.0004, 0, 1.018))[0] == pytest.approx(-2, abs=0.01)
    assert rig.feel((0.0004, 0, 1.018))[0] == pytest.approx(-2, abs=0.01)
    for step in range(1, 5):
        felt = rig.feel((0.001 * step, 0, 1.018))
    assert felt == pytest.approx([-5, 0, 10, 0, 5 * 0.018, 0], abs=0.011)


def test_a_stale_pose_in_contact_keeps_the_last_wrench_on_fresh_readings():
    rig = Tool(unplaced="drop")
    for _ in range(3):
        rig.feel((0, 0, 1.018))
    rig.run_to(3.0)
    assert rig.feel(None, force=(1, 0, 2))[:3] == pytest.approx([1, 0, 12], abs=0.01)
    assert read_wrench(rig.last("/mr/wrench/virtual"))[2] == pytest.approx(10, abs=0.01)
    assert rig.interactions[-1].outcome.level == "failed"


@pytest.mark.parametrize(("unplaced", "count"), [("pass", 1), ("drop", 0)])
def test_without_a_pose_or_contact_a_reading_passes_or_is_dropped(unplaced, count):
    rig, reading = Tool(unplaced=unplaced), wrench(1.0, (1, np.nan, 3))
    rig.send("/wrench", reading)
    assert [bytes(encode(m)) for m in rig.out("/mr/wrench")] == [bytes(encode(reading))] * count


def test_a_real_sensor_does_not_feel_a_real_table_twice():
    assert not Tool(others={"table": table() | {"reality": "real"}}).feel((0, 0, 1.018)).any()


def test_a_driver_with_the_opposite_sign_gets_the_opposite_wrench():
    assert Tool(sign=-1).feel((0, 0, 1.018))[2] == pytest.approx(-10, abs=0.01)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [0, 0, -10, 0, 1, 0]),
        ({"frame": "truth"}, [0, 0, 10, 0, -3, 0]),
        ({"axes": "odom"}, [0, 0, 10, 0, -1, 0]),
        ({"axes": "table"}, [0, 0, 10, 0, -1, 0]),
        ({"axes": "truth"}, [0, 0, 10, 0, -1, 0]),
    ],
)
def test_a_mislabelled_wrench_takes_an_override_and_its_lever_arm(keys, expected):
    tip = {"shape": BALL, "pose": {"xyz": [0.3, 0, 1.018]}}
    mount = {"reality": "real", "behaviours": [sensor(**keys)], "children": {"tip": tip}}
    rig = Rig({"version": 1, "entities": {"sensor": mount, "table": table()}})
    for frame in tf(0, "odom", "sensor", (0.2, 0, 1.2), (np.pi, 0, 0)), tf(0, "odom", "truth"):
        rig.runtime.add_frames(frame, True, 0, 0)
    rig.send("/wrench", wrench(1.0))
    assert read_wrench(rig.last("/mr/wrench")) == pytest.approx(expected, abs=0.01)
    assert rig.last("/mr/wrench").header.frame_id == "sensor"


def test_a_virtual_sensor_makes_noisy_readings_of_real_proxies():
    probe = {"shape": BALL, "pose": {"xyz": [0, 0, 1.018]}, "behaviours": [sensor(noise=0.5)]}
    rig = Rig({"version": 1, "entities": {"probe": probe, "table": table() | {"reality": "real"}}})
    rig.run_to(4.0)
    forces = np.array([read_wrench(message)[2] for message in rig.out("/mr/wrench")])
    assert len(forces) == pytest.approx(300, abs=1)
    assert (forces.mean(), forces.std()) == pytest.approx((10, 0.5), abs=0.1)


def test_check_says_what_a_sensor_lacks():
    def check(**entity):
        return mr_sim.check({"version": 1, "entities": {"s": {"reality": "real"} | entity}})

    assert "it feels nothing" in check(behaviours=[sensor()])
    assert "nothing holds the arm" in check(behaviours=[sensor()], shape=BALL)
    with pytest.raises(InputError, match="needs an 'input'"):
        check(behaviours=[sensor(input=None)])


def test_live_readings_gain_contact_and_keep_it_when_poses_stop(ros, tmp_path):
    behaviours = [{"type": "position", "input": "pose"}, sensor()]
    tool = {"reality": "real", "shape": BALL, "behaviours": behaviours}
    ros.run(save(tmp_path, {"version": 1, "entities": {"tool": tool, "table": table()}}))
    felt = ros.collect("/mr/wrench", WRENCH)
    poses = ros.publisher("/pose", "geometry_msgs/msg/PoseStamped")
    readings = ros.publisher("/wrench", WRENCH)

    def drive(placed):
        if placed:
            poses.send(pose_stamped(time.time(), (0, 0, 1.018)))
        readings.send(wrench(time.time(), (0, 0, 1 if placed else 2)))

    ros.until(lambda: felt and abs(felt[-1].wrench.force.z - 11) < 0.01, lambda: drive(True))
    ros.until(lambda: "no pose that late" in ros.log(), lambda: drive(False))
    count = len(felt)
    ros.until(lambda: len(felt) > count + 3, lambda: drive(False))
    assert felt[-1].wrench.force.z == pytest.approx(12, abs=0.01)

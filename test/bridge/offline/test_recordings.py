"""Replay of the real laser recordings, against geometry that shares no code with the product."""

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation, Slerp

import mr_sim
from support.build import read_bag

# The bag, its pose topic and frame, the laser's x on the robot, and where to put bodies.
BAGS = {
    "pioneer_sick": ("/odom", "odom", -0.04, [(-4, 0.4), (4, -0.6)]),
    "hokuyo.bag": ("/odom", "odom", None, [(8.8, 4.8), (11.1, 6.6)]),
    "rplidar_mocap.bag": ("/ego_pose", "map", -0.12, [(0, 0.4), (-2, -1.3)]),
}
RADIUS, HALF, YAW = 0.25, np.array([0.3, 0.2, 2.0]), 0.6


def stamp(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def recorded(path, *topics):
    with AnyReader([path]) as reader:
        return [
            [
                reader.deserialize(raw, c.msgtype)
                for c, _, raw in reader.messages(reader.topics[t].connections)
            ]
            for t in topics
        ]


def trajectory(messages):
    """A function from a stamp to a position and a rotation, or to None outside the recording."""
    poses = [getattr(message.pose, "pose", message.pose) for message in messages]
    times = np.array([stamp(message) - stamp(messages[0]) for message in messages], float)
    xyz = np.array([(p.position.x, p.position.y, p.position.z) for p in poses])
    turns = Slerp(
        times, Rotation.from_quat([[getattr(p.orientation, a) for a in "xyzw"] for p in poses])
    )

    def at(when):
        time = when - stamp(messages[0])
        if 0 <= time <= times[-1]:
            return np.array([np.interp(time, times, axis) for axis in xyz.T]), turns(time)
        return None

    return at


def to_cylinder(origin, ways, centre):
    offset, flat = origin[:2] - centre, ways[:, :2]
    a, b, c = (flat**2).sum(1), flat @ offset, offset @ offset - RADIUS**2
    with np.errstate(invalid="ignore"):
        near = (-b - np.sqrt(b * b - a * c)) / a
    return np.zeros(len(ways)) if c < 0 else np.where(near > 0, near, np.inf)


def to_box(origin, ways, centre):
    back = Rotation.from_euler("z", -YAW)
    start, ways = back.apply(origin - (*centre, 0)), back.apply(ways)
    with np.errstate(divide="ignore"):
        ends = np.stack([(-HALF - start) / ways, (HALF - start) / ways])
    near, far = ends.min(0).max(1), ends.max(0).min(1)
    return np.where((near <= far) & (far > 0), np.maximum(near, 0), np.inf)


@pytest.mark.parametrize("name", BAGS)
def test_virtual_ranges_match_geometry_and_all_else_is_bit_for_bit(data, tmp_path, name):
    topic, frame, mount, (post, crate) = BAGS[name]
    laser = {"behaviours": [{"type": "laser", "input": "scan", "output": "mr/scan"}]}
    laser |= {} if mount is None else {"pose": {"xyz": [mount, 0, 0]}}
    entities = {
        "robot": {
            "reality": "real",
            "behaviours": [{"type": "position", "input": topic}],
            "children": {"laser": laser},
        },
        "post": {
            "shape": {"cylinder": {"radius": RADIUS, "height": 4}},
            "pose": {"xyz": [*post, 0]},
        },
        "crate": {
            "shape": {"box": (2 * HALF).tolist()},
            "pose": {"xyz": [*crate, 0], "rpy": [0, 0, YAW]},
        },
    }
    bag = data / "laser" / name
    summary = mr_sim.replay(
        {"world": {"frame": frame}, "entities": entities}, bag, tmp_path / "out"
    )
    assert summary.ok
    scans, poses = recorded(bag, "/scan", topic)
    (outputs,) = recorded(tmp_path / "out", "/mr/scan")
    pose_at, hits, worst = trajectory(poses), 0, 0.0
    for real, mixed in zip(scans, outputs, strict=True):
        expected = np.full(len(real.ranges), np.inf)
        if pose := pose_at(stamp(real)):
            angles = real.angle_min + real.angle_increment * np.arange(len(real.ranges))
            ways = pose[1].apply(np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]))
            origin = pose[0] + pose[1].apply([mount or 0, 0, 0])
            expected = np.minimum(to_cylinder(origin, ways, post), to_box(origin, ways, crate))
        returned = (real.ranges >= real.range_min) & (real.ranges <= real.range_max)
        virtual = expected < np.where(returned, real.ranges, real.range_max)
        too_close = virtual & (expected < real.range_min)
        assert (mixed.ranges[too_close] == -np.inf).all()
        worst = max(
            worst,
            abs(mixed.ranges[virtual & ~too_close] - expected[virtual & ~too_close]).max(initial=0),
        )
        assert mixed.ranges[~virtual].tobytes() == real.ranges[~virtual].tobytes()
        assert (stamp(mixed), mixed.header.frame_id) == (stamp(real), real.header.frame_id)
        hits += virtual.sum()
    print(f"{name}: {hits} virtual beams, worst error {worst * 1000:.5f} mm")
    assert hits > 1000
    assert worst < 0.002
    written = read_bag(tmp_path / "out", raw=True)
    assert {topic: raws for topic, raws in written.items() if topic != "/mr/scan"} == read_bag(
        bag, raw=True
    )


def test_a_virtual_laser_sees_a_twin_where_the_real_lidar_saw_the_car(data):
    bag = data / "laser" / "rplidar_mocap.bag"
    (scans,) = recorded(bag, "/scan")
    first = scans[0]
    laser = {"type": "laser", "output": "twin/scan", "rate": 500, "beams": 360, "range_max": 8}
    laser |= {
        "angle_min": first.angle_min,
        "angle_max": first.angle_min + 359 * first.angle_increment,
    }
    mounted = {"reality": "virtual", "pose": {"xyz": [-0.12, 0, 0]}, "behaviours": [laser]}
    entities = {
        "ego": {
            "reality": "real",
            "behaviours": [{"type": "position", "input": "ego_pose"}],
            "children": {"laser": mounted},
        },
        "twin": {
            "shape": {"box": [0.42, 0.19, 0.3], "pose": {"xyz": [0.09, 0, 0]}},
            "behaviours": [{"type": "position", "input": "red_pose"}],
        },
    }
    scene = {"world": {"frame": "map", "ground": False}, "entities": entities}
    made = [record.message for record in mr_sim.augment(scene, bag) if record.topic == "/twin/scan"]
    stamps, errors = np.array([stamp(message) for message in made]), []
    for real in scans:
        virtual = made[abs(stamps - stamp(real)).argmin()].ranges
        both = np.isfinite(virtual) & np.isfinite(real.ranges)
        errors.extend(abs(virtual[both] - real.ranges[both]))
    print(f"{len(errors)} beams, median error {np.median(errors) * 1000:.1f} mm")
    assert len(errors) > 500
    assert np.median(errors) < 0.01

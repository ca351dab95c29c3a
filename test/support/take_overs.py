"""Scenes and measurements for take-overs of real recordings, shared with the benchmarks."""

import math

import numpy as np

import mr_sim
from mr_sim.mapping.survey import Survey, real_part, real_sensors
from mr_sim.twin.recorded_world import View, errors_of
from mr_sim.twin.recording import recording_of
from mr_sim.twin.sensors import TwinSensor
from mr_sim_bridge.bags import BagReader, BagWriter
from mr_sim_bridge.codec import decode
from mr_sim_core.geometry.pose import IDENTITY
from mr_sim_core.messages import pose_of, stamp_of
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import load_scene
from mr_sim_entities.sensors.surroundings.returns import returns_of


def robot_scene(source="odom", frame="odom", mount=None, radius=0.08, late=0.0, **others):
    keys = {"type": "laser", "input": "scan", "output": "mr/scan", "time_offset": late}
    laser = {"behaviours": [keys]}
    robot = {
        "reality": "real",
        "shape": {"cylinder": {"radius": radius, "height": 0.2}, "pose": {"xyz": [0, 0, 0.12]}},
        "behaviours": [{"type": "position", "input": source}],
        "children": {"laser": laser | ({"pose": {"xyz": mount}} if mount else {})},
    }
    return {"version": 1, "world": {"frame": frame}, "entities": {"robot": robot, **others}}


_RED_CAR = {
    "reality": "real",
    "shape": {"box": [0.42, 0.19, 0.3], "pose": {"xyz": [0.09, 0, 0]}},
    "behaviours": [{"type": "position", "input": "red_pose"}],
}
SCENES = {
    "pioneer_sick": robot_scene(mount=[-0.04, 0, 0.3], radius=0.2),
    "hokuyo.bag": robot_scene(),
    # Its scans take 77 ms, and are stamped at their start.
    "rplidar_mocap.bag": robot_scene("ego_pose", "map", [-0.12, 0, 0], late=0.04, red=_RED_CAR),
}


def recorded(bag, topic):
    """Each message of a topic, after its seconds from the bag's start."""
    with BagReader(bag) as reader:
        records = reader.messages([c for c in reader.channels if c.topic == topic])
        return [((t - reader.start) / 1e9, decode(bytes(raw), c.msgtype)) for c, t, raw in records]


def without(bag, copy, topic, is_held_out):
    """Copies a bag, but for a topic's messages at some seconds."""
    with BagReader(bag) as reader, BagWriter(copy) as writer:
        handles = {channel: writer.add(channel) for channel in reader.channels}
        for channel, time, raw in reader.messages(reader.channels):
            if not (channel.topic == topic and is_held_out((time - reader.start) / 1e9)):
                writer.write(handles[channel], time, raw)
    return copy


def placed_messages(data, bag, is_wanted):
    """Those of the scene's first real sensor, each with its seconds and its tracked bodies."""
    scene, found = load_scene(data), []
    with BagReader(bag) as reader:
        sensors = real_sensors(scene, Names(), reader)[:1]
        part = real_part(scene, sensors, sensors[0].readers)
        survey = Survey(scene, part, sensors, reader, Names(), 0, None)
        view = survey.parts[sensors[0].topic].behaviour.world

        def take(topic, placed):
            others = (e.path for e in scene.mobile if e.followed and e.path != "robot")
            bodies = {path: view.pose(placed.stamp, path, exact=False) for path in others}
            found.append(((survey.runtime.now - reader.start) / 1e9, placed, bodies))

        for _ in survey.run(take, lambda _, time: is_wanted((time - reader.start) / 1e9)):
            pass
    return found


def scan_errors(data, bag, folder, times, span=10):
    """The twin's errors on the beams that really returned, and on those the share of its walls.

    A beam that the twin does not return has an infinite error. It may have met a wall all the
    same, since ``match`` drops beams as the real laser does.

    The twin is made from a copy of the bag that lacks one second in every five. It scans at the
    poses of those seconds that are within ``span`` of each take-over.
    """

    def is_held_out(seconds):
        return 2 <= seconds % 5 < 3

    copy, scene = without(bag, folder / "held_out", "/scan", is_held_out), load_scene(data)
    held_out, errors, walls = placed_messages(data, bag, is_held_out), [], []
    tracked = [entity for entity in scene.mobile if entity.followed and entity.path != "robot"]
    for at in times:
        with BagReader(copy) as reader:
            (sensed,) = recording_of(scene, reader, Names(), "robot", at, "").sensed
        near = [each for each in held_out if abs(each[0] - at) <= span]
        views = [View(0, returns_of(placed, sensed.sensor.params)) for _, placed, _ in near]
        walls.append(errors_of(sensed.world.pieces, views)[1])
        twin = TwinSensor(sensed, scene, tracked, IDENTITY)
        for _, placed, bodies in near:
            real, made = placed.message, twin.message(1, placed.pose, bodies).ranges
            returned = [(r >= real.range_min) & (r < real.range_max) for r in (real.ranges, made)]
            with np.errstate(invalid="ignore"):
                errors.append(
                    np.where(returned[1], np.abs(made - real.ranges), np.inf)[returned[0]]
                )
    return np.concatenate(errors), np.mean(walls)


class Repeater:
    """A controller that sends a bag's commands again, each at its recorded time."""

    subscribes, publishes, rate = {}, {"cmd_vel": "geometry_msgs/msg/Twist"}, 200

    def __init__(self, bag):
        self._left, self._start = recorded(bag, "/cmd_vel")[::-1], None

    def tick(self, seconds):
        self._start, due = self._start or seconds, None
        while self._left and self._left[-1][0] <= seconds - self._start:
            due = self._left.pop()[1]
        if due:
            return {"cmd_vel": {"linear": {"x": due.linear.x}, "angular": {"z": due.angular.z}}}
        return None


def repeating(data, bag):
    client = {"controller": f"{__name__}:Repeater", "params": {"bag": str(bag)}}
    return data | {"clients": {"repeater": client}}


def miss_after(data, bag, output, at, seconds=5):
    """Metres between the twin that repeats the commands and the recorded robot, some time on."""
    scene = repeating(data, bag)
    mr_sim.replay(scene, bag, output, take_over=at, duration=at + seconds, force=True)
    last, real = recorded(output, "/odom")[-1][1], [m for _, m in recorded(bag, "/odom")]
    times = [(stamp_of(message) - stamp_of(last)) / 1e9 for message in real]
    there = [np.interp(0, times, axis) for axis in np.transpose([pose_of(m)[:2] for m in real])]
    return math.dist(pose_of(last)[:2], there)

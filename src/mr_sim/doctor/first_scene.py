"""Writes a commented scene for the robot that a sample shows."""

import json
import math
import re
from collections.abc import Iterator

import numpy as np

from mr_sim.doctor.first_arm import FirstArm
from mr_sim.doctor.sample import BagSample
from mr_sim_core.errors import InputError
from mr_sim_core.frames.track import Tolerances, checked
from mr_sim_core.frames.tree import FrameTree
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import Message, pose_of, stamp_of
from mr_sim_core.names import TOPIC
from mr_sim_core.scene.rules import RESERVED

POSES = ("Odometry", "PoseWithCovarianceStamped", "PoseStamped")
SENSORS = {
    "LaserScan": "laser",
    "Range": "range",
    "PointCloud2": "point_cloud",
    "Image": "camera",
    "CompressedImage": "camera",
}
_OPTICAL = "[-1.5708, 0, -1.5708]"


def is_of_interest(topic: str, msgtype: str) -> bool:
    kinds = (*POSES, *SENSORS, "CameraInfo", "TFMessage", "WrenchStamped")
    return "/mr/" not in topic and (
        _short(msgtype) in kinds or topic.endswith("/robot_description")
    )


def _short(msgtype: str) -> str:
    return msgtype.rpartition("/")[2]


def _quoted(text: str) -> str:
    """What a recording says is only ever a value."""
    plain = re.fullmatch(r"[A-Za-z_][\w/]*", text, re.ASCII) and text.lower() not in (
        "true",
        "false",
        "null",
    )
    return text if plain else json.dumps(text)


class FirstScene:
    def __init__(self, sample: BagSample, namespace: str = "") -> None:
        self._sample, self._inside = sample, f"{namespace}/"
        types = {t: _short(kind) for t, kind in sorted(sample.types.items()) if "/mr/" not in t}
        self._types = {
            t: k for t, k in types.items() if t.startswith(self._inside) and TOPIC.fullmatch(t)
        }
        self._frames = FrameTree(Tolerances())
        for topic in ("/tf", "/tf_static"):
            for _, message in (
                sample.messages(topic, 2000) if types.get(topic) == "TFMessage" else ()
            ):
                self._frames.add(message, topic.endswith("static"), 0)
        self._sensors = {
            t: m for t, k in self._types.items() if k in SENSORS and (m := self._first(t))
        }
        arm = FirstArm(sample, self._inside)
        self.arm = arm if arm.root and (arm.controllers or not self._sensors) else None
        if not (self._sensors or self.arm):
            listed = ", ".join(sorted(sample.types)[:20]) or "none"
            raise InputError(
                "No laser, range, cloud or camera topic had a message, and there is no "
                f"robot_description with joint states. Topics: {listed}."
            )
        self._position, self._world, self._base, self._start = self._find_pose()

    def text(self) -> str:
        lines = ["version: 1", "world:"]
        lines += [
            f"  frame: {_quoted(self._world)}   # The frame that virtual things are fixed in."
        ]
        planner = [f"  {line}" for line in self.arm.planner("robot")] if self.arm else []
        return "\n".join([*lines, "entities:", *self._robot(), *planner, *self._obstacle(), ""])

    def _first(self, topic: str) -> Message:
        return next((message for _, message in self._sample.messages(topic, 1)), None)

    def _name(self, topic: str) -> str:
        return topic.removeprefix(self._inside)

    def _find_pose(self) -> tuple[str | None, str, str, Pose]:
        """The keys of ``position``, the world frame, the robot's frame and its first pose."""
        topics = [
            t for kind in POSES for t, k in self._types.items() if k == kind and "goal" not in t
        ]
        for topic in sorted(topics, key=lambda topic: self._name(topic) != "odom"):
            if (message := self._first(topic)) and (pose := checked(pose_of(message))):
                frame, child = (
                    message.header.frame_id.lstrip("/"),
                    getattr(message, "child_frame_id", ""),
                )
                return f"input: {_quoted(self._name(topic))}", frame or "odom", child, pose
        for base in ("base_footprint", "base_link"):
            top, moving = self._frames.odometry(base, "odom")
            if moving:
                return f"frame: {base}", top, base, self._frames.lookup(top, base, 0, strict=False)
        return None, self.arm.root if self.arm else "odom", "", IDENTITY

    def _robot(self) -> Iterator[str]:
        yield "  robot:"
        yield "    reality: real"
        if self.arm:
            yield f"    {self.arm.shape()}"
        else:
            yield "    # Its proxy, which virtual things collide with. Measure your robot for this."
            yield "    shape: {box: [0.5, 0.4, 0.3], pose: {xyz: [0, 0, 0.17]}}"
        if self._position is None:
            yield "    # No odometry, pose or tf was found, so the robot stays at the origin."
        if self._position or self.arm:
            yield "    behaviours:"
        if self._position:
            yield f"      - {{type: position, {self._position}}}"
            yield from self._guard()
        yield from (f"      {line}" for line in (self.arm.behaviours() if self.arm else ()))
        yield "    children:"
        yield from (f"      {line}" for line in (self.arm.children() if self.arm else ()))
        taken = set(RESERVED)
        for topic, message in self._sensors.items():
            yield from self._sensor(topic, message, taken)

    def _guard(self) -> Iterator[str]:
        graph, twists = self._sample.graph or {}, ("Twist", "TwistStamped")
        topics = [
            t
            for t, each in graph.items()
            if any(_short(s.msgtype) in twists for s in each.subscribers)
        ]
        topics = sorted(
            (t for t in topics if t.startswith(self._inside) and "/mr/" not in t), key=len
        )
        name = self._name(topics[0]) if topics else "cmd_vel"
        keys = f"input: mr/{name}, output: {name}, latency: 0.2, deceleration: 0.5"
        guard = f"- {{type: drive_guard, {keys}}}"
        yield "      # Stops the robot at virtual things. Give your base's latency and braking."
        yield f"      {guard}" if topics else f"      # {guard}"

    def _sensor(self, topic: str, message: Message, taken: set[str]) -> Iterator[str]:
        kind, name, frame = SENSORS[self._types[topic]], self._name(topic), message.header.frame_id
        if topic.rpartition("/")[0] in self._sensors and kind == "camera":
            return  # It is the same camera again, through image_transport.
        encoding = getattr(message, "encoding", "") or getattr(message, "format", "")
        if kind == "camera" and (
            encoding.startswith(("16UC1", "32FC1")) or "depth" in topic.lower()
        ):
            kind = "depth"
        entity = next(n for n in (kind, *(f"{kind}_{i}" for i in range(2, 999))) if n not in taken)
        taken.add(entity)
        optical, keys = kind in ("camera", "depth"), f"input: {_quoted(name)}, output: mr/{name}"
        lines = [f"{entity}:"]
        if not (self._base and self._frames.connects(self._base, frame)):
            turn = f", rpy: {_OPTICAL}" if optical else ""
            lines += [
                f"  # tf does not lead to its frame, {json.dumps(frame)}. Measure this mount."
            ]
            lines += [f"  pose: {{xyz: [0, 0, 0.3]{turn}}}"]
        infos = [t for t, k in self._types.items() if k == "CameraInfo"]
        if optical and infos:
            nearest = max(infos, key=lambda info: _shared_length(info, topic))
            keys += f", info: {_quoted(self._name(nearest))}"
        lines += ["  behaviours:", f"    - {{type: {kind}, {keys}}}"]
        if optical and not infos:
            why = "No CameraInfo was found. To use this, name its topic as `info` or give a `lens`."
            lines = [f"# {line}" for line in (why, *lines)]
        yield from (f"      {line}" for line in lines)

    def _obstacle(self) -> Iterator[str]:
        x, y, z = self._start.apply(self._free_spot())
        yield "  barrel:   # Virtual, and in view of where the robot first stood."
        yield "    shape: {cylinder: {radius: 0.2, height: 1.0}}"
        place = ", ".join(f"{round(value, 2) + 0.0:.2f}" for value in (x, y, z + 0.5))  # no -0.00
        yield f"    pose: {{xyz: [{place}]}}"
        yield "    colour: [0.9, 0.4, 0.1]"

    def _free_spot(self) -> tuple[float, float, float]:
        """In the robot's frame: the open spot nearest to straight ahead, by its first laser."""
        scan = next(
            (m for m in self._sensors.values() if hasattr(m, "ranges") and len(m.ranges)), None
        )
        if scan is None:
            return (0.7, 0.4, 0.0) if self.arm else (1.5, 0.0, 0.0)
        try:
            mount = self._frames.lookup(
                self._base, scan.header.frame_id, stamp_of(scan), strict=False
            )
        except Failed:
            mount = IDENTITY
        angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
        room = np.where(scan.ranges >= scan.range_min, np.minimum(scan.ranges, 2.2), 0)
        best = int(np.argmax(room + 0.3 * np.cos(angles + mount.rpy[2])))
        reach = max(float(room[best]) - 0.7, 0.7)
        x, y, _ = mount.apply((reach * math.cos(angles[best]), reach * math.sin(angles[best]), 0))
        return x, y, 0.0


def _shared_length(one: str, other: str) -> int:
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))

"""Poses and events from the messages of a bag."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mr_sim.analysis.readers.frames import RecordedTf
from mr_sim.analysis.runs import Event
from mr_sim_bridge.bags import BagReader, Channel
from mr_sim_bridge.codec import decode
from mr_sim_core.geometry.geodesy import has_fix
from mr_sim_core.tables.trajectory import Trajectory, check_count, norms

ODOMETRY, FIX, PLAN = "nav_msgs/msg/Odometry", "sensor_msgs/msg/NavSatFix", "nav_msgs/msg/Path"
TF = "tf2_msgs/msg/TFMessage"
_UNTURNED = (0.0, 0.0, 0.0, 0.0)
_OUTCOMES = ("full", "partial", "failed")


def _numbers(p: Any, q: Any) -> tuple[float, ...]:
    return p.x, p.y, p.z, q.x, q.y, q.z, q.w


def _pose(pose: Any) -> tuple[float, ...]:
    return _numbers(pose.position, pose.orientation)


def _transform(message: Any) -> tuple[float, ...]:
    return _numbers(message.transform.translation, message.transform.rotation)


def _fix(fix: Any) -> tuple[float, ...]:
    return fix.longitude, fix.latitude if has_fix(fix) else math.nan, fix.altitude, *_UNTURNED


POSE_TYPES: dict[str, Callable[[Any], tuple[float, ...]]] = {
    ODOMETRY: lambda message: _pose(message.pose.pose),
    "geometry_msgs/msg/PoseStamped": lambda message: _pose(message.pose),
    "geometry_msgs/msg/PoseWithCovarianceStamped": lambda message: _pose(message.pose.pose),
    "geometry_msgs/msg/Pose": _pose,
    "geometry_msgs/msg/TransformStamped": _transform,
    "geometry_msgs/msg/PointStamped": lambda m: (m.point.x, m.point.y, m.point.z, *_UNTURNED),
    FIX: _fix,
}


def read_topic(bag: BagReader, channel: Channel) -> Trajectory:
    if channel.msgtype == PLAN:
        return _last_plan(bag, channel)
    rows, numbers = array("d"), POSE_TYPES[channel.msgtype]
    check_count(channel.count or 0, bag.path)
    for _, received, message in _decoded(bag, [channel]):
        rows.extend((_stamp(message) or received, *numbers(message)))
    path = _trajectory(rows)
    if channel.msgtype != FIX:
        return path
    has_height = bool(np.isfinite(path.xyz[:, 2]).any())
    if not has_height:
        path.xyz[:, 2] = 0
    return replace(path, quaternions=None, has_height=has_height, geodetic=True)


def read_frames(bag: BagReader, channels: Sequence[Channel]) -> RecordedTf:
    frames, static = RecordedTf(), set()
    rows: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for channel, received, message in _decoded(bag, channels):
        for item in message.transforms:
            child = item.child_frame_id.lstrip("/")
            parent = item.header.frame_id.lstrip("/")
            if frames.parents.setdefault(child, parent) != parent:
                _note(bag, f"The frame {child} has several parents. Only the first is followed.")
                continue
            rows[child].extend((_stamp(item) or received, *_transform(item)))
            if channel.topic.endswith("/tf_static"):
                static.add(child)
    for child, numbers in rows.items():
        path = _trajectory(numbers)
        assert path.quaternions is not None
        assert path.times is not None
        valid = np.isfinite(path.xyz).all(axis=1) & (np.abs(norms(path.quaternions) - 1) < 0.1)
        order = np.argsort(path.times, kind="stable")
        if not valid.all():
            _note(bag, f"Invalid transforms of {child} were left out.")
        if valid.any():
            path = path.take(order[valid[order]])
            frames.poses[child] = replace(path, times=None) if child in static else path
        else:
            del frames.parents[child]
    return frames


def read_events(bag: BagReader, channels: Sequence[Channel], start: float) -> list[Event]:
    """Times count from the receive time ``start``, in seconds."""
    events = []
    for _, received, message in _decoded(bag, channels):
        for status in message.status:
            values = {pair.key: pair.value for pair in status.values}
            if values.get("outcome") in _OUTCOMES:
                fields = (values.get(key, "") for key in Event._fields[1:])
                events.append(Event(received - start, *fields))
    return events


def _last_plan(bag: BagReader, channel: Channel) -> Trajectory:
    poses: list[Any] = []
    for _, _, message in _decoded(bag, [channel]):
        poses = message.poses or poses
    path = _trajectory(array("d", [n for p in poses for n in (_stamp(p), *_pose(p.pose))]))
    return path if len({_stamp(pose) for pose in poses}) > 1 else replace(path, times=None)


def _decoded(bag: BagReader, channels: Sequence[Channel]) -> Iterator[tuple[Channel, float, Any]]:
    for channel, time, raw in bag.messages(channels):
        try:
            yield channel, time / 1e9, decode(raw, channel.msgtype)
        except ValueError:
            _note(bag, f"Damaged messages on {channel.topic} were left out.")


def _note(bag: BagReader, sentence: str) -> None:
    if sentence not in bag.notes:
        bag.notes.append(sentence)


def _stamp(message: Any) -> float:
    header = getattr(message, "header", None)
    return header.stamp.sec + header.stamp.nanosec * 1e-9 if header else 0.0


def _trajectory(rows: "array[float]") -> Trajectory:
    table = np.frombuffer(rows).reshape(-1, 8)
    return Trajectory(table[:, 1:4], table[:, 0], table[:, 4:])

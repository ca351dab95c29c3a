"""Carries a robot's recorded streams on: the same topics, frames and rates, with no jump."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace

from mr_sim.twin.recording import Recording, Timing
from mr_sim_core.errors import InputError
from mr_sim_core.frames.tree import alike
from mr_sim_core.geometry.pose import Pose, Velocity
from mr_sim_core.messages import (
    SECOND,
    Message,
    NavSatFix,
    Odometry,
    PoseStamped,
    header,
    pose_message,
    pose_of,
    stamp_of,
    tf_message,
    twist_message,
)
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.entity import Entity

_SAME_PLACE = 0.1  # metres
Key = tuple[str, str]  # a topic and, for tf, the child frame
Make = Callable[[int], Message]
"""Gives the message for a stamp."""


class Stream:
    """Its stamps keep the distance from the bag's clock that the last recorded one had."""

    def __init__(self, timing: Timing, make: Make, now: int, offset: int) -> None:
        self.channel, self.make, self._period = timing.channel, make, timing.period
        self.followers: list[Stream] = []  # sent first, with the same stamp
        self.due = timing.received + (self._period if timing.received <= now else 0)
        self._skew = stamp_of(timing.last) - timing.received if stamp_of(timing.last) else -offset
        if self.due < now:
            self.due += (now - self.due) // self._period * self._period

    def next_stamp(self) -> int:
        stamp, self.due = self.due + self._skew, self.due + self._period
        return stamp


def is_transform(item: Message) -> bool:
    return hasattr(item, "transform")


def pose_in(item: Message) -> Pose:
    """Of a pose message, or of one transform of tf."""
    if not is_transform(item):
        return pose_of(item)
    t, q = item.transform.translation, item.transform.rotation
    return Pose(t.x, t.y, t.z, q.x, q.y, q.z, q.w)


def with_pose(item: Message, stamp: int, pose: Pose, own: Velocity | None = None) -> Message:
    """A message like a recorded one. ``own`` is the velocity along the child frame's axes."""
    frame = item.header.frame_id
    if is_transform(item):
        return tf_message(stamp, frame, item.child_frame_id, pose)
    made = copy.copy(item)
    made.header = header(stamp, frame)
    if isinstance(item, PoseStamped):
        made.pose = pose_message(pose)
    else:
        made.pose = replace(item.pose, pose=pose_message(pose))
    if own and isinstance(item, Odometry):
        made.twist = replace(item.twist, twist=twist_message(own))
    return made


def unchanged(item: Message) -> Make:
    """Repeats a transform or a calibration."""
    if is_transform(item):
        return lambda stamp: with_pose(item, stamp, pose_in(item))
    return lambda stamp: replace(item, header=header(stamp, item.header.frame_id))


def is_current(timing: Timing, now: int) -> bool:
    """Whether it was still being sent at the take-over."""
    period = timing.period
    return bool(period) and abs(now - timing.received) <= 2 * SECOND + 3 * period


def pose_streams(
    robot: Entity, recording: Recording, wiring: Wiring
) -> tuple[list[Key], list[Key]]:
    """Those that say where the robot is, with its source first, and then its other transforms."""
    timings = {key: t for key, t in recording.timings.items() if is_current(t, recording.at)}
    wires = (w for a in robot.behaviours for w in wiring.by_owner[a.key] if w.role == "pose")
    moved = [(wire.topic, "") for wire in wires if (wire.topic, "") in timings]
    if any(isinstance(timings[key].last, NavSatFix) for key in moved):
        raise InputError("A take-over needs odometry, a pose or tf, and not satellite fixes.")
    edges = {child: timing.last for (_, child), timing in timings.items() if child}
    frame = recording.frame or (_frame_at(timings[moved[0]].last, edges) if moved else "")
    above = recording.chain(frame) if frame else []
    carriers = [child for child in above if child in edges]
    # Of the transforms above the robot, the one just below its odometry's frame moves it.
    carrier = ([child for child in carriers if child in recording.moving] or carriers[:1])[-1:]
    own = set(above[: above.index(carrier[0]) + 1] if carrier else above[:1])
    moved += [(wiring.tf, child) for child in carrier]
    for key, timing in timings.items():
        is_odometry = isinstance(timing.last, Odometry) and key not in moved
        if is_odometry and recording.chain(timing.last.child_frame_id)[0] in own:
            moved.append(key)
    if not moved:
        raise InputError(f"No recorded topic or transform places '{robot.path}' at the take-over.")
    carried = [child for child in edges if child in above or own & {*recording.chain(child)}]
    return moved, [(wiring.tf, child) for child in carried if child not in carrier]


def _frame_at(message: Message, edges: dict[str, Message]) -> str:
    """A pose has no name for its own frame, but tf may have one at the same place."""
    gaps = [
        (math.dist(pose_in(item).xyz, pose_in(message).xyz), child)
        for child, item in edges.items()
        if alike(item.header.frame_id, message.header.frame_id)
    ]
    return min(gaps)[1] if gaps and min(gaps)[0] < _SAME_PLACE else ""

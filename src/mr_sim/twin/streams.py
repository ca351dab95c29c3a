"""Carries a robot's recorded streams on: the same topics, frames and rates, with no jump."""

import copy
from collections.abc import Callable
from dataclasses import replace

from mr_sim.twin.recording import Timing
from mr_sim_core.geometry.pose import Pose, Velocity
from mr_sim_core.messages import (
    SECOND,
    Message,
    Odometry,
    PoseStamped,
    header,
    pose_message,
    pose_of,
    stamp_of,
    tf_message,
    twist_message,
)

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

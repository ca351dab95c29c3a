"""Stands in for a robot's drivers from the take-over on: it takes commands, and sends its data."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from mr_sim.twin.base import TwinBase
from mr_sim.twin.recording import Recording
from mr_sim.twin.sensors import TwinSensor
from mr_sim.twin.streams import Stream, is_current, pose_in, unchanged, with_pose
from mr_sim_bridge.bags import Channel
from mr_sim_bridge.offline.bus import Client, Sent
from mr_sim_core.api.view import WorldView
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND, Message, Twist, TwistStamped, nanoseconds, stamp_of
from mr_sim_core.runtime.runtime import Runtime

LEFT = "left_recording"  # the label of the event
_PERIOD = SECOND // 50  # between two poses that the runtime is given, besides those published
_STALE = 2 * SECOND
Send = Callable[[Channel, Message, bool], None]
"""Gives the runtime a message. Unless the flag is set, no client gets it and it is not recorded."""


class TwinDriver(Client):
    """``moved`` and ``held`` are the keys of the recorded streams that it carries on."""

    def __init__(
        self,
        runtime: Runtime,
        recording: Recording,
        robot: str,
        moved: list[tuple[str, str]],
        held: list[tuple[str, str]],
        send: Send,
    ) -> None:
        """The first of the ``moved`` places the robot. The ``held`` never change."""
        self._runtime, self._recording, self._path, self._send = runtime, recording, robot, send
        self._moved, self._held = moved, held
        self.due: float = recording.at
        self.base: TwinBase | None = None
        self.left: int | None = None  # when it left the space that the recording saw
        self._command: Sent | None = None
        self._streams: list[Stream] = []
        self._viewed: WorldView | None = None
        self._fed = 0

    def hear(self, sent: Sent) -> None:
        if not isinstance(sent.message, Twist | TwistStamped):
            kind = sent.message.__msgtype__
            raise InputError(f"The twin takes velocities on {sent.topic}, and not {kind}.")
        self._command = sent
        if self.base:
            self.base.command(sent.message, self._runtime.now)

    def tick(self, now: int) -> None:
        if now < self.due:
            return
        base = self.base or self._begin(now)
        time, pose = base.advance(now)
        if time > self._fed:
            self._fed, item = time, self._source.last
            local = self._anchors[self._moved[0]](pose @ self._tilt)
            self._send(self._source.channel, with_pose(item, time - self._offset, local), False)
            self._check_seen(pose, now)
        for stream in self._streams:
            while stream.due <= now:
                stamp = stream.next_stamp()
                for each in (*stream.followers, stream):
                    self._send(each.channel, each.make(stamp), True)
        self.due = min([now + _PERIOD, *(stream.due for stream in self._streams)])

    @property
    def _view(self) -> WorldView:
        """An edit of the running scene makes a new mirror."""
        runtime = self._runtime
        if self._viewed is None or self._viewed.scene is not runtime.scene:
            owner = runtime.scene[self._path].behaviours[0]
            self._viewed = WorldView(runtime, runtime.mirror, owner)
        return self._viewed

    def _begin(self, now: int) -> TwinBase:
        runtime, recording, view = self._runtime, self._recording, self._view
        robot, self._source = runtime.scene[self._path], recording.timings[self._moved[0]]
        self._offset, stamp = runtime.mirror.offset(robot.clock), view.newest()
        if stamp is None or abs(now - self._offset - stamp) > _STALE or not len(recording.poses):
            raise InputError(
                f"'{self._path}' has no pose in the {_STALE / SECOND:g} s before the take-over. "
                "Take over later."
            )
        try:
            pose = view.pose(stamp, exact=False)
            self._anchors = {key: self._anchor(key) for key in self._moved}
        except Failed as failure:
            raise InputError(f"The robot cannot be placed at the take-over: {failure}.") from None
        pieces = {f"recorded {each.sensor.topic}": each.world.pieces for each in recording.sensed}
        self._replace_surroundings(pieces)
        lag, self._fed = (self._offset - recording.offset) / SECOND, stamp + self._offset
        self.base = TwinBase(robot, recording, pose, self._fed, lag, pieces)
        self._tilt = self.base.start.inverse() @ pose
        makers = {key: partial(self._pose_message, key) for key in self._moved}
        makers |= {key: unchanged(recording.timings[key].last) for key in self._held}  # type: ignore[misc]
        self._streams = [
            Stream(recording.timings[key], make, now, self._offset) for key, make in makers.items()
        ]
        self._streams += self._sensor_streams(pose, now)
        if self._command and self._command.time < now:
            self.base.command(self._command.message, now)
        return self.base

    def _replace_surroundings(self, pieces: Mapping[str, Mapping[str, str]]) -> None:
        for part in self._runtime.message_parts.values():
            if part.attached.kind.builds_surroundings:
                part.switch(False)
        self._runtime.roster.index(self._runtime.wiring)
        self._runtime.mirror.surroundings.replace(pieces)

    def _anchor(self, key: tuple[str, str]) -> Callable[[Pose], Pose]:
        """What a stream says when the robot is at a pose in the world."""
        item, view = self._recording.timings[key].last, self._view
        own, child, inner = view.frame_of(self._path), getattr(item, "child_frame_id", ""), IDENTITY
        if own and child and self._runtime.mirror.frames.connects(own, child):
            inner = self._runtime.mirror.frames.lookup(own, child, stamp_of(item), strict=False)
        then = view.pose(stamp_of(item) or view.now, exact=False)
        origin = pose_in(item) @ (then @ inner).inverse()
        return partial(_placed, origin, inner)

    def _pose_message(self, key: tuple[str, str], stamp: int) -> Message:
        view, anchor = self._view, self._anchors[key]
        pose = view.pose(stamp, exact=False)
        own = view.velocity(stamp).rotated(pose.inverse())
        return with_pose(self._recording.timings[key].last, stamp, anchor(pose), own)

    def _sensor_streams(self, pose: Pose, now: int) -> list[Stream]:
        scene, timings, streams = self._runtime.scene, self._recording.timings, []
        own = scene[self._path].lineage[-1]
        tracked = [e for e in scene.mobile if e.real and e.spec.shape and e.lineage[-1] is not own]
        for sensed in self._recording.sensed:
            timing = timings.get((sensed.sensor.topic, ""))
            if timing is None or not is_current(timing, now):
                raise InputError(f"{sensed.sensor.topic} is silent at the take-over.")
            sensor = TwinSensor(sensed, scene, tracked, pose)
            make = partial(self._sense, sensor, [entity.path for entity in tracked])
            streams.append(Stream(timing, make, now, self._offset))
            if (info := timings.get((sensed.info, ""))) and is_current(info, now):
                streams[-1].followers.append(Stream(info, unchanged(info.last), now, self._offset))
        return streams

    def _sense(self, sensor: TwinSensor, tracked: list[str], stamp: int) -> Message:
        view, bodies = self._view, {}
        when = stamp + nanoseconds(sensor.sensed.sensor.keys.get("time_offset", 0.0))
        for path in tracked:
            with suppress(Failed, InputError):  # It is lost, or an edit has removed it.
                bodies[path] = view.pose(when, path, exact=False)
        return sensor.message(stamp, view.pose(when, exact=False) @ sensor.sensed.mount, bodies)

    def _check_seen(self, pose: Pose, now: int) -> None:
        recording = self._recording
        if self.left is not None or recording.seen.has_seen(pose.x, pose.y):
            return
        if math.sqrt(((recording.poses[:, 1:3] - pose[:2]) ** 2).sum(axis=1).min()) > 0.3:
            self.left = now
            self._runtime.scenario.emit(LEFT)  # type: ignore[union-attr]


def _placed(origin: Pose, inner: Pose, pose: Pose) -> Pose:
    return origin @ pose @ inner

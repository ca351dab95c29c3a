"""Stands in for a robot's drivers from the take-over on: it takes commands, and sends its data."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from mr_sim.mapping.survey import first_of_chain
from mr_sim.twin.base import TwinBase
from mr_sim.twin.imu import TwinImu
from mr_sim.twin.recording import Recording
from mr_sim.twin.sensors import TwinSensor
from mr_sim.twin.streams import Key, Make, Stream, is_current, pose_in, unchanged, with_pose
from mr_sim_bridge.bags import Channel
from mr_sim_bridge.offline.bus import Client, Sent
from mr_sim_core.api.view import WorldView
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND, Message, Twist, TwistStamped, nanoseconds, stamp_of
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.scene.tree import Scene

LEFT = "left_recording"  # the label of the event
_PERIOD = SECOND // 50  # between two poses that the runtime is given, besides those published
_STALE = 2 * SECOND
Send = Callable[[Channel, Message, bool], None]
"""Gives the runtime a message. Unless the flag is set, no client gets it and it is not recorded."""


class OwnStreams(NamedTuple):
    """The keys of the robot's recorded streams that go on, besides those of its range sensors."""

    moved: list[Key]  # They say where it is. The first is the one that places it.
    held: list[Key]  # Its other transforms, which stay as they were.
    imus: list[Key]
    ended: set[str]  # The topics that do not go on.


class TwinDriver(Client):
    def __init__(
        self, runtime: Runtime, recording: Recording, robot: str, own: OwnStreams, send: Send
    ) -> None:
        self._runtime, self._recording, self._path, self._send = runtime, recording, robot, send
        self._own = own
        self.due: float = recording.at
        self.base: TwinBase | None = None
        self.left: int | None = None  # when it left the space that the recording saw
        self._command: Sent | None = None
        self._streams: list[Stream] = []
        self._scene: Scene | None = None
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
        if self._runtime.scene is not self._scene:
            self._enter_scene()
        base = self.base or self._begin(now)
        time, pose = base.advance(now)
        if time > self._fed:
            self._fed, item = time, self._source.last
            local = self._anchors[self._own.moved[0]](pose)
            self._send(self._source.channel, with_pose(item, time - self._offset, local), False)
            self._check_seen(pose, now)
        for stream in self._streams:
            while stream.due <= now:
                stamp = stream.next_stamp()
                for each in (*stream.followers, stream):
                    self._send(each.channel, each.make(stamp), True)
        self.due = min([now + _PERIOD, *(stream.due for stream in self._streams)])

    def _enter_scene(self) -> None:
        """At the take-over and after each edit: the recorded world is the surroundings.

        What has no twin to read is switched off, and no guard waits for it.
        """
        runtime, wiring = self._runtime, self._runtime.wiring
        self._scene, owner = runtime.scene, runtime.scene[self._path].behaviours[0]
        self._view = WorldView(runtime, runtime.mirror, owner)
        builders = [a.key for a in runtime.scene.behaviours if a.kind.builds_surroundings]
        for key in builders:
            runtime.message_parts[key].switch(False)
        runtime.roster.index(wiring)
        runtime.mirror.surroundings.stop_real_bodies = True
        runtime.mirror.surroundings.replace({key: {} for key in builders} | self._recording.pieces)
        read = (wire for wire in wiring.inputs if wire.role == "stimulus")
        starved = (w for w in read if first_of_chain(w, wiring).topic in self._own.ended)
        runtime.freshness.excused = {*builders, *(wire.owner.key for wire in starved)}

    def _begin(self, now: int) -> TwinBase:
        runtime, recording, view, own = self._runtime, self._recording, self._view, self._own
        robot, self._source = runtime.scene[self._path], recording.timings[own.moved[0]]
        self._offset, stamp = runtime.mirror.offset(robot.clock), view.newest()
        if stamp is None or abs(now - self._offset - stamp) > _STALE or not len(recording.poses):
            raise InputError(
                f"'{self._path}' has no pose in the {_STALE / SECOND:g} s before the take-over. "
                "Take over at another time."
            )
        makers: dict[Key, Make] = {key: partial(self._pose_message, key) for key in own.moved}
        makers |= {key: unchanged(recording.timings[key].last) for key in own.held}
        try:
            self._anchors = {key: self._anchor(key) for key in own.moved}
            makers |= {key: partial(self._imu_message, self._imu(key)) for key in own.imus}
            self.base = TwinBase(view, robot, recording, stamp, self._offset)
        except Failed as failure:
            raise InputError(f"The robot cannot be placed at the take-over: {failure}.") from None
        self._streams = [
            Stream(recording.timings[key], make, now, self._offset) for key, make in makers.items()
        ]
        self._streams += self._sensor_streams(view.pose(stamp, exact=False), now)
        self._fed = stamp + self._offset
        if self._command:
            self.base.command(self._command.message, now)
        return self.base

    def _mount(self, frame: str, stamp: int) -> Pose:
        """Of a frame on the robot. Without tf it is taken to be the robot's own."""
        own, frames = self._view.frame_of(self._path), self._runtime.mirror.frames
        known = own and frame and frames.connects(own, frame)
        return frames.lookup(own or "", frame, stamp, strict=False) if known else IDENTITY

    def _imu(self, key: Key) -> TwinImu:
        timing, seed = self._recording.timings[key], self._runtime.scene.world.seed
        stamp = stamp_of(timing.last) or self._view.now
        mount, then = (
            self._mount(timing.last.header.frame_id, stamp),
            self._view.pose(stamp, exact=False),
        )
        return TwinImu(
            list(timing.recent), mount, then, np.random.default_rng([seed, *key[0].encode()])
        )

    def _imu_message(self, imu: TwinImu, stamp: int) -> Message:
        return imu.message(stamp, self._view.pose(stamp, exact=False), self._view.velocity(stamp))

    def _anchor(self, key: Key) -> Callable[[Pose], Pose]:
        """What a stream says when the robot is at a pose in the world."""
        item, view = self._recording.timings[key].last, self._view
        inner = self._mount(getattr(item, "child_frame_id", ""), stamp_of(item))
        then = view.pose(stamp_of(item) or view.now, exact=False)
        origin = pose_in(item) @ (then @ inner).inverse()
        return partial(_placed, origin, inner)

    def _pose_message(self, key: Key, stamp: int) -> Message:
        view, anchor = self._view, self._anchors[key]
        pose = view.pose(stamp, exact=False)
        own = view.velocity(stamp).rotated(pose.inverse())
        return with_pose(self._recording.timings[key].last, stamp, anchor(pose), own)

    def _sensor_streams(self, pose: Pose, now: int) -> list[Stream]:
        scene, timings, streams = self._runtime.scene, self._recording.timings, []
        own = scene[self._path].lineage[-1]
        tracked = [e for e in scene.mobile if e.real and e.solids and e.lineage[-1] is not own]
        for sensed in self._recording.sensed:
            timing = timings.get((sensed.sensor.topic, ""))
            if timing is None or not timing.period:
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

"""Reads the part of a bag round a take-over, and keeps all that a twin is made from."""

import json
import math
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mr_sim.mapping.counts import CellCounts
from mr_sim.mapping.survey import Sensor, Survey, real_part, real_sensors
from mr_sim.twin.recorded_world import RecordedWorld, View, build_world
from mr_sim.twin.response import Response, fit_response
from mr_sim_bridge.bags import BagReader, Channel
from mr_sim_bridge.codec import Raw, decode
from mr_sim_core.api.view import WorldView
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Floats, Pose
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import (
    SECOND,
    Imu,
    Message,
    Odometry,
    TFMessage,
    nanoseconds,
    type_name,
    velocity_of,
)
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import Scene
from mr_sim_entities.sensors.surroundings.jumps import Jumps
from mr_sim_entities.sensors.surroundings.returns import OPEN, Placed, returns_of

SPAN = 120.0  # seconds before and after the take-over that are read
_TIMED = 20 * SECOND  # either side of it, over which rates are measured
_SAMPLES, _SAMPLE_BYTES = 40, 64 * 2**20  # of one sensor's messages, for ``match``
_IMU_SAMPLES = 1000
_FINER = {"resolution": 0.03}  # for a scan, since this is built only once
_SEEN_CELL = 0.2  # metres
_CACHE: dict[str, "Recording"] = {}  # The runs of a batch differ only in what is virtual.
_MOST_CACHED = 2


@dataclass
class Timing:
    """Of one topic, or one transform of tf, up to the take-over."""

    channel: Channel
    last: Message = None
    received: int = 0
    times: list[int] = field(default_factory=list)
    recent: deque[Message] = field(default_factory=deque)  # of an IMU

    @property
    def period(self) -> int:
        """The mean, in nanoseconds, without long pauses. It is 0 for a single message."""
        gaps = np.diff(self.times)
        usual = gaps[gaps <= 5 * np.quantile(gaps, 0.75)] if len(gaps) else gaps
        return max(round(usual.mean()), SECOND // 2000) if len(usual) else 0


class Sensed(NamedTuple):
    sensor: Sensor
    world: RecordedWorld
    mount: Pose  # on the robot
    samples: list[Placed]
    info: str  # the topic of its CameraInfo, if it has one


class Recording:
    """Seconds are after the take-over, by the bag's clock."""

    def __init__(self, survey: Survey, robot: str, at: int, orders: str) -> None:
        """``orders`` is the topic of the recorded commands, if there is one."""
        runtime = survey.runtime
        self.at, self._survey, self._orders = at, survey, orders
        self._robot = runtime.scene[robot]
        self._view = WorldView(runtime, runtime.mirror, self._robot.behaviours[0])
        self.timings: dict[tuple[str, str], Timing] = {}  # by topic and, for tf, the child frame
        self.offset = 0  # of the robot's clock, at the take-over
        self.sensed: list[Sensed] = []
        self.notes: list[str] = []
        self._commands: list[tuple[float, ...]] = []
        self._poses: list[tuple[float, ...]] = []
        self._views: dict[str, list[View]] = defaultdict(list)
        self._samples: dict[str, list[Placed]] = defaultdict(list)
        self._mounts: dict[str, Pose] = {}
        self._taken: dict[str, float] = {}
        self._jumps = Jumps(runtime.scene.world.max_jump)
        self._between = [-math.inf, math.inf]  # the jumps before and after the take-over

    def read(self, reader: BagReader, sensors: list[Sensor]) -> None:
        survey, wiring = self._survey, self._survey.runtime.wiring
        infos = {
            topic: wire.topic
            for topic, part in survey.parts.items()
            for wire in wiring.by_owner[part.attached.key]
            if wire.port == "info"
        }
        topics = {wiring.tf, self._orders, *survey.runtime.locators, *infos.values()}
        kinds = type_name(Odometry), type_name(Imu)
        others = [c for c in reader.channels if c.topic in topics or c.msgtype in kinds]
        self._flat = {sensor.topic for sensor in sensors if sensor.kind == "scan"}
        self._params = {sensor.topic: sensor.params for sensor in sensors}
        for _ in survey.run(self._take, self._is_due, others, self._note):
            pass
        first, last = self._between
        self.commands: Floats = np.array(self._commands).reshape(-1, 5)  # time, x, y, z and turn
        poses = np.array(self._poses).reshape(-1, 4)
        self.poses: Floats = poses[(poses[:, 0] >= first) & (poses[:, 0] < last)]
        self.seen = CellCounts(_SEEN_CELL)
        for sensor in sensors:
            self._build(sensor, infos.get(sensor.topic, "") if sensor.kind == "depth" else "")
        near = self.poses[np.abs(self.poses[:, 0]) < SPAN / 2]
        self.response: Response | None = fit_response(self.commands[:, [0, 1, 4]], near)
        for time in filter(math.isfinite, self._between):
            side = "before" if time <= 0 else "after"
            self.notes.append(
                f"the pose jumps {abs(time):.1f} s {side} the take-over, so nothing {side} that "
                "is in the twin's world"
            )
        self._note_frames()
        del self._survey, self._view, self._views, self._samples, self._jumps

    @property
    def pieces(self) -> dict[str, Mapping[str, str]]:
        return {f"recorded {each.sensor.topic}": each.world.pieces for each in self.sensed}

    def chain(self, frame: str) -> list[str]:
        """A frame of tf, and all above it."""
        return self._frames.chain(frame)

    def _note_frames(self) -> None:
        mirror = self._survey.runtime.mirror
        self._frames, child = mirror.frames, mirror.sources[self._robot.index].child
        self.frame = self.chain(child)[0] if child else ""  # tf's name for the robot
        # The frames from the robot's up to its odometry's that are not static.
        self.moving = (
            set(self._frames.odometry(child, mirror.scene.world.frame)[1]) if child else set()
        )

    def _build(self, sensor: Sensor, info: str) -> None:
        first, last = self._between
        views = [view for view in self._views[sensor.topic] if first <= view.time < last]
        if not views:
            why = "; ".join(self._survey.losses()) or f"it has none within {SPAN:g} s"
            raise InputError(
                f"No message of {sensor.topic} near the take-over could be placed: {why}."
            )
        world = build_world(views, self._params[sensor.topic])
        mount, samples = self._mounts[sensor.topic], self._samples[sensor.topic]
        self.sensed.append(Sensed(sensor, world, mount, samples, info))
        for _, (origin, ends, kinds, _) in views:
            step = -(-len(ends) // 200) or 1
            rays, silent = ends[::step, :2].astype(float), kinds[::step] == OPEN
            lengths = np.linalg.norm(rays, axis=1)
            # A beam without a return has seen only as far as the others return from.
            reach = np.quantile(lengths[~silent], 0.9) if not silent.all() else 0.0
            rays[silent] *= np.minimum(reach / lengths[silent], 1)[:, None]
            self.seen.add(origin[:2], origin[:2] + rays)

    def _is_due(self, topic: str, time: int) -> bool:
        """Views are dense near the take-over, and sparse far from it."""
        now, flat = (time - self.at) / SECOND, topic in self._flat
        gap = np.clip(abs(now) / 200, 0.07, 1) if flat else np.clip(abs(now) / 30, 0.15, 2)
        if due := not 0 <= now - self._taken.get(topic, -math.inf) < gap:
            self._taken[topic] = now
        return due

    def _take(self, topic: str, placed: Placed) -> None:
        now, views, samples = self._seconds(placed.stamp), self._views[topic], self._samples[topic]
        views.append(View(now, returns_of(placed, self._params[topic], len(views))))
        if now <= 0 or topic not in self._mounts:
            robot = self._view.pose(placed.stamp, exact=False)
            self._mounts[topic] = robot.inverse() @ placed.pose
        size = len(getattr(placed.message, "data", b"")) + 1
        most = min(_SAMPLES, max(_SAMPLE_BYTES // size, 3))
        if now <= 0 or len(samples) < most:
            samples[:] = [*samples[1 - most :], placed]

    def _note(self, channel: Channel, time: int, raw: Raw) -> None:
        topic, near = channel.topic, abs(time - self.at) < _TIMED
        if time <= self.at:
            self.offset = self._survey.runtime.mirror.offset(self._robot.clock)
        self._note_pose(time)
        if not (near or topic == self._orders):
            return
        try:
            message = decode(bytes(raw), channel.msgtype)
        except ValueError:
            return  # The replay counts these.
        if topic == self._orders:
            linear, angular = velocity_of(message)
            if all(map(math.isfinite, linear + angular)):
                self._commands.append(((time - self.at) / SECOND, *linear, angular[2]))
            return
        is_tf = isinstance(message, TFMessage)
        for item in message.transforms if is_tf else [message]:
            key = topic, item.child_frame_id.lstrip("/") if is_tf else ""
            if (timing := self.timings.get(key)) is None:
                recent = deque[Message](maxlen=_IMU_SAMPLES * isinstance(item, Imu))
                timing = self.timings[key] = Timing(channel, recent=recent)
            timing.times.append(time)
            if time <= self.at or timing.last is None:
                timing.last, timing.received = item, time
                timing.recent.append(item)

    def _note_pose(self, time: int) -> None:
        """Takes the robot's own poses, and not what is interpolated between them."""
        mirror, view = self._survey.runtime.mirror, self._view
        tracks = mirror.sources[self._robot.index].tracks
        stamps = max((track.stamps for track in tracks), key=len, default=[])
        until = bisect_right(stamps, view.now)
        if not until:
            return
        stamp = stamps[until - 1]
        now = self._seconds(stamp)
        if self._poses and 0 <= now - self._poses[-1][0] < 0.02:
            return
        try:
            pose = view.pose(stamp)
        except Failed:
            return
        if self._jumps.at(stamp, pose):
            side = now > 0
            self._between[side] = (min if side else max)(self._between[side], now)
        self._poses.append((now, pose.x, pose.y, pose.rpy[2]))

    def _seconds(self, stamp: int) -> float:
        return (stamp + self._survey.runtime.mirror.offset(self._robot.clock) - self.at) / SECOND


def recording_of(
    scene: Scene, reader: BagReader, names: Names, robot: str, seconds: float, orders: str
) -> Recording:
    """The last few are kept, by all that they depend on."""
    every = real_sensors(scene, names, reader)
    carried = {part.path for part in scene[robot].subtree()}
    sensors = [each for each in every if each.kind != "colour" and each.path in carried]
    sensors = [s._replace(keys=_FINER | s.keys) if s.kind == "scan" else s for s in sensors]
    data = real_part(scene, sensors, [key for each in every for key in each.readers])
    files = [*sorted(scene.sources.files), reader.path, *sorted(Path(reader.path).glob("*"))]
    changes = [(str(file), file.stat().st_mtime_ns) for file in map(Path, files) if file.exists()]
    given: list[Any] = [data, scene.document.folder, changes, vars(names), robot, seconds, orders]
    if (key := json.dumps(given, default=str)) not in _CACHE:
        start = max(seconds - SPAN, 0.0)
        survey = Survey(scene, data, sensors, reader, names, start, seconds + SPAN - start)
        recording = Recording(survey, robot, reader.start + nanoseconds(seconds), orders)
        recording.read(reader, sensors)
        for old in list(_CACHE)[: 1 - _MOST_CACHED]:
            del _CACHE[old]
        _CACHE[key] = recording
    return _CACHE[key]

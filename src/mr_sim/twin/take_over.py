"""A replay in which, from some time on, a twin takes the place of the recorded robot."""

import heapq
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from mr_sim.twin.base import scene_drive
from mr_sim.twin.driver import OwnStreams, TwinDriver
from mr_sim.twin.recording import Sensed, recording_of
from mr_sim.twin.streams import is_current, pose_streams
from mr_sim_bridge.bags import BagReader, Channel
from mr_sim_bridge.codec import Raw, encode
from mr_sim_bridge.offline.bus import Client
from mr_sim_bridge.offline.replay import Original, Replay
from mr_sim_bridge.summary import Summary, TwinReport
from mr_sim_core.errors import InputError
from mr_sim_core.expect.judge import Judge
from mr_sim_core.messages import (
    SECOND,
    Message,
    TFMessage,
    Twist,
    TwistStamped,
    nanoseconds,
    type_name,
)
from mr_sim_core.names import Names
from mr_sim_core.runtime.wiring import command_input
from mr_sim_core.scene.entity import SURROUNDINGS, Entity
from mr_sim_core.scene.tree import Scene

LONGEST = 1e5  # seconds
_VELOCITIES = {type_name(Twist), type_name(TwistStamped)}
_CLOCK = Channel("", "")  # of the records that only move time on
_CLOCK_PERIOD = SECOND // 10
_DOUBTFUL = 0.1, 0.7  # an error in metres above which, and a coverage below which, it warns


def with_surroundings(scene: Scene) -> Scene:
    """The scene with an entity for the recorded world."""
    data = scene.document.data
    if SURROUNDINGS not in scene:
        entities = (data.get("entities") or {}) | {SURROUNDINGS: {"reality": "real"}}
        return Scene(replace(scene.document, data=data | {"entities": entities}), scene)
    if not (scene.surroundings and scene.surroundings.real) or scene[SURROUNDINGS].spec.pose:
        text = (
            "in a take-over this is the recorded world: real, with no shape or pose. Rename yours"
        )
        raise scene.document.error(("entities", SURROUNDINGS), text)
    return scene


class TakeOver(Replay):
    """The scene runs on as it was. Its source of messages changes at ``seconds`` of the bag."""

    looks_ahead, mode = False, "take-over"

    def __init__(
        self,
        scene: Scene,
        reader: BagReader,
        names: Names,
        start: float,
        duration: float | None,
        judge: Judge | None,
        seconds: float,
        *,
        controllers: Mapping[str, Any],
        programs: Client | None,
    ) -> None:
        """The scene must be ``with_surroundings``."""
        _check_times(seconds, start, duration, (reader.end - reader.start) / SECOND)
        robot = robot_of(scene)
        super().__init__(
            scene, reader, names, start, duration, judge, controllers=controllers, programs=programs
        )
        if duration is not None:
            self.last = self.first + nanoseconds(duration)
        self._stop = self.last
        self._channels = {(channel.topic, channel.msgtype): channel for channel in reader.channels}
        orders, recorded = self._command_topics(robot)
        self._recording = recording = recording_of(
            scene, reader, names, robot.path, seconds, recorded
        )
        moved, held = pose_streams(robot, recording, self._wiring)
        self._own = {child for _, child in (*moved, *held)}
        others = (
            w for w in self._wiring.inputs if w.owner.entity.lineage[-1] is not robot.lineage[-1]
        )
        twinned = {topic for topic, _ in moved}
        twinned |= {topic for each in recording.sensed for topic in (each.sensor.topic, each.info)}
        self._going_on = {wire.topic for wire in others} - twinned
        imus = [
            key
            for key, timing in recording.timings.items()
            if timing.recent and is_current(timing, recording.at) and key[0] not in self._going_on
        ]
        twinned |= {self._wiring.tf, *(topic for topic, _ in imus)}
        self._ended = {channel.topic for channel in reader.channels if not channel.latched}
        self._ended -= twinned | self._going_on | self.superseded | {recorded}
        own = OwnStreams(moved, held, imus, self._ended)
        self._driver = TwinDriver(self._runtime, recording, robot.path, own, self._send)
        self._bus.clients.insert(0, self._driver)
        self._bus.listeners.setdefault(orders, []).append(self._driver.hear)
        self._chained = True

    def summary(self) -> Summary:
        summary, recording, driver = super().summary(), self._recording, self._driver
        if driver.base is None:
            return summary
        notes = [
            f"the clients took over at {(recording.at - self.first) / SECOND:.2f} s",
            driver.base.description,
            *(_trust(each) for each in recording.sensed),
            *recording.notes,
        ]
        if not recording.sensed:
            notes.append(
                "the robot has no real laser, lidar or depth camera, so its world is empty"
            )
        if self._ended:
            notes.append(
                f"these topics have no twin, and end there: {', '.join(sorted(self._ended))}"
            )
        left = None if driver.left is None else (driver.left - self.first) / SECOND
        if left is None:
            notes.append("the robot stayed in the space that the recording saw")
        else:
            notes.append(f"the robot left the space that the recording saw at {left:.2f} s")
        worlds = {each.sensor.topic: each.world for each in recording.sensed}
        errors = {topic: world.error for topic, world in worlds.items()}
        coverage = {topic: world.coverage for topic, world in worlds.items()}
        report = TwinReport(errors, coverage, recording.response is not None, left)
        return replace(summary, notes=[*summary.notes, *notes], twin=report)

    def _command_topics(self, robot: Entity) -> tuple[str, str]:
        """The topic that the twin obeys, and the recorded one that the real robot did, if any."""
        names, guard = self._wiring.names, command_input(robot)
        wires = self._wiring.by_owner[guard.owner.key] if guard else []
        known = [wire.topic for wire in wires if wire.guards]
        found = sorted({c.topic for c in self._reader.channels if c.msgtype in _VELOCITIES})
        if not guard:
            known = [names.topic(topic) for topic in ("cmd_vel", "mr/cmd_vel")] + found
            if own := scene_drive(robot).get("input"):
                known.insert(1, names.topic(own, robot.path))
        orders = next((topic for topic in known if topic in self._written), known[0])
        if orders not in self._written and not self.clients.failure:
            wanted = names.topic(guard.topic, robot.path) if guard else orders
            sent = ", ".join(sorted(self.clients.writes))
            raise InputError(
                f"A take-over needs a client that sends velocities on {wanted}. "
                + (f"The clients publish {sent}." if sent else "Give the scene 'clients'.")
            )
        likely = (orders, names.topic("cmd_vel"), *(found if len(found) == 1 else ()))
        return orders, next((topic for topic in likely if topic in found), "")

    def _play(self, copied: list[Channel], on_original: Original) -> Iterator[int]:
        self._keep = on_original
        return super()._play(copied, on_original)

    def _records(self, channels: set[Channel]) -> Iterator[tuple[Channel, int, Raw]]:
        times = (*range(self._recording.at, self.last, _CLOCK_PERIOD), self.last)
        clock = ((_CLOCK, time, b"") for time in times)
        recorded = self._without_robot(super()._records(channels))
        return heapq.merge(recorded, clock, key=lambda record: record[1])

    def _without_robot(
        self, records: Iterator[tuple[Channel, int, Raw]]
    ) -> Iterator[tuple[Channel, int, Raw]]:
        """After the take-over, only what other real things sent goes on."""
        for channel, time, raw in records:
            if (
                time <= self._recording.at
                or channel.topic in self._going_on
                or channel in self._static
            ):
                yield channel, time, raw
            elif channel in self._frames and (message := self._decode(channel, raw)):
                others = [
                    t for t in message.transforms if t.child_frame_id.lstrip("/") not in self._own
                ]
                if others:
                    yield channel, time, encode(TFMessage(others))

    def _send(self, channel: Channel, message: Message, published: bool) -> None:
        runtime, now = self._runtime, self._runtime.now
        channel = self._channels[channel.topic, channel.msgtype]  # It may be an earlier reader's.
        if channel in self._frames:
            runtime.add_frames(message, False, now, now)
        runtime.locate(channel.topic, message, now, now)
        if published:
            self._deliver(channel, now, encode(message), message, self._keep)


def robot_of(scene: Scene) -> Entity:
    """The real robot that the clients drive: the only one, or the only one with a guard."""
    robots = [e for e in scene.mobile if e.real and e.followed and e.is_robot and e.assembly is e]
    busy = [e for e in robots if sum(len(part.behaviours) for part in e.subtree()) > 1]
    chosen = [e for e in robots if command_input(e)] or busy or robots
    if len(chosen) != 1:
        found = ", ".join(entity.path for entity in chosen) or "none"
        text = f"a take-over needs one real robot with a 'position', and the scene has {found}"
        raise scene.document.error(("entities",), text)
    return chosen[0]


def _check_times(seconds: float, start: float, duration: float | None, length: float) -> None:
    if not 0 < seconds <= length or (seconds == length and duration is None):
        raise InputError(
            f"--take-over is {seconds:g} s, but the bag goes from 0 to {length:.1f} s."
        )
    if seconds <= start:
        raise InputError("--take-over counts from the bag's start, so it must be after --start.")
    if duration is not None and duration > LONGEST:
        raise InputError(f"With --take-over, --duration is at most {LONGEST:g} s.")
    if duration is not None and 0 < duration <= seconds - start:
        raise InputError(
            f"The replay would end at {start + duration:g} s, before the take-over. "
            "--duration counts from the start."
        )


def _trust(sensed: Sensed) -> str:
    world, topic = sensed.world, sensed.sensor.topic
    if math.isnan(world.error):
        text = f"the twin's {topic} is unchecked: too few real returns could be held out"
    else:
        text = (
            f"the twin's {topic} is a median {world.error * 100:.1f} cm from real returns that "
            f"were held out, and has {world.coverage:.0%} of them"
        )
        if world.error > _DOUBTFUL[0] or world.coverage < _DOUBTFUL[1]:
            text += ", so do not trust it: check the sensor's pose and 'time_offset'"
    return text + "; its world reached 'max_cells', and lacks what is farthest" * world.full

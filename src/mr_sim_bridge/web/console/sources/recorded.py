"""A recorded run. Scans and pictures stay on disk, and are read for the time that is shown."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from mr_sim_bridge.bags import BagReader, BagWriter
from mr_sim_bridge.web.console.devices import Device
from mr_sim_bridge.web.console.moment import Entry, Moment, Reading, WorldSource
from mr_sim_bridge.web.console.sources.marks import failures, marks_in
from mr_sim_bridge.web.console.sources.profiles import Profile, profile_of
from mr_sim_bridge.web.console.sources.reports import SHOWN, OutcomeLog
from mr_sim_bridge.web.console.sources.survey import RecordingScan, decoded
from mr_sim_bridge.web.console.sources.timeline import TimelineEntry
from mr_sim_bridge.web.console.sources.world_mirror import travellers
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import IDENTITY, Floats
from mr_sim_core.messages import SECOND, Message, nanoseconds, stamp_of
from mr_sim_core.names import Names
from mr_sim_core.runtime.message_part import time_offset
from mr_sim_core.runtime.wiring import Wire
from mr_sim_core.scene.tree import Scene

_LOOKS_BACK = (SECOND // 8, SECOND // 2, 3 * SECOND)  # ever further, for a topic's last message

Follow = Callable[[Iterator[int], int, int], None]
"""Runs through the times of a pass, given its first and last."""


class RecordedSource(WorldSource):
    """The recording is only read."""

    def __init__(
        self,
        bag: Path,
        scene: Scene,
        names: Names,
        follow: Follow = lambda times, first, last: deque(times, 0).clear(),
    ) -> None:
        with ExitStack() as stack:
            reader = stack.enter_context(BagReader(bag))
            if not reader.end:
                raise InputError(f"{bag} holds no messages.")
            self._readers, survey = [reader], RecordingScan(reader, scene, names)
            if survey.placed:
                follow(survey.read(), reader.start, reader.end)
            else:
                made = Path(stack.enter_context(TemporaryDirectory(prefix="mr_sim_")), "outputs")
                with BagWriter(made) as writer:
                    follow(survey.replay(writer), reader.start, reader.end)
                self._readers.append(stack.enter_context(BagReader(made)))
            self._stack = stack.pop_all()
        self.title, self.notes = bag.resolve().name, [*reader.notes, *survey.notes[:10]]
        self._start, self.length = reader.start, (reader.end - reader.start) / SECOND
        self._timeline, self._lenses = survey.timeline, survey.lenses
        self._entries = sorted(survey.log.entries, key=lambda entry: entry.time)
        self._log, self._logged = OutcomeLog(), 0
        self._last: dict[str, tuple[int, Reading]] = {}  # by device, with its receive time
        self.position = 0.0  # the second that ``moment`` gives
        self._shown: tuple[object, Moment] | None = None
        self._profiles: dict[str, Profile] = {}
        started = (self._timeline.times[0] - self._start) / SECOND
        marks = [*survey.marks, *marks_in(self._entries), *failures(bag, started, self.length)]
        self.marks = sorted(marks)

    def moment(self, *, returns: bool, pictures: bool) -> Moment:
        asked = self.position, returns, pictures
        if self._shown and self._shown[0] == asked:
            return self._shown[1]
        time = self._start + nanoseconds(self.position)
        sample = self._timeline.at(time)
        scene, devices, _ = sample.cast
        moment = Moment(scene, devices, sample.where(), self.position, "recorded", sample.ghosts)
        moment.mounts, moment.lenses, moment.health = sample.mounts, self._lenses, sample.health
        wanted = [device for device in devices if (pictures if device.camera else returns)]
        moment.readings = {d.key: r for d in wanted if (r := self._reading(d, sample, time))}
        moment.trails, moment.surroundings = self._timeline.trails(time), sample.surroundings
        moment.standing, moment.log = self._reports()
        self._shown = asked, moment
        return moment

    def subjects(self) -> list[str]:
        """What moves in the recording, with robots first."""
        scenes = {id(sample.cast): sample.cast.scene for sample in self._timeline.samples}
        moving = {e.path: e for scene in scenes.values() for e in travellers(scene)}
        return sorted(
            moving, key=lambda p: (moving[p].spec.label == "person", not moving[p].is_robot)
        )

    def profile(self, path: str) -> Profile:
        """It takes a while the first time. Any thread may call it."""
        if path not in self._profiles:
            edits = [mark.time for mark in self.marks if mark.kind == "Edit"]
            self._profiles[path] = profile_of(self._timeline, path, self._start, edits)
        return self._profiles[path]

    def ways(self) -> dict[str, Floats]:
        """The whole path of each entity that moves."""
        return self._timeline.trails(self._timeline.times[-1])

    def close(self) -> None:
        self._stack.close()

    def _reports(self) -> tuple[list[Entry], list[Entry]]:
        count = bisect_right(self._entries, self.position, key=lambda entry: entry.time)
        if count < self._logged:
            self._log, self._logged = OutcomeLog(), 0
        for entry in self._entries[self._logged : count]:
            self._log.add(entry)
        self._logged = count
        return [*self._log.standing.values()], self._entries[max(count - SHOWN, 0) : count]

    def _reading(self, device: Device, sample: TimelineEntry, time: int) -> Reading | None:
        received, message = self._before(device.output, time)
        if message is None:
            return None
        if device.key in self._last and self._last[device.key][0] == received:
            return self._last[device.key][1]
        original = None
        if device.original:
            original = self._before(device.original, received, stamp_of(message))[1]
        when = stamp_of(message) + time_offset(device.owner) + sample.offsets[device.key]
        when = when if abs(when - received) < SECOND else received
        pose = self._timeline.pose(device.owner.entity.path, when)
        mount = sample.mounts.get(device.key, None if device.by_tf else IDENTITY)
        if not device.camera and (pose is None or mount is None):
            return None
        reading = Reading(message, original, (pose or IDENTITY) @ (mount or IDENTITY))
        self._last[device.key] = received, reading
        return reading

    def _before(self, wire: Wire, time: int, stamp: int | None = None) -> tuple[int, Message]:
        """A wire's last message by a time or, given a stamp, the one nearby that has it."""
        for reader in self._readers:
            found = [
                c for c in reader.channels if c.topic == wire.topic and c.msgtype in wire.types
            ]
            for span in _LOOKS_BACK if found else ():
                stop = time + (1 if stamp is None else span)
                for channel, received, raw in reversed(
                    [*reader.messages(found, time - span, stop)]
                ):
                    message = decoded(channel, raw)
                    if message is not None and stamp in (None, stamp_of(message)):
                        return received, message
        return 0, None

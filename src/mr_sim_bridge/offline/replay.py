"""Runs a recording through a scene, as a stream, looking ahead for poses."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from mr_sim_bridge.bags import BagReader, Channel
from mr_sim_bridge.codec import Raw, decode
from mr_sim_bridge.offline.bus import Bus, Client, OfflineHost, Sent
from mr_sim_bridge.offline.clients import Clients
from mr_sim_bridge.summary import Summary, summarise_offline
from mr_sim_core.errors import InputError, choices
from mr_sim_core.expect.judge import Judge
from mr_sim_core.frames.clocks import SAME_CLOCK
from mr_sim_core.frames.track import REWIND
from mr_sim_core.messages import SECOND, Message, TFMessage, nanoseconds, stamp_of, type_name
from mr_sim_core.names import Names
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.left_out import announce_imports
from mr_sim_core.scene.tree import Scene
from mr_sim_core.scene.unused import Mode, unused_keys
from mr_sim_core.scene.yaml_text import Place

_MOST_HELD = 512 * 2**20  # bytes of messages that wait while poses are read ahead
_LONGEST_SILENCE = 600 * SECOND  # a longer gap in a bag is leapt over
_TF = type_name(TFMessage)

Original = Callable[[Channel, int, Raw], None]
_Held = tuple[Channel, int, Raw, Message]


class Replay:
    """Poses go to the runtime as they are read, and all else a couple of seconds later."""

    looks_ahead = True  # whether no pose is ever extrapolated
    mode: Mode = "replay"

    def __init__(
        self,
        scene: Scene,
        reader: BagReader,
        names: Names,
        start: float = 0.0,
        duration: float | None = None,
        judge: Judge | None = None,
        *,
        controllers: Mapping[str, Any] | None = None,
        programs: Client | None = None,
        strict: bool = True,
    ) -> None:
        """Unless ``strict``, an input that the bag lacks is silent rather than refused."""
        length = (reader.end - reader.start) / SECOND
        if not 0 <= start <= length:
            raise InputError(f"--start is {start:g} s, but the bag is {length:.1f} s long.")
        if duration is not None and not duration > 0:
            raise InputError(f"--duration must be positive, not {duration:g}.")
        self._reader, self._ahead = reader, nanoseconds(scene.world.max_gap) + SECOND
        self.first = reader.start + nanoseconds(start)
        self.last = min(reader.end, self.first + nanoseconds(min(duration or 1e9, 1e9)))
        # A damaged bag may hold messages after the end that it states.
        self._stop = self.last if duration is not None else 2**62
        self._statics: list[tuple[Channel, int, Raw]] = []
        self.on_output: Callable[[Sent], None] = lambda sent: None
        self._bus = Bus(lambda sent: self.on_output(sent), lambda topic: True)
        self.host = OfflineHost(
            scene, names, self._bus, start=self.first, looks_ahead=self.looks_ahead, judge=judge
        )
        self._runtime, self._wiring = self.host.runtime, self.host.runtime.wiring
        announce_imports(scene)
        self._notes = unused_keys(scene, self.mode)
        self.clients = Clients(scene, names, controllers or {}, programs, self.host.execute)
        self.superseded = self._join_clients()
        self._reached = self.first
        self._strict = strict and not self.clients.failure
        self._missing: dict[str, None] = {}  # the inputs of what triggers added
        for place, text in self._missing_inputs():
            raise scene.document.error(place, text)
        tf = [channel for channel in reader.channels if channel.msgtype == _TF]
        self._static = {c for c in tf if c.topic == self._wiring.tf_static}
        self._frames = self._static | {c for c in tf if c.topic == self._wiring.tf}
        self._poses: set[Channel] = set()
        self._stimuli: set[Channel] = set()
        self._held: deque[_Held] = deque()
        self._select_inputs()
        self._stamps: dict[object, int] = {}
        self._corrupt: dict[str, int] = {}

    def run(self, copied: list[Channel], on_original: Original) -> Iterator[int]:
        """Replays the bag, and yields each time that it has reached.

        It ends early if a program fails, and the summary then has the cause.
        """
        if not self.clients.failure:
            with self.clients.noting_failure():
                for time in self._play(copied, on_original):
                    self._reached = time
                    yield time

    def _play(self, copied: list[Channel], on_original: Original) -> Iterator[int]:
        self._runtime.not_before = self.first if self.first > self._reader.start else 0
        held, size = self._held, 0
        # A trigger may add a behaviour that reads any topic, and a program may subscribe to any.
        any_topic = self._runtime.scene.spec.triggers or self._bus.clients
        later = [c for c in self._reader.channels if any_topic or c.topic in self._bus.listeners]
        for channel, time, raw in self._records(
            {*copied, *later, *self._frames, *self._poses, *self._stimuli}
        ):
            ahead = channel in self._frames or channel in self._poses
            message = self._decode(channel, raw) if ahead else None
            rewinds = message is not None and self._goes_back(channel, message)
            while held and (rewinds or time - held[0][1] > self._ahead or size > _MOST_HELD):
                size -= len(held[0][2])
                yield self._release(*held.popleft(), on_original)
            if message is None and not ahead and channel in self._poses:
                message = self._decode(channel, raw)  # Its reader has only just been added.
            if message is not None:
                if channel in self._frames:
                    self._runtime.add_frames(message, channel in self._static, time, time)
                self._runtime.locate(channel.topic, message, time, time)
            if self.first <= time <= self._stop:
                held.append((channel, time, raw, message))
                size += len(raw)
        while held:
            yield self._release(*held.popleft(), on_original)
        self.clients.finish_with(self._bus)
        for channel, time, raw in self._statics:
            if time > self._stop:  # The written part needs its static frames too.
                on_original(channel, self._runtime.now, raw)
        yield self.last

    def summary(self) -> Summary:
        corrupt = [f"{n} messages on {t} could not be decoded" for t, n in self._corrupt.items()]
        topics = {c.topic for c in self._reader.channels} | {w.topic for w in self._wiring.outputs}
        topics |= self.clients.writes
        notes, reports = [*self._notes, *self._reader.notes, *corrupt], self.host.interactions
        duration, missing = min(self._reached, self.last) - self.first, list(self._missing)
        return summarise_offline(
            self._runtime, duration, reports, topics, notes, missing, self.clients.report()
        )

    def _join_clients(self) -> set[str]:
        """Returns the recorded topics that the clients now publish, themselves or by a guard."""
        recorded = {channel.topic: channel.latched for channel in self._reader.channels}
        self.clients.join(self._bus, recorded | self.host.offered, self.first)
        wiring, written = self._wiring, self.clients.writes
        for _ in wiring.outputs if written else ():
            written |= {
                wire.topic
                for wire in wiring.outputs
                if any(source and source.topic in written for source in (wire.guards, wire.like))
            }
        self._written = written
        superseded = written.intersection(recorded) - {wiring.tf, wiring.tf_static}
        self._notes += [
            f"the clients' {topic} takes the place of the recorded one, which is now /raw{topic}"
            for topic in sorted(superseded)
        ]
        return superseded

    def _select_inputs(self) -> None:
        runtime, wiring = self._runtime, self._wiring
        channels = (c for c in self._reader.channels if c.topic not in self.superseded)
        inputs = [c for c in channels if wiring.accepts(c.topic, c.msgtype)]
        self._poses = {channel for channel in inputs if channel.topic in runtime.locators}
        self._stimuli = {channel for channel in inputs if channel.topic in runtime.roster.readers}
        self._chained = len(wiring.external) < len(wiring.inputs) or bool(
            runtime.roster.watching or self._bus.clients
        )

    def _follow_edit(self, current: _Held) -> None:
        """Gives behaviours that a trigger has added what the others were given ahead of time."""
        runtime, old = self._runtime, _inputs(self._wiring)
        self._wiring = runtime.wiring
        self._select_inputs()
        self._missing |= {f"after an edit, {text}": None for _, text in self._missing_inputs()}
        added = _inputs(self._wiring) - old
        self._deliver_sides({topic for _, role, topic in added if role == "side"})
        for channel, time, raw, _ in (current, *self._held):
            keys = {key for key, role, topic in added if (role, topic) == ("pose", channel.topic)}
            if keys and channel in self._poses and (message := self._decode(channel, raw)):
                runtime.locate(channel.topic, message, time, time, only=keys)

    def _deliver_sides(self, topics: set[str]) -> None:
        """A calibration may be recorded only once, and after the first image."""
        for channel in self._stimuli:
            for _, _, raw in islice(self._reader.messages([channel]), channel.topic in topics):
                if message := self._decode(channel, raw):
                    self._runtime.roster.deliver(channel.topic, message, raw, sides_only=True)

    def _records(self, channels: set[Channel]) -> Iterator[tuple[Channel, int, Raw]]:
        """The span and its margins. What was latched before the start is moved up to it."""
        reader = self._reader
        self._statics = list(reader.messages(self._static)) if self._static else []
        for channel, time, raw in reversed(self._statics):  # The earliest wins, until it changes.
            if message := self._decode(channel, raw):
                self._runtime.add_frames(message, True, time, time)
        sides = {wire.topic for wire in self._wiring.inputs if wire.role == "side"}
        self._deliver_sides(sides)
        if self.first == reader.start:
            return reader.messages(channels, None, self._stop + self._ahead)
        kept = {c for c in channels if c.latched or c.topic in sides}
        early: dict[object, tuple[Channel, int, Raw]] = {}
        for channel, time, raw in reader.messages(kept, None, self.first) if kept else ():
            if time < self.first:
                early[(channel, bytes(raw)) if channel.msgtype == _TF else channel] = (
                    channel,
                    self.first,
                    raw,
                )
        margin = reader.messages(channels - kept, self.first - self._ahead, self.first)
        before = (record for record in margin if record[1] < self.first)
        span = reader.messages(channels, self.first, self._stop + self._ahead)
        return chain(before, early.values(), span)

    def _release(
        self, channel: Channel, time: int, raw: Raw, message: Message, keep: Original
    ) -> int:
        bus, runtime = self._bus, self._runtime
        while self._chained and (due := bus.next_due()) < time:
            if time - due > _LONGEST_SILENCE:
                break
            bus.advance(int(due))
        runtime.advance(time)
        if runtime.roster.watching:
            runtime.watch()
        if bus.queue:
            bus.drain()
        if runtime.wiring is not self._wiring:
            self._follow_edit((channel, time, raw, message))
        self._deliver(channel, time, raw, message, keep)
        return time

    def _deliver(
        self, channel: Channel, time: int, raw: Raw, message: Message, keep: Original
    ) -> None:
        bus, runtime = self._bus, self._runtime
        keep(channel, time, raw)
        if channel.topic in bus.listeners and channel.topic not in self.superseded:
            self._tell_listeners(channel, time, raw, message)
        if channel in self._stimuli:
            if message is None and channel not in self._poses:
                message = self._decode(channel, raw)
            if message is not None:
                if runtime.world and runtime.world.busy:
                    self._catch_up(channel.topic, stamp_of(message), time)
                runtime.deliver(channel.topic, message, raw)
                bus.drain()

    def _tell_listeners(self, channel: Channel, time: int, raw: Raw, message: Message) -> None:
        """The clients and the judge get recorded topics too."""
        message = self._decode(channel, raw) if message is None else message
        if message is not None:
            sent = Sent(channel.topic, time, message, raw, None)
            for listener in self._bus.listeners[channel.topic]:
                listener(sent)
            self._bus.drain()

    def _catch_up(self, topic: str, stamp: int, time: int) -> None:
        """A message may be stamped a little after its arrival. The world need not be guessed."""
        runtime = self._runtime
        for part, _ in runtime.roster.readers.get(topic, ())[:1]:
            when = stamp + runtime.mirror.offset(part.attached.entity.clock)
            if when <= time + SAME_CLOCK:
                runtime.run_world_to(when)

    def _decode(self, channel: Channel, raw: Raw) -> Message:
        try:
            return decode(raw, channel.msgtype)
        except ValueError:
            self._corrupt[channel.topic] = self._corrupt.get(channel.topic, 0) + 1
            return None

    def _goes_back(self, channel: Channel, message: Message) -> bool:
        """Whether this pose would wipe a history that the held messages still need."""
        if channel in self._static:
            return False
        back = False
        for item in message.transforms if channel in self._frames else (message,):
            key, stamp = (channel, getattr(item, "child_frame_id", "")), stamp_of(item)
            back |= stamp < self._stamps.get(key, stamp) - REWIND
            self._stamps[key] = stamp
        return back

    def _missing_inputs(self) -> Iterator[tuple[Place, str]]:
        channels = self._reader.channels
        for wire in self._wiring.external if self._strict else ():
            found = {channel.msgtype for channel in channels if channel.topic == wire.topic}
            if (
                wire.topic in self.clients.writes
                or found & set(wire.types)
                or not (found or wire.required)
            ):
                continue
            fitting = {channel.topic for channel in channels if channel.msgtype in wire.types}
            wanted = wire.expected
            text = (
                f"{wire.topic} is {found.pop()}, not {wanted}"
                if found
                else f"the bag has no {wire.topic}"
            )
            offer = (
                choices(wire.topic, fitting) if fitting else f"It has no topic of type {wanted}."
            )
            yield wire.owner.place, f"{text}. {offer}"


def _inputs(wiring: Wiring) -> set[tuple[str, str, str]]:
    return {(wire.owner.key, wire.role, wire.topic) for wire in wiring.inputs}

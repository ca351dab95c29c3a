"""One pass over a recording, which notes all that is small: poses, interactions and health."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from mr_sim_bridge import changes
from mr_sim_bridge.bags import BagReader, BagWriter, Channel
from mr_sim_bridge.codec import Raw, decode
from mr_sim_bridge.diagnostics import ARRAY
from mr_sim_bridge.offline.bus import Sent
from mr_sim_bridge.offline.recorder import Recorder
from mr_sim_bridge.offline.replay import Replay
from mr_sim_bridge.web.console.devices import devices_of
from mr_sim_bridge.web.console.moment import Mark, Vital
from mr_sim_bridge.web.console.sources import reports
from mr_sim_bridge.web.console.sources.health import Health
from mr_sim_bridge.web.console.sources.timeline import Timeline
from mr_sim_core.errors import InputError
from mr_sim_core.frames.track import checked
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import SECOND, Message, TFMessage, pose_of, type_name, vector_of
from mr_sim_core.names import Names
from mr_sim_core.runtime.host import Host
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.tree import Scene

_TF = type_name(TFMessage)
_GHOST_LASTS = SECOND // 2


def decoded(channel: Channel, raw: Raw) -> Message:
    """A copy that outlasts the reading, or None if the bytes are damaged."""
    try:
        return decode(bytes(raw), channel.msgtype)
    except ValueError:
        return None


def as_recorded(scene: Scene, names: Names, topics: set[str]) -> Names:
    """The names in a bag. Unless one is given, the namespace is that of the only graph in it.

    After ``replay --replace``, outputs have their inputs' names, and those are in /raw.
    """
    owns = [f"/{names.prefix}/{name}" for name in ("poses", "interactions")]
    spaces = {topic.removesuffix(own) for topic in topics for own in owns if topic.endswith(own)}
    if not names.namespace and len(spaces) == 1:
        space = spaces.pop()
        names = replace(names, namespace=space, confined=space.endswith("/stand_in"))
    rules = []
    for wire in Wiring(scene, names).outputs:
        if wire.like and wire.topic not in topics and f"/raw{wire.like.topic}" in topics:
            rules += [
                f"{wire.like.topic}:=/raw{wire.like.topic}",
                f"{wire.topic}:={wire.like.topic}",
            ]
    return replace(names, remaps=(*rules, *names.remaps))


class _Reader(Host):
    def steady(self) -> int:
        return 0


class RecordingScan:
    """With /mr/poses the recording says where things were. Without, the scene is run over it."""

    def __init__(self, reader: BagReader, scene: Scene, names: Names) -> None:
        self._reader, self._scene = reader, scene
        self._topics = {channel.topic for channel in reader.channels}
        self._names = as_recorded(scene, names, self._topics)
        self.timeline, self.log = Timeline(reader.end - reader.start), reports.OutcomeLog(None)
        self.lenses: dict[str, Message] = {}
        self._frames: dict[str, str] = {}
        self.marks, self.notes = list[Mark](), list[str]()
        self._reports: Health | None = None  # once the recording has had one
        self._health: list[Vital] = []
        self._transforms: list[Message] = []  # the last that were placed
        self._ghosts: dict[str, tuple[int, Pose]] = {}
        wiring = Wiring(scene, self._names)
        self._twins = {w.topic: w.owner.entity.path for w in wiring.outputs if w.port == "ghost"}
        self._interactions = self._names.own("interactions")
        self._diagnostics = self._names.topic("/diagnostics")
        self._poses = self._names.own("poses")
        self._changes = self._names.own(changes.TOPIC)
        self.placed = any(
            (c.topic, c.msgtype) in ((self._poses, _TF), (self._changes, changes.TYPE))
            for c in reader.channels
        )
        for device in devices_of(wiring):
            if message := self._first(device.output.topic, device.output.types):
                self._frames[device.output.topic] = message.header.frame_id
            if device.info and (message := self._first(device.info.topic, device.info.types)):
                self.lenses[device.key] = message

    def read(self) -> Iterator[int]:
        """Goes through a recording that has /mr/poses, and yields each time that it reaches."""
        runtime = Runtime(self._scene, _Reader(), self._names)
        wiring, start = runtime.wiring, self._reader.start
        small = {wiring.tf, wiring.tf_static, self._poses, self._interactions, self._diagnostics}
        small |= {*runtime.locators, *self._twins, self._changes}
        channels = [channel for channel in self._reader.channels if channel.topic in small]
        for channel, time, raw in self._reader.messages(channels):
            runtime.now, topic = time, channel.topic
            self._note(channel, time, raw)
            if topic == self._poses and channel.msgtype == _TF:
                if time >= self.timeline.due and (message := decoded(channel, raw)):
                    self._place(runtime, time, message.transforms)
                    yield time
            elif topic == self._changes and channel.msgtype == changes.TYPE:
                self._change(runtime, time, decoded(channel, raw))
            elif channel.msgtype == _TF and (message := decoded(channel, raw)):
                runtime.add_frames(message, topic == wiring.tf_static, time, time)
            elif runtime.wiring.accepts(topic, channel.msgtype) and (
                message := decoded(channel, raw)
            ):
                runtime.locate(topic, message, time, time)
        if not self.timeline.samples:
            self._place(runtime, start, [])

    def replay(self, writer: BagWriter) -> Iterator[int]:
        """Runs the scene. The sensors' outputs that the recording lacks go to ``writer``."""
        run, recorder = Replay(self._scene, self._reader, self._names), Recorder(writer)
        runtime, checkup = run.host.runtime, reports.Checkup()
        lacking = {device.output.topic for device in devices_of(runtime.wiring)} - self._topics

        def keep(sent: Sent) -> None:
            if sent.topic in lacking:
                recorder.output(sent)
                self._frames[sent.topic] = sent.message.header.frame_id

        run.on_output = keep
        for time in run.run(self._reader.channels, self._note):
            if time >= self.timeline.due:
                where = runtime.mirror.arrange(time, runtime.mirror.sources)
                health = self._health_at(runtime.scene, time) or checkup.vitals(runtime)
                self.timeline.add(time, runtime, where, self._frames, health)
                yield time
        for item in () if self._interactions in self._topics else run.host.interactions:
            self.log.add(reports.entry_of(item, (item.time - self._reader.start) / SECOND))

    def _first(self, topic: str, types: tuple[str, ...]) -> Message:
        channels = [c for c in self._reader.channels if c.topic == topic and c.msgtype in types]
        records = islice(self._reader.messages(channels), 1)
        return next((decoded(channel, raw) for channel, _, raw in records), None)

    def _note(self, channel: Channel, time: int, raw: Raw) -> None:
        topic, array = channel.topic, channel.msgtype == ARRAY
        twin = topic in self._twins and channel.msgtype == "geometry_msgs/msg/PoseStamped"
        if not (array or twin) or (message := decoded(channel, raw)) is None:
            return
        if twin and (pose := checked(pose_of(message))):
            self._ghosts[self._twins[topic]] = time, pose
        elif array and topic == self._interactions:
            for entry in reports.entries_in(message, (time - self._reader.start) / SECOND):
                self.log.add(entry)
        elif array and topic == self._diagnostics:
            for vital in reports.vitals_in(message, self._names):
                self._reports = self._reports or Health()
                self._reports.hear([vital], time / SECOND)

    def _health_at(self, scene: Scene, time: int) -> list[Vital]:
        """Samples share one list for as long as nothing changes."""
        if self._reports and (vitals := self._reports.vitals(scene, time / SECOND)) != self._health:
            self._health = vitals
        return self._health

    def _change(self, runtime: Runtime, time: int, message: Message) -> None:
        """Goes on in the edited scene. One that cannot be loaded here is named, and left out."""
        second = (time - self._reader.start) / SECOND
        try:
            taken = json.loads(message.data)
            for label in taken["events"]:
                kind = "Trigger" if label.startswith("triggered/") else "Edit"
                self.marks.append(Mark(second, kind, label.replace("/", " ", 1)))
            if (
                scene := changes.scene_after(taken, self._scene, runtime.scene)
            ) is not runtime.scene:
                runtime.swap(runtime.prepare(scene))
                self._place(runtime, time, self._transforms)
        except (InputError, ValueError, LookupError, TypeError, AttributeError) as error:
            self.notes.append(f"The edit at {second:.1f} s is left out: {error}")

    def _place(self, runtime: Runtime, time: int, transforms: list[Message]) -> None:
        scene, given, self._transforms = runtime.scene, {}, transforms
        for item in transforms:
            q = item.transform.rotation
            pose = checked(Pose(*vector_of(item.transform.translation), q.x, q.y, q.z, q.w))
            if pose and item.child_frame_id in scene:
                given[scene[item.child_frame_id].index] = pose
        followed = [row for row in runtime.mirror.sources if row not in given]
        where = runtime.mirror.kinematics.arrange(time, followed, instead=given)
        ghosts = {path: p for path, (seen, p) in self._ghosts.items() if time - seen < _GHOST_LASTS}
        self.timeline.add(time, runtime, where, self._frames, self._health_at(scene, time), ghosts)

"""Finds a scene's real sensors, and places their recorded messages as a replay would."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from mr_sim._descriptions import from_bag
from mr_sim_bridge.bags import BagReader, Channel
from mr_sim_bridge.codec import Raw, decode
from mr_sim_bridge.offline.replay import Original, Replay
from mr_sim_core.api.ports import Output, Stimulus
from mr_sim_core.errors import InputError
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import LaserScan, PointCloud2, stamp_of, type_name
from mr_sim_core.names import Names
from mr_sim_core.runtime.message_part import time_offset
from mr_sim_core.runtime.wiring import Wire, Wiring
from mr_sim_core.scene.entity import Attached, Entity
from mr_sim_core.scene.paths import at
from mr_sim_core.scene.tree import Scene
from mr_sim_entities.sensors.surroundings.parameters import SurroundingsParameters
from mr_sim_entities.sensors.surroundings.returns import Placed
from mr_sim_entities.shared.image_topics import IMAGES, info_beside

Kind = Literal["scan", "cloud", "depth", "colour"]
_KINDS: dict[str, Kind] = {type_name(LaserScan): "scan", type_name(PointCloud2): "cloud"}
PICTURES = {type_name(kind) for kind in IMAGES}
_SHARED = {"lens", "info", "rectified", "time_offset"}  # with a camera's keys


class Sensor(NamedTuple):
    """A recorded stream, and the keys of a ``surroundings`` that reads it."""

    path: str
    kind: Kind
    topic: str
    keys: dict[str, Any]
    readers: list[str]  # the keys of the scene's behaviours that take it as a sensor's

    @property
    def params(self) -> SurroundingsParameters:
        return SurroundingsParameters.model_validate(self.keys)


def real_sensors(scene: Scene, names: Names, reader: BagReader) -> list[Sensor]:
    """One for each recorded topic. A ``surroundings`` in the scene gives its keys."""
    wiring, found = Wiring(scene, names), dict[str, Sensor]()
    recorded = {channel.topic: channel.msgtype for channel in reader.channels}
    for wire in sorted(wiring.inputs, key=lambda w: not w.owner.kind.builds_surroundings):
        owner, first = wire.owner, first_of_chain(wire, wiring)
        senses = {*wire.types} <= {*_KINDS, *PICTURES} and wire.role == "stimulus"
        if not (senses and owner.entity.real and recorded.get(first.topic) in wire.types):
            continue
        outputs = [p for p in owner.declared.ports().values() if isinstance(p, Output)]
        builds = owner.kind.builds_surroundings
        is_depth = builds or any(port.depths for port in outputs)
        kind = _KINDS.get(recorded[first.topic], "depth" if is_depth else "colour")
        if kind == "colour" and not any(port.like == "info" for port in outputs):
            continue  # It is a filter or a tracker.
        given = at(scene.document.data, owner.place)
        own = SurroundingsParameters.model_fields.keys() - {"name", "when", "enabled"}
        keys = {key: given[key] for key in given.keys() & (own if builds else _SHARED)}
        keys |= {"type": "surroundings", "input": first.owner.declared.ports()[first.port].topic}
        if kind in ("depth", "colour") and not keys.get("lens"):
            keys["info"] = keys.get("info") or info_beside(keys["input"])
        if keys.get("lens") and owner.params.lens.file:  # type: ignore[attr-defined]
            keys["lens"] = str(owner.params.lens.file)  # type: ignore[attr-defined]
        sensor = Sensor(owner.entity.path, kind, first.topic, keys, [])
        found.setdefault(first.topic, sensor).readers.append(owner.key)
    return list(found.values())


def first_of_chain(wire: Wire, wiring: Wiring) -> Wire:
    """The input from which the scene's filters and sensors make what this one reads."""
    sources = {w.topic: w.like for w in wiring.outputs if w.like}
    while source := sources.pop(wire.topic, None):
        wire = source
    if wire.owner.kind.builds_surroundings:  # It may name an output, and read what is behind it.
        others = (w for w in wiring.inputs if w.topic == wire.topic and w.owner is not wire.owner)
        return next(others, wire)
    return wire


def real_part(scene: Scene, sensors: Sequence[Sensor], skipped: Collection[str]) -> dict[str, Any]:
    """A scene of only what is real, in which each sensor has a ``surroundings`` that is idle."""
    real = {e.path for e in scene.entities if all(above.real for above in e.lineage)}

    def is_needed(attached: Attached) -> bool:
        ports = attached.declared.ports().values()
        guards = any(isinstance(port, Output) and port.guards for port in ports)
        named = {path for paths in attached.declared.references().values() for path in paths}
        unused = attached.key in skipped or (guards and not attached.kind.drives_joints)
        return named <= real and not unused

    def entities(given: dict[str, Any], parent: str) -> dict[str, Any]:
        return {
            name: one(data or {}, parent + name)
            for name, data in given.items()
            if parent + name in real
        }

    def one(data: dict[str, Any], path: str) -> dict[str, Any]:
        entity: Entity = scene[path]
        kept = [
            at(scene.document.data, each.place) for each in entity.behaviours if is_needed(each)
        ]
        kept += [
            sensor.keys | {"name": _idle(number), "enabled": False}
            for number, sensor in enumerate(sensors)
            if sensor.path == path
        ]
        children = entities(data.get("children") or {}, f"{path}.")
        rest = {key: value for key, value in data.items() if key != "behaviors"}
        return rest | {"behaviours": kept, "children": children}

    data = scene.document.data
    world = (data.get("world") or {}) | {"rate": 1, "seed": 0}
    return {"version": 1, "world": world, "entities": entities(data.get("entities") or {}, "")}


def _idle(number: int) -> str:
    return f"surveyed_{number}"


class Survey:
    """``lost`` counts the messages that could not be used, by reason."""

    def __init__(
        self,
        scene: Scene,
        data: dict[str, Any],
        sensors: Sequence[Sensor],
        reader: BagReader,
        names: Names,
        start: float,
        duration: float | None,
    ) -> None:
        """``data`` is the scene's ``real_part``."""
        with from_bag(reader.path, names):
            part = Scene(replace(scene.document, data=data, lines={}, origins={}, expanded=True))
        self.replay = Replay(part, reader, names, start, duration, strict=False)
        self.runtime, self._reader = self.replay.host.runtime, reader
        self.lost: Counter[str] = Counter()
        self.details: dict[str, str] = {}
        self.parts = {
            sensor.topic: self.runtime.message_parts[f"{sensor.path}:{_idle(number)}"]
            for number, sensor in enumerate(sensors)
        }

    def run(
        self,
        take: Callable[[str, Placed], None],
        wanted: Callable[[str, int], bool] = lambda topic, time: True,
        others: Collection[Channel] = (),
        on_record: Original = lambda *record: None,
    ) -> Iterator[int]:
        """Gives each ``wanted`` message to ``take``. ``on_record`` gets those of ``others`` too."""
        own = {c for c in self._reader.channels if c.topic in self.parts}

        def on_original(channel: Channel, time: int, raw: Raw) -> None:
            on_record(channel, time, raw)
            if channel in own and wanted(channel.topic, time):
                self._place(channel, raw, take)

        return self.replay.run([*own, *others], on_original)

    def _place(self, channel: Channel, raw: Raw, take: Callable[[str, Placed], None]) -> None:
        part = self.parts[channel.topic]
        try:
            message = decode(bytes(raw), channel.msgtype)
        except ValueError:
            self.lost["the message could not be decoded"] += 1
            return
        stamp = (stamp_of(message) or part.behaviour.world.now) + time_offset(part.attached)
        try:
            take(channel.topic, part.behaviour.process(Stimulus("input", message, stamp)))
        except (Failed, InputError) as failure:
            reason = failure.reason if isinstance(failure, Failed) else str(failure)
            self.lost[reason] += 1
            self.details.setdefault(reason, getattr(failure, "detail", ""))

    def losses(self) -> list[str]:
        return [
            f"{count} x {': '.join(filter(None, [reason, self.details.get(reason)]))}"
            for reason, count in self.lost.most_common(5)
        ]

"""Which behaviour reads and writes which topic, once names are resolved."""

import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mr_sim_core.api.behaviour import Behaviour
from mr_sim_core.api.ports import TF, TF_STATIC, Input, Output
from mr_sim_core.errors import InputError
from mr_sim_core.messages import Twist, type_name
from mr_sim_core.names import Names
from mr_sim_core.scene.entity import Attached, Entity
from mr_sim_core.scene.tree import Scene


@dataclass(frozen=True, eq=False)
class Wire:
    """A port of a behaviour, joined to an absolute topic."""

    owner: Attached
    port: str
    topic: str
    types: tuple[str, ...]
    role: str  # an input's role, or "output"
    like: "Wire | None" = None
    latched: bool = False
    required: bool = True
    guards: "Wire | None" = None
    action: str = ""  # the type of the action whose events it carries

    @property
    def action_name(self) -> str:
        return self.topic.rpartition("/")[0]

    @property
    def expected(self) -> str:
        return describe_types(self.types)


def describe_types(types: tuple[str, ...]) -> str:
    return " or ".join(types) if len(types) <= 8 else "a standard type"


class CommandInput(NamedTuple):
    owner: Attached
    port: str
    topic: str  # as the scene writes it


def command_input(entity: Entity) -> CommandInput | None:
    """Where velocities for it go: to its guard or, without one, to what moves a virtual entity."""
    found: dict[bool, CommandInput] = {}
    for attached in entity.behaviours:
        ports = attached.declared.ports()
        guarded = {port.guards for port in ports.values() if isinstance(port, Output)}
        for name, port in ports.items():
            takes = isinstance(port, Input) and port.topic and Twist in port.types
            if takes and (name in guarded or attached.kind.writes_pose == "moves"):
                found.setdefault(name in guarded, CommandInput(attached, name, port.topic))
    return found.get(True) or found.get(False)


def instantiate(attached: Attached, seed: int, part: str) -> Behaviour:
    """A behaviour with a generator of its own, so that adding one changes no other's noise."""
    behaviour = attached.kind(attached.params, attached.entity)
    behaviour.rng = np.random.default_rng([seed, zlib.crc32(f"{attached.key}:{part}".encode())])
    return behaviour


class Wiring:
    """All wires of a scene. A feedback loop is refused."""

    def __init__(self, scene: Scene, names: Names) -> None:
        self.names = names
        self.tf, self.tf_static = names.topic(TF), names.topic(TF_STATIC)
        self.wires: list[Wire] = []
        self.by_owner: dict[str, list[Wire]] = {}
        self.rates: dict[str, float | None] = {}
        self._scene = scene
        self._originals: list[Wire] = []
        for attached in scene.behaviours:
            try:
                behaviour = attached.declared
                behaviour.validate(scene)
                ports, self.rates[attached.key] = behaviour.ports(), behaviour.rate()
            except InputError as error:
                raise scene.document.error(attached.place, str(error)) from None
            self.by_owner[attached.key] = self._join(attached, ports)
            self.wires += self.by_owner[attached.key]
        for wire in self._originals:
            self._trace_back(wire)
        self.inputs = [wire for wire in self.wires if wire.role != "output"]
        self.outputs = [wire for wire in self.wires if wire.role == "output"]
        self.read: dict[str, tuple[str, ...]] = {}  # each input topic, and the types it may have
        for wire in self.inputs:
            common = tuple(t for t in self.read.get(wire.topic, wire.types) if t in wire.types)
            if not common:
                text = f"{wire.topic} is read elsewhere in the scene as {self.read[wire.topic][0]}"
                raise scene.document.error(wire.owner.place, text)
            self.read[wire.topic] = common
        self._refuse_loops()

    def accepts(self, topic: str, msgtype: str) -> bool:
        return msgtype in self.read.get(topic, ())

    @property
    def external(self) -> list[Wire]:
        """The inputs that no behaviour of the scene writes."""
        written = {wire.topic for wire in self.outputs}
        return [wire for wire in self.inputs if wire.topic not in written]

    def _join(self, attached: Attached, ports: dict[str, Input | Output]) -> list[Wire]:
        wires: dict[str, Wire] = {}
        for name, port in sorted(ports.items(), key=lambda item: isinstance(item[1], Output)):
            if port.topic is None:
                continue
            topic = self.names.topic(port.topic, attached.entity.path)
            types = tuple(type_name(kind) for kind in port.types)
            action, half = port.action or ("", "")
            if isinstance(port, Input):
                wire = Wire(attached, name, topic + half, types, port.role, required=port.required)
            else:
                like, guards = wires.get(port.like or ""), wires.get(port.guards or "")
                types = types or (like.types if like else ())
                wire = Wire(
                    attached, name, topic + half, types, "output", like, port.latched, guards=guards
                )
            wires[name] = replace(wire, action=action) if action else wire
            if isinstance(port, Input) and port.original:
                self._originals.append(wires[name])
        return list(wires.values())

    def _trace_back(self, wire: Wire) -> None:
        """Moves an input from the end of a chain of behaviours to its start."""
        writers, topic = {w.topic: w for w in self.wires if w.role == "output"}, wire.topic
        while writer := writers.pop(topic, None):
            if writer.like is None:
                text = f"{wire.topic} is made by '{writer.owner.entity.path}', and is not real data"
                raise self._scene.document.error((*wire.owner.place, wire.port), text)
            topic = writer.like.topic
        moved = replace(wire, topic=topic)
        for wires in (self.wires, self.by_owner[wire.owner.key]):
            wires[wires.index(wire)] = moved

    def _refuse_loops(self) -> None:
        readers: dict[str, list[Attached]] = {}
        for wire in self.inputs:
            readers.setdefault(wire.topic, []).append(wire.owner)
        for wire in self.outputs:
            own = {w.topic for w in self.by_owner[wire.owner.key] if w.role != "output"}
            if wire.topic in own or (wire.like and self._reaches(wire, wire.like.topic, readers)):
                raise self._scene.document.error(
                    (*wire.owner.place, wire.port),
                    f"{wire.topic} leads back to this behaviour's input, which is a feedback "
                    "loop. Give the output another name, or change the remapping",
                )

    def _reaches(self, start: Wire, goal: str, readers: dict[str, list[Attached]]) -> bool:
        """Whether a message on ``start`` is relayed, through any behaviours, onto ``goal``."""
        seen, topics = set(), [start.topic]
        while topics:
            topic = topics.pop()
            if topic == goal:
                return True
            if topic not in seen:
                seen.add(topic)
                wires = [w for owner in readers.get(topic, []) for w in self.by_owner[owner.key]]
                topics += [w.topic for w in wires if w.like and w.like.topic == topic]
        return False

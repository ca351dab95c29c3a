"""The lifecycle node of an entity that has behaviours."""

from functools import partial
from typing import Any

from mr_sim_bridge.ros import tf
from mr_sim_bridge.ros.endpoints import advertise, is_installed
from mr_sim_bridge.ros.nodes import status
from mr_sim_bridge.ros.nodes.graph_node import GraphNode
from mr_sim_core.commands.snapshots import resume_message_parts
from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import TFMessage, type_name
from mr_sim_core.runtime.message_part import MessagePart
from mr_sim_core.runtime.wiring import Wire


class EntityNode(GraphNode):
    """Owns the publishers of its behaviours. The host owns their subscriptions."""

    @property
    def parts(self) -> list[MessagePart]:
        return self.runtime.parts_of(self.path)

    def prepare(self) -> None:
        self._outlets: dict[str, Any] = {}
        self.types: dict[str, str] = {}  # of the outputs, by topic
        for wire in self.runtime.wiring.outputs:
            if (
                wire.action
                and wire.owner.entity.path == self.path
                and not is_installed(wire.action)
            ):
                package = wire.action.partition("/")[0]
                text = f"{wire.action} is not installed. Install the ROS package {package}"
                raise self.runtime.scene.document.error(wire.owner.place, text)
        self.runtime.configure(self.path)
        resume_message_parts(self.runtime, self.runtime.scene, self.path)
        self._triggers: set[str] = set()
        self.follow_scene()

    def follow_scene(self) -> None:
        """Offers new behaviours' services, and drops the publishers of those that are gone."""
        for name in {n for part in self.parts for n in part.behaviour.services} - self._triggers:
            self._triggers.add(name)
            self.offer(name, partial(self._trigger, name))
        wires = (w for s in self.parts for w in self.runtime.wiring.by_owner[s.attached.key])
        for topic in self.types.keys() - {wire.topic for wire in wires if wire.role == "output"}:
            del self.types[topic]
            if old := self._outlets.pop(topic, None):
                self.disown(getattr(old, "publisher", old))

    def switch(self, active: bool) -> None:
        self.runtime.set_active(self.path, active)

    def discard(self) -> None:
        self.runtime.clean_up(self.path)

    def advertise_outputs(self) -> None:
        """Makes each publisher whose type is known, and follows a type that the graph changes."""
        for part in self.parts:
            for wire in self.runtime.wiring.by_owner[part.attached.key]:
                if (
                    wire.role == "output"
                    and not wire.action
                    and (msgtype := self._type_in_graph(wire))
                ):
                    self.outlet(wire, msgtype)

    def outlet(self, wire: Wire, msgtype: str | None) -> Any:
        """The publisher of an output, or None. Given a type, it is made or remade if need be."""
        topic = wire.topic
        if msgtype and msgtype != self.types.get(topic):
            if old := self._outlets.pop(topic, None):
                self.disown(old)
            self.types[topic] = msgtype
            if msgtype != type_name(TFMessage):
                reliable = wire.owner.params.qos == "reliable"
                made = advertise(self, topic, msgtype, reliable, wire.latched)
                self._outlets[topic] = self.own(made)
            elif tf.AVAILABLE:
                self._outlets[topic] = tf.Broadcaster(self, wire.latched)
                self.own(self._outlets[topic].publisher)
        return self._outlets.get(topic)

    def _type_in_graph(self, wire: Wire) -> str | None:
        """Its only type, or its input's, or else what its subscribers take."""
        if len(wire.types) == 1:
            return wire.types[0]
        if wire.like:
            return reader.msgtype if (reader := self.host.inputs.get(wire.like.topic)) else None
        taken = {info.topic_type for info in self.get_subscriptions_info_by_topic(wire.topic)}
        if self.types.get(wire.topic) in taken:
            return self.types[wire.topic]
        return next((msgtype for msgtype in wire.types if msgtype in taken), None)

    def _trigger(self, name: str) -> str:
        offering = [s.behaviour for s in self.parts if name in s.behaviour.services]
        return " ".join(getattr(behaviour, name)() for behaviour in offering)

    def statuses(self) -> list[status.Status]:
        found = []
        for part in self.parts:
            wires = self.runtime.wiring.by_owner[part.attached.key]
            topics = dict.fromkeys(wire.topic for wire in wires if wire.role != "output")
            found.append(
                self.health.behaviour(
                    part, [self.host.inputs[t] for t in topics if t in self.host.inputs]
                )
            )
        return found

    def standing(self) -> list[Interaction]:
        return [part.reporter.last for part in self.parts if part.reporter.last]

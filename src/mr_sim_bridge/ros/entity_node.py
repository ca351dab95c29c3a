"""The lifecycle node of an entity that has behaviours."""

from functools import partial
from typing import Any

from mr_sim_bridge.ros import status, tf
from mr_sim_bridge.ros.endpoints import advertise
from mr_sim_bridge.ros.node import GraphNode
from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import TFMessage, type_name
from mr_sim_core.stages import Stages
from mr_sim_core.wiring import Wire


class EntityNode(GraphNode):
    """Owns the publishers of its behaviours. The host owns their subscriptions."""

    @property
    def stages(self) -> list[Stages]:
        return [s for s in self.runtime.stages.values() if s.attached.entity.path == self.path]

    def prepare(self) -> None:
        self._outlets: dict[str, Any] = {}
        self.runtime.configure(self.runtime.scene[self.path])
        for name in {name for stages in self.stages for name in stages.behaviour.services}:
            self.offer(name, partial(self._trigger, name))

    def switch(self, active: bool) -> None:
        self.runtime.set_active(self.runtime.scene[self.path], active)

    def discard(self) -> None:
        self.runtime.clean_up(self.path)

    def advertise_outputs(self) -> None:
        """Makes each publisher whose type is known: some take their type from the graph."""
        for stages in self.stages:
            for wire in self.runtime.wiring.by_owner[stages.attached.key]:
                if wire.role == "output" and wire.topic not in self._outlets:
                    feed = self.host.feeds.get(wire.like.topic) if wire.like else None
                    msgtype = wire.types[0] if len(wire.types) == 1 else feed and feed.msgtype
                    if msgtype:
                        self.outlet(wire, msgtype)

    def outlet(self, wire: Wire, msgtype: str | None) -> Any:
        """The publisher of an output, or None. Given a type, it is made if need be."""
        if msgtype and wire.topic not in self._outlets:
            outlet = None
            if msgtype != type_name(TFMessage):
                reliable = wire.owner.params.qos == "reliable"
                outlet = self.own(advertise(self, wire.topic, msgtype, reliable, wire.latched))
            elif tf.AVAILABLE:
                outlet = tf.Broadcaster(self, wire.latched)
                self.own(outlet.publisher)
            self._outlets[wire.topic] = outlet
        return self._outlets.get(wire.topic)

    def _trigger(self, name: str) -> str:
        offering = [s.behaviour for s in self.stages if name in s.behaviour.services]
        return " ".join(getattr(behaviour, name)() for behaviour in offering)

    def statuses(self) -> list[status.Status]:
        found = []
        for stages in self.stages:
            wires = self.runtime.wiring.by_owner[stages.attached.key]
            topics = dict.fromkeys(wire.topic for wire in wires if wire.role != "output")
            found.append(self.health.behaviour(stages, [self.host.feeds[t] for t in topics]))
        return found

    def standing(self) -> list[Interaction]:
        return [stages.reporter.last for stages in self.stages if stages.reporter.last]

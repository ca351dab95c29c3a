"""Drives a runtime from DDS: one process of the live graph."""

import struct
import time
from collections.abc import Sequence
from typing import Any

from mr_sim_bridge.codec import encode
from mr_sim_bridge.ros import tf
from mr_sim_bridge.ros.endpoints import qos, subscribe
from mr_sim_bridge.ros.entity_node import EntityNode
from mr_sim_bridge.ros.feed import Feed
from mr_sim_bridge.ros.link import HEARTBEAT, Link
from mr_sim_bridge.ros.node import GraphNode
from mr_sim_bridge.ros.pump import Pump, Taken
from mr_sim_bridge.ros.world_node import WorldNode
from mr_sim_core.host import Host, Note
from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import SECOND, Message, TFMessage
from mr_sim_core.names import Names
from mr_sim_core.runtime import Runtime
from mr_sim_core.scene.entity import GROUND
from mr_sim_core.scene.tree import Scene
from mr_sim_core.state import WorldState
from mr_sim_core.wiring import Wire

_CLOCK = "rosgraph_msgs/msg/Clock"


class LiveHost(Host):
    """The runtime is touched only under ``pump.lock``. In each cycle poses go in first, then time
    moves on, and then the other messages are answered."""

    live = True

    def __init__(
        self,
        scene: Scene,
        paths: Sequence[str],
        names: Names,
        context: Any,
        arguments: Sequence[str],
    ) -> None:
        self.context, self.node_arguments = context, arguments
        self.nodes: dict[str, GraphNode] = {}
        self.feeds: dict[str, Feed] = {}
        self.runtime = Runtime(scene, self, names)
        self.pump = Pump(context, self._read_clock, self._cycle)
        for path in paths:
            self.nodes[path] = (WorldNode if path == GROUND else EntityNode)(self, path)
        self._first = self.nodes[paths[0]]
        self._link = Link(self._first, self.pump, self.runtime, GROUND in self.nodes)
        self._tf = tf.Listener(self._first, self.pump, self._add_frames) if tf.AVAILABLE else None
        self._clock: Any = None
        self._now = self._steady = 0
        self._inbox: list[tuple[str, Message, bytes]] = []
        self.follow_sim_time()

    # What the runtime needs.

    def steady(self) -> int:
        return time.monotonic_ns()

    def publish(self, wire: Wire, message: Message, raw: Any) -> None:
        if outlet := self._entity_node(wire).outlet(wire, message.__msgtype__):
            outlet.publish(bytes(encode(message) if raw is None else raw))

    def wanted(self, wire: Wire) -> bool:
        outlet = self._entity_node(wire).outlet(wire, None)
        return outlet is None or outlet.get_subscription_count() > 0

    def output_type(self, wire: Wire) -> str | None:
        return self._entity_node(wire).types.get(wire.topic)

    def report(self, interaction: Interaction) -> None:
        own = None if interaction.behaviour == "contact" else self.nodes.get(interaction.entity)
        if node := own or self.nodes.get(GROUND):
            node.report([interaction])

    def send_note(self, note: Note) -> None:
        self._link.send_note(note)

    def send_state(self, state: WorldState) -> None:
        self._link.send_state(state)

    # Upkeep, from the executor's thread.

    def rewire(self) -> None:
        """Subscribes to what the configured nodes need, and to nothing else."""
        runtime = self.runtime
        wanted: dict[str, Wire] = {}
        configured = [node for node in self.nodes.values() if node.configured]
        for wire in runtime.wiring.inputs if configured else ():
            if wire.role == "pose" or wire.owner.key in runtime.stages:
                wanted.setdefault(wire.topic, wire)
        for topic in self.feeds.keys() - wanted.keys():
            self.feeds.pop(topic).close()
        for topic in wanted.keys() - self.feeds.keys():
            node = self.nodes.get(wanted[topic].owner.entity.path, self._first)
            types, rank = runtime.wiring.read[topic], 2 if topic in runtime.locators else 3
            self.feeds[topic] = Feed(node, self.pump, topic, types, rank, self._receive)
        self.match()
        self.pump.wake()

    def match(self) -> None:
        """Follows the publishers of every input."""
        for feed in list(self.feeds.values()):
            feed.match()
        with self.pump.lock:
            for node in self.nodes.values():
                if isinstance(node, EntityNode) and node.configured:
                    node.advertise_outputs()

    def follow_sim_time(self) -> None:
        """Reads /clock on the pump while ``use_sim_time`` is set, so that it keeps its order."""
        wanted = self._first.get_parameter("use_sim_time").value
        with self.pump.lock:
            if wanted and self._clock is None:
                topic, profile = self.runtime.wiring.names.topic("/clock"), qos(_CLOCK, False)
                self._clock = subscribe(self._first, topic, _CLOCK, profile, self.pump.group)
                self.pump.add(self._clock, -1, self._take_clock)
                self._now = 0
            elif self._clock is not None and not wanted:
                self.pump.remove(self._clock, self._first)
                self._clock = None

    # The pump's thread.

    def _read_clock(self) -> None:
        self._steady = time.monotonic_ns()
        if self._clock is None:
            self._set_time(time.time_ns())

    def _take_clock(self, taken: Taken) -> None:
        seconds, fraction = struct.unpack_from("<iI" if taken[0][1] else ">iI", taken[0], 4)
        self._set_time(seconds * SECOND + fraction)

    def _set_time(self, now: int) -> None:
        self._now = now
        if now < self.runtime.now:  # Reset before the first poses of the new time go in.
            self.runtime.advance(now)

    def _add_frames(self, message: TFMessage, static: bool) -> None:
        self.runtime.add_frames(message, static, self._now, self._steady)

    def _receive(self, topic: str, message: Message, raw: bytes) -> None:
        if topic in self.runtime.locators:
            self.runtime.locate(topic, message, self._now, self._steady)
        if topic in self.runtime.readers:
            self._inbox.append((topic, message, raw))

    def _cycle(self) -> int:
        runtime = self.runtime
        if self._now:
            runtime.advance(self._now)
        else:  # Sim time has not begun.
            runtime.flush()
        inbox, self._inbox = self._inbox, []
        for topic, message, raw in inbox:
            runtime.deliver(topic, message, raw)
        runtime.watch()
        self._link.beat()
        now = time.time_ns() if self._clock is None else runtime.now
        wait = min(runtime.next_due() - now, runtime.next_watch(), HEARTBEAT)
        return int(max(wait, 0 if self._clock is None else 1_000_000))

    def _entity_node(self, wire: Wire) -> EntityNode:
        node = self.nodes[wire.owner.entity.path]
        assert isinstance(node, EntityNode)
        return node

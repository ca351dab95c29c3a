"""Carries messages between runtimes and controllers in one process, in order and repeatably."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from mr_sim_bridge.codec import Raw, decode, encode
from mr_sim_bridge.summary import ClientReport
from mr_sim_core.commands.dispatch import open_world
from mr_sim_core.expect.judge import Judge
from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import Message
from mr_sim_core.names import Names
from mr_sim_core.runtime.host import Host
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.runtime.wiring import Wire
from mr_sim_core.scene.tree import Scene

MOST_INTERACTIONS = 100_000


class Sent:
    """A message on its way. It is encoded only if something needs its bytes."""

    __slots__ = ("_raw", "latched", "message", "time", "topic", "wire")

    def __init__(
        self,
        topic: str,
        time: int,
        message: Message,
        raw: Raw | None,
        wire: Wire | None,
        latched: bool = False,
    ) -> None:
        self.topic, self.time, self.message, self._raw, self.wire = topic, time, message, raw, wire
        self.latched = wire.latched if wire else latched

    @property
    def raw(self) -> Raw:
        if self._raw is None:
            self._raw = encode(self.message)
        return self._raw

    def copy(self) -> Message:
        """The message as a subscriber would get it."""
        return decode(self.raw, self.message.__msgtype__)


class OfflineHost(Host):
    """A whole graph, active from the start, whose steady clock is the world's."""

    def __init__(
        self,
        scene: Scene,
        names: Names,
        bus: "Bus",
        *,
        start: int = 0,
        looks_ahead: bool = False,
        judge: Judge | None = None,
    ) -> None:
        self.looks_ahead, self._bus = looks_ahead, bus
        self.interactions: deque[Interaction] = deque(maxlen=MOST_INTERACTIONS)
        self.runtime = Runtime(scene, self, names)
        runtime = self.runtime
        runtime.now = start
        if judge:
            judge.watch(runtime)
            for topic in judge.topics:
                listeners = bus.listeners.setdefault(topic, [])
                listeners.append(lambda sent: judge.hear(sent.topic, sent.message, sent.time))
        paths = dict.fromkeys(attached.entity.path for attached in scene.behaviours)
        for path in paths:
            runtime.configure(path)
        open_world(runtime).make_world()
        runtime.set_world_active(True)
        for path in paths:
            runtime.set_active(path, True)
        bus.hosts.append(self)

    @property
    def offered(self) -> dict[str, bool]:
        """The topics that it publishes, and whether each is latched."""
        return {wire.topic: wire.latched for wire in self.runtime.wiring.outputs}

    def execute(self, request: Any) -> Any:
        assert self.runtime.scenario
        return self.runtime.scenario.execute(request)

    def steady(self) -> int:
        return self.runtime.now

    def publish(self, wire: Wire, message: Message, raw: Raw | None) -> None:
        self._bus.queue.append((self, Sent(wire.topic, self.runtime.now, message, raw, wire)))

    def wanted(self, wire: Wire) -> bool:
        shared_frames = wire.topic == self.runtime.wiring.tf and len(self._bus.hosts) > 1
        return shared_frames or self._bus.wanted(wire.topic)

    def report(self, interaction: Interaction) -> None:
        self.interactions.append(interaction)

    def take(self, sent: Sent, sender: Host | None) -> None:
        """Hands a message to the runtime, if it reads that topic."""
        runtime, topic, now = self.runtime, sent.topic, sent.time
        wiring = runtime.wiring
        if topic in (wiring.tf, wiring.tf_static) and sender is not self:
            runtime.add_frames(sent.message, topic == wiring.tf_static, now, now)
        if topic in wiring.read:
            message = sent.copy()
            runtime.locate(topic, message, now, now)
            runtime.advance(max(now, runtime.now))
            runtime.deliver(topic, message, sent.raw)


class Client:
    """Software under test. It listens on the bus, and puts what it publishes into the queue."""

    due: float = math.inf  # when ``tick`` must be called next
    writes: set[str] = set()  # the topics that it publishes

    def join(self, bus: "Bus", offered: Mapping[str, bool], now: int) -> None:
        """``offered`` has the run's topics, and says which are latched."""
        raise NotImplementedError

    def tick(self, now: int) -> None:
        raise NotImplementedError

    def check(self) -> None:
        """At the end of a run, raises ClientError if it has crashed or has never answered."""

    def report(self) -> ClientReport:
        return ClientReport([], "", "")


class Bus:
    """``sink`` gets every message that is sent, and so do the ``listeners`` to its topic."""

    def __init__(self, sink: Callable[[Sent], None], wants: Callable[[str], bool]) -> None:
        self.hosts: list[OfflineHost] = []
        self.clients: list[Client] = []
        self.listeners: dict[str, list[Callable[[Sent], None]]] = {}
        self.queue: deque[tuple[Host | None, Sent]] = deque()
        self._sink, self._wants = sink, wants

    def wanted(self, topic: str) -> bool:
        return self.is_read(topic) or self._wants(topic)

    def is_read(self, topic: str) -> bool:
        read = any(topic in host.runtime.wiring.read for host in self.hosts)
        return read or topic in self.listeners

    def next_due(self) -> float:
        due = math.inf
        for client in self.clients:
            due = min(due, client.due)
        for host in self.hosts:
            runtime = host.runtime
            due = min(due, runtime.next_due())
            if runtime.roster.watching:
                due = min(due, runtime.now + max(runtime.next_watch(), 0))
        return due

    def advance(self, now: int) -> None:
        for host in self.hosts:
            host.runtime.advance(now)
            if host.runtime.roster.watching:
                host.runtime.watch()
            if self.queue:
                self.drain()
        for client in self.clients:
            client.tick(now)
        self.drain()

    def drain(self) -> None:
        while self.queue:
            sender, sent = self.queue.popleft()
            self._sink(sent)
            for host in self.hosts:
                host.take(sent, sender)
            for listener in self.listeners.get(sent.topic, ()):
                listener(sent)

    def finish(self) -> None:
        """Answers what still waits for a pose."""
        for host in self.hosts:
            host.runtime.flush()
            self.drain()
            for part in list(host.runtime.message_parts.values()):
                part.reporter.call(part.behaviour.finish)
                self.drain()

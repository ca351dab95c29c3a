"""Carries messages between an offline run's bus and the programs' domain."""

import time
from collections.abc import Callable, Mapping

from mr_sim_bridge.codec import decode
from mr_sim_bridge.offline.bus import Bus, Sent
from mr_sim_bridge.ros.clients.group import ProgramGroup
from mr_sim_bridge.ros.clients.topics_node import Ends, Graph
from mr_sim_bridge.ros.endpoints import is_installed
from mr_sim_core.errors import InputError
from mr_sim_core.messages import message_class, type_name
from mr_sim_core.names import TOPIC

CLOCK, CLOCK_TYPE = "/clock", "rosgraph_msgs/msg/Clock"
_CHECK_EVERY = 0.05  # seconds
_SLICE = 20_000_000  # nanoseconds of one wait


class _FromProgram(Sent):
    """The other programs have had it already."""


class Link:
    """``offered`` has the topics of the run, and says which are latched."""

    def __init__(
        self,
        group: ProgramGroup,
        bus: Bus,
        offered: Mapping[str, bool],
        send: Callable[[Sent], None],
    ) -> None:
        self.group, self.node, self.bus, self.offered = group, group.node, bus, offered
        self.graph = Graph(frozenset(), {}, {})
        self.when = "before it had subscribed"  # for errors
        self.awaited: set[str] = set()  # the outputs that time waits for
        self.notes: dict[str, None] = {}
        self._send, self._checked = send, 0.0
        self._types: dict[str, str] = {}  # of our publishers and subscriptions
        self._inputs: set[str] = set()
        if CLOCK not in self.node.publishers:
            self.node.advertise(CLOCK, CLOCK_TYPE, latched=False)
        for topic in (
            topic for topic, latched in offered.items() if latched and TOPIC.fullmatch(topic)
        ):
            self._listen(topic)  # A later subscriber must get it too.

    def match(self) -> list[str]:
        """Follows the programs' subscriptions and publishers. Returns the topics that are new."""
        self.graph, node, new = self.node.graph(), self.node, []
        for topic, ends in self.graph.subscribers.items():
            if topic in self.offered and topic != CLOCK and topic not in node.publishers:
                self._require(topic, ends.msgtype)
                node.advertise(topic, ends.msgtype, ends.latched or self.offered[topic])
                new.append(topic)
            if topic in self.offered and topic != CLOCK:
                self._listen(topic)
        for topic, ends in self.graph.publishers.items():
            if topic not in node.subscriptions and self._is_heard(topic, ends):
                node.subscribe(topic, ends)
                new.append(topic)
        return new

    @property
    def in_the_loop(self) -> set[str]:
        """The nodes that read what the run publishes, or publish what it reads."""
        inputs, outputs = self.graph.subscribers, self.graph.publishers
        ends = [inputs[topic] for topic in inputs if topic in self.offered and topic != CLOCK]
        ends += [outputs[topic] for topic in outputs if self.matters(topic)]
        return {node for each in ends for node in each.nodes}

    def matters(self, output: str) -> bool:
        """Whether the run depends on what a program publishes there."""
        return output in self.awaited or self.bus.is_read(output)

    def publish(self, sent: Sent) -> bool:
        """Returns whether any program subscribes to it."""
        topic, msgtype = sent.topic, type_name(sent.message)
        if topic not in self.node.publishers:
            if not is_installed(msgtype):
                return False
            self.node.advertise(topic, msgtype, latched=True)
        if (ends := self.graph.subscribers.get(topic)) and ends.msgtype != msgtype:
            cause = f"subscribes to {topic} as {ends.msgtype}, but it is {msgtype}"
            raise self.group.owner(topic).failure(cause)
        self.node.publish(topic, bytes(sent.raw))
        return ends is not None

    def collect(self, now: int) -> list[str]:
        """Puts on the bus what the programs have published. Returns the topic of each message."""
        taken = self.node.take()
        for topic, raw in taken:
            try:
                message = decode(raw, self._types[topic])
            except ValueError as error:
                raise self.group.owner(topic).failure(f"sent on {topic} what is {error}") from None
            latched = topic in self.graph.publishers and self.graph.publishers[topic].latched
            self.bus.queue.append((None, _FromProgram(topic, now, message, raw, None, latched)))
        return [topic for topic, _ in taken]

    def wait(self, done: Callable[[], object], seconds: float) -> bool:
        """Until ``done``, which must take what has come. A crash meanwhile raises ClientError."""
        deadline = time.monotonic() + seconds
        while not done():
            now = time.monotonic()
            if now >= deadline:
                return False
            self.node.wait(min(_SLICE, int((deadline - now) * 1e9)))
            self.check()
        return True

    def check(self, *, now: bool = False) -> None:
        if now or time.monotonic() - self._checked > _CHECK_EVERY:
            self._checked = time.monotonic()
            for program in self.group.programs:
                program.check(self.when)
                if program.ended and program.spec.answers:
                    raise program.failure(f"exited {self.when}")

    def _listen(self, topic: str) -> None:
        if topic not in self._inputs:
            self._inputs.add(topic)
            self.bus.listeners.setdefault(topic, []).append(self._forward)

    def _forward(self, sent: Sent) -> None:
        if not isinstance(sent, _FromProgram):
            self._send(sent)

    def _require(self, topic: str, msgtype: str) -> None:
        if not is_installed(msgtype):
            package = msgtype.partition("/")[0]
            cause = f"uses {topic}, whose package {package} mr-sim's own Python cannot import"
            raise self.group.owner(topic).failure(f"{cause}. Source its workspace")

    def _is_heard(self, topic: str, ends: Ends) -> bool:
        """Whether the run has a use for an output, and can read it."""
        if topic == CLOCK:
            raise self.group.owner(topic).failure("publishes /clock, which is the run's to publish")
        for host in self.bus.hosts:
            wiring = host.runtime.wiring
            if topic in wiring.read and not wiring.accepts(topic, ends.msgtype):
                wanted = " or ".join(wiring.read[topic][:4])
                cause = f"publishes {topic} as {ends.msgtype}, but the scene reads it as {wanted}"
                raise self.group.owner(topic).failure(cause)
        if self.matters(topic):
            self._require(topic, ends.msgtype)
        elif not self.bus.wanted(topic):
            return False
        try:
            readable = is_installed(ends.msgtype) and message_class(ends.msgtype) is not None
        except InputError:
            readable = False
        if readable:
            self._types[topic] = ends.msgtype
        else:
            self.notes[f"{topic} is not recorded, since {ends.msgtype} is not installed here"] = (
                None
            )
        return readable

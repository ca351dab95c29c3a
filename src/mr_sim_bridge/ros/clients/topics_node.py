"""A hidden node that publishes and subscribes to bytes, on the topics that other nodes use."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from mr_sim_bridge.ros.data_thread import UnservedGroup, take_all
from mr_sim_bridge.ros.endpoints import advertise, qos, subscribe
from mr_sim_bridge.ros.rclpy_compat import Waiter
from mr_sim_bridge.ros.tools.tool_node import ToolNode

_OF_EVERY_NODE = ("/rosout", "/parameter_events")
_LATCHED_DEPTH = 100  # /tf_static comes in several messages


class Ends(NamedTuple):
    """The publishers of a topic, or its subscribers."""

    msgtype: str
    nodes: tuple[str, ...]
    reliable: bool
    latched: bool


class Graph(NamedTuple):
    """Of the other nodes."""

    nodes: frozenset[str]
    publishers: dict[str, Ends]
    subscribers: dict[str, Ends]


class TopicsNode(ToolNode):
    def __init__(self) -> None:
        super().__init__("clients")
        self.publishers: dict[str, Any] = {}
        self.subscriptions: dict[str, Any] = {}
        self.group = UnservedGroup()
        self._waiter = Waiter(self.context, self.group)
        self._services: Sequence[Any] = ()
        self._latched: set[str] = set()
        self._sent: dict[str, deque[bytes]] = {}  # what its own subscriptions will hear too

    def nodes(self) -> frozenset[str]:
        names = self.node.get_node_names_and_namespaces()
        return frozenset(_full(*name) for name in names if name[0] != self.name)

    def graph(self) -> Graph:
        node = self.node
        topics = [
            name for name, _ in node.get_topic_names_and_types() if name not in _OF_EVERY_NODE
        ]
        publishers, subscribers = (
            {topic: ends for topic in topics if (ends := self._ends(find(topic), agree))}
            for find, agree in (
                (node.get_publishers_info_by_topic, all),
                (node.get_subscriptions_info_by_topic, any),
            )
        )
        return Graph(self.nodes(), publishers, subscribers)

    def advertise(self, topic: str, msgtype: str, latched: bool) -> None:
        self._latched |= {topic} if latched else set()
        self.publishers[topic] = advertise(self.node, topic, msgtype, True, latched, _LATCHED_DEPTH)

    def subscribe(self, topic: str, ends: Ends) -> None:
        profile = qos(ends.msgtype, ends.reliable, ends.latched)
        self.subscriptions[topic] = subscribe(self.node, topic, ends.msgtype, profile, self.group)
        self.wake_for(self._services)

    def wake_for(self, services: Sequence[Any]) -> None:
        """The replies to these service clients end a ``wait`` too."""
        self._services = services
        self._waiter.watch(list(self.subscriptions.values()), services)

    def publish(self, topic: str, raw: bytes) -> None:
        if topic in self.subscriptions or topic in self._latched:  # A later one hears those too.
            self._sent.setdefault(topic, deque(maxlen=2 * _LATCHED_DEPTH)).append(_unpadded(raw))
        self.publishers[topic].publish(raw)

    def wait(self, timeout: int) -> None:
        self._waiter.wait(timeout)

    def take(self) -> list[tuple[str, bytes]]:
        """What other nodes have published since, by the order of the topics' names."""
        return [
            (topic, raw)
            for topic, subscription in sorted(self.subscriptions.items())
            for raw, _ in take_all(subscription)
            if not self._is_own(topic, raw)
        ]

    def _is_own(self, topic: str, raw: bytes) -> bool:
        sent = self._sent.get(topic)
        if sent and _unpadded(raw) in sent:
            sent.remove(_unpadded(raw))
            return True
        return False

    def _ends(self, infos: list[Any], agree: Any) -> Ends | None:
        infos = [info for info in infos if info.node_name != self.name]
        if not infos:
            return None
        return Ends(
            min(info.topic_type for info in infos),
            tuple(sorted(_full(info.node_name, info.node_namespace) for info in infos)),
            agree(info.qos_profile.reliability == ReliabilityPolicy.RELIABLE for info in infos),
            agree(
                info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for info in infos
            ),
        )


def _full(name: str, namespace: str) -> str:
    return f"{namespace.rstrip('/')}/{name}"


def _unpadded(raw: bytes) -> bytes:
    """DDS pads a message to four bytes, and notes that in its header."""
    return raw[4:].rstrip(b"\0")

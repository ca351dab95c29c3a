"""A room's side of a live world: its command service, and its robots' command topics."""

from typing import Any

from mr_sim._connect import connect
from mr_sim._descriptions import from_ros
from mr_sim._offline import controllers
from mr_sim.room.worlds import commanded_by, edited, twist
from mr_sim_bridge.codec import build, encode
from mr_sim_bridge.ros.endpoints import advertise
from mr_sim_bridge.ros.tools.tool_node import ToolNode
from mr_sim_core.messages import Twist, TwistStamped, type_name
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import Scene

_PATIENCE = 5.0  # seconds for a command, and so also for an exit when the world has gone first
_PLAIN, _STAMPED = type_name(Twist), type_name(TwistStamped)


class LiveWorld:
    """``with_clients`` says whether the scene's clients are running beside it."""

    def __init__(self, scene: Scene, names: Names, with_clients: bool) -> None:
        self._scene, self._names = scene, names
        self._commanded = commanded_by(scene, controllers(scene)) if with_clients else set()
        self.client = connect(names.namespace, timeout=_PATIENCE)
        self._tool = ToolNode("room")
        self._node = self._tool.node
        self._publishers: dict[str, tuple[Any, str]] = {}

    def load(self, snapshot: dict[str, Any]) -> Scene:
        with from_ros(self._names):
            return edited(self._scene, snapshot)

    def commanded(self) -> set[str]:
        return self._commanded

    def advance(self) -> None:
        """It runs by itself."""

    def drive(self, topic: str, speed: float, turn: float) -> None:
        """A topic has one type, so it takes that of any other publisher."""
        if topic not in self._publishers:
            others = {found.topic_type for found in self._node.get_publishers_info_by_topic(topic)}
            kind = _STAMPED if _STAMPED in others else _PLAIN
            self._publishers[topic] = advertise(self._node, topic, kind), kind
        (publisher, kind), message = self._publishers[topic], twist(speed, turn)
        if kind == _STAMPED:
            seconds, rest = self._node.get_clock().now().seconds_nanoseconds()
            header = {"stamp": {"sec": seconds, "nanosec": rest}}
            message = build(kind, {"header": header, "twist": message})
        publisher.publish(bytes(encode(message)))

    def close(self) -> None:
        self.client.close()
        self._tool.close()

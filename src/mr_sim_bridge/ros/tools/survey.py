"""Listens to a live graph for a few seconds, and notes who publishes and subscribes to what."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from mr_sim_bridge.bags import BagWriter, Channel
from mr_sim_bridge.ros.data_thread import DataThread
from mr_sim_bridge.ros.endpoints import is_installed
from mr_sim_bridge.ros.input_topic import InputTopic
from mr_sim_bridge.ros.tools.tool_node import ToolNode
from mr_sim_core.messages import Message

_DISCOVERY = 3.5  # seconds: Fast DDS may show a node only at its next announcement, one in 3 s
_GRACE = 5.0  # seconds more for a topic that is scarce: on a busy machine, DDS matches late
_MOST_BYTES = 64 * 2**20  # kept of each topic
_COMMANDS = (
    "control_msgs/action/",
    "trajectory_msgs/msg/JointTrajectory",
    "std_msgs/msg/Float64MultiArray",
)
_SETTINGS = (
    *("joints", "joint", "interface_name", "allow_stalling", "allow_partial_joints_goal"),
    "allow_nonzero_velocity_at_trajectory_end",
)
_ANSWER = 2.0  # seconds that a controller has to give a parameter


@dataclass(frozen=True)
class Endpoint:
    node: str
    msgtype: str
    reliable: bool
    latched: bool


@dataclass
class TopicStatistics:
    """One topic of the live graph."""

    publishers: list[Endpoint]
    subscribers: list[Endpoint]
    input: InputTopic | None = None  # if it was listened to
    settings: dict[str, Any] = field(default_factory=dict)  # of the controller that it commands
    size: int = 0  # of all that was received, in bytes
    kept: list[tuple[int, str, bytes]] = field(default_factory=list)

    @property
    def received(self) -> int:
        return self.input.received if self.input else 0

    @property
    def lost(self) -> int:
        return self.input.dropped if self.input else 0

    def controller(self, topic: str) -> str | None:
        """The node of the ros2_control controller that takes commands or gives feedback here."""
        ends = self.publishers if topic.endswith("/_action/feedback") else self.subscribers
        own = (each for each in ends if topic.startswith(f"{each.node}/") and "/mr/" not in topic)
        return next((each.node for each in own if each.msgtype.startswith(_COMMANDS)), None)

    @property
    def scarce(self) -> bool:
        """Whether too few messages came to judge it by. A latched topic needs only one."""
        needed = 1 if all(each.latched for each in self.publishers) else 3
        return bool(self.input and self.publishers) and self.received < needed


def survey(
    wanted: Callable[[str, str], bool], seconds: float, writer: BagWriter
) -> dict[str, TopicStatistics]:
    """Records the topics that ``wanted(topic, type)`` accepts. It publishes nothing."""
    tool = ToolNode("survey")
    node, data_thread = tool.node, DataThread(tool.context, lambda: None, lambda: 100_000_000)
    topics: dict[str, TopicStatistics] = {}

    def keep(topic: str, message: Message, raw: bytes) -> None:
        traffic = topics[topic]
        traffic.size += len(raw)
        if traffic.size <= _MOST_BYTES:
            traffic.kept.append((time.time_ns(), message.__msgtype__, raw))

    try:
        data_thread.start()
        end = time.monotonic() + _DISCOVERY + seconds
        while time.monotonic() < end + _GRACE * any(each.scarce for each in topics.values()):
            time.sleep(0.2)
            for topic, types in node.get_topic_names_and_types():
                traffic = topics.setdefault(topic, TopicStatistics([], []))
                traffic.publishers = _endpoints(node.get_publishers_info_by_topic(topic), node)
                traffic.subscribers = _endpoints(node.get_subscriptions_info_by_topic(topic), node)
                usable = tuple(kind for kind in types if wanted(topic, kind) and is_installed(kind))
                if traffic.input:
                    traffic.input.match()
                elif usable and traffic.publishers:
                    traffic.input = InputTopic(node, data_thread, topic, usable, 0, keep)
        for topic, traffic in topics.items():
            if controller := traffic.controller(topic):
                traffic.settings = _settings(tool, controller)
    finally:
        data_thread.stop()
        tool.close()
    _write(topics, writer)
    return topics


def _settings(tool: ToolNode, controller: str) -> dict[str, Any]:
    """One at a time, since a node gives none if it lacks one."""
    client, found = tool.node.create_client(GetParameters, f"{controller}/get_parameters"), {}
    for name in _SETTINGS if client.wait_for_service(_ANSWER) else ():
        future = client.call_async(GetParameters.Request(names=[name]))
        tool.executor.spin_until_future_complete(future, _ANSWER)
        for value in reply.values if (reply := future.result()) else ():
            if value.type:
                found[name] = (
                    list(value.string_array_value) or value.string_value or value.bool_value
                )
    tool.node.destroy_client(client)
    return found


def _write(topics: dict[str, TopicStatistics], writer: BagWriter) -> None:
    records = [
        (when, topic, kind, raw) for topic, each in topics.items() for when, kind, raw in each.kept
    ]
    for when, topic, kind, raw in sorted(records, key=lambda record: record[0]):
        writer.write(writer.add(Channel(topic, kind)), when, raw)


def _endpoints(found: list[Any], node: Any) -> list[Endpoint]:
    return [
        Endpoint(
            f"{info.node_namespace.rstrip('/')}/{info.node_name}",
            info.topic_type,
            info.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
            info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
        )
        for info in found
        if info.node_name != node.get_name()
    ]

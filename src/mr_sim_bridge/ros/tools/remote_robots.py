"""Drives a scene's robots and reads its sensors by entity name, for clients without ROS."""

import threading
import time
from typing import Any

from mr_sim_bridge.codec import decode, encode
from mr_sim_bridge.ros.endpoints import advertise, qos, ros_class
from mr_sim_bridge.ros.tools.tool_node import ToolNode
from mr_sim_core.client import WorldClient
from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import AT_REST, Velocity
from mr_sim_core.messages import Message, Twist, twist_message, type_name

_TWIST = type_name(Twist)
_PATIENCE = 5.0  # seconds for a topic's first message or subscriber; discovery alone may take 3
_SILENCE = 0.5  # seconds after which a robot is stopped, and a reading is too old


class RemoteRobots:
    """Commands go only to a guard's or a virtual drive's input, so none can bypass a guard."""

    def __init__(self, world: WorldClient) -> None:
        self._world, self._lock, self._running = world, threading.Lock(), True
        self._tool = ToolNode("text")
        self._node = self._tool.node
        self._publishers: dict[str, Any] = {}
        self._driven: dict[str, tuple[object, float]] = {}  # by robot: who, and when last
        self._readings: dict[str, tuple[str, bytes, float] | None] = {}
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def drive(self, owner: object, robot: str, speeds: list[float]) -> None:
        if robot not in self._publishers:
            wires = self._world.call("wiring")
            inputs = {wire["entity"]: wire["topic"] for wire in wires if wire["drives"]}
            topic = _choose(robot, inputs, "takes commands")
            publisher = advertise(self._node, topic, _TWIST)
            _await(publisher.get_subscription_count, f"Nothing takes commands on {topic}.")
            self._publishers[robot] = publisher
        with self._lock:
            self._driven[robot] = owner, time.monotonic()
            x, y, z, *turn = speeds
            self._send(robot, Velocity((x, y, z), (turn[0], turn[1], turn[2])))

    def read(self, sensor: str) -> Message:
        """The newest message of ``entity`` or, if it has several, of ``entity.behaviour``."""
        if sensor not in self._readings:
            self._subscribe(sensor)

        def fresh() -> Any:
            reading = self._readings[sensor]
            return reading if reading and time.monotonic() - reading[2] < _SILENCE else None

        msgtype, raw, _ = _await(fresh, f"'{sensor}' is publishing nothing.")
        return decode(raw, msgtype)

    def stop(self, owner: object) -> None:
        self._stop_where(lambda who, when: who is owner)

    def close(self) -> None:
        self._stop_where(lambda who, when: True)
        self._running = False
        self._thread.join()
        self._tool.close()

    def _subscribe(self, sensor: str) -> None:
        wires = [w for w in self._world.call("wiring") if w["port"] == "output"]
        topics = {f"{w['entity']}.{w['behaviour']}": w["topic"] for w in wires}
        topics |= {wire["entity"]: wire["topic"] for wire in reversed(wires)}
        topic = _choose(sensor, topics, "has an output")
        found = _await(
            lambda: self._node.get_publishers_info_by_topic(topic), f"Nothing publishes {topic}."
        )
        msgtype = found[0].topic_type
        profile = qos(msgtype, reliable=False)
        profile.depth = 1

        def keep(raw: bytes) -> None:
            self._readings[sensor] = msgtype, raw, time.monotonic()

        self._readings[sensor] = None
        self._node.create_subscription(ros_class(msgtype), topic, keep, profile, raw=True)

    def _send(self, robot: str, velocity: Velocity) -> None:
        self._publishers[robot].publish(bytes(encode(twist_message(velocity))))

    def _stop_where(self, due: Any) -> None:
        with self._lock:
            for robot in [robot for robot, driven in self._driven.items() if due(*driven)]:
                del self._driven[robot]
                self._send(robot, AT_REST)

    def _spin(self) -> None:
        while self._running:
            self._tool.executor.spin_once(timeout_sec=0.05)
            self._stop_where(lambda who, when: time.monotonic() - when > _SILENCE)


def _choose(name: str, topics: dict[str, str], does: str) -> str:
    if name not in topics:
        raise InputError(f"No entity '{name}' {does}. {choices(name, topics)}")
    return topics[name]


def _await(condition: Any, refusal: str) -> Any:
    deadline = time.monotonic() + _PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise InputError(refusal)
        time.sleep(0.005)
    return value

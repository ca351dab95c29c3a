"""Publishes a guard's stop command in its place."""

import time
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from mr_sim_bridge.ros.data_thread import UnservedGroup, take_all
from mr_sim_bridge.ros.endpoints import advertise, ros_class, subscribe
from mr_sim_core.runtime.notes import Heartbeat

_JOINT_STATE = "sensor_msgs/msg/JointState"
_PATIENCE = 2.0  # seconds that it waits for an arm's joint states


class Stopper:
    """Its publisher is connected to the robot before it is needed."""

    def __init__(self, node: Any, beat: Heartbeat) -> None:
        self._node, self._route = node, (beat.topic, beat.msgtype)
        self._publisher = advertise(node, *self._route)
        self._states: Any = None
        self._states_topic = ""
        self._positions: dict[str, float] = {}
        self._subscribers, self._began = 0, 0.0
        self.left = 0  # messages of the present burst

    def fits(self, beat: Heartbeat) -> bool:
        return (beat.topic, beat.msgtype) == self._route

    def follow(self, topic: str) -> None:
        """Subscribes to an arm's joint states, or to none."""
        if topic != self._states_topic:
            if self._states:
                self._node.destroy_subscription(self._states)
            profile = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
            self._states_topic = topic
            self._states = topic and subscribe(
                self._node, topic, _JOINT_STATE, profile, UnservedGroup()
            )

    def close(self) -> None:
        self.follow("")
        self._node.destroy_publisher(self._publisher)

    def joined(self) -> bool:
        """Whether a subscriber has come since the last call."""
        before, self._subscribers = self._subscribers, self._publisher.get_subscription_count()
        return self._subscribers > before

    def begin(self, count: int) -> None:
        """An arm is held where it is next heard to be. It may have left an older position."""
        self.left, self._positions, self._began = count, {}, time.monotonic()
        if self._states:
            take_all(self._states)

    def send(self, beat: Heartbeat, age: float) -> None:
        """The next message of the burst. The heartbeat is ``age`` seconds old."""
        if not beat.message:
            self.left = 0
            return
        message = deserialize_message(bytes.fromhex(beat.message), ros_class(beat.msgtype))
        if self._states and not self._fill_positions(message):
            self.left *= time.monotonic() - self._began < _PATIENCE
            return
        stamp = message.header.stamp if hasattr(message, "header") else None
        if stamp and (stamp.sec or stamp.nanosec):
            seconds, stamp.nanosec = divmod(stamp.nanosec + int(age * 1e9), 10**9)
            stamp.sec += seconds
        self._publisher.publish(message)
        self.left -= 1

    def _fill_positions(self, message: Any) -> bool:
        is_trajectory = hasattr(message, "points")
        if is_array := hasattr(message, "layout"):  # Its labels name the joints.
            names = [dimension.label for dimension in message.layout.dim]
        else:
            names = message.joint_names if is_trajectory else message.name
        if not self._positions.keys() >= set(names):
            for raw, _ in take_all(self._states):
                state = deserialize_message(raw, ros_class(_JOINT_STATE))
                pairs = zip(state.name, state.position, strict=False)
                self._positions |= {name: at for name, at in pairs if abs(at) < 1e9}
        if not self._positions.keys() >= set(names):
            return False
        positions = [self._positions[name] for name in names]
        if is_trajectory:
            for point in message.points:
                point.positions = positions
        else:
            setattr(message, "data" if is_array else "position", positions)
        return True

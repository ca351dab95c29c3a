"""Stops a base whose guard has died or hangs, from a process of its own.

It loads no scene and none of the core's heavy parts: each guard's heartbeat says how to stop its
base. Usage: python -m mr_sim_bridge.ros.watchdog [--confine NAME] [--ros-args ...]
"""

import argparse
import gc
import json
import signal
import sys
import threading
import time
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from mr_sim_bridge.ros.arguments import RosArguments
from mr_sim_bridge.ros.endpoints import advertise, qos, ros_class, subscribe
from mr_sim_bridge.ros.pump import PumpGroup
from mr_sim_bridge.ros.rclpy_compat import take
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names

_NOTES, _BYTES, _NOTE_START = "_v1/notes", "std_msgs/msg/UInt8MultiArray", 16
_ARRAY = "diagnostic_msgs/msg/DiagnosticArray"
_TYPES = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
_PERIOD, _REPORTS = 0.02, 1.0  # seconds
_BURST, _LAST_WORD = 25, 5  # zeros after a guard that fell silent, and after one that stopped
_OUTLAST = 3.0  # seconds that it waits at exit for the guards to end first
_WATCHING, _SILENT, _INACTIVE = "watching", "held: the guard is silent", "the guard is not active"


class _Ward:
    """One guard, and a line to its base that is open before it is needed."""

    def __init__(self, node: Any, names: Names, key: str) -> None:
        self._node, self._names = node, names
        self.entity = key.partition(":")[0]
        self.condition, self.zeros = _WATCHING, 0
        self._heard = self._timeout = 0.0
        self._stamp, self._frame, self._subscribers = 0, "", 0
        self._line: tuple[str, str] | None = None
        self._publisher: Any = None

    def hear(self, stop: dict[str, Any]) -> None:
        self._timeout, self._stamp = float(stop["timeout"]), int(stop["stamp"])
        self._heard, self._frame = time.monotonic(), str(stop["frame"])
        self.condition, self.zeros = (_INACTIVE, _LAST_WORD) if stop["last"] else (_WATCHING, 0)
        line = self._names.topic(stop["topic"], self.entity), stop["type"]
        if line != self._line and line[1] in _TYPES:
            if self._publisher:
                self._node.destroy_publisher(self._publisher)
            self._line, self._publisher = line, advertise(self._node, *line)

    def tend(self) -> None:
        """Sends a burst when the guard falls silent, and another to a base that connects later."""
        silence = time.monotonic() - self._heard
        subscribers = self._publisher.get_subscription_count() if self._publisher else 0
        joined, self._subscribers = subscribers > self._subscribers, subscribers
        fell_silent = self.condition == _WATCHING and silence > self._timeout
        if fell_silent or (self.condition == _SILENT and joined):
            self.condition, self.zeros = _SILENT, _BURST
        if self.zeros and self._line:
            zero = ros_class(self._line[1])()
            if hasattr(zero, "header"):
                stamp = divmod(max(self._stamp, 0) + int(silence * 1e9), 10**9)
                zero.header.stamp.sec, zero.header.stamp.nanosec = stamp
                zero.header.frame_id = self._frame
            self._publisher.publish(zero)
        self.zeros = max(self.zeros - 1, 0)

    def status(self, name: str) -> DiagnosticStatus:
        failed = self.condition == _SILENT
        values = {"outcome": "failed" if failed else "full", "entity": self.entity}
        values |= {"behaviour": "watchdog", "others": "", "reason": self.condition, "detail": ""}
        return DiagnosticStatus(
            level=DiagnosticStatus.ERROR if failed else DiagnosticStatus.OK,
            name=name,
            message=f"{values['outcome']}: {self.condition}",
            hardware_id=self.entity,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )


class Watchdog:
    """It reads every waiting heartbeat before it judges, so its own delays raise no alarm."""

    def __init__(self, node: Any, names: Names) -> None:
        self._node, self._names = node, names
        self.wards: dict[str, _Ward] = {}
        self._notes = subscribe(node, names.own(_NOTES), _BYTES, qos(_BYTES), PumpGroup())
        self._interactions = advertise(node, names.own("interactions"), _ARRAY)
        self._diagnostics = advertise(node, names.topic("/diagnostics"), _ARRAY)
        self._said: dict[str, str] = {}
        self._reported = 0.0

    @property
    def needed(self) -> bool:
        return any(ward.condition == _WATCHING or ward.zeros for ward in self.wards.values())

    def tend(self) -> None:
        for _ in range(2000):
            if (taken := take(self._notes)) is None:
                break
            if b'"stop"' in taken[0]:
                self._read(taken[0])
        for ward in self.wards.values():
            ward.tend()
        conditions = {key: ward.condition for key, ward in self.wards.items()}
        if conditions != self._said or time.monotonic() - self._reported >= _REPORTS:
            self._report(conditions)

    def _read(self, raw: bytes) -> None:
        try:
            _, (kind, key, data) = json.loads(raw[_NOTE_START : raw.rindex(b"]") + 1])
            if kind == "tell" and "timeout" in data["stop"]:
                ward = self.wards.get(key) or _Ward(self._node, self._names, key)
                ward.hear(data["stop"])
                self.wards[key] = ward
        except (ValueError, TypeError, KeyError):
            return  # It is another behaviour's note.

    def _report(self, conditions: dict[str, str]) -> None:
        for key, condition in conditions.items():
            if condition == _SILENT != self._said.get(key):
                self._node.get_logger().error(f"The guard {key} is silent. Stopping its base.")
        self._said, self._reported = conditions, time.monotonic()
        own = self._node.get_fully_qualified_name()
        for publisher, name in (
            (self._interactions, "{} watchdog"),
            (self._diagnostics, own + ": {}"),
        ):
            array = DiagnosticArray()
            array.header.stamp = self._node.get_clock().now().to_msg()
            array.status = [ward.status(name.format(ward.entity)) for ward in self.wards.values()]
            if array.status:
                publisher.publish(array)


def watch(names: Names) -> int:
    """Runs until a signal, and then until the guards have ended. Returns 1 if one has not."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    namespace, _, name = names.node("watchdog").rpartition("/")
    node = rclpy.create_node(
        name,
        namespace=namespace,
        context=context,
        parameter_overrides=[Parameter("use_sim_time", value=False)],
    )
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    watchdog, deadline = Watchdog(node, names), None
    gc.freeze()  # A full collection would delay a stop.
    while deadline is None or (watchdog.needed and time.monotonic() < deadline):
        if stop.is_set() and deadline is None:
            deadline = time.monotonic() + _OUTLAST
        time.sleep(_PERIOD)
        watchdog.tend()
        executor.spin_once(timeout_sec=0)
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown(context=context)
    return int(watchdog.needed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--confine", metavar="NAME", help="keep every topic in this namespace")
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[])
    options = parser.parse_args()
    try:
        ros = RosArguments.parse(options.ros_args)
        namespace = f"{ros.namespace.rstrip('/')}/{options.confine or ''}"
        return watch(Names(namespace, ros.remaps, confined=bool(options.confine)))
    except InputError as error:
        print(f"mr-sim: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())

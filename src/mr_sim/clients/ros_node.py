"""Runs a controller as an ordinary rclpy node, which is wired by remapping alone.

Usage: python -m mr_sim.clients.ros_node NAME CONTROLLER PARAMS_JSON FOLDER [--ros-args ...]
"""

import contextlib
import importlib
import json
import re
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from mr_sim.clients.loading import ControllerError, load_controller


def _message_class(name: str) -> Any:
    return getattr(importlib.import_module(name.split("/")[0] + ".msg"), name.split("/")[-1])


def _value(kind: str, value: Any) -> Any:
    """A field's value from plain data, where ``kind`` is its type as rclpy spells it."""
    if many := re.fullmatch(r"sequence<([^,>]+).*|(.+)\[\d+\]", kind):
        return [_value(many[1] or many[2], item) for item in value]
    if isinstance(value, Mapping):
        made = _message_class(kind)()
        for name, item in value.items():
            setattr(made, name, _value(made.get_fields_and_field_types()[name], item))
        return made
    return float(value) if kind in ("double", "float") else value


class ControllerNode(Node):
    """Topics are taken as relative, so that the node stays inside its namespace."""

    def __init__(self, name: str, controller: Any) -> None:
        super().__init__(name)
        self._controller = controller
        if hasattr(controller, "world"):  # It asks for the world's tree, as memory to share.
            from mr_sim import connect

            controller.world = connect(self.get_namespace(), timeout=60)
        self._outputs = {
            topic: self.create_publisher(_message_class(kind), topic.lstrip("/"), 10)
            for topic, kind in controller.publishes.items()
        }
        for topic, kind in controller.subscribes.items():
            listen = partial(self._receive, topic)
            self.create_subscription(
                _message_class(kind), topic.lstrip("/"), listen, qos_profile_sensor_data
            )
        if rate := getattr(controller, "rate", None):
            self.create_timer(1 / rate, self._tick)

    def _receive(self, topic: str, message: Any) -> None:
        self._send(self._controller.receive(topic, message))

    def _tick(self) -> None:
        self._send(self._controller.tick(self.get_clock().now().nanoseconds / 1e9))

    def _send(self, messages: Mapping[str, Any] | None) -> None:
        for topic, values in (messages or {}).items():
            self._outputs[topic].publish(_value(self._controller.publishes[topic], values))


def main() -> int:
    name, source, params, folder = sys.argv[1:5]
    try:
        controller = load_controller(source, json.loads(params), Path(folder))
    except ControllerError as error:
        print(f"{name}: {error}.", file=sys.stderr)
        return 2
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        try:
            rclpy.spin(ControllerNode(name, controller))
        except Exception:
            if rclpy.ok():  # Else a signal ended the context in the middle of a call.
                raise
    return 0


if __name__ == "__main__":
    sys.exit(main())

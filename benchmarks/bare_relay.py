"""The peer of live behaviours: an ordinary rclpy node that republishes each message untouched.

Usage: python bare_relay.py TYPE
"""

import contextlib
import importlib
import sys

import rclpy
from rclpy.executors import ExternalShutdownException

package, _, name = sys.argv[1].rpartition("/")
kind = getattr(importlib.import_module(package.replace("/", ".")), name)
rclpy.init()
node = rclpy.create_node("bare_relay")
node.create_subscription(kind, "bare/in", node.create_publisher(kind, "bare/out", 200).publish, 200)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)

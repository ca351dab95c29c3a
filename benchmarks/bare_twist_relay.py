"""The peer of the guard: an ordinary rclpy node that republishes each command untouched."""

import contextlib

import rclpy
from geometry_msgs.msg import TwistStamped
from rclpy.executors import ExternalShutdownException

rclpy.init()
node = rclpy.create_node("bare_twist_relay")
publisher = node.create_publisher(TwistStamped, "bare/out", 10)
node.create_subscription(TwistStamped, "bare/in", publisher.publish, 10)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)

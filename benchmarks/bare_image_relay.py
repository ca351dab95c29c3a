"""The peer of the live camera: an ordinary rclpy node that republishes each image untouched."""

import contextlib

import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image

rclpy.init()
node = rclpy.create_node("bare_image_relay")
node.create_subscription(Image, "bare/in", node.create_publisher(Image, "bare/out", 10).publish, 10)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)

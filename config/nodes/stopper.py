"""An ordinary rclpy node, which knows nothing of mr_sim: it drives on until something is ahead."""

import math
from contextlib import suppress

import rclpy
from geometry_msgs.msg import Twist
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan


class Stopper(Node):
    def __init__(self) -> None:
        super().__init__("stopper")
        self.speed = self.declare_parameter("speed", 0.5).value
        self.distance = self.declare_parameter("distance", 0.8).value
        self.commands = self.create_publisher(Twist, "cmd_vel", 10)
        self.create_subscription(LaserScan, "scan", self.on_scan, qos_profile_sensor_data)

    def on_scan(self, scan: LaserScan) -> None:
        command = Twist()
        command.linear.x = 0.0 if self.is_blocked(scan) else self.speed
        self.commands.publish(command)

    def is_blocked(self, scan: LaserScan) -> bool:
        for index, reach in enumerate(scan.ranges):
            angle = scan.angle_min + index * scan.angle_increment
            in_lane = math.cos(angle) > 0 and abs(reach * math.sin(angle)) < 0.3
            if in_lane and scan.range_min <= reach < self.distance:
                return True
        return False


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Stopper())

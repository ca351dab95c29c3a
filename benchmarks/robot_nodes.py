"""A stand-in robot's driver and its client, as plain rclpy nodes.

The driver sends 1,081 beams at 40 Hz and odometry at 50 Hz. The client commands it at 20 Hz.
Usage: python robot_nodes.py driver|client NAMESPACE
"""

import contextlib
import math
import sys
from array import array

import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import LaserScan


def driver(node):
    scans = node.create_publisher(LaserScan, "scan", 10)
    poses = node.create_publisher(Odometry, "odom", 10)
    scan = LaserScan(angle_min=-2.356, angle_max=2.356, angle_increment=0.004363, range_max=30.0)
    scan.ranges, odometry, yaw = array("f", [9.0] * 1081), Odometry(), 0.0
    odometry.header.frame_id, scan.header.frame_id = "odom", "laser"

    def send(publisher, message):
        message.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(message)

    def step():
        nonlocal yaw
        pose, twist = odometry.pose.pose, odometry.twist.twist
        yaw += twist.angular.z / 50
        pose.position.x += twist.linear.x * math.cos(yaw) / 50
        pose.position.y += twist.linear.x * math.sin(yaw) / 50
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        send(poses, odometry)

    def obey(command):
        if command.linear.x and not odometry.twist.twist.linear.x:
            print("the base is driven", flush=True)
        odometry.twist.twist = command

    node.create_timer(1 / 40, lambda: send(scans, scan))
    node.create_timer(1 / 50, step)
    node.create_subscription(Twist, "cmd_vel", obey, 10)


def client(node):
    commands, command = node.create_publisher(Twist, "mr/cmd_vel", 10), Twist()

    def look(scan):
        clear = min(scan.ranges) > 0.1
        command.linear.x, command.angular.z = 0.2 * clear, -0.6 * clear

    node.create_subscription(LaserScan, "mr/scan", look, 10)
    node.create_timer(1 / 20, lambda: commands.publish(command))


rclpy.init()
made = rclpy.create_node(sys.argv[1], namespace=sys.argv[2])
{"driver": driver, "client": client}[sys.argv[1]](made)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(made)

"""Stands in for the drivers and clients of robots r1 and r2, and logs what comes back as JSON."""

import json
import sys
import time
from pathlib import Path

import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan

rclpy.init()
node, seen, publishers = rclpy.create_node("two_robots"), {}, []
for robot in ("r1", "r2"):
    node.create_subscription(
        LaserScan,
        f"{robot}/mr/scan",
        lambda m, r=robot: seen.update({r: round(m.ranges[0], 3)}),
        10,
    )
    publishers += [
        node.create_publisher(kind, f"{robot}/{topic}", 10)
        for kind, topic in ((Odometry, "odom"), (LaserScan, "scan"))
    ]
node.create_subscription(Twist, "r1/cmd_vel", lambda m: seen.update(speed=round(m.linear.x, 3)), 10)
commands = node.create_publisher(Twist, "r1/mr/cmd_vel", 10)


def tick():
    for publisher in publishers:
        message = publisher.msg_type()
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(
            time.time_ns() - 30_000_000 * isinstance(message, LaserScan), 10**9
        )
        message.header.frame_id = "odom"
        if isinstance(message, LaserScan):
            message.ranges, message.range_max = [19.0], 20.0
        publisher.publish(message)
    command = Twist()
    command.linear.x = 0.2
    commands.publish(command)
    with Path(sys.argv[1]).open("a") as log:
        print(json.dumps(seen), file=log)


node.create_timer(0.05, tick)
rclpy.spin(node)

"""A minimal stand-in for a robot's drivers, on the live graph."""

import time

import numpy as np

from support.build import odom, scan

SCAN, ODOM = "sensor_msgs/msg/LaserScan", "nav_msgs/msg/Odometry"


class Driver:
    """Publishes a pose and a scan with the same stamp, and keeps what comes back."""

    def __init__(self, ros, scan_topic="/scan", odom_topic="/odom", out="/mr/scan", reliable=True):
        self.ros, self.out = ros, ros.collect(out, SCAN)
        self.scans = ros.publisher(scan_topic, SCAN, reliable)
        self.poses = ros.publisher(odom_topic, ODOM, reliable)

    def send(self, x=1.0, when=None):
        when = when or time.time()
        self.poses.send(odom(when, x))
        self.scans.send(scan(when))

    def until_range(self, expected, **send):
        self.out.clear()
        self.ros.until(
            lambda: self.out and np.isclose(self.out[-1].ranges[0], expected),
            lambda: self.send(**send),
        )

"""A stand-in base and a client on a live graph, driven from one thread of the test."""

import threading
import time

from std_srvs.srv import Trigger

from mr_sim_bridge.codec import build, decode
from support.build import head, ns, scan, twist
from support.guard import Base

TWIST, ARRAY = "geometry_msgs/msg/Twist", "diagnostic_msgs/msg/DiagnosticArray"


class LiveBase:
    """The base keeps its last command. The client repeats ``speed`` for as long as it is set."""

    def __init__(self, ros, msgtype=TWIST, sim_time=False, scan_rate=None):
        self.ros, self.base, self.farthest = ros, Base(acceleration=2.0), -1e9
        self.speed, self.odometry, self.sound = None, True, True
        self.shift = -time.time() + 1000 if sim_time else 0.0  # of its clock, in seconds
        self.commands = []
        self._period, self._scans = (1 / scan_rate, 1) if scan_rate else (0.02, 3)
        self._msgtype, self._running = msgtype, True
        self.reports = [ros.collect(topic, ARRAY) for topic in ("/mr/interactions", "/diagnostics")]
        self._odom = ros.publisher("/odom", "nav_msgs/msg/Odometry")
        self._scan = ros.publisher("/scan", "sensor_msgs/msg/LaserScan")
        self._fault = ros.publisher("/fault", "std_msgs/msg/Bool")
        self._client = ros.publisher("/mr/cmd_vel", TWIST)
        self._clock = ros.publisher("/clock", "rosgraph_msgs/msg/Clock") if sim_time else None
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()

    def connect(self):
        """The base subscribes."""
        self.ros.listen("/cmd_vel", self._msgtype, self._obey)

    def until_moving(self, speed, release=False):
        self.speed = speed
        self.ros.until(lambda: self.base.velocity[0] == speed, self.release if release else None)
        for reports in self.reports:
            reports.clear()

    def until_at_rest(self):
        self.ros.until(lambda: self.base.at_rest)

    def until_said(self, text):
        """Until the text is in a status on /mr/interactions, and in one on /diagnostics."""
        for reports in self.reports:
            self.ros.until(lambda r=reports: any(text in str(r.pop(0)) for _ in range(len(r))))

    def release(self):
        return self.ros.call("/mr/robot/release", Trigger, timeout=1)

    def each_step(self, step):
        """For a subclass that plays more devices."""

    def _obey(self, raw):
        self.commands.append(decode(raw, self._msgtype))
        self.base.command(0.0, self.commands[-1])

    def _run(self):
        last, step = time.monotonic(), 0
        while self._running:
            time.sleep(self._period)
            elapsed, now = time.monotonic() - last, time.time() + self.shift
            last, step = last + elapsed, step + 1
            self.base.step(0.0, elapsed)
            self.farthest = max(self.farthest, self.base.front)
            if self._clock:
                self._clock.send(
                    build("rosgraph_msgs/msg/Clock", {"clock": head(now, "")["stamp"]})
                )
            if self.odometry:
                self._odom.send(self.base.odometry(ns(now)))
            self.each_step(step)
            if step % self._scans == 0:
                self._scan.send(scan(now))
            if step % 3 == 0:
                self._fault.send(build("std_msgs/msg/Bool", {"data": not self.sound}))
                if self.speed is not None:
                    self._client.send(twist(self.speed))

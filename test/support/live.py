"""A private ROS domain on this machine, with a probe node and the graphs that a test starts."""

import fcntl
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import rclpy
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from mr_sim.processes.environment import isolated
from mr_sim_bridge.codec import decode, encode
from mr_sim_bridge.ros.dds_profiles import frequent_announcements
from mr_sim_bridge.ros.endpoints import qos, ros_class
from support.plugins import install


def _claim_domain():
    """A domain that no other test on this machine has, and the lock that keeps it so."""
    for domain in random.sample(range(20, 101), 81):
        lock = Path(tempfile.gettempdir(), f"mr_sim_domain_{os.getuid()}_{domain}").open("w")  # noqa: SIM115
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            lock.close()
        else:
            return domain, lock
    raise RuntimeError("every private ROS domain is taken")


class Publisher:
    def __init__(self, publisher):
        self.ros = publisher

    def send(self, message):
        self.ros.publish(message if isinstance(message, bytes) else bytes(encode(message)))


class Ros:
    """Messages are the core's dataclasses. It is a context manager, and the fixture ``ros``."""

    def __init__(self, folder, probe_transport=frequent_announcements):
        self.folder, self.processes = Path(folder), []
        domain, self._lock = _claim_domain()
        self._outside = dict(os.environ)
        self.environment = isolated(os.environ) | {"ROS_DOMAIN_ID": str(domain)}
        self.environment["ROS_LOG_DIR"] = str(self.folder / "ros_log")
        os.environ.clear()
        os.environ.update(self.environment)
        self.context = rclpy.Context()
        with probe_transport():
            rclpy.init(
                args=[], context=self.context, signal_handler_options=SignalHandlerOptions.NO
            )
            self.node = rclpy.create_node(
                "probe", context=self.context, start_parameter_services=False
            )
        self._executor = SingleThreadedExecutor(context=self.context)
        self._executor.add_node(self.node)
        self._clients, self._running = {}, True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._running = False
        for process in self.processes:
            if process.poll() is None:
                process.send_signal(signal.SIGCONT)
                process.send_signal(signal.SIGINT)
        for process in self.processes:
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self.context)
        self._lock.close()
        os.environ.clear()
        os.environ.update(self._outside)

    def spawn(self, *command):
        """Starts a process, which is ended with the test. Its output goes to ``log``."""
        with (self.folder / "graph.log").open("a") as log:
            words = [str(word) for word in command]
            process = subprocess.Popen(
                words, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        self.processes.append(process)
        return process

    def run(self, scene, *arguments):
        return self.spawn(sys.executable, "-m", "mr_sim", "run", scene, *arguments)

    def install(self, code, **classes):
        """Gives the processes that are started later these behaviours, by type."""
        install(self.folder, code, **classes)
        self.environment["PYTHONPATH"] = f"{self.folder}:{self.environment.get('PYTHONPATH', '')}"

    def pid(self, process):
        """Of a process of the graph that the test started, by the supervisor's own account."""
        return int(
            self.until(lambda: re.findall(rf"process {process} has pid (\d+)", self.log()))[-1]
        )

    def log(self):
        file = self.folder / "graph.log"
        return file.read_text() if file.exists() else ""

    def until(self, condition, meanwhile=None, period=0.02, timeout=60):
        """Polls until a condition holds, calling ``meanwhile`` each time. Returns its value."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            assert time.monotonic() < deadline, f"the condition never held. The log:\n{self.log()}"
            if meanwhile:
                meanwhile()
            time.sleep(period)
        return value

    def publisher(self, topic, msgtype, reliable=True, latched=False, subscribers=0):
        """Returns once so many subscribers have matched it."""
        made = self.node.create_publisher(
            ros_class(msgtype), topic, qos(msgtype, reliable, latched)
        )
        self.until(lambda: made.get_subscription_count() >= subscribers)
        return Publisher(made)

    def listen(self, topic, msgtype, callback, reliable=True, latched=False):
        """Calls back with each message's bytes, on the probe's thread."""
        profile = qos(msgtype, reliable, latched)
        return self.node.create_subscription(ros_class(msgtype), topic, callback, profile, raw=True)

    def collect(self, topic, msgtype, raw=False, **options):
        """A list that grows as messages arrive."""
        found = []
        self.listen(
            topic, msgtype, lambda b: found.append(b if raw else decode(b, msgtype)), **options
        )
        return found

    def call(self, service, kind, request=None, timeout=60):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        client = self._clients[service]
        self.until(client.service_is_ready)
        future = client.call_async(request or kind.Request())
        deadline = time.monotonic() + timeout
        self.until(lambda: future.done() or time.monotonic() > deadline, period=0.002, timeout=99)
        return future.result()

    def state(self, node):
        """A lifecycle node's state. DDS can lose a reply just after discovery, so it asks again."""
        reply = self.until(lambda: self.call(f"{node}/get_state", GetState, timeout=2))
        return reply.current_state.label

    def wait_active(self, *nodes):
        for node in nodes:
            self.until(lambda node=node: self.state(node) == "active", period=0.1)

    def transition(self, node, label):
        request = ChangeState.Request()
        request.transition.label = label
        return self.call(f"{node}/change_state", ChangeState, request).success

    def _spin(self):
        while self._running:
            self._executor.spin_once(timeout_sec=0.05)

"""Runs a demo's graph as real processes, cut off from any real robot, and listens to it."""

import os
import signal
import time
from functools import partial
from pathlib import Path

from mr_sim.examples._demo import Demo
from mr_sim.processes.environment import isolated
from mr_sim.processes.layout import Graph, stand_in_namespace
from mr_sim.processes.servers import servers
from mr_sim.processes.supervisor import Supervisor
from mr_sim_bridge.codec import decode
from mr_sim_bridge.ros.arguments import RosArguments
from mr_sim_bridge.ros.endpoints import qos, ros_class
from mr_sim_bridge.ros.tools.tool_node import ToolNode
from mr_sim_core.errors import InputError
from mr_sim_core.messages import type_name

_START_UP = 300.0  # seconds; kernels are compiled at the first run


def run_live(demo: Demo, log_file: Path, console: str | None = None) -> None:
    environment = isolated(os.environ)
    os.environ.clear()
    os.environ.update(environment)
    # Two demos at once may draw the same domain, but not the same namespace.
    ros = RosArguments(f"/demo_{os.getpid()}")
    commands = {c.name: c.line(ros) for c in Graph(demo.scene, stand_in=True).commands()}
    heard: set[str] = set()

    def listen(topic: str, raw: bytes) -> None:
        heard.add(topic)
        demo.see(topic, decode(raw, type_name(demo.topics[topic])))

    console_server = servers(
        {} if console is None else {"console": console}, "", ros, stand_in=True
    )
    with (
        log_file.open("w") as log,
        console_server,
        Supervisor(commands, log=log) as supervisor,
        ToolNode("observer", stand_in_namespace(ros.namespace)) as tool,
    ):
        for topic, kind in demo.topics.items():
            name, heed = type_name(kind), partial(listen, topic)
            tool.node.create_subscription(ros_class(name), topic, heed, qos(name), raw=True)
        deadline, running = time.monotonic() + _START_UP, False
        while time.monotonic() < deadline and not demo.finished():
            tool.executor.spin_once(timeout_sec=0.1)
            if supervisor.tend():
                raise InputError(f"A process of the demo failed. See {log_file}.")
            for name in demo.victims():
                supervisor.children[f"client.{name}"].send_signal(signal.SIGKILL)
            if not running and any(topic.startswith("mr/") for topic in heard):
                deadline, running = time.monotonic() + demo.limit, True
    if not running:
        raise InputError(f"The demo's graph published nothing. See {log_file}.")

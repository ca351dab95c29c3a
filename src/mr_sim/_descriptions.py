"""Reads the robot descriptions that a scene takes from a topic, live or from a bag."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from mr_sim_core.errors import InputError
from mr_sim_core.names import Names
from mr_sim_core.scene.formats.urdf.text import reading_topics

_STRING = "std_msgs/msg/String"
PATIENCE = 10.0  # seconds


def from_ros(names: Names) -> AbstractContextManager[None]:
    """Scenes that are loaded inside it wait for their descriptions on the live graph."""
    return reading_topics(lambda topic: _await(names.topic(topic)))


@contextmanager
def from_bag(bag: str | os.PathLike[str], names: Names | None = None) -> Iterator[None]:
    """Scenes that are loaded inside it take the bag's first description, and its message types."""
    from mr_sim_bridge.bags import BagReader
    from mr_sim_core.messages.registry import looking_in

    describe = partial(_recorded, bag, names or Names())
    with reading_topics(describe), looking_in(lambda: BagReader(bag).close()):
        yield


def _recorded(bag: str | os.PathLike[str], names: Names, name: str) -> str:
    from mr_sim_bridge.bags import BagReader
    from mr_sim_bridge.codec import decode

    topic = names.topic(name)
    with BagReader(bag) as reader:
        texts = [channel for channel in reader.channels if channel.msgtype == _STRING]
        for _, _, data in reader.messages([c for c in texts if f"/{c.topic.lstrip('/')}" == topic]):
            try:
                return decode(bytes(data), _STRING).data
            except ValueError:
                continue
    raise InputError(f"{bag} has no description on {topic}. Give the urdf a 'file' too")


def _await(topic: str) -> str:
    """In another process: one that has started ROS cannot be forked, or change its DDS profile."""
    from mr_sim.processes.environment import has_ros
    from mr_sim.processes.interpreter import ask

    if not has_ros():
        raise InputError(f"{topic} cannot be read without ROS 2. Give the urdf a 'file' too")
    answer = ask(sys.executable, "mr_sim._descriptions", topic, str(PATIENCE))
    if not (heard := json.loads(answer.splitlines()[-1])):
        raise InputError(
            f"nothing published {topic} within {PATIENCE:g} s. Start robot_state_publisher, "
            "or give the urdf a 'file' too"
        )
    return heard[0]


def _listen(topic: str, seconds: float) -> list[str]:
    from mr_sim_bridge.ros.endpoints import qos, ros_class
    from mr_sim_bridge.ros.tools.tool_node import ToolNode

    heard: list[str] = []
    with ToolNode("description") as tool:
        kind, profile = ros_class(_STRING), qos(_STRING, latched=True)
        tool.node.create_subscription(kind, topic, lambda m: heard.append(m.data), profile)
        deadline = time.monotonic() + seconds
        while not heard and time.monotonic() < deadline:
            tool.executor.spin_once(timeout_sec=0.1)
    return heard


if __name__ == "__main__":
    print(json.dumps(_listen(sys.argv[1], float(sys.argv[2]))))

"""Connects Python to a running world."""

import os

from mr_sim.processes.environment import dds_profile, require_ros
from mr_sim_core.client import WorldClient
from mr_sim_core.names import Names


def connect(namespace: str = "", *, timeout: float = 10.0) -> WorldClient:
    """A client of the live world in a ROS namespace. A command waits ``timeout`` seconds at most.

    It has a ROS context of its own, so it works with or without ``rclpy.init``.
    """
    require_ros()
    os.environ.update(dds_profile(os.environ))
    from mr_sim_bridge.ros.tools.command_client import CommandClient

    client = CommandClient(Names(namespace), timeout)
    return WorldClient(client.send, client.close)

"""A hidden node in a ROS context of its own, for tools that visit a graph."""

import secrets

import rclpy
from rclpy.executors import SingleThreadedExecutor
from typing_extensions import Self

from mr_sim_bridge.ros.contexts import hidden_node, start_context


class ToolNode:
    """It leaves signals, and any context of the caller's, alone."""

    def __init__(self, role: str, namespace: str = "", arguments: list[str] | None = None) -> None:
        self.name = f"_mr_sim_{role}_{secrets.token_hex(6)}"
        self.context = start_context()
        self.node = hidden_node(self.name, self.context, namespace, arguments)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self.context)

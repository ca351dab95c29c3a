"""A hidden node in a ROS context of its own, for tools that visit a graph."""

import secrets

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from typing_extensions import Self


class ToolNode:
    """It leaves signals, and any context of the caller's, alone."""

    def __init__(self, role: str, namespace: str = "", arguments: list[str] | None = None) -> None:
        self.name = f"_mr_sim_{role}_{secrets.token_hex(6)}"
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            self.name,
            namespace=namespace,
            context=self.context,
            cli_args=arguments,
            enable_rosout=False,
            start_parameter_services=False,
        )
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

"""ROS contexts and hidden nodes that leave the rest of their process alone."""

from collections.abc import Sequence
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.signals import SignalHandlerOptions

started = False  # whether this process has had one, and so has read its DDS profile for good


def start_context(arguments: Sequence[str] = ()) -> Context:
    """It installs no signal handlers, and does not read the command line."""
    global started
    context, started = Context(), True
    options = SignalHandlerOptions.NO
    rclpy.init(args=list(arguments), context=context, signal_handler_options=options)
    return context


def hidden_node(
    name: str, context: Context, namespace: str = "", arguments: list[str] | None = None
) -> Any:
    """A node without /rosout or parameter services, to which only its own ``arguments`` apply."""
    return rclpy.create_node(
        name,
        namespace=namespace,
        context=context,
        cli_args=arguments,
        use_global_arguments=False,
        enable_rosout=False,
        start_parameter_services=False,
    )

"""A scene's graph as actions of the ROS 2 launch system. It needs only that and the standard
library, since launch files are imported by a Python that lacks our dependencies."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mr_sim.processes.interpreter import interpreter

if TYPE_CHECKING:
    from launch.action import Action
    from launch.events.process import ProcessExited
    from launch.launch_context import LaunchContext

_BAD_INPUT = 2
_STOPPING = "15"  # seconds until launch sends a stronger signal; `mr-sim run` needs fewer


def launch_actions(
    scene: str | os.PathLike[str],
    *,
    namespace: str = "",
    use_sim_time: bool = False,
    stand_in: bool = False,
    autostart: bool = True,
    remappings: Sequence[tuple[str, str]] = (),
) -> list[Action]:
    """The actions that start ``mr-sim run``. A scene that it refuses shuts the launch down."""
    from launch.actions import Shutdown
    from launch_ros.actions import Node

    def on_exit(event: ProcessExited, _context: LaunchContext) -> Action | None:
        refused = event.returncode == _BAD_INPUT
        return Shutdown(reason="mr_sim refused its input") if refused else None

    flags = ["--stand-in"] * stand_in + ["--no-autostart"] * (not autostart)
    # It restarts its own processes. Respawned, it would forget that a robot is held.
    run = Node(
        executable=interpreter(),
        arguments=["-m", "mr_sim", "run", str(Path(scene).absolute()), *flags],
        exec_name="mr_sim",
        namespace=namespace.strip("/") or None,
        remappings=list(remappings),
        parameters=[{"use_sim_time": True}] if use_sim_time else None,
        output="screen",
        sigterm_timeout=_STOPPING,
        sigkill_timeout=_STOPPING,
        on_exit=on_exit,
    )
    return [run]

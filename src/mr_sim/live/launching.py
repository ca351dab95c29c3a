"""A scene's graph as actions of the ROS 2 launch system."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from mr_sim._descriptions import from_ros
from mr_sim.live.environment import dds_profile, journal_folder
from mr_sim.live.layout import STAND_IN_NAMESPACE, Graph
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import load_scene


def launch_actions(
    scene: str | os.PathLike[str],
    *,
    namespace: str = "",
    use_sim_time: bool = False,
    stand_in: bool = False,
    autostart: bool = True,
    remappings: Sequence[tuple[str, str]] = (),
) -> list[Any]:
    """One ``launch_ros`` Node action for each process that ``mr-sim run`` would start."""
    from launch.actions import Shutdown
    from launch_ros.actions import Node

    def on_exit(event: Any, _context: Any) -> Any:
        return Shutdown(reason="mr_sim refused its input") if event.returncode == 2 else None

    with nullcontext() if stand_in else from_ros(Names(namespace)):
        loaded = load_scene(scene)
    actions, environment = [], dds_profile(os.environ) | journal_folder(os.environ)
    for command in Graph(loaded, stand_in, autostart).commands():
        inside, remaps = namespace.strip("/"), list(remappings)
        if command.client_remaps is not None:
            inside = f"{inside}/{STAND_IN_NAMESPACE}".lstrip("/")
            remaps = [
                (old, new) for old, _, new in (r.partition(":=") for r in command.client_remaps)
            ]
        actions.append(
            Node(
                executable=command.words[0],
                arguments=list(command.words[1:]),
                exec_name=f"mr_sim.{command.name}",
                namespace=inside or None,
                remappings=remaps,
                parameters=[{"use_sim_time": True}] if use_sim_time else None,
                additional_env=environment,
                output="screen",
                respawn=True,
                respawn_delay=1.0,
                on_exit=on_exit,
            )
        )
    return actions

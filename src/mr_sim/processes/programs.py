"""Starts the clients that have a command."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from mr_sim.processes.environment import has_ros, isolated
from mr_sim_bridge.offline.bus import Client
from mr_sim_bridge.ros.clients.group import ProgramGroup
from mr_sim_core.names import Names
from mr_sim_core.scene.clients import ClientSpec
from mr_sim_core.scene.tree import Scene

_WHEELS_READY = "_ROS_WHEELS_BOOTSTRAP_COMPLETE"
# What mr-sim's own processes tell each other.
_OURS = ("MR_SIM_JUDGED_RUN", "MR_SIM_SUPERVISED", "MR_SIM_CLIENT_LOG")


@contextmanager
def programs(scene: Scene, names: Names) -> Iterator[Client | None]:
    """The scene's programs, as a client of an offline run. None outlives the block."""
    if not scene.programs:
        yield None
        return
    if not has_ros():
        raise scene.document.error(
            ("clients", next(iter(scene.programs)), "command"),
            "a command needs ROS 2, and rclpy was not found. Source your ROS 2 installation, or "
            "install mr-sim's [ros] extra",
        )
    with closing(start_programs(scene.programs, names, sim_time=True)) as group:
        from mr_sim_bridge.ros.clients.lockstep_programs import LockstepPrograms

        yield LockstepPrograms(group)


def start_programs(
    specs: Mapping[str, ClientSpec], names: Names, *, sim_time: bool
) -> ProgramGroup:
    environment = {name: value for name, value in isolated(os.environ).items() if name not in _OURS}
    environment["ROS_DOMAIN_ID"] = os.environ.get("ROS_DOMAIN_ID", "0")
    if environment.pop(_WHEELS_READY, None):  # Each Python must load the libraries of its own.
        folders = environment.pop("LD_LIBRARY_PATH", "").split(os.pathsep)
        own = Path(sys.prefix).resolve()
        if kept := [each for each in folders if not Path(each).resolve().is_relative_to(own)]:
            environment["LD_LIBRARY_PATH"] = os.pathsep.join(kept)
    # In an environment that is not activated, python3 must still be one that has rclpy.
    folders, beside = os.get_exec_path(environment), str(Path(sys.executable).parent)
    environment["PATH"] = os.pathsep.join(folders if beside in folders else [beside, *folders])
    return ProgramGroup(specs, names, environment, sim_time=sim_time)

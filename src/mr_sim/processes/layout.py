"""The description of a live graph as processes, for ``mr-sim run`` and the launch files alike."""

import json
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mr_sim_bridge.ros.arguments import RosArguments
from mr_sim_bridge.ros.graph import processes, watchdog
from mr_sim_core.errors import InputError, choices
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import STAND_IN, Scene

STAND_IN_NAMESPACE = "stand_in"


@dataclass(frozen=True)
class Command:
    """How to start one process. ROS arguments go after ``words``."""

    name: str
    words: tuple[str, ...]
    client_remaps: tuple[str, ...] | None = None  # only a client has these

    def line(self, ros: RosArguments) -> list[str]:
        if self.client_remaps is not None:
            ros = RosArguments(stand_in_namespace(ros.namespace), self.client_remaps, ros.rest)
        return [*self.words, *ros.words()]


def stand_in_namespace(namespace: str) -> str:
    return f"{namespace.rstrip('/')}/{STAND_IN_NAMESPACE}"


@dataclass(frozen=True)
class Graph:
    """With ``stand_in``, every topic is confined to a namespace that no real robot listens in."""

    scene: Scene
    stand_in: bool = False
    autostart: bool = True

    @cached_property
    def shares(self) -> dict[str, tuple[Scene, list[str]]]:
        """By process, the scene and the nodes that it hosts."""
        shares = {name: (self.scene, paths) for name, paths in processes(self.scene).items()}
        if not self.stand_in:
            return shares
        driver = self.scene.stand_in()
        if driver is None and not self.scene.spec.clients:
            raise self.scene.document.error((), "it has no 'stand_in' and no 'clients' to run")
        if driver:
            shares |= {f"{STAND_IN}.{n}": (driver, paths) for n, paths in processes(driver).items()}
        return shares

    def share(self, process: str) -> tuple[Scene, list[str]]:
        if process not in self.shares:
            known = [*self.shares, *filter(None, [watchdog(self.scene)])]
            raise InputError(f"The scene has no process '{process}'. {choices(process, known)}")
        return self.shares[process]

    def names(self, process: str, ros: RosArguments) -> Names:
        if not self.stand_in:
            return Names(ros.namespace, ros.remaps)
        namespace = stand_in_namespace(ros.namespace)
        if process.startswith(f"{STAND_IN}."):
            return Names(namespace, prefix=STAND_IN, confined=True)
        return Names(namespace, ros.remaps, confined=True)

    def commands(self) -> list[Command]:
        """The world's process first, and clients last."""
        run = [sys.executable, "-m", "mr_sim", "run", str(Path(self.scene.document.name).resolve())]
        run += ["--stand-in"] * self.stand_in + ["--no-autostart"] * (not self.autostart)
        run += [f"--set={override}" for override in self.scene.document.overrides]
        commands = [Command(name, (*run, "--process", name)) for name in self.shares]
        if guarding := watchdog(self.scene):
            confine = ("--confine", STAND_IN_NAMESPACE) if self.stand_in else ()
            watch = (sys.executable, "-m", "mr_sim_bridge.ros.watchdog", *confine)
            commands.append(Command(guarding, watch))
        for name, client in self.scene.spec.clients.items() if self.stand_in else ():
            if client.controller is None:
                continue
            given = (client.controller, json.dumps(client.params), str(self.scene.document.folder))
            words = (sys.executable, "-m", "mr_sim.clients.ros_node", name, *given)
            remaps = [f"{old.lstrip('/')}:={new.lstrip('/')}" for old, new in client.remap.items()]
            commands.append(Command(f"client.{name}", words, tuple(remaps)))
        if self.stand_in and (programs := self.scene.programs):
            specs = json.dumps({name: spec.model_dump() for name, spec in programs.items()})
            relay = (sys.executable, "-m", "mr_sim.processes.client_relay", specs)
            commands.append(Command("clients.relay", relay, ()))
        return commands

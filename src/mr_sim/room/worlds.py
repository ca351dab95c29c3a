"""The two kinds of world that a room can join: its own in lockstep, or a live one."""

import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from mr_sim._offline import controllers
from mr_sim.processes.programs import programs
from mr_sim_bridge.offline.bus import Sent
from mr_sim_bridge.offline.lockstep import Lockstep
from mr_sim_bridge.web.room.robots import commanded_on
from mr_sim_core.client import WorldClient
from mr_sim_core.geometry.pose import Velocity
from mr_sim_core.messages import Message, twist_message
from mr_sim_core.names import Names
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.tree import Scene

_LONGEST_STRIDE = 0.1  # seconds; a machine that cannot keep up slows the world instead


def twist(speed: float, turn: float) -> Message:
    return twist_message(Velocity((speed, 0.0, 0.0), (0.0, 0.0, turn)))


def commanded_by(scene: Scene, clients: Mapping[str, Any]) -> set[str]:
    """The robots whose command inputs the scene's clients publish on."""
    topics = []
    for name, controller in clients.items():
        remap = {old.lstrip("/"): new for old, new in scene.spec.clients[name].remap.items()}
        topics += [remap.get(topic.lstrip("/"), topic) for topic in controller.publishes]
    for program in scene.programs.values():
        topics += [*program.remap.values(), *program.answers.values()]
    return commanded_on(scene, topics)


def edited(scene: Scene, snapshot: dict[str, Any]) -> Scene:
    return Scene(Document(snapshot, scene.document.folder, "the world"))


class LocalWorld:
    """A scene with its stand-in and clients, in lockstep at the pace of the clock."""

    def __init__(self, scene: Scene) -> None:
        clients = controllers(scene)
        self._scene, self._commanded = scene, commanded_by(scene, clients)
        with ExitStack() as stack:
            started = stack.enter_context(programs(scene, Names()))
            self.run = Lockstep(
                scene, clients, lambda sent: None, lambda topic: False, None, started
            )
            self.client = WorldClient(self._execute, stack.pop_all().close)
        self.lock = threading.Lock()  # for a console that watches the run
        self._commands: dict[str, Message] = {}
        self._time = time.monotonic()

    def load(self, snapshot: dict[str, Any]) -> Scene:
        return edited(self._scene, snapshot)

    def commanded(self) -> set[str]:
        return self._commanded

    def advance(self) -> None:
        run, before, self._time = self.run, self._time, time.monotonic()
        while self._commands:
            topic, message = self._commands.popitem()
            run.bus.queue.append((None, Sent(topic, run.now, message, None, None)))
        with self.lock:
            deque(run.run(min(max(self._time - before, 1e-6), _LONGEST_STRIDE)), 0)
        if run.clients.failure:
            raise run.clients.failure

    def drive(self, topic: str, speed: float, turn: float) -> None:
        self._commands[topic] = twist(speed, turn)

    def close(self) -> None:
        self.client.close()

    def _execute(self, request: Any) -> Any:
        with self.lock:
            return self.run.execute(request)

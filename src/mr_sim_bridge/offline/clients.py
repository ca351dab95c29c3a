"""The software under test, in a simulation or a replay."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from mr_sim_bridge.codec import build
from mr_sim_bridge.offline.bus import Bus, Client, Sent
from mr_sim_bridge.summary import ClientReport
from mr_sim_core import plain_data
from mr_sim_core.client import WorldClient
from mr_sim_core.errors import InputError, choices
from mr_sim_core.messages import SECOND
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import Scene


class ClientError(InputError):
    """A program has crashed, hung or kept silent, so the run cannot go on."""


class Controller(Client):
    """Joins a controller to the bus, as its rclpy wrapper would join it to DDS."""

    def __init__(self, name: str, controller: Any, remap: Mapping[str, str], graph: Names) -> None:
        self.name, self._controller, self._awake = name, controller, 0
        own = Names(graph.namespace, tuple(f"{old}:={new}" for old, new in remap.items()))
        self._topic = lambda topic: graph.topic(own.topic(topic))
        self.writes = set(map(self._topic, controller.publishes))
        rate = getattr(controller, "rate", None)
        self.period = round(SECOND / rate) if rate else 0

    def join(self, bus: Bus, offered: Mapping[str, bool], now: int) -> None:
        self._bus, self.due = bus, now if self.period else math.inf
        for topic in self._controller.subscribes:
            listeners = bus.listeners.setdefault(self._topic(topic), [])
            listeners.append(partial(self._receive, topic))

    @property
    def memory(self) -> dict[str, Any]:
        """A controller that keeps its memory in ``state``, as plain data, can be resumed."""
        state = plain_data.encode(getattr(self._controller, "state", None))
        return {"state": state, "due": self.period and self.due}

    def resume(self, memory: dict[str, Any]) -> None:
        if memory["state"] is not None:
            self._controller.state = plain_data.decode(memory["state"])
        if self.period:
            self.due = int(memory["due"])

    def replace(self, controller: Any, awake: int) -> None:
        if hasattr(controller, "world"):
            controller.world = self._controller.world
        self._controller, self._awake = controller, awake
        self.due = max(self.due, awake)

    def tick(self, now: int) -> None:
        if now >= self.due:
            self.due += ((now - self.due) // self.period + 1) * self.period
            self._send(self._controller.tick(now / SECOND), now)

    def _receive(self, topic: str, sent: Sent) -> None:
        if sent.time >= self._awake:
            self._send(self._controller.receive(topic, sent.copy()), sent.time)

    def _send(self, messages: Mapping[str, Any] | None, now: int) -> None:
        types = self._controller.publishes
        for topic, values in (messages or {}).items():
            if topic not in types:
                raise InputError(
                    f"The client '{self.name}' sent on '{topic}'. {choices(topic, types)}"
                )
            sent = Sent(self._topic(topic), now, build(types[topic], values), None, None)
            self._bus.queue.append((None, sent))


class Clients:
    """A run's controllers, and its programs, which are one ``Client`` together."""

    def __init__(
        self,
        scene: Scene,
        names: Names,
        controllers: Mapping[str, Any],
        programs: Client | None,
        execute: Callable[[Any], Any],
    ) -> None:
        for controller in controllers.values():
            if hasattr(controller, "world"):
                controller.world = WorldClient(execute)
        self.controllers = {
            name: Controller(name, controller, scene.spec.clients[name].remap, names)
            for name, controller in controllers.items()
        }
        self._programs = programs
        self.failure: ClientError | None = None

    @property
    def writes(self) -> set[str]:
        clients = (*self.controllers.values(), *filter(None, [self._programs]))
        return {topic for client in clients for topic in client.writes}

    def join(self, bus: Bus, offered: Mapping[str, bool], now: int) -> None:
        """``offered`` has the run's topics, and says which are latched. It waits for programs."""
        offered = dict.fromkeys(self.writes, False) | dict(offered)
        bus.clients = [*self.controllers.values(), *filter(None, [self._programs])]
        with self.noting_failure():
            for client in bus.clients:
                client.join(bus, offered, now)

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            self.failure = error

    def finish_with(self, bus: Bus) -> None:
        """Lets the bus send what still waits, unless a program has failed."""
        if not self.failure:
            with self.noting_failure():
                bus.finish()
                for client in bus.clients:
                    client.check()

    def report(self) -> ClientReport | None:
        """Of the programs, if there are any."""
        failure = str(self.failure or "")
        return self._programs.report()._replace(failure=failure) if self._programs else None

"""Runs a scene, its stand-in and its clients on one simulated clock, without ROS."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from mr_sim_bridge.codec import build
from mr_sim_bridge.offline.bus import Bus, Observer, OfflineHost, Sent
from mr_sim_bridge.summary import Summary, summarise_offline
from mr_sim_core import plain_data
from mr_sim_core.client import WorldClient
from mr_sim_core.commands import snapshots
from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import SECOND, nanoseconds
from mr_sim_core.names import Names
from mr_sim_core.runtime.notes import Placed
from mr_sim_core.scene.left_out import announce_imports
from mr_sim_core.scene.tree import STAND_IN, Scene
from mr_sim_core.scene.unused import unused_keys

LONGEST = 1e7  # seconds


class _Client:
    """Joins a controller to the bus, as its rclpy wrapper would join it to DDS."""

    def __init__(self, name: str, controller: Any, remap: Mapping[str, str], bus: Bus) -> None:
        self.name, self._controller, self._bus = name, controller, bus
        self._names = Names(remaps=tuple(f"{old}:={new}" for old, new in remap.items()))
        self._awake = 0
        self.writes = {self._names.topic(topic) for topic in controller.publishes}
        rate = getattr(controller, "rate", None)
        self.period = round(SECOND / rate) if rate else 0
        self.due = 0 if rate else math.inf
        for topic in controller.subscribes:
            listeners = bus.listeners.setdefault(self._names.topic(topic), [])
            listeners.append(partial(self._receive, topic))

    @property
    def memory(self) -> dict[str, Any]:
        """A controller that keeps its memory in ``state``, as plain data, can be resumed."""
        state = plain_data.encode(getattr(self._controller, "state", None))
        return {"state": state, "due": self.period and self.due}

    def resume(self, memory: dict[str, Any] | None, now: int) -> None:
        if memory and memory["state"] is not None:
            self._controller.state = plain_data.decode(memory["state"])
        if self.period:
            self.due = int(memory["due"]) if memory else now

    def replace(self, controller: Any, awake: int) -> None:
        self._controller, self._awake = controller, awake
        self.due = max(self.due, awake)

    def tick(self, now: int) -> None:
        if now >= self.due:
            self.due += self.period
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
            sent = Sent(self._names.topic(topic), now, build(types[topic], values), None, None)
            self._bus.queue.append((None, sent))


class Lockstep:
    """Time starts at zero, and moves from one thing that is due to the next."""

    def __init__(
        self,
        scene: Scene,
        controllers: Mapping[str, Any],
        sink: Callable[[Sent], None],
        wants: Callable[[str], bool] = lambda topic: True,
        observers: Sequence[Observer] = (),
    ) -> None:
        self.bus = Bus(sink, wants)
        saved, stand_in = snapshots.validate(scene), scene.stand_in()
        announce_imports(scene, stand_in)
        self._notes = unused_keys(scene, "sim", stand_in=stand_in)
        rest = (saved and saved.lockstep) or {}
        start = saved.clock if saved else 0
        if stand_in and rest.get("stand_in"):
            stand_in = Scene(replace(stand_in.document, data=rest["stand_in"], lines={}))
        self.stand_in = stand_in and OfflineHost(
            stand_in, Names(prefix=STAND_IN), self.bus, start=start
        )
        self.host = OfflineHost(scene, Names(), self.bus, start=start, observers=observers)
        self._clients = [
            _Client(name, self._joined(controller), scene.spec.clients[name].remap, self.bus)
            for name, controller in controllers.items()
        ]
        self.now = self._first = start
        self._check_inputs(scene)
        try:
            self._resume(rest)
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            raise scene.document.error(
                ("snapshot", "lockstep"), f"it is damaged: {error!r}"
            ) from None

    def execute(self, request: Any) -> Any:
        """Runs a command of the world. A snapshot also holds the stand-in, clients and poses."""
        runtime = self.host.runtime
        reply = self._command(request)
        self.bus.drain()
        if request in ("snapshot", {"snapshot": None}):
            driver = self.stand_in and self.stand_in.runtime.scenario
            sources = runtime.mirror.sources.items()
            rest = {
                "now": self.now,
                "stand_in": driver and driver.execute("snapshot"),
                "clients": {client.name: client.memory for client in self._clients},
                "poses": {
                    runtime.scene.entities[row].path: [each.frame, each.child, each.track.tail()]
                    for row, each in sources
                },
            }
            reply["snapshot"]["lockstep"] = plain_data.plain(rest)
        return reply

    def run(self, duration: float) -> Iterator[int]:
        """Runs on for so many seconds, and yields each time that it reaches."""
        if not 0 < duration <= LONGEST:
            raise InputError(
                f"--duration must be above 0 and at most {LONGEST:g} s, not {duration:g}."
            )
        end = self.now + nanoseconds(duration)
        while self.now < end:
            self.bus.advance(self.now)
            for client in self._clients:
                client.tick(self.now)
            self.bus.drain()
            yield self.now
            due = min(self.bus.next_due(), end, *(client.due for client in self._clients))
            self.now = max(int(due), self.now + 1)
        for host in self.bus.hosts:  # Nothing may have been due for a while.
            host.runtime.advance(end - 1)

    def restart_client(self, name: str, controller: Any, after: float) -> None:
        """As if its process were killed now, and ``controller`` started so many seconds later."""
        client = next(client for client in self._clients if client.name == name)
        client.replace(self._joined(controller), self.now + nanoseconds(after))

    def _joined(self, controller: Any) -> Any:
        if hasattr(controller, "world"):
            controller.world = WorldClient(self._command)
        return controller

    def _command(self, request: Any) -> Any:
        assert self.host.runtime.scenario
        return self.host.runtime.scenario.execute(request)

    def finish(self) -> Summary:
        self.bus.finish()
        host, driver = self.host, self.stand_in and self.stand_in.runtime
        reporters = driver.reporters() if driver else []
        raised = [
            f"the stand-in's {r.who} raised an exception" for r in reporters if r.counts.errors
        ]
        seconds, written = self.now - self._first, self._written()
        return summarise_offline(
            host.runtime, seconds, host.interactions, written, self._notes, raised
        )

    def _resume(self, rest: dict[str, Any]) -> None:
        self.now = self._first = int(rest.get("now", self.now))
        for client in self._clients:
            client.resume(rest.get("clients", {}).get(client.name), self.now)
        for path, (frame, child, poses) in rest.get("poses", {}).items():
            for stamp, *pose in poses if path in self.host.runtime.scene else ():
                self.host.runtime.hear(Placed(path, stamp, Pose(*pose), frame, child))

    def _written(self) -> set[str]:
        written = {wire.topic for host in self.bus.hosts for wire in host.runtime.wiring.outputs}
        return written.union(*(client.writes for client in self._clients))

    def _check_inputs(self, scene: Scene) -> None:
        written = self._written()
        for wire in self.host.runtime.wiring.inputs:
            if wire.required and wire.topic not in written:
                raise scene.document.error(
                    wire.owner.place,
                    f"nothing publishes {wire.topic} in a simulation. Give the scene a 'stand_in' "
                    "that does, make the entity virtual, or replay a bag",
                )

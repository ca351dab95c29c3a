"""Runs a scene, its stand-in and its clients on one simulated clock."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from mr_sim_bridge.offline.bus import Bus, Client, OfflineHost, Sent
from mr_sim_bridge.offline.clients import Clients
from mr_sim_bridge.summary import Summary, summarise_offline
from mr_sim_core import plain_data
from mr_sim_core.commands import snapshots
from mr_sim_core.errors import InputError
from mr_sim_core.expect.judge import Judge
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import nanoseconds
from mr_sim_core.names import Names
from mr_sim_core.runtime.notes import Placed
from mr_sim_core.scene.left_out import announce_imports
from mr_sim_core.scene.tree import STAND_IN, Scene
from mr_sim_core.scene.unused import unused_keys

LONGEST = 1e7  # seconds


class Lockstep:
    """Time starts at zero, and moves from one thing that is due to the next."""

    def __init__(
        self,
        scene: Scene,
        controllers: Mapping[str, Any],
        sink: Callable[[Sent], None],
        wants: Callable[[str], bool] = lambda topic: True,
        judge: Judge | None = None,
        programs: Client | None = None,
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
        self.host = OfflineHost(scene, Names(), self.bus, start=start, judge=judge)
        self.clients = Clients(scene, Names(), controllers, programs, self.host.execute)
        if programs and saved:
            self._notes.append("a snapshot holds nothing of a program, so each started afresh")
        with _reading_snapshot(scene):
            self.now = self._first = int(rest.get("now", start))
        offered = {topic: flag for host in self.bus.hosts for topic, flag in host.offered.items()}
        self.clients.join(self.bus, offered, self.now)
        if not self.clients.failure:
            self._check_inputs(scene)
        with _reading_snapshot(scene):
            self._resume(rest)

    def execute(self, request: Any) -> Any:
        """Runs a command of the world. A snapshot also holds the stand-in, clients and poses."""
        runtime = self.host.runtime
        reply = self.host.execute(request)
        self.bus.drain()
        if request in ("snapshot", {"snapshot": None}):
            driver = self.stand_in and self.stand_in.runtime.scenario
            sources = runtime.mirror.sources.items()
            rest = {
                "now": self.now,
                "stand_in": driver and driver.execute("snapshot"),
                "clients": {name: each.memory for name, each in self.clients.controllers.items()},
                "poses": {
                    runtime.scene.entities[row].path: [each.frame, each.child, each.track.tail()]
                    for row, each in sources
                },
            }
            reply["snapshot"]["lockstep"] = plain_data.plain(rest)
        return reply

    def run(self, duration: float) -> Iterator[int]:
        """Runs on for so many seconds, and yields each time that it reaches.

        It ends early if a program fails, and the summary then has the cause.
        """
        if not 0 < duration <= LONGEST:
            raise InputError(
                f"--duration must be above 0 and at most {LONGEST:g} s, not {duration:g}."
            )
        end = self.now + nanoseconds(duration)
        with self.clients.noting_failure():
            while self.now < end and not self.clients.failure:
                self.bus.advance(self.now)
                yield self.now
                self.now = max(int(min(self.bus.next_due(), end)), self.now + 1)
        for host in self.bus.hosts:  # Nothing may have been due for a while.
            host.runtime.advance(max(self.now - 1, host.runtime.now))

    def restart_client(self, name: str, controller: Any, after: float) -> None:
        """As if its process were killed now, and ``controller`` started so many seconds later."""
        self.clients.controllers[name].replace(controller, self.now + nanoseconds(after))

    def finish(self) -> Summary:
        self.clients.finish_with(self.bus)
        host, driver = self.host, self.stand_in and self.stand_in.runtime
        reporters = driver.reporters() if driver else []
        raised = [
            f"the stand-in's {r.who} raised an exception" for r in reporters if r.counts.errors
        ]
        seconds, written = self.now - self._first, self._written()
        return summarise_offline(
            host.runtime,
            seconds,
            host.interactions,
            written,
            self._notes,
            raised,
            self.clients.report(),
        )

    def _resume(self, rest: dict[str, Any]) -> None:
        for name, controller in self.clients.controllers.items():
            if memory := rest.get("clients", {}).get(name):
                controller.resume(memory)
        for path, (frame, child, poses) in rest.get("poses", {}).items():
            for stamp, *pose in poses if path in self.host.runtime.scene else ():
                self.host.runtime.hear(Placed(path, stamp, Pose(*pose), frame, child))

    def _written(self) -> set[str]:
        written = {wire.topic for host in self.bus.hosts for wire in host.runtime.wiring.outputs}
        return written | self.clients.writes

    def _check_inputs(self, scene: Scene) -> None:
        written = self._written()
        for wire in self.host.runtime.wiring.inputs:
            if wire.required and wire.topic not in written:
                raise scene.document.error(
                    wire.owner.place,
                    f"nothing publishes {wire.topic} in a simulation. Give the scene a 'stand_in' "
                    "that does, make the entity virtual, or replay a bag",
                )


@contextmanager
def _reading_snapshot(scene: Scene) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        raise scene.document.error(("snapshot", "lockstep"), f"it is damaged: {error!r}") from None

"""Keeps the world going through edits, resets and restores, and runs its triggers."""

import logging
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from mr_sim_core.commands import snapshots
from mr_sim_core.commands.crossings import Crossings
from mr_sim_core.commands.events import Events
from mr_sim_core.commands.history import History
from mr_sim_core.commands.triggers import Trigger, Triggers
from mr_sim_core.errors import InputError
from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import SECOND
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.runtime.step_part import RunningWorld
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.interaction_map import ENDED
from mr_sim_core.world.mirror import Mirror
from mr_sim_core.world.world import World

log = logging.getLogger("mr_sim")
_LONGEST_HALT = SECOND // 20  # that a live world waits between two steps for a trigger's commands


class Scenario:
    """``data`` is the scene as edited. ``runtime.scene`` is the same but for passive bodies' poses,
    which change without a new scene.

    Live, one thread runs all commands, the triggers' too, so no two edits ever overlap.
    """

    def __init__(self, runtime: Runtime, execute: "Callable[[Scenario, Any], Any]") -> None:
        self.runtime, self.first, self._execute = runtime, runtime.scene, execute
        self.data: dict[str, Any] = snapshots.bare(runtime.scene.document.data)
        self.values: dict[str, Any] = runtime.scene.spec.values
        self.events, self.history = Events(), History(self.data)
        self.edits = 0  # counts all that a journal should save
        self.problems: list[str] = []  # of triggers
        self.triggers = Triggers(runtime.scene)
        self.crossings = Crossings(runtime.scene, self.triggers.watched)
        self._seen = 0
        self._pending: deque[Callable[[], object]] = deque()
        self._halted: int | None = None  # the steady time since which something has been pending

    @property
    def world(self) -> RunningWorld:
        assert self.runtime.world
        return self.runtime.world

    @property
    def time(self) -> float:
        return max(self.world.elapsed, 0) / SECOND

    @property
    def is_pending(self) -> bool:
        return bool(self._pending) or self._halted is not None

    def execute(self, request: Any) -> Any:
        """Runs a command. One that is refused raises ``InputError``, and changes nothing."""
        return self._execute(self, request)

    def emit(self, label: str, data: Any = None) -> None:
        self.events.add(self.time, label, data)

    # Making the world.

    def make_world(self) -> None:
        """A new world for the scene as it stands, resumed from its snapshot if it has one."""
        if self.edits:
            self.load(self.data)
            return
        with self.runtime.host.off_loop():
            world = self._new_world(self.runtime.mirror)
        self._begin(world, Triggers(world.scene), None)
        self._resume()

    def load(
        self, data: dict[str, Any], *, moved: set[str] | None = None, name: str = "the world"
    ) -> Scene:
        """The way of every edit. Motion goes on but for the ``moved``, or else starts afresh.

        Until the swap nothing that runs is touched, so an error leaves the old scene as it was.
        """
        runtime, host = self.runtime, self.runtime.host
        with host.off_loop():
            document = runtime.scene.document.edited(data, name)
            host.propose_scene(document.data)
            scene = Scene(document, runtime.scene)
            self._refuse_new_programs(scene)
            snapshots.validate(scene)
            triggers = Triggers(scene)
        prepared = runtime.prepare(scene)
        with host.off_loop():
            world = self._new_world(prepared.mirror)
            host.await_scene(scene)
        runtime.swap(prepared, partial(self._begin, world, triggers, moved))
        self.data = snapshots.bare(document.data)
        self.edits += 1
        if moved is None:
            runtime.forget_state()
            self._resume()
        world.publish()
        return scene

    def rewind(self) -> None:
        """Time went back. What triggers did is undone, since they will fire again."""
        data = self.history.authored if self.triggers.state["fired"] else None
        self._begin(self._new_world(self.runtime.mirror), Triggers(self.runtime.scene), None)
        self.world.publish()
        if self.edits or self.first.spec.snapshot:
            self._pending.append(lambda: self.load(data or self.data))
            self.settle()

    def _refuse_new_programs(self, scene: Scene) -> None:
        """An edit may come from anywhere, and a snapshot of it may be run later."""
        for name, client in scene.programs.items():
            if client != self.first.programs.get(name):
                raise InputError(
                    f"An edit cannot add or change the client '{name}', which runs a command. "
                    "Only the scene file that the run was started with can."
                )

    def _new_world(self, mirror: Mirror) -> RunningWorld:
        host = self.runtime.host
        return RunningWorld(mirror, self._report, host.send_state, self._observe, host.later)

    def _begin(self, world: RunningWorld, triggers: Triggers, moved: set[str] | None) -> None:
        before, crossings = self.runtime.world, Crossings(world.scene, triggers.watched)
        if moved is None:
            self._pending.clear()
            self._seen = self.events.count
        else:
            crossings.inside = self.crossings.inside
            if triggers.triggers[: len(self.triggers.triggers)] == self.triggers.triggers:
                triggers.state = self.triggers.state
        world.watched = bool(triggers.triggers or self.runtime.observers)
        world.begin(before, moved)
        self.runtime.world, self.triggers, self.crossings = world, triggers, crossings
        if before and before.dynamics:
            before.dynamics.close()

    def _resume(self) -> None:
        if saved := snapshots.validate(self.runtime.scene):
            snapshots.resume_world(self.runtime, saved)
            self.triggers.state = {"fired": list(saved.fired), "due": [list(d) for d in saved.due]}
            self.crossings.inside = set(saved.inside)

    # Each step.

    def settle(self) -> bool:
        """Offline, runs what is pending. Live, the world waits a short time for that to be done."""
        host = self.runtime.host
        if not host.live:
            self.run_pending()
        elif self._pending and self._halted is None:
            self._halted = host.steady()
            host.wake()
        return self._halted is None or host.steady() - self._halted > _LONGEST_HALT

    def run_pending(self) -> None:
        """Runs the commands of the triggers that have been set off."""
        while self._pending:
            try:
                self._pending.popleft()()
            except InputError as error:
                self._complain(str(error))
        self._halted = None

    def _fire(self, number: int, trigger: Trigger) -> None:
        self.emit(f"triggered/{number}")
        for request in trigger.do:
            self.history.suspended = True
            try:
                self.execute(request)
            except InputError as error:
                self._complain(f"trigger {number}: {error}")
            finally:
                self.history.suspended = False

    def _observe(self, world: World) -> bool:
        """Returns True if the world must stop stepping, so that a trigger can act."""
        for label in self.crossings.update(world):
            self.emit(label)
        if not world.watched:
            return False
        for observer in self.runtime.observers:
            observer(world)
        fresh, self._seen = self.events.since(self._seen), self.events.count
        try:
            self._pending += [
                partial(self._fire, *due) for due in self.triggers.due(self.time, fresh)
            ]
        except InputError as error:
            self._complain(str(error))
        return bool(self._pending)

    def _report(self, interaction: Interaction) -> None:
        self.runtime.host.report(interaction)
        if interaction.behaviour == "contact":
            level, reason, (other,) = interaction.outcome
            kind = "parted" if reason == ENDED else "contact"
            self.emit(f"{kind}/{interaction.entity}/{other}", {"outcome": level})

    def _complain(self, text: str) -> None:
        if text not in self.problems and len(self.problems) < 100:
            self.problems.append(text)
            log.error(text)
        self.emit("error", text)

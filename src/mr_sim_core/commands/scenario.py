"""Keeps the world going through edits, resets and restores, and runs its triggers."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mr_sim_core.commands import dispatch as commands
from mr_sim_core.commands import snapshots
from mr_sim_core.commands.crossings import Crossings
from mr_sim_core.commands.events import Events
from mr_sim_core.commands.triggers import Trigger, Triggers
from mr_sim_core.errors import InputError
from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import SECOND
from mr_sim_core.runtime.reload import reload
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.interaction_map import ENDED
from mr_sim_core.world.world import World

log = logging.getLogger("mr_sim")


class Scenario:
    """``data`` is the scene as edited. ``runtime.scene`` is the same but for passive bodies' poses,
    which change without a rebuild."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.first = runtime, runtime.scene
        self.data: dict[str, Any] = snapshots.bare(runtime.scene.document.data)
        self.values: dict[str, Any] = runtime.scene.spec.values
        self.events = Events()
        self.edits = 0  # counts all that a journal should save
        self.problems: list[str] = []  # of triggers
        self.triggers = Triggers(runtime.scene, strict=True)
        self.crossings = Crossings(runtime.scene, self.triggers.watched)
        self._seen = 0
        self._due: list[tuple[int, Trigger]] = []

    @property
    def world(self) -> World:
        assert self.runtime.world
        return self.runtime.world

    @property
    def time(self) -> float:
        return max(self.world.elapsed, 0) / SECOND

    def execute(self, request: Any) -> Any:
        """Runs a command. One that is refused raises ``InputError``, and changes nothing."""
        with self.runtime.host.busy():
            return commands.execute(self, request)

    def emit(self, label: str, data: Any = None) -> None:
        self.events.add(self.time, label, data)

    def document(self, data: Any) -> Document:
        return self.first.document.edited(data, "the world")

    # Making the world.

    def make_world(self) -> None:
        """A new world for the scene as it stands, resumed from its snapshot if it has one."""
        scene = self.runtime.scene
        if self.edits:
            self.load(Scene(self.document(self.data)), afresh=True)
        else:
            self._begin(scene, None, afresh=True)
            snapshots.resume(self, scene)

    def load(self, scene: Scene, *, afresh: bool = False, moved: set[str] | None = None) -> None:
        """Runs another scene. Unless ``afresh``, motion goes on, but for the ``moved`` entities."""
        before = self.runtime.world
        snapshots.validate(scene)
        reload(self.runtime, scene, lambda: self._begin(scene, before, afresh, moved or set()))
        self.data = snapshots.bare(scene.document.data)
        self.edits += 1
        if afresh:
            self.runtime.forget_state()
            snapshots.resume(self, scene)
        self.world.publish()

    def rewind(self) -> None:
        """Time went back. What triggers did is undone, since they will fire again."""
        if self.triggers.state["fired"]:
            self.data = snapshots.bare(self.first.document.data)
        if self.edits or self.first.spec.snapshot:
            self.load(Scene(self.document(self.data)), afresh=True)
        else:
            self._begin(self.runtime.scene, self.world, afresh=True)
            self.world.publish()

    def _begin(
        self, scene: Scene, before: World | None, afresh: bool, moved: set[str] | None = None
    ) -> None:
        runtime = self.runtime
        triggers = Triggers(scene, strict=False)
        crossings = Crossings(scene, triggers.watched)
        world = World(runtime.mirror, self._report, runtime.host.send_state, self._observe)
        if before and not afresh:
            world.carry_on(before, moved or set())
            crossings.inside = self.crossings.inside
            if triggers.triggers[: len(self.triggers.triggers)] == self.triggers.triggers:
                triggers.state = self.triggers.state
        if before:
            world.keep_switches(before)
        world.watched = bool(triggers.triggers or runtime.observers)
        world.begin()
        runtime.world, self.triggers, self.crossings = world, triggers, crossings
        if before and before.dynamics:
            before.dynamics.close()
        if afresh:
            self._due, self._seen = [], self.events.count

    # Each step.

    def act(self) -> None:
        """Runs the commands of the triggers that the last step set off."""
        while self._due:
            number, trigger = self._due.pop(0)
            self.emit(f"triggered/{number}")
            for request in trigger.do:
                try:
                    self.execute(request)
                except InputError as error:
                    self._complain(f"trigger {number}: {error}")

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
            self._due += self.triggers.due(self.time, fresh)
        except InputError as error:
            self._complain(str(error))
        return bool(self._due)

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

    def scene_from(self, given: Mapping[str, Any]) -> Scene:
        return Scene(replace(self.document(dict(given)), name="the snapshot"))

"""Runs the step parts of behaviours in the world, and reports how their stages went."""

from collections.abc import Callable
from typing import Any

from mr_sim_core.api.capabilities import Stepping, overrides
from mr_sim_core.api.handle import WorldHandle
from mr_sim_core.interaction import FULL, Contact, Interaction, Outcome
from mr_sim_core.runtime.reporting import Reporter
from mr_sim_core.runtime.wiring import instantiate
from mr_sim_core.scene.entity import Attached, Entity
from mr_sim_core.world.mirror import Mirror
from mr_sim_core.world.state import WorldState
from mr_sim_core.world.surroundings import Later
from mr_sim_core.world.world import World


class StepPart:
    """A failure or an error in a behaviour ends its step, and never the world's."""

    def __init__(self, world: World, attached: Attached, reporter: Reporter, later: Later) -> None:
        self.behaviour = instantiate(attached, world.scene.world.seed, "step")
        self._handle, self.reporter = WorldHandle(world, attached, later), reporter
        steps = overrides(attached.kind, Stepping, "before_step", "step", "after_step")
        self.steps = attached.params.enabled and steps
        self.active = True
        self._modelled = False
        reporter.call(self.behaviour.setup_steps, world.scene)

    def begin(self) -> None:
        self.reporter.call(self.behaviour.begin, self._handle)

    def hear(self, data: Any) -> None:
        self.reporter.call(self.behaviour.hear, data, self._handle)

    def model(self) -> None:
        """Stages 1 and 2, before physics."""
        self._modelled = False
        if self.active:
            self.reporter.call(self._model)

    def verify(self) -> None:
        """Stage 3, after physics."""
        if self._modelled:
            self.reporter.call(self._verify)

    def touch(self, contact: Contact) -> Outcome | None:
        return (
            self.reporter.call(self.behaviour.on_contact, contact, self._handle)
            if self.active and self.behaviour.params.enabled
            else None
        )

    def _model(self) -> None:
        self.behaviour.before_step(self._handle)
        self.behaviour.step(self._handle)
        self._modelled = True

    def _verify(self) -> None:
        self.reporter.outcome(self.behaviour.after_step(self._handle) or FULL)


class RunningWorld(World):
    """The world, with the step parts of its scene's behaviours."""

    def __init__(
        self,
        mirror: Mirror,
        report: Callable[[Interaction], None],
        emit: Callable[[WorldState], None],
        observe: Callable[[World], bool],
        later: Later,
    ) -> None:
        """This is the slow part of making one, and touches nothing that is in use."""
        super().__init__(mirror, report, emit, observe)
        self.step_parts = {
            attached.key: StepPart(
                self, attached, Reporter(attached, lambda: self.time, report), later
            )
            for attached in self.scene.behaviours
            if overrides(attached.kind, Stepping)
        }
        self._stepping = [part for part in self.step_parts.values() if part.steps]

    def begin(self, before: "RunningWorld | None", moved: set[str] | None) -> None:
        """Goes on from the world ``before``, but for the ``moved`` entities. None starts afresh.

        A pause, a hold and a deactivated node outlast even that.
        """
        if before:
            self.paused, self.held = before.paused, before.held
            if moved is not None:
                self.carry_on(before, moved)
                self.shared = {key: it for key, it in self.shared.items() if key in self.step_parts}
            for key in self.step_parts.keys() & before.step_parts.keys():
                new, old = self.step_parts[key], before.step_parts[key]
                new.active = old.active
                if moved is not None:
                    new.behaviour._inherit(old.behaviour)
                    new.reporter.inherit(old.reporter)
        for part in self.step_parts.values():
            part.begin()
        for row, motion in self._carried.items():  # ``begin`` may have put them at rest.
            self.move(self.scene.entities[row], *motion)

    @property
    def busy(self) -> bool:
        return bool(self._stepping) or super().busy

    def _before_physics(self) -> None:
        for part in self._stepping:
            part.model()

    def _after_physics(self) -> None:
        for part in self._stepping:
            part.verify()

    def _respond(self, entity: Entity, contact: Contact) -> Outcome | None:
        parts = (self.step_parts.get(attached.key) for attached in entity.behaviours)
        return next(filter(None, [part.touch(contact) for part in parts if part]), None)

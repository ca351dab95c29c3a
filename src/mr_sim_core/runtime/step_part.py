"""Runs the step part of one behaviour, and reports how its stages went."""

from collections.abc import Callable
from typing import Any

from mr_sim_core.api.behaviour import Behaviour
from mr_sim_core.api.handle import WorldHandle
from mr_sim_core.interaction import FULL, Contact, Failed, Outcome
from mr_sim_core.runtime.reporting import Reporter

STEP_HOOKS = ("begin", "hear", "before_step", "step", "after_step")


class StepPart:
    """A failure or an error in a behaviour ends its step, and never the world's."""

    def __init__(self, behaviour: Behaviour, handle: WorldHandle, reporter: Reporter) -> None:
        self.behaviour, self._handle, self.reporter = behaviour, handle, reporter
        self.steps = behaviour.params.enabled and behaviour._overrides(*STEP_HOOKS[2:])
        self.active = True
        self._modelled = False

    def begin(self) -> None:
        self._guarded(self.behaviour.begin, self._handle)

    def hear(self, data: Any) -> None:
        self._guarded(self.behaviour.hear, data, self._handle)

    def model(self) -> None:
        """Stages 1 and 2, before physics."""
        self._modelled = False
        if self.active:
            self._guarded(self._model)

    def verify(self) -> None:
        """Stage 3, after physics."""
        if self._modelled:
            self._guarded(self._verify)

    def touch(self, contact: Contact) -> Outcome | None:
        return (
            self._guarded(self.behaviour.on_contact, contact, self._handle)
            if self.active and self.behaviour.params.enabled
            else None
        )

    def _model(self) -> None:
        self.behaviour.before_step(self._handle)
        self.behaviour.step(self._handle)
        self._modelled = True

    def _verify(self) -> None:
        self.reporter.outcome(self.behaviour.after_step(self._handle) or FULL)

    def _guarded(self, hook: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return hook(*arguments)
        except Failed as failure:
            self.reporter.failure(failure)
        except Exception as error:
            self.reporter.error(error)
        return None

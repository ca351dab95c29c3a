"""Feeds a process's mirror with the poses of followed entities, straight from their sources."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from mr_sim_core.api.behaviour import Behaviour
from mr_sim_core.api.view import WorldView
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import Message, stamp_of
from mr_sim_core.runtime.message_part import time_offset
from mr_sim_core.runtime.reporting import Reporter
from mr_sim_core.runtime.wiring import instantiate

if TYPE_CHECKING:
    from mr_sim_core.runtime.runtime import Runtime


class Locator(NamedTuple):
    """A pose input of a behaviour. Every process has an instance of its own for these."""

    behaviour: Behaviour
    port: str
    offset: int
    reporter: Reporter

    def take(self, message: Message, unstamped: int) -> None:
        try:
            self.behaviour.locate(
                self.port, message, (stamp_of(message) or unstamped) + self.offset
            )
        except Failed as failure:
            self.reporter.failure(failure)
        except Exception as error:
            self.reporter.error(error)


def make_locators(runtime: Runtime) -> dict[str, list[Locator]]:
    """By topic. Side inputs and state that a locator had before an edit carry over."""
    found: dict[str, list[Locator]] = {}
    before = {
        each.reporter.attached.key: each for some in runtime.locators.values() for each in some
    }
    for attached in runtime.scene.behaviours:
        if not attached.kind._overrides("follow", "locate"):
            continue
        behaviour = instantiate(attached, runtime.scene.world.seed, "locate")
        behaviour.world = WorldView(runtime, attached, replicated=True)
        reporter = Reporter(attached, lambda: runtime.now, runtime.host.report)
        if old := before.get(attached.key):
            behaviour._inherit(old.behaviour)
            reporter.inherit(old.reporter)
        behaviour.follow()
        for wire in runtime.wiring.by_owner[attached.key]:
            if wire.role == "pose" and attached.params.enabled:
                locator = Locator(behaviour, wire.port, time_offset(attached), reporter)
                found.setdefault(wire.topic, []).append(locator)
    return found

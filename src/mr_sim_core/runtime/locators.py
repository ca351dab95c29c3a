"""Feeds a process's mirror with the poses of followed entities, straight from their sources."""

from typing import NamedTuple

from mr_sim_core.api.behaviour import Behaviour
from mr_sim_core.api.capabilities import Locating, overrides
from mr_sim_core.api.view import WorldView
from mr_sim_core.messages import Message, stamp_of
from mr_sim_core.runtime.message_part import time_offset
from mr_sim_core.runtime.process import ProcessState
from mr_sim_core.runtime.reporting import Reporter
from mr_sim_core.runtime.wiring import Wiring, instantiate
from mr_sim_core.world.mirror import Mirror


class Locator(NamedTuple):
    """A pose input of a behaviour. Every process has an instance of its own for these."""

    behaviour: Behaviour
    port: str
    offset: int
    reporter: Reporter

    def take(self, message: Message, unstamped: int) -> None:
        stamp = (stamp_of(message) or unstamped) + self.offset
        self.reporter.call(self.behaviour.locate, self.port, message, stamp)


Locators = dict[str, list[Locator]]
"""By topic."""


def make_locators(process: ProcessState, wiring: Wiring, mirror: Mirror, old: Locators) -> Locators:
    """Side inputs and state that a locator had before an edit carry over."""
    found: Locators = {}
    before = {each.reporter.attached.key: each for some in old.values() for each in some}
    for attached in mirror.scene.behaviours:
        if not overrides(attached.kind, Locating):
            continue
        behaviour = instantiate(attached, mirror.scene.world.seed, "locate")
        behaviour.world = WorldView(process, mirror, attached, replicated=True)
        reporter = Reporter(attached, lambda: process.now, process.host.report)
        if earlier := before.get(attached.key):
            behaviour._inherit(earlier.behaviour)
            reporter.inherit(earlier.reporter)
        behaviour.follow()
        for wire in wiring.by_owner[attached.key]:
            if wire.role == "pose" and attached.params.enabled:
                locator = Locator(behaviour, wire.port, time_offset(attached), reporter)
                found.setdefault(wire.topic, []).append(locator)
    return found

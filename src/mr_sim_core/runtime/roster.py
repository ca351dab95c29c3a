"""The message parts that one process runs, and which of them reads, ticks, watches and waits."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

from mr_sim_core.messages import Message
from mr_sim_core.runtime.message_part import MessagePart
from mr_sim_core.runtime.wiring import Wire, Wiring

NEVER = 2**63


class Roster:
    """Call ``index`` after changing ``stages``, or whether one is active."""

    def __init__(self) -> None:
        self.stages: dict[str, MessagePart] = {}
        self.readers: dict[str, list[tuple[MessagePart, Wire]]] = {}
        self.ticking: list[MessagePart] = []
        self.watching: list[MessagePart] = []
        self.guarding: list[MessagePart] = []
        self.waiting: dict[MessagePart, None] = {}

    def index(self, wiring: Wiring) -> None:
        running = [stages for stages in self.stages.values() if stages.running]
        self.ticking = [stages for stages in running if stages.period]
        self.watching = [stages for stages in running if stages.watch_period]
        self.guarding = [stages for stages in running if stages.guarded]
        self.readers = {}
        for key, stages in sorted(self.stages.items(), key=lambda item: item[1].behaviour.order):
            for wire in wiring.by_owner[key]:
                if wire.role in ("stimulus", "side"):
                    self.readers.setdefault(wire.topic, []).append((stages, wire))

    def deliver(self, topic: str, message: Message, raw: Any, *, sides_only: bool = False) -> None:
        """Each reader gets a message of its own, which it may change."""
        readers = self.readers.get(topic, [])
        if sides_only:
            readers = [reader for reader in readers if reader[1].role == "side"]
        for number, (stages, wire) in enumerate(readers, 1):
            stages.deliver(wire, message if number == len(readers) else copy.deepcopy(message), raw)

    def tick(self, now: int, move_to: Callable[[int], None], skip_late: bool) -> None:
        """Runs the ticks that are due by ``now`` in order, moving the clock to each."""
        while (due := self.next_tick(now)) <= now:
            for stages in self.ticking:
                if due == (now if stages.due is None else stages.due):
                    break
            assert stages.period
            missed = (now - due) // stages.period if skip_late else 0
            stages.reporter.counts.dropped += missed
            due += missed * stages.period
            stages.due = due + stages.period
            key = stages.attached.key
            move_to(due)  # A trigger may edit the scene on the way.
            if (current := self.stages.get(key)) and current.running:
                current.tick()

    def resume(self, *, patient: bool = True) -> None:
        for stages in list(self.waiting):
            stages.resume(patient=patient)

    def next_tick(self, now: int) -> int:
        """The world time of the next tick, or ``NEVER``."""
        first = NEVER
        for stages in self.ticking:
            due = now if stages.due is None else stages.due
            if due < first:
                first = due
        return first

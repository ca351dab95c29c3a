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
    """Call ``index`` after changing ``parts``, or whether one is active."""

    def __init__(self) -> None:
        self.parts: dict[str, MessagePart] = {}
        self.readers: dict[str, list[tuple[MessagePart, Wire]]] = {}
        self.ticking: list[MessagePart] = []
        self.watching: list[MessagePart] = []
        self.guarding: list[MessagePart] = []
        self.waiting: dict[MessagePart, None] = {}

    def index(self, wiring: Wiring) -> None:
        running = [part for part in self.parts.values() if part.running]
        self.ticking = [part for part in running if part.period]
        self.watching = [part for part in running if part.watch_period]
        self.guarding = [part for part in running if part.guarded]
        self.readers = {}
        for key, part in sorted(self.parts.items(), key=lambda item: item[1].behaviour.order):
            for wire in wiring.by_owner[key]:
                if wire.role in ("stimulus", "side"):
                    self.readers.setdefault(wire.topic, []).append((part, wire))

    def deliver(self, topic: str, message: Message, raw: Any, *, sides_only: bool = False) -> None:
        """Each reader gets a message of its own, which it may change."""
        readers = self.readers.get(topic, [])
        if sides_only:
            readers = [reader for reader in readers if reader[1].role == "side"]
        for number, (part, wire) in enumerate(readers, 1):
            part.receive(wire, message if number == len(readers) else copy.deepcopy(message), raw)

    def tick(self, now: int, move_to: Callable[[int], None], skip_late: bool) -> None:
        """Runs the ticks that are due by ``now`` in order, moving the clock to each."""
        while (due := self.next_tick(now)) <= now:
            for part in self.ticking:
                if due == (now if part.due is None else part.due):
                    break
            assert part.period
            missed = (now - due) // part.period if skip_late else 0
            part.reporter.counts.dropped += missed
            due += missed * part.period
            part.due = due + part.period
            key = part.attached.key
            move_to(due)  # A trigger may edit the scene on the way.
            if (current := self.parts.get(key)) and current.running:
                current.tick()

    def resume(self, *, may_wait: bool = True) -> None:
        for part in list(self.waiting):
            part.resume(may_wait=may_wait)

    def next_tick(self, now: int) -> int:
        """The world time of the next tick, or ``NEVER``."""
        first = NEVER
        for part in self.ticking:
            due = now if part.due is None else part.due
            if due < first:
                first = due
        return first

"""Runs the message part of one behaviour through the three stages of an interaction."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mr_sim_core import plain_data
from mr_sim_core.api.hold import StopCommand
from mr_sim_core.api.ports import UNCHANGED, Stimulus
from mr_sim_core.api.view import WorldView
from mr_sim_core.errors import InputError
from mr_sim_core.interaction import FULL, Failed, NotYet
from mr_sim_core.messages import SECOND, Message, message_class, nanoseconds, stamp_of
from mr_sim_core.runtime.notes import Tell
from mr_sim_core.runtime.reporting import Reporter
from mr_sim_core.runtime.wiring import Wire, instantiate
from mr_sim_core.scene.entity import Attached

if TYPE_CHECKING:
    from mr_sim_core.runtime.runtime import Runtime

_MOST_WAITING = 200


def time_offset(attached: Attached) -> int:
    return nanoseconds(getattr(attached.params, "time_offset", 0.0))


def _topics(outputs: dict[str, Wire]) -> set[str]:
    return {wire.topic for wire in outputs.values()}


class MessagePart:
    """Stimuli are answered in order. One that needs a later pose waits for a short time."""

    def __init__(
        self, runtime: Runtime, attached: Attached, old: MessagePart | None = None
    ) -> None:
        self.attached, self._runtime, self._host = attached, runtime, runtime.host
        self.reporter = Reporter(attached, lambda: runtime.now, runtime.host.report)
        self.active = False
        self.waiting: deque[Stimulus] = deque()
        wires = runtime.wiring.by_owner[attached.key]
        self._outputs = {wire.port: wire for wire in wires if wire.role == "output"}
        self.guarded = [wire.port for wire in wires if wire.guards]
        self._offset = time_offset(attached)
        self._current: Stimulus | None = None
        self._changed = False
        entity = attached.entity
        # A robot's clock is learnt from its poses. Without any, its sensors' stamps must do.
        self._clocked = (
            {w.like.port for w in wires if w.like}
            if entity.real and entity.robot is None
            else set()
        )
        self.behaviour = instantiate(attached, runtime.scene.world.seed, "message")
        self.behaviour.world, self.behaviour._stages = WorldView(runtime, attached), self
        if old:
            self.behaviour._inherit(old.behaviour)
            self.reporter.inherit(old.reporter)
        try:
            rate = self.behaviour.rate()
            self.behaviour.setup()
        except InputError as error:
            raise runtime.scene.document.error(attached.place, str(error)) from None
        self.period = round(SECOND / rate) if rate else None
        self._patient = runtime.wait > 0 and (self.behaviour.waits or runtime.host.looks_ahead)
        self.watch_period = nanoseconds(self.behaviour.watch_period() or 0)
        self.next_watch = 0  # a steady time
        self.due: int | None = None  # the world time of the next tick
        if old and self.continues(old):
            self.active, self.due = old.active, old.due if self.period == old.period else None

    @property
    def running(self) -> bool:
        return self.active and self.attached.params.enabled

    def continues(self, old: MessagePart) -> bool:
        """Whether, after an edit, it takes over from ``old`` without a stop and a start."""
        new, was = self.attached, old.attached
        same = new.kind is was.kind and new.params.enabled == was.params.enabled
        return same and _topics(self._outputs) == _topics(old._outputs)

    def switch(self, active: bool) -> None:
        if active == self.active:
            return
        self.resume(patient=False)
        self.active = True
        if self.running:
            if active and self.guarded:
                self._runtime.hold_state(self.attached.key).begin()
            self.call(self.behaviour.start if active else self.behaviour.stop)
        self.active, self.due = active, self.due if active else None

    def deliver(self, wire: Wire, message: Message, raw: Any) -> None:
        if wire.role == "side":
            self.call(self.behaviour.receive, wire.port, message)
        elif self.running:
            runtime, sent = self._runtime, stamp_of(message)
            stamp = (sent or self.behaviour.world.now) + self._offset
            clock = self.attached.entity.clock
            if wire.port in self._clocked and sent and runtime.now:
                runtime.mirror.clocks.observe(clock, stamp, runtime.now)
            self.offer(Stimulus(wire.port, message, stamp, self._host.steady(), raw))
        elif self.active:
            for port in self.outputs_like(wire.port):
                self._host.publish(self._outputs[port], message, raw)

    def tick(self) -> None:
        self.offer(Stimulus(None, None, self.behaviour.world.now, self._host.steady()))

    def watch(self) -> None:
        if (steady := self._host.steady()) >= self.next_watch:
            self.next_watch = steady + self.watch_period
            self.call(self.behaviour.watch)

    def offer(self, stimulus: Stimulus) -> None:
        if self.waiting or not self._attempt(stimulus, self._patient):
            self.waiting.append(stimulus)
            self._runtime.roster.waiting[self] = None
            if len(self.waiting) > _MOST_WAITING:
                self._attempt(self.waiting.popleft(), False)

    def resume(self, *, patient: bool = True) -> None:
        """Tries the waiting stimuli again. Those whose time is up get an answer in any case."""
        while self.waiting:
            stimulus = self.waiting[0]
            time_left = self._host.steady() < stimulus.received + self._runtime.wait
            if not self._attempt(stimulus, patient and time_left):
                return
            self.waiting.popleft()
        self._runtime.roster.waiting.pop(self, None)

    def call(self, hook: Callable[..., Any], *arguments: Any) -> Any:
        """Runs a hook outside the stages. Whatever it raises is counted, and goes no further."""
        try:
            return hook(*arguments)
        except Failed as failure:
            self.reporter.failure(failure)
        except Exception as error:
            self.reporter.error(error)
        return None

    def stop_command(self) -> StopCommand | None:
        return self.call(self.behaviour.stop_command)

    def outputs_like(self, port: str | None) -> list[str]:
        return [
            name for name, wire in self._outputs.items() if wire.like and wire.like.port == port
        ]

    def publish(self, port: str, message: Message) -> None:
        wire, raw = self._outputs.get(port), None
        if wire is None or not self.active:
            return
        if message is UNCHANGED:
            if self._current is None or self._current.message is None:
                raise ValueError("UNCHANGED needs a message to send on, and a tick has none")
            message, raw = self._current.message, self._current.raw
        else:
            self._changed = True
        self._host.publish(wire, message, raw)

    def wanted(self, port: str) -> bool:
        return port in self._outputs and self._host.wanted(self._outputs[port])

    def output_type(self, port: str) -> type | None:
        name = self._host.output_type(self._outputs[port]) if port in self._outputs else None
        return message_class(name) if name else None

    def tell(self, data: Any) -> None:
        self._runtime.announce(Tell(self.attached.key, plain_data.copied(data)))

    def _attempt(self, stimulus: Stimulus, patient: bool) -> bool:
        """Runs the stages. Returns False if the stimulus must wait."""
        behaviour, reporter, tolerances = (
            self.behaviour,
            self.reporter,
            self._runtime.mirror.tolerances,
        )
        self._current, self._changed, tolerances.patient = stimulus, False, patient
        try:
            given = behaviour.process(stimulus)
            tolerances.patient = False
            outcome = behaviour.respond(behaviour.model(given))
        except NotYet as later:
            worth_waiting = later.expected <= stimulus.received + self._runtime.wait
            return False if worth_waiting else self._attempt(stimulus, False)
        except Failed as failure:
            tolerances.patient = False
            reporter.failure(failure)
            self.call(behaviour.fail, stimulus, failure)
        except Exception as error:
            tolerances.patient = False
            self.call(behaviour.fail, stimulus, reporter.error(error))
        else:
            counts, steady = reporter.counts, self._host.steady()
            counts.placed += 1
            counts.changed += self._changed
            counts.latencies.append(steady - stimulus.received)
            reporter.outcome(outcome or FULL)
            self._runtime.freshness.pulse(self.attached.key, steady)
        finally:
            self._current, tolerances.patient = None, False
        return True

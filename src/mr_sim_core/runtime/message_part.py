"""A message's way through one behaviour, from its arrival to its publication.

The methods of ``MessagePart`` stand in that order: ``receive``, ``_offer``, ``_attempt`` and
``publish``.
"""

from collections import deque
from typing import Any

from mr_sim_core import plain_data
from mr_sim_core.api.hold import StopCommand
from mr_sim_core.api.ports import UNCHANGED, Stimulus
from mr_sim_core.api.view import WorldView
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import AT_REST
from mr_sim_core.interaction import FULL, Failed, NotYet
from mr_sim_core.messages import (
    SECOND,
    Message,
    Twist,
    TwistStamped,
    header,
    message_class,
    nanoseconds,
    stamp_of,
    twist_message,
)
from mr_sim_core.runtime.freshness import repeat_period
from mr_sim_core.runtime.notes import Tell
from mr_sim_core.runtime.process import ProcessState
from mr_sim_core.runtime.reporting import Reporter
from mr_sim_core.runtime.wiring import Wire, Wiring, instantiate
from mr_sim_core.scene.entity import Attached
from mr_sim_core.world.mirror import Mirror

_MOST_WAITING = 200


def time_offset(attached: Attached) -> int:
    return nanoseconds(getattr(attached.params, "time_offset", 0.0))


def pose_wait(mirror: Mirror, looks_ahead: bool) -> int:
    """Nanoseconds that a message may wait for a later pose."""
    return 1000 if looks_ahead else nanoseconds(mirror.scene.world.pose_wait)


class MessagePart:
    """Stimuli are answered in order. One that needs a later pose waits for a short time."""

    def __init__(
        self,
        process: ProcessState,
        wiring: Wiring,
        mirror: Mirror,
        attached: Attached,
        waiting: "dict[MessagePart, None]",
        old: "MessagePart | None" = None,
    ) -> None:
        """Runs the behaviour's ``setup``. It joins ``waiting`` while it has a stimulus queued."""
        self.attached, self._process, self._host = attached, process, process.host
        self._mirror, self._waiting_parts = mirror, waiting
        self.reporter = Reporter(attached, lambda: process.now, process.host.report)
        self.active = False
        self.waiting: deque[Stimulus] = deque()
        wires, entity = wiring.by_owner[attached.key], attached.entity
        self._outputs = {wire.port: wire for wire in wires if wire.role == "output"}
        self.guarded = [wire.port for wire in wires if wire.guards]
        self._offset = time_offset(attached)
        self._current: Stimulus | None = None
        self._changed = False
        # A robot's clock is learnt from its poses. Without any, its sensors' stamps must do.
        unplaced = entity.real and entity.robot is None
        self._clocked = {wire.like.port for wire in wires if wire.like and unplaced}
        self.behaviour = instantiate(attached, mirror.scene.world.seed, "message")
        self.behaviour.world = WorldView(process, mirror, attached, guards=bool(self.guarded))
        self.behaviour._outputs = self
        if old:
            self.behaviour._inherit(old.behaviour)
        try:
            rate = self.behaviour.rate()
            self.behaviour.setup()
        except InputError as error:
            raise mirror.scene.document.error(attached.place, str(error)) from None
        self.period = round(SECOND / rate) if rate else None
        self._wait = pose_wait(mirror, self._host.looks_ahead)
        self._pulse_period = repeat_period(mirror)
        self._may_wait = self._wait > 0 and (self.behaviour.waits or self._host.looks_ahead)
        self.watch_period = nanoseconds(self.behaviour.watch_period() or 0)
        self.next_watch = 0  # a steady time
        self.due: int | None = None  # the world time of the next tick

    # The way of a message.

    def receive(self, wire: Wire, message: Message, raw: Any) -> None:
        """Stamps it on the robot's clock. A disabled behaviour passes it straight on."""
        if wire.role == "side":
            self.reporter.call(self.behaviour.receive, wire.port, message)
        elif self.running:
            now, sent = self._process.now, stamp_of(message)
            stamp = (sent or self.behaviour.world.now) + self._offset
            if wire.port in self._clocked and sent and now:
                self._mirror.clocks.observe(self.attached.entity.clock, stamp, now)
            self._offer(Stimulus(wire.port, message, stamp, self._host.steady(), raw))
        elif self.active:
            for port in self.outputs_like(wire.port):
                self._host.publish(self._outputs[port], message, raw)

    def tick(self) -> None:
        self._offer(Stimulus(None, None, self.behaviour.world.now, self._host.steady()))

    def _offer(self, stimulus: Stimulus) -> None:
        """Answers it now, or queues it until its pose has come."""
        if self.waiting or not self._attempt(stimulus, self._may_wait):
            self.waiting.append(stimulus)
            self._waiting_parts[self] = None
            if len(self.waiting) > _MOST_WAITING:
                self._attempt(self.waiting.popleft(), False)

    def resume(self, *, may_wait: bool = True) -> None:
        """Tries the waiting stimuli again. Those whose time is up get an answer in any case."""
        while self.waiting:
            stimulus = self.waiting[0]
            time_left = self._host.steady() < stimulus.received + self._wait
            if not self._attempt(stimulus, may_wait and time_left):
                return
            self.waiting.popleft()
        self._waiting_parts.pop(self, None)

    def _attempt(self, stimulus: Stimulus, may_wait: bool) -> bool:
        """Runs the three stages. Returns False if the stimulus must wait."""
        behaviour, reporter, tolerances = self.behaviour, self.reporter, self._mirror.tolerances
        self._current, self._changed, tolerances.may_wait = stimulus, False, may_wait
        try:
            given = behaviour.process(stimulus)
            tolerances.may_wait = False
            outcome = behaviour.respond(behaviour.model(given))
        except NotYet as later:
            worth_waiting = later.expected <= stimulus.received + self._wait
            return False if worth_waiting else self._attempt(stimulus, False)
        except Failed as failure:
            tolerances.may_wait = False
            reporter.failure(failure)
            reporter.call(behaviour.fail, stimulus, failure)
        except Exception as error:
            tolerances.may_wait = False
            reporter.call(behaviour.fail, stimulus, reporter.error(error))
        else:
            counts, steady = reporter.counts, self._host.steady()
            counts.placed += 1
            counts.changed += self._changed
            counts.latencies.append(steady - stimulus.received)
            reporter.outcome(outcome or FULL)
            self._process.freshness.pulse(self.attached.key, steady, self._pulse_period)
        finally:
            self._current, tolerances.may_wait = None, False
        return True

    def publish(self, port: str, message: Message) -> None:
        """Hands the answer to the host. An unchanged message goes as the bytes that it came as."""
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

    # What else the behaviour asks for.

    def outputs_like(self, port: str | None) -> list[str]:
        return [
            name for name, wire in self._outputs.items() if wire.like and wire.like.port == port
        ]

    def wanted(self, port: str) -> bool:
        return port in self._outputs and self._host.wanted(self._outputs[port])

    def output_type(self, port: str) -> type | None:
        name = self._host.output_type(self._outputs[port]) if port in self._outputs else None
        return message_class(name) if name else None

    def tell(self, data: Any) -> None:
        self._process.announce(Tell(self.attached.key, plain_data.copied(data)))

    # Its life cycle, and its safety checks.

    @property
    def running(self) -> bool:
        return self.active and self.attached.params.enabled

    def switch(self, active: bool) -> None:
        if active == self.active:
            return
        self.resume(may_wait=False)
        self.active = True
        if self.running:
            if active and self.guarded:
                self._process.hold_state(self.attached.key).begin()
            self.reporter.call(self.behaviour.start if active else self.behaviour.stop)
        self.active, self.due = active, self.due if active else None

    def take_over(self, old: "MessagePart") -> bool:
        """After an edit. Returns whether it goes on from ``old`` without a stop and a start."""
        self.reporter.inherit(old.reporter)
        new, was = self.attached, old.attached
        topics = [{wire.topic for wire in part._outputs.values()} for part in (self, old)]
        same = new.kind is was.kind and new.params.enabled == was.params.enabled
        if same := same and topics[0] == topics[1]:
            self.active, self.due = old.active, old.due if self.period == old.period else None
        return same

    def watch(self) -> None:
        """Live it may come a little early, if that spares the process waking for it alone."""
        early = self.watch_period // 4 * self._host.live
        if (steady := self._host.steady()) >= self.next_watch - early:
            self.next_watch = steady + self.watch_period
            self.reporter.call(self.behaviour.watch)

    def stop_command(self) -> StopCommand | None:
        """The behaviour's own or, for an output of velocities, a zero."""
        if own := self.reporter.call(self.behaviour.stop_command):
            return own
        port, zero = self.guarded[0], twist_message(AT_REST)
        if (kind := self.output_type(port)) is TwistStamped:
            return StopCommand(
                port, TwistStamped(header(max(self.behaviour.world.now, 0), ""), zero)
            )
        return StopCommand(port, zero) if kind is Twist else None

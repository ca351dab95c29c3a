"""The guards' side of the watchdogs: heartbeats go out, and answers let the guards drive."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mr_sim_bridge.codec import encode
from mr_sim_bridge.ros.data_thread import UnservedGroup, take_all
from mr_sim_bridge.ros.endpoints import advertise, qos, subscribe
from mr_sim_bridge.ros.private_topics import BYTES, HEARTBEATS, WATCHING, unwrap, wrap
from mr_sim_bridge.ros.rclpy_compat import Taken
from mr_sim_core.messages import SECOND, type_name
from mr_sim_core.runtime import notes
from mr_sim_core.runtime.message_part import MessagePart
from mr_sim_core.runtime.notes import Heartbeat, Watching
from mr_sim_core.runtime.runtime import Runtime

PERIOD = SECOND // 20
_SILENT = 0.5  # seconds without an answer after which a watchdog counts as lost, at least


class Heartbeats:
    """A guard starts only once both watchdogs have said whether it follows one that was lost.

    The backup watchdog runs beside the world, so a guard in that process has none.
    """

    def __init__(
        self,
        node: Any,
        runtime: Runtime,
        sender: str,
        *,
        backup: bool,
        restarted: bool,
        open_goals: Callable[[str], list[str]],
    ) -> None:
        self._runtime, self._sender, self._restarted = runtime, sender, restarted
        self._open_goals = open_goals
        self._expected = 2 if backup else 1
        self._last: dict[str, Heartbeat] = {}
        self._watchdogs: dict[str, dict[bool, str]] = {}  # by key: the main one's and backup's ids
        self.due = 0  # a steady time
        names, self._listened = runtime.wiring.names, 0
        self._publisher = advertise(node, names.own(HEARTBEATS), BYTES, False)
        self._answers = subscribe(
            node, names.own(WATCHING), BYTES, qos(BYTES, False), UnservedGroup()
        )

    def is_due(self, steady: int) -> bool:
        """They may go a little early, if that spares the process waking for them alone."""
        return steady >= self.due - PERIOD // 4

    def listen(self, steady: int) -> None:
        """Call it before the guards look at the time. The answers wake no thread."""
        if self.is_due(steady) or steady >= self._listened + 2 * PERIOD:
            self._listened = steady
            for taken in take_all(self._answers):
                self._take(taken)

    def send(self) -> None:
        """One for each guard that runs, and a last one for each that no longer does."""
        runtime = self._runtime
        self.due = runtime.host.steady() + PERIOD
        beats = {s.attached.key: self._of(s) for s in runtime.roster.guarding}
        for key in self._last.keys() - beats.keys():
            owed = key in runtime.holds and bool(runtime.holds[key].latch)
            self._publish(replace(self._last[key], ended=True, driving=owed))
        self._last = beats
        for beat in beats.values():
            self._publish(beat)

    def before_command(self, key: str) -> None:
        """The watchdogs first learn how to stop the robot, and that a hold is over."""
        last = self._last.get(key)
        if last and (not last.message or last.free != self._runtime.hold_state(key).free):
            self.send()

    def _publish(self, beat: Heartbeat) -> None:
        self._publisher.publish(wrap(notes.pack(self._sender, beat)))

    def _of(self, part: MessagePart) -> Heartbeat:
        key = part.attached.key
        hold = self._runtime.hold_state(key)
        beat = Heartbeat(
            key, hold.timeout, driving=hold.engaged or bool(hold.latch), free=hold.free
        )
        wires = {wire.port: wire for wire in self._runtime.wiring.by_owner[key]}
        guarded = [wires[port] for port in part.guarded]
        for wire in (wire for wire in guarded if wire.action):
            served = wire.guards.action_name if wire.guards else ""
            actions = wire.action, served, wire.action_name
            beat = replace(beat, actions=actions, goals=self._open_goals(served))
        if (output := next((wire for wire in guarded if not wire.action), None)) is None:
            return beat
        if (stop := part.stop_command()) is None:  # The watchdog connects to it meanwhile.
            msgtype = self._runtime.host.output_type(output) or ""
            return replace(beat, topic=output.topic, msgtype=msgtype)
        return replace(
            beat,
            topic=wires[stop.port].topic,
            msgtype=type_name(stop.message),
            message=encode(stop.message).hex(),
            joint_states=wires[stop.joint_states].topic if stop.joint_states else "",
        )

    def _take(self, taken: Taken) -> None:
        try:
            watchdog, note = notes.unpack(unwrap(taken[0]))
        except ValueError:
            return  # The guard holds, and says that its watchdog is silent.
        if isinstance(note, Watching):
            for key in self._last:
                if f"{self._sender}/{key}" in note.guards:
                    self._answered(key, watchdog, note)

    def _answered(self, key: str, watchdog: str, note: Watching) -> None:
        hold, known = self._runtime.hold_state(key), self._watchdogs.setdefault(key, {})
        if note.backup not in known:
            if not hold.engaged and (self._restarted or f"{self._sender}/{key}" in note.restarted):
                hold.require_release("the guard was restarted")
        elif known[note.backup] != watchdog and hold.engaged and not note.backup:
            hold.require_release("the watchdog was restarted")
        known[note.backup] = watchdog
        if not note.backup and len(known) >= self._expected:
            hold.watched_until = self._runtime.host.steady() / SECOND + max(hold.timeout, _SILENT)

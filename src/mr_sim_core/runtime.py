"""The one runtime that every host drives: messages and time go in, messages come out."""

import copy
import math
from typing import Any

from mr_sim_core.behaviour import Behaviour
from mr_sim_core.host import Host, Note
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND, Message, TFMessage, nanoseconds, stamp_of
from mr_sim_core.mirror import Mirror
from mr_sim_core.names import Names
from mr_sim_core.pose import Pose
from mr_sim_core.reporting import Reporter
from mr_sim_core.scenario import real_robots, start_time
from mr_sim_core.scene.entity import Attached, Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.stages import Stages, time_offset
from mr_sim_core.state import WorldState
from mr_sim_core.view import WorldView
from mr_sim_core.wiring import Wire, Wiring, instantiate
from mr_sim_core.world import World

_CLOCK_JITTER = SECOND // 10  # the clock may step back this far without a reset
_PULSE = SECOND // 20


class Runtime:
    """One process's share of a graph: a mirror, some entities' behaviours, and perhaps the world.

    It is not thread-safe. ``now`` is world time, in nanoseconds.
    """

    def __init__(self, scene: Scene, host: Host, names: Names | None = None) -> None:
        self.scene, self.host = scene, host
        self.wiring = Wiring(scene, names or Names())
        self.mirror = Mirror(scene, extrapolate=not host.looks_ahead)
        self.world: World | None = None
        self.world_active = False
        self.may_start = scene.world.start == "placed" or not host.live
        self.not_before = 0  # scenario time starts no earlier
        self.stages: dict[str, Stages] = {}
        self.waiting: dict[Stages, None] = {}
        self.now = 0
        self.wait = 1000 if host.looks_ahead else nanoseconds(scene.world.pose_wait)
        self.stale_after = nanoseconds(scene.world.stale_after)
        self.placed: dict[str, int] = {}  # by behaviour, the steady time of its last success
        self.heard_world = -math.inf
        self._patience = SECOND if host.live else 600 * SECOND  # a longer leap is skipped
        self._ticking: list[Stages] = []
        self._watching: list[Stages] = []
        self.readers: dict[str, list[tuple[Stages, Wire]]] = {}
        self._pulsed: dict[str, int] = {}
        self._arrived = (0, 0)
        self._robots = real_robots(scene)
        self.locators: dict[str, list[tuple[Behaviour, Wire, int, Reporter]]] = {}
        self._add_locators()

    # Life cycle.

    def activate_all(self) -> None:
        """For a host without a life cycle: the world and every entity, ready to run."""
        self.configure_world()
        for entity in self.scene.entities:
            self.configure(entity)
        self.set_world_active(True)
        for entity in self.scene.entities:
            self.set_active(entity, True)

    def configure_world(self) -> None:
        self.world = World(self.mirror, self.host.report, self._emit)

    def set_world_active(self, active: bool) -> None:
        assert self.world
        self.world_active = active
        if active:
            self.world.skip_to(self.now)
            self.world.publish()

    def configure(self, entity: Entity) -> None:
        self.stages |= {attached.key: Stages(self, attached) for attached in entity.behaviours}
        self._index()

    def clean_up(self, path: str) -> None:
        self.stages = {k: s for k, s in self.stages.items() if s.attached.entity.path != path}
        self._index()

    def set_active(self, entity: Entity, active: bool) -> None:
        for attached in entity.behaviours:
            stages = self.stages[attached.key]
            if active == stages.active:
                continue
            stages.resume(patient=False)
            stages.active, stages.due = True, None
            stages.call(stages.behaviour.start if active else stages.behaviour.stop)
            stages.active = active
            self.announce(["active", attached.key, active])
        self._index()

    # Messages in.

    def locate(self, topic: str, message: Message, arrived: int, steady: int) -> None:
        """Takes a message of a pose topic, with the world and steady times of its arrival."""
        self._arrived = arrived, steady
        for behaviour, wire, offset, reporter in self.locators.get(topic, ()):
            stamp = stamp_of(message) or arrived - self.mirror.offset(behaviour.entity.clock)
            try:
                behaviour.locate(wire.port, message, stamp + offset)
            except Failed as failure:
                reporter.failure(failure)
            except Exception as error:
                reporter.error(error)
        self._resume()

    def add_frames(self, message: TFMessage, static: bool, arrived: int, steady: int) -> None:
        for entity in self.mirror.add_frames(message, static, arrived, steady):
            self._restart(entity)
        self._resume()

    def deliver(self, topic: str, message: Message, raw: Any = None) -> None:
        """Takes a message for the stages, at ``now``. A pose topic's goes to ``locate`` first."""
        readers = self.readers.get(topic, ())
        for number, (stages, wire) in enumerate(readers, 1):
            stages.deliver(wire, message if number == len(readers) else copy.deepcopy(message), raw)

    def accept(self, state: WorldState) -> None:
        """Takes a state from the world in another process."""
        last = self.mirror.history.latest
        self.heard_world = self.host.steady()
        self.mirror.history.add(state)
        if last and last.epoch != state.epoch:
            self._forget_state()

    def hear(self, note: Note) -> None:
        """Takes a note from a behaviour, in this process or another."""
        kind, subject, *rest = note
        stepper = self.world.steppers.get(subject) if self.world else None
        if kind == "tell" and stepper:
            stepper.hear(rest[0])
        elif kind == "active" and stepper:
            stepper.active = rest[0]
        elif kind == "pulse":
            self.placed[subject] = self.host.steady()
        elif kind == "place" and subject in self.scene:
            stamp, pose, frame, child = rest
            self._arrived = self.now, self.host.steady()
            self.place(subject, stamp, pose and Pose(*pose), frame, child)

    # Time.

    def advance(self, now: int) -> None:
        """Moves the clock: ticks fall due, the world steps, and waits run out."""
        if now < self.now - _CLOCK_JITTER:
            self.mirror.forget_motion()
            self.now = now
            self._restart(None)
        elif now - self.now > self._patience:
            self._leap(now)
        elif self.waiting and now > self.now + self.wait:
            self._move_to(self.now + self.wait)
        while self._ticking:
            stages = min(self._ticking, key=lambda s: now if s.due is None else s.due)
            due = now if stages.due is None else stages.due
            if due > now:
                break
            assert stages.period
            stages.due = due + stages.period
            if self.host.live and stages.due <= now:  # It is better to be on time than complete.
                missed = (now - due) // stages.period
                stages.reporter.counts.dropped += missed
                due, stages.due = due + missed * stages.period, stages.due + missed * stages.period
            self._move_to(due)
            stages.tick()
        self._move_to(now)

    def next_due(self) -> float:
        """The world time by which ``advance`` should be called again."""
        times = [self.now if s.due is None else s.due for s in self._ticking]
        if self.world and self.world_active:
            busy = self.world.started and self.world.busy
            times.append(self.world.time + self.world.dt if busy else self.now + SECOND // 20)
        if self.waiting:
            deadline = min(stages.waiting[0].received for stages in self.waiting) + self.wait
            times.append(self.now + max(deadline - self.host.steady(), 1))
        return min(times, default=math.inf)

    def watch(self) -> None:
        """Runs the behaviours' checks that go by the steady clock."""
        for stages in self._watching:
            stages.watch()

    def next_watch(self) -> float:
        """Steady nanoseconds until ``watch`` should be called again."""
        due = min((stages.next_watch for stages in self._watching), default=math.inf)
        return due - self.host.steady()

    def flush(self) -> None:
        """Answers every waiting stimulus now."""
        for stages in list(self.waiting):
            stages.resume(patient=False)

    # Health.

    def reporters(self) -> list[Reporter]:
        """Those of every part of every behaviour in this process."""
        steppers = self.world.steppers.values() if self.world else ()
        locators = {entry[3]: None for entries in self.locators.values() for entry in entries}
        return [*(part.reporter for part in (*self.stages.values(), *steppers)), *locators]

    def staleness(self, attached: Attached) -> str:
        """Why a behaviour's pose or stream is stale, in whatever process it runs, or ""."""
        oldest, entity = self.host.steady() - self.stale_after, attached.entity
        if attached.kind.writes_pose == "follows":
            source = self.mirror.sources[entity.index]
            fresh = source.received >= oldest and source.first_stamp() is not None
            return "" if fresh else f"the pose of '{entity.path}' is stale"
        wires = self.wiring.by_owner[attached.key]
        streams = any(wire.role == "stimulus" and wire.required for wire in wires)
        rate = self.wiring.rates[attached.key]
        if (streams or rate) and self.placed.get(attached.key, -math.inf) < oldest - (
            SECOND / rate if rate else 0
        ):
            return f"'{entity.path}' {attached.name} is stale"
        return ""

    # For behaviours.

    def require_world(self) -> None:
        if self.world_active:
            return
        if self.world or self.host.steady() - self.heard_world > self.stale_after:
            raise Failed("the world is silent", "its node is not active, or cannot be reached")

    def announce(self, note: Note) -> None:
        self.host.send_note(note)
        self.hear(note)

    def pulse(self, key: str, steady: int) -> None:
        self.placed[key] = steady
        if self.host.live and steady - self._pulsed.get(key, 0) >= _PULSE:
            self._pulsed[key] = steady
            self.host.send_note(["pulse", key])

    def place(self, path: str, stamp: int, pose: Pose | None, frame: str, child: str) -> None:
        entity, mirror, (arrived, steady) = self.scene[path], self.mirror, self._arrived
        source = mirror.sources.get(entity.index) or mirror.follow(entity)
        if pose is None:
            source.track.clear()
            return
        if source.add(stamp, pose, frame, child, steady):
            mirror.clocks.forget(entity.clock)
            self._restart(entity)
        if arrived:
            mirror.clocks.observe(entity.clock, stamp, arrived)

    def _add_locators(self) -> None:
        for attached in self.scene.behaviours:
            if attached.kind._overrides("follow", "locate"):
                behaviour = instantiate(attached, self.scene.world.seed, "locate")
                behaviour.world = WorldView(self, attached, replicated=True)
                behaviour.follow()
                reporter = Reporter(attached, lambda: self.now, self.host.report)
                for wire in self.wiring.by_owner[attached.key]:
                    if wire.role == "pose":
                        entry = (behaviour, wire, time_offset(attached), reporter)
                        self.locators.setdefault(wire.topic, []).append(entry)

    def _index(self) -> None:
        self._ticking = [s for s in self.stages.values() if s.active and s.period]
        self._watching = [s for s in self.stages.values() if s.active and s.watch_period]
        self.readers = {}
        for key, stages in self.stages.items():
            for wire in self.wiring.by_owner[key]:
                if wire.role in ("stimulus", "side"):
                    self.readers.setdefault(wire.topic, []).append((stages, wire))

    def _emit(self, state: WorldState) -> None:
        self.mirror.history.add(state)
        self.host.send_state(state)

    def _move_to(self, now: int) -> None:
        if now > self.now:
            self.now = now
        world = self.world
        if world and self.world_active:
            if not world.started and self.may_start:
                start = start_time(self.mirror, self._robots, self.now)
                if start is not None:
                    world.start(max(start, self.not_before))
            if world.time < self.now and world.started:
                world.advance(self.now)
        self._resume()

    def _resume(self) -> None:
        if self.waiting:
            for stages in list(self.waiting):
                stages.resume()

    def _leap(self, now: int) -> None:
        self.flush()
        self.now = now
        if self.world:
            self.world.skip_to(now)
        for stages in self._ticking:
            stages.due = None

    def _restart(self, cause: Entity | None) -> None:
        """Time went back, on the clock or in a robot's stamps: all that moves starts afresh."""
        if cause is not None and cause not in self._robots:
            return
        if self.world:
            paused = [key for key, stepper in self.world.steppers.items() if not stepper.active]
            self.configure_world()
            for key in paused:
                self.world.steppers[key].active = False
            self.world.publish()
        self._forget_state()

    def _forget_state(self) -> None:
        self.flush()
        for stages in self.stages.values():
            stages.behaviour.state.clear()
            stages.due = None

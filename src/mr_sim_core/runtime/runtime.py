"""The one runtime that every host drives: messages and time go in, messages come out."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from mr_sim_core.api.hold import HoldState
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import SECOND, Message, TFMessage, nanoseconds
from mr_sim_core.names import Names
from mr_sim_core.runtime.freshness import Freshness
from mr_sim_core.runtime.host import Host
from mr_sim_core.runtime.locators import Locator, make_locators
from mr_sim_core.runtime.message_part import MessagePart
from mr_sim_core.runtime.notes import Activated, Note, Placed, Pulse, Tell
from mr_sim_core.runtime.reporting import Reporter
from mr_sim_core.runtime.roster import Roster
from mr_sim_core.runtime.start import real_robots, start_time
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.mirror import Mirror
from mr_sim_core.world.state import WorldState
from mr_sim_core.world.world import World

if TYPE_CHECKING:
    from mr_sim_core.commands.scenario import Scenario

_CLOCK_JITTER = SECOND // 10  # the clock may step back this far without a reset


class Runtime:
    """One process's share of a graph: a mirror, some entities' behaviours, and perhaps the world.

    It is not thread-safe. ``now`` is world time, in nanoseconds.
    """

    def __init__(self, scene: Scene, host: Host, names: Names | None = None) -> None:
        self.host, self.now = host, 0
        self.roster, self.freshness = Roster(), Freshness(self)
        self.world: World | None = None
        self.scenario: Scenario | None = None  # with the world: its commands, events and triggers
        self.observers: list[Callable[[World], None]] = []  # called after every step of the world
        self.world_active = False
        self.may_start = scene.world.start == "placed" or not host.live
        self.not_before = 0  # scenario time starts no earlier
        self.awaited: Collection[str] = ()  # the processes that it still waits for
        self.holds: dict[str, HoldState] = {}  # of the guards, by key
        self.locators: dict[str, list[Locator]] = {}
        self._patience = SECOND if host.live else 600 * SECOND  # a longer leap is skipped
        self._arrived = (0, 0)
        self.bind(scene, names or Names(), None)

    def bind(self, scene: Scene, names: Names, before: Mirror | None) -> None:
        """Makes all that follows from the scene alone."""
        self.scene, self.wiring = scene, Wiring(scene, names)
        self.mirror = Mirror(scene, not self.host.looks_ahead, before)
        self.wait = 1000 if self.host.looks_ahead else nanoseconds(scene.world.pose_wait)
        self.robots = real_robots(scene)
        self.locators = make_locators(self)
        if before:
            self.mirror.inherit_poses(before)

    @property
    def stages(self) -> dict[str, MessagePart]:
        return self.roster.stages

    def reporters(self) -> list[Reporter]:
        """Those of every part of every behaviour in this process."""
        step_parts = self.world.step_parts.values() if self.world else ()
        locators = {each.reporter: None for some in self.locators.values() for each in some}
        return [*(part.reporter for part in (*self.stages.values(), *step_parts)), *locators]

    def hold_state(self, key: str) -> HoldState:
        if key not in self.holds:
            self.holds[key] = HoldState(watched_until=-math.inf if self.host.live else math.inf)
        return self.holds[key]

    # Life cycle.

    def configure_world(self) -> None:
        from mr_sim_core.commands.scenario import Scenario

        with self.host.busy():
            self.scenario = self.scenario or Scenario(self)
            self.scenario.make_world()

    def set_world_active(self, active: bool) -> None:
        assert self.world
        self.world_active = active
        if active:
            self.world.skip_to(self.now)
            self.world.publish()

    def configure(self, entity: Entity) -> None:
        with self.host.busy():
            self.stages.update({each.key: MessagePart(self, each) for each in entity.behaviours})
        self.roster.index(self.wiring)

    def clean_up(self, path: str) -> None:
        for key in [key for key, s in self.stages.items() if s.attached.entity.path == path]:
            del self.stages[key]
        self.roster.index(self.wiring)

    def set_active(self, path: str, active: bool) -> None:
        for stages in [s for s in self.stages.values() if s.attached.entity.path == path]:
            if active != stages.active:
                stages.switch(active)
                self.announce(Activated(stages.attached.key, active))
        self.roster.index(self.wiring)

    # Messages in.

    def locate(
        self, topic: str, message: Message, arrived: int, steady: int, only: Collection[str] = ()
    ) -> None:
        """Takes a message of a pose topic, with the world and steady times of its arrival.

        It goes to all that read the topic, or ``only`` to the behaviours with these keys.
        """
        self._arrived = arrived, steady
        for locator in self.locators.get(topic, ()):
            if not only or locator.reporter.attached.key in only:
                locator.take(message, arrived - self.mirror.offset(locator.behaviour.entity.clock))
        if self.roster.waiting:
            self.roster.resume()

    def add_frames(self, message: TFMessage, static: bool, arrived: int, steady: int) -> None:
        for entity in self.mirror.add_frames(message, static, arrived, steady):
            self._restart(entity)
        if self.roster.waiting:
            self.roster.resume()

    def deliver(self, topic: str, message: Message, raw: Any = None) -> None:
        """Takes a message for the stages, at ``now``. A pose topic's goes to ``locate`` first."""
        self.roster.deliver(topic, message, raw)

    def accept(self, state: WorldState) -> None:
        """Takes a state from the world in another process."""
        last = self.mirror.history.latest
        self.freshness.heard_world = self.host.steady()
        self.mirror.history.add(state)
        if last and last.epoch != state.epoch:
            self.forget_state()

    def hear(self, note: Note, sender: str = "") -> None:
        """Takes a note from a behaviour, in this process or another."""
        step_parts = self.world.step_parts if self.world else {}
        match note:
            case Tell(key, data) if key in step_parts:
                step_parts[key].hear(data)
            case Activated(key, active) if key in step_parts:
                step_parts[key].active = active
            case Pulse(key) if key in self.wiring.by_owner:
                self.freshness.heard(key, sender)
            case Placed(path, stamp, pose, frame, child) if path in self.scene:
                self._arrived = self.now, self.host.steady()
                self.place(path, stamp, pose, frame, child)

    def announce(self, note: Note) -> None:
        self.host.send_note(note)
        self.hear(note)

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

    # Time.

    def advance(self, now: int) -> None:
        """Moves the clock: ticks fall due, the world steps, and waits run out."""
        roster = self.roster
        if now < self.now - _CLOCK_JITTER:
            self.mirror.forget_motion()
            self.now = now
            self._restart(None)
        elif now - self.now > self._patience:
            self._leap(now)
        elif roster.waiting and now > self.now + self.wait:
            self._move_to(self.now + self.wait)
        if roster.ticking:
            roster.tick(now, self._move_to, skip_late=self.host.live)
        self._move_to(now)

    def run_world_to(self, time: int) -> None:
        """Steps the world, and carries out between steps what its triggers ask for."""
        while self.world and self.scenario and self.world.started and self.world.time < time:
            self.world.advance(time)
            self.scenario.act()

    def next_due(self) -> float:
        """The world time by which ``advance`` should be called again."""
        due, world = self.roster.next_tick(self.now), self.world
        # Offline the world can catch up later, unless a trigger may change what is due.
        if world and self.world_active and (self.host.live or world.watched):
            busy = world.started and world.busy
            due = min(due, world.time + world.dt if busy else self.now + SECOND // 20)
        if self.roster.waiting:
            deadline = min(stages.waiting[0].received for stages in self.roster.waiting) + self.wait
            due = min(due, self.now + max(deadline - self.host.steady(), 1))
        return due

    def watch(self) -> None:
        """Runs the behaviours' checks that go by the steady clock."""
        for stages in self.roster.watching:
            stages.watch()

    def next_watch(self) -> float:
        """Steady nanoseconds until ``watch`` should be called again."""
        due = min((stages.next_watch for stages in self.roster.watching), default=math.inf)
        return due - self.host.steady()

    def flush(self) -> None:
        """Answers every waiting stimulus now."""
        self.roster.resume(patient=False)

    def forget_state(self) -> None:
        self.flush()
        for stages in self.stages.values():
            stages.behaviour.state.clear()
            stages.due, stages.next_watch = None, 0  # Offline, the steady clock goes back too.

    def _move_to(self, now: int) -> None:
        if now > self.now:
            self.now = now
        world = self.world
        if world and self.world_active:
            if not world.started and self.may_start and not self.awaited:
                start = start_time(self.mirror, self.robots, self.now)
                if start is not None:
                    world.start(max(start, self.not_before))
            if world.time < self.now:
                self.run_world_to(self.now)
        if self.roster.waiting:
            self.roster.resume()

    def _leap(self, now: int) -> None:
        self.flush()
        self.now = now
        if self.world:
            self.world.skip_to(now)
        for stages in self.roster.ticking:
            stages.due = None

    def _restart(self, cause: Entity | None) -> None:
        """Time went back, on the clock or in a robot's stamps: all that moves starts afresh."""
        if cause is None or cause in self.robots:
            if self.world and self.scenario:
                self.scenario.rewind()
            self.forget_state()

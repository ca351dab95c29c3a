"""The one runtime that every host drives: messages and time go in, messages come out."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Protocol

from mr_sim_core.messages import SECOND, Message, TFMessage
from mr_sim_core.names import Names
from mr_sim_core.runtime.host import Host
from mr_sim_core.runtime.locators import Locators, make_locators
from mr_sim_core.runtime.message_part import MessagePart, pose_wait
from mr_sim_core.runtime.notes import Activated
from mr_sim_core.runtime.process import ProcessState
from mr_sim_core.runtime.reporting import Reporter
from mr_sim_core.runtime.roster import Roster
from mr_sim_core.runtime.start import real_robots, start_time
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.mirror import Mirror
from mr_sim_core.world.state import WorldState
from mr_sim_core.world.surroundings import Surroundings
from mr_sim_core.world.world import World

_CLOCK_JITTER = SECOND // 10  # the clock may step back this far without a reset


class Commands(Protocol):
    """What runs the world's commands and triggers."""

    problems: list[str]

    def execute(self, request: Any) -> Any: ...

    def settle(self) -> bool:
        """Carries out what triggers ask for. Returns whether the world may step on."""

    def rewind(self) -> None: ...


@dataclass(frozen=True)
class Prepared:
    """All that follows from an edited scene, ready to be swapped in."""

    wiring: Wiring
    mirror: Mirror
    locators: Locators
    parts: dict[str, MessagePart]


class Runtime(ProcessState):
    """One process's share of a graph: a mirror, some entities' behaviours, and perhaps the world.

    It is not thread-safe, except where it tells its host that work is ``off_loop``.
    """

    def __init__(self, scene: Scene, host: Host, names: Names | None = None) -> None:
        super().__init__(host)
        self.roster = Roster()
        self.scenario: Commands | None = None  # with the world
        self.observers: list[Callable[[World], None]] = []  # called after every step of the world
        self.may_start = scene.world.start == "placed" or not host.live
        self.not_before = 0  # scenario time starts no earlier
        self.awaited: Collection[str] = ()  # the processes that it still waits for
        self._longest_step = SECOND if host.live else 600 * SECOND  # a longer leap is skipped
        wiring, mirror = Wiring(scene, names or Names()), Mirror(scene, not host.looks_ahead)
        mirror.surroundings = Surroundings(host.later if host.live else None)
        self._bind(wiring, mirror, make_locators(self, wiring, mirror, {}))

    @property
    def message_parts(self) -> dict[str, MessagePart]:
        return self.roster.parts

    def reporters(self) -> list[Reporter]:
        """Those of every part of every behaviour in this process."""
        steps = self.world.step_parts.values() if self.world else ()
        locators = {each.reporter: None for some in self.locators.values() for each in some}
        return [*(part.reporter for part in (*self.message_parts.values(), *steps)), *locators]

    # Life cycle.

    def set_world_active(self, active: bool) -> None:
        assert self.world
        self.world_active = active
        if active:
            self.world.skip_to(self.now)
            self.world.publish()

    def configure(self, path: str) -> None:
        mirror = None
        while mirror is not self.mirror:  # An edit may be swapped in meanwhile.
            wiring, mirror = self.wiring, self.mirror
            with self.host.off_loop():
                made = self._make_parts(wiring, mirror, {mirror.scene[path].path})
        self.message_parts.update(made)
        self.roster.index(self.wiring)

    def clean_up(self, path: str) -> None:
        for part in self.parts_of(path):
            del self.message_parts[part.attached.key]
        self.roster.index(self.wiring)

    def set_active(self, path: str, active: bool) -> None:
        for part in self.parts_of(path):
            if active != part.active:
                part.switch(active)
                self.announce(Activated(part.attached.key, active))
        self.roster.index(self.wiring)

    def parts_of(self, path: str) -> list[MessagePart]:
        return [part for part in self.message_parts.values() if part.attached.entity.path == path]

    # Edits.

    def prepare(self, scene: Scene) -> Prepared:
        """Makes every behaviour anew for an edited scene. Nothing that runs is changed."""
        with self.host.off_loop():
            wiring = Wiring(scene, self.wiring.names)
            mirror = Mirror(scene, not self.host.looks_ahead, self.mirror)
        locators = make_locators(self, wiring, mirror, self.locators)
        mirror.inherit_poses(self.mirror)
        hosted = self._hosted().keys() if self.host.live else None
        with self.host.off_loop():
            return Prepared(wiring, mirror, locators, self._make_parts(wiring, mirror, hosted))

    def swap(self, prepared: Prepared, begin_world: Callable[[], None] = lambda: None) -> None:
        """Runs the prepared scene from now on. Behaviours keep their memory.

        ``begin_world`` runs once the old behaviours have stopped, and before new ones start.
        """
        self.flush()
        old, hosted, parts = self.message_parts, self._hosted(), prepared.parts
        if self.host.live:  # A node may have been configured or cleaned up meanwhile.
            late = hosted.keys() - {part.attached.entity.path for part in parts.values()}
            parts = {key: it for key, it in parts.items() if it.attached.entity.path in hosted}
            parts |= self._make_parts(prepared.wiring, prepared.mirror, late)
        for key, part in old.items():
            if not (key in parts and parts[key].take_over(part)):
                part.switch(False)
            vars(part.behaviour).clear()  # Its buffers would wait for the collector.
        prepared.mirror.inherit_poses(self.mirror)
        prepared.mirror.apply_tolerances()
        self.mirror.retire()
        old_keys = self.wiring.by_owner.keys()
        self._bind(prepared.wiring, prepared.mirror, prepared.locators)
        self.roster.parts = parts
        self.holds = {key: hold for key, hold in self.holds.items() if key in parts}
        around = self.mirror.surroundings
        if removed := around.pieces.keys() & (old_keys - self.wiring.by_owner.keys()):
            around.replace({key: it for key, it in around.pieces.items() if key not in removed})
        self.freshness.keep(self.wiring.by_owner)
        self.host.scene_changed()
        begin_world()
        for part in parts.values():
            if hosted.get(part.attached.entity.path, True):
                part.switch(True)
        self.roster.index(self.wiring)

    def _bind(self, wiring: Wiring, mirror: Mirror, locators: Locators) -> None:
        self.scene, self.wiring, self.mirror, self.locators = mirror.scene, wiring, mirror, locators
        self.wait, self.robots = pose_wait(mirror, self.host.looks_ahead), real_robots(self.scene)

    def _hosted(self) -> dict[str, bool]:
        """The entities whose behaviours this process runs, and whether each is active."""
        return {part.attached.entity.path: part.active for part in self.message_parts.values()}

    def _make_parts(
        self, wiring: Wiring, mirror: Mirror, paths: Collection[str] | None
    ) -> dict[str, MessagePart]:
        """For the entities at these paths, or else for all."""
        old, waiting = self.message_parts, self.roster.waiting
        return {
            each.key: MessagePart(self, wiring, mirror, each, waiting, old.get(each.key))
            for each in mirror.scene.behaviours
            if paths is None or each.entity.path in paths
        }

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
            self._time_went_back(entity)
        if self.roster.waiting:
            self.roster.resume()

    def deliver(self, topic: str, message: Message, raw: Any = None) -> None:
        """Gives a message to each ``MessagePart`` that reads it. Poses go to ``locate`` first."""
        self.roster.deliver(topic, message, raw)

    def accept(self, state: WorldState) -> None:
        """Takes a state from the world in another process."""
        last = self.mirror.history.latest
        self.freshness.heard_world = self.host.steady()
        self.mirror.history.add(state)
        if last and last.epoch != state.epoch:
            self.forget_state()

    # Time.

    def advance(self, now: int) -> None:
        """Moves the clock: ticks fall due, the world steps, and waits run out."""
        roster = self.roster
        if now < self.now - _CLOCK_JITTER:
            self.mirror.forget_motion()
            self.now = now
            self._time_went_back(None)
        elif now - self.now > self._longest_step:
            self._leap(now)
        elif roster.waiting and now > self.now + self.wait:
            self._move_to(self.now + self.wait)
        if roster.ticking:
            roster.tick(now, self._move_to, skip_late=self.host.live)
        self._move_to(now)

    def run_world_to(self, time: int) -> None:
        """Steps the world, and lets its triggers act between steps."""
        while self.scenario and self.scenario.settle():
            if not (self.world and self.world.started and self.world.time < time):
                return
            self.world.advance(time)

    def next_due(self) -> float:
        """The world time by which ``advance`` should be called again."""
        due, world = self.roster.next_tick(self.now), self.world
        # Offline the world can catch up later, unless a trigger may change what is due.
        if world and self.world_active and (self.host.live or world.watched):
            step = max(world.time, self.now - world.dt // 2) + world.dt  # It may be held up.
            due = min(due, step if world.started and world.busy else self.now + SECOND // 20)
        if self.roster.waiting:
            deadline = min(part.waiting[0].received for part in self.roster.waiting) + self.wait
            due = min(due, self.now + max(deadline - self.host.steady(), 1))
        return due

    def watch(self) -> None:
        """Runs the behaviours' checks that go by the steady clock."""
        for part in self.roster.watching:
            part.watch()
        if self.piece_sender.turns:
            self.piece_sender.repeat(self.mirror.surroundings, self.host.steady())

    def next_watch(self) -> float:
        """Steady nanoseconds until ``watch`` should be called again."""
        due = min((part.next_watch for part in self.roster.watching), default=math.inf)
        return due - self.host.steady()

    def flush(self) -> None:
        """Answers every waiting stimulus now."""
        self.roster.resume(may_wait=False)

    def forget_state(self) -> None:
        self.flush()
        for part in self.message_parts.values():
            part.behaviour.state.clear()
            part.due, part.next_watch = None, 0  # Offline, the steady clock goes back too.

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
        for part in self.roster.ticking:
            part.due = None

    def _time_went_back(self, cause: Entity | None) -> None:
        """All that moves starts afresh."""
        if cause is None or cause in self.robots:
            if self.world and self.scenario:
                self.scenario.rewind()
            self.forget_state()

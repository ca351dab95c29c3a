"""The world, which owns the truth about everything virtual and steps it on a fixed grid."""

import secrets
from collections.abc import Callable
from typing import Any

import numpy as np

from mr_sim_core.frames.track import checked
from mr_sim_core.geometry.pose import AT_REST, IDENTITY, Pose, Velocity
from mr_sim_core.geometry.solids import Gait
from mr_sim_core.interaction import Contact, Failed, Interaction, Outcome
from mr_sim_core.messages import SECOND
from mr_sim_core.scene.entity import Entity
from mr_sim_core.world.contact_search import TOUCHING, ContactSearch
from mr_sim_core.world.interaction_map import InteractionMap
from mr_sim_core.world.kinematics import Arrangement
from mr_sim_core.world.mirror import Mirror
from mr_sim_core.world.physics.dynamics import Dynamics
from mr_sim_core.world.state import Motion, WorldState

_FIRST_SIGHT = 5 * SECOND  # that bodies with a mass wait for the surroundings, at most
_NO_MOTIONS = np.zeros((0, 13))


class World:
    """It runs up to one step ahead of the clock, so that a stamp lies between two of its states."""

    def __init__(
        self,
        mirror: Mirror,
        report: Callable[[Interaction], None],
        emit: Callable[[WorldState], None],
        observe: "Callable[[World], bool]",
    ) -> None:
        """``observe`` runs after each step, and returns True to end ``advance`` early."""
        self.mirror, self.scene, self._emit, self._observe = mirror, mirror.scene, emit, observe
        self.paused = self.held = False
        self.watched = False  # whether something must see every step, even of a still world
        self._edited: list[int] = []
        self.dt = round(SECOND / self.scene.world.rate)
        self.epoch, self.revision = secrets.randbits(62), 0
        self.time, self.elapsed = 0, -1
        self.motions: dict[int, Motion] = {}
        self.gaits: dict[int, Gait] = {}
        self._carried: dict[int, Motion] = {}
        self.shared: dict[str, Any] = {}
        self.interactions = InteractionMap(self.scene, report)
        self._kinematics = mirror.kinematics
        self._packed: tuple[tuple[int, ...], np.ndarray] | None = None
        self.dynamics, rest = None, self._kinematics.rest
        if dynamic := [entity for entity in self.scene.mobile if entity.dynamic]:
            self.dynamics = Dynamics(self.scene, rest, self.dt / SECOND)
            self.motions = {
                e.index: (Pose(*rest.poses[e.index].tolist()), AT_REST) for e in dynamic
            }
        self._search = ContactSearch(mirror)

    def carry_on(self, before: "World", moved: set[str]) -> None:
        """Takes over from the world before an edit. The ``moved`` go where the scene says."""
        self.epoch, self.revision = before.epoch, before.revision + 2
        self.time, self.elapsed = before.time, before.elapsed
        self.shared = before.shared
        self.interactions.open = before.interactions.open
        for row, (pose, velocity) in before.motions.items():
            old = before.scene.entities[row]
            if old.path in moved or old.path not in self.scene or self.scene[old.path].followed:
                continue
            new = self.scene[old.path]
            if new.dynamic != old.dynamic:
                parent = before.pose(old.parent) if old.parent else IDENTITY
                pose, velocity = (parent if new.dynamic else parent.inverse()) @ pose, AT_REST
            if pose != new.pose or new.mobile_itself:
                self._carried[new.index] = pose, velocity if new.mobile_itself else AT_REST
                self.move(new, *self._carried[new.index])

    def revise(self, rows: list[int]) -> None:
        """Tells the mirrors that these entities were put elsewhere, and did not travel there."""
        self.revision, self._edited = self.revision + 1, rows
        self.publish()

    @property
    def started(self) -> bool:
        return self.elapsed >= 0

    @property
    def busy(self) -> bool:
        """Whether anything virtual can move. If not, steps are skipped and only contacts sought."""
        return bool(self.dynamics or self.watched)

    def start(self, time: int) -> None:
        self.time, self.elapsed = time, 0
        self.publish()

    def skip_to(self, time: int) -> None:
        """Lets time pass in which nothing happens."""
        self.time += max(-((self.time - time) // self.dt), 0) * self.dt

    def advance(self, time: int) -> None:
        """Steps until the world is at or just past ``time``."""
        if self.paused:
            self.skip_to(time)
            self.publish()
        elif not self.busy and time > self.time + self.dt:
            before = self.time
            self.skip_to(time - self.dt)
            self.elapsed += self.time - before
        while self.time < time:
            self._step()
            if self._observe(self):
                return

    def single_step(self) -> None:
        """One step of a paused world. Scenario time moves on, and the clock does not."""
        self.time -= self.dt
        self._step()
        self._observe(self)

    def publish(self) -> None:
        rows, motions = self._pack()
        if self.paused:
            motions = np.hstack([motions[:, :7], np.zeros((len(rows), 6))])
        halt = "paused" if self.paused else "held" if self.held else ""
        when = (self.epoch, self.revision, self.time, self.elapsed)
        state = WorldState(
            *when, rows, motions, self.shared, self.mirror.clocks.offsets, halt, self._edited
        )
        state.gaits = self.gaits.copy()
        self.mirror.history.add(state)
        self._emit(state)

    def pose(self, entity: Entity) -> Pose:
        return self._kinematics.pose(entity, self.time, self._moved)

    def velocity(self, entity: Entity) -> Velocity:
        return self._kinematics.velocity(entity, self.time, self._moved)

    def move(self, entity: Entity, pose: Pose, velocity: Velocity) -> None:
        if (valid := checked(pose)) is None:
            raise Failed("an invalid pose", str(pose))
        self.motions[entity.index], self._packed = (valid, velocity), None
        if self.dynamics and (entity.dynamic or entity.fixed):
            for part in [entity] if entity.dynamic else entity.subtree():
                self.dynamics.put(part, self.pose(part), velocity if entity.dynamic else AT_REST)

    def arrange(self, instead: dict[int, Pose] | None = None) -> Arrangement:
        rows, motions = self._pack()
        between = (motions, motions, 0.0)
        return self._kinematics.arrange(self.time, self.mirror.sources, rows, between, instead)

    def _step(self) -> None:
        self.time += self.dt
        self.elapsed += self.dt
        ready = not (self.dynamics and self.scene.surroundings) or self._surround()
        self._before_physics()
        points: list[Contact] = []
        if self.dynamics and ready:
            self.motions |= self.dynamics.step(self.arrange(), self.velocity)
            self._packed = None
            points = self.dynamics.contacts(TOUCHING)
        points += self._search.find(self.motions, self.arrange)
        if points or self.interactions.open:
            self.interactions.update(points, self.time, self._respond)
        self._after_physics()
        self.publish()

    def _surround(self) -> bool:
        """Returns False while bodies should wait for the first sight of what they stand on."""
        assert self.dynamics
        surroundings = self.mirror.surroundings
        if self.dynamics.wasteful(solids := surroundings.solids):
            self.dynamics.close()
            self.dynamics = Dynamics(self.scene, self._kinematics.rest, self.dt / SECOND)
            for row, motion in list(self.motions.items()):
                self.move(self.scene.entities[row], *motion)
        self.dynamics.surround(solids, self.motions)
        if self.elapsed > _FIRST_SIGHT:
            return True
        builders = (a for a in self.scene.behaviours if a.kind.builds_surroundings)
        return surroundings.has_shapes_of([a.key for a in builders if a.params.enabled])

    # What behaviours add to a step.

    def _before_physics(self) -> None:
        """Moves bodies, and applies forces."""

    def _after_physics(self) -> None:
        """Checks what came of the step."""

    def _respond(self, entity: Entity, contact: Contact) -> Outcome | None:
        return None

    def _moved(self, row: int, _time: int) -> Motion | None:
        return self.motions.get(row)

    def _pack(self) -> tuple[tuple[int, ...], np.ndarray]:
        if self._packed is None:
            flat = [pose + linear + angular for pose, (linear, angular) in self.motions.values()]
            self._packed = tuple(self.motions), np.array(flat, np.float64) if flat else _NO_MOTIONS
        return self._packed

"""What all the behaviours in one process share: the scene, the time, the world and its mirror."""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from mr_sim_core.api.process import HoldState
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.interaction import Failed
from mr_sim_core.runtime.freshness import Freshness
from mr_sim_core.runtime.host import Host
from mr_sim_core.runtime.notes import Activated, Note, Placed, Pulse, Reshaped, Tell
from mr_sim_core.runtime.reshaping import PieceSender
from mr_sim_core.runtime.step_part import RunningWorld
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.entity import Attached, Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.mirror import Mirror
from mr_sim_core.world.surroundings import Pieces


class ProcessState:
    """``now`` is world time, in nanoseconds. Only the world's own process has a ``world``."""

    scene: Scene
    wiring: Wiring
    mirror: Mirror

    def __init__(self, host: Host) -> None:
        self.host, self.now = host, 0
        self.freshness = Freshness(host)
        self.world: RunningWorld | None = None
        self.world_active = False
        self.holds: dict[str, HoldState] = {}  # of the guards, by key
        self.piece_sender = PieceSender(host.send_note)
        self._arrived = (0, 0)  # the world and steady times of the pose that is being taken in

    def steady(self) -> int:
        return self.host.steady()

    def require_world(self) -> None:
        if not self.world_active and (
            self.world or self.freshness.heard_world < self.freshness.oldest(self.mirror)
        ):
            raise Failed("the world is silent", "its node is not active, or cannot be reached")

    def staleness(self, attached: Attached) -> str:
        return self.freshness.staleness(attached, self.wiring, self.mirror)

    def restarts(self) -> Mapping[str, int]:
        return self.freshness.restarts

    def hold_state(self, key: str) -> HoldState:
        if key not in self.holds:
            self.holds[key] = HoldState(watched_until=-math.inf if self.host.live else math.inf)
        return self.holds[key]

    def later(self, work: Callable[[], Any]) -> "Future[Any]":
        return self.host.later(work)

    def reshape(self, key: str, pieces: Pieces) -> None:
        """Replaces one behaviour's pieces of the surroundings, in every process."""
        surroundings = self.mirror.surroundings
        if self.host.live:
            self.piece_sender.send_changes(key, surroundings.pieces.get(key, {}), pieces)
        if pieces is not surroundings.pieces.get(key):
            surroundings.replace(surroundings.pieces | {key: pieces})

    def announce(self, note: Note) -> None:
        """Sends a note to every process, this one included."""
        self.host.send_note(note)
        self.hear(note)

    def hear(self, note: Note, sender: str = "") -> None:
        step_parts = self.world.step_parts if self.world else {}
        match note:
            case Tell(key, data) if key in step_parts:
                step_parts[key].hear(data)
            case Activated(key, active) if key in step_parts:
                step_parts[key].active = active
            case Pulse(key) if key in self.wiring.by_owner:
                self.freshness.heard(key, sender)
            case Reshaped(key, pieces, names) if key in self.wiring.by_owner:
                self.mirror.surroundings.update(key, pieces, names.split())
            case Placed(path, stamp, pose, frame, child) if path in self.scene:
                self._arrived = self.now, self.host.steady()
                self.place(path, stamp, pose, frame, child, everywhere=False)

    def place(
        self, path: str, stamp: int, pose: Pose | None, frame: str, child: str, *, everywhere: bool
    ) -> None:
        """Takes in a followed entity's pose, in this process or in all."""
        if everywhere:
            self.announce(Placed(path, stamp, pose, frame, child))
            return
        entity, mirror, (arrived, steady) = self.scene[path], self.mirror, self._arrived
        source = mirror.sources.get(entity.index) or mirror.follow(entity)
        if pose is None:
            source.track.clear()
            return
        if source.add(stamp, pose, frame, child, steady):
            mirror.clocks.forget(entity.clock)
            self._time_went_back(entity)
        if arrived:
            mirror.clocks.observe(entity.clock, stamp, arrived)

    def _time_went_back(self, cause: Entity | None) -> None:
        """In the stamps of an entity's poses or, without one, on the clock."""

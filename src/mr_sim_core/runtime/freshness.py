"""Whether the world, a pose or a stream is stale. It goes by steady receive time."""

from __future__ import annotations

import math
from collections import Counter
from typing import TYPE_CHECKING

from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND, nanoseconds
from mr_sim_core.runtime.notes import Pulse
from mr_sim_core.scene.entity import Attached

if TYPE_CHECKING:
    from mr_sim_core.runtime.runtime import Runtime

_PULSE = SECOND // 20


class Freshness:
    """A stream is fresh while its behaviour, in whatever process, keeps placing messages."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._host = runtime, runtime.host
        self.placed: dict[str, int] = {}  # by behaviour, the steady time of its last success
        self.heard_world = -math.inf
        self.restarts: Counter[str] = Counter()  # of the process that runs it, by entity
        self._told: dict[str, int] = {}
        self._senders: dict[str, str] = {}

    def pulse(self, key: str, steady: int) -> None:
        """Notes a success, and tells the other processes now and then."""
        self.placed[key] = steady
        if self._host.live and steady - self._told.get(key, 0) >= _PULSE:
            self._told[key] = steady
            self._host.send_note(Pulse(key))

    def heard(self, key: str, sender: str) -> None:
        """Notes a success in another process."""
        self.placed[key] = self._host.steady()
        if self._senders.setdefault(key, sender) != sender:
            self._senders[key] = sender
            self.restarts[key.partition(":")[0]] += 1

    def forget_removed(self) -> None:
        known = self._runtime.wiring.by_owner
        self.placed = {key: time for key, time in self.placed.items() if key in known}
        self._senders = {key: sender for key, sender in self._senders.items() if key in known}
        self._told = {}

    def require_world(self) -> None:
        if not self._runtime.world_active and (
            self._runtime.world or self.heard_world < self._oldest()
        ):
            raise Failed("the world is silent", "its node is not active, or cannot be reached")

    def staleness(self, attached: Attached) -> str:
        """Why a behaviour's pose or stream is stale, or "" if it is not."""
        oldest, entity, wiring = self._oldest(), attached.entity, self._runtime.wiring
        if attached.kind.writes_pose == "follows":
            source = self._runtime.mirror.sources[entity.index]
            fresh = source.received >= oldest and source.first_stamp() is not None
            return "" if fresh else f"the pose of '{entity.path}' is stale"
        streams = any(w.role == "stimulus" and w.required for w in wiring.by_owner[attached.key])
        rate = wiring.rates[attached.key]
        if not (attached.params.enabled and (streams or rate)):
            return ""
        fresh = self.placed.get(attached.key, -math.inf) >= oldest - (SECOND / rate if rate else 0)
        return "" if fresh else f"'{entity.path}' {attached.name} is stale"

    def _oldest(self) -> int:
        return self._host.steady() - nanoseconds(self._runtime.scene.world.stale_after)

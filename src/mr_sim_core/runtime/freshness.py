"""Whether the world, a pose or a stream is stale. It goes by steady receive time."""

import math
from collections import Counter
from collections.abc import Container

from mr_sim_core.messages import SECOND, nanoseconds
from mr_sim_core.runtime.host import Host
from mr_sim_core.runtime.notes import Pulse
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.entity import Attached
from mr_sim_core.world.mirror import Mirror


def repeat_period(mirror: Mirror) -> int:
    """Nanoseconds after which a process tells the others again that something is fresh."""
    return min(nanoseconds(mirror.scene.world.stale_after), SECOND // 2) // 6


class Freshness:
    """A stream is fresh while its behaviour, in whatever process, keeps placing messages."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.heard_world = -math.inf
        self.restarts: Counter[str] = Counter()  # of the process that runs it, by entity
        self.excused: Container[str] = ()  # the behaviours whose streams are known to have ended
        self._placed: dict[str, int] = {}  # by behaviour, the steady time of its last success
        self._told: dict[str, int] = {}
        self._senders: dict[str, str] = {}

    def pulse(self, key: str, steady: int, period: int) -> None:
        """Notes a success, and tells the other processes once in each period."""
        self._placed[key] = steady
        if self._host.live and steady - self._told.get(key, 0) >= period:
            self._told[key] = steady
            self._host.send_note(Pulse(key))

    def heard(self, key: str, sender: str) -> None:
        """Notes a success in another process."""
        self._placed[key] = self._host.steady()
        if self._senders.setdefault(key, sender) != sender:
            self._senders[key] = sender
            self.restarts[key.partition(":")[0]] += 1

    def keep(self, keys: Container[str]) -> None:
        """Forgets every other behaviour."""
        self._placed = {key: time for key, time in self._placed.items() if key in keys}
        self._senders = {key: sender for key, sender in self._senders.items() if key in keys}
        self._told = {}

    def oldest(self, mirror: Mirror) -> int:
        """The steady time before which whatever was received is stale."""
        return self._host.steady() - nanoseconds(mirror.scene.world.stale_after)

    def staleness(self, attached: Attached, wiring: Wiring, mirror: Mirror) -> str:
        """Why a behaviour's pose or stream is stale, or "" if it is not."""
        oldest, entity = self.oldest(mirror), attached.entity
        if attached.kind.writes_pose == "follows":
            source = mirror.sources[entity.index]
            fresh = source.received >= oldest and source.first_stamp() is not None
            return "" if fresh else f"the pose of '{entity.path}' is stale"
        streams = any(w.role == "stimulus" and w.required for w in wiring.by_owner[attached.key])
        rate = wiring.rates[attached.key]
        if not (attached.params.enabled and (streams or rate)) or attached.key in self.excused:
            return ""
        fresh = self._placed.get(attached.key, -math.inf) >= oldest - (SECOND / rate if rate else 0)
        return "" if fresh else f"'{entity.path}' {attached.name} is stale"

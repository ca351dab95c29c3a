"""The world's state at one time, packed as the world node streams it to mirrors."""

import json
import struct
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_core import plain_data
from mr_sim_core.geometry.pose import Pose, Velocity
from mr_sim_core.geometry.solids import Gait
from mr_sim_core.messages import SECOND

_HEAD = struct.Struct("<qqqqII")
_KEPT = 3 * SECOND
_REWRITTEN = SECOND // 4
_REACH = SECOND // 5  # how far past the newest state a body keeps moving

Motion = tuple[Pose, Velocity]


@dataclass(slots=True, eq=False)
class WorldState:
    """``motions`` has a pose and a velocity, 13 numbers, for each entity index in ``rows``.

    They are relative to the entity's parent, and for a dynamic body to the world.
    """

    epoch: int  # changes when the world starts afresh
    revision: int  # changes when the scene is edited
    time: int
    elapsed: int  # scenario time, or -1 before it starts
    rows: tuple[int, ...]
    motions: NDArray[np.float64]
    shared: dict[str, Any] = field(default_factory=dict)  # from step parts, by behaviour
    offsets: dict[str, int] = field(default_factory=dict)  # of the robots' clocks
    halt: str = ""  # "paused" or "held", if it is
    edited: Sequence[int] = ()  # the rows that this revision put elsewhere
    gaits: dict[int, Gait] = field(default_factory=dict)  # of the meshes that walk, by entity

    def pack(self) -> bytes:
        shared = plain_data.encode(self.shared)
        gaits = [(row, *gait) for row, gait in self.gaits.items()]
        extra = json.dumps([shared, self.offsets, self.halt, self.edited, gaits]).encode()
        head = (self.epoch, self.revision, self.time, self.elapsed, len(self.rows), len(extra))
        rows = np.array(self.rows, "<i8").tobytes()
        return _HEAD.pack(*head) + rows + self.motions.astype("<f8").tobytes() + extra

    @classmethod
    def unpack(cls, data: bytes | memoryview) -> "WorldState":
        """Raises ValueError if the bytes are not a state."""
        if len(data) < _HEAD.size:
            raise ValueError("a world state is cut short")
        epoch, revision, time, elapsed, count, extra = _HEAD.unpack_from(data)
        if len(data) != _HEAD.size + count * 14 * 8 + extra:
            raise ValueError("a world state has the wrong length")
        rows = tuple(np.frombuffer(data, "<i8", count, _HEAD.size).tolist())
        motions = np.frombuffer(data, "<f8", count * 13, _HEAD.size + count * 8).reshape(-1, 13)
        shared, offsets, halt, edited, listed = json.loads(bytes(data[len(data) - extra :]))
        gaits = {row: Gait(phase, share) for row, phase, share in listed}
        rest = plain_data.decode(shared), offsets, halt, edited, gaits
        return cls(epoch, revision, time, elapsed, rows, motions.copy(), *rest)


class History:
    """The last few seconds of states, to answer "what was where at my stamp?"."""

    def __init__(self) -> None:
        self._times: list[int] = []
        self._states: list[WorldState] = []
        self._columns: dict[int, int] = {}
        self.latest: WorldState | None = None

    def add(self, state: WorldState) -> None:
        last = self.latest
        if not (last and last.epoch == state.epoch and last.time <= state.time):
            self._times, self._states = [], []
        elif (last.revision, last.rows) != (state.revision, state.rows):
            self._revise(last, state)
        if self._times and (
            self._times[-1] == state.time or not (state.rows or state.shared or state.gaits)
        ):
            del self._times[-1], self._states[-1]
        if not last or last.rows != state.rows:
            self._columns = {row: column for column, row in enumerate(state.rows)}
        self._times.append(state.time)
        self._states.append(state)
        self.latest = state
        if state.time - self._times[0] > 2 * _KEPT:
            old = bisect_left(self._times, state.time - _KEPT) - 1
            del self._times[:old], self._states[:old]

    def _revise(self, last: WorldState, state: WorldState) -> None:
        """Rewrites the recent past as if an edit had always held, so the next scan shows it."""
        follows = 0 <= last.revision >= state.revision - 1
        if not follows or state.rows[: len(last.rows)] != last.rows:
            self._times, self._states = [], []
            return
        edited = set(state.edited if last.revision != state.revision else ())
        kept = [column for column, row in enumerate(last.rows) if row not in edited]
        first = bisect_left(self._times, state.time - _REWRITTEN) if kept or last.shared else -1
        self._times, states, self._states = self._times[first:], self._states[first:], []
        for old in states:
            motions = state.motions.copy()
            motions[kept] = old.motions[kept]
            self._states.append(replace(old, rows=state.rows, motions=motions))

    def around(self, time: int) -> tuple[WorldState, WorldState, float]:
        """Two neighbouring states, and the fraction of the way between them that ``time`` is."""
        times = self._times
        after = min(bisect_left(times, time), len(times) - 1)
        if after == 0:
            return self._states[0], self._states[0], 0.0
        start, end = times[after - 1], times[after]
        fraction = (min(time, end + _REACH) - start) / (end - start)
        return self._states[after - 1], self._states[after], fraction

    def gaits(self, time: int) -> dict[int, Gait]:
        if self.latest is None:
            return {}
        before, after, fraction = self.around(time)
        return {
            row: before.gaits.get(row, gait).towards(gait, fraction)
            for row, gait in after.gaits.items()
        }

    def motion(self, row: int, time: int) -> Motion | None:
        """One entity's pose and velocity, or None if the world does not move it."""
        column = self._columns.get(row)
        if column is None:
            return None
        before, after, fraction = self.around(time)
        second = after.motions[column].tolist()
        pose = Pose(*second[:7])
        if fraction != 1 and before is not after:
            pose = Pose(*before.motions[column, :7].tolist()).towards(pose, fraction)
        return pose, Velocity(tuple(second[7:10]), tuple(second[10:]))

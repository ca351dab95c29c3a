"""Sends a room's state to its pages. A slow one gets the latest state, never a queue.

Poses go as float32: the number of bodies, then a row and a pose for each, and then for each person
a number and a figure. A body that is nowhere has NaN for x. The rest goes as JSON.
"""

import math
import socket
import struct
from collections.abc import Mapping, Sequence
from itertools import chain

from websockets.asyncio.server import ServerConnection, broadcast

from mr_sim_bridge.web.room.avatar import PARTS, Figure

_BODY, _PERSON = struct.Struct("<8f"), struct.Struct(f"<{1 + 7 * (1 + len(PARTS))}f")
_NOWHERE = (math.nan, 0, 0, 0, 0, 0, 1)
_SEND_BUFFER = 32 << 10  # bytes; the system's default would hold many seconds of old poses


class PageSocket:
    """One page's socket. No method waits."""

    def __init__(self, connection: ServerConnection) -> None:
        self.connection, self.behind = connection, True
        self._texts: dict[str, str] = {}
        plain = connection.transport.get_extra_info("socket")
        plain.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)

    def tell(self, kind: str, text: str) -> None:
        """Replaces any text of that kind that has not gone yet."""
        self._texts[kind] = text

    def ready(self) -> bool:
        """Sends the texts, unless the page has yet to take what it was sent before."""
        if self.connection.transport.get_write_buffer_size():
            self.behind = True
            return False
        for text in self._texts.values():
            broadcast([self.connection], text)
        self._texts.clear()
        return True


class PoseUpdates:
    """The poses of a room, and which of them have changed since they were last sent."""

    def __init__(self) -> None:
        self._bodies: dict[int, bytes] = {}
        self._people: dict[int, bytes] = {}
        self._new_bodies: dict[int, bytes] = {}
        self._new_people: dict[int, bytes] = {}

    def set_bodies(self, poses: Mapping[int, Sequence[float] | None]) -> None:
        for row, pose in poses.items():
            packed = _BODY.pack(row, *(pose or _NOWHERE))
            if packed != self._bodies.get(row):
                self._bodies[row] = self._new_bodies[row] = packed

    def forget_bodies(self) -> None:
        self._bodies, self._new_bodies = {}, {}

    def set_person(self, number: int, figure: Figure) -> None:
        packed = _PERSON.pack(number, *chain.from_iterable(figure))
        if packed != self._people.get(number):
            self._people[number] = self._new_people[number] = packed

    def forget_person(self, number: int) -> None:
        self._people.pop(number, None)
        self._new_people.pop(number, None)

    def send(self, channels: Sequence[PageSocket]) -> None:
        ready = [channel for channel in channels if channel.ready()]
        if self._new_bodies or self._new_people:
            current = [channel.connection for channel in ready if not channel.behind]
            broadcast(current, _frame(self._new_bodies, self._new_people))
        if behind := [channel.connection for channel in ready if channel.behind]:
            broadcast(behind, _frame(self._bodies, self._people))
        for channel in ready:
            channel.behind = False
        self._new_bodies, self._new_people = {}, {}


def _frame(bodies: Mapping[int, bytes], people: Mapping[int, bytes]) -> bytes:
    return b"".join([struct.pack("<f", len(bodies)), *bodies.values(), *people.values()])

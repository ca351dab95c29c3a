"""What a process knows of the other processes of its graph."""

import os
import secrets
import socket
import time

from mr_sim_core.errors import InputError
from mr_sim_core.runtime.notes import Running

_PERIOD = 0.5  # seconds between two notes, and less than which two starts count as one
_SILENT = 1.5  # seconds without one, after which a process counts as gone


class Peers:
    """Two processes of one name, on different machines, settle it here: the later one ends."""

    def __init__(self, process: str) -> None:
        self.sender, self._process = secrets.token_hex(8), process
        self.active: set[str] = set()  # the processes whose nodes have all been active
        self._heard: dict[str, tuple[Running, float]] = {}  # by sender, the last note and when
        self._began, self._said = time.monotonic(), (0.0, False)

    def note(self, active: bool) -> Running | None:
        """What to tell the others now, if anything."""
        now = time.monotonic()
        if active == self._said[1] and now < self._said[0] + _PERIOD:
            return None
        self._said, uptime = (now, active), now - self._began
        self.active |= {self._process} if active else set()
        return Running(self._process, socket.gethostname(), os.getpid(), uptime, active)

    def running(self) -> set[str]:
        """The senders that are alive, and whose nodes are all active."""
        return self.alive({sender for sender, (note, _) in self._heard.items() if note.active})

    def alive(self, senders: set[str]) -> set[str]:
        return {each for each in senders if time.monotonic() < self._heard[each][1] + _SILENT}

    def name(self, sender: str) -> str:
        return self._heard[sender][0].process if sender in self._heard else "that is starting"

    def hear(self, note: Running, sender: str) -> None:
        self._heard = self._heard | {sender: (note, time.monotonic())}
        self.active |= {note.process} if note.active else set()
        earlier = note.uptime - (time.monotonic() - self._began)
        first = earlier > 0 if abs(earlier) > _PERIOD else sender < self.sender
        if note.process == self._process and first:
            raise InputError(
                f"The process {note.process} of this graph already runs on {note.host}, as pid "
                f"{note.pid}. End that first, or give this one another ROS_DOMAIN_ID or namespace."
            )

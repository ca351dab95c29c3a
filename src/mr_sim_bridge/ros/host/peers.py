"""What a process knows of the other processes of its graph."""

import os
import secrets
import socket
import time

from mr_sim_core.errors import InputError
from mr_sim_core.runtime.notes import Running

_PERIOD = 0.5  # seconds between two notes, and less than which two starts count as one


class Peers:
    """Two processes of one name, on different machines, settle it here: the later one ends."""

    def __init__(self, process: str) -> None:
        self.sender, self._process = secrets.token_hex(8), process
        self.active: set[str] = set()  # the processes whose nodes have all been active
        self._began, self._said = time.monotonic(), (0.0, False)

    def note(self, active: bool) -> Running | None:
        """What to tell the others now, if anything."""
        now = time.monotonic()
        if active == self._said[1] and now < self._said[0] + _PERIOD:
            return None
        self._said = now, active
        self.active |= {self._process} if active else set()
        return Running(self._process, socket.gethostname(), os.getpid(), now - self._began, active)

    def hear(self, sender: str, note: Running) -> None:
        self.active |= {note.process} if note.active else set()
        earlier = note.uptime - (time.monotonic() - self._began)
        first = earlier > 0 if abs(earlier) > _PERIOD else sender < self.sender
        if note.process == self._process and first:
            raise InputError(
                f"The process {note.process} of this graph already runs on {note.host}, as pid "
                f"{note.pid}. End that first, or give this one another ROS_DOMAIN_ID or namespace."
            )

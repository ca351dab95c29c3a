"""Carries notes between the processes of a graph, and hands each to whoever takes its kind."""

import logging
from collections.abc import Callable
from typing import Any

from mr_sim_bridge.ros.data_thread import DataThread
from mr_sim_bridge.ros.endpoints import advertise, qos, subscribe
from mr_sim_bridge.ros.private_topics import BYTES, NOTES, unwrap, wrap
from mr_sim_bridge.ros.rclpy_compat import Taken
from mr_sim_core.runtime import notes
from mr_sim_core.runtime.notes import Note
from mr_sim_core.runtime.runtime import Runtime

log = logging.getLogger("mr_sim")


class NoteChannel:
    """``handlers`` get a note and its sender, on the data thread. The runtime gets all others."""

    def __init__(self, node: Any, data_thread: DataThread, runtime: Runtime, sender: str) -> None:
        self._runtime, self._sender, self._complaint = runtime, sender, ""
        self.handlers: dict[type, Callable[[Any, str], None]] = {}
        topic = runtime.wiring.names.own(NOTES)
        self._publisher = advertise(node, topic, BYTES)
        data_thread.add(subscribe(node, topic, BYTES, qos(BYTES), data_thread.group), 1, self._take)

    def send(self, note: Note) -> None:
        if self.heard:
            self._publisher.publish(wrap(notes.pack(self._sender, note)))

    @property
    def heard(self) -> bool:
        """Whether any other process listens."""
        return self._publisher.get_subscription_count() > 1

    def complain(self, text: str) -> None:
        """Logs an error, unless it is the last one again."""
        if text != self._complaint:
            self._complaint = text
            log.error(text)

    def _take(self, taken: Taken) -> None:
        try:
            sender, note = notes.unpack(unwrap(taken[0]))
        except ValueError as error:
            self.complain(f"A note from another process is ignored: {error}.")
            return
        if sender != self._sender:
            self.handlers.get(type(note), self._runtime.hear)(note, sender)

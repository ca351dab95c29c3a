"""Gets a scene's meshes, maps and pictures from a world on another machine."""

import logging
import time
from typing import Any

from mr_sim_bridge.ros.endpoints import advertise, qos, ros_class
from mr_sim_bridge.ros.private_topics import BYTES, FILES, NOTES, chunk_label, unwrap, wrap
from mr_sim_bridge.ros.tools.tool_node import ToolNode
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names
from mr_sim_core.runtime import notes
from mr_sim_core.scene import manifest

_AGAIN = 0.5  # seconds after which a request is repeated, and then twice as many


def fetch_world_files(names: Names, patience: float = 30.0) -> Any:
    """Scenes use them from now on. Returns the data of the world's scene."""
    logging.getLogger("mr_sim").warning("Asking the world for its scene's files.")
    with _Client(names, patience) as client:
        return manifest.receive(client.fetch)


class _Client(ToolNode):
    def __init__(self, names: Names, patience: float) -> None:
        super().__init__("files")
        self._patience, self._last = patience, b""
        self._requests = advertise(self.node, names.own(NOTES), BYTES)
        self.node.create_subscription(
            ros_class(BYTES), names.own(FILES), self._take, qos(BYTES), raw=True
        )

    def fetch(self, name: str, offset: int) -> bytes:
        label, wait = chunk_label(name, offset), _AGAIN
        deadline, again = time.monotonic() + self._patience, 0.0
        while not self._last.startswith(label):
            if (now := time.monotonic()) > deadline:
                raise InputError(f"the world did not send its files within {self._patience:g} s")
            if now > again:
                again, wait = now + wait, min(2 * wait, 4 * _AGAIN)
                self._requests.publish(wrap(notes.pack(self.name, notes.FileWanted(name, offset))))
            self.executor.spin_once(timeout_sec=0.1)
        return self._last[len(label) :]

    def _take(self, raw: bytes) -> None:
        self._last = unwrap(raw)

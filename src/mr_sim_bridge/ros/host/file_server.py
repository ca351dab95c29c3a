"""Sends the scene's files to processes on other machines, a chunk for each request."""

from collections import deque
from typing import Any

from mr_sim_bridge.ros.endpoints import advertise
from mr_sim_bridge.ros.private_topics import BYTES, FILES, chunk_label, wrap
from mr_sim_core.names import Names
from mr_sim_core.runtime.notes import FileWanted
from mr_sim_core.scene.manifest import Offer
from mr_sim_core.scene.tree import Scene


class FileServer:
    """The data thread adds to ``requests``, and the executor's thread serves them."""

    def __init__(self, node: Any, names: Names) -> None:
        self.requests: deque[FileWanted] = deque(maxlen=64)
        self._chunks = advertise(node, names.own(FILES), BYTES)
        self._offer: Offer | None = None

    def serve(self, scene: Scene) -> None:
        while self.requests:
            if self._offer is None or self._offer.scene is not scene:
                self._offer = Offer(scene)
            wanted = self.requests.popleft()
            if isinstance(wanted.name, str) and isinstance(wanted.offset, int):
                chunk = self._offer.chunk(wanted.name, wanted.offset)
                self._chunks.publish(wrap(chunk_label(wanted.name, wanted.offset) + chunk))

"""Keeps the world's state in a file, so that a restarted world goes on with its edits."""

import json
import logging
import os
import time
from pathlib import Path

from mr_sim_core.control import snapshots
from mr_sim_core.control.director import Director
from mr_sim_core.errors import InputError
from mr_sim_core.scene.yaml_text import write_atomically

log = logging.getLogger("mr_sim")

VARIABLE = "MR_SIM_JOURNAL"
_MOTION = 2.0  # seconds between saves while only motion changes
_SHARE = 0.05  # of the time that may go to saving


class Journal:
    """The file is in the folder that the environment names. Without one, nothing is kept."""

    def __init__(self, world_node: str) -> None:
        folder = os.environ.get(VARIABLE)
        self._file = (
            Path(folder, f"{world_node.strip('/').replace('/', '.')}.json") if folder else None
        )
        self._saved, self._when, self._cost = 0, time.monotonic(), 0.0

    def recover(self, director: Director) -> None:
        if self._file is None or not self._file.exists():
            return
        try:
            saved = json.loads(self._file.read_text())
            director.execute({"restore": saved["scene"]})
            director.world.paused, director.world.held = saved["paused"], saved["held"]
        except (InputError, OSError, ValueError, KeyError, TypeError) as error:
            log.error(
                "The journal %s cannot be read, so the world starts afresh: %s", self._file, error
            )
        else:
            log.info("The world was restarted, and goes on from its journal with its edits.")

    def due(self, director: Director) -> bool:
        age = time.monotonic() - self._when
        changed = director.edits != self._saved or (age > _MOTION and director.world.busy)
        return self._file is not None and changed and age * _SHARE >= self._cost

    def take(self, director: Director) -> str:
        """The text to ``write``. Only this needs the runtime's lock."""
        began, world = time.thread_time(), director.world
        self._saved, self._when = director.edits, time.monotonic()
        try:
            scene = snapshots.take(director, anywhere=False)
        except InputError as error:
            self._give_up(error)
            return ""
        text = json.dumps({"scene": scene, "paused": world.paused, "held": world.held})
        self._cost = time.thread_time() - began
        return text

    def write(self, text: str) -> None:
        began = time.thread_time()
        try:
            if self._file:
                write_atomically(self._file, text, durable=False)
        except InputError as error:
            self._give_up(error)
        self._cost += time.thread_time() - began

    def _give_up(self, error: InputError) -> None:
        self._file = None
        log.error("A restarted world will lose its edits: %s", error)

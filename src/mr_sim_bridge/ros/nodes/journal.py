"""Keeps the world's state in a file, so that a restarted world goes on with its edits."""

import hashlib
import json
import logging
import os
import time
from pathlib import Path
from typing import Any

from mr_sim_bridge.supervision import Supervised
from mr_sim_core.commands import saving
from mr_sim_core.commands.events import EDITS
from mr_sim_core.commands.history import History
from mr_sim_core.commands.scenario import Scenario
from mr_sim_core.errors import InputError
from mr_sim_core.outputs import write_atomically
from mr_sim_core.plain_data import plain
from mr_sim_core.scene.difference import Difference, difference

log = logging.getLogger("mr_sim")
VARIABLE = "MR_SIM_JOURNAL"
_MOTION = 2.0  # seconds between saves while only motion changes, and after one that failed
_SHARE = 0.05  # of the time that may go to saving
_EDITS = (*EDITS, "paused", "resumed", "held", "unheld")


class Journal:
    """The file is in the folder that the environment names. Without one, nothing is kept."""

    def __init__(self, world_node: str, scenario: Scenario, supervised: Supervised) -> None:
        folder, name = os.environ.get(VARIABLE), world_node.strip("/").replace("/", ".")
        self._file = Path(folder, f"{name}.json") if folder else None
        self._scenario, self._supervised = scenario, supervised
        first = scenario.first
        self._source = {
            "file": str(Path(first.document.name).resolve()),
            "digest": hashlib.sha256(first.text.encode()).hexdigest(),
        }
        self._saved, self._when, self._cost = -1, 0.0, 0.0
        self._taken = self._seen = 0  # numbers of events
        self._unsaved: dict[str, int] = {}  # edits, with their events' numbers
        self._encoded: dict[str, tuple[object, str]] = {}  # each entity's data, and its JSON
        self.problem = ""  # why it cannot be written

    def recover(self) -> None:
        """Goes on from the file, and says what that lacks. Another scene's file is refused."""
        restarted, lost = self._supervised.restarted, self._supervised.unsaved
        self._supervised.unsaved = ""
        try:
            if not (self._file and self._file.is_file()):
                if restarted:
                    raise ValueError("there is none")
                return
            saved = json.loads(self._file.read_text())
            source, when = saved.get("source", {}), saved.get("time")
        except (OSError, ValueError, AttributeError) as error:
            self._start_afresh(error, lost)
            return
        if not restarted and source.get("digest") != self._source["digest"]:
            other = source.get("file") or "another scene"
            other += " before it was changed" * (other == self._source["file"])
            raise InputError(
                f"The journal {self._file} is that of {other}, not of this scene. Remove it, or "
                f"name another folder in {VARIABLE}."
            )
        try:
            self._scenario.execute({"restore": saved["scene"] | {"entities": saved["entities"]}})
            self._scenario.world.paused, self._scenario.world.held = saved["paused"], saved["held"]
        except (InputError, KeyError) as error:
            self._start_afresh(error, lost)
            return
        first = self._scenario.first.document.data
        edited = Difference(**saved["edits"]).applied_to(first) if "edits" in saved else None
        self._scenario.history = History(edited or self._scenario.data)
        self._seen = self._scenario.events.count
        loss = f"These edits are lost: {lost}." if lost else "Any later edit is lost."
        loss = "No edit is lost." if restarted and not lost else loss
        text = "The world was restarted, and goes on from its journal of %s. %s"
        log.log(logging.ERROR if lost else logging.INFO, text, when, loss)

    def due(self) -> bool:
        scenario, age = self._scenario, time.monotonic() - self._when
        self.note_edits()
        if self._file is None or (self.problem and age < _MOTION):
            return False
        changed = scenario.edits != self._saved or (age > _MOTION and scenario.world.busy)
        return (changed or bool(self.problem)) and age * _SHARE >= self._cost

    def take(self) -> dict[str, Any] | None:
        """What to ``write``. Only this needs the runtime's lock."""
        began, scenario = time.thread_time(), self._scenario
        self._saved, self._when = scenario.edits, time.monotonic()
        self._taken = scenario.events.count
        switches = {"paused": scenario.world.paused, "held": scenario.world.held}
        try:
            edits = difference(scenario.first.document.data, scenario.history.authored)
            return switches | {"scene": saving.capture(scenario), "edits": edits._asdict()}
        except InputError as error:
            self._report(error)
            return None
        finally:
            self._cost = time.thread_time() - began

    def write(self, saved: dict[str, Any] | None) -> None:
        if not (saved and self._file):
            return
        began = time.thread_time()
        try:
            write_atomically(self._file, self._text(saved), durable=False, make_folder=False)
        except InputError as error:
            self._report(error)
        else:
            if self.problem:
                log.info("The journal is written again.")
            self.problem = ""
            self._unsaved = {label: n for label, n in self._unsaved.items() if n > self._taken}
            self._supervised.unsaved = ", ".join(self._unsaved)
        self._cost += time.thread_time() - began

    def note_edits(self) -> None:
        """Leaves word of the edits that are not saved yet, for a successor."""
        if self._seen == self._scenario.events.count:
            return
        for event in self._scenario.events.since(self._seen):
            self._seen = event.number
            if event.label.startswith(_EDITS) and len(self._unsaved) < 1000:
                self._unsaved[event.label] = event.number
        self._supervised.unsaved = ", ".join(self._unsaved)

    def _text(self, saved: dict[str, Any]) -> str:
        """JSON, in which only the entities that have changed since the last time are encoded."""
        entities, known = saved["scene"].get("entities") or {}, self._encoded
        for name in known.keys() - entities.keys():
            del known[name]
        for name in [
            n for n, data in entities.items() if n not in known or known[n][0] is not data
        ]:
            known[name] = entities[name], json.dumps({name: entities[name]}, default=plain)[1:-1]
        about = {"source": self._source, "time": time.strftime("%Y-%m-%d %H:%M:%S")}
        rest = json.dumps(
            saved | about | {"scene": saved["scene"] | {"entities": None}}, default=plain
        )
        return f'{rest[:-1]}, "entities": {{{", ".join([known[name][1] for name in entities])}}}}}'

    def _start_afresh(self, error: Exception, lost: str) -> None:
        log.error(
            "The world starts afresh: its journal %s cannot be read (%s). All edits are lost%s.",
            self._file or f"(no {VARIABLE} is set)",
            error,
            f", and among them {lost}" if lost else "",
        )

    def _report(self, error: InputError) -> None:
        problem = f"The journal cannot be written, so a restart would lose edits: {error}"
        if problem != self.problem:
            log.error(problem)
        self.problem = problem

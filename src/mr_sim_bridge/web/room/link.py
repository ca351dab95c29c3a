"""A room's own thread, which keeps its people in the world and reads where everything else is.

The server's loop never waits for the world: the two only swap whole values.
"""

import contextlib
import logging
import threading
import time
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, Protocol

from mr_sim_bridge.web.room import avatar, robots
from mr_sim_bridge.web.room.avatar import PARTS, Figure
from mr_sim_bridge.web.room.protocol import UPDATE_RATE
from mr_sim_bridge.web.room.stage import Poses, Stage
from mr_sim_bridge.web.room.walls import Walls
from mr_sim_core.client import WorldClient
from mr_sim_core.errors import InputError
from mr_sim_core.scene.room import VISITORS
from mr_sim_core.scene.tree import Scene

log = logging.getLogger("mr_sim")
_EDITS = (
    "^(restored|reset|undone|redone)$"
    rf"|^(added|removed|changed)/(?!{VISITORS}\b|values\b|.*\.pose\b)"
)
_SWITCHES = ("world.started", "world.paused", "world.held")
_EDIT_PERIOD, _RETRY, _START_UP = 0.25, 0.5, 15.0  # seconds


class RoomWorld(Protocol):
    """A running world, live or in lockstep. Only ``drive`` is called from the server's thread."""

    client: WorldClient

    def load(self, snapshot: dict[str, Any]) -> Scene: ...

    def commanded(self) -> Collection[str]:
        """The robots that the scene's own clients drive."""

    def advance(self) -> None:
        """Lets a world that has no process of its own catch up with the clock."""

    def drive(self, topic: str, speed: float, turn: float) -> None:
        """Publishes a Twist, without waiting."""

    def close(self) -> None: ...


class View(NamedTuple):
    """The world at one moment of the steady clock."""

    stage: Stage
    poses: Poses
    walls: Walls
    time: float
    halt: str = ""  # waiting, paused or held, if it is


class WorldThread:
    """The server sets ``people``, by their numbers, and reads ``view``."""

    def __init__(self, name: str, world: RoomWorld) -> None:
        self.name, self.world = name, world
        self.people: Mapping[int, Figure] = {}
        self.view: View | None = None
        self._stage: Stage | None = None
        self._present: dict[int, Figure] = {}
        self._halt = ""
        self._last_event, self._next_look, self._problem = 0, 0.0, ""
        self._began, self._stop = time.monotonic(), threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"room {name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        if self._thread.ident:
            self._thread.join()
        self.world.close()

    def _run(self) -> None:
        due = time.monotonic()
        while not self._stop.wait(max(due - time.monotonic(), 0.002)):
            due = max(due + 1 / UPDATE_RATE, time.monotonic())
            try:
                self._cycle()
                self._problem = ""
            except Exception as error:  # The world may be restarting, and the room must outlast it.
                self._complain(error)
                self._stage, due = None, time.monotonic() + _RETRY
        if self._stage:
            with contextlib.suppress(InputError):
                self.world.advance()
                self.world.client.remove(VISITORS)

    def _complain(self, error: Exception) -> None:
        if self.view is None and time.monotonic() - self._began < _START_UP:
            return
        if str(error) != self._problem:
            unexpected = not isinstance(error, InputError)
            log.warning(
                "The room %s waits for its world. %s", self.name, error, exc_info=unexpected
            )
        self._problem = str(error)

    def _cycle(self) -> None:
        client = self.world.client
        if self._stage is None or self._edited():
            self._stage = self._survey()
        self._place(self.people)
        self.world.advance()
        poses = client.call("poses", {"except": VISITORS})
        self.view = View(self._stage, poses, self._stage.walls(poses), time.monotonic(), self._halt)

    def _edited(self) -> bool:
        if time.monotonic() < self._next_look:
            return False
        started, paused, held = self.world.client.get_many(*_SWITCHES).values()
        self._halt = "paused" if paused else "held" if held else "" if started else "waiting"
        page = self.world.client.call("events", {"match": _EDITS, "after": self._last_event})
        restarted, self._last_event = page["last"] < self._last_event, page["last"]
        self._next_look = time.monotonic() + (0 if page["more"] else _EDIT_PERIOD)
        return bool(page["events"] or page["missed"] or restarted)

    def _survey(self) -> Stage:
        """Reads the scene, and finds which people it holds: a reset or a restore changes them."""
        client = self.world.client
        self._last_event = client.call("events", {"match": _EDITS})["last"]
        data = client.snapshot()
        entities = dict(data.get("entities") or {})
        group = entities.pop(VISITORS, None)
        if group is None:
            client.add(VISITORS, {})
        there, wanted = set((group or {}).get("children") or ()), self.people
        self._present = {number: () for number in wanted if _name(number) in there}
        if strays := there - set(map(_name, self._present)):
            client.remove(*(f"{VISITORS}.{name}" for name in strays))
        kept = {key: data[key] for key in ("version", "world", "room") if key in data}
        scene = self.world.load(kept | {"entities": entities})
        drivable = robots.chosen(scene, self.world.commanded())
        return Stage(scene, robots.resolve(drivable, client.call("wiring")))

    def _place(self, people: Mapping[int, Figure]) -> None:
        client, present = self.world.client, self._present
        if gone := present.keys() - people.keys():
            client.remove(*map(_path, gone))
        if new := people.keys() - present.keys():
            client.call("add", {_path(n): avatar.entity(avatar.shirt(n), people[n]) for n in new})
        moved = {}
        for number, figure in people.items():
            path, before = _path(number), present.get(number, figure) or [None] * len(figure)
            paths = (path, *(f"{path}.{part}" for part in PARTS))
            for each, pose, old in zip(paths, figure, before, strict=True):
                if pose != old:
                    moved[each] = [round(value, 5) for value in pose]
        if moved:
            client.call("move", moved)
        self._present = dict(people)


def _name(number: int) -> str:
    return f"person_{number}"


def _path(number: int) -> str:
    return f"{VISITORS}.{_name(number)}"

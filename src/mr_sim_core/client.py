"""The world's commands as typed methods, over whatever carries them."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from typing_extensions import Self

from mr_sim_core.scene import yaml_text
from mr_sim_core.scene.document import Document

_POLL = 0.02  # seconds


class Event(NamedTuple):
    """``label`` is a kind and its subjects, such as ``entered/doorway/pioneer``."""

    number: int
    time: float  # scenario seconds
    label: str
    data: Any


class WorldClient:
    """A refused command raises ``InputError``, and changes nothing."""

    def __init__(self, send: Callable[[Any], Any], close: Callable[[], None] | None = None) -> None:
        self._send, self._close = send, close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._close:
            self._close()
        self._close = None

    def call(self, command: str, argument: Any = None) -> Any:
        """Runs any command by name, such as a plugin's."""
        return self._send({command: argument})

    def get(self, path: str = "") -> Any:
        return self.call("get", path)

    def get_many(self, *paths: str) -> dict[str, Any]:
        """Several values, all from one instant."""
        return self.call("get", list(paths))

    def set(self, path: str, value: Any) -> None:
        self.call("set", {path: value})

    def set_many(self, values: Mapping[str, Any]) -> None:
        """Several values, all or none."""
        self.call("set", dict(values))

    def add(self, path: str, value: Mapping[str, Any]) -> None:
        """An entity at a new path, or a behaviour at ``ENTITY.behaviours``."""
        self.call("add", {path: dict(value)})

    def remove(self, *paths: str) -> None:
        self.call("remove", list(paths))

    def emit(self, label: str, data: Any = None) -> None:
        self.call("emit", {"label": label, "data": data})

    def events(
        self, match: str = "", *, past: bool = False, wait: float | None = None
    ) -> Iterator[Event]:
        """The events from now on whose labels match a regular expression.

        ``past`` starts with those that the world still remembers. It ends once none has come for
        ``wait`` seconds, which by default is never.
        """
        after = 0 if past else self.call("events", {"match": match})["last"]
        return self._follow(match, after, wait)

    def snapshot(
        self, file: str | os.PathLike[str] | None = None, *, force: bool = False
    ) -> dict[str, Any]:
        """The world as a scene. It is also saved, atomically, if a file is given."""
        scene = self.call("snapshot")
        if file is not None:
            yaml_text.save(Path(file), scene, force=force)
        return scene

    def restore(self, scene: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        """Replaces the virtual world with a snapshot, or with any scene."""
        if not isinstance(scene, Mapping):
            from mr_sim_core.scene.portable import portable
            from mr_sim_core.scene.tree import Scene

            loaded = Scene(Document.read(Path(scene)))
            scene = portable(loaded, loaded.document.data)
        self.call("restore", dict(scene))

    def save(self, file: str | os.PathLike[str], *, force: bool = False) -> list[str]:
        """Writes the scene's own file with the edits made to it. Returns what it could not keep."""
        from mr_sim_core.scene.writing import save_scene

        return save_scene(self.call("edited"), Path(file), force=force)

    def undo(self) -> str:
        """Takes back the last edit, and says which."""
        return self.call("undo")

    def redo(self) -> str:
        return self.call("redo")

    def pause(self) -> None:
        self.call("pause")

    def resume(self) -> None:
        self.call("resume")

    def step(self, count: int = 1) -> None:
        self.call("step", count)

    def reset(self) -> None:
        self.call("reset")

    def align(self, robot: str | None = None) -> None:
        """Puts the virtual world's origin at a real robot's present pose."""
        self.call("align", robot)

    def _follow(self, match: str, after: int, wait: float | None) -> Iterator[Event]:
        heard = time.monotonic()
        while True:
            page = self.call("events", {"match": match, "after": after})
            if page["missed"] and after:
                yield Event(after + 1, 0.0, "missed", page["missed"])
            after = page["last"]
            yield from (Event(**event) for event in page["events"])
            heard = time.monotonic() if page["events"] else heard
            if not page["more"]:
                if wait is not None and time.monotonic() - heard >= wait:
                    return
                time.sleep(_POLL)

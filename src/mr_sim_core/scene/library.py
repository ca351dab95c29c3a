"""Finds and reads the files that a scene uses: prefabs, and other scenes."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from mr_sim_core.errors import InputError, choices
from mr_sim_core.names import NAME
from mr_sim_core.scene import yaml_text
from mr_sim_core.scene.fields import SPELLINGS
from mr_sim_core.scene.files import find_file, shipped
from mr_sim_core.scene.nodes import Node, Origin, Source, lift
from mr_sim_core.scene.paths import ATTRIBUTES
from mr_sim_core.scene.schema import VERSION
from mr_sim_core.scene.substitution import Scope

_RESERVED = {"world", *ATTRIBUTES, *SPELLINGS}


def shipped_prefabs() -> dict[str, Path]:
    return {file.stem: file for file in sorted(shipped("config", "prefabs").glob("*.yaml"))}


class Library:
    """It opens a file once for each place that asks for it, however often that is repeated."""

    def __init__(self) -> None:
        self._opened: dict[tuple[str, Origin], Node] = {}
        self._found: dict[tuple[str, str, Path], Path] = {}

    def prefab(self, name: Node, given: Node | None) -> tuple[Node, Scope]:
        """A prefab's entity as it is written, and the values of its parameters."""
        file = self._open(name, "prefab")
        _check_keys(file, ("version", "parameters", "entity"))
        if not isinstance(file.get("entity"), dict):
            raise file.origin.error("a prefab needs an 'entity', with the keys of one")
        return file.value["entity"], bind(file, given)

    def scene(self, item: Node) -> tuple[Node, Scope | None]:
        """An item of ``include``: a file, or ``file`` and ``with``."""
        keys = item.value if isinstance(item.value, dict) else {"file": item}
        _check_keys(item.holding(keys), ("file", "with"))
        file = self._open(keys.get("file", item.holding(None)), "include")
        if "entity" in file.value:
            raise item.origin.error("this is a prefab. Use it with 'prefab', on an entity")
        scope = bind(file, keys.get("with"))
        return file, scope or None

    def _open(self, name: Node, key: str) -> Node:
        if not isinstance(name.value, str):
            raise name.origin.error(f"'{key}' should name a file")
        if name not in self._opened:
            if (lookup := (key, name.value, name.origin.source.folder)) not in self._found:
                self._found[lookup] = _find(name, key)
            self._opened[name] = _read(self._found[lookup], name.origin)
        return self._opened[name]


def listed(node: Node) -> list[Node]:
    return node.value if isinstance(node.value, list) else [node]


def bind(file: Node, given: Node | None) -> Scope:
    """A file's parameters: their defaults, and what ``with`` gives in their place."""
    scope = file.value.get("parameters", file.holding(None)).mapping("'parameters'")
    for name, node in scope.items():
        if not NAME.fullmatch(str(name)):
            raise node.origin.error(f"'{name}' cannot name a parameter: use letters, digits and _")
    for written, node in (given.mapping("'with'") if given else {}).items():
        name = "colour" if written == "color" and written not in scope else written
        if name not in scope:
            owner = Path(file.origin.source.name).name
            raise node.origin.error(f"{owner} has no parameter '{name}'. {choices(name, scope)}")
        scope[name] = node
    return scope


def _find(name: Node, key: str) -> Path:
    try:
        if key == "include" or "." in name.value or "/" in name.value:
            return find_file(name.value, name.origin.source.folder)
        if name.value not in (known := shipped_prefabs()):
            text = f"no prefab is named '{name.value}'. {choices(name.value, known)}"
            raise InputError(f"{text} Give your own as a file, such as '{name.value}.yaml'")
        return known[name.value]
    except InputError as error:
        raise name.origin.error(str(error)) from None


def _read(file: Path, via: Origin) -> Node:
    users = [origin.source for origin in via.chain()]
    if any(user.name.endswith(file.name) for user in users):
        _refuse_circle(file, via, [user.folder / Path(user.name).name for user in users])
    try:
        if file.suffix.lower() in (".sdf", ".world", ".xacro") or file.name == "model.config":
            from mr_sim_core.scene.formats.sdf import sdf_scene

            return lift(sdf_scene(file, _RESERVED), via, {}, {})
        status = file.stat()
        data, lines = _parsed(file, (status.st_mtime_ns, status.st_size))
    except InputError as error:
        raise InputError(f"{error} It is used at {via}.") from None
    node = lift(data, Origin(Source(str(file), file.parent, via), None), lines, {})
    keys = node.mapping("the file")
    version = keys.pop("version", None)
    if version and version.value != VERSION:
        text = f"this mr_sim reads files of version {VERSION}, not {version.value}"
        raise version.origin.error(text)
    return node.holding(keys)


def _refuse_circle(file: Path, via: Origin, users: list[Path]) -> None:
    if file in users:
        circle = [*reversed(users[: users.index(file) + 1]), file]
        raise via.error(f"these files use each other: {' -> '.join(f.name for f in circle)}")


@lru_cache(maxsize=128)
def _parsed(file: Path, _version: tuple[int, int]) -> tuple[Any, dict[yaml_text.Place, int]]:
    return yaml_text.parse(yaml_text.read_text(file), str(file))


def _check_keys(node: Node, known: tuple[str, ...]) -> None:
    for key, value in node.value.items():
        if key not in known:
            raise value.origin.error(f"unknown key '{key}'. {choices(str(key), known)}")

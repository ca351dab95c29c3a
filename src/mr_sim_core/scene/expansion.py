"""Replaces prefabs, includes and repeats by the plain entities that they stand for."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from mr_sim_core.errors import InputError
from mr_sim_core.scene import library
from mr_sim_core.scene.files import find_file
from mr_sim_core.scene.nodes import Node, Origin, merge
from mr_sim_core.scene.schema import MOST_ENTITIES
from mr_sim_core.scene.substitution import Budget, Scope, fill
from mr_sim_core.scene.yaml_text import DEEPEST, Place

MOST_NESTED = 32  # prefabs, includes and children, within each other
MOST_INCLUDES = 10_000

_ENTITY_KEYS = frozenset(("prefab", "with", "repeat", "include", "if"))
_LISTS = ("behaviours", "behaviors", "shape")
_JOINED = ("triggers", "expect")
_FILE_KEYS = (
    "file",
    "mesh",
    "urdf",
    "sdf",
    "map",
    "heightmap",
    "actor",
    "cutout",
    "texture",
    "stand_in",
)
_FILE_NAME = re.compile(r"([^\n\0]{1,1000}\.\w{1,8})(:\w+)?")  # a client's is file.py:Class


def is_plain(data: Any) -> bool:
    """Whether a scene's data has nothing to expand."""
    if not isinstance(data, dict):
        return True
    if "include" in data or "parameters" in data:
        return False
    level = [data.get("entities")]
    for _ in range(DEEPEST):
        groups = (members.values() for members in level if isinstance(members, dict))
        entities = [entity for group in groups for entity in group if isinstance(entity, dict)]
        if not all(map(_ENTITY_KEYS.isdisjoint, entities)):
            return False
        lists = (e[key] for e in entities for key in _LISTS if isinstance(e.get(key), list))
        if any(isinstance(item, dict) and "if" in item for items in lists for item in items):
            return False
        if not (level := [entity["children"] for entity in entities if "children" in entity]):
            break
    return True


class Expansion:
    """One scene's expansion. Paths that start from another folder than ``folder`` become absolute.

    ``lines`` and ``origins`` then say where each place came from: the scene, or another file.
    """

    def __init__(self, folder: Path) -> None:
        self.lines: dict[Place, int] = {}
        self.origins: dict[Place, Origin] = {}
        self._folder, self._files = folder, library.Library()
        self._made, self._kept = Budget(), Budget()
        self._entities = Budget(MOST_ENTITIES, "entities")
        self._includes = Budget(MOST_INCLUDES, "includes")

    def scene(self, node: Node) -> Any:
        scope = library.bind(node, None) if "parameters" in node.value else None
        keys = self._scene(node, scope, 0).value
        if "entities" in keys:
            keys["entities"] = self._members(keys["entities"], 0)
        return self._plain(node.holding(keys), ())

    def _scene(self, node: Node, scope: Scope | None, depth: int) -> Node:
        """A scene laid over those that it includes. Its entities are still to be expanded."""
        keys = {key: value for key, value in node.value.items() if key != "parameters"}
        own = fill(node.holding(keys), scope, self._made)
        result = node.holding({})
        for scene in [*self._included(own.value.pop("include", None), depth), own]:
            for key in _JOINED:
                if isinstance(result.get(key), list) and isinstance(scene.get(key), list):
                    scene.value[key] = scene.value[key].holding(result.get(key) + scene.get(key))
            result = merge(result, scene)
        return result

    def _included(self, given: Node | None, depth: int) -> list[Node]:
        if given is None or given.value is None:
            return []
        _check_depth(given, depth)
        self._includes.spend(given.origin, len(library.listed(given)))
        scenes = (self._files.scene(item) for item in library.listed(given))
        return [self._scene(scene, scope, depth + 1) for scene, scope in scenes]

    def _members(self, node: Node, depth: int) -> Node:
        if not isinstance(node.value, dict):
            return node
        self._entities.spend(node.origin, len(node.value))
        made = {name: self._entity(member, depth + 1) for name, member in node.value.items()}
        return node.holding({name: entity for name, entity in made.items() if entity})

    def _entity(self, node: Node, depth: int) -> Node | None:
        if not isinstance(node.value, dict):
            return node
        _check_depth(node, depth)
        if not (wanted := _wanted(node) and _wanted(self._based(node, depth))):
            return None
        keys = wanted.value
        for scene in reversed(self._included(keys.pop("include", None), depth)):
            if entities := scene.value.get("entities"):
                own = keys.get("children")
                keys["children"] = merge(entities, own) if own and own.value else entities
        for key in _LISTS:
            if key in keys and isinstance(keys[key].value, list):
                keys[key] = keys[key].holding(list(filter(None, map(_wanted, keys[key].value))))
        if "children" in keys:
            keys["children"] = self._members(keys["children"], depth)
        return wanted

    def _based(self, node: Node, depth: int) -> Node:
        """An entity laid over its prefab, and that over its own."""
        keys = dict(node.value)
        name, given = keys.pop("prefab", None), keys.pop("with", None)
        if (repeat := keys.pop("repeat", None)) and repeat.value is not None:
            raise repeat.origin.error("'repeat' goes on an entity that has a name, such as a child")
        if name is None or name.value is None:
            if given and given.value:
                raise given.origin.error("'with' gives parameters to a 'prefab', and there is none")
            return node.holding(keys)
        _check_depth(name, depth)
        body, scope = self._files.prefab(name, given)
        return merge(self._based(fill(body, scope, self._made), depth + 1), node.holding(keys))

    def _plain(self, node: Node, place: Place) -> Any:
        value, origin = node
        if origin.source.via:
            self.origins[place] = origin
        elif origin.line:
            self.lines[place] = origin.line
        if isinstance(value, list | dict):
            self._kept.spend(origin, len(value))
            if len(place) > DEEPEST:
                raise origin.error(f"nested deeper than the limit of {DEEPEST} levels")
            if isinstance(value, list):
                return [self._plain(item, (*place, n)) for n, item in enumerate(value)]
            return {key: self._plain(item, (*place, key)) for key, item in value.items()}
        if isinstance(value, str) and origin.source.folder != self._folder and place[0] != "values":
            return _absolute(value, origin.source.folder, place[-1] in _FILE_KEYS)
        return value


def _check_depth(node: Node, depth: int) -> None:
    if depth > MOST_NESTED:
        text = f"prefabs, includes and children are nested deeper than the limit of {MOST_NESTED}"
        raise node.origin.error(text)


def _wanted(node: Node) -> Node | None:
    """A mapping without its ``if``, or None where that is false."""
    if not isinstance(node.value, dict):
        return node
    keys = dict(node.value)
    condition = keys.pop("if", node.holding(True))
    if not isinstance(condition.value, bool):
        raise condition.origin.error("'if' should be true or false")
    return node.holding(keys) if condition.value else None


def _absolute(text: str, folder: Path, is_path: bool) -> str:
    """A plugin may have keys of its own for files, so any text that names one is a path."""
    if named := _FILE_NAME.fullmatch(text):
        with suppress(InputError):
            return f"{find_file(named[1], folder)}{named[2] or ''}"
    missing = is_path and named and "://" not in text and not text.startswith("~")
    return os.path.normpath(folder / text) if missing else text

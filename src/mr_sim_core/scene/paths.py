"""Dotted paths into a scene's data, such as ``barrel.pose.xyz`` or ``pioneer.laser.pose``.

A path names entities from the top, then keys. A list's items go by number, and behaviours also by
name: ``pioneer.behaviours.position.input``.
"""

from typing import Any

from mr_sim_core.errors import InputError, choices
from mr_sim_core.scene.fields import SPELLINGS
from mr_sim_core.scene.python_files import behaviour_name
from mr_sim_core.scene.schema import EntitySpec, SceneSpec
from mr_sim_core.scene.yaml_text import Place

ATTRIBUTES = {field.alias or name for name, field in EntitySpec.model_fields.items()}
_SECTIONS = set(SceneSpec.model_fields) - {"entities"}


def locate(data: Any, path: str) -> Place:
    """The keys that lead to a path. Its entities must exist; its last keys need not."""
    words, node = path.split("."), data
    place: list[str | int] = []
    if not isinstance(data, dict):
        raise InputError(f"'{path}' cannot be set: the scene is not a mapping of keys to values.")
    entities = data.get("entities") or {}
    if words[0] in entities or words[0] not in _SECTIONS:
        holder = "entities"
        while words and (
            holder == "entities" or SPELLINGS.get(words[0], words[0]) not in ATTRIBUTES
        ):
            members, word = _get(node, holder) or {}, words.pop(0)
            if not isinstance(members, dict) or word not in members:
                valid = {*members, *(_SECTIONS if holder == "entities" else ATTRIBUTES)}
                raise InputError(f"'{path}': there is no '{word}'. {choices(word, valid)}")
            place += [holder, word]
            node, holder = members[word], "children"
    for word in words:
        key = _index(node, word, path) if isinstance(node, list) else _key(node, word)
        place.append(key)
        node = _get(node, key)
    return tuple(place)


def at(node: Any, place: Place) -> Any:
    """The value at a place, however its keys are spelt, or None."""
    for key in place:
        exact = isinstance(node, list) or (isinstance(node, dict) and key in node)
        node = _get(node, key if exact else _key(node, str(key)))
    return node


def write(data: Any, path: str, value: Any) -> Any:
    """A copy of the data with a new value at a path. What is untouched is shared."""
    return replaced(data, locate(data, path), value)


def replaced(node: Any, place: Place, value: Any) -> Any:
    if not place:
        return value
    key, inner = place[0], replaced(_get(node, place[0]), place[1:], value)
    if isinstance(key, int):
        return [*node[:key], inner, *node[key + 1 :]]
    return {**(node if isinstance(node, dict) else {}), key: inner}


def _get(node: Any, key: Any) -> Any:
    if isinstance(node, list) and isinstance(key, int):
        return node[key]
    return node.get(key) if isinstance(node, dict) else None


def _key(node: Any, word: str) -> Any:
    """The spelling that the data already uses."""
    ours = SPELLINGS.get(word, word)
    written = node if isinstance(node, dict) else ()
    return next((key for key in written if SPELLINGS.get(key, key) == ours), word)


def _index(items: list[Any], word: str, path: str) -> int:
    names = {str(number): number for number in range(len(items))}
    for number, item in enumerate(items):
        if isinstance(item, dict) and (name := behaviour_name(item.get("name"), item.get("type"))):
            names.setdefault(name, number)
    if word not in names:
        raise InputError(f"'{path}': there is no '{word}'. {choices(word, names)}")
    return names[word]

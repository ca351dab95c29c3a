"""Writes an edited scene as its own file, changed as little as will give the same world."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mr_sim_core.errors import InputError
from mr_sim_core.outputs import check_outputs, replacing
from mr_sim_core.scene import yaml_text
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.library import shipped_prefabs
from mr_sim_core.scene.yaml_patch import patched, renamings

Data = dict[str, Any]
_MEMBERS = ("entities", "children")
_APART = ("values", "snapshot")  # of a file, which no edit changes
_FILE_NAME = re.compile(r"([^\n\0/~][^\n\0]{0,240}\.\w{1,8})(:\w+)?")  # or file.py:Class


def save_scene(edited: Mapping[str, Any], target: Path, *, force: bool) -> list[str]:
    """``edited`` is the reply to the command of that name. Returns remarks on what was lost."""
    source = Path(edited["file"] or "")
    included = Document.read(source).files - {source} if source.is_file() else ()
    check_outputs([target], included, force=force)
    content, remarks = scene_bytes(edited, target.resolve().parent)
    with replacing(target, durable=True) as stream:
        stream.buffer.write(content)
    return remarks


def scene_bytes(edited: Mapping[str, Any], folder: Path | None = None) -> tuple[bytes, list[str]]:
    """The file for a folder, by default the scene's own, and remarks on what it lost."""
    source, home, wanted = Path(edited["file"] or ""), Path(edited["folder"]), edited["scene"]
    if source.is_file():
        first = yaml_text.read_text(source)
        text, remarks = _rewritten(first, wanted, home)
    else:
        first, text = "", yaml_text.dump(wanted)
        remarks = [f"{source} is not here, so its comments are left out."] * bool(edited["file"])
    if folder not in (None, home):
        text = patched(text, _relocated(_read(text), home, folder))
    return source.read_bytes() if text == first else text.encode(), remarks


def _rewritten(text: str, wanted: Data, home: Path) -> tuple[str, list[str]]:
    """Each attempt is read back, and the first that gives the wanted scene is taken."""
    raw = _read(text)
    with suppress(InputError):
        for attempt in _attempts(raw, wanted, home):
            with suppress(InputError):
                if _expanded(_read(made := patched(text, attempt)), home) == _essence(wanted):
                    return made, []
    flat = wanted | {key: raw[key] for key in _APART if key in raw}
    remark = "An edit cannot be laid over what the scene includes, so all is written out in full."
    with suppress(InputError):
        if _read(made := patched(text, flat)) == flat:
            return made, [remark]
    return yaml_text.dump(flat), [f"{remark} Comments are left out."]


def _attempts(raw: Data, wanted: Data, home: Path) -> Iterator[Data]:
    """Ever blunter ways to write a scene, starting from the way that its file does."""
    old, new = _expanded(raw, home), _essence(wanted)
    if old != new and new.get("entities"):
        raw = raw | {"entities": _seeded(raw, old.get("entities", {}), new["entities"], home)}
    for _ in range(3):  # A key that is taken out may uncover a prefab's, or an included one.
        raw = _overlaid(raw, _expanded(raw, home), new)
        yield raw
    made, members = _expanded(raw, home).get("entities", {}), new.get("entities", {})
    wrong = {name: data for name, data in members.items() if made.get(name) != data}
    yield raw | {"entities": (raw.get("entities") or {}) | wrong}


def _seeded(raw: Data, old: Data, new: Data, home: Path) -> Data:
    """The file's entities, with each new one written like the entity or prefab that it is like."""
    own = _unrolled(raw.get("entities") or {}, old, new)
    if not (added := [name for name in new if name not in old]):
        return own
    prefabs = {name: {"prefab": name} for name in shipped_prefabs()}
    made = _expanded({"entities": prefabs}, home)["entities"]
    models = [(own[name], old[name]) for name in own if name in old and own[name]]
    models += [(prefabs[name], made[name]) for name in prefabs]
    renamed = renamings(old, new)
    seeds = {}
    for name in added:
        entity = new[name] or {}
        alike = [(seed, data) for seed, data in models if data.get("shape") == entity.get("shape")]
        ways = [(seed, _overlaid(seed, data, entity)) for seed, data in alike[:50]]
        seeds[name] = min([*ways, (entity, entity)], key=lambda way: len(str(way[1])))[0]
    return {renamed.get(name, name): data for name, data in own.items()} | seeds


def _unrolled(raw: Data, old: Data, new: Data) -> Data:
    """A `repeat` is written out, if one of the entities that it makes was edited."""
    members: Data = {}
    for name, data in raw.items():
        copies = {}
        if isinstance(data, dict) and "repeat" in data:
            copies = {key: old[key] for key in old if re.fullmatch(rf"{name}_\d+", key)}
        edited = any(new.get(key) != copy for key, copy in copies.items())
        members |= copies if edited else {name: data}
    return members


def _overlaid(raw: Any, old: Any, new: Any, key: str = "") -> Any:
    """``raw``, which expands to ``old``, changed so that it should expand to ``new``."""
    if old == new:
        return raw
    if all(isinstance(each, list) and len(each) == len(new) for each in (new, old, raw)):
        return [_overlaid(*items) for items in zip(raw, old, new, strict=True)]
    raw = {} if raw is None and key != "shape" else raw
    if not all(isinstance(each, dict) for each in (raw, old, new)):
        return new
    result = _unrolled(raw, old, new) if key in _MEMBERS else dict(raw)
    for name in old | new:
        if name in new or name in _MEMBERS:
            if old.get(name, ...) != (wanted := new.get(name, {})):
                result[name] = _overlaid(result.get(name), old.get(name), wanted, name)
        elif result.pop(name, None) is None:
            result[name] = None  # It comes from a prefab or an include, and this removes it.
    return result


def _read(text: str) -> Data:
    return yaml_text.parse(text, "the scene")[0]


def _expanded(raw: Data, home: Path) -> Data:
    return _essence(Document(raw, home).data)


def _essence(node: Any, key: str | None = None) -> Any:
    """Without what means the same as nothing, so that equal scenes compare equal."""
    if isinstance(node, list):
        return [_essence(item, "") for item in node]
    if not isinstance(node, dict):
        return node
    if key in _MEMBERS:
        return {name: _essence(item or {}, "") for name, item in node.items()}
    kept = {k: _essence(v, k) for k, v in node.items() if v is not None}
    kept = {k: v for k, v in kept.items() if v or k not in (*_MEMBERS, "world")}
    return {k: v for k, v in kept.items() if k not in _APART} if key is None else kept


def _relocated(raw: Data, home: Path, folder: Path) -> Data:
    """With its relative paths starting from another folder."""

    def moved(node: Any) -> Any:
        if isinstance(node, dict):
            return {k: v if k in ("command", *_APART) else moved(v) for k, v in node.items()}
        if isinstance(node, list):
            return [moved(item) for item in node]
        named = isinstance(node, str) and _FILE_NAME.fullmatch(node)
        if named and (home / named[1]).is_file():
            return os.path.relpath(home / named[1], folder) + (named[2] or "")
        return node

    result = moved(raw)
    for client in (result.get("clients") or {}).values():
        if isinstance(client, dict) and "command" in client:
            client["folder"] = os.path.relpath(home / client.get("folder", ""), folder)
    return result

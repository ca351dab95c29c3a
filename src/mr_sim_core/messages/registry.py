"""Finds a message type by name: a standard one, else the bag's own, else an installed one."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from mr_sim_core.errors import InputError, choices

if TYPE_CHECKING:
    from rosbags.interfaces.typing import Typesdict

STANDARD = get_typestore(Stores.ROS2_JAZZY)

_NAME = re.compile(r"\w+/msg/\w+")
_SECTION = re.compile(r"^(?:=+\n)?(?:MSG|IDL): (\S+)\n", re.MULTILINE)
_RECORDED: dict[str, tuple[str, str, str]] = {}  # by type: the outermost type, text and language
_OPEN_BAG: ContextVar[Callable[[], object] | None] = ContextVar("open_bag", default=None)


class UnknownType(InputError):
    """Nothing defines a message type."""


def full_name(name: str) -> str:
    """``std_msgs/Bool`` as ``std_msgs/msg/Bool``."""
    return name.replace("/", "/msg/") if name.count("/") == 1 else name


def store_of(name: str) -> Typestore:
    """A store with a type and all that it uses. Raises InputError if it has no good definition."""
    if name in STANDARD.types:
        return STANDARD
    if open_bag := _OPEN_BAG.get():
        open_bag()
    return _recorded(*_RECORDED[name]) if name in _RECORDED else _installed(name)


def definition_of(name: str) -> str | None:
    """The type's text as rosbag2 records it, with those of the types that it uses."""
    try:
        return store_of(name).generate_msgdef(name, ros_version=2)[0]
    except InputError:
        return None


def note_recorded(name: str, text: str, language: str) -> None:
    """Takes a definition from a bag. It holds until another bag has a type of that name."""
    _RECORDED.pop(name, None)
    if text and name not in STANDARD.types and _NAME.fullmatch(name):
        for each in (name, *map(full_name, _SECTION.findall(text))):
            _RECORDED[each] = name, text, language


@contextmanager
def looking_in(open_bag: Callable[[], object]) -> Iterator[None]:
    """Meanwhile, a bag that is not yet open is opened once if a type is not a standard one."""
    token = _OPEN_BAG.set(cache(open_bag))
    try:
        yield
    finally:
        _OPEN_BAG.reset(token)


@lru_cache(maxsize=256)
def _recorded(name: str, text: str, language: str) -> Typestore:
    return _store(name, _parse(name, text, language == "ros2idl", "the bag"))


@cache
def _installed(name: str) -> Typestore:
    return _store(name, {})


def _store(name: str, given: "Typesdict") -> Typestore:
    """What is not ``given`` of the types that ``name`` uses is installed, or else standard."""
    found: Typesdict = {}
    wanted = [name]
    while wanted:
        if (each := wanted.pop()) not in found:
            found[each] = given.get(each) or _from_workspace(each)
            wanted += filter(None, (_nested(kind) for _, kind in found[each][1]))
    store = get_typestore(Stores.ROS2_JAZZY)
    for each in found.keys() & store.fielddefs.keys():
        if found[each][1] != store.fielddefs[each][1]:  # Another distribution's form of it.
            del store.fielddefs[each]
    try:
        store.register(found)
    except Exception as error:
        raise InputError(f"the definition of {name} cannot be used: {error}") from None
    return store


def _from_workspace(name: str) -> Any:
    prefixes = [*os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep), sys.prefix]
    for prefix in filter(None, prefixes) if _NAME.fullmatch(name) else ():
        for suffix in (".msg", ".idl"):
            if (file := Path(prefix, "share", name + suffix)).is_file():
                text = file.read_text(encoding="utf-8", errors="replace")
                return _parse(name, text, suffix == ".idl", str(file))[name]
    if name in STANDARD.fielddefs:
        return STANDARD.fielddefs[name]
    raise UnknownType(
        f"the message type '{name}' is not a standard one, and neither a bag nor a sourced "
        f"workspace defines it. {choices(name, [*_RECORDED, *STANDARD.types])}"
    )


def _parse(name: str, text: str, idl: bool, source: str) -> "Typesdict":
    try:
        if not idl:
            return get_types_from_msg(text, name)
        parts = (re.sub(r"(?m)^#include.*", "", part) for part in _SECTION.split(text)[::2])
        types = {
            n: t for part in parts if part.strip() for n, t in get_types_from_idl(part).items()
        }
        return types | {name: types[name]}
    except Exception as error:
        raise InputError(f"the definition of {name} in {source} is malformed") from error


def _nested(kind: Any) -> str | None:
    """The message type that a field holds one or many of."""
    node, about = kind[1][0] if kind[0] in (Nodetype.ARRAY, Nodetype.SEQUENCE) else kind
    return about if node == Nodetype.NAME else None

"""Behaviours that a scene names as ``file.py:Class``: their names, their files and their import."""

import hashlib
import importlib.util
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from mr_sim_core.errors import InputError
from mr_sim_core.scene.files import find_file

FILE_AND_CLASS = re.compile(r"(.+\.py):(\w+)")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_IMPORTING = threading.RLock()
_VERSIONS: dict[str, list[tuple[Path, int]]] = {}  # by module, its files' times at its import


def behaviour_name(name: object, kind: object) -> str:
    """From a behaviour's ``name`` and ``type``. ``fog.py:ThickFog`` is named ``thick_fog``."""
    if not name and isinstance(kind, str) and (named := FILE_AND_CLASS.fullmatch(kind)):
        return _WORD_START.sub("_", named[2]).lower()
    return str(name or kind or "")


def located(key: object, value: object, folder: Path) -> tuple[Path, str] | None:
    """The file and the class, if the key is ``type``, or a path to one, and the file exists."""
    if isinstance(value, str) and (named := FILE_AND_CLASS.fullmatch(value)):
        with suppress(InputError):
            if str(key).rpartition(".")[2] == "type":
                return find_file(named[1], folder), named[2]
    return None


def named_in(node: object, folder: Path, key: object = None) -> Iterator[Path]:
    """The files of the behaviours in a part of a scene's data."""
    if isinstance(node, dict | list):
        for inner, item in node.items() if isinstance(node, dict) else enumerate(node):
            yield from named_in(item, folder, inner)
    elif found := located(key, node, folder):
        yield found[0]


def package_files(file: Path) -> list[Path]:
    """A file itself or, for an ``__init__.py``, all the modules of its package."""
    if file.name != "__init__.py":
        return [file]
    inner = (source for init in file.parent.glob("*/__init__.py") for source in package_files(init))
    return sorted(path for path in (*file.parent.glob("*.py"), *inner) if path.is_file())


def import_file(file: Path, *, if_changed: bool) -> ModuleType:
    """Imports a file once or, with ``if_changed``, again after its sources have been edited.

    The module's name is the same in every process.
    """
    name = f"_mr_sim_plugin_{hashlib.sha256(bytes(file)).hexdigest()[:16]}"
    with _IMPORTING:
        if name in _VERSIONS and not if_changed:
            return sys.modules[name]
        version = [(source, source.stat().st_mtime_ns) for source in package_files(file)]
        if _VERSIONS.get(name) != version:
            _VERSIONS.pop(name, None)
            for old in [known for known in sys.modules.copy() if known.startswith(name)]:
                del sys.modules[old]
            spec = importlib.util.spec_from_file_location(name, file)
            assert spec
            assert spec.loader
            sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
            _VERSIONS[name] = version
        return sys.modules[name]

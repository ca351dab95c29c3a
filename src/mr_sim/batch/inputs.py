"""The files that a batch's results depend on, so that it never resumes across a change."""

import contextlib
import hashlib
import importlib.util
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mr_sim_core.errors import InputError
from mr_sim_core.scene.files import find_file
from mr_sim_core.scene.python_files import package_files
from mr_sim_core.scene.tree import Scene

_MOST_HASHED = 4 * 2**20  # bytes: a larger file goes by its size and time


def named_files(scene: Scene) -> set[Path]:
    """Its meshes, maps, behaviours and controllers, and its stand-in with those of its own."""
    files = files_in(scene.document.data, scene.document.folder)
    files.update(*map(package_files, scene.document.imports))
    for program in scene.programs.values():
        files |= files_in(program.command, Path(program.folder or ""))
    for controller in filter(None, (client.controller for client in scene.spec.clients.values())):
        with contextlib.suppress(Exception):  # The run reports a controller that cannot be loaded.
            source = controller.rpartition(":")[0]
            found = None if source.endswith(".py") else importlib.util.find_spec(source)
            files |= files_in(found and found.origin, Path())
    stand_in = scene.stand_in()
    return files | named_files(stand_in) if stand_in and not stand_in.spec.stand_in else files


def files_in(data: Any, folder: Path) -> set[Path]:
    """The files that the texts in some data name, as paths or as ``file.py:Class``."""
    files = set()
    for text in set(_texts(data)):
        with contextlib.suppress(InputError):
            file = find_file(text.rpartition(":")[0] if ".py:" in text else text, folder)
            files.update(package_files(file))
    return files


def signature(path: Path) -> Any:
    """What tells a file, or a bag's folder, from another version of itself."""
    try:
        if path.is_dir():
            return [signature(file) for file in sorted(path.iterdir()) if file.is_file()]
        about = path.stat()
        if about.st_size > _MOST_HASHED or not path.is_file():
            return path.name, about.st_size, about.st_mtime_ns
        return path.name, hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return path.name  # The run reports it.


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, dict | list):
        for item in node.values() if isinstance(node, dict) else node:
            yield from _texts(item)
    elif isinstance(node, str):
        yield node

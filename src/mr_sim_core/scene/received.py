"""The copies that this process holds of the files of a world on another machine."""

from dataclasses import dataclass
from pathlib import Path

from mr_sim_core.errors import InputError
from mr_sim_core.outputs import cache_folder
from mr_sim_core.scene.sources import Sources


@dataclass
class _World:
    folder: Path  # of its scene
    sources: Sources


_world = _World(Path(), Sources())


def use(folder: Path, sources: Sources) -> None:
    """From now on, a name means what it does to the world whose scene is in ``folder``."""
    _world.folder, _world.sources = folder, sources


def copy_of(file: Path) -> Path:
    """Where a file of the world is kept. The copies lie to each other as the originals do."""
    if not file.is_absolute() or ".." in file.parts:
        raise InputError(f"the world names a file '{file}', which is not a plain absolute path")
    return _root().joinpath(*file.parts[1:])


def find(written: str, folder: Path) -> Path | None:
    """The copy of what the world found under a name."""
    if not _world.sources.found:
        return None
    found = _world.sources.found.get((written, _original(folder) or _world.folder))
    return copy_of(found) if found and copy_of(found).exists() else None


def expansion(arguments: str, file: Path) -> str | None:
    """What the world made of a xacro file. Xacro evaluates Python, so a copy is never run."""
    if (original := _original(file)) is None:
        return None
    if (arguments, original) not in _world.sources.expanded:
        raise InputError(f"the world has not expanded {original} with these arguments")
    return _world.sources.expanded[arguments, original]


def _root() -> Path:
    return cache_folder("received").resolve()


def _original(path: Path) -> Path | None:
    return Path("/") / path.relative_to(_root()) if path.is_relative_to(_root()) else None

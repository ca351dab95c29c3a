"""Finds the files that a scene names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from mr_sim_core.errors import InputError

_FOUND: ContextVar[set[Path] | None] = ContextVar("found", default=None)


@contextmanager
def noting_files() -> Iterator[set[Path]]:
    """A set that gains each file that ``find_file`` finds meanwhile."""
    found: set[Path] = set()
    token = _FOUND.set(found)
    try:
        yield found
    finally:
        _FOUND.reset(token)


def find_file(written: str, folder: Path) -> Path:
    """An existing file, from a path relative to ``folder``, ``file://`` or ``package://``."""
    try:
        if written.startswith("package://"):
            package, _, inside = written.removeprefix("package://").partition("/")
            file = find_package(package, folder) / inside
        else:
            file = folder / Path(written.removeprefix("file://")).expanduser()
        if file.is_file():
            if (found := _FOUND.get()) is not None:
                found.add(file.resolve())
            return file.resolve()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"'{written[:200]}' is not a usable path: {error}") from None
    raise InputError(f"there is no file '{written}' (looked for {file})")


def find_package(package: str, folder: Path) -> Path:
    """A ROS package's folder: installed, on ROS_PACKAGE_PATH, or in or beside ``folder``'s path."""
    for candidate in _candidates(package, folder.resolve()):
        if (candidate / "package.xml").is_file():
            return candidate
    raise InputError(
        f"the package '{package}' was not found. Source its workspace, or add the folder that "
        "holds it to ROS_PACKAGE_PATH"
    )


def shipped(*parts: str) -> Path:
    """A file of mr_sim's own ``config`` or ``launch`` folder, in a checkout or installed."""
    for above in Path(__file__).resolve().parents:
        for root in (above / "share" / "mr_sim", above):
            if (root / "package.xml").is_file() and (root / "config" / "scenes").is_dir():
                return root.joinpath(*parts)
    raise InputError("mr_sim's share folder was not installed. Reinstall it, without --target.")


def _candidates(package: str, folder: Path) -> Iterator[Path]:
    if package == "mr_sim":
        yield shipped()
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        yield Path(prefix, "share", package)
    roots = filter(None, os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep))
    for root in (*map(Path, roots), folder, *folder.parents):
        yield root if root.name == package else root / package

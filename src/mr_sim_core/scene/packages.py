"""Finds ROS packages, whether they are installed or only cloned."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mr_sim_core.errors import InputError
from mr_sim_core.scene import sources

_DEEPEST = 4  # folders below a place that is searched
_MOST_FOLDERS = 5_000  # that are looked into below one place
_NAME = re.compile(r"<!--.*?-->|<name>\s*(.*?)\s*</name>", re.DOTALL)
_IGNORED = {"COLCON_IGNORE", "AMENT_IGNORE", "CATKIN_IGNORE"}


def find_package(package: str, folder: Path) -> Path:
    """A package's folder: installed, on ROS_PACKAGE_PATH, or round or near ``folder``."""
    for found in _candidates(package, folder.resolve()) if package else ():
        return found
    sources.current().missing = True
    raise InputError(
        f"the package '{package}' was not found. Source its workspace, or add its folder to "
        "ROS_PACKAGE_PATH"
    )


def shipped(*parts: str) -> Path:
    """A file of mr_sim's own ``config`` or ``launch`` folder, in a checkout or installed."""
    for above in Path(__file__).resolve().parents:
        for root in (above / "share" / "mr_sim", above):
            if (root / "package.xml").is_file() and (root / "config" / "scenes").is_dir():
                return root.joinpath(*parts)
    raise InputError("mr_sim's share folder was not installed. Reinstall it, without --target.")


def listed_folders(variable: str) -> list[Path]:
    """Those of an environment variable such as ROS_PACKAGE_PATH."""
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _candidates(package: str, folder: Path) -> Iterator[Path]:
    if package == "mr_sim":
        yield shipped()
    installed = (prefix / "share" / package for prefix in listed_folders("AMENT_PREFIX_PATH"))
    yield from (found for found in installed if _name(found) is not None)
    listed, above = listed_folders("ROS_PACKAGE_PATH"), [folder, *folder.parents]
    for root in listed:
        yield from _below(root, package)
    yield from (root for root in above if _name(root) == package)
    alike = [root if root.name == package else root / package for root in (*listed, *above)]
    yield from (found for found in alike if _name(found) is not None)
    # Clones lie side by side, and a repository may hold its packages two folders down.
    own = next((n + 3 for n, root in enumerate(above) if _name(root) is not None), 0)
    for number, root in enumerate(above[:-1]):
        if number <= own or root.name == "src":
            yield from _below(root, package)
    yield from filter(os.path.isdir, alike)  # It has no package.xml, as PyBullet's models.


def _below(root: Path, package: str) -> list[Path]:
    """The package of this name that is fewest folders down, if there is one."""
    level, looked = [root], 0
    for _ in range(_DEEPEST + 1):
        level = list(filter(_is_searched, level[: max(_MOST_FOLDERS - looked, 0)]))
        names, looked = {folder: _name(folder) for folder in level}, looked + len(level)
        found = sorted({folder.resolve() for folder, name in names.items() if name == package})
        if len(found) > 1:
            raise InputError(
                f"the package '{package}' is both {found[0]} and {found[1]}. Put the right one "
                "first on ROS_PACKAGE_PATH"
            )
        if found:
            return found
        level = [inner for folder in level if names[folder] is None for inner in _inside(folder)]
    return []


def _is_searched(folder: Path) -> bool:
    with suppress(OSError):
        return not any((folder / mark).exists() for mark in _IGNORED)
    return False


def _inside(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(Path(e) for e in os.scandir(folder) if e.is_dir() and e.name[0] != ".")
    return []


def _name(folder: Path) -> str | None:
    """What its package.xml calls it, or None if it has none."""
    try:
        text = (folder / "package.xml").read_text("utf-8", "replace")
    except OSError:
        return None
    return next(filter(None, _NAME.findall(text)), folder.name)

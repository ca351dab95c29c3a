"""Finds the files that a scene names."""

from collections.abc import Iterable
from pathlib import Path

from mr_sim_core.errors import InputError
from mr_sim_core.scene import received, sources
from mr_sim_core.scene.packages import find_package, shipped

__all__ = ["find_file", "first_found", "shipped"]


def find_file(written: str, folder: Path) -> Path:
    """An existing file, from a path relative to ``folder``, ``file://`` or ``package://``."""
    try:
        file = received.find(written, folder) or _meant(written, folder)
        if file.is_file():
            return _entered(written, folder, file)
        sources.current().missing = True
        alike = [f.name for f in file.parent.glob("*") if f.name.lower() == file.name.lower()]
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"'{written[:200]}' is not a usable path: {error}") from None
    hint = f". Did you mean '{alike[0]}'?" if alike and alike != [file.name] else ""
    raise InputError(f"there is no file '{written}' (looked for {file}){hint}")


def first_found(written: str, folder: Path, candidates: Iterable[Path]) -> Path | None:
    """The first file or folder that exists, of those that a name in ``folder`` may mean."""
    try:
        found = received.find(written, folder) or next(filter(Path.exists, candidates))
    except (StopIteration, OSError, ValueError, InputError):
        sources.current().missing = True
        return None
    return _entered(written, folder, found)


def _meant(written: str, folder: Path) -> Path:
    scheme, _, rest = written.partition("://")
    if rest and scheme in ("package", "model"):
        package, _, inside = rest.lstrip("/").partition("/")
        return find_package(package, folder) / inside.lstrip("/")
    return folder / Path(written.removeprefix("file://")).expanduser()


def _entered(written: str, folder: Path, found: Path) -> Path:
    found, record = found.resolve(), sources.current()
    record.found[written, folder] = found
    if found.is_file():
        record.files.add(found)
    return found

"""The choice of one of the paths in a file."""

from collections.abc import Sequence
from pathlib import Path

from mr_sim_core.errors import InputError, choices, some_of
from mr_sim_core.tables.trajectory import label

_MOST_LISTED = 20


def choose(
    file: Path, wanted: str | None, optional: bool, names: Sequence[str], likely: Sequence[str]
) -> str:
    """The name that was asked for, or else the only likely one."""
    if wanted:
        for name in (wanted, f"/{wanted}", wanted.lstrip("/")):
            if name in names:
                return name
        if not (optional and len(names) == 1):
            raise InputError(f"{file} has no path '{wanted}'. {choices(wanted, names)}")
        return names[0]
    if len(likely) == 1:
        return likely[0]
    ordered = list(dict.fromkeys([*likely, *names]))
    shown = [name if name.isprintable() else repr(name) for name in ordered]
    raise InputError(
        f"{file} holds several paths: {some_of(shown, _MOST_LISTED)}. "
        f"Name one, as in {label(file, shown[0])}, or with --track."
    )

"""The paths in one file, and the choice of one of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mr_sim.analysis.trajectory import Run, Trajectory, tidied
from mr_sim_core.errors import InputError, choices

_MOST_LISTED = 20


@dataclass
class Tracks:
    """A file without names for its paths has one, named ''."""

    file: Path
    format: str
    paths: dict[str, Trajectory]
    people: Collection[str] = ()
    notes: list[str] = field(default_factory=list)

    def run(self, wanted: str | None, optional: bool) -> Run:
        names = list(self.paths)
        if wanted and names == [""] and not optional:
            raise InputError(f"{self.file} holds one path, so leave out ':{wanted}'.")
        robots = [name for name in names if name not in self.people]
        name = choose(self.file, wanted, optional, names, robots or names)
        path = tidied(self.paths[name], label(self.file, name), self.notes)
        people = {
            person: tidied(self.paths[person], label(self.file, person), self.notes)
            for person in self.people
            if person != name
        }
        return Run(path, self.format, name, people=people, notes=self.notes)


def label(file: Path, track: str) -> str:
    return f"{file}:{track}" if track else str(file)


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
    shown = [name if name.isprintable() else repr(name) for name in ordered[:_MOST_LISTED]]
    more = f" and {len(ordered) - _MOST_LISTED} more" if len(ordered) > _MOST_LISTED else ""
    raise InputError(
        f"{file} holds several paths: {', '.join(shown)}{more}. "
        f"Name one, as in {label(file, shown[0])}, or with --track."
    )

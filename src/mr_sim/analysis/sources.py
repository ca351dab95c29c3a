"""Turns arguments such as ``run.bag:/odom`` and ``real=logs/*.csv`` into named sets of runs."""

from __future__ import annotations

import glob
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mr_sim.analysis.readers import read_run
from mr_sim.analysis.runs import Run, RunSet
from mr_sim_core.errors import InputError
from mr_sim_core.outputs import PathLike
from mr_sim_core.tables.trajectory import label

if TYPE_CHECKING:
    from mr_sim_core.scene.tree import Scene

Runs = PathLike | Mapping[str, PathLike | Sequence[PathLike]]

MOST_RUNS = 1000
MOST_PAIRS = 10_000
_SET = re.compile(r"([\w][\w .+-]*)=(.*)", re.DOTALL)


class RunFile(NamedTuple):
    file: Path
    track: str | None


def find_sets(arguments: Sequence[Runs]) -> list[tuple[str | None, list[RunFile]]]:
    """Each set's name, if it was given one, and its sources. A name given again adds to its set."""
    sets: list[tuple[str | None, list[RunFile]]] = []
    for argument in arguments:
        for name, words in _named(argument):
            sources = [source for word in words for source in _sources(os.fspath(word))]
            if not sources:
                raise InputError(f"The set '{name}' has no runs. Write {name}=FILE,FILE.")
            known = next((found for other, found in sets if name and other == name), None)
            if known is not None:
                known += sources
            else:
                sets += [(name, sources)] if name else [(None, [source]) for source in sources]
    if not sets:
        raise InputError("There is no run to compare.")
    total, first = sum(len(sources) for _, sources in sets), len(sets[0][1])
    if total > MOST_RUNS or first * (total - first) > MOST_PAIRS:
        raise InputError(
            f"{total:,} runs make {first * (total - first):,} pairs. "
            f"The limits are {MOST_RUNS:,} runs and {MOST_PAIRS:,} pairs."
        )
    return sets


def read_sets(
    sets: Sequence[tuple[str | None, list[RunFile]]], track: str | None, scene: Scene | None
) -> list[RunSet]:
    """``track`` serves the sources that name none."""
    read = [[_read(source, track, scene) for source in sources] for _, sources in sets]
    _name([run for runs in read for run in runs])
    return [RunSet(name or runs[0].name, runs) for (name, _), runs in zip(sets, read, strict=True)]


def _read(source: RunFile, track: str | None, scene: Scene | None) -> Run:
    run = read_run(source.file, source.track or track, optional=not source.track, scene=scene)
    run.source = str(source.file)
    return run


def _named(argument: Runs) -> list[tuple[str | None, Sequence[PathLike]]]:
    if isinstance(argument, Mapping):
        single = (str, os.PathLike)
        return [(name, [r] if isinstance(r, single) else list(r)) for name, r in argument.items()]
    text = os.fspath(argument)
    match = _SET.fullmatch(text)
    if not match or _existing(text):
        return [(None, [text])]
    return [(match[1], [match[2]] if _existing(match[2]) else [*filter(None, match[2].split(","))])]


def _splits(text: str) -> list[tuple[str, str | None]]:
    """The ways to read a text as a file and a track. A file's own name may hold colons."""
    colons = [colon.start() for colon in re.finditer(":", text)]
    return [(text, None), *((text[:at], text[at + 1 :] or None) for at in reversed(colons))]


def _existing(text: str) -> list[RunFile]:
    ways = ((os.path.expanduser(file), track) for file, track in _splits(text) if file)  # noqa: PTH111
    return [RunFile(Path(file), track) for file, track in ways if os.path.exists(file)][:1]  # noqa: PTH110


def _sources(text: str) -> list[RunFile]:
    if found := _existing(text):
        return found
    for pattern, track in _splits(text):
        if files := glob.glob(os.path.expanduser(pattern)):  # noqa: PTH111, PTH207
            return [RunFile(Path(file), track) for file in sorted(files, key=_naturally)]
    raise InputError(f"No file matches {text}." if "*" in text else f"{text!r} does not exist.")


def _naturally(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _name(runs: Sequence[Run]) -> None:
    """The shortest names that tell the runs apart."""
    options = []
    for number, run in enumerate(runs, 1):
        file = Path(os.path.abspath(run.source))  # noqa: PTH100
        file = file.parent if file.name == "metadata.yaml" else file
        stem = file.name if file.is_dir() else file.stem
        alone = sum(other.source == run.source for other in runs) == 1
        longer = (
            [file.name, f"{file.parent.name}/{stem}"] if alone else [label(Path(stem), run.track)]
        )
        options.append([stem, *longer, f"{stem} ({number})"])
    counts = Counter(name for names in options for name in set(names))
    for run, names in zip(runs, options, strict=True):
        run.name = next((name for name in names if counts[name] == 1), names[-1])

"""Reads recorded tracks: tables of text, such as CSV and TUM, and GPX."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from datetime import timezone
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from dateutil.parser import isoparse

from mr_sim_core.errors import InputError
from mr_sim_core.imports.pictures import file_version
from mr_sim_core.scene.yaml_text import read_text

COLUMNS = ("t", "x", "y", "z", "yaw", "qx", "qy", "qz", "qw", "latitude", "longitude")
_ALIASES = {"time": "t", "timestamp": "t", "stamp": "t", "tx": "x", "ty": "y", "tz": "z"}
_ALIASES |= {"theta": "yaw", "lat": "latitude", "lon": "longitude"}
_BY_COUNT = {3: "t x y", 8: "t x y z qx qy qz qw"}
_PLACES = (("x", "y"), ("latitude", "longitude"))
# Blank lines and comments, but not a spreadsheet's error, such as #REF!
_SKIPPED = re.compile(r"\s*($|#(?![A-Z/0]+[!?]|N/A))")

Table = dict[str, np.ndarray]


def read_tracks(file: Path, columns: tuple[str, ...] | None) -> dict[str, Table]:
    """Each id's columns, in order of time, and ids in order of their first time."""
    return _read(file, file_version(file), columns)


def id_text(given: object) -> str:
    """Some data sets write the id 7 as 7.0."""
    whole, _, fraction = str(given).strip().partition(".")
    return whole if whole.isdigit() and not fraction.strip("0") else str(given).strip()


@lru_cache(maxsize=16)
def _read(file: Path, _version: Any, columns: tuple[str, ...] | None) -> dict[str, Table]:
    text = read_text(file)
    rows: dict[str, list[dict[str, float]]] = {}
    try:
        for name, row in _gpx(text) if file.suffix.lower() == ".gpx" else _table(text, columns):
            rows.setdefault(name, []).append(row)
    except (InputError, ElementTree.ParseError, csv.Error) as error:
        raise InputError(f"{file}: {error}.") from None
    if not rows:
        raise InputError(f"{file}: it has no points of a track.")
    tracks = {}
    for name, own in rows.items():
        _, order = np.unique([row["t"] for row in own], return_index=True)
        tracks[name] = {key: np.array([row[key] for row in own])[order] for key in own[0]}
    return dict(sorted(tracks.items(), key=lambda item: item[1]["t"][0]))


def _table(text: str, given: tuple[str, ...] | None) -> Iterator[tuple[str, dict[str, float]]]:
    lines = [pair for pair in enumerate(text.splitlines(), 1) if not _SKIPPED.match(pair[1])]
    if not lines:
        return
    sample = "".join(line for _, line in lines[-3:])
    mark = next((mark for mark in ";\t," if mark in sample), None)
    rows = [next(csv.reader([line], delimiter=mark)) if mark else line.split() for _, line in lines]
    # Titles may stand above the header, which is the last line before the numbers to name columns.
    top = list(takewhile(lambda row: not any(math.isfinite(_number(c, mark)) for c in row), rows))
    guessed = [] if top else [_BY_COUNT.get(len(rows[0]), "").split()]
    names = next(filter(None, map(_names, [given] if given else [*top[::-1], *guessed])), None)
    if not names:
        raise InputError("it needs the columns t, x and y. Name them in a header, or in 'columns'")
    for (line, _), row in zip(lines[len(top) :], rows[len(top) :], strict=True):
        if not any(row):
            continue
        if len(row) < len(names):
            raise InputError(f"line {line} has {len(row)} values, for {len(names)} columns")
        named = dict(zip(names, row, strict=False))
        values = {name: _number(cell, mark) for name, cell in named.items() if name in COLUMNS}
        for name, value in values.items():
            if not abs(value) < (1e19 if name == "t" else 2e7):
                raise InputError(
                    f"line {line}: {name} should be a number, not '{named[name][:40]}'"
                )
        yield id_text(named.get("id", "")), values


def _names(row: Sequence[str]) -> list[str]:
    """The columns that a row names, if those are enough for a track."""
    names = [_ALIASES.get(name, name) for name in (cell.strip().lower() for cell in row)]
    return names if any({"t", *pair} <= {*names} for pair in _PLACES) else []


def _number(cell: str, mark: str | None) -> float:
    try:
        return float(cell if mark == "," else cell.replace(",", "."))
    except ValueError:
        return math.nan


def _gpx(text: str) -> Iterator[tuple[str, dict[str, float]]]:
    """Each ``trk`` is an id, from 1."""
    for number, track in enumerate(ElementTree.fromstring(text.strip()).findall("{*}trk"), 1):
        for count, point in enumerate(track.iterfind(".//{*}trkpt"), 1):
            try:
                time = isoparse((point.findtext("{*}time") or "").strip())
                row = {
                    "latitude": float(point.attrib["lat"]),
                    "longitude": float(point.attrib["lon"]),
                }
            except (ValueError, KeyError):
                raise InputError(f"point {count} needs a valid lat, lon and time") from None
            yield (
                str(number),
                row | {"t": time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp()},
            )

"""Reads the rows of a text table into columns of numbers."""

import csv
import unicodedata
import warnings
from array import array
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.tables import cells
from mr_sim_core.tables.columns import TEXT, find_columns
from mr_sim_core.tables.layout import Layout, split
from mr_sim_core.tables.trajectory import MOST_POSES, check_count

_WIDEST_AT_ONCE = 20  # columns: of a wider table, only those that are needed are kept
_POSITION = ("x", "y", "z", "latitude", "longitude")


class Table(NamedTuple):
    """A column of text holds, for each row, an index into its list in ``words``."""

    values: dict[str, Floats]
    words: dict[str, list[str]]


def read_table(file: Path, layout: Layout, notes: list[str]) -> Table:
    table = _read_plain(file, layout) or _read_untidy(file, layout, notes)
    count = len(next(iter(table.values.values())))
    if not count:
        raise InputError(f"{file} has a header, but no rows of numbers under it.")
    check_count(count, file)
    return table


def _read_plain(file: Path, layout: Layout) -> Table | None:
    """The quick way, for a table that holds nothing but numbers."""
    if layout.decimal != "." or layout.width > _WIDEST_AT_ONCE or layout.columns.keys() & set(TEXT):
        return None
    try:
        with warnings.catch_warnings(), file.open(encoding=layout.encoding) as stream:
            warnings.simplefilter("ignore")
            rows = np.loadtxt(
                stream, comments=None, delimiter=layout.delimiter, skiprows=layout.skip, ndmin=2
            )
    except ValueError:
        return None
    if rows.shape[1] != layout.width:
        return None
    return Table({role: rows[:, column.number] for role, column in layout.columns.items()}, {})


def _read_untidy(file: Path, layout: Layout, notes: list[str]) -> Table:
    rows = _Rows(layout)
    line, problem, skipped = layout.skip, None, []
    with file.open(encoding=layout.encoding, errors="replace") as stream:
        for _ in range(layout.skip):
            stream.readline()
        try:
            for line, row in enumerate(split(stream, layout.delimiter), layout.skip + 1):
                if not "".join(row).strip(" \t\xa0\0\x1a") or layout.is_comment(row):
                    continue
                if problem:  # Only the last line may be cut short.
                    raise InputError(problem)
                try:
                    rows.add(row)
                except ValueError as error:
                    problem = f"{file}, line {line}: {error}."
                    if rows.is_remark(row):
                        skipped.append(line)
                        problem = None
                    elif len(row) >= layout.width or not rows.values:
                        raise InputError(problem) from None
                if line > MOST_POSES:
                    check_count(line, file)
        except csv.Error as error:
            raise InputError(f"{file}, after line {line}: {error}. Is a quote open?") from None
    if problem:
        notes.append(f"Left out the last line of {file}, which is cut short.")
    if rows.wider:
        notes.append(
            f"Left out the cells past the last column in {rows.wider:,} rows of {file}. "
            "Decimal commas need another delimiter."
        )
    if skipped:
        notes.append(
            f"Left out {len(skipped):,} of {file}'s lines as text, from line {skipped[0]}."
        )
    return rows.table()


class _Rows:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._words: dict[str, dict[str, int]] = {r: {} for r in TEXT if r in layout.columns}
        self._least = max(column.number for column in layout.columns.values()) + 1
        self.values, self.wider = array("d"), 0

    def add(self, row: list[str]) -> None:
        layout = self._layout
        if len(row) < self._least:
            raise ValueError(f"it has {len(row)} cells where {layout.width} are expected")
        if len(row) > layout.width and "".join(row[layout.width :]).strip()[:1] not in ("", "#"):
            if layout.playback is None:
                hint = ". Are decimals written with commas?" if layout.delimiter == "," else ""
                raise ValueError(f"it has {len(row)} cells where {layout.width} are expected{hint}")
            self.wider += 1
        values = {}
        for role, column in layout.columns.items():
            if role not in self._words:
                read = cells.moment if role == "time" else cells.number
                try:
                    values[role] = read(row[column.number], layout.decimal)
                except ValueError as error:
                    cell = row[column.number].strip()[:40]
                    if layout.playback and cells.is_number(cell):  # with the other decimal mark
                        values[role] = read(cell, "," if layout.decimal == "." else ".")
                    elif (
                        layout.playback
                        and not column.plain
                        and role in ("z", "yaw", "roll", "pitch")
                    ):
                        values[role] = np.nan
                    else:
                        raise ValueError(f"{cell!r} under '{column.name}' {error}") from None
        for role, known in self._words.items():
            word = unicodedata.normalize("NFC", row[layout.columns[role].number].strip())
            word = cells.id_text(word) if layout.playback else word
            values[role] = known.setdefault(word, len(known))
        self.values.extend(values.values())

    def is_remark(self, row: list[str]) -> bool:
        """Whether a row is no pose at all: units, a footer, totals, or the header once more."""
        columns = self._layout.columns
        if (
            again := find_columns(row, self._layout.playback is not None)
        ) and again.keys() >= columns.keys():
            return all(again[role].number == column.number for role, column in columns.items())
        if row[0].strip(" :").lower() in ("total", "totals", "sum", "mean", "average"):
            return True
        places = [columns[role].number for role in ("time", *_POSITION) if role in columns]
        return not cells.is_number(row[0]) and not any(
            cells.is_number(row[place]) for place in places if place < len(row)
        )

    def table(self) -> Table:
        roles = [role for role in self._layout.columns if role not in self._words]
        roles += self._words
        rows = np.frombuffer(self.values).reshape(-1, len(roles))
        words = {role: list(known) for role, known in self._words.items()}
        return Table(dict(zip(roles, rows.T, strict=True)), words)

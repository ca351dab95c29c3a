"""Works out how a text table is written: its encoding, delimiter, header and decimal mark."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from mr_sim_core.errors import InputError
from mr_sim_core.tables import cells
from mr_sim_core.tables.columns import TEXT, Column, find_columns, with_units
from mr_sim_core.tables.trajectory import Playback, check_count

COMMENTS = ("#", "%", "//")
_DELIMITERS = ("\t", ";", ",", "|", None)  # None is any run of spaces
_BARE_DELIMITERS = ("\t", ";", "|", None, ",")  # Without a header, a comma may mark decimals.
_HEAD = 1 << 17  # bytes that are looked at
_LARGEST = 4 << 30  # bytes
_MOST_TITLE_ROWS = 200
_BARE = {
    8: ("TUM", "time x y z qx qy qz qw"),
    12: ("KITTI", "r0 r1 r2 x r3 r4 r5 y r6 r7 r8 z"),
    17: ("EuRoC", "time x y z qw qx qy qz"),
}
_FORMATS = "a bag, GPX, KML, TUM, KITTI, EuRoC, or CSV with a header such as time,x,y"


@dataclass
class Layout:
    encoding: str
    delimiter: str | None
    skip: int  # lines before the data
    width: int  # cells in a row
    columns: dict[str, Column]
    format: str
    decimal: str = "."
    playback: Playback | None = None

    def is_comment(self, row: list[str]) -> bool:
        """An id in the first column may begin as a comment does."""
        named = "id" in self.columns and self.columns["id"].number == 0
        return _is_comment(row) and not (named and len(row) == self.width)


def split(lines: Iterable[str], delimiter: str | None) -> Iterator[list[str]]:
    if delimiter is None:
        return ([cell.strip('"') for cell in line.split()] for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _is_comment(row: list[str]) -> bool:
    return row[0].lstrip().startswith(COMMENTS) and not cells.is_missing(row[0])


def find_layout(file: Path, playback: Playback | None) -> Layout:
    if file.stat().st_size > _LARGEST:
        raise InputError(f"{file} is larger than the limit of {_LARGEST >> 30} GB for text.")
    with file.open("rb") as stream:
        head, count = stream.read(_HEAD), 0
        while block := stream.read(1 << 24):  # Counting is far quicker than reading.
            check_count(count := count + block.count(b"\n"), file)
    encoding = _encoding(head)
    text = head.decode(encoding, errors="replace")
    lines = re.split(r"\r\n|\r|\n", text)[: -1 if len(head) == _HEAD else None]
    if not text.strip():
        raise InputError(f"{file} is empty.")
    if "\0" in text.rstrip("\0") or "\0" in text[:16] or not lines:
        why = "it holds NUL bytes" if lines else "its first line is too long"
        raise InputError(f"{file} is not a trajectory: {why}. Give {_FORMATS}.")
    if playback and playback.columns:
        layout = _as_given(file, lines, encoding, playback.columns)
    else:
        played = playback is not None
        layout = _by_header(file, lines, encoding, played) or _by_width(
            file, lines, encoding, played
        )
    layout.playback = playback
    _skip_preamble(layout, lines)
    numeric = [column.number for role, column in layout.columns.items() if role not in TEXT]
    rows = [row for row in split(lines[layout.skip :], layout.delimiter) if row]
    sample = (row[n] for row in rows if not _is_comment(row) for n in numeric if n < len(row))
    try:
        layout.decimal = cells.decimal_mark(sample, layout.delimiter)
    except ValueError as error:
        raise InputError(f"{file}: {error}.") from None
    return layout


def _skip_preamble(layout: Layout, lines: list[str]) -> None:
    """Passes over blank lines and comments before the first row, and takes in a row of units."""
    for line in lines[layout.skip :]:
        row = _cells(line, layout.delimiter)
        if columns := with_units(layout.columns, row):
            layout.columns = columns
        elif _filled(row) and not layout.is_comment(row):
            return
        layout.skip += 1


def _encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8-sig"


def _cells(line: str, delimiter: str | None) -> list[str]:
    return next(split([line], delimiter), [])


def _is_data(row: list[str], least: int = 2) -> bool:
    return len(row) > 1 and not _is_comment(row) and sum(map(cells.is_number, row)) >= least


def _is_missplit(row: list[str]) -> bool:
    """Whether a number still holds another delimiter."""
    numbers = (cell.strip() for cell in row if cells.is_number(cell))
    return any(cell.endswith(",") or " " in cell for cell in numbers)


def _as_given(file: Path, lines: list[str], encoding: str, names: tuple[str, ...]) -> Layout:
    try:
        columns = find_columns(names, prefer_plain=True)
    except ValueError as error:
        raise InputError(f"{file}: {error}.") from None
    if columns is None:
        raise InputError(f"{file}: 'columns' must name x and y, or latitude and longitude.")
    for line in lines:
        for delimiter in _BARE_DELIMITERS:
            row = _cells(line, delimiter)
            if _is_data(row) and len(row) >= len(names) and not _is_missplit(row):
                start = _first_row(lines, delimiter, 2)
                return Layout(encoding, delimiter, start, len(row), columns, "CSV")
    raise InputError(f"{file} has no row of {len(names)} values, as 'columns' names.")


def _by_header(file: Path, lines: list[str], encoding: str, played: bool) -> Layout | None:
    for number, line in enumerate(lines[:_MOST_TITLE_ROWS], 1):
        commented = line.lstrip().startswith(COMMENTS)
        for delimiter in _DELIMITERS:
            names = line.lstrip("#%/ ") if commented else line
            if delimiter is None:
                names = re.sub(r"\s+(?=[\[(])", "", names)  # A unit stays with its name.
            header = _cells(names, delimiter)
            try:
                columns = find_columns(header, played)
            except ValueError as error:
                raise InputError(f"{file}, line {number}: {error}.") from None
            if columns is None:
                continue
            # A comment or a title may name the columns in another style, or only speak of them.
            loose = commented or delimiter is None
            for below in (delimiter, *_DELIMITERS) if loose else ():
                first = next(filter(_is_data, split(lines[number:], below)), [])
                if _filled(first) == _filled(header):
                    return Layout(encoding, below, number, len(header), columns, _name(columns))
            if not loose:
                return Layout(encoding, delimiter, number, len(header), columns, _name(columns))
    return None


def _filled(row: list[str]) -> int:
    """The number of cells, up to the last that holds something."""
    return max((number for number, cell in enumerate(row, 1) if cell.strip()), default=0)


def _name(columns: dict[str, Column]) -> str:
    if "unity_yaw" in columns or {"id", "kind"} <= columns.keys():
        return "room log"
    x = columns["x"].name.lower() if "x" in columns else ""
    return "EuRoC" if x.startswith("p_rs_r") else "TUM" if x == "tx" else "CSV"


def _by_width(file: Path, lines: list[str], encoding: str, played: bool) -> Layout:
    """Without a header, the number of columns tells the format."""
    bare, known = [], _BARE | ({3: ("CSV", "time x y")} if played else {})
    for skip, line in enumerate(lines[:_MOST_TITLE_ROWS]):
        for delimiter in _BARE_DELIMITERS:
            row = _cells(line, delimiter)
            row = row[: _filled(row)]
            if not _is_data(row) or not all(map(cells.is_number, row)) or _is_missplit(row):
                continue
            if len(row) in known:
                _refuse_doubts(file, lines, skip, row, delimiter)
                name, roles = known[len(row)]
                columns = {role: Column(n, role) for n, role in enumerate(roles.split())}
                start = _first_row(lines, delimiter, len(row))
                return Layout(encoding, delimiter, start, len(row), columns, name)
            bare.append((skip, len(row)))
            break
        if len(bare) > 3:
            break
    first = next(line for line in lines if line.strip()).strip()
    if bare and not any(line.strip() for line in lines[: bare[0][0]]):
        example = {2: "x,y or latitude,longitude", 3: "time,x,y or x,y,z"}
        raise InputError(
            f"{file} has {bare[0][1]} columns and no header, so they could mean several things. "
            f"Add a first line such as {example.get(bare[0][1], 'time,x,y,z or time,x,y,yaw')}."
        )
    raise InputError(
        f"{file} has no header that names x and y, or latitude and longitude. It begins "
        f"{first[:60]!r}. Give {_FORMATS}."
    )


def _first_row(lines: list[str], delimiter: str | None, width: int) -> int:
    """The first line that is mostly numbers. A damaged row must not pass for a title."""
    rows = (_cells(line, delimiter) for line in lines)
    return next(n for n, row in enumerate(rows) if _is_data(row, width // 2))


def _refuse_doubts(
    file: Path, lines: list[str], skip: int, row: list[str], delimiter: str | None
) -> None:
    above = _cells(lines[skip - 1], delimiter) if skip else []
    if delimiter and _filled(above) == len(row) and not (_is_comment(above) or _is_data(above)):
        if not any(name.lower().startswith("column") for name in above):
            raise InputError(
                f"{file}, line {skip}: the header names no x and y, or latitude and longitude. "
                "Rename its columns, as in time,x,y,z,qx,qy,qz,qw."
            )
    elif len(row) == 8 and delimiter == "," and row[0].isdigit() and len(row[0]) > 17:
        raise InputError(
            f"{file} has 8 columns, stamps in nanoseconds and no header. It may be EuRoC "
            "(time,x,y,z,qw,qx,qy,qz) or TUM (time,x,y,z,qx,qy,qz,qw). Add one as its first line."
        )

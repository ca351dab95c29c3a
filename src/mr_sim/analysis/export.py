"""Writes runs as TUM, CSV or KML."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import TextIO

import numpy as np

from mr_sim.analysis.placing import GeoOrigin
from mr_sim.analysis.runs import Run
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.geodesy import TangentPlane
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.tables.trajectory import Trajectory

EACH = "{run}"  # in a file's name: one file for each run
_BATCH = 1 << 15
_LAST_DATE = 253_402_300_800  # seconds: the year 10000
_KML_COLOURS = (
    "ffb27200",
    "ff005ed5",
    "ff739e00",
    "ffa779cc",
    "ff009fe6",
)  # alpha, blue, green, red

Writer = Callable[[TextIO], None]


def check_format(file: Path) -> None:
    if file.suffix.lower() not in (".tum", ".txt", ".csv", ".kml"):
        raise InputError(f"The export {file} must end in .tum, .txt, .csv or .kml.")


def plan_export(
    file: Path, runs: Sequence[Run], origin: GeoOrigin | None
) -> list[tuple[Path, Writer]]:
    """The files to write, and what fills each."""
    if EACH in str(file):
        names = (re.sub(r"[^\w.-]+", "_", run.name).strip("._") or "run" for run in runs)
        files = (Path(str(file).replace(EACH, name)) for name in names)
        return [plan_export(one, [run], origin)[0] for one, run in zip(files, runs, strict=True)]
    if file.suffix.lower() == ".csv":
        return [(file, partial(_csv, runs))]
    if file.suffix.lower() == ".kml":
        if origin is None:
            raise InputError(
                f"{file} needs a place on Earth. Give --origin LATITUDE,LONGITUDE, or a --scene "
                "with world.geo."
            )
        return [(file, partial(_kml, runs, origin))]
    if len(runs) > 1:
        example = file.with_name(f"{file.stem}_{EACH}{file.suffix}")
        raise InputError(f"A TUM file holds one run. Write one for each with --export '{example}'.")
    return [(file, partial(_tum, runs[0].path))]


def _batches(path: Trajectory) -> Iterator[Trajectory]:
    return (path.take(slice(start, start + _BATCH)) for start in range(0, len(path), _BATCH))


def _lines(layout: str, *columns: Floats) -> str:
    table = np.column_stack(columns)
    return layout * len(table) % tuple(table.ravel().tolist())


def _tum(path: Trajectory, stream: TextIO) -> None:
    """The format has no gaps: row numbers stand in for times, and no turn for orientations."""
    stream.write("# timestamp tx ty tz qx qy qz qw\n")
    for number, part in enumerate(_batches(path)):
        times = part.times
        if times is None:
            times = np.arange(len(part), dtype=np.float64) + number * _BATCH
        unturned = np.tile([0.0, 0.0, 0.0, 1.0], (len(part), 1))
        turns = unturned if part.quaternions is None else part.quaternions
        stream.write(_lines("%r" + " %.9f" * 7 + "\n", times, part.xyz, turns))


def _csv(runs: Sequence[Run], stream: TextIO) -> None:
    """A column is written if every run has it."""
    timed = all(run.path.times is not None for run in runs)
    turned = all(run.path.quaternions is not None for run in runs)
    axes = "xyz" if all(run.path.has_height for run in runs) else "xy"
    names = [*axes, *(("qx", "qy", "qz", "qw") if turned else ())]
    stream.write("id," * (len(runs) > 1) + "time," * timed + ",".join(names) + "\n")
    for run in runs:
        first = f"{_cell(run.name)},".replace("%", "%%") * (len(runs) > 1)
        layout = first + "%r," * timed + ",".join(["%.9f"] * len(names)) + "\n"
        for part in _batches(run.path):
            wanted = (
                (timed, part.times),
                (True, part.xyz[:, : len(axes)]),
                (turned, part.quaternions),
            )
            stream.write(_lines(layout, *(c for given, c in wanted if given and c is not None)))


def _cell(text: str) -> str:
    """Quoted as needed, and never a spreadsheet's formula, or a comment."""
    cell = io.StringIO()
    guard = "'" if text.lstrip().startswith(tuple("=+-@#%")) else ""
    csv.writer(cell).writerow([guard + text])
    return cell.getvalue().removesuffix("\r\n")


def _kml(runs: Sequence[Run], origin: GeoOrigin, stream: TextIO) -> None:
    stream.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2" '
        'xmlns:gx="http://www.google.com/kml/ext/2.2">\n<Document>\n'
    )
    for number, run in enumerate(runs):
        name = escape("".join(filter(str.isprintable, run.name)))
        colour = _KML_COLOURS[number % len(_KML_COLOURS)]
        stream.write(
            f"<Placemark>\n<name>{name}</name>\n"
            f"<Style><LineStyle><color>{colour}</color><width>3</width></LineStyle></Style>\n"
        )
        stream.writelines(_geometry(run.path, origin))
        stream.write("</Placemark>\n")
    stream.write("</Document>\n</kml>\n")


def _geometry(path: Trajectory, origin: GeoOrigin) -> Iterator[str]:
    """A track where there are times, and else a line. Viewers lay either on the ground."""
    times = path.times
    if times is not None and times[0] >= 0 and times[-1] < _LAST_DATE:
        yield "<gx:Track>\n"
        for start in range(0, len(times), _BATCH):
            dates = (times[start : start + _BATCH] * 1e6).round().astype("datetime64[us]")
            yield "".join(f"<when>{date}Z</when>\n" for date in np.datetime_as_string(dates))
        layout, end = "<gx:coord>%.10f %.10f %.5f</gx:coord>\n", "</gx:Track>\n"
    else:
        yield "<LineString>\n<tessellate>1</tessellate>\n<coordinates>\n"
        layout, end = "%.10f,%.10f,%.5f\n", "</coordinates>\n</LineString>\n"
    plane = TangentPlane(*origin)
    for part in _batches(path):
        yield _lines(layout, plane.geodetic_rows(part.xyz) * (1, 1, path.has_height))
    yield end

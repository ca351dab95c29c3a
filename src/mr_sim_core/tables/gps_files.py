"""Tracks from GPX, KML and KMZ files."""

import math
import re
import zipfile
import zlib
from array import array
from pathlib import Path
from typing import IO
from xml.parsers import expat

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.tables.cells import moment
from mr_sim_core.tables.trajectory import Playback, Trajectories, Trajectory

_LARGEST_KML = 2 << 30  # bytes, once it is unpacked
_GPX_POINTS = ("trkpt", "rtept", "wpt")
_LINES = ("trk", "rte", "Placemark")


def read_gps(file: Path, playback: Playback | None) -> Trajectories:
    reader = _Reader(file, playback is not None)
    if not zipfile.is_zipfile(file):
        with file.open("rb") as stream:
            return reader.read(stream)
    try:
        with zipfile.ZipFile(file) as archive:
            inside = [item for item in archive.infolist() if item.filename.lower().endswith(".kml")]
            if not inside:
                raise InputError(f"{file} is a workbook or an archive. Save the sheet as CSV.")
            if inside[0].file_size > _LARGEST_KML:
                raise InputError(f"{file} unpacks to more than the limit of 2 GB.")
            with archive.open(inside[0]) as packed:
                return reader.read(packed)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{file} cannot be unpacked: {error}.") from None


class _Line:
    def __init__(self) -> None:
        self.name = ""
        self.fixes = array("d")  # longitude, latitude, altitude
        self.times = array("d")

    def __len__(self) -> int:
        return len(self.fixes) // 3

    def add(self, numbers: list[str]) -> None:
        if len(numbers) not in (2, 3):
            raise ValueError(f"'{','.join(numbers)[:60]}' is not longitude,latitude,altitude")
        self.fixes.extend([*map(float, numbers), math.nan][:3])

    def trajectory(self, notes: list[str], file: Path, level: bool) -> Trajectory:
        fixes = np.array(self.fixes).reshape(-1, 3)
        known = np.flatnonzero(np.isfinite(fixes[:, 2]))
        has_height = bool(fixes[known, 2].any()) and not level  # Zeros mean "on the ground".
        fixes[:, 2] = np.interp(np.arange(len(self)), known, fixes[known, 2]) if has_height else 0
        timed = len(self.times) == len(self)
        if self.times and not timed:
            notes.append(f"Left out the times in {file}: only some of its points have one.")
        return Trajectory(fixes, np.array(self.times) if timed else None, None, has_height, True)


class _Reader:
    """Streams the XML, so that a long track takes little memory."""

    def __init__(self, file: Path, played: bool) -> None:
        self._file, self._played, self._format = file, played, ""
        self._tracks: list[_Line] = []  # those of a GPX file, however short
        self._open: list[str] = []
        self._text: list[str] = []
        self._lines: list[_Line] = []
        self._points = _Line()  # waypoints, and placemarks of one point
        self._line = self._points

    def read(self, stream: IO[bytes]) -> Trajectories:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        parser.EntityDeclHandler = _refuse_entities
        try:
            parser.Parse(stream.read(512).lstrip(b" \t\r\n"))
            parser.ParseFile(stream)
        except (expat.ExpatError, ValueError, LookupError) as error:
            why = str(error).partition(": line ")[0]
            raise InputError(f"{self._file}, line {parser.CurrentLineNumber}: {why}.") from None
        lines = self._lines or ([self._points] if len(self._points) else [])
        if not lines:
            raise InputError(f"{self._file} holds no track, route, line or point.")
        numbered = self._played and any(self._tracks)
        found, names = Trajectories(self._format, {}, []), [line.name for line in lines]
        for number, line in enumerate(self._tracks if numbered else lines, 1):
            named = len(lines) == 1 or (line.name and names.count(line.name) == 1)
            name = line.name if named else f"{line.name} {number}".strip()
            if len(line):
                path = line.trajectory(found.notes, self._file, level=self._played)
                found.paths[str(number) if self._played else name] = path
        return found

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if not self._open:
            if tag not in ("gpx", "kml"):
                raise ValueError(f"it is XML with the root <{tag[:40]}>, not GPX or KML")
            self._format = tag.upper()
        self._open.append(tag)
        self._text.clear()
        if tag in _LINES:
            self._line = _Line()
            self._tracks += [self._line] * (tag == "trk")
        elif tag in _GPX_POINTS:
            if not {"lat", "lon"} <= attributes.keys():
                raise ValueError(f"a <{tag}> lacks its lat or lon")
            self._line.add([attributes["lon"], attributes["lat"]])

    def _end(self, _: str) -> None:
        tag, line, text = self._open.pop(), self._line, "".join(self._text).strip()
        parent = self._open[-1] if self._open else ""
        self._text.clear()
        if tag in _LINES:
            self._close(line)
        elif not text:
            return
        elif tag == "name" and parent in _LINES:
            line.name = text
        elif tag == "ele" and parent in _GPX_POINTS:
            line.fixes[-1] = float(text)
        elif tag in ("time", "when") and parent in (*_GPX_POINTS, "Track", "TimeStamp"):
            if ":" in text:
                line.times.append(_time(text))
        elif tag == "coord":
            line.add(text.split())
        elif tag == "coordinates" and parent in ("LineString", "Point"):
            for fix in re.sub(r"\s*,\s*", ",", text).split():
                line.add(fix.split(","))

    def _close(self, line: _Line) -> None:
        if len(line) > 1:
            self._lines.append(line)
        elif len(line):
            self._points.fixes.extend(line.fixes)
            self._points.times.extend(line.times)
        self._line = self._points


def _time(text: str) -> float:
    try:
        return moment(text)
    except ValueError as error:
        raise ValueError(f"'{text[:40]}' {error}") from None


def _refuse_entities(*_: object) -> None:
    raise ValueError("it declares XML entities, which GPX and KML do not use")

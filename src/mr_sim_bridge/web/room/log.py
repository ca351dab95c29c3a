"""A room's record: CSV that is complete on disk after every sample, and the paper's layout."""

import contextlib
import csv
import itertools
import logging
import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

from mr_sim_bridge.web.room.avatar import heading
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.outputs import check_outputs, replacing

log = logging.getLogger("mr_sim")
HEADER = ("time", "id", "kind", "x", "y", "z", "heading", "look_heading")
VISITS_HEADER = ("time", "id", "role", "name", "event")
UNITY_HEADER = "Time;ID;posX;posZ;rotY;robotCamY"
_EPOCH = time.time() - time.monotonic()


def stamp_now() -> float:
    """Unix time, on one clock for all rooms, that never steps while the server runs."""
    return _EPOCH + time.monotonic()


class LogRow(NamedTuple):
    id: str
    kind: str
    pose: Pose
    look: float | None  # radians left of the heading


class RoomLog:
    """Its files are made at the first row, under a name that no file has."""

    def __init__(self, folder: Path, name: str) -> None:
        self.file: Path | None = None
        self.broken = False
        self._folder, self._name = folder, name
        self._streams: list[TextIO] = []

    def write(self, stamp: float, samples: Sequence[LogRow]) -> None:
        rows = []
        for who, kind, pose, look in samples:
            yaw = heading(pose)
            gaze = "" if look is None else f"{math.remainder(yaw + look, math.tau):.4f}"
            rows.append([f"{stamp:.3f}", who, kind, *(f"{n:.4f}" for n in (*pose.xyz, yaw)), gaze])
        self._append(0, rows)

    def note(self, who: str, role: str, name: str, event: str) -> None:
        """Names go into a file of their own, so that the log can be shared without them."""
        inert = f"'{name}" if name.startswith(("=", "+", "-", "@")) else name  # for spreadsheets
        self._append(1, [[f"{stamp_now():.3f}", who, role, inert, event]])

    def close(self) -> None:
        while self._streams:
            with contextlib.suppress(OSError):
                self._streams.pop().close()

    def _append(self, number: int, rows: list[list[str]]) -> None:
        if not rows:
            return
        try:
            if not self._streams:
                self._open()
            csv.writer(self._streams[number], lineterminator="\n").writerows(rows)
            self._streams[number].flush()
            self.broken = False
        except OSError as error:
            if not self.broken:
                log.error("The room %s cannot write its log: %s.", self._name, error)
            self.broken = True

    def _open(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        stem = f"{self._name}-{time.strftime('%Y%m%d-%H%M%S')}"
        stems = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
        stem = next(stem for stem in stems if not any(self._folder.glob(f"{stem}.*")))
        files = self._folder / f"{stem}.csv", self._folder / f"{stem}.visits.csv"
        self._streams = [file.open("x", encoding="utf-8", newline="") for file in files]
        self.file = files[0]
        for stream, header in zip(self._streams, (HEADER, VISITS_HEADER), strict=True):
            print(",".join(header), file=stream, flush=True)
        log.info("The room %s records to %s", self._name, self.file)


def export(source: Path, target: Path, *, force: bool = False) -> dict[str, str]:
    """Writes a log in Unity's axes and degrees. Returns the id that each of the log's has there."""
    check_outputs([target], [source], force=force)
    players: dict[str, str] = {}
    try:
        with (
            source.open(encoding="utf-8-sig", newline="") as given,
            replacing(target, make_folder=False) as made,
        ):
            made.writelines(f"{line}\n" for line in _unity_lines(source, given, players))
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}.") from None
    except (UnicodeError, csv.Error):
        raise InputError(f"{source} is not a room's log: it is not CSV text.") from None
    return players


def _unity_lines(source: Path, stream: TextIO, players: dict[str, str]) -> Iterator[str]:
    if tuple(next(csv.reader([stream.readline(1000)]), ())) != HEADER:
        raise InputError(f"{source} is not a room's log, which begins {','.join(HEADER)}.")
    yield UNITY_HEADER
    for number, line in enumerate(stream, 2):
        if not line.strip():
            continue
        try:
            stamp, who, kind, x, y, _, yaw, look = next(csv.reader([line]))
            word = {"person": "human", "robot": "robot"}[kind]
            cells = [f"{_number(stamp):.3f}", "", f"{0 - _number(y):.4f}", f"{_number(x):.4f}"]
            cells += [_degrees(yaw), _degrees(look) if look else "-"]
        except (ValueError, KeyError):
            if line.endswith(("\n", "\r")):
                raise InputError(f"{source}, line {number}: it is not a row of a log.") from None
            log.warning("%s was cut short, and its last line is left out.", source)
            return
        cells[1] = players.setdefault(who, f"player_{len(players) + 1}_{word}")
        yield ";".join(cells)


def _number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def _degrees(radians: str) -> str:
    """Unity's y is up and its turns are clockwise, from 0 up to 360."""
    return f"{round(-math.degrees(_number(radians)), 2) % 360:.2f}"

"""Paths from text tables: TUM, KITTI, EuRoC, the room's logs and plain CSV."""

import math
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.geometry import rotations
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.tables.layout import Layout, find_layout
from mr_sim_core.tables.rows import Table, read_table
from mr_sim_core.tables.trajectory import Playback, Trajectories, Trajectory

MOST_TRACKS = 10_000
_PEOPLE = ("person", "human", "pedestrian")
_PHOTON_WRAP = 2**32 / 1000  # seconds, after which the clock of a Unity room starts again
_ABSURD = 1e30
_DAY = 86_400.0


def read_csv(file: Path, playback: Playback | None) -> Trajectories:
    notes: list[str] = []
    layout = find_layout(file, playback)
    table = read_table(file, layout, notes)
    raw, values = playback is not None and playback.raw_times, {}
    for role, column in layout.columns.items():
        numbers = table.values[role]
        numbers[np.abs(numbers) > _ABSURD] = np.nan
        if column.factor(role) != 1 and not (raw and role == "time"):
            numbers *= column.factor(role)
        if np.isnan(numbers).all():
            notes.append(f"Left out the column '{column.name}' of {file}, which holds no number.")
        else:
            values[role] = numbers
    times = values["time"] if raw and "time" in values else _times(values, layout)
    if "unity_yaw" in layout.columns and {"x", "z"} <= values.keys():
        path = _from_unity(values, times)
    elif {"x", "y"} <= values.keys():
        path = Trajectory(_stack(values, "x", "y", "z"), times, has_height="z" in values)
        path = _turned(path, file, values, layout, notes)
    elif {"latitude", "longitude"} <= values.keys():
        up = "z" if playback else "altitude"
        fixes = _stack(values, "longitude", "latitude", up)
        path = Trajectory(fixes, times, has_height=up in values, geodetic=True)
        path = _turned(path, file, values, layout, notes) if playback else path
    else:
        raise InputError(f"{file} has no row with a whole position.")
    if "id" not in table.words or (
        _numbers_rows(table) and not (playback and layout.columns["id"].plain)
    ):
        return Trajectories(layout.format, {"": path}, notes)
    return _by_id(file, layout, table, path, notes)


def _stack(values: dict[str, Floats], *roles: str) -> Floats:
    zeros = np.zeros(len(next(iter(values.values()))))
    return np.column_stack([values.get(role, zeros) for role in roles])


def _times(values: dict[str, Floats], layout: Layout) -> Floats | None:
    if "time" not in values:
        return (
            values["sec"] + values["nanosec"] * 1e-9 if {"sec", "nanosec"} <= set(values) else None
        )
    times = values["time"].copy()
    if not layout.columns["time"].unit:
        # Seconds since 1970 stay under 1e11 for three thousand years, so more is a finer unit.
        typical = np.nanmedian(times[:: max(len(times) // 100, 1)])
        times /= 1e9 if typical > 1e17 else 1e6 if typical > 1e14 else 1e3 if typical > 1e11 else 1
    for period in (_DAY, _PHOTON_WRAP):
        wraps = np.diff(times, prepend=times[0]) < -0.9 * period
        if wraps.any() and np.nanmax(times) <= period:
            return times + period * np.cumsum(wraps)
    return times


def _from_unity(values: dict[str, Floats], times: Floats | None) -> Trajectory:
    """Unity's axes are right, up and forward, and it turns clockwise, in degrees."""
    xyz = _stack(values, "z", "x", "y") * (1.0, -1.0, 1.0)
    quaternions = None
    if "unity_yaw" in values:
        quaternions = rotations.from_rpy(
            np.outer(np.radians(values["unity_yaw"]), (0.0, 0.0, -1.0))
        )
    return Trajectory(xyz, times, quaternions, "y" in values, yaw_only=True)


def _turned(
    path: Trajectory, file: Path, values: dict[str, Floats], layout: Layout, notes: list[str]
) -> Trajectory:
    """With the orientations that the table gives."""
    if layout.format == "KITTI":
        matrices = _stack(values, *(f"r{n}" for n in range(9))).reshape(-1, 3, 3)
        error = np.abs(matrices @ matrices.transpose(0, 2, 1) - np.eye(3)).max()
        if not error < 0.01 or (np.linalg.det(matrices) < 0).any():
            raise InputError(
                f"{file} has 12 columns like a KITTI file, but they hold no rotation matrices. "
                "Add a header that names them, such as time,x,y,z."
            )
        return replace(path, quaternions=rotations.from_matrices(matrices))
    if "qw" in values and (not layout.playback or layout.columns.keys() >= {"qx", "qy", "qz"}):
        return replace(path, quaternions=_stack(values, "qx", "qy", "qz", "qw"))
    if "yaw" not in values:
        return path
    yaw = layout.columns["yaw"]
    plain = layout.playback is not None and yaw.plain
    if path.geodetic and not yaw.name.lower().startswith(("yaw", "theta")):
        notes.append(f"Left out '{yaw.name}' of {file}, as it may be a compass bearing, not a yaw.")
        return path
    if not yaw.unit and layout.format == "CSV" and np.nanmax(abs(values["yaw"])) > math.tau + 0.01:
        notes.append(
            f"'{yaw.name}' of {file} passes 2 pi, so it may be in degrees or in radians. It is "
            f"{'read as radians' if plain else 'left out'}. "
            f"Name it '{yaw.name} (deg)' or '{yaw.name} (rad)'."
        )
        if not plain:
            return path
    turns = rotations.from_rpy(_stack(values, "roll", "pitch", "yaw"))
    return replace(path, quaternions=turns, yaw_only=not values.keys() & {"roll", "pitch"})


def _numbers_rows(table: Table) -> bool:
    """Whether the ids only count the rows."""
    return "kind" not in table.words and 1 < len(table.words["id"]) == len(table.values["id"])


def _by_id(
    file: Path, layout: Layout, table: Table, path: Trajectory, notes: list[str]
) -> Trajectories:
    names, ids = table.words["id"], table.values["id"]
    if len(names) > MOST_TRACKS:
        raise InputError(f"{file} has more ids than the limit of {MOST_TRACKS:,}.")
    spellings: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (first := spellings.setdefault(plain, name)) != name:
            notes.append(f"The ids {first!r} and {name!r} in {file} are taken as two.")
    order = np.argsort(ids, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(ids[order])) + 1)
    paths, people = {}, []
    for name, rows in zip(names, groups, strict=True):
        if not name and len(names) > 1:
            notes.append(f"Left out {len(rows):,} rows of {file} that have no id.")
            continue
        paths[name] = path.take(rows)
        kind = name.rpartition("_")[2]
        if "kind" in table.words:
            kind = table.words["kind"][int(table.values["kind"][rows[0]])]
        if kind.lower() in _PEOPLE:
            people.append(name)
    return Trajectories(layout.format, paths, notes, tuple(people))

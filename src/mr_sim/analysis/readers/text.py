"""Paths from text tables: TUM, KITTI, EuRoC, the room's logs and plain CSV."""

import math
import unicodedata
from pathlib import Path

import numpy as np

from mr_sim.analysis import rotations
from mr_sim.analysis.readers.layout import Layout, find_layout
from mr_sim.analysis.readers.table import Table, read_table
from mr_sim.analysis.readers.tracks import Tracks
from mr_sim.analysis.trajectory import Floats, Trajectory
from mr_sim_core.errors import InputError

MOST_TRACKS = 10_000
_PEOPLE = ("person", "human", "pedestrian")
_PHOTON_WRAP = 2**32 / 1000  # seconds, after which the clock of a Unity room starts again
_ABSURD = 1e30
_DAY = 86_400.0
_QUATERNION = ("qx", "qy", "qz", "qw")


def read_text(file: Path) -> Tracks:
    notes: list[str] = []
    layout = find_layout(file)
    table = read_table(file, layout, notes)
    for role, column in layout.columns.items():
        table.values[role][np.abs(table.values[role]) > _ABSURD] = np.nan
        if column.factor(role) != 1:
            table.values[role] *= column.factor(role)
    values = {role: column for role, column in table.values.items() if not np.isnan(column).all()}
    times = _times(values, layout)
    if "unity_yaw" in layout.columns and {"x", "z"} <= values.keys():
        path = _from_unity(values, times)
    elif {"x", "y"} <= values.keys():
        xyz = _stack(values, "x", "y", "z")
        path = Trajectory(xyz, times, _orientations(file, values, layout, notes), "z" in values)
    elif {"latitude", "longitude"} <= values.keys():
        fixes = _stack(values, "longitude", "latitude", "altitude")
        path = Trajectory(fixes, times, has_height="altitude" in values, geodetic=True)
    else:
        raise InputError(f"{file} has no row with a whole position.")
    if "id" not in table.words or _numbers_rows(table):
        return Tracks(file, layout.format, {"": path}, notes=notes)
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
        level = np.zeros(len(xyz))
        quaternions = rotations.from_rpy(level, level, -np.radians(values["unity_yaw"]))
    return Trajectory(xyz, times, quaternions, "y" in values)


def _orientations(
    file: Path, values: dict[str, Floats], layout: Layout, notes: list[str]
) -> Floats | None:
    if layout.format == "KITTI":
        matrices = _stack(values, *(f"r{n}" for n in range(9))).reshape(-1, 3, 3)
        error = np.abs(matrices @ matrices.transpose(0, 2, 1) - np.eye(3)).max()
        if not error < 0.01 or (np.linalg.det(matrices) < 0).any():
            raise InputError(
                f"{file} has 12 columns like a KITTI file, but they hold no rotation matrices. "
                "Add a header that names them, such as time,x,y,z."
            )
        return rotations.from_matrices(matrices)
    if "qw" in values:
        return _stack(values, *_QUATERNION)
    if "yaw" not in values:
        return None
    yaw = layout.columns["yaw"]
    if (
        not yaw.unit
        and layout.format == "CSV"
        and np.nanmax(np.abs(values["yaw"])) > math.tau + 0.01
    ):
        notes.append(
            f"Left out '{yaw.name}' of {file}: it passes 2 pi, so it may be in degrees or in "
            f"radians. Name it '{yaw.name} (deg)' or '{yaw.name} (rad)'."
        )
        return None
    return rotations.from_rpy(*_stack(values, "roll", "pitch", "yaw").T)


def _numbers_rows(table: Table) -> bool:
    """Whether the ids only count the rows."""
    return "kind" not in table.words and 1 < len(table.words["id"]) == len(table.values["id"])


def _by_id(file: Path, layout: Layout, table: Table, path: Trajectory, notes: list[str]) -> Tracks:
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
    return Tracks(file, layout.format, paths, people, notes)

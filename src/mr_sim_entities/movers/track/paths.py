"""A file's tracks, each as poses at any time."""

from bisect import bisect_right
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from mr_sim_core.api import AT_REST, Floats, Geo, InputError, Pose, Velocity
from mr_sim_core.api.geodesy import NEEDS_ORIGIN, TangentPlane
from mr_sim_core.api.tables import Playback, Trajectory, label, norms, read_trajectories, tidied

_STANDING = 0.1  # m/s; slower than this, a change of place says nothing of the heading
_FARTHEST = 2e7  # metres
_LATEST = 1e19  # in the file's own unit, which may be nanoseconds

Tracks = dict[str, tuple[Floats, Trajectory]]
"""By id, in the order in which they begin: times from the file's first, and poses."""


def read_tracks(file: Path, playback: Playback) -> tuple[Tracks, list[str]]:
    """The tracks, and notes on what was left out."""
    try:
        about = file.stat()
        return _read(file, (about.st_mtime_ns, about.st_size), playback)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None


@lru_cache(maxsize=16)
def _read(file: Path, _version: object, playback: Playback) -> tuple[Tracks, list[str]]:
    found, tracks = read_trajectories(file, playback), []
    for name, path in found.paths.items():
        if path.quaternions is not None:
            lengths = norms(path.quaternions)[:, None]
            path = replace(path, quaternions=path.quaternions / np.where(lengths, lengths, np.nan))
        path = tidied(path, label(file, name), found.notes, _LATEST)
        if path.times is None:
            raise InputError(f"{label(file, name)} needs a time for each pose, such as a column t.")
        if np.abs(path.xyz).max() > _FARTHEST:
            raise InputError(f"{label(file, name)} has a position beyond {_FARTHEST:,.0f} m.")
        times, rows = np.unique(path.times, return_index=True)
        tracks.append((name, times, path.take(rows)))
    tracks.sort(key=lambda track: track[1][0])
    return {name: (times - tracks[0][1][0], path) for name, times, path in tracks}, found.notes


class Played:
    """``times`` are seconds. What the track lacks, of z and orientation, comes from ``rest``."""

    def __init__(
        self, times: Floats, path: Trajectory, rest: Pose, turn: bool, geo: Geo | None
    ) -> None:
        xy = _local(path, geo) if path.geodetic else path.xyz[:, :2]
        z = path.xyz[:, 2] if path.has_height else np.full(len(path), rest.z)
        turns = path.quaternions
        self._tilt = Pose.from_rpy(rpy=(*rest.rpy[:2], 0))
        if not turn:
            turns, self._tilt = np.tile(rest[3:], (len(path), 1)), Pose()
        elif turns is None:
            half = _headings(xy[:, 0], xy[:, 1], times, rest.rpy[2]) / 2
            turns = np.column_stack([0 * half, 0 * half, np.sin(half), np.cos(half)])
        elif not path.yaw_only:
            self._tilt = Pose()
        self.times: list[float] = times.tolist()
        self._poses = np.column_stack([xy, z, turns])

    def at(self, time: float) -> tuple[Pose, Velocity]:
        """It stands at its first pose before its time, and at its last one after."""
        after = bisect_right(self.times, time)
        if after in (0, len(self.times)):
            return self._pose(max(after - 1, 0)), AT_REST
        start, end = self._pose(after - 1), self._pose(after)
        seconds = self.times[after] - self.times[after - 1]
        pose = start.towards(end, (time - self.times[after - 1]) / seconds)
        return pose, Velocity.between(start, end, seconds)

    def _pose(self, row: int) -> Pose:
        return Pose(*self._poses[row].tolist()) @ self._tilt


def _local(path: Trajectory, geo: Geo | None) -> Floats:
    if geo is None:
        raise InputError(f"a track of latitudes and longitudes {NEEDS_ORIGIN}")
    plane = TangentPlane(geo.latitude, geo.longitude, geo.altitude)
    return replace(path, has_height=False).localised(plane).xyz[:, :2]


def _headings(x: Floats, y: Floats, times: Floats, standing: float) -> Floats:
    """The way that it goes at each point. While it stands, it keeps its heading."""
    if len(times) < 2:
        return np.array([standing])
    vx, vy = np.gradient(x) / np.gradient(times), np.gradient(y) / np.gradient(times)
    going = np.hypot(vx, vy) > _STANDING
    if not going.any():
        return np.full(len(times), standing)
    latest = np.maximum.accumulate(np.where(going, np.arange(len(times)), going.argmax()))
    return np.arctan2(vy, vx)[latest]

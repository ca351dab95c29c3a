"""A path through space, and the paths of one file."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.geodesy import TangentPlane
from mr_sim_core.geometry.pose import Floats

Rows = NDArray[np.intp]

MOST_POSES = 20_000_000
_HOLE = 2.0  # seconds without a pose, or five periods if that is more
_FARTHEST = 1e12  # metres or seconds: beyond this, a value is damage


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Poses in order of time.

    While ``geodetic``, the columns of ``xyz`` are longitude and latitude in degrees, and altitude.
    """

    xyz: Floats  # (N, 3), metres
    times: Floats | None = None  # (N,), seconds
    quaternions: Floats | None = None  # (N, 4), x y z w
    has_height: bool = True
    geodetic: bool = False
    yaw_only: bool = False  # whether the file gave no roll or pitch

    def __len__(self) -> int:
        return len(self.xyz)

    def take(self, rows: Rows | slice) -> "Trajectory":
        return replace(
            self,
            xyz=self.xyz[rows],
            times=None if self.times is None else self.times[rows],
            quaternions=None if self.quaternions is None else self.quaternions[rows],
        )

    def flattened(self) -> "Trajectory":
        return replace(self, xyz=self.xyz * (1.0, 1.0, 0.0))

    def localised(self, plane: TangentPlane) -> "Trajectory":
        """In metres. A geodetic track without altitudes is put at the plane's."""
        if not self.geodetic:
            return self
        fixes = (
            self.xyz if self.has_height else np.add(self.flattened().xyz, (0, 0, plane.altitude))
        )
        return replace(self, xyz=plane.local_rows(fixes), geodetic=False)

    @cached_property
    def holes(self) -> Rows:
        """The rows after which the poses stop for a while, so that the way on is unknown."""
        gaps = np.diff(self.times) if self.times is not None else np.zeros(0)
        # Not the median, since a GPS logger takes its fixes less often on a straight way.
        period = np.quantile(gaps[gaps > 0], 0.9, method="lower") if gaps.any() else 0.0
        return np.flatnonzero(gaps > max(_HOLE, 5 * period))

    def pieces(self) -> list["Trajectory"]:
        """The stretches between its holes."""
        edges = [0, *(self.holes + 1).tolist(), len(self)]
        return [self.take(slice(*ends)) for ends in pairwise(edges)] if len(edges) > 2 else [self]

    def known(self, at: Floats) -> NDArray[np.bool_]:
        """For each time, whether it lies outside the holes."""
        if self.times is None or not len(self.holes):
            return np.ones(len(at), bool)
        row = np.searchsorted(self.times, at, "right") - 1
        return ~np.isin(row, self.holes) | (self.times[row] == at)

    @cached_property
    def coarse(self) -> bool:
        """Whether it moves while its stamps stand, as when they are cut to whole seconds."""
        if self.times is None:
            return False
        rows = np.flatnonzero(np.diff(self.times) == 0)
        return len(rows) > len(self) / 5 and bool((self.xyz[rows] != self.xyz[rows + 1]).any())


class Trajectories(NamedTuple):
    """A file without names for its paths has one, named ''. ``notes`` say what was left out."""

    format: str
    paths: dict[str, Trajectory]
    notes: list[str]
    people: tuple[str, ...] = ()


class Playback(NamedTuple):
    """Says that a file is to be played, which settles some of what it may leave open.

    Three bare columns are t, x and y. A yaw is in radians however large it grows. Altitudes are
    left out, and the tracks of a GPX file go by their numbers.
    """

    columns: tuple[str, ...] | None = None  # in place of a header
    raw_times: bool = False  # whether the caller scales the time column itself


def label(file: Path, track: str) -> str:
    return f"{file}:{track}" if track else str(file)


def interpolate(at: Floats, knots: Floats, values: Floats) -> Floats:
    """Rows of ``values``, linear between ascending ``knots`` and held beyond them."""
    return np.column_stack([np.interp(at, knots, column) for column in values.T])


def norms(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def travelled(xyz: Floats) -> Floats:
    """The distance along a path to each of its points."""
    return np.concatenate([[0.0], np.cumsum(norms(np.diff(xyz, axis=0)))])


def spaced(count: int, most: int) -> Rows:
    """At most ``most`` evenly spread rows of ``count``, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def check_count(count: int, file: Path) -> None:
    if count > MOST_POSES:
        raise InputError(f"{file} has more poses than the limit of {MOST_POSES:,}.")


def tidied(path: Trajectory, what: str, notes: list[str], latest: float = _FARTHEST) -> Trajectory:
    """Without the poses that lack a position or a time, in order, and with unit quaternions."""
    usable = (np.abs(path.xyz) < _FARTHEST).all(axis=1)
    if path.times is not None:
        usable &= np.abs(path.times) < latest
    if not usable.any():
        raise InputError(f"{what} has no pose with a valid position and time.")
    if not usable.all():
        notes.append(
            f"Left out {len(path) - usable.sum():,} of the {len(path):,} poses of {what}, "
            "which have no valid position or time."
        )
        path = path.take(np.flatnonzero(usable))
    if path.times is not None and (np.diff(path.times) < 0).any():
        notes.append(f"The poses of {what} were not in order of time, and have been sorted.")
        path = path.take(np.argsort(path.times, kind="stable"))
    if path.times is not None and (twice := np.sum(np.diff(path.times) == 0)) > len(path) / 5:
        notes.append(
            f"{twice:,} poses of {what} have the stamp of the one before. If it holds several "
            "paths, give it a column 'id'. If its stamps were rounded, save them with more digits."
        )
    if path.geodetic and (np.abs(path.xyz[:, :2]) > (360, 90)).any():
        raise InputError(
            f"{what} has a latitude beyond 90 or a longitude beyond 360. Give decimal degrees, "
            "and see that the two are not swapped."
        )
    if path.quaternions is None:
        return path
    lengths = norms(path.quaternions)
    if not (np.abs(lengths - 1) < 0.1).all():
        if lengths.any():
            notes.append(f"Left out the orientations of {what}: not all are unit quaternions.")
        return replace(path, quaternions=None)
    return replace(path, quaternions=path.quaternions / lengths[:, None])

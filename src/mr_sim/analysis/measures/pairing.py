"""Pairs up the points of runs, and gives the deviations and mean paths that follow from that."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import Floats
from mr_sim_core.tables.trajectory import Trajectory, interpolate, norms, travelled

Pairing = Literal["time", "path"]
POINTS = 1000
_CALENDAR = 1e8  # seconds: later stamps are dates, earlier ones count from a start of their own


def common_span(paths: Sequence[Trajectory]) -> tuple[float, float] | None:
    """The stretch of time that every path covers, if there is one."""
    clocks = [path.times for path in paths if path.times is not None]
    if len(clocks) < len(paths):
        return None
    first, last = max(times[0] for times in clocks), min(times[-1] for times in clocks)
    return (first, last) if first < last else None


def natural_pairing(paths: Sequence[Trajectory]) -> Pairing:
    """Recordings of one motion go by time, and separate trials by the share of their length."""
    span = common_span(paths)
    dated = span and span[0] > _CALENDAR and not any(path.coarse for path in paths)
    return "time" if dated and len(paths) > 1 else "path"


def by_share(xyz: Floats, shares: Floats) -> Floats:
    distances = travelled(xyz)
    return interpolate(shares * distances[-1], distances, xyz)


def pair_up(paths: Sequence[Trajectory], pairing: Pairing) -> tuple[Floats, Floats]:
    """Seconds or shares of the length, and where each path is at each of those.

    By time, runs that share no stretch of it each count from their own start.
    """
    shares = (np.arange(POINTS) + 0.5) / POINTS  # Midpoints, so that a mean is the integral's.
    if pairing == "path":
        return shares, np.array([by_share(path.xyz, shares) for path in paths])
    clocks = [path.times for path in paths if path.times is not None]
    span = common_span(paths)
    along = shares * (span[1] - span[0] if span else min(t[-1] - t[0] for t in clocks))
    points = [
        interpolate(along + (span[0] if span else times[0]), times, path.xyz)
        for path, times in zip(paths, clocks, strict=True)
    ]
    return along, np.array(points)


def known_at(paths: Sequence[Trajectory], pairing: Pairing, along: Floats) -> NDArray[np.bool_]:
    """For each path, whether each of ``along`` lies outside its holes.

    By share, a hole counts as long as the straight line across it.
    """
    known, span = np.ones((len(paths), len(along)), bool), common_span(paths)
    for path, own in zip(paths, known, strict=True):
        if path.times is not None and pairing == "time":
            own[:] = path.known(along + (span[0] if span else path.times[0]))
        elif len(path.holes) and (distances := travelled(path.xyz))[-1]:
            rows = np.searchsorted(distances, along * distances[-1], "right") - 1
            own[:] = ~np.isin(rows, path.holes)
    return known


def rmsd(reference: Floats, run: Floats) -> dict[str, float]:
    """The root mean square deviation of paired points: on each axis, and in distance."""
    squares = np.mean((run - reference) ** 2, axis=0)
    x, y, z = np.sqrt(squares).tolist()
    return {"x": x, "y": y, "z": z, "distance": float(np.sqrt(squares.sum()))}


def spread(points: Floats) -> Floats:
    """At each point of a set's mean path, the root mean square distance of its runs from it."""
    return np.sqrt(((points - points.mean(axis=0)) ** 2).sum(axis=2).mean(axis=0))


def between_means(reference: Floats, runs: Floats) -> Floats:
    """The distance between two sets' mean paths, at each point."""
    return norms(runs.mean(axis=0) - reference.mean(axis=0))

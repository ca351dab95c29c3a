"""How one robot or person moved."""

import math
from typing import Any

import numpy as np

from mr_sim_core.geometry.pose import Floats
from mr_sim_core.tables.trajectory import Rows, Trajectory, norms, travelled

LEAST_STEP = 0.2  # metres: a shorter one counts as standing
WINDOW = 0.25  # seconds: velocities over less than this would be mostly noise
_WALKING = 0.1  # m/s: below this, the direction of travel means little


def describe(path: Trajectory) -> dict[str, Any]:
    """Nothing is measured across a hole. ``missing`` is the seconds that the holes take up."""
    pieces = path.pieces()
    length = sum(float(travelled(piece.xyz)[-1]) for piece in pieces)
    figures: dict[str, Any] = {"poses": len(path), "length": length}
    figures |= dict.fromkeys(("duration", "missing", "mean_speed", "speed", "acceleration"))
    if path.times is None:
        return {**figures, "irregularity": irregularity(np.diff(path.xyz[:, :2], axis=0))}
    steps, spans, changes, between = map(np.concatenate, zip(*map(_steps, pieces), strict=True))
    timed = thinned(path.times, WINDOW) if path.coarse else slice(None)  # A stamp's first pose.
    speeds = norms(steps) / spans
    return figures | {
        "duration": float(path.times[-1] - path.times[0]),
        "missing": float(np.diff(path.times)[path.holes].sum()),
        "mean_speed": mean_speed(path.times[timed], path.xyz[timed], path.times[path.holes + 1]),
        "speed": _over_time(speeds, spans),
        "acceleration": _over_time(changes / between, between),
        "irregularity": irregularity(steps[speeds >= _WALKING, :2]),
    }


def _steps(piece: Trajectory) -> tuple[Floats, Floats, Floats, Floats]:
    """Steps of about a window, their seconds, each change of velocity, and its seconds."""
    assert piece.times is not None
    rows = thinned(piece.times, WINDOW)
    steps, spans = np.diff(piece.xyz[rows], axis=0), np.diff(piece.times[rows])
    changes = norms(np.diff(steps / spans[:, None], axis=0))
    return steps, spans, changes, (spans[1:] + spans[:-1]) / 2


def thinned(times: Floats, period: float) -> Rows | slice:
    """The rows of the first pose, and of each next one that comes about ``period`` later."""
    if (np.diff(times) >= 0.9 * period).all():
        return slice(None)
    rows, row = [], 0
    while row < len(times):
        rows.append(row)
        row = max(int(times.searchsorted(times[row] + 0.99 * period)), row + 1)
    return np.array(rows)


def mean_speed(times: Floats, xyz: Floats, resumes: Any = ()) -> float | None:
    """The mean of the speeds of the steps of 0.2 m or more (Craighead et al.).

    A log so dense that most of its length is in shorter steps is first thinned to a pose a second.
    ``resumes`` are the times at which holes end.
    """

    def steps(rows: Rows | slice) -> Floats:
        whole = np.diff(np.searchsorted(resumes, times[rows], "right")) == 0
        return norms(np.diff(xyz[rows], axis=0)) * whole

    lengths = steps(slice(None))
    if lengths[lengths >= LEAST_STEP - 1e-9].sum() < lengths.sum() / 2:
        rows = thinned(times, 1.0)
        times, lengths = times[rows], steps(rows)
    spans = np.diff(times)
    counted = (lengths >= LEAST_STEP - 1e-9) & (spans > 0)
    return float(np.mean(lengths[counted] / spans[counted])) if counted.any() else None


def irregularity(steps: Floats) -> float | None:
    """Needless turning in radians per metre: all of it, less the turn to face the end at first."""
    lengths = norms(steps)
    steps = steps[lengths > 0]
    if not len(steps):
        return None
    headings, (x, y) = np.arctan2(steps[:, 1], steps[:, 0]), steps.sum(axis=0)
    turning = np.abs((np.diff(headings) + math.pi) % math.tau - math.pi).sum()
    needed = abs(math.remainder(math.atan2(y, x) - headings[0], math.tau))
    if math.hypot(x, y) < 1e-9:
        needed = 0.0
    return max(float(turning - needed), 0.0) / float(lengths.sum())


def _over_time(values: Floats, spans: Floats) -> dict[str, float] | None:
    if not len(values):
        return None
    return {"mean": float(np.average(values, weights=spans)), "max": float(values.max())}

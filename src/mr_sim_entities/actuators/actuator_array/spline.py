"""The splines that ``joint_trajectory_controller`` lays between waypoints, as short lines."""

import numpy as np

from mr_sim_core.api import Failed, Floats

TOLERANCE = 1e-4  # metres by which the lines may miss the curve
_MOST_LINES = 100_000
_POWERS = np.arange(6)
_BINOMIALS = np.array([1.0, 5.0, 10.0, 10.0, 5.0, 1.0])


def sample(
    times: Floats, positions: Floats, velocities: Floats, accelerations: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Times and positions on the curve, with every waypoint among them.

    A row is a waypoint, and is NaN where that has no velocities or no accelerations. ``weights``
    are the metres that the arm moves per unit of each joint.
    """
    spans = np.diff(times)
    controls = _control_points(spans[:, None], positions, velocities, accelerations)
    # A chord over 1/n of a segment misses it by at most its second derivative over 8 n².
    bends = 20 * np.abs(np.diff(controls, 2, axis=1)).max(axis=1) @ weights
    needed = np.maximum(np.ceil(np.sqrt(bends / (8 * TOLERANCE))), 1)
    if needed.sum() > _MOST_LINES:
        raise Failed("a trajectory swings too far between its points to be checked")
    counts = needed.astype(int)
    segment = np.repeat(np.arange(len(counts)), counts)
    share = (np.arange(len(segment)) - (counts.cumsum() - counts)[segment]) / counts[segment]
    basis = _BINOMIALS * share[:, None] ** _POWERS * (1 - share[:, None]) ** _POWERS[::-1]
    points = positions[segment] + np.einsum("nk,nkj->nj", basis, controls[segment])
    sampled = np.append(times[segment] + share * spans[segment], times[-1])
    return sampled, np.vstack([points, positions[-1]])


def _control_points(
    spans: Floats, positions: Floats, velocities: Floats, accelerations: Floats
) -> Floats:
    """Of each segment as a quintic Bézier curve, measured from its start.

    It is a line unless both ends have velocities, and a cubic unless both have accelerations too.
    """
    move = np.diff(positions, axis=0)
    v0, v1 = velocities[:-1] * spans, velocities[1:] * spans
    line = np.isnan(v0 + v1)
    v0, v1 = np.where(line, move, v0), np.where(line, move, v1)
    a0, a1 = accelerations[:-1] * spans**2, accelerations[1:] * spans**2
    cubic = line | np.isnan(a0 + a1)
    a0 = np.where(cubic, 6 * move - 4 * v0 - 2 * v1, a0)
    a1 = np.where(cubic, 2 * v0 + 4 * v1 - 6 * move, a1)
    inner = v0 / 5, 0.4 * v0 + a0 / 20, move - 0.4 * v1 + a1 / 20, move - v1 / 5
    return np.stack([np.zeros_like(move), *inner, move], axis=1)

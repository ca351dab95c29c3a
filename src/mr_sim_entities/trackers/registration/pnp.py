"""The pose of known points in a camera's optical frame, through any lens."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Floats, Pose
from mr_sim_core.api.images import Lens

_NUDGE = 1e-6  # metres and radians, for derivatives
_NUDGES = np.array(
    [np.eye(4)[:3]]
    + [Pose.from_rotation_vector(d[:3], d[3:]).matrix[:3] for d in np.eye(6) * _NUDGE]
)
_SAME_TURN = math.radians(5)
_NOISE = 0.1  # pixels: no measured point is trusted beyond this
_DECISIVE = 10.0  # how much worse a rival's squared error must be, in variances of a coordinate


class Fit(NamedTuple):
    pose: Pose  # of the points' frame, in the lens's
    errors: Floats  # pixels, for each point
    ambiguous: bool = False  # whether a pose that is tilted the other way fits as well

    @property
    def cost(self) -> float:
        return float(self.errors @ self.errors)


def facing(rays: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """A pinhole camera that is turned towards unit rays, since OpenCV's solvers need one.

    Returns its rotation, the rays' points on its plane z = 1, and which rays it can see.
    """
    x, y, z = np.nansum(rays, axis=0)
    aside = max(math.hypot(x, y), 1e-12)
    axis = np.array([y, -x, 0.0]) * math.atan2(aside, z) / aside
    turn = np.asarray(cv2.Rodrigues(axis)[0], np.float64)
    turned = rays @ turn.T
    seen = turned[:, 2] > 0.1
    return turn, turned[seen, :2] / turned[seen, 2:], seen


def guesses(flat: Floats, rays: Floats) -> Iterator[Pose]:
    """Rough poses of the plane z = 0, from (N, 2) points on it: a plane can be tilted two ways."""
    turn, image, seen = facing(rays)
    if len(image) < 4:
        return
    points = np.c_[flat[seen], np.zeros(len(image))]
    back = Pose.from_rotation_vector((0, 0, 0), cv2.Rodrigues(turn.T)[0].ravel().tolist())
    # IPPE gives both tilts, but can fail on a plane that is seen exactly square on.
    for method in (cv2.SOLVEPNP_IPPE, cv2.SOLVEPNP_SQPNP):
        try:
            _, turns, shifts, _ = cv2.solvePnPGeneric(
                points, image, np.eye(3), np.zeros(4), flags=method
            )
        except cv2.error:
            continue
        for axis, shift in zip(turns, shifts, strict=True):
            if np.isfinite(axis).all() and np.isfinite(shift).all():
                xyz, vector = shift.ravel().tolist(), axis.ravel().tolist()
                yield back @ Pose.from_rotation_vector(xyz, vector)


def refine(lens: Lens, points: Floats, pixels: Floats, pose: Pose) -> Fit | None:
    """The nearest least-squares pose, or None if the lens could not see the points from it."""
    corners, best, damping = np.c_[points, np.ones(len(points))].T, None, 1e-6
    for _ in range(25):
        seen = lens.project((_NUDGES @ (pose.matrix @ corners)).transpose(0, 2, 1))
        fit = Fit(pose, np.linalg.norm(pixels - seen[0], axis=1))
        if np.isfinite(seen).all() and (best is None or fit.cost <= best.cost):
            if best and best.cost - fit.cost <= 1e-4 * best.cost + 1e-10:
                return fit
            slopes = (seen[1:] - seen[0]).reshape(6, -1) / _NUDGE
            normal, pull = slopes @ slopes.T, slopes @ (pixels - seen[0]).ravel()
            best, damping = fit, damping / 10
        elif best is None or damping > 1:
            break
        else:
            damping = max(damping * 100, 1e-5)
        step = np.linalg.lstsq(normal + damping * np.diag(normal.diagonal()), pull, rcond=None)[0]
        pose = Pose.from_rotation_vector(step[:3].tolist(), step[3:].tolist()) @ best.pose
    return best


def solve(
    lens: Lens, points: Floats, pixels: Floats, starts: Iterable[Pose], last: Pose | None = None
) -> Fit | None:
    """The best fit from any start. Of two that fit as well, the one that is turned like ``last``.

    ``points`` are (N, 3), and should lie around their origin.
    """
    fits: list[Fit] = []
    for start in starts:
        known = any(_angle(start, fit.pose) < _SAME_TURN / 5 for fit in fits)
        if not known and (fit := refine(lens, points, pixels, start)):
            fits.append(fit)
    if not fits:
        return None
    best = min(fits, key=lambda fit: fit.cost)
    variance = max(best.cost / (2 * len(points) - 6), _NOISE**2)
    close = [fit for fit in fits if fit.cost - best.cost < _DECISIVE * variance]
    rivals = [fit for fit in close if _angle(fit.pose, best.pose) > _SAME_TURN]
    if rivals and last is not None:
        return min([best, *rivals], key=lambda fit: _angle(fit.pose, last))
    return best._replace(ambiguous=bool(rivals))


def _angle(one: Pose, other: Pose) -> float:
    return math.hypot(*(one.inverse() @ other).rotation_vector)

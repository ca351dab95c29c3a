"""A cow that walks. Sizes are shares of the height of its back, and it faces along x."""

import math

import numpy as np

from mr_sim_core.geometry.solids import Colour, Solid
from mr_sim_core.scene.figures.lofts import (
    PHASES,
    Part,
    Points,
    assemble,
    blob,
    loft,
    mirrored,
    oval,
    over,
    ramp,
    shaded,
    turned,
    waves,
)
from mr_sim_core.scene.figures.spec import Figure

_BROWN, _WHITE, _PINK = (0.45, 0.25, 0.12), (0.9, 0.88, 0.83), (0.8, 0.6, 0.55)
_HIDES = [_BROWN, (0.08, 0.075, 0.075), (0.08, 0.075, 0.075), (0.62, 0.44, 0.26)]

# Cross-sections along x: the centre's y and z, and the radii along y and z.
_BODY = [
    *((-0.665, 0, 0.84, 0.04, 0.1), (-0.62, 0, 0.8, 0.14, 0.19), (-0.47, 0, 0.77, 0.205, 0.24)),
    *((-0.28, 0, 0.73, 0.22, 0.255), (-0.05, 0, 0.69, 0.255, 0.285), (0.2, 0, 0.7, 0.225, 0.28)),
    *((0.4, 0, 0.72, 0.185, 0.28), (0.55, 0, 0.75, 0.125, 0.225), (0.7, 0, 0.84, 0.08, 0.14)),
    *((0.82, 0, 0.9, 0.07, 0.1), (0.86, 0, 0.91, 0.03, 0.05)),
]
_HEAD = [
    *((0.79, 0, 0.96, 0.04, 0.04), (0.825, 0, 0.945, 0.082, 0.085), (0.9, 0, 0.925, 0.09, 0.108)),
    *((1.0, 0, 0.935, 0.064, 0.078), (1.09, 0, 0.94, 0.055, 0.056), (1.135, 0, 0.94, 0.058, 0.052)),
    (1.16, 0, 0.94, 0.035, 0.03),
]
# Along z: the centre's x and y, and the radii along x and y.
_HOOF = [
    (0, 0.012, 0, 0.046, 0.042),
    (0.045, 0.002, 0, 0.036, 0.034),
    (0.09, -0.004, 0, 0.033, 0.031),
    (0.17, 0, 0, 0.026, 0.024),
]
_FORELEG = [
    *_HOOF,
    (0.28, 0.004, 0, 0.038, 0.036),
    (0.35, 0, 0, 0.037, 0.033),
    (0.52, -0.005, 0, 0.07, 0.05),
    (0.7, 0.01, -0.008, 0.11, 0.062),
    (0.88, 0, -0.05, 0.06, 0.03),
]
_HIND_LEG = [
    *_HOOF,
    (0.3, -0.02, 0, 0.036, 0.03),
    (0.37, -0.03, 0, 0.052, 0.034),
    (0.5, 0.03, 0, 0.08, 0.048),
    (0.68, 0.045, 0, 0.155, 0.075),
    (0.92, 0.03, -0.04, 0.1, 0.05),
]
_TAIL = [
    (0.28, -0.7, 0, 0.004, 0.004),
    (0.37, -0.7, 0, 0.028, 0.024),
    (0.48, -0.7, 0, 0.011, 0.011),
    (0.85, -0.69, 0, 0.017, 0.017),
    (0.98, -0.635, 0, 0.03, 0.025),
]
_HORN = [
    (1.0, 0.83, 0.055, 0.016, 0.018),
    (1.035, 0.84, 0.1, 0.012, 0.013),
    (1.085, 0.86, 0.115, 0.003, 0.003),
]


def make(figure: Figure, colour: Colour | None) -> list[Solid]:
    """With a seed, a hide of the prefab's own brown counts as not given."""
    seed, hide = figure.seed or 0, colour[:3] if colour else _BROWN
    if figure.seed is not None and hide == _BROWN:
        hide = _HIDES[np.random.default_rng(seed).integers(len(_HIDES))]

    def coat(x: Points, y: Points, z: Points) -> Points:
        patches = waves(seed, (0.75, 0.6, 0.75), x, y, z) + 0.14 * waves(1, (0.12,) * 3, x, y, z)
        white = ramp(patches + 3 * ramp(z, 0.55, 0.2), 0.45, 0.53)
        fur = (
            1
            + 0.04 * waves(2, (0.03, 0.03, 0.09), x, y, z)
            + 0.05 * waves(3, (0.2, 0.4, 0.5), x, y, z)
        )
        return over(
            shaded(over(hide, _WHITE, white), fur), (0.16, 0.14, 0.12), ramp(z, 0.055, 0.04)
        )

    def face(x: Points, y: Points, z: Points) -> Points:
        blaze = ramp(np.abs(y) - 0.02 - 0.12 * np.abs(x - 1.0), 0.005, -0.005) * (z > 0.93)
        painted = over(over(hide, _WHITE, blaze), _PINK, ramp(x, 1.1, 1.12))
        eyes = oval(x - 0.925, z - 0.98, (0.018, 0.013))
        nostrils = oval(np.abs(y) - 0.028, z - 0.957, (0.011, 0.012)) * (x > 1.13)
        return over(painted, (0.03, 0.03, 0.03), np.maximum(eyes, nostrils))

    head, ear = loft("x", _HEAD, 20, square=2.4), blob((0.815, 0.135, 0.96), (0.014, 0.065, 0.034))
    parts = [
        Part(loft("x", _BODY, 24, 3, 2.3), coat),
        Part(head, face, turned(head.reshape(1, -1, 3), "y", (0.82, 0, 0.95), 0.68)),
        Part(loft("z", _TAIL, 8), coat),
        Part(blob((-0.33, 0, 0.48), (0.12, 0.09, 0.1), 12), lambda *_: _PINK),
    ]
    for side in (1, -1):
        for grid, tint in ((ear, hide), (loft("z", _HORN, 6), (0.8, 0.76, 0.66))):
            parts.append(Part(grid if side > 0 else mirrored(grid), lambda *_, c=tint: c))
        for sections, x, sign in ((_FORELEG, 0.4, side), (_HIND_LEG, -0.48, -side)):
            grid = loft("z", sections, 12) + np.array([x, 0.13, 0])
            grid = grid if side > 0 else mirrored(grid)
            parts.append(Part(grid, coat, _stepping(grid.reshape(-1, 3), x, sign)))
    stride = 4 * 0.62 * figure.height * math.sin(0.3)
    return [Solid("mesh", mesh=assemble(parts, figure.height, stride, texels=192))]


def _stepping(points: Points, x: float, sign: int) -> Points:
    """A leg swings as the prefab's does, and folds on its way forward."""
    swing = np.vstack([[0], sign * 0.3 * np.sin(PHASES)])
    fold = np.vstack([[0], np.maximum(-sign * np.cos(PHASES), 0) ** 2])
    z = points[:, 2]
    points = turned(points, "y", (x, 0, 0.3), 0.8 * fold * ramp(z, 0.34, 0.26))
    return turned(points, "y", (x, 0, 0.66), (swing - 0.22 * fold) * ramp(z, 0.85, 0.55))

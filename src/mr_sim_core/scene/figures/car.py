"""A hatchback that faces along x. It is made 4.2 m long and 1.45 m high, and then scaled."""

import numpy as np
from numpy.typing import ArrayLike

from mr_sim_core.geometry.solids import Colour, Solid
from mr_sim_core.scene.figures.lofts import (
    Part,
    Points,
    assemble,
    band,
    blob,
    loft,
    mirrored,
    oval,
    over,
    ramp,
    shaded,
)
from mr_sim_core.scene.figures.spec import Figure

_HEIGHT, _AXLES, _WHEEL = 1.45, (1.3, -1.28), 0.32
_RED, _BLACK, _GLASS = (0.6, 0.1, 0.1), (0.04, 0.04, 0.045), (0.09, 0.12, 0.15)
_PAINTS = [
    _RED,
    (0.88, 0.88, 0.87),
    (0.62, 0.64, 0.66),
    (0.1, 0.1, 0.11),
    (0.12, 0.22, 0.45),
    (0.3, 0.32, 0.34),
]

# Cross-sections: x, the heights of the underside and of the top, and half the width.
_BODY = np.array(
    [
        *((-2.1, 0.38, 0.66, 0.62), (-2.05, 0.27, 0.96, 0.79), (-1.88, 0.23, 1.06, 0.86)),
        *((-1.55, 0.2, 1.37, 0.885), (-1.0, 0.18, 1.44, 0.89), (-0.2, 0.18, 1.45, 0.89)),
        *((0.3, 0.18, 1.39, 0.89), (1.02, 0.18, 1.02, 0.89), (1.5, 0.19, 0.93, 0.88)),
        *((1.88, 0.2, 0.82, 0.82), (2.05, 0.23, 0.7, 0.7), (2.1, 0.32, 0.58, 0.52)),
    ]
)
_TYRE = [
    (0.68, 0, 0, 0.28, 0.28),
    (0.71, 0, 0, 0.32, 0.32),
    (0.87, 0, 0, 0.32, 0.32),
    (0.9, 0, 0, 0.28, 0.28),
    (0.903, 0, 0, 0.2, 0.2),
]


def make(figure: Figure, colour: Colour | None) -> list[Solid]:
    """With a seed, paint of the prefab's own red counts as not given."""
    paint = colour[:3] if colour else _RED
    if figure.seed is not None and paint == _RED:
        paint = _PAINTS[np.random.default_rng(figure.seed).integers(len(_PAINTS))]
    x, low, high, half = _BODY.T
    shell = loft("x", np.c_[x, 0 * x, (low + high) / 2, half, (high - low) / 2], 56, 4, 4.5)
    shell[..., 1] *= 1 - 0.42 * np.maximum(shell[..., 2] - 0.88, 0)  # The cabin leans in.
    mirror = blob((0.72, 0.93, 1.02), (0.045, 0.1, 0.06))
    body = [Part(shell, lambda x, y, z: _bodywork(paint, x, np.abs(y), z))]
    body += [Part(grid, lambda *_: paint) for grid in (mirror, mirrored(mirror))]
    tyres = [loft("y", _TYRE, 24, 1) + np.array([axle, 0, _WHEEL]) for axle in _AXLES]
    wheels = [Part(grid, _wheel) for tyre in tyres for grid in (tyre, mirrored(tyre))]
    scale = figure.height / _HEIGHT
    return [
        Solid("mesh", mesh=assemble(body, scale, texels=512), gloss=0.8),
        Solid("mesh", mesh=assemble(wheels, scale)),
    ]


def _bodywork(paint: tuple[float, ...], x: Points, y: Points, z: Points) -> Points:
    """``y`` is the distance from the middle, as both sides are alike."""
    roof, soft = np.interp(x, _BODY[:, 0], _BODY[:, 2]), 0.008
    flank, front, rear = ramp(y, 0.62, 0.64), ramp(x, 1.7, 1.75), ramp(x, -1.8, -1.85)
    sides = ramp(z, 0.96, 0.99) * ramp(roof - z, 0.09, 0.12) * ramp(x, -1.52, -1.5) * flank
    screens = band(x, 0.66, 0.31, soft) + band(x, -1.72, 0.13, soft)
    screens *= ramp(y + 0.42 * (z - 1), 0.69, 0.675) * (z > 0.9)
    doors = (band(x, 0.85, 0.006, soft) + band(x, -0.25, 0.006, soft)) * flank * (z < 1)
    arches = np.hypot(np.abs(x - sum(_AXLES) / 2) - np.ptp(_AXLES) / 2, z - _WHEEL)
    marks: list[tuple[ArrayLike, Points]] = [
        (_BLACK, 0.7 * doors),
        (_BLACK, band(z, 0.87, 0.014, soft) * band(np.abs(x + 0.55), 0.45, 0.08, soft) * flank),
        (shaded(_GLASS, 1 + 3 * np.maximum(z - 1, 0)), np.maximum(sides, screens)),
        (_BLACK, sides * (band(x, -0.25, 0.05, soft) + band(x, -1.08, 0.03, soft))),
        (_BLACK, ramp(arches, 0.385, 0.37) * flank + ramp(z, 0.27, 0.25) * (arches > 0.385)),
        (_BLACK, front * band(z, 0.64, 0.045, soft) * ramp(y, 0.37, 0.35)),
        (_BLACK, front * band(z, 0.36, 0.06, soft) * ramp(y, 0.56, 0.53)),
        (
            (0.92, 0.94, 0.96),
            front * oval(y - 0.61, z - 0.69 - 0.15 * (y - 0.6), (0.19, 0.06), 0.1),
        ),
        ((0.55, 0.02, 0.03), rear * oval(y - 0.65, z - 0.86, (0.2, 0.07), 0.1)),
        (_BLACK, rear * ramp(z, 0.41, 0.39)),
        ((0.9, 0.9, 0.86), (front * band(z, 0.48, 0.05) + rear * band(z, 0.6, 0.05)) * (y < 0.25)),
    ]
    painted = shaded(paint, 0.72 + 0.3 * ramp(z, 0.2, 0.8) + 0.1 * band(z, 0.82, 0.015, 0.02))
    for mark, cover in marks:
        painted = over(painted, mark, cover)
    return painted


def _wheel(x: Points, _y: Points, z: Points) -> Points:
    along, up = x - np.where(x > 0, *_AXLES), z - _WHEEL
    radius = np.hypot(along, up)
    gaps = ramp(np.cos(5 * np.arctan2(up, along)), -0.3, 0.1) * band(radius, 0.13, 0.06, 0.01)
    return over((0.08, 0.08, 0.08), (0.7, 0.71, 0.73), ramp(radius, 0.22, 0.21) * (1 - gaps))

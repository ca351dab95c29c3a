"""A person who walks. It is made as an adult 1.75 m tall who faces along x, and then scaled."""

import math

import numpy as np

from mr_sim_core.geometry.solids import Colour, Solid
from mr_sim_core.scene.figures.lofts import (
    PHASES,
    Paint,
    Part,
    Points,
    assemble,
    blob,
    cycle,
    loft,
    mirrored,
    oval,
    ramp,
    turned,
    waves,
)
from mr_sim_core.scene.figures.outfit import outfit_of
from mr_sim_core.scene.figures.painter import Painter
from mr_sim_core.scene.figures.spec import Figure

_ADULT, _CHIN = 1.75, 1.518
_HIP, _KNEE, _ANKLE = (0, 0, 0.92), (0.01, 0, 0.5), (-0.015, 0, 0.08)
_SHOULDER, _ELBOW = (-0.012, 0, 1.41), (-0.02, 0, 1.115)

# Cross-sections: the height, the centre's x and y, and the radii along x and y.
_TRUNK = {
    "male": [
        *((0.825, 0, 0, 0.04, 0.06), (0.87, -0.008, 0, 0.1, 0.16), (0.95, -0.012, 0, 0.12, 0.178)),
        *(
            (1.03, 0, 0, 0.114, 0.169),
            (1.11, 0.006, 0, 0.11, 0.161),
            (1.21, 0.008, 0, 0.117, 0.166),
        ),
        *((1.31, 0.006, 0, 0.124, 0.177), (1.39, -0.004, 0, 0.108, 0.19)),
        *((1.44, -0.014, 0, 0.083, 0.19), (1.472, -0.02, 0, 0.066, 0.135)),
        *((1.5, -0.018, 0, 0.058, 0.066), (1.53, -0.01, 0, 0.053, 0.053), (1.6, 0, 0, 0.05, 0.05)),
    ],
    "female": [
        *(
            (0.825, 0, 0, 0.04, 0.06),
            (0.87, -0.012, 0, 0.105, 0.17),
            (0.95, -0.018, 0, 0.124, 0.186),
        ),
        *((1.03, -0.004, 0, 0.108, 0.166), (1.12, 0.006, 0, 0.092, 0.136)),
        *((1.22, 0.012, 0, 0.102, 0.143), (1.3, 0.022, 0, 0.125, 0.156), (1.38, 0, 0, 0.1, 0.168)),
        *((1.435, -0.014, 0, 0.072, 0.168), (1.465, -0.02, 0, 0.058, 0.118)),
        *(
            (1.492, -0.018, 0, 0.051, 0.056),
            (1.53, -0.01, 0, 0.046, 0.046),
            (1.6, 0, 0, 0.045, 0.045),
        ),
    ],
}
_HEAD = [
    *(
        (1.518, 0.064, 0, 0.014, 0.016),
        (1.53, 0.05, 0, 0.042, 0.04),
        (1.556, 0.026, 0, 0.071, 0.059),
    ),
    *(
        (1.592, 0.012, 0, 0.088, 0.07),
        (1.632, 0.004, 0, 0.094, 0.075),
        (1.668, 0.002, 0, 0.098, 0.077),
    ),
    *(
        (1.702, -0.002, 0, 0.089, 0.071),
        (1.728, -0.005, 0, 0.063, 0.051),
        (1.741, -0.006, 0, 0.02, 0.016),
    ),
]
_NOSE = [
    (1.591, 0.1, 0, 0.008, 0.011),
    (1.6, 0.1, 0, 0.019, 0.018),
    (1.62, 0.095, 0, 0.016, 0.012),
    (1.652, 0.09, 0, 0.008, 0.007),
]
_HAIR = {
    "long": [
        *(
            (1.36, -0.112, 0, 0.008, 0.05),
            (1.41, -0.1, 0, 0.026, 0.088),
            (1.49, -0.058, 0, 0.056, 0.096),
        ),
        *(
            (1.56, -0.034, 0, 0.076, 0.093),
            (1.64, -0.02, 0, 0.088, 0.087),
            (1.7, -0.012, 0, 0.08, 0.07),
        ),
    ],
    "ponytail": [
        *((1.45, -0.118, 0, 0.005, 0.006), (1.53, -0.13, 0, 0.02, 0.025)),
        *((1.62, -0.132, 0, 0.025, 0.029), (1.675, -0.108, 0, 0.02, 0.02)),
    ],
}
_ARM = [
    *(
        (0.85, -0.01, 0.232, 0.027, 0.02),
        (0.9, -0.012, 0.231, 0.028, 0.023),
        (1.04, -0.018, 0.226, 0.041, 0.038),
    ),
    *((1.12, -0.02, 0.222, 0.039, 0.038), (1.25, -0.014, 0.212, 0.049, 0.043)),
    *(
        (1.37, -0.012, 0.196, 0.055, 0.05),
        (1.425, -0.012, 0.18, 0.05, 0.05),
        (1.455, -0.014, 0.158, 0.03, 0.03),
    ),
]
_HAND = [
    *(
        (0.688, 0, 0.208, 0.02, 0.007),
        (0.72, -0.002, 0.224, 0.036, 0.012),
        (0.77, -0.004, 0.235, 0.043, 0.015),
    ),
    *((0.82, -0.006, 0.234, 0.039, 0.019), (0.87, -0.01, 0.232, 0.026, 0.019)),
]
_THUMB = [
    (0.745, 0.048, 0.215, 0.007, 0.007),
    (0.785, 0.042, 0.22, 0.012, 0.012),
    (0.84, 0.012, 0.228, 0.016, 0.015),
]
_LEG = [
    *(
        (0.06, -0.015, 0.1, 0.035, 0.031),
        (0.13, -0.015, 0.1, 0.034, 0.03),
        (0.24, -0.017, 0.1, 0.044, 0.041),
    ),
    *(
        (0.37, -0.018, 0.1, 0.059, 0.054),
        (0.46, -0.002, 0.098, 0.053, 0.05),
        (0.53, 0.01, 0.097, 0.059, 0.055),
    ),
    *(
        (0.66, 0.008, 0.094, 0.076, 0.071),
        (0.8, 0.002, 0.09, 0.091, 0.084),
        (0.9, -0.006, 0.085, 0.098, 0.085),
    ),
    (0.98, -0.006, 0.07, 0.07, 0.06),
]
_SKIRT = [
    (0.55, 0.004, 0, 0.14, 0.215),
    (0.7, 0, 0, 0.135, 0.207),
    (0.87, -0.012, 0, 0.128, 0.192),
    (0.97, -0.014, 0, 0.112, 0.172),
]
# These lie along x: the centre's y and z, and the radii along y and z.
_SHOE = [
    *(
        (-0.072, 0.1, 0.04, 0.014, 0.028),
        (-0.055, 0.1, 0.047, 0.035, 0.047),
        (0.015, 0.1, 0.048, 0.041, 0.048),
    ),
    *((0.075, 0.103, 0.036, 0.046, 0.036), (0.14, 0.106, 0.026, 0.048, 0.026)),
    *((0.185, 0.104, 0.024, 0.034, 0.02), (0.203, 0.102, 0.023, 0.012, 0.011)),
]

# Degrees at shares of a cycle from the heel's strike, as studies of level walking give them.
_HIP_FLEXION = {0: 23.0, 0.15: 18, 0.3: 2, 0.5: -17, 0.6: -11, 0.7: 10, 0.86: 26}
_KNEE_FLEXION = {0: 4.0, 0.14: 16, 0.38: 5, 0.5: 10, 0.6: 35, 0.72: 58, 0.86: 30, 0.97: 3}
_TOES_UP = {0: 18.0, 0.1: 0, 0.34: 0, 0.5: -16, 0.63: -56, 0.75: -30, 0.88: 0}


def make(figure: Figure, colour: Colour | None) -> list[Solid]:
    """A child is not a small adult: its head is a larger share of its height."""
    head = min((figure.height / _ADULT) ** 0.35, 2 * figure.height / _ADULT)
    tall = (figure.height - (_ADULT - _CHIN) * head) / _CHIN
    wide = tall ** (0.85 if 0.3 < tall < 1 else 1)
    body = _Body(Painter(outfit_of(figure, colour)), grown=tall > 0.8)
    parts = body.trunk() + body.head(np.array([head / wide, head / wide, head / tall]))
    for side in (1, -1):
        parts += body.arm(side) + body.leg(side)
    stride = 4 * 0.53 * figure.height * math.sin(0.38)
    return [Solid("mesh", mesh=assemble(parts, (wide, wide, tall), stride))]


def _frames(standing: float, walking: Points) -> Points:
    return np.vstack([[standing], walking])


class _Body:
    def __init__(self, painter: Painter, grown: bool) -> None:
        self._painter, self._outfit = painter, painter.outfit
        self._sex = self._outfit.sex if grown else "male"
        self._girth = self._outfit.build
        self._loose = {"jacket": 0.014, "t_shirt": 0.005}.get(self._outfit.top, 0.009)

    def trunk(self) -> list[Part]:
        painter, sections = self._painter, np.array(_TRUNK[self._sex])
        z, extra = sections[:, 0], self._girth - 1
        sections[:, 3] *= 1 + extra * (0.4 + 0.9 * oval(z - 1.08, 0 * z, (0.27, 1), 0.7))
        sections[:, 4] *= 1 + extra * (0.3 + 0.45 * ramp(z, 1.42, 1.15))
        sections[:, 1] += 0.06 * extra * oval(z - 1.08, 0 * z, (0.16, 1), 0.9)
        grid = loft("z", sections, 24, square=2.35)
        grid = self._dressed(grid, painter.hem, self._loose * ramp(grid[..., 2], 1.5, 1.42))
        parts = [Part(grid, painter.trunk, self._twisted(grid.reshape(-1, 3)))]
        if self._outfit.bottom == "skirt":
            grid = loft("z", np.multiply(_SKIRT, (1, 1, 1, self._girth, 1 + 0.75 * extra)), 24)
            x, y, z = grid.reshape(-1, 3).T
            left, right = (self._angles(side)[0] for side in (1, -1))
            own = right + (left - right) * ramp(y, -0.12, 0.12)
            leading = np.where(x > 0, np.maximum(left, right), np.minimum(left, right))
            swing = own + (leading - own) * ramp(np.abs(x), 0.02, 0.12)
            posed = turned(grid.reshape(-1, 3), "y", _HIP, -swing * ramp(z, 0.97, 0.8))
            parts.append(Part(grid, painter.bottom, posed))
        return parts

    def head(self, scale: Points) -> list[Part]:
        painter, grid = self._painter, loft("z", _HEAD, 28, square=2.2)
        x, y, z = np.moveaxis(grid, -1, 0)
        thick = painter.haired(x, y, z) * (0.009 + 0.002 * waves(7, (0.07,) * 3, x, y, z))
        grid = grid + (grid - (0, 0, 1.63)) * (10 * thick[..., None])
        grid[..., 0] -= 0.008 * oval(np.abs(y) - 0.031, z - 1.64, (0.02, 0.014), 0.8) * (x > 0)
        ear = blob((-0.004, 0.077, 1.625), (0.016, 0.008, 0.03))
        shapes: list[tuple[Points, Paint]] = [(grid, painter.head)]
        shapes += [(each, painter.skin) for each in (loft("z", _NOSE, 8, 1), ear, mirrored(ear))]
        if self._outfit.hairstyle in _HAIR:
            shapes.append((loft("z", _HAIR[self._outfit.hairstyle], 16), painter.hair))
        chin, lean = np.array([0, 0, _CHIN]), _frames(0, 0.03 + 0 * PHASES)
        sized = [(each.reshape(-1, 3) - chin) * scale + chin for each, _ in shapes]
        return [
            Part(*shape, turned(points, "y", _HIP, lean))
            for shape, points in zip(shapes, sized, strict=True)
        ]

    def arm(self, side: int) -> list[Part]:
        painter, female = self._painter, self._sex == "female"
        thick = (0.88 if female else 1) * (1 + 0.7 * (self._girth - 1))
        grid = loft("z", np.multiply(_ARM, (1, 1, 1, thick, thick)), 12)
        grid = self._dressed(grid, painter.cuff, self._loose * ramp(grid[..., 2], 1.5, 1.3))
        shapes = [(grid, painter.arm), (loft("z", _HAND, 10, 1, 2.6), painter.hand)]
        shapes.append((loft("z", _THUMB, 6, 1), painter.skin))
        out = 0.06 * (self._girth - 1) - 0.022 * female
        forward = side * np.sin(PHASES - 0.15)
        shoulder, elbow = _frames(-0.03, 0.3 * forward - 0.07), _frames(0.26, 0.45 + 0.22 * forward)
        spread = 0.035 * female + 0.22 * max(self._girth - 1, 0)
        parts = []
        for each, paint in shapes:
            grid = each if side > 0 else mirrored(each)
            points = grid.reshape(-1, 3)
            z = points[:, 2]
            points = turned(points, "y", _ELBOW, -elbow * ramp(z, 1.15, 1.08))
            points = turned(points, "x", (0, side * 0.18, _SHOULDER[2]), side * spread)
            points = turned(points, "y", _SHOULDER, -shoulder) + np.array([0, side * out, 0])
            parts.append(Part(grid, paint, self._twisted(points, 1.0)))
        return parts

    def leg(self, side: int) -> list[Part]:
        painter, sections = self._painter, np.array(_LEG)
        extra = self._girth - 1
        sections[:, 3:] *= 1 + extra * (0.3 + 0.55 * ramp(sections[:, :1], 0.3, 0.8))
        sections[:, 2] += (0.05 * extra + 0.006 * (self._sex == "female")) * ramp(
            sections[:, 0], 0.4, 0.9
        )
        grid = loft("z", sections, 14, 3)
        slack = np.interp(
            grid[..., 2], [0.06, 0.13, 0.37, 0.46, 0.8], [0.017, 0.02, 0.006, 0.012, 0.002]
        )
        grid = self._dressed(grid, painter.turn_up, slack)
        hip, knee, toes = self._angles(side)
        parts = []
        for each, paint in ((grid, painter.leg), (loft("x", _SHOE, 12, 1, 3), painter.shoe)):
            grid = each if side > 0 else mirrored(each)
            points = grid.reshape(-1, 3)
            z = points[:, 2]
            if paint == painter.shoe:
                points = turned(points, "z", (0, side * 0.1, 0), side * 0.1)
                points = turned(points, "y", _ANKLE, hip - knee - toes)
            points = turned(points, "y", _KNEE, knee * ramp(z, 0.55, 0.45))
            points = turned(points, "y", _HIP, -hip * ramp(z, 1.0, 0.84))
            parts.append(Part(grid, paint, points))
        return parts

    def _angles(self, side: int) -> list[Points]:
        """The hip's, the knee's and the foot's. The left leg is farthest back at phase π / 2."""
        since_strike = PHASES + side * np.pi / 2
        return [_frames(0, cycle(since_strike, k)) for k in (_HIP_FLEXION, _KNEE_FLEXION, _TOES_UP)]

    def _twisted(self, points: Points, share: float | None = None) -> Points:
        """The shoulders turn against the hips, and lean a little into the walk."""
        high = ramp(points[..., 2], 0.95, 1.35) if share is None else share
        points = turned(points, "z", (0, 0, 0), _frames(0, -0.08 * np.sin(PHASES)) * high)
        return turned(points, "y", _HIP, _frames(0, 0.03 + 0 * PHASES) * high)

    def _dressed(self, grid: Points, edge: float, slack: Points) -> Points:
        """A part that is thicker, and creased, above the height at which its cloth ends."""
        x, y, z = np.moveaxis(grid, -1, 0)
        creases = 0.0022 * waves(self._outfit.seed + 8, (0.16, 0.16, 0.11), x, y, z)
        outward = (grid - grid[:, :-1].mean(axis=1, keepdims=True)).round(9)
        outward /= np.linalg.norm(outward, axis=2, keepdims=True) + 1e-6
        return grid + outward * ((slack + creases) * (z > edge - 0.012))[..., None]

"""Paints a person's face, hair and clothes, at points on an adult who is 1.75 m tall."""

import numpy as np

from mr_sim_core.scene.figures.lofts import Points, band, oval, over, ramp, shaded, waves
from mr_sim_core.scene.figures.outfit import Outfit

_WHITE, _DARK = (0.86, 0.85, 0.82), (0.07, 0.06, 0.06)
_HI_VIS, _REFLECTOR = (0.85, 0.95, 0.1), (0.8, 0.8, 0.82)


class Painter:
    """Each method is the ``Paint`` of one part. ``hem``, ``cuff`` and ``turn_up`` are heights."""

    def __init__(self, outfit: Outfit) -> None:
        self.outfit = outfit
        self.hem = 0.9 if outfit.top == "jacket" else 0.94
        self.cuff = 1.23 if outfit.top == "t_shirt" else 0.875
        self.turn_up = {"trousers": 0.075, "shorts": 0.56, "skirt": 0.8}[outfit.bottom]

    def haired(self, x: Points, y: Points, z: Points) -> Points:
        """Where the head has hair. It comes lowest at the nape, and long hair covers the ears."""
        style, round_ = self.outfit.hairstyle, np.abs(np.arctan2(y, x - 0.005))
        edge = np.interp(round_, [0, 0.75, 1.15, 1.35, 1.7, 2.1, 3.2], _HAIRLINES[style == "long"])
        edge = edge + 0.003 * waves(self.outfit.seed, (0.04, 0.025), x, y)
        return ramp(z - edge, -0.004, 0.004) * (style != "bald")

    def skin(self, x: Points, y: Points, z: Points) -> Points:
        return shaded(self.outfit.skin, 1 + 0.02 * waves(1, (0.08,) * 3, x, y, z))

    def hair(self, x: Points, y: Points, z: Points) -> Points:
        strands = waves(2, (0.016, 0.016, 0.2), x, y, z)
        sheen = band(z, 1.715, 0.012, 0.025)
        return shaded(np.add(self.outfit.hair, 0.02), 1 + 0.16 * strands + 0.25 * sheen)

    def head(self, x: Points, y: Points, z: Points) -> Points:
        skin, front, aside = np.array(self.outfit.skin), ramp(x, 0.03, 0.05), np.abs(y)
        lips = skin * ((0.88, 0.6, 0.64) if self.outfit.sex == "female" else (0.86, 0.7, 0.72))
        brow = z - 1.659 + 9 * (aside - 0.033) ** 2
        marks = [
            (skin * (1, 0.88, 0.88), oval(aside - 0.046, z - 1.603, (0.022, 0.02), 0.9)),
            (skin * 0.7, oval(aside - 0.03, z - 1.643, (0.021, 0.013), 0.7)),
            (np.multiply(_WHITE, 0.85), oval(aside - 0.031, z - 1.639, (0.0135, 0.005))),
            ((0.13, 0.09, 0.07), oval(aside - 0.031, z - 1.6395, (0.0065, 0.006))),
            (_DARK, 0.7 * oval(aside - 0.032, z - 1.645, (0.015, 0.002), 0.6)),
            (np.multiply(self.outfit.hair, 0.8), oval(aside - 0.033, brow, (0.021, 0.004), 0.5)),
            (skin * 0.6, oval(y, z - 1.591, (0.017, 0.005), 0.6)),
            (lips, oval(y, z - 1.568, (0.024, 0.009), 0.3)),
            (lips * 0.45, oval(y, z - 1.569 - 3 * y * y, (0.025, 0.002), 0.6)),
        ]
        face = self.skin(x, y, z)
        for colour, cover in marks:
            face = over(face, colour, cover * front)
        return over(face, self.hair(x, y, z), self.haired(x, y, z))

    def trunk(self, x: Points, y: Points, z: Points) -> Points:
        top, front, aside = self.outfit.top, ramp(x, 0.0, 0.02), np.abs(y)
        cloth = self._top(x, y, z)
        cloth = shaded(cloth, 1 - 0.16 * band(z, self.hem + 0.012, 0.012))
        if top == "jacket":
            gap = aside - 0.02 - 0.035 * ramp(z, 1.25, 1.48)
            under = _DARK if np.mean(self.outfit.shirt) > 0.55 else _WHITE
            seams = band(gap, 0.002, 0.006) + band(z, 1.02, 0.004) * band(aside, 0.11, 0.035)
            cloth = over(cloth, under, front * ramp(gap, 0.002, -0.002))
            cloth = shaded(cloth, 1 - 0.45 * front * seams)
        if top == "hi_vis":
            tape = band(z, 1.06, 0.022) + band(z, 1.17, 0.022)
            tape = np.maximum(tape, band(aside, 0.095, 0.02) * (z > 1.17))
            vest = shaded(over(_HI_VIS, _REFLECTOR, tape), self._folds(x, y, z, 0.03))
            armhole = oval(aside - 0.19, z - 1.38, (0.045, 0.13), 0.05)
            vee = front * ramp(aside - 0.3 * (z - 1.28), 0.002, -0.002)
            cloth = over(cloth, vest, (1 - armhole) * (1 - vee))
        neck = np.hypot(x - 0.005 + 0.02 * (x < 0), y * 1.12) + 0.6 * np.maximum(1.475 - z, 0)
        cloth = shaded(cloth, 1 - 0.25 * band(neck, 0.088, 0.006))
        cloth = over(cloth, self.skin(x, y, z), ramp(neck, 0.084, 0.08))
        below = shaded(self.bottom(x, y, z), 1 - 0.4 * ramp(z, self.hem - 0.03, self.hem))
        return over(below, cloth, ramp(z, self.hem - 0.003, self.hem + 0.003))

    def arm(self, x: Points, y: Points, z: Points) -> Points:
        creases = band(z, 1.12, 0.03, 0.05) * waves(3, (0.2, 0.2, 0.035), x, y, z)
        sleeve = shaded(self._top(x, y, z), 1 + 0.09 * creases - 0.18 * band(z, self.cuff, 0.02))
        bare = shaded(self.skin(x, y, z), 1 - 0.3 * ramp(z, self.cuff - 0.025, self.cuff))
        return over(bare, sleeve, ramp(z, self.cuff - 0.003, self.cuff + 0.003))

    def hand(self, x: Points, y: Points, z: Points) -> Points:
        between = ramp(z, 0.775, 0.76) * ramp(np.cos(x * (2 * np.pi / 0.02)), 0.4, 1)
        return shaded(self.skin(x, y, z), 1 - 0.35 * between)

    def bottom(self, x: Points, y: Points, z: Points) -> Points:
        gathered = band(z, 0.5, 0.04, 0.06) + ramp(z, 0.25, 0.1) + band(z, 0.82, 0.02, 0.06)
        creases = gathered * waves(4, (0.16, 0.16, 0.04), x, y, z)
        faded = band(z, 0.66, 0.1, 0.12) * ramp(np.abs(x), 0.03, 0.08)
        factor = self._folds(x, y, z, 0.07) + 0.1 * creases + 0.12 * faded
        return shaded(np.add(self.outfit.trousers, 0.015), factor - 0.15 * band(x, 0, 0.003))

    def leg(self, x: Points, y: Points, z: Points) -> Points:
        bare = shaded(self.skin(x, y, z), 1 - 0.35 * ramp(z, self.turn_up - 0.05, self.turn_up))
        bare = over(bare, _WHITE if self.outfit.bottom == "shorts" else _DARK, ramp(z, 0.11, 0.105))
        return over(bare, self.bottom(x, y, z), ramp(z, self.turn_up - 0.003, self.turn_up + 0.003))

    def shoe(self, x: Points, y: Points, z: Points) -> Points:
        laces = band(x, 0.075, 0.035) * band(np.abs(y), 0.1, 0.014) * (1 + np.sin(x * 330)) / 2
        sole = _DARK if self.outfit.shoes[2] < 0.2 else _WHITE
        return over(over(self.outfit.shoes, sole, 0.6 * laces), sole, ramp(z, 0.024, 0.018))

    def _top(self, x: Points, y: Points, z: Points) -> Points:
        colour, pattern = np.add(self.outfit.shirt, 0.01), self.outfit.pattern
        other = colour * 0.45 if colour.mean() > 0.4 else colour * 0.5 + 0.4
        marked = np.zeros_like(z)
        if pattern == "stripes" and self.outfit.top != "jacket":
            marked = ramp(np.sin(z * 130), 0.2, 0.6)
        if pattern == "checks":
            marked = 0.3 * (ramp(np.sin(z * 100), 0, 0.4) + ramp(np.sin((x + y) * 90), 0, 0.4))
        return shaded(over(colour, other, marked), self._folds(x, y, z, 0.06))

    def _folds(self, x: Points, y: Points, z: Points, depth: float) -> Points:
        """Cloth hangs in long folds, whose valleys are narrow and dark, and has a fine weave."""
        slant = z + 0.8 * np.abs(y) + 0.5 * x
        folds = waves(self.outfit.seed + 5, (0.13, 0.11, 0.3), x, y, slant)
        weave = waves(6, (0.012,) * 3, x, y, z)
        return 1 + depth * (0.7 * folds - 1.3 * np.exp(-14 * folds * folds) + 0.3 * weave)


# The heights of the hairline from the forehead round to the nape, for short hair and for long.
_HAIRLINES = (
    [1.703, 1.699, 1.662, 1.628, 1.658, 1.6, 1.575],
    [1.7, 1.675, 1.58, 1.5, 1.5, 1.5, 1.5],
)

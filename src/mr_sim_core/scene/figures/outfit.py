"""What one person looks like: whatever the scene gives, and the rest drawn from a seed."""

from typing import Any, NamedTuple

import numpy as np

from mr_sim_core.geometry.pose import Vector
from mr_sim_core.geometry.solids import Colour
from mr_sim_core.scene.figures.spec import Figure

_SKINS = [
    (0.9, 0.72, 0.62),
    (0.84, 0.64, 0.52),
    (0.76, 0.57, 0.45),
    (0.6, 0.42, 0.3),
    (0.38, 0.25, 0.19),
]
_HAIRS = [
    (0.07, 0.06, 0.06),
    (0.16, 0.11, 0.08),
    (0.32, 0.21, 0.13),
    (0.62, 0.5, 0.32),
    (0.55, 0.54, 0.52),
]
_TOPS = [
    *((0.12, 0.12, 0.14), (0.85, 0.85, 0.83), (0.45, 0.46, 0.48), (0.14, 0.2, 0.36)),
    *((0.62, 0.14, 0.14), (0.24, 0.36, 0.25), (0.5, 0.64, 0.78), (0.74, 0.6, 0.25)),
    *((0.42, 0.3, 0.22), (0.72, 0.45, 0.5)),
]
_BOTTOMS = [
    (0.1, 0.1, 0.11),
    (0.18, 0.24, 0.36),
    (0.32, 0.42, 0.55),
    (0.58, 0.51, 0.39),
    (0.3, 0.3, 0.32),
]
_SHOES = [(0.08, 0.08, 0.08), (0.26, 0.16, 0.1), (0.82, 0.82, 0.8), (0.25, 0.27, 0.32)]


class Outfit(NamedTuple):
    """The defaults are those of the `person` prefab."""

    build: float = 1.0
    sex: str = "male"
    top: str = "sweater"
    bottom: str = "trousers"
    hairstyle: str = "short"
    shirt: Vector = (0.2, 0.45, 0.7)
    trousers: Vector = (0.15, 0.17, 0.25)
    skin: Vector = (0.76, 0.57, 0.45)
    hair: Vector = _HAIRS[1]
    shoes: Vector = _SHOES[1]
    pattern: str = "plain"
    seed: int = 0


def outfit_of(figure: Figure, shirt: Colour | None) -> Outfit:
    """A colour that is the prefab's default counts as not given."""
    outfit = (
        Outfit() if figure.seed is None else _drawn(figure.seed, figure.sex, figure.height < 1.5)
    )
    words = {key: getattr(figure, key) for key in ("build", "sex", "top", "bottom", "hairstyle")}
    colours = {key: getattr(figure, key) for key in ("trousers", "skin", "hair")} | {"shirt": shirt}
    given: dict[str, Any] = {key: colour[:3] for key, colour in colours.items() if colour}
    given = {key: colour for key, colour in given.items() if colour != getattr(Outfit(), key)}
    return outfit._replace(**given, **{key: word for key, word in words.items() if word})


def _drawn(seed: int, sex: str | None, child: bool) -> Outfit:
    rng = np.random.default_rng(seed)

    def one(*options: Any) -> Any:
        return options[rng.integers(len(options))]

    drawn = one("female", "male")
    female = (sex or drawn) == "female"
    return Outfit(
        build=float(np.clip(rng.lognormal(0.02, 0.1), 0.85, 1.35)),
        sex=drawn,
        top=one("t_shirt", "t_shirt", "sweater", "jacket", "jacket"),
        bottom=one("trousers", "trousers", "trousers", "shorts", "skirt" if female else "trousers"),
        hairstyle=one("long", "long", "ponytail", "short")
        if female
        else one(*["short"] * 7, "short" if child else "bald"),
        shirt=one(*_TOPS),
        trousers=one(*_BOTTOMS),
        skin=(skin := one(*_SKINS)),
        hair=one(*_HAIRS[: -1 if child else None]) if skin[0] > 0.7 else one(*_HAIRS[:2]),
        shoes=one(*_SHOES),
        pattern=one("plain", "plain", "plain", "stripes", "checks"),
        seed=seed,
    )

"""The keys of a ``figure``."""

from dataclasses import replace
from importlib import import_module
from typing import Literal

from pydantic import Field, model_validator
from typing_extensions import Self

from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.fields import Colour, Section, at_key

_PERSON_ONLY = ("build", "sex", "top", "bottom", "hairstyle", "trousers", "skin", "hair")


class Figure(Section):
    """What cameras and 3D lidars see in place of the entity's other shapes and its limbs."""

    kind: Literal["person", "cow", "car"]
    height: float = Field(gt=0, le=1e6, description="Of a person, a cow's back or a car's roof.")
    seed: int | None = Field(None, ge=0, description="Draws whatever is not given.")
    build: float | None = Field(None, ge=0.7, le=1.6, description="Girth, where 1 is average.")
    sex: Literal["female", "male"] | None = None
    top: Literal["t_shirt", "sweater", "jacket", "hi_vis"] | None = None
    bottom: Literal["trousers", "shorts", "skirt"] | None = None
    hairstyle: Literal["short", "long", "ponytail", "bald"] | None = None
    trousers: Colour | None = Field(None, description="The colour of the `bottom`.")
    skin: Colour | None = None
    hair: Colour | None = None

    @model_validator(mode="after")
    def _keys_fit_kind(self) -> Self:
        for key in _PERSON_ONLY if self.kind != "person" else ():
            if getattr(self, key) is not None:
                raise at_key(key, f"a {self.kind} has no '{key}'")
        return self

    def surfaces(self, colour: Colour | None) -> list[Solid]:
        """``colour`` is that of the top, the hide or the paint."""
        maker = import_module(f"{__package__}.{self.kind}")
        alpha = colour[3] if colour else 1.0
        return [replace(solid, colour=(1, 1, 1, alpha)) for solid in maker.make(self, colour)]

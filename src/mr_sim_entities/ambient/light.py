"""``light``: a distant light that can turn, fade, or hold only in a zone."""

from itertools import pairwise
from typing import Annotated

from pydantic import Field, model_validator
from typing_extensions import Self

from mr_sim_core.api import Behaviour, Parameters
from mr_sim_core.api.fields import Colour, Duration, at_key

Level = Annotated[float, Field(ge=0, le=10)]


class Light(Behaviour):
    """Shines along its entity's x axis, in place of `world.light`.

    If its entity is a zone, it holds only for cameras inside. Of several, the last one holds.
    """

    class Params(Parameters):
        colour: Colour = Field((1, 1, 1, 1), description="Red, green and blue, from 0 to 1.")
        intensity: Level = Field(0.6, description="Of the directed light.")
        ambient: Level = Field(0.4, description="Of the light from all sides.")
        fade: list[tuple[Duration, Level]] = Field(
            [], description="Pairs of a scenario time and a factor on both, joined by lines."
        )

        @model_validator(mode="after")
        def _in_order(self) -> Self:
            if any(later[0] <= earlier[0] for earlier, later in pairwise(self.fade)):
                raise at_key("fade", "the times in 'fade' must rise")
            return self

    params: Params

"""``gps_zone``: a place where satellite fixes are lost, or poor."""

from typing import Literal

from pydantic import Field, model_validator
from typing_extensions import Self

from mr_sim_core.api import Behaviour, Input, InputError, Output, Parameters
from mr_sim_core.api.fields import Triple


class GpsZone(Behaviour):
    """Denies or degrades the fixes of every `gps` inside its entity, which is a zone."""

    class Params(Parameters):
        effect: Literal["deny", "degrade"] = Field(
            "deny", description="A denied fix has the status NO_FIX, and NaN for a position."
        )
        noise: float = Field(
            0.0, ge=0, le=1e5, description="Added standard deviation, east and north, in metres."
        )
        bias: Triple = Field((0, 0, 0), description="Added metres east, north and up.")

        @model_validator(mode="after")
        def _errors_go_with_degrade(self) -> Self:
            if (self.effect == "degrade") != bool(self.noise or any(self.bias)):
                raise ValueError("'effect: degrade' and a 'noise' or a 'bias' go together")
            return self

    params: Params

    def ports(self) -> dict[str, Input | Output]:
        if not self.entity.region:
            raise InputError("a gps_zone's entity needs a shape and 'zone: true'")
        return {}

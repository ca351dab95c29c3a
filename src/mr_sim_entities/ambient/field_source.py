"""``field_source``: gives off heat, sound, gas or any other scalar quantity."""

from typing import Literal

from pydantic import Field

from mr_sim_core.api import Behaviour, Parameters
from mr_sim_core.api.fields import Fraction, Length, Name


class FieldSource(Behaviour):
    """Each `field_sensor` of its quantity reads it: everywhere, or inside it if it is a zone."""

    class Params(Parameters):
        quantity: Name = Field(description="Any name, such as heat, sound or gas.")
        strength: float = Field(
            ge=-1e30, le=1e30, description="What it adds at its centre, in the sensor's unit."
        )
        falloff: Literal["inverse_square", "gaussian", "uniform"] = Field(
            "inverse_square", description="How it weakens with distance."
        )
        radius: Length = Field(
            1.0, description="Where the inverse square begins, or the Gaussian's sigma, in metres."
        )
        through_walls: Fraction = Field(
            1.0, description="The share that passes each body between it and a sensor."
        )

    params: Params

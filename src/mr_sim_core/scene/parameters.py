"""The parameters that behaviours have in common."""

from typing import Literal

from pydantic import Field

from mr_sim_core.scene.fields import Fraction, Name, Section


class Parameters(Section):
    """The base of every behaviour's ``Params``."""

    type: str = Field(description="A plugin's name, or `file.py:Class`.")
    name: Name | None = Field(None, description="Its name in the entity. By default, its type.")
    when: Literal["real", "virtual"] | None = Field(
        None, description="Use it only while the entity has this reality."
    )
    enabled: bool = Field(True, description="If not, it passes messages on and does nothing else.")
    qos: Literal["reliable", "best_effort"] = Field("reliable", description="Of its outputs.")


class StreamParameters(Parameters):
    """The base for a behaviour that takes in stamped messages."""

    time_offset: float = Field(
        0.0, ge=-4e9, le=4e9, description="Seconds added to an input's stamp to look up poses."
    )
    unplaced: Literal["pass", "drop"] = Field(
        "pass", description="What becomes of a message that cannot be placed."
    )
    min_placed: Fraction = Field(
        0.0, description="The share of its messages that a replay must place to succeed."
    )

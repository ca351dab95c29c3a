"""The kinds of value that a behaviour's ``Params`` are made of."""

from mr_sim_core.scene.fields import (
    Colour,
    Coordinate,
    Duration,
    File,
    Fraction,
    Frame,
    Length,
    Name,
    PoseSpec,
    Rate,
    Section,
    Topic,
    Triple,
    at_key,
)

__all__ = [
    "Colour",
    "Coordinate",
    "Duration",
    "File",
    "Fraction",
    "Frame",
    "Length",
    "Name",
    "PoseSpec",
    "Rate",
    "Section",
    "Topic",
    "Triple",
    "at_key",
]

"""Gives virtual ranges the noise, steps, drop-outs and intensities of a real stream."""

from typing import Any

from mr_sim_core.errors import InputError
from mr_sim_core.interaction import Outcome
from mr_sim_core.matching.beams import BeamMatch
from mr_sim_core.matching.depths import DepthMatch
from mr_sim_core.scene.entity import Entity

__all__ = ["MATCH", "UNLEARNT", "BeamMatch", "DepthMatch", "check_match"]

MATCH = "Virtual returns take on the noise, steps, drop-outs and intensities of those in `input`."
UNLEARNT = Outcome.partial("'match' has seen no smooth real surface yet, so it adds nothing")


def check_match(params: Any, entity: Entity, *replaced: str) -> str | None:
    """The topic that a virtual sensor learns from. ``match`` takes the place of some keys."""
    if not params.match:
        return None
    if not params.input:
        raise InputError("'match' learns from real data, so it needs an 'input'")
    if given := [key for key in replaced if getattr(params, key)]:
        raise InputError(f"'match' learns the '{given[0]}'. Give one or the other")
    return None if entity.real else params.input

"""Effectors: plugins that limit what an actuator array's joints may do."""

from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Any, NamedTuple

from pydantic import Field, model_validator
from typing_extensions import Self

from mr_sim_core.errors import InputError, choices
from mr_sim_core.scene.fields import Coordinate, Section

GROUP = "mr_sim.effectors"


class Limits(NamedTuple):
    """Of one joint, in radians or metres, and those per second."""

    lower: float = float("-inf")
    upper: float = float("inf")
    speed: float = float("inf")


class Effector:
    """Register a subclass under the entry point group ``mr_sim.effectors``."""

    class Params(Section):
        type: str = Field(description="The plugin's name.")
        joints: list[str] | None = Field(None, description="By default, all of the array's.")

    params: Any

    def __init__(self, params: Params) -> None:
        self.params = params

    def limits(self, joint: str, positions: Mapping[str, float]) -> Limits:
        """For one command, given where the joints are. The narrowest of all limits apply."""
        return Limits()


class SpeedLimit(Effector):
    """Slows a command that is too fast, and keeps its path."""

    class Params(Effector.Params):
        speed: float = Field(ge=1e-6, description="Radians or metres per second.")

    def limits(self, joint: str, positions: Mapping[str, float]) -> Limits:
        return Limits(speed=self.params.speed)


class RangeLimit(Effector):
    """Clamps commanded positions."""

    class Params(Effector.Params):
        lower: Coordinate = Field(-2e7, description="Radians or metres.")
        upper: Coordinate = Field(2e7, description="Radians or metres.")

        @model_validator(mode="after")
        def _ordered(self) -> Self:
            if self.lower > self.upper:
                raise ValueError("'lower' is above 'upper'")
            return self

    def limits(self, joint: str, positions: Mapping[str, float]) -> Limits:
        return Limits(self.params.lower, self.params.upper)


_BUILT_IN: dict[str, type[Effector]] = {"speed_limit": SpeedLimit, "range_limit": RangeLimit}


def find_effector(name: Any) -> type[Effector]:
    if isinstance(name, str) and name in _BUILT_IN:
        return _BUILT_IN[name]
    points = {point.name: point for point in entry_points(group=GROUP)}
    if not isinstance(name, str) or name not in points:
        known = choices(str(name), [*_BUILT_IN, *points])
        raise InputError(f"unknown effector type '{name}'. {known}")
    try:
        kind = points[name].load()
    except Exception as error:
        raise InputError(f"the plugin {points[name].value} failed to load: {error!r}") from error
    if not (isinstance(kind, type) and issubclass(kind, Effector)):
        raise InputError(f"the plugin {points[name].value} is not a subclass of Effector")
    return kind

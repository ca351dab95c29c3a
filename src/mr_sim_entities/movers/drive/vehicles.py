"""The kinds of vehicle: how each answers a command over one step."""

import math
from typing import Literal

from pydantic import Field, model_validator
from typing_extensions import Self

from mr_sim_core.api import Parameters, Vector
from mr_sim_core.api.fields import Fraction, at_key
from mr_sim_entities.shared.motion import Motion

_FASTEST = 1e3  # m/s or rad/s, for a robot without limits of its own
_ONLY = {
    "slip": ("skid_steer",),
    "turn_slip": ("skid_steer",),
    "wheel_odometry": ("skid_steer",),
    "max_climb_rate": ("aircraft",),
    "windage": ("aircraft", "boat"),
    "glide": ("boat",),
}


class VehicleParameters(Parameters):
    kind: Literal["differential", "skid_steer", "omnidirectional", "aircraft", "boat"] = Field(
        "differential", description="How it can move."
    )
    max_speed: float | None = Field(None, gt=0, description="On the level, in m/s.")
    max_turn_rate: float | None = Field(None, gt=0, description="Radians per second.")
    acceleration: float | None = Field(
        None, gt=0, description="The limit, in m/s². For an aircraft 3, and for a boat 0.5."
    )
    turn_acceleration: float | None = Field(None, gt=0, description="The limit, in rad/s².")
    slip: float = Field(
        0.05, ge=0, le=0.95, description="Skid steer: the share of its wheels' speed that is lost."
    )
    turn_slip: float = Field(
        0.2, ge=0, le=0.95, description="Skid steer: the share of its wheels' turn that is lost."
    )
    wheel_odometry: bool = Field(
        False, description="Skid steer: odometry counts the wheels' turns, blind to slip."
    )
    max_climb_rate: float | None = Field(None, gt=0, description="Aircraft: m/s, up or down.")
    windage: Fraction | None = Field(
        None,
        description="The share of the wind's velocity that it drifts at. "
        "For an aircraft 0.2, and for a boat 0.04.",
    )
    glide: float = Field(
        1.0, ge=0.01, le=1e3, description="Boat: the time constant of its sideways motion, in s."
    )

    @model_validator(mode="after")
    def _keys_of_its_kind(self) -> Self:
        for key, kinds in _ONLY.items():
            if key in self.model_fields_set and self.kind not in kinds:
                raise at_key(key, f"'{key}' is for kind {' or '.join(kinds)}, not {self.kind}")
        return self


def _clamp(value: float, most: float) -> float:
    return most if value > most else -most if value < -most else value


def _shorten(x: float, y: float, most: float) -> tuple[float, float]:
    length = math.hypot(x, y)
    return (x, y) if length <= most else (x * most / length, y * most / length)


class Differential:
    """Goes ahead and turns. The other kinds change what they need to."""

    acceleration, windage = math.inf, 0.0
    floats = False  # whether it keeps its course as it turns, and slides along what it meets
    grip = 1.0, 1.0  # the shares of the commanded speed and turn that it achieves

    def __init__(self, params: VehicleParameters, dt: float) -> None:
        self._params, self._dt = params, dt
        self._speed, self._turn = params.max_speed or _FASTEST, params.max_turn_rate or _FASTEST
        self._gain = (params.acceleration or self.acceleration) * dt
        self._turn_gain = (params.turn_acceleration or math.inf) * dt
        if params.windage is not None:
            self.windage = params.windage

    def answer(self, now: Motion, command: Motion, drift: Vector) -> Motion:
        """The next motion. ``drift`` is the wind's share, along the vehicle's own axes."""
        return self._ahead(now, command, 0.0), 0.0, 0.0, self._turned(now, command)

    def _ahead(self, now: Motion, command: Motion, drift: float) -> float:
        wanted = _clamp(command[0], self._speed) * self.grip[0] + drift
        return now[0] + _clamp(wanted - now[0], self._gain)

    def _turned(self, now: Motion, command: Motion) -> float:
        wanted = _clamp(command[3], self._turn) * self.grip[1]
        return now[3] + _clamp(wanted - now[3], self._turn_gain)


class SkidSteer(Differential):
    """Its wheels or tracks drag, most of all in a turn."""

    def __init__(self, params: VehicleParameters, dt: float) -> None:
        super().__init__(params, dt)
        self.grip = 1 - params.slip, 1 - params.turn_slip


class Omnidirectional(Differential):
    """Goes any way on the level. Its limits hold for the sum of both directions."""

    def answer(self, now: Motion, command: Motion, drift: Vector) -> Motion:
        x, y = _shorten(_clamp(command[0], 1e9), _clamp(command[1], 1e9), self._speed)
        x, y = _shorten(x + drift[0] - now[0], y + drift[1] - now[1], self._gain)
        return now[0] + x, now[1] + y, 0.0, self._turned(now, command)


class Aircraft(Omnidirectional):
    """Hovers, and stays level."""

    acceleration, windage, floats = 3.0, 0.2, True

    def answer(self, now: Motion, command: Motion, drift: Vector) -> Motion:
        x, y, _, turn = super().answer(now, command, drift)
        climb = _clamp(command[2], self._params.max_climb_rate or _FASTEST) + drift[2]
        return x, y, now[2] + _clamp(climb - now[2], self._gain), turn


class Boat(Differential):
    """Has thrust only ahead and astern, so it skids through a turn."""

    acceleration, windage, floats = 0.5, 0.04, True

    def answer(self, now: Motion, command: Motion, drift: Vector) -> Motion:
        aside = drift[1] + (now[1] - drift[1]) * math.exp(-self._dt / self._params.glide)
        return self._ahead(now, command, drift[0]), aside, 0.0, self._turned(now, command)


KINDS: dict[str, type[Differential]] = {
    "differential": Differential,
    "skid_steer": SkidSteer,
    "omnidirectional": Omnidirectional,
    "aircraft": Aircraft,
    "boat": Boat,
}

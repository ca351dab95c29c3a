"""``field_sensor``: reads a scalar field, or adds it to a real reading."""

import math
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from mr_sim_core.api import UNCHANGED, Scene, Stimulus, choices
from mr_sim_core.api.fields import Duration, Name, Rate
from mr_sim_core.api.messages import SECOND, Message, header, ros
from mr_sim_entities.ambient.field_source import FieldSource
from mr_sim_entities.ambient.sources import at_stamp, enabled, reaching
from mr_sim_entities.sensors.instrument import Instrument, InstrumentParameters
from mr_sim_entities.shared.walls import walls_between

_VALUES: dict[type, str] = {
    ros.std_msgs__msg__Float64: "data",
    ros.std_msgs__msg__Float32: "data",
    ros.sensor_msgs__msg__Temperature: "temperature",
    ros.sensor_msgs__msg__Illuminance: "illuminance",
    ros.sensor_msgs__msg__RelativeHumidity: "relative_humidity",
    ros.sensor_msgs__msg__FluidPressure: "fluid_pressure",
}
_NEPERS = math.log(10) / 10  # per decibel of power


class _Reading(NamedTuple):
    message: Message
    stamp: int
    shares: list[tuple[float, float]]  # each source's strength, and the share that arrives


class FieldSensor(Instrument):
    """A thermometer, a microphone or a nose: it reads each `field_source` of its quantity."""

    class Params(InstrumentParameters):
        quantity: Name = Field(description="As the sources name it.")
        message: Literal[
            "Float64", "Float32", "Temperature", "Illuminance", "RelativeHumidity", "FluidPressure"
        ] = Field("Float64", description="What a virtual sensor publishes. A real one takes any.")
        rate: Rate = Field(10, description="Readings per second, of a virtual sensor.")
        ambient: float = Field(
            0.0, ge=-1e30, le=1e30, description="What a virtual sensor reads far from any source."
        )
        decibels: bool = Field(False, description="Readings and strengths are dB, so powers add.")
        response_time: Duration = Field(0.0, description="Its time constant, in seconds.")
        noise: float = Field(0.0, ge=0, le=1e30, description="Standard deviation, in its unit.")

    params: Params
    types = tuple(_VALUES)

    def made(self) -> type:
        return next(kind for kind in _VALUES if kind.__name__.endswith(f"_{self.params.message}"))

    def warnings(self, scene: Scene) -> list[str]:
        given = {source.params.quantity for source in enabled(scene, FieldSource)}
        wanted = self.params.quantity
        return (
            [] if wanted in given else [f"nothing gives off '{wanted}'. {choices(wanted, given)}"]
        )

    def setup(self) -> None:
        super().setup()
        sources = enabled(self.world.scene, FieldSource)
        self._sources = [s for s in sources if s.params.quantity == self.params.quantity]
        self.world.prepare(rays=any(source.params.through_walls < 1 for source in self._sources))

    def process(self, stimulus: Stimulus) -> _Reading:
        point, stamp, shares = self.point(stimulus), stimulus.stamp, []
        for source, pose in reaching(self._sources, point, at_stamp(self.world, stamp)):
            params = source.params
            share = _falloff(source, math.dist(point, pose.xyz))
            if params.through_walls < 1:
                ends = self.entity, source.entity
                share *= params.through_walls ** walls_between(
                    self.world, stamp, point, pose.xyz, ends
                )
            shares.append((params.strength, share))
        return _Reading(stimulus.message or self._blank(stamp), stamp, shares)

    def model(self, reading: _Reading) -> _Reading:
        (message, stamp, shares), params = reading, self.params
        key = _VALUES[type(message)]
        before = getattr(message, key)
        if params.decibels:
            levels = [level * _NEPERS + math.log(share) for level, share in shares if share]
            added = float(np.logaddexp.reduce([before * _NEPERS, *levels])) - before * _NEPERS
            added /= _NEPERS
        else:
            added = sum(strength * share for strength, share in shares)
        after = before + self._lagged(added, stamp) + self.rng.normal(0, params.noise)
        if self.entity.real and (after == before or not math.isfinite(after)):
            return _Reading(UNCHANGED, stamp, shares)
        setattr(message, key, after)
        if hasattr(message, "variance") and (message.variance or not self.entity.real):
            message.variance += params.noise**2
        return reading

    def respond(self, reading: _Reading) -> None:
        self.send(reading.message, reading.stamp)

    def _blank(self, stamp: int) -> Message:
        kind, value = self.made(), self.params.ambient
        return (
            kind(value) if _VALUES[kind] == "data" else kind(header(stamp, self.frame), value, 0.0)
        )

    def _lagged(self, value: float, stamp: int) -> float:
        if self.params.response_time and math.isfinite(value):
            last, held = self.state.get("lag", (stamp, value))
            value += (held - value) * math.exp(
                -abs(stamp - last) / SECOND / self.params.response_time
            )
            self.state["lag"] = [stamp, value]
        return value


def _falloff(source: FieldSource, distance: float) -> float:
    params = source.params
    if params.falloff == "gaussian":
        return math.exp(-((distance / params.radius) ** 2) / 2)
    return 1.0 if params.falloff == "uniform" else 1 / max(distance / params.radius, 1.0) ** 2

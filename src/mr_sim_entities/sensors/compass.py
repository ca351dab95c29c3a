"""``compass``: a virtual magnetometer, or errors and magnets on a real one's readings."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from mr_sim_core.api import UNCHANGED, Stimulus, Vector
from mr_sim_core.api.fields import Rate
from mr_sim_core.api.messages import MagneticField, Message, Vector3, header, vector_of
from mr_sim_entities.ambient.magnet import EARTH, Magnet, Tesla, disturbance
from mr_sim_entities.ambient.sources import at_stamp, enabled
from mr_sim_entities.sensors.instrument import (
    Errors,
    Instrument,
    InstrumentParameters,
    diagonal,
    widened,
)


class _Reading(NamedTuple):
    message: Message
    stamp: int
    added: Vector = (0.0, 0.0, 0.0)  # tesla, along the sensor's axes


class Compass(Instrument):
    """Gives MagneticField, in tesla along its own axes. Each `magnet` disturbs it."""

    class Params(InstrumentParameters):
        rate: Rate = Field(20, description="Readings per second, of a virtual compass.")
        earth_field: Tesla = Field(
            EARTH, description="Tesla east, north and up, for a virtual compass."
        )
        noise: float = Field(0.0, ge=0, le=0.01, description="Standard deviation, in tesla.")
        bias: Tesla = Field((0, 0, 0), description="Tesla along its own axes, as from hard iron.")
        drift: float = Field(0.0, ge=0, le=0.01, description="As `noise`, but it changes slowly.")
        drift_time: float = Field(60.0, gt=0, description="The drift's time constant, in seconds.")

    params: Params
    types = (MagneticField,)

    def setup(self) -> None:
        super().setup()
        params = self.params
        self._magnets = enabled(self.world.scene, Magnet)
        self._errors = Errors(params.bias, params.noise, params.drift, params.drift_time)

    def process(self, stimulus: Stimulus) -> _Reading:
        message, stamp = stimulus.message, stimulus.stamp
        if message and not self._magnets:
            return _Reading(message, stamp)
        pose = self.pose(stimulus)
        inward = pose.inverse().rotate
        if message is None:
            earth = Vector3(*inward(self.params.earth_field))
            message = MagneticField(header(stamp, self.frame), earth, np.zeros(9))
        added = disturbance(self._magnets, pose.xyz, at_stamp(self.world, stamp))
        return _Reading(message, stamp, inward(added))

    def model(self, reading: _Reading) -> _Reading:
        (message, stamp, (a, b, c)), errors, real = reading, self._errors, self.entity.real
        if real and not (errors.present or a or b or c):
            return _Reading(UNCHANGED, stamp)
        x, y, z = vector_of(message.magnetic_field)
        field = errors.spoil((x + a, y + b, z + c), self.rng, self.state, "drift", stamp)
        added, own = diagonal(1, 1, 1) * errors.variance, message.magnetic_field_covariance
        message.magnetic_field = Vector3(*field)
        message.magnetic_field_covariance = widened(own, added) if real else added
        return reading

    def respond(self, reading: _Reading) -> None:
        self.send(reading.message, reading.stamp)

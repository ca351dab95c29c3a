"""``imu``: a virtual inertial sensor, or errors on a real one's readings."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import Field

from mr_sim_core.api import UNCHANGED, Pose, Stimulus, Vector
from mr_sim_core.api.fields import Rate, Triple
from mr_sim_core.api.messages import SECOND, Message, Vector3, header, ros, vector_of
from mr_sim_core.api.messages import Imu as ImuMessage
from mr_sim_entities.ambient.magnet import EARTH, Magnet, Tesla, disturbance
from mr_sim_entities.ambient.sources import at_stamp, enabled
from mr_sim_entities.sensors.instrument import (
    Errors,
    Instrument,
    InstrumentParameters,
    diagonal,
    widened,
)

from .inertia import felt, lead_in

_Quaternion = ros.geometry_msgs__msg__Quaternion
_VECTORS = ("angular_velocity", "linear_acceleration")
_ABSENT = -1  # as a covariance's first element: the sensor does not give that part


class _Reading(NamedTuple):
    message: Message
    stamp: int
    deviation: float = 0.0  # radians that magnets add to its yaw


class Imu(Instrument):
    """Gives Imu as REP 145 has it: it reads +g upwards at rest, and yaw 0 is east."""

    class Params(InstrumentParameters):
        rate: Rate = Field(100, description="Readings per second, of a virtual IMU.")
        gyro_noise: float = Field(0.0, ge=0, le=100, description="Standard deviation, in rad/s.")
        gyro_bias: Triple = Field((0, 0, 0), description="In rad/s, along its own axes.")
        gyro_drift: float = Field(0.0, ge=0, le=100, description="As the noise, but slow.")
        accel_noise: float = Field(0.0, ge=0, le=1e3, description="Standard deviation, in m/s².")
        accel_bias: Triple = Field((0, 0, 0), description="In m/s², along its own axes.")
        accel_drift: float = Field(0.0, ge=0, le=1e3, description="As the noise, but slow.")
        orientation_noise: float = Field(0.0, ge=0, le=3, description="Standard deviation, in rad.")
        orientation_drift: float = Field(0.0, ge=0, le=3, description="As the noise, but slow.")
        drift_time: float = Field(100.0, gt=0, description="The drifts' time constant, in seconds.")
        magnetic: bool = Field(
            False, description="Its yaw comes from a magnetometer, so each `magnet` turns it."
        )
        earth_field: Tesla = Field(EARTH, description="Tesla east, north and up, for `magnetic`.")

    params: Params
    types = (ImuMessage,)

    def setup(self) -> None:
        super().setup()
        p, scene = self.params, self.world.scene
        self._magnets = enabled(scene, Magnet) if p.magnetic else []
        self._errors = {
            "angular_velocity": Errors(p.gyro_bias, p.gyro_noise, p.gyro_drift, p.drift_time),
            "linear_acceleration": Errors(p.accel_bias, p.accel_noise, p.accel_drift, p.drift_time),
            "orientation": Errors(
                (0, 0, 0), p.orientation_noise, p.orientation_drift, p.drift_time
            ),
        }
        # Between two steps of the world the path is straight, so a difference must span a step.
        self._span = math.ceil(p.rate / scene.world.rate)

    def process(self, stimulus: Stimulus) -> _Reading | None:
        message, stamp = stimulus.message, stimulus.stamp
        if message and not self._magnets:
            return _Reading(message, stamp)
        pose = self.pose(stimulus)
        deviation = self._deviation(pose.xyz, stamp)
        if message:
            return _Reading(message, stamp, deviation)
        samples = self._sample(stamp, pose)
        if len(samples) <= 2 * self._span:
            return None
        stamp, pose, turn, force = felt(samples, self.world.scene.world.gravity)
        head, unset = header(stamp, self.frame), np.zeros(9)
        parts = _Quaternion(*pose[3:]), unset, Vector3(*turn), unset, Vector3(*force), unset
        return _Reading(ImuMessage(head, *parts), stamp, deviation)

    def model(self, reading: _Reading | None) -> _Reading | None:
        if reading is None:
            return None
        (message, stamp, deviation), real, changed = reading, self.entity.real, False
        for part, errors in self._errors.items():
            covariance = getattr(message, f"{part}_covariance")
            turned = deviation and part not in _VECTORS
            if covariance[0] == _ABSENT or not (errors.present or turned):
                continue
            value, added = getattr(message, part), diagonal(1, 1, 1) * errors.variance
            truth = vector_of(value) if part in _VECTORS else (0.0, 0.0, deviation)
            spoilt = errors.spoil(truth, self.rng, self.state, part, stamp)
            setattr(message, part, Vector3(*spoilt) if part in _VECTORS else _turned(value, spoilt))
            setattr(message, f"{part}_covariance", widened(covariance, added) if real else added)
            changed = True
        return reading if changed or not real else _Reading(UNCHANGED, stamp)

    def respond(self, reading: _Reading | None) -> None:
        if reading:
            self.send(reading.message, reading.stamp)

    def _sample(self, stamp: int, pose: Pose) -> list[list[float]]:
        """The latest samples of the path. They start afresh after a jump or a pause."""
        robot, period = self.entity.robot, round(SECOND / self.params.rate)
        samples, jumps = self.state.get("samples"), self.world.jumps(robot.path) if robot else 0
        if (
            not samples
            or jumps != self.state["jumps"]
            or not 0 < stamp - samples[-1][0] < (period + SECOND)
        ):
            samples = lead_in(stamp, pose, self.world.velocity(stamp), period, self._span)
        samples = [*samples[-2 * self._span :], [stamp, *pose]]
        self.state.update(samples=samples, jumps=jumps)
        return samples

    def _deviation(self, point: Vector, stamp: int) -> float:
        if not self._magnets:
            return 0.0
        x, y, _ = disturbance(self._magnets, point, at_stamp(self.world, stamp))
        east, north, _ = self.params.earth_field
        return math.atan2(north, east) - math.atan2(north + y, east + x)


def _turned(q: Message, turn: list[float]) -> Message:
    """An orientation turned about the world's axes."""
    pose = Pose.from_rotation_vector((0, 0, 0), turn) @ Pose(0, 0, 0, q.x, q.y, q.z, q.w)
    return _Quaternion(*pose[3:])

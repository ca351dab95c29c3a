"""What small sensors share: a real one adds to its input, and a virtual one ticks at a rate."""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from mr_sim_core.api import (
    Behaviour,
    Failed,
    Input,
    InputError,
    Mount,
    Output,
    Pose,
    Stimulus,
    StreamParameters,
    Topic,
    Vector,
    default_frame,
    mount_ports,
)
from mr_sim_core.api.fields import Frame
from mr_sim_core.api.messages import SECOND, Message


class InstrumentParameters(StreamParameters):
    input: Topic | None = Field(None, description="The real sensor's. A virtual one ignores it.")
    output: Topic = Field(description="Its readings.")
    frame: Frame | None = Field(None, description="Of a virtual sensor. By default, its path.")


class Instrument(Behaviour):
    """``Params`` has a ``rate``, and derives from ``InstrumentParameters``."""

    types: ClassVar[tuple[type, ...]]

    def ports(self) -> dict[str, Input | Output]:
        params, real = self.params, self.entity.real
        if real and not params.input:
            raise InputError(f"a real {params.type} needs an 'input', or 'reality: virtual'")
        return {
            "input": Input(params.input if real else None, *self.types),
            "output": Output(params.output, *(() if real else (self.made(),)), like="input"),
            **mount_ports(self.entity),
        }

    def made(self) -> type:
        """The type that a virtual one publishes."""
        return self.types[0]

    def rate(self) -> float | None:
        return None if self.entity.real else self.params.rate

    def setup(self) -> None:
        own = self.world.frame_of(self.entity.path)
        self.frame = self.params.frame or own or default_frame(self.entity)
        self._mount = Mount(self, self.frame)

    def pose(self, stimulus: Stimulus) -> Pose:
        """Of the frame that its readings are in."""
        self.world.require()
        head = getattr(stimulus.message, "header", None)
        return self.world.sensor_pose(stimulus.stamp, head.frame_id if head else "")

    def point(self, stimulus: Stimulus) -> Vector:
        """Where it is. Without a mount in the scene or in tf, its parent's origin will do."""
        self.world.require()
        try:
            return self.pose(stimulus).xyz
        except Failed:
            return self.world.pose(stimulus.stamp).xyz

    def send(self, message: Message, stamp: int) -> None:
        if not self.entity.real:
            self._mount.broadcast(stamp)
        self.publish("output", message)


class Errors(NamedTuple):
    """A constant bias, white noise, and a drift that is a first-order Gauss-Markov process.

    ``noise`` and ``drift`` are standard deviations on each axis, and ``drift_time`` is in seconds.
    """

    bias: Vector
    noise: float
    drift: float
    drift_time: float

    @property
    def variance(self) -> float:
        return self.noise**2 + self.drift**2

    @property
    def present(self) -> bool:
        return bool(self.variance or any(self.bias))

    def random(self, rng: Generator, state: dict[str, Any], key: str, stamp: int) -> np.ndarray:
        """The noise and the drift at a stamp. The drift is remembered in ``state[key]``."""
        error = rng.normal(0, self.noise, 3) if self.noise else np.zeros(3)
        if self.drift:
            last, wander = state.get(key, (-math.inf, (0, 0, 0)))
            kept = math.exp(-abs(stamp - last) / SECOND / self.drift_time)
            wander = np.multiply(wander, kept) + rng.normal(0, self.drift * (1 - kept**2) ** 0.5, 3)
            state[key] = [stamp, wander.tolist()]
            error += wander
        return error

    def spoil(
        self, truth: Vector, rng: Generator, state: dict[str, Any], key: str, stamp: int
    ) -> list[float]:
        if not self.present:
            return list(truth)
        return (self.random(rng, state, key, stamp) + self.bias + truth).tolist()


def diagonal(x: float, y: float, z: float) -> NDArray[np.float64]:
    return np.array([x, 0.0, 0.0, 0.0, y, 0.0, 0.0, 0.0, z])


def widened(covariance: NDArray[np.float64], added: NDArray[np.float64]) -> NDArray[np.float64]:
    """A real sensor's covariance with more error. One that is unknown or absent stays so."""
    return covariance + added if covariance[0] >= 0 and covariance.any() else covariance

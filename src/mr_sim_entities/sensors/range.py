"""``range``: adds virtual bodies to a real sonar or infrared ranger, or is a virtual one."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np
from pydantic import Field

from mr_sim_core.api import (
    UNCHANGED,
    Behaviour,
    Failed,
    Input,
    InputError,
    Mount,
    Output,
    Pose,
    Sight,
    Stimulus,
    StreamParameters,
    Topic,
    Vector,
    default_frame,
    messages,
    mount_ports,
)
from mr_sim_core.api.fields import Frame, Length, Rate
from mr_sim_core.api.messages import Message, header, stamp_of

_SPACING = math.radians(0.5)  # between the rays of a cone, as far as its rings allow
_MOST_RINGS = 20


class Range(Behaviour):
    """Reports the nearest surface in a cone round its x axis. The floor gives no echo."""

    class Params(StreamParameters):
        input: Topic | None = Field(None, description="Range. A virtual ranger ignores it.")
        output: Topic = Field(description="Range.")
        noise: float = Field(
            0, ge=0, le=10, description="Metres of uniform error, either way, on virtual hits."
        )
        keep_invalid: bool = Field(False, description="Leaves NaN and error codes as they came.")
        frame: Frame | None = Field(None, description="Of a virtual ranger. By default, its path.")
        rate: Rate = Field(10, description="Readings per second of a virtual ranger.")
        radiation: Literal["ultrasound", "infrared"] = Field(
            "ultrasound", description="Of a virtual ranger."
        )
        fov: float = Field(0.26, ge=0, le=math.pi, description="Its cone's full angle, in radians.")
        range_min: float = Field(0.1, ge=0, le=1e6, description="Of a virtual ranger, in metres.")
        range_max: Length = Field(5.0, description="Of a virtual ranger, in metres.")

    params: Params

    def ports(self) -> dict[str, Input | Output]:
        if self.entity.real and not self.params.input:
            raise InputError("a real ranger needs an 'input', or make it 'reality: virtual'")
        if self.params.range_min > self.params.range_max:
            raise InputError("range_min must not be more than range_max")
        return {
            "input": Input(self.params.input if self.entity.real else None, messages.Range),
            "output": Output(self.params.output, messages.Range, like="input"),
            **mount_ports(self.entity),
        }

    def rate(self) -> float | None:
        return None if self.entity.real else self.params.rate

    def outline(self) -> list[tuple[Vector, Vector]]:
        half, turns = self.params.fov / 2, np.linspace(0, math.tau, 13)
        rim = [tuple(end) for end in (0.4 * _ring(half, turns)).tolist()]
        sides = [((0.0, 0.0, 0.0), end) for end in rim[:-1:3]]
        return [] if self.entity.real else [*pairwise(rim), *sides]

    def setup(self) -> None:
        self._mount = Mount(self, self.params.frame or default_frame(self.entity))
        entities = self.world.scene.entities
        self._echoes = np.array([all(s.kind != "plane" for s in e.solids) for e in entities])
        self.world.prepare(rays=True)

    def process(self, stimulus: Stimulus) -> tuple[Message, Pose, Sight]:
        reading, stamp = stimulus.message or self._blank(stimulus.stamp), stimulus.stamp
        if not 0 <= reading.field_of_view <= math.tau:
            raise Failed("a reading's field_of_view is not from 0 to 2π")
        return (
            reading,
            self.world.sensor_pose(stamp, reading.header.frame_id),
            self.world.sight(stamp),
        )

    def model(self, placed: tuple[Message, Pose, Sight]) -> Message:
        reading, pose, sight = placed
        rays, limit = _cone(reading.field_of_view) @ pose.matrix[:3, :3].T, self._limit(reading)
        sight = sight._replace(visible=sight.visible & self._echoes)
        nearest = sight.cast(np.tile(pose.xyz, (len(rays), 1)), rays, np.full(len(rays), limit))[
            0
        ].min()
        if nearest == np.inf:
            return UNCHANGED if self.entity.real else reading
        if noise := self.params.noise:
            nearest = min(nearest + self.rng.uniform(-noise, noise), limit)
        reading.range = float(nearest) if nearest >= reading.min_range else -math.inf
        return reading

    def respond(self, reading: Message) -> None:
        if not self.entity.real:
            self._mount.broadcast(stamp_of(reading))
        self.publish("output", reading)

    def _limit(self, reading: Message) -> float:
        """How far a virtual body may be and still be reported. What is too close stays so."""
        real, low, high = reading.range, reading.min_range, reading.max_range
        if real == -math.inf or (self.params.keep_invalid and not real >= low):
            return 0.0
        return real if low <= real <= high and real > 0 else high

    def _blank(self, stamp: int) -> Message:
        params, head = self.params, header(stamp, self._mount.frame)
        limits = params.fov, params.range_min, params.range_max
        return messages.Range(head, int(params.radiation == "infrared"), *limits, math.inf, 0.0)


def _ring(angle: float, turns: np.ndarray) -> np.ndarray:
    aside = math.sin(angle)
    return np.c_[np.full(len(turns), math.cos(angle)), aside * np.cos(turns), aside * np.sin(turns)]


@lru_cache(maxsize=16)
def _cone(angle: float) -> np.ndarray:
    """Unit rays in rings round the x axis, out to the very rim."""
    rings = min(math.ceil(angle / 2 / _SPACING), _MOST_RINGS)
    turns = (np.linspace(0, math.tau, 4 * ring, endpoint=False) for ring in range(1, rings + 1))
    around = (_ring(angle / 2 * ring / rings, turn) for ring, turn in enumerate(turns, 1))
    return np.vstack([(1.0, 0.0, 0.0), *around])

"""``laser``: adds virtual bodies to a real planar scan, or makes the scans of a virtual scanner."""

import math
from dataclasses import fields, replace
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field
from typing_extensions import Self

from mr_sim_core.api import (
    UNCHANGED,
    Behaviour,
    Failed,
    Input,
    InputError,
    Materials,
    Mount,
    Outcome,
    Output,
    Pose,
    Stimulus,
    StreamParameters,
    Topic,
    Vector,
    default_frame,
    mount_ports,
)
from mr_sim_core.api.fields import Frame, Length, Rate
from mr_sim_core.api.matching import MATCH, UNLEARNT, BeamMatch, check_match
from mr_sim_core.api.messages import LaserScan, Message, header, stamp_of

from .models import MODELS, ScanModel
from .ranges import beam_limits, drop, merge
from .sweep import fan, knots, sweep

MOST_BEAMS = 1_000_000


class _Placed(NamedTuple):
    scan: LaserScan
    stamps: list[int]
    poses: list[Pose]  # one, or several through a rolling scan


class Laser(Behaviour):
    """A planar scanner. A real one augments `input`; a virtual one scans at `rate`."""

    class Params(StreamParameters):
        input: Topic | None = Field(
            None, description="LaserScan. A virtual laser reads it to `match`."
        )
        output: Topic = Field(description="LaserScan.")
        model: Literal["sick_lms200", "hokuyo_utm30lx"] | None = Field(
            None, description="Sets `noise` and, for a virtual laser, the keys from `rate` on."
        )
        noise: float | None = Field(
            None, ge=0, le=10, description="Metres of uniform error, either way, on virtual hits."
        )
        match: bool = Field(False, description=MATCH)
        rolling: bool = Field(False, description="Casts each beam from the pose at its own time.")
        keep_invalid: bool = Field(False, description="Leaves NaN and error codes as they came.")
        fill_no_return: bool = Field(
            False, description="Writes no-returns as just under `range_max`, so costmaps clear."
        )
        intensity: float | None = Field(
            None,
            ge=0,
            le=1e30,
            description="Of a return from reflectivity 1. By default, twice the scan's median; "
            "a virtual laser gives intensities only if it is set.",
        )
        frame: Frame | None = Field(None, description="Of a virtual laser. By default, its path.")
        rate: Rate | None = Field(None, description="Scans per second. By default 10.")
        beams: int | None = Field(None, ge=1, le=MOST_BEAMS, description="By default 360.")
        angle_min: float | None = Field(None, ge=-7, le=7, description="By default -π.")
        angle_max: float | None = Field(None, ge=-7, le=7, description="By default π less 1°.")
        range_min: float | None = Field(None, ge=0, le=1e6, description="By default 0.05 m.")
        range_max: Length | None = Field(None, description="By default 30 m.")

    params: Params
    _match: BeamMatch | None = None

    def ports(self) -> dict[str, Input | Output]:
        if self.entity.real and not self.params.input:
            raise InputError("a real laser needs an 'input', or make it 'reality: virtual'")
        if (model := self._model()).range_min >= model.range_max:
            raise InputError("range_min must be less than range_max")
        sample = check_match(self.params, self.entity, "noise", "intensity")
        return {
            "input": Input(self.params.input if self.entity.real else None, LaserScan),
            "sample": Input(sample, LaserScan, role="side"),
            "output": Output(self.params.output, LaserScan, like="input"),
            **mount_ports(self.entity),
        }

    def rate(self) -> float | None:
        return None if self.entity.real else self._model().rate

    def outline(self) -> list[tuple[Vector, Vector]]:
        if self.entity.real and not self.params.model:
            return []
        model = self._model()
        angles = np.linspace(model.angle_min, model.angle_max, 37).tolist()
        rim = [(0.4 * math.cos(angle), 0.4 * math.sin(angle), 0.0) for angle in angles]
        return [*pairwise(rim), ((0.0, 0.0, 0.0), rim[0]), ((0.0, 0.0, 0.0), rim[-1])]

    def setup(self) -> None:
        self._device = self._model()
        self._mount = Mount(self, self.params.frame or default_frame(self.entity))
        self._materials = Materials(self.world.scene)
        self.world.prepare(rays=True)
        beam_limits.load()
        merge.load()
        self._gains = np.append(2 * self._materials.reflectivity, 1.0)
        self._match = (self._match or BeamMatch()) if self.params.match else None
        if self._match:
            drop.load()

    def receive(self, port: str, message: Message) -> None:
        if port == "sample":
            self._learn(message)

    def process(self, stimulus: Stimulus) -> _Placed:
        scan, stamp = stimulus.message, stimulus.stamp
        if scan is None:
            scan, stamp = self._blank(stamp)
        elif len(scan.ranges) > MOST_BEAMS:
            raise Failed(f"a scan has more beams than the limit of {MOST_BEAMS:,}")
        elif not math.isfinite(scan.angle_min + scan.angle_increment):
            raise Failed("a scan's angles are not finite")
        stamps = knots(scan, stamp) if self.params.rolling else [stamp]
        frame = scan.header.frame_id
        return _Placed(scan, stamps, [self.world.sensor_pose(at, frame) for at in stamps])

    def model(self, placed: _Placed) -> Message:
        scan, stamps, poses = placed
        low, high = scan.range_min, scan.range_max
        ranges, limits = scan.ranges.astype(np.float32), np.empty(len(scan.ranges))
        beam_limits(ranges, low, high, self.params.keep_invalid, limits)
        thin = partial(self._materials.thin, rng=self.rng)
        if len(poses) == 1:
            found, bodies = fan(self.world.sight(stamps[0]), scan, poses[0], limits, thin)
        else:
            found, bodies = sweep(self.world, scan, stamps, poses, limits, thin)
        changed, lit = False, len(scan.intensities) == len(ranges)
        if self._match and self.entity.real:
            self._learn(scan)
        matched = self._match if self._match and self._match.ready else None
        intensities = np.array(scan.intensities if lit else (), np.float32)
        if matched:
            given = found, self._gains[bodies], scan.angle_increment, self._seed(), intensities
            changed = drop(found, matched.apply(*given), limits, ranges)
        elif noise := self._device.noise:
            found = np.minimum(found + self.rng.uniform(-noise, noise, len(found)), limits)
            found[bodies < 0] = np.inf
        changed |= merge(found, low, high if self.params.fill_no_return else 0.0, ranges)
        if self.entity.real and not changed:
            return UNCHANGED
        scan.ranges = ranges
        if lit:
            scan.intensities = intensities if matched else self._intensities(intensities, bodies)
        return scan

    def respond(self, scan: Message) -> Outcome | None:
        if not self.entity.real:
            self._mount.broadcast(stamp_of(scan))
        self.publish("output", scan)
        return UNLEARNT if self._match and not self._match.ready else None

    def carry_over(self, old: Self) -> None:
        self._match = old._match

    def _learn(self, scan: LaserScan) -> None:
        assert self._match
        ranges, lit = (np.ascontiguousarray(a, np.float32) for a in (scan.ranges, scan.intensities))
        limits = max(0.0, scan.range_min), scan.range_max if scan.range_max > 0 else math.inf
        lit = lit if len(lit) == len(ranges) else lit[:0]
        self._match.learn(ranges, lit, limits, scan.angle_increment, self._seed())

    def _seed(self) -> int:
        return int(self.rng.bit_generator.random_raw()) >> 1

    def _model(self) -> ScanModel:
        given = {f.name: getattr(self.params, f.name, None) for f in fields(ScanModel)}
        base = MODELS[self.params.model] if self.params.model else ScanModel()
        return replace(base, **{name: value for name, value in given.items() if value is not None})

    def _blank(self, now: int) -> tuple[LaserScan, int]:
        """A scan without returns that ends now, and its stamp."""
        model = self._device
        step = (model.angle_max - model.angle_min) / max(model.beams - 1, 1)
        turn = model.turn_time or 1 / model.rate
        per_beam = turn * abs(step) / math.tau if self.params.rolling else 0.0
        stamp = max(now - round(per_beam * (model.beams - 1) * 1e9), 0)
        ranges = np.full(model.beams, np.inf, np.float32)
        lit = self.params.intensity is not None or (self._match and self._match.lit)
        intensities = np.zeros(model.beams if lit else 0, np.float32)
        angles, times = (model.angle_min, model.angle_max, step), (per_beam, 1 / model.rate)
        limits, head = (model.range_min, model.range_max), header(stamp, self._mount.frame)
        return LaserScan(head, *angles, *times, *limits, ranges, intensities), stamp

    def _intensities(self, real: np.ndarray, bodies: np.ndarray) -> np.ndarray:
        full = self.params.intensity
        if full is None:
            lit = real[real > 0]
            full = 2 * float(np.partition(lit, len(lit) // 2)[len(lit) // 2]) if len(lit) else 100.0
        virtual = self._materials.reflectivity[bodies] * full
        return np.where(bodies < 0, real, virtual.astype(np.float32))

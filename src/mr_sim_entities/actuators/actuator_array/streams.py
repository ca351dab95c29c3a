"""What lets a real arm take hundreds of commands a second, of positions or of velocities."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mr_sim_core.api import Floats, Limits, Outcome

from .arm import ArmParameters
from .clearance import Clearance
from .plan import Plan

FRESH = 0.05  # seconds for which a look at the world serves further commands
_ROOM = 0.25  # metres, the most free space that is looked for
_SAME_WAY = 0.0005  # metres by which a command's path may differ from one that was checked
_SLIDING, _STEP = 0.002, 0.004  # metres


class FreeSpace(NamedTuple):
    """No part of the arm is within ``room`` metres of anything, at these positions."""

    positions: Mapping[str, float]
    sweeps: Mapping[str, float]
    room: float
    steady: float

    @classmethod
    def around(
        cls, clearance: Clearance, positions: Mapping[str, float], now: float
    ) -> "FreeSpace":
        return cls(dict(positions), clearance.sweeps, clearance.room(_ROOM), now)

    def holds(self, plan: Plan, positions: Mapping[str, float], steady: float) -> bool:
        """Whether a whole plan stays inside it, with the other joints at these positions."""
        if steady - self.steady > FRESH or self.room <= 0:
            return False
        moved = {
            n: abs(at - self.positions[n]) * self.sweeps[n]
            for n, at in positions.items()
            if n in self.sweeps
        }
        others = sum(metres for name, metres in moved.items() if name not in plan.names)
        own = [(self.positions[name], self.sweeps[name]) for name in plan.names]
        return all(
            sum(abs(at - centre) * sweep for at, (centre, sweep) in zip(point, own, strict=True))
            < self.room - others
            for point in plan.points
        )


class _Look(NamedTuple):
    """How far the way was free along a velocity."""

    start: Floats
    velocity: Floats
    free: float  # seconds
    outcome: Outcome | None
    steady: float


class VelocityGuard:
    """Scales a command of velocities by one factor, so that the arm can stop before a touch."""

    def __init__(self, params: ArmParameters, weights: Sequence[float]) -> None:
        self._latency, self._deceleration = params.latency, params.deceleration
        self._weights = np.array(weights)
        self._look: _Look | None = None

    def path(self, names: list[str], start: Sequence[float], velocity: Sequence[float]) -> Plan:
        """Where the arm would be by the time that it had stopped. Its times start at 0."""
        seconds = self._latency + max(map(abs, velocity)) / (2 * self._deceleration)
        end = [at + speed * seconds for at, speed in zip(start, velocity, strict=True)]
        return Plan(names, [0.0, seconds], [list(start), end])

    def factor(
        self,
        path: Plan,
        limits: Mapping[str, Limits],
        clearance: Callable[[], Clearance] | None,
        steady: float,
    ) -> tuple[float, Outcome | None]:
        """Without a ``clearance``, the path is known to be free."""
        (start, end), seconds = np.array(path.points), path.times[1]
        velocity = (end - start) / seconds
        if not velocity.any():
            return 1.0, None
        free, outcome = (
            self._free(path, velocity, clearance, steady) if clearance else (seconds, None)
        )
        in_range = seconds * _share(path, path.clamped(limits))
        speeds = [limits[name].speed if name in limits else math.inf for name in path.names]
        top = float((speeds / np.maximum(np.abs(velocity), 1e-12)).min())
        if min(free, in_range) >= seconds and top >= 1:
            return 1.0, None
        # At a factor k it goes on for k * latency, and then brakes for k² * braking.
        braking, latency = seconds - self._latency, self._latency
        free = max(min(free, in_range), 0.0)
        factor = 2 * free / (latency + math.sqrt(latency**2 + 4 * braking * free))
        return min(factor, top, 1.0), outcome or Outcome.full("limited by an effector")

    def _free(
        self, path: Plan, velocity: Floats, clearance: Callable[[], Clearance], steady: float
    ) -> tuple[float, Outcome | None]:
        """The seconds of the path that are free. A fresh look along nearly the same way serves."""
        start, seconds, look = np.array(path.points[0]), path.times[1], self._look
        if look and steady - look.steady < FRESH / 2 and look.outcome:
            gone = float((start - look.start) @ look.velocity / (look.velocity @ look.velocity))
            aside = np.abs(start - look.start - gone * look.velocity)
            if (aside + np.abs(velocity - look.velocity) * seconds) @ self._weights < _SAME_WAY:
                return look.free - gone, look.outcome
        checker = clearance()
        allowed, outcome = checker.vet(path)
        free = seconds * _share(path, allowed)
        length = float(np.abs(velocity) @ self._weights) * seconds
        if outcome and free / seconds * length < _STEP and self._slides(path, checker, length):
            free, outcome = seconds, None
        self._look = _Look(start, velocity, free, outcome, steady)
        return free, outcome

    def _slides(self, path: Plan, checker: Clearance, length: float) -> bool:
        """A slide along a surface curves into it if the joints' velocities are held."""
        if checker.vet(path.cut(0, min(_STEP / length, 1.0)))[1]:
            return False
        checker.slop = _SLIDING
        return checker.vet(path)[1] is None


def _share(path: Plan, allowed: Plan) -> float:
    """How much of a straight path the joint that is held back most may go."""
    moves = zip(*path.points, allowed.points[-1], strict=True)
    return min((at - start) / (end - start) for start, end, at in moves if end != start)

"""The virtual twin of a guarded robot, and the check that the robot itself obeyed."""

from mr_sim_core.api import Outcome, Pose
from mr_sim_core.api.messages import SECOND, nanoseconds
from mr_sim_entities.shared.motion import Motion, arc

from .base_model import Brakes, SentCommands
from .limiter import BaseState, Decision, Limiter
from .sweep import speed

DISOBEYED = "the robot did not obey"
TOO_DEEP = 0.02  # metres
_LINGER = 2 * SECOND  # that the twin stays apart once the robot is free again
_TICK = 0.02  # seconds
_FELT = 0.95  # a body that leaves more of the speed than this is no reason to part
_GRACE = 0.25  # seconds, beyond the latency
_SLACK = 0.05, 0.15  # m/s and rad/s of noise


class Twin:
    """It parts from the robot where a response is partial, and does what physics would have.

    It gets the client's whole command. Bodies stop it; limits and zones do not.
    """

    def __init__(self) -> None:
        self.pose: Pose | None = None
        self.spared: Outcome | None = None  # what would have held back a robot that only reports
        self._stamp = self._parted = 0

    def advance(
        self, limiter: Limiter, fix: BaseState, motion: Motion, held_back: bool, report: bool
    ) -> None:
        """Moves it to the present."""
        seconds = min(max((fix.now - self._stamp) / SECOND, 1e-3), 0.5) if self.pose else _TICK
        self._stamp = fix.now
        here = fix.pose @ arc(fix.motion, fix.age)
        real = limiter.collide(fix, here, motion, seconds) if report else Decision()
        if self.pose is None or real.scale < _FELT:
            self.spared = real.outcome if real.scale < _FELT else None
        if held_back or real.scale < _FELT or (self.spared and limiter.inside(fix, here)):
            self.pose, self._parted = self.pose or here, fix.now
        if self.pose is not None:
            share = limiter.collide(fix, self.pose, motion, seconds).scale
            self.pose = self.pose @ arc(motion, seconds * share)
            if not 0 <= fix.now - self._parted <= _LINGER:
                self.pose = None


class Obedience:
    """The post-condition: a robot that is held back slows as the model says, and stays out."""

    def __init__(self) -> None:
        self._ceiling: tuple[float, float] | None = None  # the speed and turn that it may have
        self._stamp = self._obeyed = 0
        self._depth = 0.0

    def obeyed(
        self, fix: BaseState, decision: Decision, sent: SentCommands, brakes: Brakes, latency: float
    ) -> bool:
        measured = speed(fix.motion), abs(fix.motion[3])
        if decision.scale >= 1 or self._ceiling is None:
            self._ceiling = None if decision.scale >= 1 else measured
            self._stamp, self._obeyed, self._depth = fix.now, fix.now, decision.depth
            return True
        seconds, self._stamp = (fix.now - self._stamp) / SECOND, fix.now
        linear, angular = sent.fastest(fix.now - nanoseconds(fix.age + latency + _GRACE))
        self._ceiling = (
            max(self._ceiling[0] - brakes.linear * seconds, linear),
            max(self._ceiling[1] - brakes.angular * seconds, angular),
        )
        limits = zip(measured, self._ceiling, _SLACK, strict=True)
        if all(value <= 1.1 * most + slack for value, most, slack in limits):
            self._obeyed = fix.now
        self._depth = min(self._depth, decision.depth)
        in_time = fix.now - self._obeyed < nanoseconds(_GRACE)
        return in_time and decision.depth <= self._depth + TOO_DEEP

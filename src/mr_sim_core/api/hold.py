"""When a guard holds its robot, and when it lets go. Bases and arms share these rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mr_sim_core.api.process import LONG_HOLD, HoldCheck
from mr_sim_core.api.view import WorldView
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND, Message

_SETTLE = 0.25  # seconds of holding after a stall or a leap, for old commands to drain


@dataclass(frozen=True)
class StopCommand:
    """What the watchdog publishes for a guard that has died or hangs.

    A stamp in ``message`` is moved on by the time that has passed. With ``joint_states``, which
    names an input, the watchdog fills in the positions that the arm has by then. The message is
    then a JointTrajectory, a JointState, or a Float64MultiArray whose labels name the joints.
    """

    port: str
    message: Message
    joint_states: str | None = None


class Hold:
    """Make one in ``setup``, and ``check`` it before each command and several times a second.

    It lets go by itself at the start and after a short hold, and otherwise on ``release``.
    ``requires`` are the paths of the entities that must not be stale. ``long_hold`` and
    ``timeout`` are seconds. ``stale`` may give one more reason to hold, or "".
    """

    def __init__(
        self,
        world: WorldView,
        requires: Sequence[str],
        *,
        long_hold: float = 3.0,
        timeout: float = 0.3,
        stale: Callable[[], str] = str,
    ) -> None:
        self._world, self._requires, self._stale = world, requires, stale
        self._long_hold, self._timeout = long_hold, timeout
        self._state = world._hold_state()
        robot = world._entity.robot
        self._robot = robot.path if robot else None

    @property
    def latched(self) -> bool:
        """Whether it waits for ``release``."""
        return bool(self._state.latch)

    @property
    def outdated(self) -> bool:
        """Whether the guard has stalled since its last check, so must check again before it sends.

        The watchdog may have stopped the robot meanwhile.
        """
        last = self._state.seen
        return last is not None and self._world.steady - last.steady > self._timeout

    def check(self) -> Failed | None:
        """Why the robot must be held now, if it must."""
        state, steady = self._state, self._world.steady
        state.timeout = self._timeout
        self._notice_upsets(steady)
        cause = self._cause()
        state.engaged |= cause is None
        if cause is not None and state.since is None:
            state.since, state.first = steady, cause.reason
        if state.engaged and state.since is not None and steady - state.since > self._long_hold:
            state.latch = state.latch or f"{LONG_HOLD} ({state.first.removeprefix('held: ')})"
        if cause is None or not state.engaged:
            state.since = None
        return cause or (Failed(f"held until released: {state.latch}") if state.latch else None)

    def release(self) -> str:
        """The answer of a ``release`` service. Raises ``Failed`` while the cause remains."""
        self.check()
        if cause := self._cause():
            raise Failed(f"The robot is still {cause}.")
        latch, self._state.latch = self._state.latch, ""
        return f"Released, after {latch}." if latch else "The robot was not held."

    def _cause(self) -> Failed | None:
        """What is wrong at this moment."""
        world, state = self._world, self._state
        try:
            world.require()
        except Failed as failure:
            return Failed(f"held: {failure.reason}", failure.detail)
        steady, newest = world.steady, world.newest(self._robot)
        if newest != state.newest[0] or (newest or 0) > world.now:  # A replay reads ahead.
            state.newest = newest, steady
        if state.upset and steady < state.upset[0]:
            return Failed(state.upset[1])
        if stale := self._stale() or world.stale(self._requires):
            return Failed(f"held: {stale}")
        if newest is not None and steady - state.newest[1] > world.scene.world.stale_after:
            return Failed("held: the stamps of the robot's poses stand still")
        if steady > state.watched_until:
            return Failed(
                "held: the watchdog is silent",
                "nothing would stop the robot if the guard died. If you start processes one by "
                "one, start `mr-sim run SCENE --process watchdog` too",
            )
        return None

    def _notice_upsets(self, steady: float) -> None:
        world, state = self._world, self._state
        restarts = world._restarts(self._requires)
        seen = HoldCheck(steady, world.now, world.epoch, world.jumps(self._robot), restarts)
        last, state.seen = state.seen, seen
        if not (state.engaged and last):
            return
        waited, passed = steady - last.steady, (seen.now - last.now) / SECOND
        if passed < -0.1:
            state.require_release("time went back")
        elif seen.jumps > last.jumps:
            state.require_release("the pose jumped")
        elif seen.epoch != last.epoch:
            state.require_release("the world was restarted")
        elif seen.restarts != last.restarts:
            for path, _ in seen.restarts.items() - last.restarts.items():
                state.require_release(f"the process of '{path}' was restarted")
        if waited > self._timeout:
            state.upset = steady + _SETTLE, "held: the guard was stalled"
            if state.since is None:
                state.since, state.first = last.steady, state.upset[1]
        elif passed > 1 + 20 * waited:
            state.upset = steady + _SETTLE, "held: time jumped ahead"

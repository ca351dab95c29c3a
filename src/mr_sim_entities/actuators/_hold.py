"""When a guard holds its robot, and when it lets go."""

from collections.abc import Sequence

from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND
from mr_sim_core.view import WorldView

WAITING = "held until released"
_SETTLE = 0.25  # seconds of holding after a stall or a leap, for old commands to drain


class Hold:
    """It lets go by itself at the start and after a short hold, and otherwise on ``release``."""

    def __init__(self) -> None:
        self.engaged = False  # whether it has let go since it was activated
        self.latch = ""  # what it waits for ``release`` after
        self._since: float | None = None
        self._first = ""  # the reason that the present hold began with
        self._upset: tuple[float, Failed] | None = None
        self._epoch: int | None = None
        self._jumps = 0
        self._clocks: tuple[float, int] | None = None  # steady seconds and the stamp, last time
        self._newest: tuple[int | None, float] = (None, 0.0)  # a pose's stamp, and when it came

    def begin(self) -> None:
        """A new activation is a new start, unless a release is still owed."""
        self.engaged, self._since, self._clocks = bool(self.latch), None, None

    def check(
        self, world: WorldView, required: Sequence[str], long_hold: float, stall: float
    ) -> Failed | None:
        """Why the robot must be held now, if it must. Call it several times a second."""
        steady = world.steady
        self._notice_upsets(world, steady, stall)
        cause = self.cause(world, required)
        if not self.engaged and cause is None:
            self.engaged = True
            if (world.shared() or {}).get("driving") == world.epoch:
                self.latch = "the guard was restarted"
        if cause is not None and self._since is None:
            self._since, self._first = steady, cause.reason
        if self.engaged and self._since is not None and steady - self._since > long_hold:
            self.latch = self.latch or f"a long hold ({self._first})"
        if cause is not None:
            self._since = self._since if self.engaged else None
            return cause
        self._since = None
        return Failed(f"{WAITING}: {self.latch}") if self.latch else None

    def cause(self, world: WorldView, required: Sequence[str]) -> Failed | None:
        """What is wrong at this moment."""
        try:
            world.require()
        except Failed as failure:
            return Failed(f"held: {failure.reason}", failure.detail)
        steady, newest = world.steady, world.newest()
        if newest != self._newest[0] or (newest or 0) > world.now:  # A replay reads ahead.
            self._newest = newest, steady
        if self._upset and steady < self._upset[0]:
            return self._upset[1]
        if stale := world.stale(required):
            return Failed(f"held: {stale}")
        if newest is not None and steady - self._newest[1] > world.scene.world.stale_after:
            return Failed("held: the stamps of the robot's poses stand still")
        return None

    def _notice_upsets(self, world: WorldView, steady: float, stall: float) -> None:
        now, epoch, jumps = world.now, world.epoch, world.jumps()
        if self.engaged and self._clocks:
            waited, passed = steady - self._clocks[0], (now - self._clocks[1]) / SECOND
            if passed < -0.1:
                self.latch = self.latch or "time went back"
            elif jumps > self._jumps:
                self.latch = self.latch or "the pose jumped"
            elif epoch != self._epoch:
                self.latch = "the world was restarted" if self._yields() else self.latch
            if waited > stall:
                self._upset = steady + _SETTLE, Failed("held: the guard was stalled")
                if self._since is None:
                    self._since, self._first = self._clocks[0], self._upset[1].reason
            elif passed > 1 + 20 * waited:
                self._upset = steady + _SETTLE, Failed("held: time jumped ahead")
        self._clocks, self._epoch, self._jumps = (steady, now), epoch, jumps

    def _yields(self) -> bool:
        """Whether a restarted world explains more than the latch does, which may be its effect."""
        return not self.latch or self.latch.startswith("a long hold")

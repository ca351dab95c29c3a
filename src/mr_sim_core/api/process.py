"""What a behaviour's view of the world, and its outputs, need from the process that runs it."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import Message
from mr_sim_core.scene.entity import Attached

LONG_HOLD = "a long hold"


class HoldCheck(NamedTuple):
    """What a hold saw when it was last checked."""

    steady: float
    now: int
    epoch: int | None
    jumps: int
    restarts: dict[str, int]


@dataclass
class HoldState:
    """It lasts through edits and resets, and no snapshot brings it back."""

    timeout: float = 0.3  # seconds of the guard's silence after which the watchdog acts
    watched_until: float = float("inf")  # steady seconds; live, a watchdog must keep extending it
    engaged: bool = False  # whether it has let go since it was activated
    latch: str = ""  # what it waits for ``release`` after
    since: float | None = None  # when the present hold began
    first: str = ""  # the reason that it began with
    upset: tuple[float, str] | None = None  # until when it settles, and after what
    seen: HoldCheck | None = None
    newest: tuple[int | None, float] = (None, 0.0)  # a pose's stamp, and when it came

    @property
    def free(self) -> bool:
        return self.engaged and self.since is None and not self.latch

    def begin(self) -> None:
        """A new activation is a new start, unless a release is still owed."""
        self.engaged, self.since, self.seen = bool(self.latch), None, None

    def require_release(self, reason: str) -> None:
        """The first reason stands, except that a long hold gives way to what caused it."""
        if not self.latch or self.latch.startswith(LONG_HOLD):
            self.latch = reason


class Process(Protocol):
    now: int
    """World time, in nanoseconds."""

    def steady(self) -> int: ...

    def require_world(self) -> None: ...

    def staleness(self, attached: Attached) -> str: ...

    def restarts(self) -> Mapping[str, int]: ...

    def hold_state(self, key: str) -> HoldState: ...

    def later(self, work: Callable[[], Any]) -> "Future[Any]": ...

    def reshape(self, key: str, pieces: Mapping[str, str]) -> None: ...

    def place(
        self, path: str, stamp: int, pose: Pose | None, frame: str, child: str, *, everywhere: bool
    ) -> None: ...


class Outputs(Protocol):
    guarded: list[str]
    """The ports that vet commands."""

    def outputs_like(self, port: str | None) -> list[str]: ...

    def publish(self, port: str, message: Message) -> None: ...

    def wanted(self, port: str) -> bool: ...

    def output_type(self, port: str) -> type | None: ...

    def tell(self, data: Any) -> None: ...

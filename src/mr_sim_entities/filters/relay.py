"""What ``fault`` and ``radio`` share: any type goes in, and comes out in order, perhaps later."""

from collections import deque
from functools import cache

from pydantic import Field, field_validator

from mr_sim_core.api import (
    UNCHANGED,
    Behaviour,
    Failed,
    Input,
    Output,
    Stimulus,
    StreamParameters,
    Topic,
    choices,
)
from mr_sim_core.api.messages import Message, TFMessage, message_class, nanoseconds, ros, type_name

LONGEST_DELAY = 60.0  # seconds
_MOST_HELD, _MOST_BYTES = 100_000, 512 * 2**20
_RELEASE = 0.002  # seconds between looks at the held messages


@cache
def _standard() -> dict[str, type]:
    kinds = (getattr(ros, name) for name in dir(ros) if "__msg__" in name)
    return {type_name(kind): kind for kind in kinds if kind is not TFMessage}


class RelayParameters(StreamParameters):
    input: Topic = Field(description="A topic of any standard type, or of the type `message`.")
    output: Topic = Field(description="Of the same type.")
    message: str | None = Field(
        None, description="Its type, as in sensor_msgs/Imu. By default, what is published."
    )
    sporadic: bool = Field(
        False, description="Silence is normal, as for commands: it is never stale or missing."
    )

    @field_validator("message")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if message_class(name) in (None, TFMessage):
            names = [known.replace("/msg/", "/") for known in _standard()]
            raise ValueError(f"'{name}' is not a type that can be relayed. {choices(name, names)}")
        return name


class Relay(Behaviour):
    """Messages that are still held when the node stops, or when time goes back, are lost."""

    def delays(self) -> bool:
        """Whether ``forward`` may be given a delay."""
        raise NotImplementedError

    def ports(self) -> dict[str, Input | Output]:
        only = self.params.message and message_class(self.params.message)
        types = (only,) if only else _standard().values()
        return {
            "input": Input(self.params.input, *types, required=not self.params.sporadic),
            "output": Output(self.params.output, like="input"),
        }

    def watch_period(self) -> float | None:
        return _RELEASE if self.delays() or self.latest.get("held") else None

    def setup(self) -> None:
        # Each with the time that it is due, and its size. In ``latest`` they outlast an edit.
        self._held: deque[tuple[int, int, Message]] = self.latest.setdefault("held", deque())
        self._size = sum(size for _, size, _ in self._held)

    def stop(self) -> None:
        self._held.clear()
        self._size = 0

    def finish(self) -> None:
        while self._held:
            self.publish("output", self._held.popleft()[2])
        self._size = 0

    def watch(self) -> None:
        if not self.state.get("holding"):  # The state is emptied when time goes back.
            self.stop()
        while self._held and self._held[0][0] <= self.world.now:
            _, size, message = self._held.popleft()
            self._size -= size
            self.publish("output", message)

    def forward(self, stimulus: Stimulus, message: Message, delay: float) -> None:
        """Sends a message, or ``UNCHANGED``, after a delay in seconds and after all before it."""
        self.watch()
        if not (delay or self._held):
            self.publish("output", message)
            return
        size = len(stimulus.raw or b"")
        if len(self._held) >= _MOST_HELD or self._size + size > _MOST_BYTES:
            raise Overflow("too many messages are delayed", "the limit is 100,000, or 512 MiB")
        kept = stimulus.message if message is UNCHANGED else message
        self._held.append((self.world.now + nanoseconds(delay), size, kept))
        self._size += size
        self.state["holding"] = True

    def fail(self, stimulus: Stimulus, failure: Failed) -> None:
        if self.params.unplaced == "pass" and not isinstance(failure, Overflow):
            self.forward(stimulus, UNCHANGED, 0.0)


class Overflow(Failed):
    """A message is lost because too many are held."""

"""A behaviour's topics, and what arrives on them."""

from dataclasses import dataclass
from typing import Any, Literal

from mr_sim_core.messages import Message
from mr_sim_core.messages.registry import full_name, store_of

TF, TF_STATIC = "/tf", "/tf_static"


class Input:
    """A topic that a behaviour reads, as any of ``types``. With no topic, the port is unused.

    A type is a class or a name, such as ``my_msgs/msg/Thing``.
    A ``stimulus`` runs the three stages. A ``side`` input, such as a calibration, goes to
    ``receive``. A ``pose`` input goes to ``locate``, in every process and ahead of the others.
    An ``original`` input must hold nothing virtual: where its topic is the scene's augmented form
    of another, it reads that one.
    """

    action: tuple[str, str] | None = None  # for a port of an action: its type, and which half

    def __init__(
        self,
        topic: str | None,
        *types: type | str,
        role: Literal["stimulus", "side", "pose"] = "stimulus",
        required: bool = True,
        original: bool = False,
    ) -> None:
        self.topic, self.role, self.required, self.original = topic, role, required, original
        self.types = _classes(topic, types)


class Output:
    """A topic that a behaviour writes. With no topic, the port is unused.

    ``like`` names the input that it is the augmented form of. It then has that input's type, an
    unplaced message passes through it, and ``replay --replace`` gives it that input's name.
    ``guards`` names the input whose commands it vets: nothing passes through it unvetted.
    ``depths`` says that its images hold distances, which displays show in colours.
    """

    action: tuple[str, str] | None = None

    def __init__(
        self,
        topic: str | None,
        *types: type | str,
        like: str | None = None,
        guards: str | None = None,
        latched: bool = False,
        depths: bool = False,
    ) -> None:
        self.topic, self.types, self.latched = topic, _classes(topic, types), latched
        self.like, self.guards, self.depths = like, guards, depths


def _classes(topic: str | None, types: tuple[type | str, ...]) -> tuple[type, ...]:
    """An unused port needs no definition of the types that it names."""
    named = [full_name(kind) for kind in types if topic and isinstance(kind, str)]
    classes = [kind for kind in types if not isinstance(kind, str)]
    return (*classes, *(store_of(name).types[name] for name in named))


@dataclass(slots=True)
class Stimulus:
    """A message on an input or, with no port and no message, a tick of the behaviour's rate."""

    port: str | None
    message: Message
    stamp: int  # nanoseconds on the robot's clock, with ``time_offset`` applied
    received: int = 0  # steady nanoseconds
    raw: Any = None  # the bytes that the message came as


class _Unchanged:
    def __repr__(self) -> str:
        return "UNCHANGED"


UNCHANGED: Any = _Unchanged()
"""Publish this in place of a message to send the stimulus on bit for bit, without encoding it."""

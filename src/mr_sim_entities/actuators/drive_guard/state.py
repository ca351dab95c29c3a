"""What a guard remembers, and the messages that it sends."""

from dataclasses import dataclass, field

from mr_sim_core.api import FULL, Outcome, Pose, Velocity
from mr_sim_core.api.messages import Message, Twist, TwistStamped, header, twist_message

from .base_model import SentCommands
from .twin import Obedience, Twin

BURST = 10  # zeros


@dataclass
class GuardState:
    """All that a guard remembers. A restored snapshot must never revive a command, so this is no
    part of the behaviour's ``state``."""

    sent: SentCommands = field(default_factory=SentCommands)
    twin: Twin = field(default_factory=Twin)
    obedience: Obedience = field(default_factory=Obedience)
    command: Velocity | None = None  # the client's, until it is dropped
    heard: float = 0.0  # the steady time of that command
    scale: float = 1.0  # that it was last sent with
    owed: bool = False  # whether it has yet to be sent
    spent: float = 0.0  # seconds of work on commands since the last check between them
    outcome: Outcome = FULL  # of the last one that was ruled on
    held: bool = False
    ghost: Pose | None = None  # as the world was last told
    zeros: int = 0  # that are left of a burst
    kind: type | None = None  # the type of the client's messages
    frame: str = ""


def command_message(
    kind: type | None, command: Velocity, scale: float, stamp: int, frame: str
) -> Message:
    """A share of a command, as a Twist unless ``kind`` is TwistStamped."""
    (x, y, z), (a, b, c) = command
    share = Velocity(
        (x * scale + 0.0, y * scale + 0.0, z * scale + 0.0),  # Adding zero turns -0.0 into 0.0.
        (a * scale + 0.0, b * scale + 0.0, c * scale + 0.0),
    )
    twist: Twist = twist_message(share)
    return TwistStamped(header(max(stamp, 0), frame), twist) if kind is TwistStamped else twist

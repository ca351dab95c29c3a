"""Who is in a room. A seat outlasts its connection, so that a reload rejoins."""

import math
import secrets
from dataclasses import dataclass, field

from mr_sim_bridge.web.room.avatar import Avatar
from mr_sim_bridge.web.room.channel import PageSocket
from mr_sim_bridge.web.room.protocol import Drive
from mr_sim_bridge.web.room.standstill import Standstill

SILENCE = 0.5  # seconds without a word from an operator, after which the robot is stopped
HELD = 20.0  # seconds that an absent participant's avatar or robot waits for them


@dataclass(eq=False)
class Seat:
    """A person has an ``avatar`` and a ``number``, and an operator a ``robot``."""

    name: str
    record: bool
    number: int = 0
    avatar: Avatar | None = None
    robot: str | None = None
    key: str = field(default_factory=lambda: secrets.token_urlsafe(18))
    channel: PageSocket | None = None
    left: float = math.inf  # when its connection ended
    stick: Drive | None = None
    heard: float = -math.inf  # when the stick came
    offset: tuple[float, float] = (0.0, 0.0)  # the last that its page was told
    halt: str = ""  # why its robot does not move, as its page was told
    standstill: Standstill = field(default_factory=Standstill)
    logged: str = ""  # its id in the log, from when it first agreed to be recorded

    def live_stick(self, now: float) -> Drive | None:
        return self.stick if self.channel and now - self.heard < SILENCE else None

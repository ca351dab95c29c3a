"""All that a page may say, as JSON. No message names an entity to move, so none can be misused."""

import unicodedata
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)

from mr_sim_core.errors import InputError

UPDATE_RATE = 30.0  # Hz, of a page's messages and of the world's poses
LARGEST_MESSAGE = 2048  # bytes
LONGEST_NAME = 40
_MOST_PER_SECOND, _BURST = 120.0, 240.0  # messages
_DIRECTION_MARKS = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")

# Why a socket was closed. After any other code the page comes back by itself.
REFUSED, REPLACED, NO_TOKEN = 4000, 4001, 4002


def _tidy(name: str) -> str:
    words = " ".join(name.split())
    return "".join(
        c for c in words if unicodedata.category(c) != "Cc" and c not in _DIRECTION_MARKS
    )


def _turned(pose: tuple[float, ...]) -> tuple[float, ...]:
    if not 0.9 < sum(part * part for part in pose[3:]) < 1.1:
        raise ValueError("the quaternion is not of unit length")
    return pose


_Metres = Annotated[float, Field(ge=-1e6, le=1e6)]
_Unit = Annotated[float, Field(ge=-1.001, le=1.001)]
_Word = Annotated[str, Field(max_length=200)]
_Pose = Annotated[
    tuple[_Metres, _Metres, _Metres, _Unit, _Unit, _Unit, _Unit], AfterValidator(_turned)
]


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Browse(_Message):
    """Asks for the list of rooms, and perhaps for their floor plans."""

    type: Literal["browse"]
    plans: bool = False
    token: _Word | None = None


class Join(_Message):
    """With the ``key`` from an earlier welcome, it takes the same seat again."""

    type: Literal["join"]
    token: _Word | None = None
    room: _Word
    role: Literal["person", "operator"]
    name: Annotated[str, Field(max_length=LONGEST_NAME), AfterValidator(_tidy)] = ""
    record: bool
    robot: _Word | None = None
    key: _Word | None = None


class Move(_Message):
    """A person's head and hands, x forward and z up, where they would be without walls."""

    type: Literal["move"]
    head: _Pose
    left: _Pose | None = None
    right: _Pose | None = None


class Drive(_Message):
    """An operator's stick, and where they look: radians left of the robot's heading."""

    type: Literal["drive"]
    ahead: float = Field(ge=-1, le=1)
    turn: float = Field(ge=-1, le=1)
    look: float = Field(ge=-7, le=7)


class Leave(_Message):
    type: Literal["leave"]


Request = Browse | Join | Move | Drive | Leave
_REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])


def parse(text: str | bytes) -> Request:
    try:
        return _REQUEST.validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:60] or "message"
        raise InputError(f"The room cannot use this {place}: {first['msg'][:200]}.") from None


class Allowance:
    """A bucket that fills at a steady rate, up to its size."""

    def __init__(self, now: float, rate: float = _MOST_PER_SECOND, size: float = _BURST) -> None:
        self._rate, self._size, self._left, self._time = rate, size, size, now

    def take(self, amount: float, now: float) -> float:
        """As much of ``amount`` as is there."""
        self._left = min(self._left + (now - self._time) * self._rate, self._size)
        taken = min(amount, self._left)
        self._left, self._time = self._left - taken, now
        return taken

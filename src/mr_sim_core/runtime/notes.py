"""The notes that the processes of a live graph send each other.

A behaviour goes by its key, ``entity.path:name``. A process goes by a random sender id, which is
new at every start.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

from mr_sim_core import plain_data
from mr_sim_core.geometry.pose import Pose


@dataclass(frozen=True)
class Tell:
    """Data from a behaviour's message part for its step part."""

    key: str
    data: Any


@dataclass(frozen=True)
class Activated:
    """A behaviour's node was activated or deactivated."""

    key: str
    active: bool


@dataclass(frozen=True)
class Pulse:
    """A behaviour has just placed a message, so its stream is fresh."""

    key: str


@dataclass(frozen=True)
class Placed:
    """Where a followed entity was. No pose means that it is lost."""

    path: str
    stamp: int
    pose: Pose | None
    frame: str
    child: str


@dataclass(frozen=True)
class Reshaped:
    """Some pieces that a behaviour has given the surroundings, and the names of all that it has."""

    key: str
    pieces: dict[str, str]
    names: str  # with spaces between them


@dataclass(frozen=True)
class Recall:
    """The world asks for ``Memories``, for a snapshot."""


@dataclass(frozen=True)
class Memories:
    """The state of one process's message parts, by key."""

    parts: dict[str, Any]


@dataclass(frozen=True)
class Running:
    """A process is there. It says so twice a second."""

    process: str
    host: str
    pid: int
    uptime: float  # seconds
    active: bool  # whether all its nodes are


@dataclass(frozen=True)
class SceneProposed:
    """The world is preparing a scene. ``difference`` is JSON, from the scene with digest ``base``.

    Without a base it is the world's whole present scene. With a ``digest``, a process whose own
    files give another one asks for the world's.
    """

    number: int
    base: str
    difference: str
    digest: str = ""


@dataclass(frozen=True)
class ScenePrepared:
    """The answer to a proposal: the digest that it gave here, or why it cannot run here.

    With neither, this process has another base, and will ask for the whole scene.
    """

    number: int
    digest: str = ""
    refusal: str = ""


@dataclass(frozen=True)
class SceneWanted:
    """The world's states belong to a scene that this process lacks."""


@dataclass(frozen=True)
class FileWanted:
    """A chunk of the list of the scene's files, or of the file with a hash."""

    name: str
    offset: int


@dataclass(frozen=True)
class Heartbeat:
    """A guard is alive, and this is how to stop its robot once it is not."""

    key: str
    timeout: float  # seconds of silence
    driving: bool  # whether a successor must wait for ``release``
    ended: bool = False  # it was deactivated, and sends no more of these
    free: bool = False  # it is not held, so a watchdog's stop would cross its commands
    topic: str = ""
    msgtype: str = ""  # empty while it is unknown
    message: str = ""  # the stop command's bytes in hexadecimal, once there is something to stop
    joint_states: str = ""  # the topic with the positions that the command must be given
    actions: Sequence[str] = ()  # if it guards one: the type, its own name and the controller's
    goals: Sequence[str] = ()  # those that it has yet to end, in hexadecimal


@dataclass(frozen=True)
class Watching:
    """A watchdog's answer to the heartbeats. Guards go by ``sender/key``."""

    backup: bool
    guards: list[str]
    restarted: list[str]  # those that follow a guard which was lost while driving


Note = (
    Tell
    | Activated
    | Pulse
    | Placed
    | Reshaped
    | Recall
    | Memories
    | Running
    | SceneProposed
    | ScenePrepared
    | SceneWanted
    | FileWanted
    | Heartbeat
    | Watching
)
_KINDS = {kind.__name__: kind for kind in get_args(Note)}


def pack(sender: str, note: Note) -> bytes:
    fields = plain_data.encode(vars(note))
    return json.dumps({"sender": sender, "kind": type(note).__name__, "fields": fields}).encode()


def unpack(payload: bytes) -> tuple[str, Note]:
    """The sender and the note. Raises ValueError if the bytes are no note."""
    try:
        given = json.loads(payload)
        return given["sender"], _KINDS[given["kind"]](**plain_data.decode(given["fields"]))
    except (TypeError, LookupError) as error:
        raise ValueError(f"it is no note of this version of mr_sim ({error!r})") from None

"""What the console shows at one instant, and what it needs of whatever it watches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mr_sim_bridge.web.console.devices import Device
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import IDENTITY, Floats, Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.messages import Message
from mr_sim_core.scene.entity import Attached, Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.kinematics import Arrangement


class Entry(NamedTuple):
    """One line of the log of interactions."""

    time: float  # seconds
    entity: str
    behaviour: str
    level: str
    reason: str
    others: tuple[str, ...]
    detail: str = ""


class Mark(NamedTuple):
    """Something that happened in a recording."""

    time: float  # seconds since its start
    kind: str  # Contact, Hold, Trigger, Edit or Failure
    text: str

    def __str__(self) -> str:
        return f"{self.time:.2f} s, {self.kind.lower()}: {self.text}"


class Vital(NamedTuple):
    """The health of one behaviour, or of the world. ``values`` are those of /diagnostics."""

    name: str
    level: str  # ok, warn, error or stale
    text: str
    values: Mapping[str, str]
    lasted: float | None = None  # seconds for which it has been stale or in error


class Reading(NamedTuple):
    """A device's newest output, the input that it was made from, and the sensor's pose then."""

    message: Message
    original: Message
    pose: Pose


@dataclass
class Moment:
    """Poses are in the world's coordinates."""

    scene: Scene
    devices: Sequence[Device]
    where: Arrangement
    time: float  # seconds of the scenario, or since the start of a recording
    state: str  # waiting, running, paused, held, silent or recorded
    ghosts: Mapping[str, Pose] = field(default_factory=dict)
    mounts: Mapping[str, Pose] = field(default_factory=dict)  # by device, in its entity's frame
    lenses: Mapping[str, Message] = field(default_factory=dict)  # by device, its CameraInfo
    readings: Mapping[str, Reading] = field(default_factory=dict)  # by device
    trails: Mapping[str, Floats] = field(default_factory=dict)  # by entity, (N, 3)
    standing: Sequence[Entry] = ()  # each behaviour's last outcome, and the open contacts
    log: Sequence[Entry] = ()
    health: Sequence[Vital] = ()
    silence: float = 0.0  # seconds since a silent world was last heard
    surroundings: Sequence[Solid] = ()  # the pieces that real sensors have built

    def pose(self, entity: Entity | None) -> Pose:
        return Pose(*self.where.poses[entity.index].tolist()) if entity else IDENTITY


class WorldSource:
    """The defaults suit a world that can only be looked at."""

    title = ""
    editable = False

    def moment(self, *, returns: bool, pictures: bool) -> Moment | None:
        """The world now, or None until it is known. Readings that nobody wants are not fetched."""
        raise NotImplementedError

    def send(self, request: Any) -> Any:
        """Runs one of the world's commands. Any thread may call it."""
        raise InputError("A recording cannot be changed.")

    def release(self, guard: Attached) -> None:
        """Asks a guard to let go of its robot. Raises ``InputError`` with the cause if it won't."""
        raise InputError("A recording cannot be changed.")

    def close(self) -> None:
        """Gives back what it holds."""

"""A run: a trajectory, with whatever else its file held."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from mr_sim_core.tables.trajectory import Trajectory

if TYPE_CHECKING:
    from mr_sim_core.scene.tree import Scene


class Event(NamedTuple):
    """An interaction's outcome changed. ``time`` is in seconds from the run's first pose."""

    time: float
    entity: str
    behaviour: str
    outcome: str
    others: str
    reason: str


@dataclass(eq=False)
class Run:
    """``track`` says which of the file's paths this is, where it has names for them."""

    path: Trajectory
    format: str
    track: str = ""
    name: str = ""
    source: str = ""
    people: dict[str, Trajectory] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    scene: "Scene | None" = None  # the one that was recorded with it
    recording: dict[str, object] = field(default_factory=dict)  # its run.json
    notes: list[str] = field(default_factory=list)


class RunSet(NamedTuple):
    name: str
    runs: list[Run]

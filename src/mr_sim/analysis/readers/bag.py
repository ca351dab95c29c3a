"""A run from a bag: a topic, a tf frame, or an entity of a recorded run."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mr_sim.analysis.readers import messages
from mr_sim.analysis.readers.choice import choose
from mr_sim.analysis.readers.frames import RecordedTf
from mr_sim.analysis.runs import Run
from mr_sim_bridge.bags import BagReader, Channel
from mr_sim_core.errors import InputError
from mr_sim_core.tables.trajectory import Trajectory, label, tidied

if TYPE_CHECKING:
    from mr_sim_core.scene.tree import Scene

_BASES = ("base_link", "base_footprint")


def read_bag(file: Path, wanted: str | None, optional: bool, scene: Scene | None = None) -> Run:
    """``scene`` says which entities are people, in place of the one recorded with the bag."""
    folder = file.parent if file.name == "metadata.yaml" else file
    with BagReader(file) as bag:
        recorded = _recorded_scene(folder / "scene.yaml", bag.notes) if scene is None else None
        paths = _Paths(bag, scene or recorded)
        try:
            track, path, channels = paths.find(wanted, optional)
        except InputError as error:  # What could not be read may be the cause.
            raise InputError(" ".join([str(error), *bag.notes[:3]])) from None
        path = tidied(path, label(file, track), bag.notes)
        start = next((time for _, time, _ in bag.messages(channels)), bag.start) / 1e9
        interactions = paths.named("/mr/interactions", "diagnostic_msgs/msg/DiagnosticArray")
        return Run(
            path,
            "bag",
            track,
            people={name: paths.entities.poses[name] for name in paths.people if name != track},
            events=messages.read_events(bag, interactions, start),
            scene=recorded,
            recording=_recording(folder / "run.json", bag.notes),
            notes=bag.notes,
        )


class _Paths:
    """Everything in a bag that has a path."""

    def __init__(self, bag: BagReader, scene: Scene | None) -> None:
        self._bag = bag
        self._channels = [channel for channel in bag.channels if channel.count]
        kinds = (*messages.POSE_TYPES, messages.PLAN)
        self._topics = {c.topic: c for c in self._channels if c.msgtype in kinds}
        self._poses = self.named("/mr/poses", messages.TF)
        self._tf = self.named("/tf", messages.TF) + self.named("/tf_static", messages.TF)
        self.entities = messages.read_frames(bag, self._poses)
        known = [scene[name] for name in self.entities.poses if scene and name in scene]
        self.people = [entity.path for entity in known if entity.spec.label == "person"]
        self._robots = [entity.path for entity in known if entity.is_robot]

    def named(self, ending: str, msgtype: str) -> list[Channel]:
        return [c for c in self._channels if c.topic.endswith(ending) and c.msgtype == msgtype]

    def find(self, wanted: str | None, optional: bool) -> tuple[str, Trajectory, list[Channel]]:
        """A path's name and poses, and the channels that it came from."""
        names, likely = [*self.entities.poses, *self._topics], self._likely()
        frame, _, target = (wanted or "").partition("@")
        frames = RecordedTf()
        if not ({wanted, f"/{wanted}"} & set(names) if wanted else likely):
            frames = messages.read_frames(self._bag, self._tf)
            moving = frames.moving()
            names += [*frames.parents, *frames.parents.values()] if target else moving
            bases = ([name for name in moving if name.endswith(base)] for base in _BASES)
            likely = next(filter(None, bases), names)
        if not names:
            topics = ", ".join(sorted(channel.topic for channel in self._channels)[:20]) or "none"
            raise InputError(
                f"{self._bag.path} has no odometry, poses, moving tf frames or GPS fixes. "
                f"Its topics: {topics}."
            )
        name = choose(self._bag.path, frame, optional, list(dict.fromkeys(names)), likely)
        if name in frames.parents or (target and name in frames.parents.values()):
            path = frames.path(name, target.lstrip("/") or None, str(self._bag.path))
            return f"{name}@{target}" if target else name, path, self._tf
        if target:
            raise InputError(f"'{name}' in {self._bag.path} is no tf frame: leave out @{target}.")
        if name in self._topics:
            return name, messages.read_topic(self._bag, self._topics[name]), [self._topics[name]]
        return name, self.entities.poses[name], self._poses

    def _likely(self) -> list[str]:
        """A recorded run's robot, or else odometry, or else poses, or else fixes."""
        kinds = {topic: channel.msgtype for topic, channel in self._topics.items()}
        lesser = (messages.FIX, messages.PLAN)
        ranks = (
            self._robots,
            [topic for topic, kind in kinds.items() if kind == messages.ODOMETRY],
            [topic for topic, kind in kinds.items() if kind not in lesser],
            [topic for topic, kind in kinds.items() if kind == messages.FIX],
            [name for name in self.entities.poses if name not in self.people and "." not in name],
        )
        return next(filter(None, ranks), [])


def _recorded_scene(file: Path, notes: list[str]) -> Scene | None:
    if not file.is_file():
        return None
    from mr_sim_core.scene.tree import load_scene

    try:
        return load_scene(file)
    except InputError as error:
        notes.append(f"The recorded scene is left out; --scene gives another. {error}")
        return None


def _recording(file: Path, notes: list[str]) -> dict[str, Any]:
    if not file.is_file():
        return {}
    try:
        found = json.loads(file.read_bytes(), parse_constant=lambda name: None)
    except (ValueError, RecursionError):
        found = None
    if isinstance(found, dict):
        return found
    notes.append(f"{file} is damaged, and is left out.")
    return {}

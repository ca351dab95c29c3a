"""Changes the running world. An edit is checked as a whole, and then made as a whole."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mr_sim_core.commands import reading
from mr_sim_core.commands.history import Step, reposed
from mr_sim_core.commands.scenario import Scenario
from mr_sim_core.errors import InputError
from mr_sim_core.frames.track import checked
from mr_sim_core.geometry.pose import AT_REST, Pose
from mr_sim_core.names import NAME
from mr_sim_core.scene import paths
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.fields import PoseSpec
from mr_sim_core.scene.room import VISITORS
from mr_sim_core.scene.schema import MOST_VALUE_BYTES

_ERRORS = Document({}, Path(), "the world")  # It only words the errors in poses.
_BY_COMMAND = {"time": "step or reset", "started": "start", "paused": "pause", "held": "hold"}


class Edit:
    """Collects changes to the scene's data. Nothing happens until ``commit``."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self.data, self._values = scenario, scenario.data, scenario.values
        self._poses: dict[Entity, Any] = {}
        self._rebuild = False
        self._events: list[tuple[str, Any]] = []

    def set(self, path: str, value: Any) -> None:
        entity, words = reading.split(self._scenario, path)
        self._events.append((f"changed/{path}", value))
        if entity is None and words[:1] == ["values"]:
            self._keep(path, words[1:], value)
        elif entity and words[:1] == ["pose"]:
            self._move(entity, path, words[1:], value)
        elif not words:
            raise InputError(f"'{path}' is not a value. Set one of its keys, or remove and add it.")
        elif entity and words[0] in reading.MEASURED:
            raise InputError(f"'{path}' follows from the rest, and cannot be set.")
        elif entity is None and words[0] == "world" and words[-1] in _BY_COMMAND:
            raise InputError(f"'{path}' changes by the command {_BY_COMMAND[words[-1]]}.")
        elif entity is None and words[0] in ("snapshot", "version", "stand_in", "clients"):
            raise InputError(f"'{words[0]}' cannot change while the world runs.")
        else:
            if words[-1].isdigit():  # One number of a vector, which may so far be the default.
                whole = path.rpartition(".")[0]
                if paths.at(self.data, paths.locate(self.data, whole)) is None:
                    self.data = paths.write(self.data, whole, reading.read(self._scenario, whole))
            self.data, self._rebuild = paths.write(self.data, path, value), True

    def add(self, path: str, value: Any) -> None:
        """Adds an entity at a new path, or an item to the list at a path."""
        above, _, name = path.rpartition(".")
        if name in ("behaviours", "behaviors", "filters", "triggers", "expect"):
            place = paths.locate(self.data, path)
            value = [*(paths.at(self.data, place) or []), value]
        else:
            holder = (*paths.locate(self.data, above), "children") if above else ("entities",)
            if holder[0] != "entities" or set(holder[2::2]) - {"children"} or len(holder) % 2 == 0:
                raise InputError(f"'{above}' is not an entity, so nothing can be added to it.")
            place = (*holder, name)
            if name in (paths.at(self.data, holder) or {}):
                raise InputError(f"'{path}' exists. Remove it first, or choose another name.")
        self.data, self._rebuild = paths.replaced(self.data, place, value), True
        self._events.append((f"added/{path}", None))

    def remove(self, path: str) -> None:
        """Removes an entity, a list's item or a client's value, or resets a key to its default."""
        self._events.append((f"removed/{path}", None))
        if path.startswith("values."):
            reading.read(self._scenario, path)
            self._values = _without(self._values, tuple(path.split(".")[1:]))
            return
        place = paths.locate(self.data, path)
        holder = paths.at(self.data, place[:-1])
        if not isinstance(holder, list) and place[-1] not in (holder or {}):
            raise reading.missing(path, str(place[-1]), holder or {})
        self.data, self._rebuild = _without(self.data, place), True

    def copy(self, path: str, name: str) -> None:
        """Adds an entity's twin beside it."""
        entity, twin = self._sibling(path, name)
        self.add(twin, paths.at(self.data, entity.place))

    def rename(self, path: str, name: str) -> None:
        """The entity keeps its place in the order."""
        entity, new = self._sibling(path, name)
        named = re.compile(rf"(?<![\w.]){re.escape(path)}(?!\w)")
        for section in ("triggers", "expect", "room", "clients"):
            if any(map(named.search, _texts(self.data.get(section)))):
                raise InputError(f"'{path}' cannot be renamed, since '{section}' names it.")
        members = paths.at(self.data, entity.place[:-1])
        renamed = {name if key == entity.name else key: data for key, data in members.items()}
        self.data, self._rebuild = paths.replaced(self.data, entity.place[:-1], renamed), True
        self._events += [(f"removed/{path}", None), (f"added/{new}", None)]

    def commit(self) -> None:
        scenario, before = self._scenario, self._scenario.data
        poses = {e: _ERRORS.validate(PoseSpec, given).resolve() for e, given in self._poses.items()}
        if self._values is not scenario.values and len(json.dumps(self._values)) > MOST_VALUE_BYTES:
            raise InputError(f"'values' would pass its limit of {MOST_VALUE_BYTES >> 20} MiB.")
        places = places_of(scenario, poses)
        if rebuilds := self._rebuild or not all(map(is_passive, poses)):
            moved = {entity.path for entity in poses} | dict(reposed(before, self.data)).keys()
            scenario.load(self.data, moved=moved)
        elif poses:
            scenario.data = self.data
            teleport(scenario, poses)
        scenario.values = self._values
        scenario.edits += 1
        labels = [label.replace("/", " ", 1) for label, _ in self._events]
        if any(re.split("[ .]", label)[1] not in ("values", VISITORS) for label in labels):
            label, history = ", ".join(labels[:3] + ["…"] * (len(labels) > 3)), scenario.history
            history.record(Step(label, before, scenario.data, history.authored, rebuilds, places))
        for label, data in self._events:
            scenario.emit(label, data)

    def _sibling(self, path: str, name: str) -> tuple[Entity, str]:
        """An entity that the scene writes, and the free path that a name would have beside it."""
        scene = self._scenario.runtime.scene
        entity = scene[path]
        if entity.link or entity is scene.entities[-1]:
            raise InputError(f"'{path}' is not written in the scene, but comes with another part.")
        new = f"{entity.parent.path}.{name}" if entity.parent else name
        if not NAME.fullmatch(name):
            raise InputError(f"'{name}' is no name: use letters, digits and '_', no digit first.")
        if new in scene:
            raise InputError(f"'{new}' exists. Choose another name.")
        return entity, new

    def _keep(self, path: str, words: list[str], value: Any) -> None:
        if not all(words) or len(words) > 32 or not (words or isinstance(value, dict)):
            raise InputError(f"'{path}' should be like values.ball, at most 32 keys deep.")
        self._values = paths.replaced(self._values, tuple(words), value)

    def _move(self, entity: Entity, path: str, words: list[str], value: Any) -> None:
        if entity.followed:
            what = "is a real robot" if entity.real else "follows a topic"
            raise InputError(
                f"'{path}' cannot be set: '{entity.path}' {what}, and its pose comes from its "
                "source alone. Move the robot, or move the world with the command align."
            )
        if entity not in self._poses:
            present = reading.present_pose(self._scenario, entity) or entity.pose
            self._poses[entity] = reading.pose_data(present)
        if words[:1] not in ([], ["xyz"], ["rpy"]) or words[1:] not in ([], ["0"], ["1"], ["2"]):
            raise reading.missing(path, words[-1], ["xyz", "rpy"] if len(words) == 1 else "012")
        place = tuple(int(word) if word.isdigit() else word for word in words)
        try:
            self._poses[entity] = paths.replaced(self._poses[entity], place, value)
            _ERRORS.validate(PoseSpec, self._poses[entity])
        except (InputError, TypeError, IndexError) as error:
            raise InputError(f"'{path}': {str(error).removeprefix('the world: ')}") from None
        self.data = paths.write(self.data, f"{entity.path}.pose", self._poses[entity])


def is_passive(entity: Entity) -> bool:
    """Whether it can be put elsewhere without making any behaviour, or any compound body, anew."""
    rides = any(above.dynamic for above in entity.lineage[1:])
    carries = any(part.behaviours or part.dynamic for part in list(entity.subtree())[1:])
    return not (rides or carries or entity.behaviours)


def places_of(scenario: Scenario, entities: Iterable[Entity]) -> dict[str, Pose]:
    """Where those are now that a behaviour moves, and so are not where the scene has them."""
    driven = (e for e in entities if e.behaviours and e.mobile_itself and not e.followed)
    return {e.path: pose for e in driven if (pose := reading.present_pose(scenario, e))}


def teleport(scenario: Scenario, poses: Mapping[Entity, Pose]) -> None:
    """Puts entities at poses in their parents' frames, at rest, for every stamp past and future."""
    world = scenario.world
    for entity, pose in poses.items():
        absolute = entity.dynamic and entity.parent
        world.move(
            entity,
            world.pose(entity.parent) @ pose if absolute and entity.parent else pose,
            AT_REST,
        )
    world.revise([entity.index for entity in poses])


def stream_poses(scenario: Scenario, given: Mapping[str, Any]) -> None:
    """The quick way to move many passive entities many times a second. It makes no events."""
    poses = {}
    for path, numbers in given.items():
        entity = scenario.runtime.scene[path]
        valid = isinstance(numbers, list) and len(numbers) == 7
        pose = (
            checked(Pose(*map(float, numbers))) if valid and all(map(_is_number, numbers)) else None
        )
        if pose is None:
            raise InputError(f"'{path}': a pose here is [x, y, z, qx, qy, qz, qw].")
        if any(part.behaviours for part in entity.subtree()) or entity.path == "world":
            raise InputError(f"'{path}' has behaviours. Use set {path}.pose instead.")
        poses[entity] = pose
    teleport(scenario, poses)


def _texts(node: Any) -> list[str]:
    """All the texts in plain data, and the keys that may be paths."""
    if isinstance(node, dict):
        return [key for key in node if "." in key] + _texts(list(node.values()))
    if isinstance(node, list):
        return [text for item in node for text in _texts(item)]
    return [node] if isinstance(node, str) else []


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _without(node: Any, place: tuple[Any, ...]) -> Any:
    holder, key = paths.at(node, place[:-1]), place[-1]
    if isinstance(holder, list):
        return paths.replaced(node, place[:-1], [item for n, item in enumerate(holder) if n != key])
    return paths.replaced(node, place[:-1], {k: v for k, v in holder.items() if k != key})

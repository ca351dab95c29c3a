"""The robots that operators may drive: where their commands go, and where they look from."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.runtime.wiring import command_input
from mr_sim_core.scene.entity import Attached, Entity
from mr_sim_core.scene.tree import Scene

_ABOVE = 0.15  # metres over the top of a robot that has no camera


class DrivenRobot(NamedTuple):
    topic: str  # its command input, which for a real robot is its guard's
    eye: list[float]  # x, y, z and yaw, in its own frame


def kind_of(entity: Entity) -> str | None:
    """``person`` or ``robot``, if the entity is one that the log follows."""
    if entity.spec.label in ("person", "robot"):
        return entity.spec.label
    return "robot" if command_input(entity) and entity.spec.label is None else None


def chosen(scene: Scene, commanded: Collection[str] = ()) -> list[Entity]:
    """Those that the scene names, or else the virtual ones that are not ``commanded`` already."""
    able = {entity.path: entity for entity in scene.entities if command_input(entity)}
    named = scene.spec.room and scene.spec.room.robots
    if named is None:
        free = (e for e in able.values() if not e.real and e.path not in commanded)
        return [entity for entity in free if kind_of(entity) != "person"]
    return [able[path] for path in named if path in able]


def check_named(scene: Scene) -> None:
    able = [entity.path for entity in scene.entities if command_input(entity)]
    for number, path in enumerate((scene.spec.room and scene.spec.room.robots) or ()):
        if path not in able:
            text = f"'{path}' has no drive_guard, nor a virtual drive. {choices(path, able)}"
            raise scene.document.error(("room", "robots", number), text.removesuffix("."))


def commanded_on(scene: Scene, topics: Collection[str]) -> set[str]:
    """The robots whose command input, as the scene writes it, is one of some topics."""
    bare = {topic.lstrip("/") for topic in topics}
    inputs = filter(None, map(command_input, scene.entities))
    return {each.owner.entity.path for each in inputs if each.topic.lstrip("/") in bare}


def resolve(
    entities: Sequence[Entity], wiring: Sequence[Mapping[str, Any]]
) -> dict[str, DrivenRobot]:
    """``wiring`` is the running world's, which has its namespace and remappings."""
    inputs = {wire["entity"]: wire["topic"] for wire in wiring if wire["drives"]}
    try:
        return {e.path: DrivenRobot(inputs[e.path], _eye(e)) for e in entities}
    except KeyError as error:
        raise InputError(f"The world has no command input for {error}.") from None


def within(part: Entity, whole: Entity | None) -> Pose:
    """Where a part rests in the frame of what carries it, or with None in the world."""
    if part is whole:
        return IDENTITY
    return within(part.parent, whole) @ part.pose if part.parent else part.pose


def _takes_pictures(attached: Attached) -> bool:
    """Whether it has a calibration, and puts out something else than depths."""
    ports = attached.declared.ports()
    return "info" in ports and "output" in ports and not ports["output"].depths


def _eye(robot: Entity) -> list[float]:
    for part in robot.subtree():
        sees = part.name == "camera" or any(map(_takes_pictures, part.behaviours))
        if sees and part.spec.pose and part is not robot:
            optical = within(part, robot)
            x, y, _ = optical.rotate((0, 0, 1))
            return [*optical.xyz, math.atan2(y, x) if math.hypot(x, y) > 0.1 else 0.0]
    tops = [
        (within(part, robot) @ solid.pose).apply(centre.tolist())[2] + half[2]
        for part in robot.subtree()
        for solid in part.solids
        for centre, half in [solid.bounds()]
    ]
    return [0.0, 0.0, float(max(tops, default=0.0)) + _ABOVE, 0.0]

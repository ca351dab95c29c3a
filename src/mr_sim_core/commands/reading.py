"""Reads the running world by path, with defaults filled in and poses as they are now."""

from typing import Any

from mr_sim_core.commands.scenario import Scenario
from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.interaction import Failed
from mr_sim_core.scene.entity import GROUND, Entity
from mr_sim_core.scene.fields import SPELLINGS
from mr_sim_core.scene.python_files import behaviour_name
from mr_sim_core.scene.schema import EntitySpec

_FIELDS = {field.alias or name: name for name, field in EntitySpec.model_fields.items()}
_EXPANDED = ("prefab", "with", "include", "repeat")  # These are gone once a scene is loaded.
ATTRIBUTES = [key for key in _FIELDS if key not in _EXPANDED]
MEASURED = ("velocity", "world_pose", "physical")  # of an entity; these cannot be written
_SECTIONS = ("world", "values", "triggers", "expect", "clients")


def pose_data(pose: Pose) -> dict[str, list[float]]:
    return {"xyz": [x + 0.0 for x in pose.xyz], "rpy": [angle + 0.0 for angle in pose.rpy]}


def split(scenario: Scenario, path: str) -> tuple[Entity | None, list[str]]:
    """The entity that a path is in, if it is in one, and the keys that follow."""
    scene, entity = scenario.runtime.scene, None
    words = path.split(".") if path else []
    while words and words[0] != GROUND:
        inner = f"{entity.path}.{words[0]}" if entity else words[0]
        if inner not in scene:
            break
        entity, words = scene[inner], words[1:]
    return entity, words


def read(scenario: Scenario, path: str) -> Any:
    entity, words = split(scenario, path)
    if entity:
        names = [*ATTRIBUTES, *MEASURED]
        if not words:
            return _entity(scenario, entity)
        key = SPELLINGS.get(words[0], words[0])
        if key not in names:
            raise missing(path, key, [*names, *(child.name for child in entity.children)])
        return _walk(_attribute(scenario, entity, key), words[1:], path)
    tops = [e for e in scenario.runtime.scene.entities[:-1] if e.parent is None]
    if not words:
        sections = {name: _section(scenario, name) for name in _SECTIONS}
        return sections | {"entities": {top.name: _entity(scenario, top) for top in tops}}
    if words[0] not in _SECTIONS:
        raise missing(path, words[0], [*_SECTIONS, *(top.name for top in tops)])
    return _walk(_section(scenario, words[0]), words[1:], path)


def missing(path: str, word: str, valid: Any) -> InputError:
    return InputError(f"'{path}': there is no '{word}'. {choices(word, valid)}")


def present_pose(scenario: Scenario, entity: Entity) -> Pose | None:
    """Relative to the parent or, if it is followed, in the world. None if it is not placed."""
    world = scenario.world
    try:
        if entity.followed or (entity.index in world.mirror.sources and not entity.parent):
            return world.pose(entity)
        if entity.parent and (entity.dynamic or entity.index in world.mirror.sources):
            return world.pose(entity.parent).inverse() @ world.pose(entity)
    except Failed:
        return None
    return world.motions[entity.index][0] if entity.index in world.motions else entity.pose


def _section(scenario: Scenario, name: str) -> Any:
    if name == "values":
        return scenario.values
    if name != "world":
        return scenario.data.get(name) or ({} if name == "clients" else [])
    world = scenario.world
    status = {"time": scenario.time, "started": world.started, "paused": world.paused}
    return world.scene.world.model_dump(mode="json") | status | {"held": world.held}


def _entity(scenario: Scenario, entity: Entity) -> dict[str, Any]:
    return {key: _attribute(scenario, entity, key) for key in (*ATTRIBUTES, *MEASURED)}


def _attribute(scenario: Scenario, entity: Entity, key: str) -> Any:
    spec = entity.spec
    if key == "pose":
        pose = present_pose(scenario, entity)
        return pose and pose_data(pose)
    if key in ("velocity", "world_pose"):
        try:
            pose, (linear, angular) = scenario.world.pose(entity), scenario.world.velocity(entity)
        except Failed:
            return None
        moving = {"linear": list(linear), "angular": list(angular)}
        return pose_data(pose) if key == "world_pose" else moving
    if key == "children":
        return {child.name: _entity(scenario, child) for child in entity.children}
    if key == "behaviours":
        return [
            attached.params.model_dump(mode="json", by_alias=True) for attached in entity.behaviours
        ]
    if key == "shape":
        shapes = [s.model_dump(mode="json", by_alias=True, exclude_none=True) for s in spec.shape]
        return shapes[0] if len(shapes) == 1 else shapes
    if key == "reality":
        return "real" if entity.real else "virtual"
    if key in ("id", "functional", "physical"):
        return getattr(entity, key)
    field = _FIELDS[key]
    return spec.model_dump(mode="json", include={field})[field]


def _walk(node: Any, words: list[str], path: str) -> Any:
    for word in words:
        options = node if isinstance(node, dict) else {}
        if isinstance(node, list):
            named = {
                behaviour_name(i.get("name"), i.get("type")): i for i in node if isinstance(i, dict)
            }
            options = {str(n): item for n, item in enumerate(node)} | named
            options.pop("", None)
        key = word if word in options else SPELLINGS.get(word, word)
        if key not in options:
            raise missing(path, word, options)
        node = options[key]
    return node

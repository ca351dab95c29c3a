"""Reads the running world by path, with defaults filled in and poses as they are now."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mr_sim_core.errors import InputError, choices
from mr_sim_core.interaction import Failed
from mr_sim_core.pose import Pose
from mr_sim_core.scene.entity import GROUND, Entity
from mr_sim_core.scene.fields import SPELLINGS
from mr_sim_core.scene.schema import EntitySpec

if TYPE_CHECKING:
    from mr_sim_core.control.director import Director

_FIELDS = {field.alias or name: name for name, field in EntitySpec.model_fields.items()}
_EXPANDED = ("prefab", "with", "include", "repeat")  # These are gone once a scene is loaded.
ATTRIBUTES = [key for key in _FIELDS if key not in _EXPANDED]
MEASURED = ("velocity", "world_pose", "physical")  # of an entity; these cannot be written
_SECTIONS = ("world", "values", "triggers", "expect", "clients")


def pose_data(pose: Pose) -> dict[str, list[float]]:
    return {"xyz": [x + 0.0 for x in pose.xyz], "rpy": [angle + 0.0 for angle in pose.rpy]}


def split(director: Director, path: str) -> tuple[Entity | None, list[str]]:
    """The entity that a path is in, if it is in one, and the keys that follow."""
    scene, entity = director.runtime.scene, None
    words = path.split(".") if path else []
    while words and words[0] != GROUND:
        inner = f"{entity.path}.{words[0]}" if entity else words[0]
        if inner not in scene:
            break
        entity, words = scene[inner], words[1:]
    return entity, words


def read(director: Director, path: str) -> Any:
    entity, words = split(director, path)
    if entity:
        names = [*ATTRIBUTES, *MEASURED]
        if not words:
            return _entity(director, entity)
        key = SPELLINGS.get(words[0], words[0])
        if key not in names:
            raise missing(path, key, [*names, *(child.name for child in entity.children)])
        return _walk(_attribute(director, entity, key), words[1:], path)
    tops = [e for e in director.runtime.scene.entities[:-1] if e.parent is None]
    if not words:
        sections = {name: _section(director, name) for name in _SECTIONS}
        return sections | {"entities": {top.name: _entity(director, top) for top in tops}}
    if words[0] not in _SECTIONS:
        raise missing(path, words[0], [*_SECTIONS, *(top.name for top in tops)])
    return _walk(_section(director, words[0]), words[1:], path)


def missing(path: str, word: str, valid: Any) -> InputError:
    return InputError(f"'{path}': there is no '{word}'. {choices(word, valid)}")


def present_pose(director: Director, entity: Entity) -> Pose | None:
    """Relative to the parent or, if it is followed, in the world. None if it is not placed."""
    world = director.world
    try:
        if entity.followed or (entity.index in world.mirror.sources and not entity.parent):
            return world.pose(entity)
        if entity.parent and (entity.dynamic or entity.index in world.mirror.sources):
            return world.pose(entity.parent).inverse() @ world.pose(entity)
    except Failed:
        return None
    return world.motions[entity.index][0] if entity.index in world.motions else entity.pose


def _section(director: Director, name: str) -> Any:
    if name == "values":
        return director.values
    if name != "world":
        return director.data.get(name) or ({} if name == "clients" else [])
    world = director.world
    status = {"time": director.time, "started": world.started, "paused": world.paused}
    return world.scene.world.model_dump(mode="json") | status | {"held": world.held}


def _entity(director: Director, entity: Entity) -> dict[str, Any]:
    return {key: _attribute(director, entity, key) for key in (*ATTRIBUTES, *MEASURED)}


def _attribute(director: Director, entity: Entity, key: str) -> Any:
    spec = entity.spec
    if key == "pose":
        pose = present_pose(director, entity)
        return pose and pose_data(pose)
    if key in ("velocity", "world_pose"):
        try:
            pose, (linear, angular) = director.world.pose(entity), director.world.velocity(entity)
        except Failed:
            return None
        moving = {"linear": list(linear), "angular": list(angular)}
        return pose_data(pose) if key == "world_pose" else moving
    if key == "children":
        return {child.name: _entity(director, child) for child in entity.children}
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
            named = {i.get("name") or i.get("type"): i for i in node if isinstance(i, dict)}
            options = {str(n): item for n, item in enumerate(node)} | named
            options.pop(None, None)
        key = word if word in options else SPELLINGS.get(word, word)
        if key not in options:
            raise missing(path, word, options)
        node = options[key]
    return node

"""Builds one top-level entity and all below it. An edit makes anew only the branches it changes."""

import hashlib
import json
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.solids import Mesh
from mr_sim_core.scene import links
from mr_sim_core.scene.appearance import Appearance
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.entity import Attached, Entity
from mr_sim_core.scene.fields import PoseSpec
from mr_sim_core.scene.plugins import find_behaviour
from mr_sim_core.scene.python_files import behaviour_name
from mr_sim_core.scene.rules import check_entity
from mr_sim_core.scene.schema import MOST_ENTITIES, EntitySpec, SceneSpec
from mr_sim_core.scene.yaml_text import Place

DEEPEST = 32
_MESH_DIGESTS: WeakKeyDictionary[Mesh, bytes] = WeakKeyDictionary()


class Branch:
    """``entities`` lists parents first, and has the indices from ``start`` up to ``end``.

    What the branch ``before`` an edit has validated and loaded is not done again.
    """

    def __init__(
        self, document: Document, name: str, data: Any, start: int, before: "Branch | None"
    ) -> None:
        self.data, self.start = data, start
        given = _with_known_specs(data, before.data, before.spec) if before else data
        self.spec: EntitySpec = document.validate(SceneSpec, {"entities": {name: given}}).entities[
            name
        ]
        known = {entity.path: entity for entity in before.entities} if before else {}
        top = _Builder(document, known, start).add(name, self.spec, None, ("entities", name))
        self.entities: list[Entity] = list(top.subtree())
        self.end = start + len(self.entities)
        for index, entity in enumerate(self.entities, start):
            entity.index = index
            if not entity.link:
                check_entity(entity, document)
        kinds = (attached.kind for entity in self.entities for attached in entity.behaviours)
        self.builds_surroundings = any(kind.builds_surroundings for kind in kinds)

    @cached_property
    def digest(self) -> bytes:
        """Equal for the same data, links and meshes, on any machine."""
        paths = [(entity.path, len(entity.solids)) for entity in self.entities]
        digest = hashlib.sha256(json.dumps([paths, self.data], default=str).encode())
        for mesh in (s.mesh for entity in self.entities for s in entity.solids if s.mesh):
            if mesh not in _MESH_DIGESTS:
                _MESH_DIGESTS[mesh] = hashlib.sha256(mesh.vertices.astype("<f4").tobytes()).digest()
            digest.update(_MESH_DIGESTS[mesh] + b"textured" * (mesh.texture is not None))
        return digest.digest()[:8]


def _with_known_specs(data: Any, old: Any, spec: EntitySpec) -> Any:
    """An entity's data, in which the validated spec stands for whatever is unchanged."""
    if data == old:
        return spec
    children = isinstance(data, dict) and data.get("children")
    if not (isinstance(children, dict) and spec.children):
        return data
    known = {
        name: _with_known_specs(child, old["children"][name], spec.children[name])
        for name, child in children.items()
        if name in spec.children
    }
    return data | {"children": children | known}


class _Builder:
    def __init__(self, document: Document, known: dict[str, Entity], count: int) -> None:
        self._document, self._known, self._count = document, known, count

    def add(self, name: str, spec: EntitySpec, parent: Entity | None, place: Place) -> Entity:
        real = spec.reality == "real" if spec.reality else bool(parent and parent.real)
        path = f"{parent.path}.{name}" if parent else name
        if path.count(".") >= DEEPEST:
            raise self._document.error(place, f"nested deeper than the limit of {DEEPEST} entities")
        entity, old = Entity(path, real, spec, parent, place), self._known.get(path)
        if old and old.spec is spec and not (old.links or spec.link):
            entity.pose, entity.solids, entity.region = old.pose, old.solids, old.region
            entity.appearance = old.appearance
        elif spec.pose:
            entity.pose = spec.pose.resolve()
        for number, given in enumerate(spec.behaviours):
            self._attach(entity, given, (*place, "behaviours", number))
        if spec.surrogate:
            given = {"type": "surrogate", "output": spec.surrogate}
            self._attach(entity, given, (*place, "surrogate"))
        if spec.link is not None:
            self._mount(entity, spec.link)
        self._enlist(entity)
        if not (entity.solids or entity.region):
            self._give_shapes(entity)
        for child, child_spec in spec.children.items():
            self.add(child, child_spec, entity, (*place, "children", child))
        return entity

    def _enlist(self, entity: Entity) -> None:
        self._count += 1
        if self._count > MOST_ENTITIES:
            text = f"more entities than the limit of {MOST_ENTITIES:,}"
            raise self._document.error(entity.place, text)
        if entity.parent:
            entity.parent.children.append(entity)

    def _mount(self, entity: Entity, link: str) -> None:
        try:
            entity.parent, offset = links.mount(entity.parent, link)
        except InputError as error:
            raise self._document.error((*entity.place, "link"), str(error)) from None
        entity.pose = offset @ entity.pose
        if not (entity.spec.pose or entity.followed):  # It is mounted there, not looked up in tf.
            entity.spec = entity.spec.model_copy(update={"pose": PoseSpec()})

    def _give_shapes(self, entity: Entity) -> None:
        spec, parts = entity.spec, []
        entity.appearance = Appearance.of(spec)
        for number, shape in enumerate(spec.shape):
            try:
                if shape.urdf and links.articulated(entity):
                    parts = list(links.expand(entity))
                else:
                    solids = entity.region if spec.zone else entity.solids
                    solids.extend(shape.solids(spec.colour))
            except InputError as error:
                raise self._document.error((*entity.place, "shape", number), str(error)) from None
        for part in parts:
            self._enlist(part)

    def _attach(self, entity: Entity, given: dict[str, Any], place: Place) -> None:
        try:
            kind = find_behaviour(given.get("type"), self._document)
        except InputError as error:
            raise self._document.error((*place, "type"), str(error)) from None
        params = self._document.validate(kind.Params, given, place)
        if params.when in (None, "real" if entity.real else "virtual"):
            name = behaviour_name(params.name, params.type)
            entity.behaviours.append(Attached(entity, name, kind, params, place))

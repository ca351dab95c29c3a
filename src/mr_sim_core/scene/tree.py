"""The scene: a validated document, resolved into a tree of entities."""

import hashlib
import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene import links
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.entity import GROUND, Attached, Entity
from mr_sim_core.scene.fields import PoseSpec
from mr_sim_core.scene.files import noting_files
from mr_sim_core.scene.plugins import find_behaviour
from mr_sim_core.scene.python_files import behaviour_name, package_files
from mr_sim_core.scene.rules import check_entity, check_references
from mr_sim_core.scene.schema import EntitySpec, SceneSpec
from mr_sim_core.scene.yaml_text import Place

MOST_ENTITIES = 20_000
DEEPEST = 32
STAND_IN = "driver"  # the stand-in's nodes are under this, as the scene's are under "mr"


class Scene:
    """Immutable once made. ``entities`` lists parents before children, and the ground last."""

    def __init__(self, document: Document, before: "Scene | None" = None) -> None:
        """What the scene ``before`` an edit has validated already is not validated again."""
        if document.data is None:
            raise document.error((), "the scene is empty. Begin it with 'version: 1'")
        self.document = document
        self.entities: list[Entity] = []
        self._known = before._by_path if before else {}
        with noting_files() as self._assets:
            self.spec = document.validate(SceneSpec, _with_known_specs(document, before))
            self.world = self.spec.world
            for name, spec in self.spec.entities.items():
                self._add(name, spec, None, ("entities", name))
        self._known = {}
        tops = [entity for entity in self.entities if entity.parent is None]
        self.entities = [entity for top in tops for entity in top.subtree()]
        for index, entity in enumerate(self.entities):
            entity.index = index
            if not entity.link:
                check_entity(entity, document)
        floor = [Solid("plane")] if self.world.ground else []
        ground = Entity(
            GROUND, True, EntitySpec(friction=1), solids=floor, index=len(self.entities)
        )
        self._number()
        self.entities.append(ground)
        self._by_path: dict[str, Entity] = {entity.path: entity for entity in self.entities}
        for attached in self.behaviours:
            check_references(attached, self._by_path, document)

    def __getitem__(self, path: str) -> Entity:
        if path not in self._by_path:
            raise InputError(f"There is no entity '{path}'. {choices(path, self._by_path)}")
        return self._by_path[path]

    def __contains__(self, path: str) -> bool:
        return path in self._by_path

    @property
    def behaviours(self) -> list[Attached]:
        return [attached for entity in self.entities for attached in entity.behaviours]

    @cached_property
    def text(self) -> str:
        """Its document, as JSON."""
        return json.dumps(self.document.data, default=str)

    @cached_property
    def digest(self) -> str:
        """Equal for scenes whose documents and meshes have the same content, on any machine."""
        digest = hashlib.sha256(self.text.encode())
        digest.update(" ".join(entity.path for entity in self.entities if entity.link).encode())
        meshes = {id(s.mesh): s.mesh for entity in self.entities for s in entity.solids if s.mesh}
        for mesh in meshes.values():
            digest.update(mesh.vertices.astype("<f4").tobytes())
        return digest.hexdigest()[:16]

    def files(self) -> set[Path]:
        """All that it was read from, with its controllers' and its stand-in's."""
        sources = (client.controller.rpartition(":")[0] for client in self.spec.clients.values())
        files = {self.document.folder / source for source in sources if source.endswith(".py")}
        files |= self.document.files | self._assets
        files.update(*map(package_files, self.document.imports))
        with suppress(InputError):  # A run that needs the stand-in says what is wrong with it.
            if stand_in := self.stand_in():
                files |= stand_in.document.files | stand_in._assets
        return files

    def with_seed(self, seed: int | None) -> "Scene":
        return self if seed is None else Scene(self.document.overridden([f"world.seed={seed}"]))

    def stand_in(self) -> "Scene | None":
        """The scene that stands in for the real world. This scene's seed varies its noise too."""
        if self.spec.stand_in is None:
            return None
        scene = load_scene(self.spec.stand_in)
        return scene.with_seed(scene.world.seed + self.world.seed + 1)

    def _add(self, name: str, spec: EntitySpec, parent: Entity | None, place: Place) -> None:
        real = spec.reality == "real" if spec.reality else bool(parent and parent.real)
        path = f"{parent.path}.{name}" if parent else name
        if path.count(".") >= DEEPEST:
            raise self.document.error(place, f"nested deeper than the limit of {DEEPEST} entities")
        entity, old = Entity(path, real, spec, parent, place), self._known.get(path)
        if old and old.spec is spec and not (old.links or spec.link):
            entity.pose, entity.solids, entity.region = old.pose, old.solids, old.region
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
            self._add(child, child_spec, entity, (*place, "children", child))

    def _enlist(self, entity: Entity) -> None:
        if len(self.entities) >= MOST_ENTITIES:
            text = f"more entities than the limit of {MOST_ENTITIES:,}"
            raise self.document.error(entity.place, text)
        self.entities.append(entity)
        if entity.parent:
            entity.parent.children.append(entity)

    def _mount(self, entity: Entity, link: str) -> None:
        try:
            entity.parent, offset = links.mount(entity.parent, link)
        except InputError as error:
            raise self.document.error((*entity.place, "link"), str(error)) from None
        entity.pose = offset @ entity.pose
        if not (entity.spec.pose or entity.followed):  # It is mounted there, not looked up in tf.
            entity.spec = entity.spec.model_copy(update={"pose": PoseSpec()})

    def _give_shapes(self, entity: Entity) -> None:
        spec, parts = entity.spec, []
        for number, shape in enumerate(spec.shape):
            try:
                if shape.urdf and links.articulated(entity):
                    parts = list(links.expand(entity))
                else:
                    solids = entity.region if spec.zone else entity.solids
                    solids.extend(shape.solids(spec.colour))
            except InputError as error:
                raise self.document.error((*entity.place, "shape", number), str(error)) from None
        for part in parts:
            self._enlist(part)

    def _attach(self, entity: Entity, given: dict[str, Any], place: Place) -> None:
        try:
            kind = find_behaviour(given.get("type"), self.document)
        except InputError as error:
            raise self.document.error((*place, "type"), str(error)) from None
        params = self.document.validate(kind.Params, given, place)
        if params.when in (None, "real" if entity.real else "virtual"):
            name = behaviour_name(params.name, params.type)
            entity.behaviours.append(Attached(entity, name, kind, params, place))

    def _number(self) -> None:
        """Gives each entity an id that depends on its path alone, short of a collision."""
        taken: dict[int, Entity] = {}
        for entity in sorted(self.entities, key=lambda e: (e.spec.id is None, e.path)):
            number = entity.spec.id or zlib.crc32(entity.path.encode()) % 65535 + 1
            if entity.spec.id in taken:
                text = f"id {number} is taken by '{taken[number].path}'"
                raise self.document.error((*entity.place, "id"), text)
            while number in taken:
                number = number % 65535 + 1
            entity.id, taken[number] = number, entity


def _with_known_specs(document: Document, before: Scene | None) -> Any:
    given = document.data.get("entities") if isinstance(document.data, dict) else None
    if not (before and isinstance(given, dict) and before.document.folder == document.folder):
        return document.data
    old, specs = before.document.data.get("entities") or {}, before.spec.entities
    known = {name: specs[name] for name, data in given.items() if data and old.get(name) == data}
    return document.data | {"entities": given | known}


def load_scene(scene: Scene | Mapping[str, Any] | str | os.PathLike[str]) -> Scene:
    """A scene from a file, or from the data that a file would hold."""
    if isinstance(scene, Scene):
        return scene
    if isinstance(scene, Mapping):
        return Scene(Document(dict(scene), Path.cwd()))
    return Scene(Document.read(Path(scene)))

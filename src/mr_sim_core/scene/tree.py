"""The scene: a validated document, resolved into a tree of entities."""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene import sources
from mr_sim_core.scene.branch import Branch
from mr_sim_core.scene.clients import ClientSpec
from mr_sim_core.scene.difference import replaced_rows, same_start
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.entity import GROUND, SURROUNDINGS, Attached, Entity
from mr_sim_core.scene.python_files import package_files
from mr_sim_core.scene.rules import check_references
from mr_sim_core.scene.schema import MOST_ENTITIES, EntitySpec, SceneSpec

STAND_IN = "driver"  # the stand-in's nodes are under this, as the scene's are under "mr"
_GROUND_SPEC = EntitySpec.model_construct(friction=1.0)


class Scene:
    """An immutable value. ``entities`` lists parents before children, and the ground last.

    It shares with the scene ``before`` an edit every top-level entity that has the same data and
    the same index.
    """

    def __init__(self, document: Document, before: "Scene | None" = None) -> None:
        data = document.data
        if data is None:
            raise document.error((), "the scene is empty. Begin it with 'version: 1'")
        if before and before.document.folder != document.folder:
            before = None
        given = data.get("entities") if isinstance(data, dict) else None
        self.document: Document = document
        self.entities: list[Entity] = []
        self._branches: dict[str, Branch] = {}
        with sources.recording() as self.sources:
            is_mapping = isinstance(given, dict)
            sections = document.validate(SceneSpec, data | {"entities": {}} if is_mapping else data)
            if len(given or ()) > MOST_ENTITIES:
                text = f"more entities than the limit of {MOST_ENTITIES:,}"
                raise document.error(("entities",), text)
            known = before._branches if before else {}
            made = self._keep(given, before) if before and given else []
            made += self._grow(
                dict(islice((given or {}).items(), len(self._branches), None)), known
            )
            names = {entity.path for entity in made} | (before._builders if before else set())
            self._builders: set[str] = set(filter(self._builds_surroundings, names))
            if self._builders and SURROUNDINGS not in self._branches:
                added = {SURROUNDINGS: {"reality": "real"}}
                data = data | {"entities": data["entities"] | added}
                self.document = replace(document, data=data, expanded=True)
                made += self._grow(added, known)
        if before:
            self.sources = before.sources.followed_by(self.sources)
        self._sections, self.world = sections, sections.world
        floor = [Solid("plane")] if self.world.ground else []
        made.append(Entity(GROUND, True, _GROUND_SPEC, solids=floor, index=len(self.entities)))
        self.entities.append(made[-1])
        self._index(made, before)
        if before and "_digests" in vars(before):
            self._digests = self._with_digests(before._digests, made)
        for attached in self.behaviours:
            check_references(attached, self._by_path, document)

    def __getitem__(self, path: str) -> Entity:
        if path not in self._by_path:
            raise InputError(f"There is no entity '{path}'. {choices(path, self._by_path)}")
        return self._by_path[path]

    def __contains__(self, path: object) -> bool:
        return path in self._by_path

    @cached_property
    def spec(self) -> SceneSpec:
        specs = {name: branch.spec for name, branch in self._branches.items()}
        return self._sections.model_copy(update={"entities": specs})

    @cached_property
    def behaviours(self) -> list[Attached]:
        return [each for entity in self.select(_has_behaviours) for each in entity.behaviours]

    @property
    def surroundings(self) -> Entity | None:
        """The entity that takes the shape of what real sensors have seen, and has no other."""
        found = self._by_path.get(SURROUNDINGS)
        return found if found and found.fixed and not (found.spec.shape or found.children) else None

    @property
    def zones(self) -> list[Entity]:
        return self.select(_is_zone)

    @property
    def mobile(self) -> list[Entity]:
        """The entities that a behaviour, a joint or a mass moves, and all that they carry."""
        return self.select(_is_mobile)

    def column(self, of: Callable[[Entity], Any]) -> NDArray[Any]:
        """A read-only array of ``of(entity)`` by index. An edit recomputes only changed rows.

        ``of`` must be a module's function that gives every entity one type of number or tuple,
        and that looks no further than the entity's own top-level ancestor and its subtree.
        """
        if (found := self._columns.get(of)) is None:
            found = self._columns[of] = np.array([of(entity) for entity in self.entities])
            found.flags.writeable = False
        return found

    def select(self, wanted: Callable[[Entity], bool]) -> list[Entity]:
        """The entities for which a function is true, under the rules of ``column``."""
        return [self.entities[row] for row in np.flatnonzero(self.column(wanted)).tolist()]

    def changed_since(self, before: "Scene") -> list[Entity] | None:
        """The entities that it does not share with the scene that it was edited from."""
        return self._made if self._edited_from is before._identity else None

    @cached_property
    def text(self) -> str:
        """Its document, as JSON."""
        return json.dumps(self.document.data, default=str)

    @cached_property
    def digest(self) -> str:
        """Equal for scenes whose documents and meshes have the same content, on any machine."""
        sections = json.dumps(self.document.data | {"entities": None}, default=str).encode()
        return hashlib.sha256(sections + self._digests.tobytes()).hexdigest()[:16]

    def files(self) -> set[Path]:
        """All that it was read from, with its controllers' and its stand-in's."""
        files: set[Path] = set()
        for client in self._sections.clients.values():
            folder = self.document.folder / (client.folder or "")
            words = client.command or [(client.controller or "").rpartition(":")[0]]
            files |= {folder / word for word in words if word.endswith(".py")}
        files |= self.document.files | self.sources.files
        files.update(*map(package_files, self.document.imports))
        with suppress(InputError):  # A run that needs the stand-in says what is wrong with it.
            if stand_in := self.stand_in():
                files |= stand_in.document.files | stand_in.sources.files
        return files

    @property
    def programs(self) -> dict[str, ClientSpec]:
        """The clients that have a command, each with the absolute folder that it runs in."""
        return {
            name: client.model_copy(update={"folder": str(folder.resolve())})
            for name, client in self._sections.clients.items()
            if client.command
            for folder in [self.document.folder / (client.folder or "")]
        }

    def with_seed(self, seed: int | None) -> "Scene":
        return self if seed is None else Scene(self.document.overridden([f"world.seed={seed}"]))

    def stand_in(self) -> "Scene | None":
        """The scene that stands in for the real world. This scene's seed varies its noise too."""
        if self._sections.stand_in is None:
            return None
        scene = load_scene(self._sections.stand_in)
        return scene.with_seed(scene.world.seed + self.world.seed + 1)

    def _builds_surroundings(self, name: str) -> bool:
        return name in self._branches and self._branches[name].builds_surroundings

    @cached_property
    def _digests(self) -> NDArray[np.void]:
        return self._with_digests(np.zeros(0, "V8"), self.entities)

    def _with_digests(self, known: NDArray[np.void], made: list[Entity]) -> NDArray[np.void]:
        """By index, the digest of the branch that each entity begins, or else zeros."""
        digests = np.resize(known, len(self.entities))
        for entity in made:
            branch = self._branches.get(entity.path)
            digests[entity.index] = branch.digest if branch else bytes(8)
        return digests

    def _keep(self, given: dict[str, Any], before: "Scene") -> list[Entity]:
        """Takes over at once the first branches, as far as they keep their indices.

        Returns the entities of those among them that had to be built again.
        """
        known, earlier = before._branches, before.document.data.get("entities") or {}
        names, branches, entities = list(given), known.copy(), before.entities[:-1]
        count = same_start(known, given)
        end = known[names[count - 1]].end if count else 0
        made: list[Entity] = []
        for row in replaced_rows(earlier, given):
            if row < count and (old := known[name := names[row]]).data != given[name]:
                branch = branches[name] = Branch(self.document, name, given[name], old.start, old)
                entities[old.start : old.end] = branch.entities
                made += branch.entities
                if branch.end != old.end:
                    count, end = row + 1, branch.end
        while len(branches) > count:
            branches.popitem()
        self._branches, self.entities = branches, entities[:end]
        return made

    def _grow(self, given: dict[str, Any], known: dict[str, Branch]) -> list[Entity]:
        """Takes over the known branches that still fit. Returns the entities of the others."""
        made: list[Entity] = []
        entities, branches = self.entities, self._branches
        for name, data in given.items():
            old = branch = known.get(name)
            if not (old and old.start == len(entities) and (old.data is data or old.data == data)):
                branch = Branch(self.document, name, data, len(entities), old)
                made += branch.entities
            assert branch
            branches[name] = branch
            entities += branch.entities
        return made

    def _index(self, made: list[Entity], before: "Scene | None") -> None:
        """Updates the tables by path, by id and by index for the entities that are new."""
        self._made, self._identity = made, object()
        self._edited_from = before._identity if before else None
        self._by_path: dict[str, Entity] = before._by_path.copy() if before else {}
        self._ids: dict[int, str] = before._ids.copy() if before else {}
        self._columns: WeakKeyDictionary[Callable[[Entity], Any], NDArray[Any]] = (
            WeakKeyDictionary()
        )
        old = before.entities if before else []
        rows = [entity.index for entity in made]
        gone = [*(old[row] for row in rows if row < len(old)), *old[len(self.entities) :]]
        for entity in gone:
            del self._by_path[entity.path]
            self._ids.pop(entity.id, None)
        self._by_path |= {entity.path: entity for entity in made}
        self._number(made[:-1], {entity.path: entity.id for entity in gone if not entity.spec.id})
        for of, column in list(before._columns.items()) if before else ():
            values = np.array([of(entity) for entity in made])
            edited = np.empty(
                (len(self.entities), *column.shape[1:]), np.result_type(column, values)
            )
            edited[: len(column)] = column[: len(edited)]
            edited[rows], edited.flags.writeable = values, False
            self._columns[of] = edited

    def _number(self, made: list[Entity], earlier: dict[str, int]) -> None:
        """An id depends on the path alone, short of a collision, and lasts through edits."""
        for entity in sorted(made, key=lambda e: (not e.spec.id, e.path not in earlier, e.path)):
            number = entity.spec.id or earlier.get(entity.path)
            number = number or zlib.crc32(entity.path.encode()) % 65535 + 1
            if entity.spec.id in self._ids:
                text = f"id {number} is taken by '{self._ids[number]}'"
                raise self.document.error((*entity.place, "id"), text)
            while number in self._ids:
                number = number % 65535 + 1
            entity.id, self._ids[number] = number, entity.path


def _has_behaviours(entity: Entity) -> bool:
    return bool(entity.behaviours)


def _is_zone(entity: Entity) -> bool:
    return bool(entity.region)


def _is_mobile(entity: Entity) -> bool:
    return not entity.fixed


def load_scene(scene: Scene | Mapping[str, Any] | str | os.PathLike[str]) -> Scene:
    """A scene from a file, or from the data that a file would hold."""
    if isinstance(scene, Scene):
        return scene
    if isinstance(scene, Mapping):
        return Scene(Document(dict(scene), Path.cwd()))
    return Scene(Document.read(Path(scene)))

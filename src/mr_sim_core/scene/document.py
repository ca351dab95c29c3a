"""A scene as it was written, which can say where a mistake in it is."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from mr_sim_core.errors import InputError
from mr_sim_core.scene import paths, python_files, sources, yaml_text
from mr_sim_core.scene.difference import difference
from mr_sim_core.scene.expansion import Expansion, is_plain
from mr_sim_core.scene.fields import SPELLINGS
from mr_sim_core.scene.files import find_file
from mr_sim_core.scene.nodes import Origin, Source, lift
from mr_sim_core.scene.yaml_text import Place

Model = TypeVar("Model", bound=BaseModel)
_FIRST_SCENE = "MR_SIM_FIRST_SCENE"
_OTHER_SPELLING: dict[str | int, str] = {ours: theirs for theirs, ours in SPELLINGS.items()}


@dataclass(frozen=True)
class Document:
    """Plain data, the folder that its paths are relative to, and each value's line.

    Prefabs, includes and repeats are expanded as it is made, so ``data`` never holds any.
    """

    data: Any
    folder: Path
    name: str = "scene"
    lines: dict[Place, int] = field(default_factory=dict)
    overrides: tuple[str, ...] = ()  # the ``PATH=VALUE`` changes to what the file says
    origins: dict[Place, Origin] = field(default_factory=dict)  # of values from other files
    unexpanded: tuple[Any, dict[Place, int]] | None = None  # the first data and lines
    files: frozenset[Path] = frozenset()  # its own, and those that it includes
    may_import: frozenset[Path] | None = None  # a limit on behaviours' files, in an edited scene
    expanded: bool = False  # whether the data is known to have nothing left to expand

    def __post_init__(self) -> None:
        if self.expanded or is_plain(self.data):
            return
        expansion = Expansion(self.folder)
        with sources.recording() as found:
            data = expansion.scene(lift(self.data, self._origin(), self.lines, self.origins))
        changes = {"data": data, "lines": expansion.lines, "origins": expansion.origins}
        changes["unexpanded"] = self.unexpanded or (self.data, self.lines)
        changes["files"] = self.files | found.files
        for name, value in changes.items():
            object.__setattr__(self, name, value)

    @classmethod
    def read(cls, file: Path) -> "Document":
        data, lines = yaml_text.parse(yaml_text.read_text(file), str(file))
        return cls(data, file.resolve().parent, str(file), lines, files=frozenset([file.resolve()]))

    def overridden(self, overrides: Sequence[str]) -> "Document":
        """A copy with ``PATH=VALUE`` changes, where each value is YAML."""
        every, base = (*self.overrides, *overrides), self
        if self.unexpanded and any(map(_sets_parameter, overrides)):
            data, lines = self.unexpanded
            for override in filter(_sets_parameter, every):
                data = paths.replaced(data, *_change(data, override))
            base = Document(data, self.folder, self.name, lines, files=self.files)
            overrides = [override for override in every if not _sets_parameter(override)]
        data, origins = base.data, base.origins
        for override in overrides:
            place, value = _change(data, override)
            data = paths.replaced(data, place, value)
            if any(place[:length] in origins for length in range(len(place) + 1)):
                origins = {at: old for at, old in origins.items() if at[: len(place)] != place}
                origins[place] = self._origin()
        return replace(base, data=data, origins=origins, overrides=every, expanded=False)

    def edited(self, data: Any, name: str) -> "Document":
        """Data that reached a running world from outside. It may import no more than this does.

        Lines are left out, since they would be those of a file that says something else.
        """
        folder, imports = self.folder, self.imports
        if inherited := os.environ.get(_FIRST_SCENE):
            folder, *files = map(Path, json.loads(inherited))
            imports = frozenset(files)
        document = Document({}, folder, name, may_import=imports)._holding(data, self.data)
        if document._stand_in not in (None, self._stand_in):
            for file in document._stand_in_imports():
                document.permit(file)
        return document

    def _holding(self, data: Any, known: Any) -> "Document":
        """A copy with other data, of which only what differs from the ``known`` is expanded."""
        entities = _get(data, "entities")
        if not isinstance(entities, dict) or data.keys() & {"include", "parameters"}:
            return replace(self, data=data)
        sections, changed, _ = difference(known, data)
        part = replace(self, data=sections | {"entities": changed})
        made = part.data.get("entities") or {}
        entities = entities | made
        for unmade in changed.keys() - made.keys():  # It was repeated, or its `if` is false.
            del entities[unmade]
        return replace(part, data=part.data | {"entities": entities}, expanded=True)

    def environment(self) -> dict[str, str]:
        """Makes a process that starts from a copy of this scene read edits as this one does."""
        return {_FIRST_SCENE: json.dumps([str(path) for path in (self.folder, *self.imports)])}

    def permit(self, file: Path) -> None:
        """Refuses a Python file that this document may not import."""
        if self.may_import is not None and file not in self.may_import:
            raise InputError(
                f"a running world cannot load {file}, since the scene that it started with does "
                "not name that file. Name it there, in an entity or a trigger, and start again"
            )

    @cached_property
    def imports(self) -> frozenset[Path]:
        """The files of the behaviours that it, its triggers and its stand-in may come to use."""
        if self.may_import is not None:
            return self.may_import
        return frozenset(self._own_imports() | self._stand_in_imports())

    def _own_imports(self) -> set[Path]:
        parts = [_get(self.data, "entities"), _get(self.data, "triggers")]
        for trigger in _listed(parts[1]):
            for request in _listed(_get(trigger, "do")):
                added = _get(request, "add")
                for entity in added.values() if isinstance(added, dict) else ():
                    with suppress(InputError):  # The trigger reports it when it fires.
                        parts.append(self._expand_entity(entity))
        return set(python_files.named_in(parts, self.folder))

    @cached_property
    def _stand_in(self) -> Path | None:
        with suppress(InputError):  # Validation reports it.
            if written := _get(self.data, "stand_in"):
                return find_file(str(written), self.folder)
        return None

    def _stand_in_imports(self) -> set[Path]:
        with suppress(InputError):  # A run that needs the stand-in says what is wrong with it.
            if self._stand_in:
                return Document.read(self._stand_in)._own_imports()
        return set()

    def _expand_entity(self, data: Any) -> Any:
        """One entity's data without prefabs or includes."""
        origin = Origin(Source("the entity", self.folder), None)
        if isinstance(data, dict) and "repeat" in data:
            raise origin.error("'repeat' makes several entities. Put it on a child")
        scene = Expansion(self.folder).scene(lift({"entities": {"it": data}}, origin, {}, {}))
        return scene["entities"].get("it")

    def validate(self, model: type[Model], data: Any, place: Place = ()) -> Model:
        """``data``, which stands at ``place``, as a model."""
        try:
            return model.model_validate(data, context={"folder": self.folder})
        except ValidationError as error:
            first = error.errors(include_url=False)[0]
            key = [first["ctx"]["key"]] if first["type"] == "at_key" else []
            raise self.error((*place, *first["loc"], *key), _explain(first)) from None

    def error(self, place: Place, text: str) -> InputError:
        """An error that names the file, the line and the path of a place."""
        written, node = self._as_written(place), ""
        for key in written:
            node += f"[{key}]" if isinstance(key, int) else f".{key}"
        holders = (written[:length] for length in range(len(written), -1, -1))
        known = next((at for at in holders if at in self.origins or at in self.lines), ())
        origin = self.origins.get(known) or self._origin(self.lines.get(known))
        return origin.error(f"{node[1:]}: {text}" if node else text)

    def _origin(self, line: int | None = None) -> Origin:
        return Origin(Source(self.name, self.folder), line)

    def _as_written(self, place: Place) -> Place:
        """Drops the steps that validation added, such as the index of a lone shape."""
        node, written = self.data, []
        for key in place:
            if isinstance(node, dict):
                key = key if key in node else _OTHER_SPELLING.get(key, key)
                found = key in node
            else:
                found = isinstance(node, list) and isinstance(key, int) and key < len(node)
            if found:
                node = node[key]
                written.append(key)
        return tuple(written)


def _get(node: object, key: str) -> object:
    return node.get(key) if isinstance(node, dict) else None


def _listed(node: object) -> list[object]:
    return node if isinstance(node, list) else []


def _change(data: Any, override: str) -> tuple[Place, Any]:
    path, equals, text = override.partition("=")
    if not equals:
        raise InputError(f"'{override}' should be PATH=VALUE, such as world.seed=3.")
    return paths.locate(data, path.strip()), yaml_text.parse(text, f"the value of {path}")[0]


def _sets_parameter(override: str) -> bool:
    """Whether it must be made before the expansion, which uses parameters up."""
    words = override.partition("=")[0].strip().split(".")
    return words[0] != "values" and (
        words[0] == "parameters" or words[-1] == "repeat" or "with" in words
    )


def _explain(error: ErrorDetails) -> str:
    kind, given = error["type"], error["input"]
    if kind == "missing":
        key = error["loc"][-1]
        return f"too few values in {given}" if isinstance(key, int) else f"'{key}' is required"
    if kind in ("value_error", "at_key"):
        return error["msg"].removeprefix("Value error, ")
    if kind == "too_long" and error["ctx"]["field_type"] == "Tuple":
        return f"too many values in {_short(given)}. Write decimals with a point"
    wanted = {
        "model_type": "should be a mapping of keys to values",
        "dict_type": "should be a mapping of keys to values",
        "tuple_type": "should be a list, such as [1, 2, 3]",
        "list_type": "should be a list",
    }.get(kind, error["msg"].removeprefix("Input ").partition(", unable to")[0])
    return f"{wanted}, not {_short(given)}"


def _short(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."

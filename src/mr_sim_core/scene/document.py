"""A scene as it was written, which can say where a mistake in it is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from mr_sim_core.errors import InputError
from mr_sim_core.scene import paths, yaml_text
from mr_sim_core.scene.fields import SPELLINGS
from mr_sim_core.scene.yaml_text import Place

Model = TypeVar("Model", bound=BaseModel)
_OTHER_SPELLING: dict[str | int, str] = {ours: theirs for theirs, ours in SPELLINGS.items()}


@dataclass(frozen=True)
class Document:
    """Plain data, the folder that its paths are relative to, and each value's line."""

    data: Any
    folder: Path
    name: str = "scene"
    lines: dict[Place, int] = field(default_factory=dict)
    overrides: tuple[str, ...] = ()  # the ``PATH=VALUE`` changes to what the file says

    @classmethod
    def read(cls, file: Path) -> "Document":
        data, lines = yaml_text.parse(yaml_text.read_text(file), str(file))
        return cls(data, file.resolve().parent, str(file), lines)

    def overridden(self, overrides: Sequence[str]) -> "Document":
        """A copy with ``PATH=VALUE`` changes, where each value is YAML."""
        data = self.data
        for override in overrides:
            path, equals, text = override.partition("=")
            if not equals:
                raise InputError(f"'{override}' should be PATH=VALUE, such as world.seed=3.")
            data = paths.write(data, path.strip(), yaml_text.parse(text, f"the value of {path}")[0])
        return replace(self, data=data, overrides=(*self.overrides, *overrides))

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
        line = next(
            (
                self.lines[written[:n]]
                for n in range(len(written), -1, -1)
                if written[:n] in self.lines
            ),
            None,
        )
        for key in written:
            node += f"[{key}]" if isinstance(key, int) else f".{key}"
        where = f"{self.name}:{line}" if line else self.name
        text = text if text.endswith((".", "?")) else f"{text}."
        return InputError(f"{where}: {node[1:]}: {text}" if node else f"{where}: {text}")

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

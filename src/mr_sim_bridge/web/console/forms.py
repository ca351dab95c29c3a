"""An entity's values as the fields of a form, with the units and the ranges of the schema."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from mr_sim_core.errors import InputError
from mr_sim_core.scene import paths, yaml_text
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.fields import PoseSpec
from mr_sim_core.scene.tree import Scene

_BODY = ("colour", "mass", "friction", "restitution", "reflectivity")
_PRIMITIVES = ("sphere", "cylinder", "capsule", "cone")
_FIXED = ("type", "name", "when")  # of a behaviour
_LONGEST = 2000  # characters; a longer value, such as a map's walls, is left to the YAML
_PLAIN = re.compile(r"[A-Za-z_/~][\w/.~]*")
_UNITS = {  # by how a description begins
    "Metres per second squared": "m/s²",
    "Metres per second": "m/s",
    "Radians per second": "rad/s",
    "Metres": "m",
    "Radians": "rad",
    "Seconds": "s",
    "Kilograms": "kg",
    "Newtons": "N",
}
_BOUNDS = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "to"}
_BOUNDS |= {"exclusiveMaximum": "below"}
_FAR = 1e6  # A bound beyond this only keeps numbers finite, and is not shown.


class Field(NamedTuple):
    """``path`` is as `set` takes it. ``value`` is a bool, or else one line of YAML."""

    path: str
    label: str
    value: bool | str
    description: str = ""
    allowed: str = ""  # such as "a number from 0 to 10", where that can be said
    options: tuple[str, ...] = ()
    check: TypeAdapter[Any] | None = None

    def read(self, typed: bool | str) -> Any:
        """Raises ``InputError`` with what is allowed. The world checks the rest."""
        if isinstance(typed, bool):
            return typed
        try:
            bare = self.allowed.startswith("3 numbers") and not typed.lstrip().startswith("[")
            value = parsed(f"[{typed}]" if bare else typed)
            if self.check and value is not None:
                self.check.validate_python(value)
        except (InputError, ValidationError) as error:
            wanted = self.allowed or f"YAML ({plainly(str(error))})"
            raise InputError(f"{self.label} must be {wanted}, not '{typed}'.") from None
        return value


def written(value: Any) -> str:
    """A value as one line of YAML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{written(k)}: {written(item)}" for k, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(written, value))}]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and parsed(value) == value:
        return value
    return json.dumps(value, ensure_ascii=False).removesuffix(".0")


def parsed(text: str) -> Any:
    return yaml_text.parse(text, "line")[0]


def plainly(refusal: str) -> str:
    """The world's refusal, without the path inside the scene's data."""
    return re.sub(r"^the world: (entities\.\S*\.(\w+)(\[\d+\])*: )?", _last_key, refusal)


def pose_fields(entity: Entity, pose: dict[str, list[float]]) -> list[Field]:
    return [
        _field(
            f"{entity.path}.pose", PoseSpec, key, [round(n, 3) + 0.0 for n in pose[key]]
        )._replace(label=label)
        for key, label in (("xyz", "Position, m"), ("rpy", "Angles, rad"))
    ]


def data_of(scene: Scene, entity: Entity) -> dict[str, Any]:
    """As the scene writes it. A link of a URDF has none."""
    return {} if entity.link else paths.at(scene.document.data, entity.place) or {}


def groups(scene: Scene, entity: Entity) -> Iterator[tuple[str, list[Field]]]:
    """The body's fields and each behaviour's, with their titles."""
    if entity.spec.shape:
        yield "Body", [*_size_fields(scene, entity), *_fields(entity.path, entity.spec, _BODY)]
    for each in entity.behaviours:
        keys = [key for key in type(each.params).model_fields if key not in _FIXED]
        yield each.name, _fields(f"{entity.path}.behaviours.{each.name}", each.params, keys)


def _size_fields(scene: Scene, entity: Entity) -> list[Field]:
    """Of a body that is one primitive."""
    listed = isinstance(data_of(scene, entity).get("shape"), list)
    shape, path = entity.spec.shape[0], f"{entity.path}.shape" + ".0" * listed
    if len(entity.spec.shape) > 1:
        return []
    found = _fields(path, shape, ["box"]) if shape.box else []
    for kind in _PRIMITIVES:
        if solid := getattr(shape, kind):
            found += _fields(f"{path}.{kind}", solid, type(solid).model_fields)
    return [field._replace(label=f"{field.label.partition(',')[0]}, m") for field in found]


def _fields(path: str, model: BaseModel, keys: Any) -> list[Field]:
    values = model.model_dump(mode="json", include=set(keys))
    fields = (_field(path, type(model), key, values[key]) for key in keys if key in values)
    return [field for field in fields if len(str(field.value)) <= _LONGEST]


def _field(path: str, model: type[BaseModel], key: str, value: Any) -> Field:
    blank = _blank(model, key)
    shown = value if isinstance(value, bool) else "" if value is None else written(value)
    return blank._replace(path=f"{path}.{blank.path}", value=shown)


@cache
def _blank(model: type[BaseModel], key: str) -> Field:
    info = model.model_fields[key]
    name, about = info.alias or key, info.description or ""
    unit = next((f", {unit}" for words, unit in _UNITS.items() if about.startswith(words)), "")
    parts = info.annotation, *info.metadata, None
    kind: Any = Annotated[parts]
    schema = (check := TypeAdapter(kind)).json_schema()
    kinds = [each for each in schema.get("anyOf", [schema]) if each.get("type") != "null"]
    only = kinds[0] if len(kinds) == 1 else {}
    options = tuple(map(written, only.get("enum", ())))
    options = ("",) * (bool(options) and "anyOf" in schema) + options
    allowed = _allowed(only)
    return Field(name, name + unit, "", about, allowed, options, check if allowed else None)


def _allowed(schema: dict[str, Any]) -> str:
    items = schema.get("prefixItems", ())
    if len(items) == 3 and all(item.get("type") == "number" for item in items):
        return f"3 numbers{_range(items[0])}"
    word = {"number": "a number", "integer": "a whole number"}.get(str(schema.get("type")))
    return word + _range(schema) if word else ""


def _range(schema: dict[str, Any]) -> str:
    bounds = ((word, schema.get(key, _FAR)) for key, word in _BOUNDS.items())
    return "".join(f" {word} {bound:g}" for word, bound in bounds if abs(bound) < _FAR)


def _last_key(match: re.Match[str]) -> str:
    return f"{match[2]}: " if match[2] else ""

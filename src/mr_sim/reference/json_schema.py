"""The scene file as a JSON Schema, for completion and checking in editors."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from mr_sim_core.commands.triggers import Trigger
from mr_sim_core.expect.spec import ExpectationSpec
from mr_sim_core.scene.fields import SPELLINGS
from mr_sim_core.scene.plugins import behaviour_types, find_behaviour
from mr_sim_core.scene.python_files import FILE_AND_CLASS
from mr_sim_core.scene.schema import SceneSpec

_NUMBER = {"type": "number"}
# Prefabs are expanded before a scene is validated, so the models do not declare these.
_EXPANDED = {
    "EntitySpec": {
        "prefab": {"type": "string"},
        "with": {"type": "object"},
        "include": {},
        "repeat": {},
        "if": {},
    },
    "SceneSpec": {"include": {}, "parameters": {"type": "object"}},
}


class _AsWritten(GenerateJsonSchema):
    """A validator that runs first takes a shorthand too: one item for a list, or a bare file."""

    def function_before_schema(self, schema: Any) -> Any:
        full = super().function_before_schema(schema)
        inner = schema["schema"]["type"]
        if inner == "list":
            return {"anyOf": [full, full["items"]]}
        if inner == "tuple":
            return {
                "anyOf": [
                    {"type": "array", "items": _NUMBER, "minItems": 3, "maxItems": 4},
                    _NUMBER,
                ]
            }
        if inner in (
            "model",
            "definition-ref",
            "function-before",
            "function-after",
        ) and not schema.get("ref"):
            return {"anyOf": [full, {"type": "string"}]}
        return full

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def behaviour_models() -> dict[str, type[BaseModel]]:
    return {name: find_behaviour(name).Params for name in behaviour_types()}


def schema() -> dict[str, Any]:
    behaviours = behaviour_models()
    models: dict[type[BaseModel], None] = dict.fromkeys(
        [SceneSpec, Trigger, ExpectationSpec, *behaviours.values()]
    )
    links, top = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_AsWritten
    )
    parts = top["$defs"]
    cases = [
        {"if": {"properties": {"type": {"const": name}}}, "then": links[model, "validation"]}
        for name, model in behaviours.items()
    ]
    own = {"type": "string", "pattern": f"^{FILE_AND_CLASS.pattern}$"}
    typed = {
        "required": ["type"],
        "properties": {"type": {"anyOf": [{"enum": [*behaviours]}, own]}},
    }
    parts["EntitySpec"]["properties"]["behaviours"]["items"] = {
        "type": "object",
        **typed,
        "allOf": cases,
    }
    parts["EntitySpec"]["type"] = ["object", "null"]
    parts["SceneSpec"]["properties"]["triggers"]["items"] = links[Trigger, "validation"]
    parts["SceneSpec"]["properties"]["expect"]["items"] = links[ExpectationSpec, "validation"]
    for name, part in parts.items():
        keys = part.get("properties", {})
        keys |= {other: keys[ours] for other, ours in SPELLINGS.items() if ours in keys}
        keys |= {key: value for key, value in _EXPANDED.get(name, {}).items() if key not in keys}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "mr_sim scene"}
    return head | links[SceneSpec, "validation"] | top


def text() -> str:
    """One definition a line, which keeps the file small and its changes readable."""
    whole = schema()
    parts = [f"{json.dumps(name)}: {json.dumps(part)}" for name, part in whole.pop("$defs").items()]
    return json.dumps(whole)[:-1] + ', "$defs": {\n' + ",\n".join(parts) + "\n}}\n"

"""The reference manual: every scene key, behaviour and command."""

import argparse
import inspect
import json
import types
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from mr_sim.cli import parser
from mr_sim_core.commands.dispatch import COMMANDS
from mr_sim_core.commands.triggers import Trigger
from mr_sim_core.expect.spec import ExpectationSpec
from mr_sim_core.scene.parameters import Parameters, StreamParameters
from mr_sim_core.scene.plugins import behaviour_types, find_behaviour
from mr_sim_core.scene.schema import SceneSpec

_WORDS = {float: "number", int: "integer", bool: "true or false", str: "text", Path: "file"}
_BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def text() -> str:
    lines = ["# Reference", "", "`mr-sim schema --markdown` makes this page from the code.", ""]
    parts = ("Scene", "Behaviours", "Command line", "World commands")
    lines += [" · ".join(f"[{part}](#{part.lower().replace(' ', '-')})" for part in parts), ""]
    seen: set[type] = set()
    lines += ["## Scene", "", *_sections(SceneSpec, seen), *_sections(Trigger, seen)]
    lines += _sections(ExpectationSpec, seen)
    lines += ["## Behaviours", "", "Every behaviour takes these keys:", "", *_table(Parameters)]
    lines += ["Those marked *stream* take these too:", "", *_table(StreamParameters, Parameters)]
    for name in behaviour_types():
        kind = find_behaviour(name)
        common = StreamParameters if issubclass(kind.Params, StreamParameters) else Parameters
        summary = " ".join((inspect.getdoc(kind) or "").split("\n\n")[0].split()).replace("``", "`")
        lines += [
            f"### `{name}`",
            "",
            f"{summary} *stream*" if common is StreamParameters else summary,
            "",
        ]
        lines += [*_table(kind.Params, common), *_nested(kind.Params, seen)]
    lines += ["## Command line", "", *_commands(parser()), "## World commands", ""]
    lines += ["| Command | Argument | Does |", "| --- | --- | --- |"]
    lines += [
        _row(f"`{name}`", usage, run.__doc__ or "") for name, (run, _, usage) in COMMANDS.items()
    ]
    return "\n".join([*lines, ""])


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def _title(model: type) -> str:
    return model.__name__.removesuffix("Spec")


def _sections(model: type[BaseModel], seen: set[type]) -> Iterator[str]:
    if model not in seen:
        seen.add(model)
        about = [" ".join(model.__doc__.split()).replace("``", "`"), ""] if model.__doc__ else []
        yield from (f"#### {_title(model)}", "", *about, *_table(model), *_nested(model, seen))


def _nested(model: type[BaseModel], seen: set[type]) -> Iterator[str]:
    for field in model.model_fields.values():
        for inner in _models(field.annotation):
            yield from _sections(inner, seen)


def _models(kind: Any) -> Iterator[type[BaseModel]]:
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        yield kind
    for inner in typing.get_args(kind):
        yield from _models(inner)


def _table(model: type[BaseModel], common: type[BaseModel] | None = None) -> Iterator[str]:
    model.model_rebuild()
    fields = {
        n: f for n, f in model.model_fields.items() if not (common and n in common.model_fields)
    }
    if fields:
        yield from ("| Key | Value | Default | Meaning |", "| --- | --- | --- | --- |")
        for name, field in fields.items():
            value = _kind(field.annotation) + _bounds(field.metadata)
            yield _row(f"`{field.alias or name}`", value, _default(field), field.description or "")
        yield ""


def _kind(kind: Any) -> str:
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin is Annotated:
        return _kind(inner[0]) + _bounds(inner[1:])
    if origin is Literal:
        return ", ".join(f"`{choice}`" for choice in inner)
    if origin in (typing.Union, types.UnionType):
        return " or ".join(_kind(each) for each in inner if each is not types.NoneType)
    if origin is tuple:
        return "list" if ... in inner else f"{len(inner)} values"
    if origin in (list, dict):
        holder = "list" if origin is list else "mapping"
        return (
            holder
            if inner[-1] is Any or typing.get_origin(inner[-1]) is dict
            else f"{holder} of {_kind(inner[-1])}"
        )
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return f"[{_title(kind)}](#{_title(kind).lower()})"
    return _WORDS.get(kind, "any")


def _bounds(rules: Any) -> str:
    """Those that a user could meet: the ones that only keep out absurd values are left out."""
    flat = [each for rule in rules for each in getattr(rule, "metadata", [rule])]
    limits = [(sign, getattr(rule, key, None)) for rule in flat for key, sign in _BOUNDS.items()]
    return "".join(
        f", {sign} {limit:g}" for sign, limit in limits if limit is not None and abs(limit) < 1e6
    )


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    empty = (
        field.default_factory
        or field.default in (None, [], {}, ())
        or isinstance(field.default, BaseModel)
    )
    return "" if empty else f"`{json.dumps(field.default, default=str).strip(chr(34))}`"


def _commands(top: argparse.ArgumentParser) -> Iterator[str]:
    for action in top._actions:
        for command in action.choices.values() if isinstance(action.choices, dict) else ():
            given = [
                a for a in command._actions if a.dest != "help" and not isinstance(a.choices, dict)
            ]
            yield from (
                f"### `{command.prog}`",
                "",
                (command.description or "").replace("``", "`"),
                "",
            )
            if given:
                yield from ("| Argument | Meaning |", "| --- | --- |")
                for each in given:
                    words = " ".join(
                        filter(None, (", ".join(each.option_strings), str(each.metavar or "")))
                    )
                    yield _row(f"`{words or each.dest}`", (each.help or "").replace("%%", "%"))
                yield ""
            yield from _commands(command)

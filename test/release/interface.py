"""Prints the installed mr_sim's public interface as JSON: a flat mapping from name to form.

`saved/interface.json` is what release 0.1.0 printed, with `plugin/` on its PYTHONPATH.
"""

import argparse
import ast
import contextlib
import dataclasses
import importlib
import inspect
import io
import json
import re
import textwrap
from importlib.metadata import entry_points

import probe

import mr_sim
from mr_sim import cli, plugin

CONTROLLERS = "Avoider Courier Follower Patrol Player Rounds ScrewRemover Searcher"
OPERATORS = ("__enter__", "__exit__", "__iter__", "__matmul__", "__mul__", "__str__", "__len__")
HANDED = ("WorldView", "WorldHandle", "Sight", "Entity", "Scene")  # never made by a plugin


def signature(function):
    """Each parameter as `name`, `name=default`, `*name` or `**name`, with `/` and `*` between."""
    found = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in found.parameters.values()]
    text = str(found.replace(parameters=bare, return_annotation=found.empty))
    return re.sub(r"<[^<>]*>", "...", text)


def attributes(kind):
    """Declared ones, and those that its methods assign to `self`."""
    for base in kind.__mro__:
        if base.__module__.startswith("mr_sim"):
            yield from (*vars(base), *vars(base).get("__annotations__", ()))
            for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(base)))):
                stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
                if stored and getattr(node.value, "id", "") == "self":
                    yield node.attr


def members(name, value, *, made_by_users=True):
    if not callable(value) or not getattr(value, "__module__", "").startswith("mr_sim"):
        yield name, value if isinstance(value, int) else "present"
    elif not inspect.isclass(value):
        yield name, signature(value)
    else:
        plain = issubclass(value, Exception) and not inspect.isfunction(value.__init__)
        yield name, signature(value) if made_by_users and not plain else "present"
        for member in set(attributes(value)):
            if member in OPERATORS or not member.startswith(("_", "model_")):
                found = getattr(value, member, None)
                method = inspect.isfunction(found) or inspect.ismethod(found)
                yield f"{name}.{member}", signature(found) if method else "present"


def python():
    for module in (mr_sim, plugin):
        for name in module.__all__:
            made = name not in HANDED
            yield from members(
                f"{module.__name__}.{name}", getattr(module, name), made_by_users=made
            )
    for name, value in vars(plugin.messages).items():
        is_type = dataclasses.is_dataclass(value) and hasattr(value, "__msgtype__")
        is_helper = inspect.isfunction(value) or name in ("SECOND", "Message")
        if (is_type or is_helper) and not name.startswith("_"):
            yield from members(f"mr_sim.plugin.messages.{name}", value)
    for name in CONTROLLERS.split():
        module = "mr_sim.clients." + re.sub(r"\B([A-Z])", r"_\1", name).lower()
        yield f"{module}:{name}", signature(getattr(importlib.import_module(module), name))
    for group in ("console_scripts", "pytest11", "mr_sim.behaviours"):
        for point in entry_points(group=group):
            if point.value.startswith("mr_sim"):
                yield f"entry point {group} {point.name}", "present"


def running_world():
    world = mr_sim.Simulation({"entities": {"it": {"behaviours": [{"type": "probe"}]}}})
    world.run(0.3)
    for name in world.call("handed"):
        yield from members(f"handed {name}", probe.HANDED[name], made_by_users=False)
    for name in world.call("help"):
        yield f"world command {name}", "present"


def flags(command, parser):
    yield command, "present"
    positions = 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, below in action.choices.items():
                yield from flags(f"{command} {name}", below)
            continue
        positions += not action.option_strings
        for flag in action.option_strings or [f"argument {positions}"]:
            yield f"{command} {flag}", f"takes {1 if action.nargs is None else action.nargs}"
            if action.default not in (None, False, [], argparse.SUPPRESS):
                yield f"{command} {flag} default", str(action.default)
            for choice in action.choices or ():
                yield f"{command} {flag} {choice}", "present"


def keys(path, node, definitions, inside=()):
    """Every key under a node of the scene's schema, with its default and its choices."""
    if not isinstance(node, dict):
        return
    if (name := node.get("$ref", "").rpartition("/")[2]) and name not in inside:
        yield from keys(path, definitions[name], definitions, (*inside, name))
    if "if" in node:
        kind = node["if"]["properties"]["type"].get("const")
        yield from keys(f"behaviour {kind}", node["then"], definitions, inside)
    for key, below in node.get("properties", {}).items():
        yield f"{path}.{key}", "present"
        if below.get("default") is not None:
            yield f"{path}.{key} default", below["default"]
        yield from keys(f"{path}.{key}", below, definitions, inside)
    for choice in node.get("enum", ()):
        yield f"{path} {choice}", "present"
    nested = [node.get("items"), node.get("additionalProperties")]
    nested += node.get("patternProperties", {}).values()
    for below in (*nested, *node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())):
        yield from keys(path, below, definitions, inside)


def scene_keys():
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        cli.main(["schema"])
    schema = json.loads(printed.getvalue())
    return keys("scene", schema, schema["$defs"])


if __name__ == "__main__":
    found = dict([*python(), *running_world(), *flags("mr-sim", cli.parser()), *scene_keys()])
    print(json.dumps(found, indent=0, sort_keys=True))

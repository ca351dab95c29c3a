"""Read and edit a running world. Values go in and out as YAML."""

import argparse
import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mr_sim_core.errors import InputError

if TYPE_CHECKING:
    from mr_sim_core.client import WorldClient

_SIMPLE = {
    "pause": "stop scenario time, and hold every guarded robot",
    "resume": "end a pause",
    "reset": "go back to the scene that the world began with",
    "restart": "start the scenario again, and keep the edits",
    "undo": "take back the last edit",
    "redo": "make the edit again that was last taken back",
    "hold": "hold every guarded robot, while the world runs on",
    "unhold": "end a hold",
    "start": "start a scenario that waits to be started",
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True, dest="action")

    def action(name: str, text: str, act: Callable[..., Any]) -> argparse.ArgumentParser:
        made = actions.add_parser(name, help=text, description=text)
        made._negative_number_matcher = re.compile(r"-[\d.]")  # So that -1e-3 is a value.
        made.add_argument("--namespace", default="", help="the graph's ROS namespace")
        made.add_argument("--timeout", type=float, default=10, metavar="S", help="by default 10")
        made.set_defaults(act=act)
        return made

    action("get", "read paths, or the whole tree", _get).add_argument(
        "words", nargs="*", metavar="PATH"
    )
    for name, text, act, words in (
        ("set", "write values, all or none", _write, "PATH VALUE"),
        ("add", "add entities, prefabs or behaviours", _write, "PATH VALUE"),
        ("remove", "remove entities, behaviours or values", _remove, "PATH"),
    ):
        action(name, text, act).add_argument("words", nargs="+", metavar=words)
    for saver in (
        action("save", "save the scene's file with the edits made to it", _save),
        action("snapshot", "save the world as a scene that resumes from now", _snapshot),
    ):
        saver.add_argument(
            "-o", "--output", required=True, metavar="FILE", help="the file to write"
        )
        saver.add_argument("--force", action="store_true", help="replace FILE if it exists")
    action("restore", "replace the world with a snapshot or a scene", _restore).add_argument(
        "file", metavar="FILE"
    )
    events = action("events", "print events as they happen", _events)
    events.add_argument("match", nargs="?", default="", metavar="REGEX", help="for their labels")
    events.add_argument("--past", action="store_true", help="print the remembered ones, and end")
    for name, text, value in (
        ("emit", "add an event", "LABEL"),
        ("step", "run steps of a paused world", "COUNT"),
        ("align", "put the world's origin at a real robot's pose", "ROBOT"),
    ):
        action(name, text, _call).add_argument("value", nargs="?", metavar=value)
    for name, text in _SIMPLE.items():
        action(name, text, _call).set_defaults(value=None)
    call = action("call", "run any command, such as a plugin's; `call help` lists them", _call)
    call.add_argument("command", metavar="COMMAND")
    call.add_argument("value", nargs="?", metavar="ARGUMENT")


def run(options: argparse.Namespace) -> int:
    from mr_sim._connect import connect
    from mr_sim_core.scene.yaml_text import dump

    with connect(options.namespace, timeout=options.timeout) as world:
        reply = options.act(world, options)
    if reply is not None or options.action == "get":
        print(dump(reply), end="")
    return 0


def _value(text: str | None) -> Any:
    from mr_sim_core.scene.yaml_text import parse

    return None if text is None else parse(text, f"the value '{text[:40]}'")[0]


def _get(world: "WorldClient", options: argparse.Namespace) -> Any:
    return world.get_many(*options.words) if len(options.words) > 1 else world.get(*options.words)


def _write(world: "WorldClient", options: argparse.Namespace) -> None:
    paths, texts = options.words[::2], options.words[1::2]
    if len(paths) != len(texts):
        raise InputError(f"{options.action} takes pairs of PATH VALUE. Quote a value: '[1, 2, 3]'.")
    world.call(options.action, dict(zip(paths, map(_value, texts), strict=True)))


def _remove(world: "WorldClient", options: argparse.Namespace) -> None:
    world.remove(*options.words)


def _save(world: "WorldClient", options: argparse.Namespace) -> None:
    for remark in world.save(options.output, force=options.force):
        print(f"mr-sim: {remark}", file=sys.stderr)


def _snapshot(world: "WorldClient", options: argparse.Namespace) -> None:
    world.snapshot(options.output, force=options.force)


def _restore(world: "WorldClient", options: argparse.Namespace) -> None:
    world.restore(options.file)


def _events(world: "WorldClient", options: argparse.Namespace) -> None:
    import json

    for event in world.events(options.match, past=options.past, wait=0 if options.past else None):
        print(
            "-",
            json.dumps({"time": event.time, "label": event.label, "data": event.data}),
            flush=True,
        )


def _call(world: "WorldClient", options: argparse.Namespace) -> Any:
    value = options.value if options.action == "emit" else _value(options.value)
    return world.call(getattr(options, "command", options.action), value)

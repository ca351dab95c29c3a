"""The world's commands. A request is a name, or a mapping of one name to its argument."""

import json
from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from mr_sim_core.client import WorldClient
from mr_sim_core.commands import editing, reading, saving, undoing
from mr_sim_core.commands.history import Step
from mr_sim_core.commands.scenario import Scenario
from mr_sim_core.commands.triggers import Triggers
from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.interaction import Failed
from mr_sim_core.plain_data import plain
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.runtime.wiring import command_input
from mr_sim_core.scene import paths
from mr_sim_core.scene.tree import Scene

GROUP = "mr_sim.commands"
MOST_STEPS = 1000

COMMANDS: dict[str, tuple[Callable[..., Any], Any, str]] = {}
"""By name: the function, its argument's type, and how to write the argument."""


def command(argument: Any = None, usage: str = "") -> Callable[[Callable[..., Any]], Any]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        COMMANDS[function.__name__.strip("_")] = function, argument, usage
        return function

    return register


def execute(scenario: Scenario, request: Any) -> Any:
    name, argument = check_request(request, None)
    if name in COMMANDS:
        return COMMANDS[name][0](scenario, argument)
    try:
        return plain(_plugins()[name].load()(WorldClient(scenario.execute), argument))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The plugin command '{name}' raised {error!r}.") from error


def check_request(request: Any, scene: Scene | None) -> tuple[str, Any]:
    """A request's name and argument. Given a scene, the paths that it sets must exist there."""
    if not (isinstance(request, str) or (isinstance(request, dict) and len(request) == 1)):
        raise InputError("A command is a name, or one name and its argument, as in {get: barrel}.")
    name, argument = (request, None) if isinstance(request, str) else next(iter(request.items()))
    if name not in COMMANDS:
        if name not in _plugins():
            raise InputError(f"There is no command '{name}'. {choices(str(name), _described())}")
        return name, argument
    try:
        argument = _adapter(name).validate_python(argument)
    except ValidationError:
        usage = COMMANDS[name][2]
        raise InputError(f"{name} takes {usage or 'no argument'}.") from None
    for path in argument if scene and name == "set" else ():
        paths.locate(scene.document.data if scene else {}, path)
    return name, argument


@cache
def _adapter(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(COMMANDS[name][1], config=ConfigDict(strict=True))


@cache
def _plugins() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=GROUP)}


def _described() -> dict[str, str]:
    ours = {name: f"{each[2]}: {each[0].__doc__}".lstrip(": ") for name, each in COMMANDS.items()}
    return {name: f"From the plugin {point.value}." for name, point in _plugins().items()} | ours


@command(str | list[str] | None, "a path, or a list of paths")
def _get(scenario: Scenario, wanted: str | list[str] | None) -> Any:
    """Reads values at one instant. Without a path, it reads the whole tree."""
    if isinstance(wanted, list):
        return {path: plain(reading.read(scenario, path)) for path in wanted}
    return plain(reading.read(scenario, wanted or ""))


@command(dict[str, Any], "a mapping of paths to values")
def _set(scenario: Scenario, changes: dict[str, Any]) -> None:
    """Writes values, all or none."""
    edit = editing.Edit(scenario)
    for path, value in changes.items():
        edit.set(path, plain(value))
    edit.commit()


@command(dict[str, Any], "a mapping of new paths to entities, or of lists' paths to items")
def _add(scenario: Scenario, items: dict[str, Any]) -> None:
    """Adds entities, prefabs, behaviours, filters or triggers, all or none."""
    edit = editing.Edit(scenario)
    for path, value in items.items():
        edit.add(path, plain(value))
    edit.commit()


@command(str | list[str], "a path, or a list of paths")
def _remove(scenario: Scenario, unwanted: str | list[str]) -> None:
    """Removes entities, behaviours, filters or clients' values, all or none."""
    edit = editing.Edit(scenario)
    for path in [unwanted] if isinstance(unwanted, str) else unwanted:
        edit.remove(path)
    edit.commit()


@command(dict[str, str], "a mapping of an entity's path to the name of its copy")
def _copy(scenario: Scenario, names: dict[str, str]) -> None:
    """Adds a copy of an entity beside it, as the scene writes it."""
    edit = editing.Edit(scenario)
    for path, name in names.items():
        edit.copy(path, name)
    edit.commit()


@command(dict[str, str], "a mapping of one entity's path to its new name")
def _rename(scenario: Scenario, names: dict[str, str]) -> None:
    """Renames an entity. One that moves starts afresh."""
    if len(names) != 1:
        raise InputError("rename takes one entity at a time.")
    edit = editing.Edit(scenario)
    edit.rename(*next(iter(names.items())))
    edit.commit()


@command()
def _undo(scenario: Scenario, _: None) -> str:
    """Takes back the last edit, and says which. Time and the robots stay where they are."""
    return undoing.undo(scenario)


@command()
def _redo(scenario: Scenario, _: None) -> str:
    """Makes the edit again that was last taken back, and says which."""
    return undoing.redo(scenario)


@command()
def _edited(scenario: Scenario, _: None) -> dict[str, Any]:
    """Reads the scene with its edits, but with no motion and nothing that triggers did."""
    first, authored = scenario.first.document, scenario.history.authored
    with scenario.runtime.host.off_loop():
        file = Path(first.name).resolve()
        about = {"file": str(file) if file in first.files else None, "folder": str(first.folder)}
        return about | {"scene": plain(authored)}


@command(dict[str, Any], "a mapping of paths to [x, y, z, qx, qy, qz, qw]")
def _move(scenario: Scenario, poses: dict[str, Any]) -> None:
    """Streams poses in their parents' frames, for entities without behaviours. No events."""
    editing.stream_poses(scenario, poses)


@command(dict[Literal["except"], str] | None, "nothing, or {except: PATH}")
def _poses(scenario: Scenario, given: dict[str, str] | None) -> dict[str, list[float]]:
    """Reads [x, y, z, qx, qy, qz, qw] in the world of all that has moved and is placed."""
    poses, present, mobile = scenario.world.arrange()
    scene = scenario.runtime.scene
    rows = set(mobile[present[mobile]].tolist())
    if given and given["except"] in scene:
        rows -= {part.index for part in scene[given["except"]].subtree()}
    return {scene.entities[row].path: poses[row].tolist() for row in sorted(rows)}


@command()
def _wiring(scenario: Scenario, _: None) -> list[dict[str, Any]]:
    """Lists every behaviour's topics."""
    inputs = (command_input(attached.entity) for attached in scenario.runtime.scene.behaviours)
    driving = {(each.owner, each.port) for each in inputs if each}
    return [
        {"entity": wire.owner.entity.path, "behaviour": wire.owner.name, "port": wire.port}
        | {"type": wire.owner.params.type, "topic": wire.topic, "role": wire.role}
        | {"messages": list(wire.types), "drives": (wire.owner, wire.port) in driving}
        for wire in scenario.runtime.wiring.wires
    ]


@command(str | dict[str, Any], "a label, or {label: LABEL, data: ANYTHING}")
def _emit(scenario: Scenario, given: str | dict[str, Any]) -> None:
    """Adds an event of the client's own."""
    label, data = (
        (given, None) if isinstance(given, str) else (given.get("label"), given.get("data"))
    )
    data = plain(data)
    if not (isinstance(label, str) and 0 < len(label) <= 200) or len(json.dumps(data)) > 4096:
        raise InputError("An event has a label of up to 200 characters, and up to 4 kB of data.")
    scenario.emit(label, data)


@command(dict[str, str | int | None] | None, "{match: REGEX, after: NUMBER}")
def _events(scenario: Scenario, given: dict[str, Any] | None) -> dict[str, Any]:
    """Reads the matching events after a number. Without one, it gives the number to start from."""
    match, after = (given or {}).get("match") or "", (given or {}).get("after")
    if (
        not isinstance(match, str)
        or isinstance(after, str)
        or set(given or ()) - {"match", "after"}
    ):
        raise InputError("events takes {match: REGEX, after: NUMBER}.")
    return scenario.events.page(match, after)


@command()
def _snapshot(scenario: Scenario, _: None) -> dict[str, Any]:
    """Reads the world as a scene that resumes from this instant."""
    return saving.take(scenario)


@command(dict[str, Any], "a scene or a snapshot")
def _restore(scenario: Scenario, given: dict[str, Any]) -> None:
    """Replaces the virtual world. A real robot stays where it is."""
    scenario.values = _replace(scenario, given, "restored", "the snapshot").spec.values


@command()
def _reset(scenario: Scenario, _: None) -> None:
    """Goes back to the scene that the world began with. Clients' values and the alignment stay."""
    data, origin = scenario.first.document.data, (scenario.data.get("world") or {}).get("origin")
    _replace(scenario, paths.write(data, "world.origin", origin), "reset", "the world")


@command()
def _restart(scenario: Scenario, _: None) -> None:
    """Starts the scenario again from time 0, and keeps the edits."""
    scenario.load(scenario.history.authored)
    scenario.emit("reset")


def _replace(scenario: Scenario, data: dict[str, Any], label: str, name: str) -> Scene:
    """Loads another scene. `undo` brings back the edits that this loses."""
    history = scenario.history
    scene = scenario.load(data, name=name)
    history.record(Step(label, history.authored, scenario.data, history.authored), scenario.data)
    scenario.emit(label)
    return scene


def _switch(scenario: Scenario, name: str, on: bool, label: str) -> None:
    setattr(scenario.world, name, on)
    scenario.world.publish()
    scenario.edits += 1
    scenario.emit(label)


@command()
def _pause(scenario: Scenario, _: None) -> None:
    """Stops scenario time and all that is virtual. Sensors go on, and guards hold their robots."""
    _switch(scenario, "paused", True, "paused")


@command()
def _resume(scenario: Scenario, _: None) -> None:
    """Ends a pause."""
    _switch(scenario, "paused", False, "resumed")


@command(int | None, f"a number of steps, from 1 to {MOST_STEPS}")
def _step(scenario: Scenario, count: int | None) -> None:
    """Runs steps of a paused world."""
    if not (scenario.world.paused and scenario.world.started):
        raise InputError("step needs a world that has started and is paused.")
    if not 1 <= (count := 1 if count is None else count) <= MOST_STEPS:
        raise InputError(f"step takes from 1 to {MOST_STEPS} steps.")
    for _ in range(count):
        scenario.world.single_step()
        scenario.run_pending()


@command()
def _hold(scenario: Scenario, _: None) -> None:
    """Makes every guard hold its robot, while the virtual world runs on."""
    _switch(scenario, "held", True, "held")


@command()
def _unhold(scenario: Scenario, _: None) -> None:
    """Ends a hold. After a long one, a guard still waits for its own release."""
    _switch(scenario, "held", False, "unheld")


@command()
def _start(scenario: Scenario, _: None) -> None:
    """Lets scenario time start, in a scene with `start: service`."""
    if scenario.world.started:
        raise InputError("The scenario has already started.")
    scenario.runtime.may_start, scenario.runtime.not_before = True, scenario.runtime.now


@command(str | None, "a robot's path, unless there is only one")
def _align(scenario: Scenario, path: str | None) -> None:
    """Puts the virtual world's origin on the floor under a robot, with x the way that it faces."""
    scene, robots = scenario.runtime.scene, [robot.path for robot in scenario.runtime.robots]
    if path is None and len(robots) != 1:
        raise InputError(f"align needs the name of a real robot. {choices('', robots)}")
    robot = scene[path or robots[0]]
    try:
        pose = scenario.world.mirror.origin @ scenario.world.pose(robot)
    except Failed as failure:
        raise InputError(f"The world cannot be aligned: {failure}.") from None
    if not robot.followed:
        raise InputError(f"'{robot.path}' is part of the virtual world. Align to a real robot.")
    level = Pose.from_rpy((pose.x, pose.y, 0), (0, 0, pose.rpy[2]))
    _set(scenario, {"world.origin": reading.pose_data(level)})


@command()
def _help(_scenario: Scenario, _: None) -> dict[str, str]:
    """Lists the commands."""
    return _described()


def open_world(runtime: Runtime) -> Scenario:
    """Gives a runtime the world of its scene, with its commands and triggers."""
    check_triggers(runtime.scene)
    runtime.scenario = scenario = Scenario(runtime, execute)
    return scenario


def check_triggers(scene: Scene) -> None:
    """Refuses a trigger that names what the scene lacks, as far as that can be known yet."""
    triggers = Triggers(scene).triggers
    adds = any(isinstance(each, dict) and "add" in each for it in triggers for each in it.do)
    zones = [zone.path for zone in scene.zones]
    for number, trigger in enumerate(triggers):
        when = trigger.when
        try:
            for request in trigger.do:
                check_request(request, None if adds else scene)
            if adds or scene.spec.snapshot:
                continue
            for path in filter(None, (when.entity, when.touches)):
                scene[path]
            if (zone := when.enters or when.leaves) and zone not in zones:
                raise InputError(f"'{zone}' is not a zone. {choices(zone, zones)}")
        except InputError as error:
            raise scene.document.error(("triggers", number), str(error)) from None

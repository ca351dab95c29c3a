"""Validates a scene, and describes what it would do."""

import os
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from mr_sim_bridge.ros.graph import processes, watchdog
from mr_sim_core.commands import snapshots
from mr_sim_core.commands.dispatch import check_triggers
from mr_sim_core.expect.spec import expectations
from mr_sim_core.names import Names
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.left_out import import_warnings, left_out
from mr_sim_core.scene.tree import Scene, load_scene
from mr_sim_core.world.physics.collision_meshes import is_too_fine
from mr_sim_core.world.physics.supports import virtual_supports

_TWIST = "geometry_msgs/msg/Twist"


def check(scene: str | os.PathLike[str] | Mapping[str, Any]) -> str:
    """The entity tree, the wiring and a client's remappings. A bad scene raises ``InputError``."""
    return describe(load_scene(scene), Names())


def describe(scene: Scene, names: Names) -> str:
    wiring = Wiring(scene, names)
    check_triggers(scene)
    snapshots.validate(scene)
    if stand_in := scene.stand_in():
        Wiring(stand_in, names)
    sections = {
        f"Entities (world frame: {scene.world.frame})": _tree(scene),
        "Wiring": _wires(wiring),
        "Processes": _processes(scene, names),
        "Remap a client with": _remaps(wiring),
        "Clients": _clients(scene),
        "Expectations": [spec.name for spec in expectations(scene)],
        "Left out of imports": left_out(scene),
        "Warnings": _warnings(scene),
    }
    parts = [
        "\n  ".join([f"{title}:", *rows])
        for title, lines in sections.items()
        if (rows := list(lines))
    ]
    return "\n\n".join([*parts, f"{scene.document.name} is valid."])


def client_remaps(wiring: Wiring) -> dict[str, str]:
    """The real topics that a client uses, and the ones that it should use instead."""
    relays = {w.like.topic: w.topic for w in wiring.outputs if w.like and not w.guards}
    sources = {last: first for first, last in relays.items()}
    guards = {wire.topic: wire.guards.topic for wire in wiring.outputs if wire.guards}
    relayed = {wire.like for wire in wiring.outputs}
    commands = {w.topic for w in wiring.inputs if _TWIST in w.types and w not in relayed}
    remaps = {}
    for first in (topic for topic in relays if topic not in sources and topic not in guards):
        last = _end(first, relays)
        if last not in commands and last not in guards.values():
            remaps[first] = last
        elif last not in guards.values():  # A client sends commands, so it joins at the start.
            remaps[last] = first
    return remaps | {_end(out, relays): _end(given, sources) for out, given in guards.items()}


def _end(topic: str, links: dict[str, str]) -> str:
    while topic in links:
        topic = links[topic]
    return topic


def _tree(scene: Scene) -> Iterator[str]:
    entities = scene.entities[:-1]
    labels = ["  " * (len(entity.lineage) - 1) + entity.name for entity in entities]
    width = max(map(len, labels), default=0)
    for entity, label in zip(entities, labels, strict=True):
        levels = f"physical {entity.physical:.2f}, functional {entity.functional:.2f}"
        yield f"{label:<{width}}  {entity.reality:<9}  {levels}  {_body(entity)}".rstrip()


def _body(entity: Entity) -> str:
    kinds = ", ".join(dict.fromkeys(solid.kind for solid in entity.solids))
    if not kinds:
        return ""
    moved = any(above.mobile_itself for above in entity.lineage)
    motion = "dynamic" if entity.dynamic else "moving" if moved else "fixed"
    return f"{motion} {'proxy' if entity.real else 'body'} ({kinds})"


def _wires(wiring: Wiring) -> Iterator[str]:
    for key, wires in wiring.by_owner.items():
        reads = ", ".join(dict.fromkeys(wire.topic for wire in wires if wire.role != "output"))
        writes = ", ".join(wire.topic for wire in wires if wire.role == "output")
        yield " -> ".join(filter(None, (reads, f"[{key.replace(':', ' ')}]", writes)))


def _processes(scene: Scene, names: Names) -> Iterator[str]:
    for name, paths in processes(scene).items():
        yield f"{name}: {', '.join(names.node(path) for path in paths)}"
    if guarding := watchdog(scene):
        yield f"{guarding}: stops a robot if its guard dies or hangs"


def _clients(scene: Scene) -> Iterator[str]:
    for name, client in scene.spec.clients.items():
        yield f"{name}: {client.controller or shlex.join(client.command or ())}"


def _remaps(wiring: Wiring) -> Iterator[str]:
    if remaps := client_remaps(wiring):
        yield "--ros-args " + " ".join(f"-r {old}:={new}" for old, new in remaps.items())


def _warnings(scene: Scene) -> Iterator[str]:
    yield from import_warnings(scene)
    yield from virtual_supports(scene)
    for path in (e.path for e in filter(is_too_fine, scene.entities if scene.mobile else ())):
        yield f"'{path}' has so much fine detail that checks beside it are slow. Use a simpler mesh"
    for attached in scene.behaviours:
        for warning in attached.kind(attached.params, attached.entity).warnings(scene):
            yield f"{attached.entity.path} {attached.name}: {warning}"

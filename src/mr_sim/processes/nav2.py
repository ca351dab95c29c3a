"""Wires Nav2's own bring-up to a scene, for ``nav2_mr.launch.py``.

Usage: python -m mr_sim.processes.nav2 SCENE NAMESPACE PARAMS_FILE NAVIGATION_LAUNCH_FILE

A remapping round the whole of Nav2 would win over those inside it, and so skip the velocity
smoother and the collision monitor. Only the nodes that command the base are redirected.
"""

import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from mr_sim._check import client_remaps
from mr_sim._descriptions import from_ros
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.tree import load_scene

Tree = dict[str, Any]

_MONITOR, _OUT = "collision_monitor", "cmd_vel_out_topic"
# The nodes that publish on cmd_vel, and their own names for it. A monitor has a parameter instead.
_BESIDE_MONITOR = {"docking_server": "cmd_vel", "following_server": "cmd_vel"}
_WITHOUT_MONITOR = {"velocity_smoother": "cmd_vel_smoothed", "behavior_server": "cmd_vel"}


class Nav2Wiring(NamedTuple):
    parameters: str  # as YAML
    remaps: list[tuple[str, str]]  # each names its node
    notes: list[str]


class _Parameters:
    """One node's parameters by their dotted names, however the file nests them."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self.places = tree, dict(self._walk(tree, ""))

    def get(self, name: str, default: Any = None) -> Any:
        holder, key = self.places.get(name, ({}, ""))
        return holder.get(key, default)

    def set(self, name: str, value: object) -> None:
        holder, key = self.places.get(name, (self._tree, name))
        holder[key] = value

    def _walk(self, tree: Tree, start: str) -> Iterator[tuple[str, tuple[Tree, str]]]:
        for key, value in tree.items():
            if isinstance(value, dict):
                yield from self._walk(value, f"{start}{key}.")
            else:
                yield f"{start}{key}", (tree, key)


def plan(wiring: Wiring, tree: Tree, has_monitor: bool) -> Nav2Wiring:
    """Changes ``tree``. ``has_monitor`` says whether the bring-up starts a collision monitor."""
    names, mixed, nodes = wiring.names, client_remaps(wiring), dict(_nodes(tree))
    if not nodes:
        raise InputError("Nav2's parameter file has no node with 'ros__parameters'.")
    notes, read = [], set()
    for node, parameters in nodes.items():
        for name, given in _sensor_topics(node, parameters):
            topics = [_resolve(names, each) for each in ([given] if _is_text(given) else given)]
            wanted = [mixed.get(topic, topic) for topic in topics]
            read.update(wanted)
            if wanted != topics:
                parameters.set(name, wanted[0] if _is_text(given) else wanted)
                notes.append(f"{node} reads {', '.join(wanted)} instead of {', '.join(topics)}.")
    if not read & {wire.topic for wire in wiring.outputs}:
        notes.append(
            "No costmap reads a sensor of the scene, so Nav2 will see nothing virtual. "
            f"Its sources are: {', '.join(sorted(read)) or 'none'}."
        )
    remaps, ends = _commands(names, mixed, nodes, has_monitor)
    guards = {wire.guards.topic: wire.topic for wire in wiring.outputs if wire.guards}
    for end in sorted(ends):
        notes.append(f"Nav2's commands go to {end}.")
        if guards and end not in {*guards, *mixed.values()}:
            notes.append(f"No guard reads {end}. What does must publish {' or '.join(guards)}.")
    return Nav2Wiring(yaml.safe_dump(tree, sort_keys=False), remaps, notes)


def _commands(
    names: Names, mixed: Mapping[str, str], nodes: Mapping[str, _Parameters], has_monitor: bool
) -> tuple[list[tuple[str, str]], set[str]]:
    """What Nav2 would send to a guarded base goes to the guard. Also gives where commands end."""
    usual, remaps = names.topic("cmd_vel"), []
    ends = {mixed.get(usual, usual)}
    if usual in mixed:
        direct = _BESIDE_MONITOR if has_monitor else _WITHOUT_MONITOR
        remaps = [(f"{node}:{topic}", mixed[usual]) for node, topic in direct.items()]
    if has_monitor:
        if _MONITOR not in nodes:
            raise InputError(f"Nav2's parameter file lacks '{_MONITOR}', which this Nav2 starts.")
        last = _resolve(names, nodes[_MONITOR].get(_OUT, "cmd_vel"))
        nodes[_MONITOR].set(_OUT, mixed.get(last, last))
        ends.add(mixed.get(last, last))
    return remaps, ends


def _nodes(tree: Tree) -> Iterator[tuple[str, _Parameters]]:
    for key, value in tree.items():
        if isinstance(value, dict) and isinstance(value.get("ros__parameters"), dict):
            yield str(key).rpartition("/")[2], _Parameters(value["ros__parameters"])
        elif isinstance(value, dict):
            yield from _nodes(value)


def _sensor_topics(node: str, parameters: _Parameters) -> Iterator[tuple[str, Any]]:
    """The parameters that name where obstacles come from. AMCL's and SLAM's are not among them."""
    for name in parameters.places:
        layer, dot, key = name.rpartition(".")
        value = parameters.get(name)
        if key == "observation_sources":
            for source in value.split() if _is_text(value) else value or ():
                topic = f"{layer}{dot}{source}.topic"
                yield topic, parameters.get(topic, "scan" if node == _MONITOR else source)
        elif key == "topics" and "RangeSensorLayer" in parameters.get(f"{layer}.plugin", ""):
            yield name, value


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _resolve(names: Names, topic: object) -> str:
    return names.topic(str(topic).replace("<robot_namespace>", names.namespace))


def main(scene: str, namespace: str, parameters: str, navigation: str) -> None:
    try:
        tree = yaml.safe_load(Path(parameters).read_bytes())
        has_monitor = _MONITOR in Path(navigation).read_text()
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Nav2's files cannot be read: {error}") from None
    names = Names(namespace)
    with from_ros(names):
        wiring = Wiring(load_scene(scene), names)
    print(json.dumps(plan(wiring, tree if isinstance(tree, dict) else {}, has_monitor)))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except InputError as error:
        sys.exit(f"mr-sim: {error}")

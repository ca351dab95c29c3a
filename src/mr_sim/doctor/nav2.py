"""Recognises Nav2 in a live graph by its nodes' names, and the two ways to wire it wrongly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from mr_sim.doctor.findings import Finding, note, problem

if TYPE_CHECKING:
    from mr_sim_bridge.ros.tools.survey import Endpoint, TopicStatistics

_LOCALISERS = ("amcl", "slam_toolbox")
_AVOIDERS = ("local_costmap", "global_costmap", "collision_monitor")
_LATER_STAGES = ("velocity_smoother", "collision_monitor")
_COMMANDERS = ("controller_server", "behavior_server", "docking_server", "following_server")
_LAUNCH = "Start Nav2 with `ros2 launch mr_sim nav2_mr.launch.py`"


def check_sensor(
    raw: str, mixed: str, raw_readers: list[Endpoint], readers: list[Endpoint]
) -> Iterator[Finding]:
    """The costmaps should see the virtual things, and localisation should not."""
    blind = _named(raw_readers, _AVOIDERS)
    for node in blind:
        yield problem(
            f"{node} reads the raw {raw}, so Nav2 will not avoid virtual things.",
            f"{_LAUNCH}, or set its source's 'topic' to {mixed}. Do not remap the topic.",
        )
    for node in _named(readers, _LOCALISERS):
        yield (problem if blind else note)(
            f"{node} reads {mixed}, whose virtual things are not in the map.",
            f"Keep localisation on {raw}.",
        )


def check_commands(
    topic: str,
    clients: list[Endpoint],
    readers: list[Endpoint],
    graph: Mapping[str, TopicStatistics],
) -> Iterator[Finding]:
    """``clients`` publish the guard's input, ``topic``, and ``readers`` take its output."""
    everyone = [each for traffic in graph.values() for each in traffic.subscribers]
    for controller in _named(clients, ["controller_server"]):
        home = controller.rpartition("/")[0]
        stages = [n for n in _named(everyone, _LATER_STAGES) if n.rpartition("/")[0] == home]
        if stages and not set(stages) & {reader.node for reader in readers}:
            yield problem(
                f"{controller} publishes {topic} itself, and so bypasses {' and '.join(stages)}.",
                f"Remove the remapping of cmd_vel round Nav2. {_LAUNCH}.",
            )


def reads_sensors(endpoint: Endpoint) -> bool:
    return bool(_named([endpoint], (*_LOCALISERS, *_AVOIDERS)))


def mend_for_bypass(writer: Endpoint, topic: str) -> str | None:
    """For a node of Nav2, what to do instead of the remapping that suits other nodes."""
    if _named([writer], (*_LATER_STAGES, *_COMMANDERS)):
        return f"{_LAUNCH}, or send this node's output alone to {topic}."
    return None


def _named(endpoints: Iterable[Endpoint], names: Iterable[str]) -> list[str]:
    endings = tuple(f"/{name}" for name in names)
    return sorted({each.node for each in endpoints if each.node.endswith(endings)})

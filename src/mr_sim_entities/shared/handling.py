"""What grippers and screws share with the arms and force sensors that must allow for them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from mr_sim_core.api import Entity, Pose, Vector


class Carried(NamedTuple):
    body: str
    palm: str  # the link that it moves with
    pose: Pose  # in the palm


class Twisted(NamedTuple):
    tool: str
    screw: str
    torque: Vector  # on the tool, along the world's axes


class Handling(NamedTuple):
    """Gathered from the keys ``carries``, ``twists`` and ``fallen`` of what step parts share."""

    carried: list[Carried]
    twisted: list[Twisted]
    ignored: set[str]  # bodies that push nothing back

    @classmethod
    def gather(cls, shares: Mapping[str, Any]) -> "Handling":
        found = cls([], [], set())
        for data in shares.values():
            if not isinstance(data, dict):
                continue
            if carries := data.get("carries"):
                found.carried.append(Carried(carries[0], carries[1], Pose(*carries[2])))
            if twists := data.get("twists"):
                found.twisted.append(Twisted(*twists))
            if fallen := data.get("fallen"):
                found.ignored.add(fallen)
        return found


def felt_by(sensor: Entity) -> Entity:
    """The top of all that a force sensor bears: itself, or the link that it is mounted on."""
    return sensor.parent if sensor.parent and sensor.parent.link else sensor


def paths_under(tops: Iterable[Entity]) -> set[str]:
    return {part.path for top in tops for part in top.subtree()}

"""Finds the entities without a body that act on a point: winds, magnets, fields and the like."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from mr_sim_core.api import Behaviour, Failed, Pose, Scene, Vector, WorldView, contains

Locate = Callable[[str], Pose]
"""Gives the world pose of an entity, by its path."""


Kind = TypeVar("Kind", bound=Behaviour)


def enabled(scene: Scene, kind: type[Kind]) -> list[Kind]:
    """The scene's behaviours of a class, or of a subclass."""
    return [a.declared for a in scene.behaviours if issubclass(a.kind, kind) and a.params.enabled]


def at_stamp(world: WorldView, stamp: int) -> Locate:
    return partial(world.pose, stamp, exact=False)


def reaching(sources: list[Kind], point: Vector, locate: Locate) -> list[tuple[Kind, Pose]]:
    """Each with its pose. One on a zone acts only inside it, and one that is lost not at all."""
    found = []
    for source in sources:
        try:
            pose = locate(source.entity.path)
        except Failed:
            continue
        if not source.entity.region or contains(source.entity.region, pose, point):
            found.append((source, pose))
    return found

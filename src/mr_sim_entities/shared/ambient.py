"""Finds the entities without a body that act on a point: winds, magnets, fields and the like."""

from collections.abc import Callable
from functools import partial

from mr_sim_core.api import Attached, Failed, Pose, Scene, Vector, WorldView, contains

Locate = Callable[[str], Pose]
"""Gives the world pose of an entity, by its path."""


def of_type(scene: Scene, name: str) -> list[Attached]:
    """The behaviours of one type that are enabled."""
    return [a for a in scene.behaviours if a.params.type == name and a.params.enabled]


def at_stamp(world: WorldView, stamp: int) -> Locate:
    return partial(world.pose, stamp, exact=False)


def reaching(sources: list[Attached], point: Vector, locate: Locate) -> list[tuple[Attached, Pose]]:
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

"""Where each sensor is, and how far its view reaches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mr_sim.picture.views import StandingScene
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.scene.entity import Entity

_STEPS = 12  # rays along each line of an outline


class SensorView(NamedTuple):
    entity: Entity
    lines: Floats  # (N, points, 3) in the world; none if only its messages will tell its view


def sensor_views(scene: StandingScene) -> Iterator[SensorView]:
    """A sensor's outline is drawn out until it meets a body, or for half of the scene's size."""
    for entity in scene.entities:
        outline = [line for attached in entity.behaviours for line in attached.declared.outline()]
        if outline:
            yield SensorView(entity, _drawn_out(scene, entity, np.array(outline, np.float64)))
        elif entity.behaviours and entity.parent:
            yield SensorView(entity, np.zeros((0, _STEPS, 3)))


def _drawn_out(scene: StandingScene, entity: Entity, outline: Floats) -> Floats:
    matrix = scene.pose(entity).matrix
    ways = np.linspace(outline[:, 0], outline[:, 1], _STEPS, axis=1).reshape(-1, 3)
    lengths = np.linalg.norm(ways, axis=1, keepdims=True)
    ways = np.where(lengths > 0, ways / np.maximum(lengths, 1e-12), (1, 0, 0)) @ matrix[:3, :3].T
    apart = [e.assembly is not entity.assembly and e not in entity.lineage for e in scene.entities]
    others = scene.solid & apart
    starts, limits = np.tile(matrix[:3, 3], (len(ways), 1)), np.full(len(ways), scene.size / 2)
    to_floor = np.where(ways[:, 2] < -1e-6, matrix[2, 3] / -np.minimum(ways[:, 2], -1e-6), np.inf)
    limits = np.minimum(limits, to_floor) if matrix[2, 3] > 0 else limits
    ranges = np.minimum(scene.geometry.cast(scene.poses, others, starts, ways, limits)[0], limits)
    return (starts + ways * ranges[:, None] * (lengths > 0)).reshape(-1, _STEPS, 3)

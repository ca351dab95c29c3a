"""What a surface's reflectivity does to a laser's beams."""

from collections.abc import Callable

import numpy as np

from mr_sim_core.geometry.pose import Floats
from mr_sim_core.geometry.pose_arrays import Rows
from mr_sim_core.rays.sight import Hits, Sight
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene

SURE = 0.1  # Data sheets give a scanner's range for this reflectivity: from it up, none is missed.

Rays = Callable[[Rows], tuple[Floats, Floats]]
"""Gives the origins and unit directions, in the world, of the rays with these indices."""


def _reflectivity(entity: Entity) -> float:
    return entity.spec.reflectivity


class Materials:
    """``reflectivity`` is by entity index. ``faint`` says whether any body can be missed."""

    def __init__(self, scene: Scene) -> None:
        self.reflectivity = scene.column(_reflectivity)
        self._chance = np.append(self.reflectivity / SURE, 1.0)  # The last is for "no body".
        self.faint = bool((self._chance < 1).any())

    def thin(
        self, sight: Sight, hits: Hits, rays: Rays, limits: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Lets beams miss faint bodies, and meet what is behind. ``hits`` changes in place.

        A beam has one chance at each body, however many of its surfaces it crosses.
        """
        if not self.faint:
            return
        ranges, bodies = hits
        pending = [(np.flatnonzero(self._chance[bodies] < 1), sight.visible)]
        while pending:
            beams, visible = pending.pop()
            missed = beams[rng.random(len(beams)) >= self._chance[bodies[beams]]]
            met = bodies[missed]
            for body in np.unique(met):
                through, rest = missed[met == body], visible.copy()
                rest[body] = False
                behind = sight._replace(visible=rest).cast(*rays(through), limits[through])
                ranges[through], bodies[through] = behind
                pending.append((through[self._chance[behind[1]] < 1], rest))

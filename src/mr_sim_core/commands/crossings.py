"""Notices entities entering and leaving zones."""

import numpy as np

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.zones import contains_each
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.world import World


class Crossings:
    """It follows the origin of every robot and moving body, and of the ``watched`` entities."""

    def __init__(self, scene: Scene, watched: set[str]) -> None:
        self._zones = scene.zones
        wholes = {e for e in scene.mobile if e.mobile_itself and e.assembly is e}
        self._movers = list(wholes | {scene[path] for path in watched if path in scene})
        self._rows = [entity.index for entity in self._movers]
        self.inside: set[str] = set()  # as "zone/entity"

    def update(self, world: World) -> list[str]:
        """The labels of the events since the last call."""
        if not (self._zones and self._movers):
            return []
        poses, present, _ = world.arrange()
        points, now = poses[self._rows, :3], set()
        for zone in self._zones:
            if present[zone.index]:
                found = contains_each(zone.region, Pose(*poses[zone.index].tolist()), points)
                movers = (self._movers[n] for n in np.flatnonzero(found & present[self._rows]))
                now |= {f"{zone.path}/{e.path}" for e in movers if e.assembly is not zone.assembly}
        entered, left, self.inside = now - self.inside, self.inside - now, now
        return [
            *(f"left/{pair}" for pair in sorted(left)),
            *(f"entered/{p}" for p in sorted(entered)),
        ]

"""Looks out for virtual bodies that behaviours move towards a base."""

import math

import numpy as np

from mr_sim_core.api import IDENTITY, Entity, Pose, WorldView
from mr_sim_core.api.messages import SECOND

from .dense_meshes import DenseMeshes

_FASTEST = 3.0  # m/s
_PERIOD = 0.1  # seconds between looks, which reach far and so cost much


class Traffic:
    """A base must be at rest when a body arrives, so it brakes for where the body will be."""

    def __init__(self, world: WorldView, base: Entity, dense: DenseMeshes) -> None:
        self._world, self._away = world, dense.away(IDENTITY, math.inf)
        self._movers = {  # each body that can move, and what moves it
            entity.path: mobile[-1]
            for entity in world.scene.mobile
            if entity.solids and not entity.real and entity.assembly is not base.assembly
            if (mobile := [above for above in entity.lineage if above.mobile_itself])
            if not mobile[-1].dynamic
        }
        self._among = np.zeros(len(world.scene.entities), bool)
        self._among[[world.scene[path].index for path in self._movers]] = True
        self._among[[part.index for part in base.assembly.subtree()]] = True
        self._stamp, self._seconds = 0, 0.0
        self._coming: dict[str, Pose] = {}

    def coming(self, stamp: int, reach: float, seconds: float) -> dict[str, Pose]:
        """By path, each body as much nearer as it can come in so many seconds, up to touching."""
        fresh = 0 <= stamp - self._stamp < _PERIOD * SECOND and seconds <= self._seconds
        if self._movers and not fresh:
            self._stamp, self._seconds = stamp, seconds + _PERIOD
            self._coming = self._look(stamp, reach, self._seconds)
        return self._coming

    def _look(self, stamp: int, reach: float, seconds: float) -> dict[str, Pose]:
        world, coming = self._world, {}
        contacts = world.closest(stamp, reach + _FASTEST * seconds, self._away, among=self._among)
        nearest = {
            self._movers[contact.other]: contact
            for contact in sorted(contacts, key=lambda contact: -contact.distance)
            if contact.other in self._movers
        }
        for mover, contact in nearest.items():
            moving = world.velocity(stamp, mover.path).linear
            approach = math.fsum(a * b for a, b in zip(moving, contact.normal, strict=True))
            shift = min(approach * seconds, contact.distance)
            if shift > 0 and approach > 0.01:
                x, y, z = (shift * part for part in contact.normal)
                coming[mover.path] = Pose(x, y, z) @ world.pose(stamp, mover.path, exact=False)
        return coming

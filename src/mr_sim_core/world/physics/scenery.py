"""Keeps in a rigid-body simulation the pieces of the surroundings that a body may soon meet."""

from collections.abc import Callable, Mapping

import numpy as np

from mr_sim_core.geometry.solids import Solid
from mr_sim_core.world.physics.bullet import Bullet
from mr_sim_core.world.state import Motion
from mr_sim_core.world.surroundings import Solids

_EVERY = 0.1  # seconds between two looks
_SPARE = 0.3  # metres that a body may gain in that time, beyond what its speed gives


class NearPieces:
    """A piece is slow to make and is never freed, so those far from every body are left out."""

    def __init__(self, bullet: Bullet, register: Callable[[int], object]) -> None:
        self._bullet, self._register = bullet, register
        self._solids: Solids = ()
        self._boxes: dict[Solid, np.ndarray] = {}  # the centre and half extents, in the world
        self._bodies: dict[Solid, list[int]] = {}
        self._wait = 0.0

    def look_soon(self) -> None:
        self._wait = 0.0

    def update(
        self, solids: Solids, motions: Mapping[int, Motion], reach: Mapping[int, float], dt: float
    ) -> None:
        """``reach`` has each dynamic body's radius, by index."""
        self._wait -= dt
        if solids is not self._solids:
            self._solids, self._wait, known = solids, 0.0, self._boxes
            self._boxes = {s: known[s] if s in known else _box(s) for s in solids}
            for gone in [solid for solid in self._bodies if solid not in self._boxes]:
                for body in self._bodies.pop(gone):
                    self._bullet.removeBody(body)
        if self._wait > 0 or not (absent := [s for s in solids if s not in self._bodies]):
            return
        self._wait = _EVERY
        rows = np.array([(*motions[i][0].xyz, *motions[i][1].linear, r) for i, r in reach.items()])
        room = rows[:, 6] + _SPARE + np.linalg.norm(rows[:, 3:6], axis=1) * (_EVERY + dt)
        boxes = np.array([self._boxes[solid] for solid in absent])
        gaps = (np.abs(rows[:, None, :3] - boxes[:, :3]) - boxes[:, 3:]).max(axis=2)
        for solid in (absent[i] for i in np.flatnonzero((gaps < room[:, None]).any(axis=0))):
            shapes = self._bullet.shapes(solid, concave=True)
            self._bodies[solid] = [self._bullet.body(shape, 0, solid.pose) for shape in shapes]
            for body in self._bodies[solid]:
                self._register(body)


def _box(solid: Solid) -> np.ndarray:
    centre, half = solid.bounds()
    return np.concatenate([centre + solid.pose.xyz, half])

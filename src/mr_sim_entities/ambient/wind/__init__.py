"""``wind``: blows aircraft and boats off course, and pushes bodies that have a mass."""

import math
from typing import NamedTuple

import numpy as np

from mr_sim_core.api import (
    IDENTITY,
    Entity,
    Pose,
    Solid,
    Vector,
    WorldHandle,
)
from mr_sim_entities.ambient.wind.air import Air, Blowing

_DENSITY = 1.225  # kg/m³, at sea level
_SPHERE_DRAG, _BLUFF_DRAG = 0.47, 1.05


class _Sail(NamedTuple):
    """A body as the wind meets it, in the body's frame."""

    path: str
    mass: float
    centre: Vector
    areas: Vector  # across each axis, times the drag coefficient


class Wind(Blowing):
    """Moving air: everywhere, or inside its entity if that is a zone. Several winds add up."""

    def begin(self, world: WorldHandle) -> None:
        self._air = Air(world.scene)
        # Drag goes by the square of the summed winds, so the first wind pushes for all.
        first = any(wind.params is self.params for wind in self._air.winds[:1])
        self._sails = [_sail(e) for e in world.scene.mobile if e.dynamic] if first else []

    def step(self, world: WorldHandle) -> None:
        for path, mass, centre, areas in self._sails:
            pose = world.pose(path)
            point = pose.apply(centre)
            if (wind := self._air.at(world.time, point, world.pose)) is None:
                continue
            own = world.velocity(path).at(pose.rotate(centre)).linear
            x, y, z = (air - body for air, body in zip(wind, own, strict=True))
            flow = pose.inverse().rotate((x, y, z))
            swept = math.hypot(*(area * speed for area, speed in zip(areas, flow, strict=True)))
            drag = min(_DENSITY / 2 * swept, mass / world.dt)  # It cannot outrun the air.
            world.push((drag * x, drag * y, drag * z), point, entity=path)


def _sail(entity: Entity) -> _Sail:
    """A lone sphere is met as it is, and anything else as its bounding box."""
    solids = _solids(entity, IDENTITY)
    middles = np.array([pose.apply(solid.bounds()[0].tolist()) for solid, pose in solids])
    halves = np.array([abs(pose.matrix[:3, :3]) @ solid.bounds()[1] for solid, pose in solids])
    low, high = (middles - halves).min(axis=0), (middles + halves).max(axis=0)
    (x, y, z), (a, b, c) = ((low + high) / 2).tolist(), (high - low).tolist()
    areas = (_BLUFF_DRAG * b * c, _BLUFF_DRAG * a * c, _BLUFF_DRAG * a * b)
    if len(solids) == 1 and solids[0][0].kind == "sphere":
        areas = (_SPHERE_DRAG * math.pi * solids[0][0].half[0] ** 2,) * 3
    mass = sum(part.spec.mass or 0 for part in entity.subtree())
    return _Sail(entity.path, mass, (x, y, z), areas)


def _solids(entity: Entity, pose: Pose) -> list[tuple[Solid, Pose]]:
    carried = [pair for child in entity.children for pair in _solids(child, pose @ child.pose)]
    return [(solid, pose @ solid.pose) for solid in entity.solids] + carried

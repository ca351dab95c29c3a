"""``gait``: swings the limbs of a walker that ``drive`` or ``position`` moves."""

import math

from mr_sim_core.api import Behaviour, Scene, WorldHandle
from mr_sim_entities.movers.limbs import Limbs

_NO_LIMBS = "it is no actor that walks, and no virtual child has a 'swing', so nothing moves"


class Gait(Behaviour):
    """Swings its entity's limbs as it moves. `route`, `track` and `crowd` do so by themselves."""

    def warnings(self, scene: Scene) -> list[str]:
        return [] if Limbs(self.entity) else [_NO_LIMBS]

    def begin(self, world: WorldHandle) -> None:
        self._limbs = Limbs(self.entity)
        self._limbs.walk(world, self.state.setdefault("gait", [0.0, 0.0]), 0.0, 0.0)

    def step(self, world: WorldHandle) -> None:
        speed = math.hypot(*world.velocity().linear[:2])
        self._limbs.walk(world, self.state.setdefault("gait", [0.0, 0.0]), speed, world.dt)

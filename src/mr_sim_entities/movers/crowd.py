"""``crowd``: walks its entity's children between goals, clear of each other and of all else."""

import math

import numpy as np

from mr_sim_core.behaviour import Behaviour
from mr_sim_core.errors import InputError
from mr_sim_core.handle import WorldHandle
from mr_sim_core.interaction import Failed
from mr_sim_core.pose import Pose, Velocity
from mr_sim_core.scene.tree import Scene
from mr_sim_entities.movers._limbs import Limbs, walkers
from mr_sim_entities.movers._party import NO_ROOM, CrowdParams, Party, landmarks
from mr_sim_entities.movers._steering import steer

WIDEST = 500.0  # metres
_PERIOD = 0.1  # seconds between choices of velocity
_TURN_RATE = 4.0  # rad/s
_TURN_TIME = 0.15  # seconds


class Crowd(Behaviour):
    """Walks its entity's children between goals. They avoid each other, robots and walls."""

    Params = CrowdParams
    params: CrowdParams
    writes_pose = "moves"

    def validate(self, scene: Scene) -> None:
        members = walkers(self.entity)
        if not self.params.area and (lost := [m.name for m in members if not m.spec.pose]):
            raise InputError(f"'{lost[0]}' has no pose to start at. Give it one, or give an 'area'")
        if np.ptp(landmarks(self.params, members), axis=0).max() > WIDEST:
            raise InputError(f"the crowd is spread wider than the limit of {WIDEST:g} m")
        try:
            Party(scene, self.entity, self.params, np.random.default_rng(0), {})
        except Failed as failure:
            raise InputError(failure.reason) from None

    def warnings(self, scene: Scene) -> list[str]:
        party = Party(scene, self.entity, self.params, np.random.default_rng(0), {})
        if not party.members:
            return ["it has no virtual children to move"]
        return [f"'{name}' has no way to any goal" for name in party.stranded()]

    def begin(self, world: WorldHandle) -> None:
        steer.load()
        self._party: Party | None = None
        self._party = Party(world.scene, self.entity, self.params, self.rng, self.state, world)
        self._limbs = [Limbs(member) for member in self._party.members]
        self._show(self._party, world, 0.0)

    def step(self, world: WorldHandle) -> None:
        if self._party is None:
            raise Failed(NO_ROOM)
        if self.state.get("due", 0) <= 0:
            self.state["due"] = max(round(_PERIOD / world.dt), 1)
            self._party.decide(world, self.rng, self.state["due"] * world.dt)
        self.state["due"] -= 1
        self._show(self._party, world, world.dt)

    def _show(self, party: Party, world: WorldHandle, seconds: float) -> None:
        """Moves everyone on by so many seconds."""
        for member, limbs, walker in zip(party.members, self._limbs, party.walkers, strict=True):
            x, y, vx, vy = walker["motion"]
            speed, turn = math.hypot(vx, vy), 0.0
            if speed > 0.05:
                off = math.remainder(math.atan2(vy, vx) - walker["yaw"], math.tau)
                turn = max(-_TURN_RATE, min(_TURN_RATE, off / max(_TURN_TIME, seconds)))
            x, y, yaw = x + vx * seconds, y + vy * seconds, walker["yaw"] + turn * seconds
            walker["motion"], walker["yaw"] = [x, y, vx, vy], yaw
            pose = Pose(x, y, member.pose.z, 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
            world.move(pose, Velocity((vx, vy, 0.0), (0.0, 0.0, turn)), member.path)
            limbs.walk(world, walker["gait"], speed, seconds)

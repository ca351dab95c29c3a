"""``crowd``: walks its entity's children between goals, clear of each other and of all else."""

import math

import numpy as np

from mr_sim_core.api import AT_REST, Behaviour, InputError, Pose, Scene, Velocity, WorldHandle
from mr_sim_entities.movers.limbs import Limbs

from .group import CrowdParams, CrowdState, Group
from .steering import steer

_PERIOD = 0.1  # seconds between choices of velocity
_TURN_RATE = 4.0  # rad/s
_TURN_TIME = 0.15  # seconds


class Crowd(Behaviour):
    """Walks its entity's children between goals. They avoid each other, robots and walls."""

    Params = CrowdParams
    params: CrowdParams
    writes_pose = "moves"

    def validate(self, scene: Scene) -> None:
        group = Group(scene, self.entity, self.params)
        if not self.params.area and (lost := [m.name for m in group.members if not m.spec.pose]):
            raise InputError(f"'{lost[0]}' has no pose to start at. Give it one, or give an 'area'")
        poses = [member.pose if member.spec.pose else None for member in group.members]
        group.place(poses, [], np.random.default_rng(0))

    def warnings(self, scene: Scene) -> list[str]:
        group = Group(scene, self.entity, self.params)
        if not group.members:
            return ["it has no virtual children to move"]
        return [f"'{name}' has no way to any goal" for name in group.stranded()]

    def setup_steps(self, scene: Scene) -> None:
        steer.load()
        self._group = Group(scene, self.entity, self.params)

    def begin(self, world: WorldHandle) -> None:
        group = self._group
        self._limbs = [Limbs(member) for member in group.members]
        known = self.state.get("walkers", {})
        placed = [m.spec.pose or m.name in known for m in group.members]
        poses = [
            world.local_pose(m.path) if p else None
            for m, p in zip(group.members, placed, strict=True)
        ]
        others = group.around.discs(world)
        for member, pose in zip(group.members, group.place(poses, others, self.rng), strict=True):
            world.move(pose, AT_REST, member.path)
        self.state["walkers"] = {m.name: known[m.name] for m in group.members if m.name in known}
        self._walk(world, self._minds(), 0.0)

    def step(self, world: WorldHandle) -> None:
        minds = self._minds()
        if self.state.get("due", 0) <= 0:
            self.state["due"] = max(round(_PERIOD / world.dt), 1)
            self._group.decide(world, minds, self.rng, self.state["due"] * world.dt)
        self.state["due"] -= 1
        self._walk(world, minds, world.dt)

    def _minds(self) -> list[CrowdState]:
        known, group = self.state["walkers"], self._group
        names = (member.name for member in group.members)
        return [known.get(n) or known.setdefault(n, group.newcomer(self.rng)) for n in names]

    def _walk(self, world: WorldHandle, minds: list[CrowdState], seconds: float) -> None:
        """Moves everyone on by so many seconds, turning to face the way that they go."""
        for member, limbs, mind in zip(self._group.members, self._limbs, minds, strict=True):
            (x, y, z, _, _, sine, cosine), (vx, vy) = (
                world.local_pose(member.path),
                mind["velocity"],
            )
            speed, yaw, turn = math.hypot(vx, vy), 2 * math.atan2(sine, cosine), 0.0
            if speed > 0.05:
                off = math.remainder(math.atan2(vy, vx) - yaw, math.tau)
                turn = max(-_TURN_RATE, min(_TURN_RATE, off / max(_TURN_TIME, seconds)))
            x, y, half = x + vx * seconds, y + vy * seconds, (yaw + turn * seconds) / 2
            pose = Pose(x, y, z, 0.0, 0.0, math.sin(half), math.cos(half))
            world.move(pose, Velocity((vx, vy, 0.0), (0.0, 0.0, turn)), member.path)
            limbs.walk(world, mind["gait"], speed, seconds)

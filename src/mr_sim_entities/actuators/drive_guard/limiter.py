"""Decides what share of a command a base may have."""

import math
from typing import NamedTuple

from mr_sim_core.api import FULL, IDENTITY, Entity, Outcome, Pose, Velocity, WorldView
from mr_sim_core.api.messages import SECOND, nanoseconds
from mr_sim_entities.shared.motion import Motion, arc

from .base_model import REACTION, Brakes, Leg, SentCommands, follow
from .dense_meshes import DenseMeshes
from .obstacles import Obstacles, radius_of
from .parameters import GuardParams
from .sweep import first_block, scaled, speed, sweep, travel
from .traffic import Traffic

STOPPED, SLOWED = "stopped at a virtual body", "slowed by a heavy body"
REPORTED = "only reported: the robot drives on"
KEPT_OUT, LIMITED = "held back at a keep-out zone", "held back to its limits"
UNSUPPORTED = "held above a virtual body, which cannot carry it"
_SKID = 0.004  # metres that braking may go into a body before the command is cut
_THERE = 0.0008  # metres of free travel that count as none


class BaseState(NamedTuple):
    """Where the base was last known to be, and how it moved."""

    now: int
    age: float  # seconds
    pose: Pose  # of the frame that commands are in
    tilt: Pose  # from that frame to the base, which for an aircraft is not level
    motion: Motion


class Decision(NamedTuple):
    scale: float = 1.0
    outcome: Outcome = FULL
    depth: float = 0.0  # how far the base is inside the fixed body that stops it


class Limiter:
    """The scale puts the base on a braking curve that ends at the first obstacle on its arc."""

    def __init__(self, world: WorldView, base: Entity, params: GuardParams) -> None:
        self._world, self._base, self._params = world, base, params
        self.brakes = Brakes(params.deceleration, params.turn_deceleration)
        self._zones = params.zones(world.scene, base)
        self.radius, self._measured = radius_of(world, base), 0
        self._jointed = any(part.mobile_itself for part in base.subtree() if part is not base)
        self._dense = DenseMeshes(world.scene)
        self._traffic = Traffic(world, base, self._dense)

    def motion(self, command: Velocity) -> Motion:
        """The part of a command that the base obeys."""
        (x, y, z), kind = command.linear, self._params.kind
        aside, up = kind != "differential", kind == "aircraft"
        return x, y if aside else 0.0, z if up else 0.0, command.angular[2]

    def fix(self, now: int) -> BaseState:
        world, newest = self._world, self._world.newest()
        stamp = now if newest is None else min(newest, now)
        pose, tilt = world.pose(stamp, exact=False), IDENTITY
        if self._params.kind == "aircraft":
            level = Pose.from_rpy(pose.xyz, (0, 0, pose.rpy[2]))
            pose, tilt = level, level.inverse() @ pose
        if self._jointed and abs(now - self._measured) > SECOND // 10:
            self.radius, self._measured = radius_of(world, self._base, now), now
        (x, y, z), (_, _, turn) = world.velocity(stamp).rotated(pose.inverse())
        z = z if self._params.kind == "aircraft" else 0.0
        return BaseState(now, (now - stamp) / SECOND, pose, tilt, (x, y, z, turn))

    def rule(self, fix: BaseState, command: Velocity, sent: SentCommands) -> Decision:
        params, motion = self._params, self.motion(command)
        limit = min(
            (params.max_speed or math.inf) / (math.hypot(*command.linear) or 1e-300),
            (params.max_turn_rate or math.inf) / (math.hypot(*command.angular) or 1e-300),
        )
        decision = Decision(limit, Outcome.partial(LIMITED)) if limit < 1 else Decision()
        if self.radius and any(motion):
            found = self._avoid(fix, scaled(motion, decision.scale), sent)
            if found.scale < 1 and not (limit < 1 and found.outcome.reason == SLOWED):
                decision = found._replace(scale=found.scale * decision.scale)
            else:
                decision = decision._replace(scale=found.scale * decision.scale)
        return decision

    def collide(self, fix: BaseState, pose: Pose, motion: Motion, seconds: float) -> Decision:
        """What physics makes of a motion from ``pose``: it needs no distance to brake in."""
        if not (self.radius and any(motion)):
            return Decision()
        reach = sweep(motion, self.radius) * seconds + 0.02
        dense = self._dense.away(pose, self.radius + reach)
        obstacles = Obstacles(self._world, fix.now, self._base, fix.tilt, dense=dense)
        if not ((contacts := obstacles.survey(pose, reach)) or dense):
            return Decision()
        obstacles.weigh(contacts, pose, motion, reach, self._params.push_force)
        scale = max(1 - obstacles.load, 0.0)
        block = first_block(obstacles.look, pose, motion, seconds, self.radius, obstacles.sight)
        if block and block.seconds < seconds * scale:
            return Decision(block.seconds / seconds, Outcome.partial(REPORTED, block.other))
        return (
            Decision(scale, Outcome.partial(REPORTED, *obstacles.pushed))
            if scale < 1
            else Decision()
        )

    def inside(self, fix: BaseState, pose: Pose) -> bool:
        """Whether the base at ``pose`` touches a body that does not give way."""
        return bool(Obstacles(self._world, fix.now, self._base, fix.tilt, dense={}).look(pose, 0))

    def _avoid(self, fix: BaseState, motion: Motion, sent: SentCommands) -> Decision:
        params, brakes = self._params, self.brakes
        if params.respond == "report" and not self._zones:
            return Decision()
        delay = fix.age + params.latency
        linear, angular = sent.fastest(fix.now - nanoseconds(delay))
        linear = max(linear, speed(motion), speed(fix.motion))
        fastest = (linear, 0.0, 0.0, max(angular, abs(motion[3]), abs(fix.motion[3])))
        braking = brakes.seconds(fastest)
        reach = sweep(fastest, self.radius) * (delay + REACTION + braking / 2)
        obstacles = Obstacles(
            self._world,
            fix.now,
            self._base,
            fix.tilt,
            bodies=params.respond == "stop",
            zones=self._zones,
            dense=self._dense.away(fix.pose, self.radius + reach + 0.02),
            coming=self._traffic.coming(fix.now, reach, delay + REACTION + braking),
        )
        here = fix.pose @ travel([(fix.motion, fix.age)])
        contacts = obstacles.survey(here, reach + 0.02)
        if not contacts and obstacles.sight > reach:
            return Decision()
        obstacles.weigh(contacts, here, motion, reach + 0.02, params.push_force)
        obstacles.trust(contacts, here, reach + 0.02, self.radius)
        pending = sent.pending(fix.now, delay, fix.motion)
        scale, other = self._approach(obstacles, fix, motion, pending)
        scale, other = self._skid(obstacles, fix, motion, pending, scale, other)
        if obstacles.load and 1 - obstacles.load < scale:
            return Decision(max(1 - obstacles.load, 0.0), Outcome.full(SLOWED, *obstacles.pushed))
        if scale >= 1:
            return Decision()
        body, touching = self._world.scene[other], [c for c in contacts if c.other == other]
        if body.region:
            return Decision(scale, Outcome.partial(KEPT_OUT, other))
        if self._base.real and motion[2] < 0 and any(c.normal[2] > 0.7 for c in touching):
            return Decision(scale, Outcome.partial(UNSUPPORTED, other))
        moves = any(above.mobile_itself for above in body.lineage)
        depth = 0.0 if moves else max((-c.distance for c in touching), default=0.0)
        return Decision(scale, Outcome.full(STOPPED, other), max(depth, 0.0))

    def _approach(
        self, obstacles: Obstacles, fix: BaseState, motion: Motion, pending: list[Leg]
    ) -> tuple[float, str]:
        """The scale for the commanded arc, from as far as the commands on their way may take it."""
        start = fix.pose @ travel(follow(self.brakes.eager, fix.motion, pending)[0])
        needed = REACTION + self.brakes.seconds(motion) / 2
        block = first_block(obstacles.look, start, motion, needed, self.radius, obstacles.sight)
        if block is None:
            return 1.0, ""
        there = block.seconds * sweep(motion, self.radius) < _THERE
        return 0.0 if there else self.brakes.scale(motion, block.seconds), block.other

    def _skid(
        self,
        obstacles: Obstacles,
        fix: BaseState,
        motion: Motion,
        pending: list[Leg],
        scale: float,
        other: str,
    ) -> tuple[float, str]:
        """Cuts the scale until a stop just after it is safe too.

        A base with momentum leaves the commanded arc, and one that brakes may straighten out.
        """
        turns = max(abs(motion[3]), abs(fix.motion[3])) > 0.02
        if not scale or not (turns or motion[1] or motion[2] or abs(fix.motion[1]) > 0.02):
            return scale, other
        quick = Brakes(self.brakes.linear, math.inf)
        for brakes in (self.brakes, quick) if turns else (self.brakes,):
            legs, moving = follow(brakes.sluggish, fix.motion, pending)
            start, unavoidable = fix.pose @ travel(legs), None
            for attempt in (scale, scale / 2, scale / 4):
                depths = _depths(obstacles, brakes, start, moving, scaled(motion, attempt))
                if depths and unavoidable is None:
                    unavoidable = _depths(obstacles, brakes, start, moving, scaled(motion, 0.0))
                worse = [k for k, d in depths.items() if d > (unavoidable or {}).get(k, 0) + 2e-4]
                if not worse:
                    scale = attempt
                    break
                scale, other = 0.0, worse[0]
            if not scale:
                break
        return scale, other


def _depths(
    obstacles: Obstacles, brakes: Brakes, pose: Pose, moving: Motion, command: Motion
) -> dict[str, float]:
    """How deep a base goes into each body if it gets a command and then a stop."""
    legs, moving = follow(brakes.sluggish, moving, [(command, REACTION)])
    legs += brakes.stopping(moving)
    depths: dict[str, float] = {}
    for number, leg in enumerate(legs, 1):
        pose = pose @ arc(*leg)
        for contact in obstacles.look(pose, 0.0) if number > 1 or len(legs) == 1 else ():
            if -contact.distance > depths.get(contact.other, _SKID):
                depths[contact.other] = -contact.distance
    return depths

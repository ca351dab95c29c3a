"""The step part of a virtual actuator array, which moves its links."""

import math
from collections.abc import Mapping
from typing import Any

from mr_sim_core.api import Failed, Outcome, WorldHandle
from mr_sim_entities.shared.handling import Handling

from .action_types import Block
from .arm import Arm, ArmParameters, superseded
from .clearance import ArmObstacles
from .joint_trajectory import Command
from .plan import Plan

_MOST_PENDING = 1000
_LONGEST = 3600.0  # seconds that a command of velocities is followed for


class VirtualArm:
    """It follows its plans exactly, within its limits, until a link meets what it cannot push."""

    def __init__(
        self, arm: Arm, params: ArmParameters, state: dict[str, Any], world: WorldHandle
    ) -> None:
        self._arm, self._params, self._state, self._world = arm, params, state, world
        known, rest = state.get("positions", {}), arm.linkage.entity.rest
        state["positions"] = {name: known.get(name, rest[name]) for name in arm.names}
        for key in ("pending", "plans"):
            state[key] = [plan for plan in state.get(key, ()) if set(plan[0]) <= set(arm.names)]
        self.outcome: Outcome | None = None
        self.ended: tuple[str, Block | None] = "", None  # the last goal, and what blocked it
        self._move(state["positions"])

    def take(self, command: Command) -> None:
        """Queues a command whose times are from now. An added first time says when it is obeyed."""
        start = self._world.time + self._params.delay
        queued = command._replace(times=[start + time for time in (0.0, *command.times)])
        self._state["pending"] = [*self._state["pending"][-_MOST_PENDING:], queued]

    def step(self) -> None:
        state, now = self._state, self._world.time
        before = now - self._world.dt
        state["plans"] = [Plan(*plan) for plan in state["plans"]]  # A snapshot gives back lists.
        while state["pending"] and Command(*state["pending"][0]).times[0] <= before + 1e-9:
            self._begin(Command(*state["pending"].pop(0)), before)
        positions, running = dict(state["positions"]), []
        for plan in state["plans"]:
            ends = [positions[name] for name in plan.names], list(plan.at(now).values())
            stride = Plan(plan.names, [before, now], list(ends))
            clearance = self._arm.clearance(self._surroundings(), positions)
            allowed, stop = clearance.vet(stride)
            if stop:
                state["block"] = Block(stop.reason, clearance.touching, *stop.others[:1])
            positions |= allowed.at(now)
            self.outcome = stop or self.outcome
            if allowed.times[-1] == now < plan.times[-1]:
                running.append(plan)
        state["plans"] = running
        if not running and state.get("goal"):
            self.ended = state.pop("goal"), state.get("block")
        self._move(positions)

    def _begin(self, queued: Command, time: float) -> None:
        arm, positions = self._arm, self._state["positions"]
        command = queued._replace(times=queued.times[1:])
        plans = superseded(self._state["plans"], command)
        if command.is_velocity:
            command = self._onwards(command, time)
        # As in the controller, a goal outlasts a command on the topic that replaces its path.
        self._state["goal"] = command.goal or self._state.get("goal", "")
        self._state["block"] = None
        if command.points:
            wraparound = arm.wraparound if command.is_trajectory else ()
            try:
                plan = command.plan(time, positions, self.speeds, arm.weights, wraparound)
            except Failed as failure:
                self.outcome = Outcome("failed", failure.reason)
                return
            limits = arm.limits(plan.names, positions)
            plans.append(plan.clamped(limits).slowed(limits))
            if command.is_trajectory and math.dist(plans[-1].points[-1], plan.points[-1]) > 1e-6:
                self._state["block"] = Block("outside the range of a joint")
        self._state["plans"], self.outcome = plans, None

    def _onwards(self, command: Command, time: float) -> Command:
        """Velocities, as a line that ends where the first joint's range does."""
        positions, seconds = self._state["positions"], _LONGEST
        limits = self._arm.limits(command.names, positions)
        moving = {n: v for n, v in zip(command.names, command.points[0], strict=True) if v}
        for name, speed in moving.items():
            end = limits[name].upper if speed > 0 else limits[name].lower
            seconds = min(seconds, max((end - positions[name]) / speed, 0.0))
        point = [positions[name] + moving.get(name, 0.0) * seconds for name in command.names]
        return Command(command.names, [time + seconds * bool(moving)], [point])

    def _surroundings(self) -> ArmObstacles:
        world, zones = self._world, self._params.keep_out
        return ArmObstacles(
            world.scene,
            world.pose,
            lambda within, poses, top: world.closest(within, None, top, poses=poses, zones=zones),
            Handling.gather(world.shares),
        )

    def _move(self, positions: Mapping[str, float]) -> None:
        last, dt = self._state["positions"], self._world.dt
        self.speeds = {name: (positions[name] - last[name]) / dt for name in last}
        for link, joint, *_ in self._arm.linkage.moved:
            position = joint.position(positions)
            speed = (position - joint.position(last)) / dt
            self._world.move(joint.pose(position), joint.velocity(speed), link.path)
        self._state["positions"] = dict(positions)

"""The step part of a virtual actuator array, which moves its links."""

from collections.abc import Mapping
from typing import Any

from mr_sim_core.api import Failed, Outcome, WorldHandle
from mr_sim_entities.shared.handling import Handling

from .arm import Arm, ArmParameters, superseded
from .clearance import ArmObstacles
from .joint_trajectory import Command
from .plan import Plan

_MOST_PENDING = 1000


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
            allowed, stop = self._arm.clearance(self._surroundings(), positions).vet(stride)
            positions |= allowed.at(now)
            self.outcome = stop or self.outcome
            if allowed.times[-1] == now < plan.times[-1]:
                running.append(plan)
        state["plans"] = running
        self._move(positions)

    def _begin(self, queued: Command, time: float) -> None:
        arm, positions = self._arm, self._state["positions"]
        command = queued._replace(times=queued.times[1:])
        plans = superseded(self._state["plans"], command)
        if command.points:
            wraparound = arm.wraparound if command.is_trajectory else ()
            try:
                plan = command.plan(time, positions, self.speeds, arm.weights, wraparound)
            except Failed as failure:
                self.outcome = Outcome("failed", failure.reason)
                return
            limits = arm.limits(plan.names, positions)
            plans.append(plan.clamped(limits).slowed(limits))
        self._state["plans"], self.outcome = plans, None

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

"""The step part of a virtual actuator array, which moves its links."""

from collections.abc import Mapping
from typing import Any

from mr_sim_core.handle import WorldHandle
from mr_sim_core.interaction import Outcome
from mr_sim_entities._handling import Handling
from mr_sim_entities.actuators._arm import Arm, ArmParameters, superseded
from mr_sim_entities.actuators._clearance import Surroundings
from mr_sim_entities.actuators._plan import Plan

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

    def take(self, plan: Plan) -> None:
        """Queues a plan whose times are from now. Its first time says when it is obeyed."""
        start = self._world.time + self._params.delay
        queued = Plan(plan.names, [0.0, *plan.times], plan.points).shifted(start)
        self._state["pending"] = [*self._state["pending"][-_MOST_PENDING:], queued]

    def step(self) -> None:
        state, now = self._state, self._world.time
        before = now - self._world.dt
        for key in ("pending", "plans"):  # A snapshot gives them back as lists.
            state[key] = [Plan(*plan) for plan in state[key]]
        while state["pending"] and state["pending"][0].times[0] <= before + 1e-9:
            self._begin(state["pending"].pop(0), before)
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

    def _begin(self, queued: Plan, time: float) -> None:
        plan, positions = queued._replace(times=queued.times[1:]), self._state["positions"]
        self._state["plans"], self.outcome = superseded(self._state["plans"], plan), None
        if plan.points:
            limits = self._arm.limits(plan.names, positions)
            plan = plan.starting(time, positions).clamped(limits).slowed(limits)
            self._state["plans"].append(plan)

    def _surroundings(self) -> Surroundings:
        world, zones = self._world, self._params.keep_out
        return Surroundings(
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

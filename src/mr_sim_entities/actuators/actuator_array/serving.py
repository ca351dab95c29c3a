"""A virtual arm's action server, which answers as ros2_control's controllers do."""

from dataclasses import dataclass
from typing import Any

from mr_sim_core.api import ActionEvent, Behaviour, Failed
from mr_sim_core.api.messages import SECOND

from .action_types import (
    GOAL_TOLERANCE_VIOLATED,
    INVALID_GOAL,
    Block,
    Data,
    Ending,
    action_of,
)
from .arm import Arm
from .joint_trajectory import Command
from .plan import Plan

_FEEDBACK = 0.05  # seconds, as the controller's `action_monitor_rate` gives


@dataclass
class _Running:
    name: str
    data: Data
    desired: Plan | None  # a trajectory's, in scenario time
    fed: float = 0.0


class Serving:
    """The step part shares the name of the last goal that it ended, and what blocked that."""

    def __init__(self, behaviour: Behaviour, arm: Arm) -> None:
        self._behaviour, self._arm = behaviour, arm
        self._action = action_of(behaviour.params, arm.names)

    @property
    def _running(self) -> _Running | None:
        return self._behaviour.latest.get("goal")

    def take(self, event: ActionEvent) -> None:
        if event.kind == "cancel":
            if self._running and self._running.name == event.goal:
                self._end(("canceled", {}), hold=True)
            return
        world, arm = self._behaviour.world, self._arm
        try:
            world.require()
            command = arm.controller.read(self._action.command(event.data), world.now)
            if (shared := world.shared()) is None:
                raise Failed("the world has not moved the arm yet")
            desired = command.plan(
                0.0, shared["positions"], shared["speeds"], arm.weights, arm.wraparound
            )
        except Failed:
            self._reply(event.goal, "rejected")
            raise
        self._end(self._action.preempted())
        start = shared["time"] + self._behaviour.params.delay
        timed = desired.shifted(start) if command.is_trajectory else None
        self._behaviour.latest["goal"] = _Running(event.goal, event.data, timed)
        self._behaviour.tell(command._replace(goal=event.goal))
        self._reply(event.goal, "accepted")

    def stop(self) -> None:
        reason = "Current goal cancelled during deactivate transition."
        self._end(self._action.aborted(reason, {}, INVALID_GOAL))

    def watch(self) -> None:
        goal, world = self._running, self._behaviour.world
        if goal is None or (shared := world.shared()) is None:
            return
        positions, (ended, block) = shared["positions"], shared["ended"]
        try:
            world.require()
        except Failed as failure:
            self._end(self._action.aborted(f"mr_sim: {failure}.", positions), hold=True)
            return
        if ended == goal.name:
            action = self._action
            self._end(
                action.blocked(Block(*block), positions) if block else action.reached(positions)
            )
        elif goal.desired:
            self._follow(goal, goal.desired, shared)

    def _follow(self, goal: _Running, plan: Plan, shared: Data) -> None:
        """Its URDF's speeds can keep the arm behind the trajectory, which tolerances forbid."""
        time, positions = shared["time"], shared["positions"]
        desired = plan.at(time)
        errors = {name: at - positions[name] for name, at in desired.items()}
        allowed = {
            each["name"]: each.get("position", 0) for each in goal.data.get("path_tolerance", ())
        }
        limit = goal.data.get("goal_time_tolerance", {})
        overdue, patience = (
            time - plan.times[-1],
            limit.get("sec", 0) + limit.get("nanosec", 0) / SECOND,
        )
        if overdue < 0 and any(
            0 < allowed.get(name, 0) < abs(error) for name, error in errors.items()
        ):
            self._end(
                self._action.aborted("Aborted due to path tolerance violation", {}), hold=True
            )
        elif 0 < patience < overdue:
            reason = f"Aborted due to goal_time_tolerance exceeding by {overdue:f} seconds"
            self._end(self._action.aborted(reason, {}, GOAL_TOLERANCE_VIOLATED), hold=True)
        elif time - goal.fed >= _FEEDBACK:
            goal.fed, (sec, nanosec) = time, divmod(self._behaviour.world.now, SECOND)
            rows = {"desired": desired, "actual": positions, "error": errors}
            feedback: Data = {
                key: {"positions": [row[n] for n in plan.names]} for key, row in rows.items()
            }
            feedback["actual"]["velocities"] = [shared["speeds"][name] for name in plan.names]
            head = {
                "header": {"stamp": {"sec": sec, "nanosec": nanosec}},
                "joint_names": plan.names,
            }
            self._reply(goal.name, "feedback", head | feedback)

    def _end(self, ending: Ending, hold: bool = False) -> None:
        if goal := self._behaviour.latest.pop("goal", None):
            if hold:
                self._behaviour.tell(Command([], [], []))
            self._reply(goal.name, *ending)

    def _reply(self, name: str, kind: Any, data: Any = None) -> None:
        self._behaviour.publish("action_input_replies", ActionEvent(name, kind, data).message())

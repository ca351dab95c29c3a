"""The goals and results of control_msgs' actions, as ros2_control's controllers have them."""

from typing import Any, NamedTuple

import numpy as np

from mr_sim_core.api import Failed
from mr_sim_core.api.messages import JointTrajectory, Message, build, header
from mr_sim_entities.shared.joint_states import joint_state

from .arm import ArmParameters
from .clearance import GRIPPING, KEPT_OUT

Data = dict[str, Any]
Ending = tuple[Any, Data]  # how a goal ends, and its result

INVALID_GOAL, PATH_TOLERANCE_VIOLATED, GOAL_TOLERANCE_VIOLATED = -1, -4, -5


class Block(NamedTuple):
    """What keeps the arm from a goal."""

    reason: str
    link: str = ""
    body: str = ""

    def __str__(self) -> str:
        if not self.body:
            return f"the goal is {self.reason}"
        verb = "enter the keep-out zone" if self.reason == KEPT_OUT else "hit the virtual body"
        return f"'{self.link}' would {verb} '{self.body}'"


class TrajectoryAction:
    """FollowJointTrajectory."""

    def __init__(self, params: ArmParameters, joints: list[str]) -> None:
        self._params, self._joints = params, joints

    def command(self, goal: Data) -> Message:
        trajectory = build(JointTrajectory.__msgtype__, goal.get("trajectory"))
        if not trajectory.points:
            raise Failed("a goal's trajectory is empty")
        return trajectory

    def revised(self, goal: Data, command: Message) -> Data:
        """The same goal, with its tolerances, for another command."""
        points = [
            {
                "positions": p.positions.tolist(),
                "time_from_start": {
                    "sec": p.time_from_start.sec,
                    "nanosec": p.time_from_start.nanosec,
                },
            }
            for p in command.points
        ]
        return goal | {"trajectory": {"joint_names": list(command.joint_names), "points": points}}

    def reached(self, positions: dict[str, float]) -> Ending:
        return "succeeded", {"error_string": "Goal successfully reached!"}

    def blocked(self, block: Block, positions: dict[str, float]) -> Ending:
        if block.reason == GRIPPING:
            return self.reached(positions)
        code = PATH_TOLERANCE_VIOLATED if block.body else GOAL_TOLERANCE_VIOLATED
        return self.aborted(f"mr_sim stopped the arm: {block}.", positions, code)

    def aborted(
        self, reason: str, positions: dict[str, float], code: int = PATH_TOLERANCE_VIOLATED
    ) -> Ending:
        return "aborted", {"error_code": code, "error_string": reason}

    def preempted(self) -> Ending:
        return self.aborted("Current goal preempted by new incoming action.", {}, INVALID_GOAL)


class GripperAction(TrajectoryAction):
    """GripperCommand. Its result has no text, so a reason goes to the interactions alone."""

    def command(self, goal: Data) -> Message:
        positions = np.ravel(goal.get("command", {}).get("position", 0.0)).tolist()
        return joint_state(header(0, ""), self._joints, positions)

    def revised(self, goal: Data, command: Message) -> Data:
        return {"command": goal["command"] | {"position": float(command.position[0])}}

    def reached(self, positions: dict[str, float]) -> Ending:
        return "succeeded", self._state(positions) | {"reached_goal": True}

    def blocked(self, block: Block, positions: dict[str, float]) -> Ending:
        ending = "succeeded" if self._params.allow_stalling else "aborted"
        return ending, self._state(positions) | {"stalled": True}

    def aborted(self, reason: str, positions: dict[str, float], code: int = 0) -> Ending:
        return "aborted", self._state(positions)

    def preempted(self) -> Ending:
        return "canceled", {}

    def _state(self, positions: dict[str, float]) -> Data:
        return {"position": positions.get(self._joints[0], 0.0)}


class ParallelGripperAction(GripperAction):
    """ParallelGripperCommand."""

    def revised(self, goal: Data, command: Message) -> Data:
        return {"command": goal["command"] | {"position": command.position.tolist()}}

    def _state(self, positions: dict[str, float]) -> Data:
        return {"state": {"position": [positions.get(self._joints[0], 0.0)], "effort": [0.0]}}


def action_of(params: ArmParameters, joints: list[str]) -> TrajectoryAction:
    kinds = {"GripperCommand": GripperAction, "ParallelGripperCommand": ParallelGripperAction}
    return kinds.get(params.action_type, TrajectoryAction)(params, joints)

"""Passes a client's goals on to a real controller, and the controller's answers back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mr_sim_core.api import UNCHANGED, ActionEvent, Behaviour, Failed
from mr_sim_core.api.messages import Message

from .action_types import Block, Data, Ending, GripperAction, TrajectoryAction

_ANSWER = 1.0  # seconds in which a controller must accept a goal, and between its feedbacks
_SETTLING = 1.0  # seconds that a gripper may take to reach a body once its controller is content


@dataclass
class Goal:
    """A client's. Each change goes to the controller as a new goal, which preempts the last."""

    name: str
    data: Data
    undo: Callable[[], None]  # brings back the plan that ran before it
    sent: list[str] = field(default_factory=list)
    accepted: bool = False
    due: float | None = None  # the steady time by which the controller must have spoken
    block: Block | None = None
    settled: float | None = None  # the steady time at which a gripper's stall is reported


@dataclass
class Goals:
    """It lasts through edits."""

    open: list[Goal] = field(default_factory=list)
    current: Goal | None = None  # the one whose path is being checked
    last: Data = field(default_factory=dict)  # the newest goal's data


class Forwarding:
    """A trajectory on the controller's topic would let its goal succeed, so a stop is a cancel."""

    def __init__(
        self, behaviour: Behaviour, action: TrajectoryAction, positions: dict[str, float]
    ) -> None:
        self._behaviour, self._action, self._positions = behaviour, action, positions
        self.goals: Goals = behaviour.latest.setdefault("goals", Goals())

    def command_of(self, event: ActionEvent) -> Message:
        if not self._behaviour.wanted("action_output"):
            name = self._behaviour.params.action_output
            raise Failed("the controller is missing", f"nothing serves {name}")
        return self._action.command(event.data)

    def begin(self, event: ActionEvent, undo: Callable[[], None]) -> None:
        self.goals.current = Goal(event.goal, event.data, undo)
        self.goals.open.append(self.goals.current)
        self.goals.last = event.data

    def reject(self, event: ActionEvent) -> None:
        """One that was found wanting before it was sent on."""
        for goal in (goal for goal in self.goals.open if goal.name == event.goal):
            self._drop(goal)
        self._reply(event.goal, "rejected")

    def send(self, command: Message, block: Block | None) -> None:
        """The current goal, as it came if ``command`` is ``UNCHANGED``."""
        goal = self.goals.current
        assert goal
        goal.sent.append(f"{goal.name}/{len(goal.sent)}")
        goal.block, goal.due = block, self._behaviour.world.steady + _ANSWER
        data = goal.data if command is UNCHANGED else self._action.revised(goal.data, command)
        self._request(goal.sent[-1], "goal", data)

    def send_alone(self, command: Message) -> None:
        """A goal that no client waits for."""
        name = f"own/{self._behaviour.world.steady}"
        self._request(name, "goal", self._action.revised(self.goals.last, command))

    def cancel(self, name: str) -> None:
        for goal in (goal for goal in self.goals.open if goal.name == name):
            self._end(goal, ("canceled", {}))

    def stop(self, reason: str) -> None:
        for goal in list(self.goals.open):
            self._end(
                goal, self._action.aborted(f"mr_sim stopped the arm: {reason}.", self._positions)
            )

    def hear(self, event: ActionEvent) -> None:
        """From the controller."""
        goal = next((goal for goal in self.goals.open if goal.sent[-1:] == [event.goal]), None)
        if goal is None:
            return
        if event.kind == "accepted":
            goal.due = None
            self._accept(goal)
        elif event.kind == "feedback":
            goal.due = self._behaviour.world.steady + _ANSWER
            self._reply(goal.name, "feedback", event.data)
        elif event.kind == "rejected" and not goal.accepted and len(goal.sent) == 1:
            self.reject(event._replace(goal=goal.name))
        elif event.kind == "rejected":
            self.stop("the controller rejected the part of the goal that is free")
        elif event.kind != "succeeded" or goal.block is None:
            self._end(goal, (event.kind, event.data), running=False)
        elif isinstance(self._action, GripperAction):  # Its controller is content well short of it.
            goal.due, goal.settled = None, self._behaviour.world.steady + _SETTLING
        else:
            self._end(goal, self._action.blocked(goal.block, self._positions), running=False)

    def watch(self, arrived: bool) -> None:
        steady, present = self._behaviour.world.steady, self._behaviour.wanted("action_output")
        for goal in list(self.goals.open):
            if goal.block and goal.settled and (arrived or steady > goal.settled):
                self._end(goal, self._action.blocked(goal.block, self._positions), running=False)
            elif not present or (goal.due and steady > goal.due):
                self.stop("the controller has gone silent")
                raise Failed("the controller has gone silent")

    def _accept(self, goal: Goal) -> None:
        if not goal.accepted:
            goal.accepted = True
            self._reply(goal.name, "accepted")

    def _end(self, goal: Goal, ending: Ending, running: bool = True) -> None:
        for name in goal.sent[-2:] if running else ():
            self._request(name, "cancel")
        self._accept(goal)
        self._reply(goal.name, *ending)
        self.goals.open.remove(goal)
        if goal is self.goals.current:
            self.goals.current = None

    def _drop(self, goal: Goal) -> None:
        self.goals.open.remove(goal)
        if goal is self.goals.current:
            self.goals.current = self.goals.open[-1] if self.goals.open else None
            goal.undo()

    def _request(self, name: str, kind: Any, data: Any = None) -> None:
        self._behaviour.publish("action_output", ActionEvent(name, kind, data).message())

    def _reply(self, name: str, kind: Any, data: Any = None) -> None:
        self._behaviour.publish("action_input_replies", ActionEvent(name, kind, data).message())

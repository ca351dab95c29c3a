"""Turns behaviours' action events into real action servers and clients, and back."""

import array
import re
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.task import Future

from mr_sim_bridge.ros.contexts import hidden_node
from mr_sim_bridge.ros.endpoints import is_installed, ros_class
from mr_sim_core.api.actions import ENDINGS, REPLIES, REQUESTS, ActionEvent
from mr_sim_core.messages import Message
from mr_sim_core.runtime.wiring import Wire

Deliver = Callable[[str, Message], bool]
"""Hands a message on a topic to the runtime, and says whether anything reads it."""

_STATUSES = {GoalStatus.STATUS_SUCCEEDED: "succeeded", GoalStatus.STATUS_CANCELED: "canceled"}
_PATIENCE = 3.0  # seconds that a goal waits for a behaviour to accept or reject it
_LAST_WORDS = 0.3  # seconds at exit for the last cancellations and results to go out


class Actions:
    """They have a thread of their own, so that an edit of the scene delays no cancellation."""

    def __init__(self, name: str, namespace: str, context: Any, deliver: Deliver) -> None:
        self._deliver, self._executor = deliver, SingleThreadedExecutor(context=context)
        self._node = hidden_node(name, context, namespace)
        self._executor.add_node(self._node)
        self._ends: dict[tuple[str, str], _Server | _Client] = {}  # by output topic and type
        self._until = np.inf
        self._thread = threading.Thread(target=self._spin, name="actions", daemon=True)
        self._thread.start()

    def follow(self, outputs: Sequence[Wire]) -> None:
        """Has a server or a client for each of these outputs, and no other."""
        wanted = {(wire.topic, wire.action): wire for wire in outputs if is_installed(wire.action)}
        self._executor.create_task(self._remake, wanted)

    def publish(self, wire: Wire, message: Message) -> None:
        if end := self._ends.get((wire.topic, wire.action)):
            self._executor.create_task(end.take, ActionEvent.of(message))

    def wanted(self, wire: Wire) -> bool:
        end = self._ends.get((wire.topic, wire.action))
        return bool(end and end.connected())

    def open_goals(self, name: str) -> list[str]:
        """The ids by which ROS knows the goals that a server has yet to end."""
        ends = list(self._ends.values())
        return [
            id_ for end in ends if isinstance(end, _Server) and end.name == name for id_ in end.ids
        ]

    def close(self) -> None:
        self._until = time.monotonic() + _LAST_WORDS
        self._thread.join()
        self._remake({})
        self._executor.shutdown()
        self._node.destroy_node()

    def _spin(self) -> None:
        while time.monotonic() < self._until:
            try:
                self._executor.spin_once(timeout_sec=0.1)
            except Exception as error:
                self._node.get_logger().error(f"An action failed: {error!r}")

    def _remake(self, wanted: dict[tuple[str, str], Wire]) -> None:
        for key in self._ends.keys() - wanted.keys():
            self._ends.pop(key).close()
        for key in wanted.keys() - self._ends.keys():
            wire = wanted[key]
            kind = _Server if wire.topic.endswith(REPLIES) else _Client
            self._ends[key] = kind(
                self._node, ros_class(wire.action), wire.action_name, self._deliver
            )


class _Server:
    """The behaviour decides whether to accept a goal, so the answer to the client waits for it."""

    def __init__(self, node: Any, kind: Any, name: str, deliver: Deliver) -> None:
        self.name, self._kind, self._executor = name, kind, node.executor
        self._deliver = lambda *event: deliver(name + REQUESTS, ActionEvent(*event).message())
        self._goals: dict[str, _Goal] = {}
        self.ids: list[str] = []
        self._server = ActionServer(
            node,
            kind,
            name,
            execute_callback=self._execute,
            goal_callback=self._offer,
            cancel_callback=self._cancel,
            callback_group=ReentrantCallbackGroup(),
        )
        self._node, self._timer = node, node.create_timer(_PATIENCE, self._reject_unanswered)

    def connected(self) -> bool:
        return True

    def take(self, event: ActionEvent) -> None:
        if (goal := self._goals.get(event.goal)) is None:
            return
        if event.kind == "feedback" and goal.handle:
            goal.handle.publish_feedback(_filled(self._kind.Feedback(), event.data))
        elif event.kind in ("accepted", "rejected") and not goal.accepted.done():
            goal.accepted.set_result(event.kind == "accepted")
        elif event.kind in ENDINGS and not goal.ended.done():
            goal.ended.set_result(event)

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._server.destroy()

    def _reject_unanswered(self) -> None:
        for name, goal in list(self._goals.items()):
            if time.monotonic() > goal.came + _PATIENCE:
                self.take(ActionEvent(name, "rejected"))

    async def _offer(self, request: Any) -> GoalResponse:
        name = secrets.token_hex(8)
        goal = self._goals[name] = _Goal(request, self._executor)
        if self._deliver(name, "goal", _plain(request)) and await goal.accepted:
            return GoalResponse.ACCEPT
        del self._goals[name]
        return GoalResponse.REJECT

    async def _execute(self, handle: Any) -> Any:
        name = self._name_of(handle)
        goal, own = self._goals[name], bytes(handle.goal_id.uuid).hex()
        goal.handle, self.ids = handle, [*self.ids, own]
        _, ending, result = await goal.ended
        if ending == "succeeded":
            handle.succeed()
        elif ending == "canceled" and handle.is_cancel_requested:
            handle.canceled()
        else:  # rclpy lets a server cancel only a goal whose client has asked for that.
            handle.abort()
        del self._goals[name]
        self.ids = [each for each in self.ids if each != own]
        return _filled(self._kind.Result(), result or {})

    def _cancel(self, handle: Any) -> CancelResponse:
        self._deliver(self._name_of(handle), "cancel")
        return CancelResponse.ACCEPT

    def _name_of(self, handle: Any) -> str:
        return next(
            (name for name, goal in self._goals.items() if goal.request is handle.request), ""
        )


class _Goal:
    def __init__(self, request: Any, executor: Any) -> None:
        self.request, self.handle, self.came = request, None, time.monotonic()
        self.accepted: Any = Future(executor=executor)
        self.ended: Any = Future(executor=executor)


class _Client:
    def __init__(self, node: Any, kind: Any, name: str, deliver: Deliver) -> None:
        self._kind, self._client = kind, ActionClient(node, kind, name)
        self._deliver = lambda *event: deliver(name + REPLIES, ActionEvent(*event).message())
        self._handles: dict[str, Any] = {}  # None until the server has answered
        self._unwanted: set[str] = set()  # cancelled before then

    def connected(self) -> bool:
        return bool(self._client.server_is_ready())

    def take(self, event: ActionEvent) -> None:
        name = event.goal
        if event.kind == "goal":
            self._handles[name] = None
            goal, feedback = (
                _filled(self._kind.Goal(), event.data),
                partial(self._pass_feedback, name),
            )
            sent = self._client.send_goal_async(goal, feedback)
            sent.add_done_callback(partial(self._answered, name))
        elif handle := self._handles.get(name):
            handle.cancel_goal_async()
        elif name in self._handles:
            self._unwanted.add(name)

    def close(self) -> None:
        self._client.destroy()

    def _pass_feedback(self, name: str, message: Any) -> None:
        self._deliver(name, "feedback", _plain(message.feedback))

    def _answered(self, name: str, future: Any) -> None:
        handle = self._handles[name] = future.result()
        self._deliver(name, "accepted" if handle.accepted else "rejected")
        if handle.accepted:
            handle.get_result_async().add_done_callback(partial(self._ended, name))
            if name in self._unwanted:
                handle.cancel_goal_async()
        else:
            del self._handles[name]
        self._unwanted.discard(name)

    def _ended(self, name: str, future: Any) -> None:
        del self._handles[name]
        response = future.result()
        self._deliver(name, _STATUSES.get(response.status, "aborted"), _plain(response.result))


def _plain(value: Any) -> Any:
    if hasattr(value, "get_fields_and_field_types"):
        return {name: _plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    if isinstance(value, array.array | np.ndarray):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _filled(message: Any, data: dict[str, Any]) -> Any:
    for name, value in data.items():
        if isinstance(value, dict):
            _filled(getattr(message, name), value)
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            package, kind = re.findall(r"(\w+)/(\w+)", message.get_fields_and_field_types()[name])[
                0
            ]
            setattr(
                message, name, [_filled(ros_class(f"{package}/msg/{kind}")(), v) for v in value]
            )
        else:
            setattr(message, name, value)
    return message

"""Ends the goals of a guard that has died, for the controller and for the client."""

import time
from collections import deque
from collections.abc import Sequence
from typing import Any

from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal

from mr_sim_bridge.ros.data_thread import UnservedGroup
from mr_sim_bridge.ros.endpoints import ros_class
from mr_sim_bridge.ros.rclpy_compat import send_request, take_request, take_response

_KEPT = 64  # requests for results
_RECENT = 0.2  # seconds before a guard's last heartbeat in which it may have taken a goal unsaid
_REPEAT = 0.1  # seconds between two requests to cancel
_REASON = "mr_sim: the guard has died or hangs, so the watchdog stopped the arm."
_PATH_TOLERANCE_VIOLATED = -4


class GoalStopper:
    """DDS gives a client's request for a result to every server of that name.

    So this one serves the guard's too. It keeps each request, and answers only for a lost guard.
    """

    def __init__(self, node: Any, actions: Sequence[str]) -> None:
        self._node, self.actions = node, list(actions)
        kind, served, controller = actions
        self._service_type, group = ros_class(kind).Impl.GetResultService, UnservedGroup()
        self._canceller = node.create_client(
            CancelGoal, f"{controller}/_action/cancel_goal", callback_group=group
        )
        self._results = node.create_service(
            self._service_type,
            f"{served}/_action/get_result",
            lambda *_: None,
            callback_group=group,
        )
        self._asked: deque[tuple[float, str, Any]] = deque(maxlen=_KEPT)
        self.cancelling = False  # until the controller answers
        self._first, self._sent = 0, 0.0  # its first request's number, and its last one's time

    def listen(self) -> None:
        while taken := take_request(self._results):
            self._asked.append((time.monotonic(), bytes(taken[0].goal_id.uuid).hex(), taken[1]))
        while reply := take_response(self._canceller):
            self.cancelling &= reply[0] < self._first
        if self.cancelling and time.monotonic() > self._sent + _REPEAT:
            self._request_cancel()

    def cancel(self) -> None:
        """``listen`` repeats it, since a request is lost if DDS has yet to find the controller."""
        self.cancelling, self._first = True, self._request_cancel()

    def abort(self, goals: Sequence[str], heard: float) -> None:
        """Those that were open when the guard was last ``heard``, and those that came after."""
        while self._asked:
            came, goal, header = self._asked.popleft()
            if goal in goals or came > heard - _RECENT:
                response = self._service_type.Response(status=GoalStatus.STATUS_ABORTED)
                if hasattr(response.result, "error_string"):
                    response.result.error_code = _PATH_TOLERANCE_VIOLATED
                    response.result.error_string = _REASON
                self._results.send_response(response, header)

    def close(self) -> None:
        self._node.destroy_client(self._canceller)
        self._node.destroy_service(self._results)

    def _request_cancel(self) -> int:
        """A request without an id or a time cancels every goal. The controller then holds."""
        self._sent = time.monotonic()
        return send_request(self._canceller, CancelGoal.Request())

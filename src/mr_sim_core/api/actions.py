"""ROS actions, as a behaviour sees them: events of plain data on a pair of ports.

Live, the host turns them into a real action server or client. Offline they go over the bus.
"""

import json
from typing import Any, Literal, NamedTuple

from mr_sim_core.api.ports import Input, Output
from mr_sim_core.messages import String

REQUESTS, REPLIES = "/_requests", "/_replies"  # after an action's name
ENDINGS = ("succeeded", "aborted", "canceled")


class ActionEvent(NamedTuple):
    """A client sends ``goal`` and ``cancel``, and a server the other kinds.

    ``data`` is a goal, a feedback or a result, as nested dictionaries. What it leaves out is zero.
    """

    goal: str  # an id, which the client chooses
    kind: Literal[
        "goal", "cancel", "accepted", "rejected", "feedback", "succeeded", "aborted", "canceled"
    ]
    data: Any = None

    @classmethod
    def of(cls, message: String) -> "ActionEvent":
        return cls(*json.loads(message.data))

    def message(self) -> String:
        return String(json.dumps(self))


def action_server(port: str, name: str | None, kind: str) -> dict[str, Input | Output]:
    """Requests come on ``port``, and replies go to ``port_replies``.

    ``kind`` is a type such as ``control_msgs/action/GripperCommand``.
    """
    requests, replies = Input(name, String, required=False), Output(name, String)
    requests.action, replies.action = (kind, REQUESTS), (kind, REPLIES)
    return {port: requests, f"{port}_replies": replies}


def action_client(
    port: str, name: str | None, kind: str, guards: str | None = None
) -> dict[str, Input | Output]:
    """Requests go to ``port``, which is ``wanted`` while there is a server.

    If it ``guards`` a server's port, the watchdog ends the goals of both when the behaviour dies.
    """
    requests, replies = Output(name, String, guards=guards), Input(name, String, required=False)
    requests.action, replies.action = (kind, REQUESTS), (kind, REPLIES)
    return {port: requests, f"{port}_replies": replies}

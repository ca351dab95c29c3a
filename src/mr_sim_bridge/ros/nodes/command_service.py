"""The world's commands on ROS: one service for all of them, and Triggers for the simple ones.

``~/command`` is a standard SetParametersAtomically service. Its one parameter's name identifies
the request, and its string value is the request as YAML. The result's reason is the reply as JSON,
or else why the command was refused.
"""

import json
import traceback
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any

from rcl_interfaces.srv import SetParametersAtomically
from rclpy.qos import QoSProfile

from mr_sim_bridge.ros.nodes.graph_node import GraphNode
from mr_sim_core.errors import InputError
from mr_sim_core.scene import yaml_text

TRIGGERS = ("start", "pause", "resume", "step", "reset", "hold", "unhold", "align")
_REMEMBERED = 2000
_READS = ("get", "poses", "events", "wiring", "snapshot", "edited", "help", "move")


class CommandService:
    """A request that is sent again, because its reply was lost, is answered but not run twice."""

    def __init__(self, node: GraphNode, execute: Callable[[Any], Any]) -> None:
        self._node, self._execute = node, execute
        self._answered: OrderedDict[str, tuple[bool, str]] = OrderedDict()
        deep = QoSProfile(depth=200)
        node.keep(
            node.create_service(SetParametersAtomically, "~/command", self._serve, qos_profile=deep)
        )
        for name in TRIGGERS:
            node.offer(name, partial(self._trigger, name))

    def _trigger(self, name: str) -> str:
        self._execute(name)
        return "Done."

    def _serve(self, request: Any, response: Any) -> Any:
        given = request.parameters[0] if len(request.parameters) == 1 else None
        if given is None:
            answer = False, "Send one parameter, whose string value is the command."
        else:
            answer = self._answered.get(given.name) or self._run(
                given.name, given.value.string_value
            )
        response.result.successful, response.result.reason = answer
        return response

    def _run(self, identity: str, text: str) -> tuple[bool, str]:
        try:
            request = parse_request(text)
            answer = True, json.dumps(self._execute(request))
        except InputError as error:
            return False, str(error)
        except Exception as error:  # The world must outlive any request.
            self._node.get_logger().error(traceback.format_exc())
            return False, f"The command raised {error!r}."
        name = request if isinstance(request, str) else next(iter(request))
        if identity and name not in _READS:
            self._answered[identity] = answer
            if len(self._answered) > _REMEMBERED:
                self._answered.popitem(last=False)
        return answer


def parse_request(text: str) -> Any:
    """JSON is YAML too, and is read several times faster as JSON."""
    if len(text) > yaml_text.MOST_BYTES:
        raise InputError(f"A command is larger than the limit of {yaml_text.MOST_BYTES >> 20} MiB.")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return yaml_text.parse(text, "the command")[0]

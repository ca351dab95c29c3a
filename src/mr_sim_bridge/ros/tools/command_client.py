"""Sends the world's commands over ROS, from a context of its own."""

import itertools
import json
import threading
import time
from typing import Any

from rcl_interfaces.msg import Parameter, ParameterType, ParameterValue
from rcl_interfaces.srv import SetParametersAtomically

from mr_sim_bridge.ros.tools.tool_node import ToolNode
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names

_RETRY = 0.5  # seconds; DDS can lose a reply just after discovery


class CommandClient:
    """It may be shared between threads, whose requests then take turns."""

    def __init__(self, names: Names, timeout: float) -> None:
        self._timeout, self._service = timeout, f"{names.node('world')}/command"
        self._numbers, self._lock = itertools.count(), threading.Lock()
        self._tool = ToolNode("client")
        self._client = self._tool.node.create_client(SetParametersAtomically, self._service)

    def send(self, request: Any) -> Any:
        try:
            text = json.dumps(request, default=_listed)
        except (TypeError, ValueError) as error:
            raise InputError(f"A command holds only plain data: {error}.") from None
        value = ParameterValue(type=ParameterType.PARAMETER_STRING, string_value=text)
        with self._lock:
            given = Parameter(name=f"{self._tool.name}-{next(self._numbers)}", value=value)
            result = self._exchange(SetParametersAtomically.Request(parameters=[given]))
        if not result.successful:
            raise InputError(result.reason)
        return json.loads(result.reason)

    def close(self) -> None:
        self._tool.close()

    def _exchange(self, request: Any) -> Any:
        deadline, patience = time.monotonic() + self._timeout, _RETRY
        while time.monotonic() < deadline:
            if not self._client.service_is_ready():
                time.sleep(0.01)
                continue
            future = self._client.call_async(request)
            self._tool.executor.spin_until_future_complete(future, patience)
            if future.done():
                return future.result().result
            self._client.remove_pending_request(future)
            patience = min(2 * patience, max(deadline - time.monotonic(), 0.01))
        raise InputError(
            f"No world answered at {self._service} within {self._timeout:g} s. Is `mr-sim run` "
            "running, in this namespace and with this ROS_DOMAIN_ID?"
        )


def _listed(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not")

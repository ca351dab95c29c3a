"""Asks nodes for their parameters, to learn that they have handled all that was sent before.

An executor serves a node's timers and subscriptions before its services, and one publisher's
messages and requests arrive in order. So the reply comes after the callbacks of what went before.
"""

import time
from collections.abc import Collection
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.parameter import parameter_value_to_python

from mr_sim_bridge.ros.clients.topics_node import TopicsNode
from mr_sim_bridge.ros.rclpy_compat import send_request, take_response

_GET, _LIST = "get_parameters", "list_parameters"


class Pings:
    def __init__(self, node: TopicsNode) -> None:
        self._node = node
        self._clients: dict[tuple[str, str], Any] = {}
        self._asked: dict[tuple[str, str], int] = {}  # the numbers of the open requests
        self.replies: dict[str, Any] = {}  # each node's last
        self.heard: dict[str, float] = {}  # when each last replied, even to an older request

    @property
    def waiting(self) -> list[str]:
        """The nodes that have yet to reply."""
        for key, client in self._clients.items():
            while taken := take_response(client):
                self.heard[key[0]] = time.monotonic()
                if taken[0] == self._asked.get(key):
                    del self._asked[key]
                    self.replies[key[0]] = taken[1]
        return [node for node, _ in self._asked]

    def connect(self, nodes: Collection[str]) -> set[str]:
        """Returns those that have parameter services, as nodes do unless they opt out."""
        own = self._node
        offered = {name for name, _ in own.node.get_service_names_and_types()}
        found = {node for node in nodes if f"{node}/{_GET}" in offered}
        for node in found - {node for node, _ in self._clients}:
            for service, kind in ((_GET, GetParameters), (_LIST, ListParameters)):
                self._clients[node, service] = own.node.create_client(
                    kind, f"{node}/{service}", callback_group=own.group
                )
            own.wake_for(list(self._clients.values()))
        return found

    def can_reach(self, node: str) -> bool:
        return all(self._clients[node, service].service_is_ready() for service in (_GET, _LIST))

    def send(self, nodes: Collection[str]) -> None:
        """In place of the requests that are still open."""
        self._request(_GET, dict.fromkeys(nodes, GetParameters.Request()))

    def keep_only(self, nodes: Collection[str]) -> None:
        """Gives up waiting for any others."""
        self._asked = {key: number for key, number in self._asked.items() if key[0] in nodes}

    def ask_names(self, nodes: Collection[str]) -> None:
        self._request(_LIST, dict.fromkeys(nodes, ListParameters.Request()))

    def ask_values(self, names: dict[str, list[str]]) -> None:
        self._request(_GET, {node: GetParameters.Request(names=names[node]) for node in names})

    def names(self, node: str) -> list[str]:
        return list(self.replies[node].result.names)

    def values(self, node: str) -> list[Any]:
        return [parameter_value_to_python(value) for value in self.replies[node].values]

    def _request(self, service: str, requests: dict[str, Any]) -> None:
        self._asked = {
            (node, service): send_request(self._clients[node, service], request)
            for node, request in requests.items()
        }

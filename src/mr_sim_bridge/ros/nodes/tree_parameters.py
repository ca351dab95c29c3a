"""The tree's scalars and flat vectors as ROS parameters of the world's node.

They are served straight from the tree rather than declared, so they are always current, and a
thousand bodies cost nothing until someone asks.
"""

from collections.abc import Callable, Iterator
from typing import Any

from rcl_interfaces import srv
from rcl_interfaces.msg import ParameterDescriptor, ParameterValue, SetParametersResult
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_parameters

from mr_sim_bridge.ros.nodes.graph_node import GraphNode
from mr_sim_core.errors import InputError
from mr_sim_core.scene.python_files import behaviour_name


def flat(value: Any) -> Any:
    """A value as a parameter can hold it, or None. A vector of numbers is one of doubles."""
    if isinstance(value, list) and value:
        if all(isinstance(item, int | float) and not isinstance(item, bool) for item in value):
            return [float(item) for item in value]
        return value if all(isinstance(item, str) for item in value) else None
    too_wide = isinstance(value, int) and abs(value) >= 2**63
    return value if isinstance(value, bool | int | float | str) and not too_wide else None


def leaves(path: str, node: Any) -> Iterator[str]:
    if flat(node) is not None:
        yield path
    elif isinstance(node, dict):
        for key, item in node.items():
            inner = path if key in ("entities", "children") else f"{path}.{key}".lstrip(".")
            yield from leaves(inner, item)
    elif isinstance(node, list):
        for number, item in enumerate(node):
            name = isinstance(item, dict) and behaviour_name(item.get("name"), item.get("type"))
            yield from leaves(f"{path}.{name or number}", item)


class TreeParameters:
    """Stands in place of rclpy's parameter services, and still serves the node's own parameters."""

    def __init__(self, node: GraphNode, execute: Callable[[Any], Any]) -> None:
        self._node, self._execute = node, execute
        for name, kind, handler in (
            ("describe_parameters", srv.DescribeParameters, self._describe),
            ("get_parameter_types", srv.GetParameterTypes, self._types),
            ("get_parameters", srv.GetParameters, self._get),
            ("list_parameters", srv.ListParameters, self._list),
            ("set_parameters", srv.SetParameters, self._set),
            ("set_parameters_atomically", srv.SetParametersAtomically, self._set_atomically),
        ):
            node.create_service(kind, f"~/{name}", handler, qos_profile=qos_profile_parameters)

    def _value(self, name: str) -> ParameterValue:
        if self._node.has_parameter(name):
            return self._node.get_parameter(name).get_parameter_value()
        try:
            return Parameter(name, value=flat(self._execute({"get": name}))).get_parameter_value()
        except InputError:
            return ParameterValue()

    def _get(self, request: Any, response: Any) -> Any:
        with self._node.host.data_thread.lock:
            response.values = [self._value(name) for name in request.names]
        return response

    def _types(self, request: Any, response: Any) -> Any:
        response.types = [self._value(name).type for name in request.names]
        return response

    def _describe(self, request: Any, response: Any) -> Any:
        response.descriptors = [
            ParameterDescriptor(name=name, type=self._value(name).type, dynamic_typing=True)
            for name in request.names
        ]
        return response

    def _list(self, request: Any, response: Any) -> Any:
        names = list(self._node.get_parameters_by_prefix(""))
        if self._node.configured:
            names += leaves("", self._execute("get"))
        prefixes = tuple(f"{prefix}." for prefix in request.prefixes) or ("",)
        found = [
            (name, start) for name in names for start in prefixes if f"{name}.".startswith(start)
        ]
        shallow = (n for n, start in found if n[len(start) :].count(".") < (request.depth or 99))
        response.result.names = list(dict.fromkeys(shallow))
        return response

    def _set(self, request: Any, response: Any) -> Any:
        response.results = [self._write([given]) for given in request.parameters]
        return response

    def _set_atomically(self, request: Any, response: Any) -> Any:
        response.result = self._write(request.parameters)
        return response

    def _write(self, messages: list[Any]) -> SetParametersResult:
        given = [Parameter.from_parameter_msg(message) for message in messages]
        if all(self._node.has_parameter(each.name) for each in given):
            return self._node.set_parameters_atomically(given)
        values = {
            each.name: getattr(each.value, "tolist", lambda v=each.value: v)() for each in given
        }
        try:
            self._execute({"set": values})
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

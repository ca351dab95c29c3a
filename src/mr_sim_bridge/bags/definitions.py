"""The ROS 2 form of the definitions in a ROS 1 bag, and those of services' events."""

import re
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore

from mr_sim_core.messages.registry import STANDARD, definition_of

from .channel import ros2_type

Field = tuple[str, Any]
"""A name and a type, as rosbags describes them."""
Layouts = dict[str, list[tuple[Any, bool]]]
"""For each type, the types of its ROS 2 fields, and whether ROS 1 has each."""

HEADER = "std_msgs/msg/Header"
_RULE = "=" * 80 + "\n"
_PLACEHOLDER = "structure_needs_at_least_one_member"


def event_definition(msgtype: str, text: str) -> str | None:
    """The definition of a service's event message, for which rosbag2 records the service's."""
    service, rule, used = text.partition(_RULE)
    halves = re.split(r"^---\s*$", service, flags=re.MULTILINE)
    if len(halves) != 2 or not msgtype.endswith("_Event"):
        return None
    name = msgtype.replace("/srv/", "/").removesuffix("_Event")
    info = "service_msgs/ServiceEventInfo"
    sections = [
        f"{info} info\n{name}_Request[<=1] request\n{name}_Response[<=1] response\n",
        f"MSG: {name}_Request\n{halves[0].strip()}\n",
        f"MSG: {name}_Response\n{halves[1].strip()}\n",
        f"MSG: {info}\n{definition_of(ros2_type(info))}",
    ]
    return _RULE.join(sections) + rule + used


def from_ros1(msgtype: str, text: str) -> tuple[str, Layouts]:
    """The ROS 2 definition and layouts for a ROS 1 definition. Raises ValueError if it is unusable.

    A standard type takes Jazzy's form, with the fields that it has gained since ROS 1.
    """
    store = get_typestore(Stores.EMPTY)
    store.fielddefs.update(STANDARD.fielddefs)
    layouts: Layouts = {}
    try:
        for name, (constants, fields) in _ros1_types(msgtype, text).items():
            fields = [x for x in fields if x[0] != _PLACEHOLDER and (name, x[0]) != (HEADER, "seq")]
            standard = STANDARD.fielddefs.get(name)
            if standard and _extends(standard[1], fields):
                old = {field.lower() for field, _ in fields}
                store.fielddefs[name] = standard
                layouts[name] = [(kind, field in old) for field, kind in standard[1]]
            else:
                store.fielddefs[name] = (constants, fields)
                layouts[name] = [(kind, True) for _, kind in fields]
        used: dict[str, tuple[str, str]] = {}
        store.gendefhash(msgtype, used, ros_version=2)
        for name in used.keys() - layouts.keys():
            layouts[name] = [(kind, True) for _, kind in store.fielddefs[name][1]]
        return store.generate_msgdef(msgtype, ros_version=2)[0], layouts
    except (TypesysError, KeyError) as error:
        raise ValueError("its definition is missing, incomplete or malformed") from error


def _ros1_types(msgtype: str, text: str) -> dict[str, Any]:
    if not text.strip() and msgtype != "std_msgs/msg/Empty":
        # Relays and serial bridges record no definition.
        noetic = get_typestore(Stores.ROS1_NOETIC)
        if msgtype in noetic.fielddefs:
            text = noetic.generate_msgdef(msgtype)[0]
    return {ros2_type(name): x for name, x in get_types_from_msg(text, msgtype).items()}


def _extends(new: list[Field], old: list[Field]) -> bool:
    """Whether every old field is among the new ones, in order and of the same type."""
    remaining = iter((name, _unbounded(kind)) for name, kind in new)
    return all((name.lower(), _unbounded(kind)) in remaining for name, kind in old)


def _unbounded(kind: Any) -> Any:
    return (kind[0], kind[1][0]) if kind[0] == Nodetype.SEQUENCE else kind

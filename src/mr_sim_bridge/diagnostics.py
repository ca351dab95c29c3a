"""Interactions as diagnostic messages, for the live graph and for written bags alike."""

from collections.abc import Mapping
from typing import Any

from mr_sim_bridge.codec import encode
from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import header, ros

ARRAY = "diagnostic_msgs/msg/DiagnosticArray"
OK, WARN, ERROR, STALE = range(4)
_LEVELS = {"full": OK, "partial": WARN, "failed": ERROR}

Status = ros.diagnostic_msgs__msg__DiagnosticStatus


def status(level: int, name: str, text: str, entity: str, values: Mapping[str, Any]) -> Status:
    pairs = [ros.diagnostic_msgs__msg__KeyValue(key, str(value)) for key, value in values.items()]
    return Status(level, name, text, entity, pairs)


def array(now: int, statuses: list[Status]) -> bytes:
    return bytes(encode(ros.diagnostic_msgs__msg__DiagnosticArray(header(now, ""), statuses)))


def interaction_status(item: Interaction) -> Status:
    level, reason, others = item.outcome
    values = {"outcome": level, "entity": item.entity, "behaviour": item.behaviour}
    values |= {"others": ",".join(others), "reason": reason, "detail": item.detail}
    text = f"{level}: {reason}" if reason else level
    return status(_LEVELS[level], f"{item.entity} {item.behaviour}", text, item.entity, values)

"""Messages to and from CDR, the bytes that DDS carries and ROS 2 bags hold."""

import contextlib
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from mr_sim_bridge.quick_cdr import ENCODERS
from mr_sim_core.errors import InputError, choices
from mr_sim_core.messages import Message

Raw = bytes | memoryview
_RANGE = "sensor_msgs/msg/Range"
_DTYPES = {"byte": "uint8", "char": "uint8"}


@cache
def _store() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


def decode(raw: Raw, msgtype: str) -> Message:
    """Arrays are read-only views of ``raw``. Raises ValueError if the bytes are not that type."""
    try:
        return _store().deserialize_cdr(memoryview(raw).toreadonly(), msgtype)
    except Exception as error:
        if msgtype == _RANGE and len(raw) % 4 == 0:  # Before Iron, it ended without a variance.
            with contextlib.suppress(Exception):
                return _store().deserialize_cdr(bytes(raw) + bytes(4), msgtype)
        raise ValueError(f"not a valid {msgtype}: {error}") from None


def encode(message: Message) -> Raw:
    quick = ENCODERS.get(type(message))
    return (quick and quick(message)) or _store().serialize_cdr(message, message.__msgtype__)


def is_standard(msgtype: str) -> bool:
    return msgtype in _store().types


def build(msgtype: str, values: Mapping[str, Any] | None = None) -> Message:
    """A message from nested dictionaries, as ``ros2 topic pub`` takes them. The rest is zero."""
    store = _store()
    if msgtype not in store.types:
        raise InputError(f"'{msgtype}' is not a standard type. {choices(msgtype, store.types)}")
    fields, values = dict(store.fielddefs[msgtype][1]), values or {}
    for name in values:
        if name not in fields:
            raise InputError(f"{msgtype} has no field '{name}'. {choices(name, fields)}")
    return store.types[msgtype](*(_field(kind, values.get(name)) for name, kind in fields.items()))


def _field(kind: Any, value: Any) -> Any:
    node, about = kind
    if node == Nodetype.NAME:
        return build(about, value) if value is None or isinstance(value, Mapping) else value
    if node == Nodetype.BASE:
        base = about[0]
        plain = {"string": str, "bool": bool}.get(base, float if "float" in base else int)
        return plain() if value is None else plain(value)
    item, length = about
    items = [None] * (length if node == Nodetype.ARRAY else 0) if value is None else value
    if item[0] == Nodetype.BASE and item[1][0] != "string":
        dtype = _DTYPES.get(item[1][0], item[1][0])
        return np.zeros(len(items), dtype) if value is None else np.asarray(value, dtype)
    return [_field(item, each) for each in items]

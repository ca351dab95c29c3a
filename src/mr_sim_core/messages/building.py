"""Makes a message of any type from plain data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys.store import Typestore

from mr_sim_core.errors import InputError, choices
from mr_sim_core.messages.registry import full_name, store_of

_DTYPES = {"byte": "uint8", "char": "uint8"}


def build(msgtype: str, values: Mapping[str, Any] | None = None) -> Any:
    """A message from nested dictionaries, as ``ros2 topic pub`` takes them. The rest is zero."""
    msgtype = full_name(msgtype)
    return _build(store_of(msgtype), msgtype, values or {})


def _build(store: Typestore, msgtype: str, values: Mapping[str, Any]) -> Any:
    fields = dict(store.fielddefs[msgtype][1])
    for name in values:
        if name not in fields:
            raise InputError(f"{msgtype} has no field '{name}'. {choices(name, fields)}")
    made = [_field(store, kind, values.get(name)) for name, kind in fields.items()]
    return store.types[msgtype](*made)


def _field(store: Typestore, kind: Any, value: Any) -> Any:
    node, about = kind
    if node == Nodetype.NAME:
        given = {} if value is None else value
        return _build(store, about, given) if isinstance(given, Mapping) else given
    if node == Nodetype.BASE:
        base = about[0]
        plain = {"string": str, "bool": bool}.get(base, float if "float" in base else int)
        return plain() if value is None else plain(value)
    item, length = about
    items = [None] * (length if node == Nodetype.ARRAY else 0) if value is None else value
    if item[0] == Nodetype.BASE and item[1][0] != "string":
        dtype = _DTYPES.get(item[1][0], item[1][0])
        return np.zeros(len(items), dtype) if value is None else np.asarray(value, dtype)
    return [_field(store, item, each) for each in items]

"""The data that behaviours keep and send each other, and its form in JSON and YAML.

What those formats would turn into something else is written as a mapping with one tag, such as
``{"$tuple": [1, 2]}``. So a value comes back the same from another process or from a snapshot.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Pose, Velocity

_SCALARS = (bool, int, float, str, type(None))
_READERS: dict[str, Callable[[Any], object]] = {
    "$array": lambda given: np.array(given["values"], given["dtype"]).reshape(given["shape"]),
    "$dict": lambda pairs: {decode(key): decode(value) for key, value in pairs},
    "$pose": lambda numbers: Pose(*numbers),
    "$tuple": lambda items: tuple(map(decode, items)),
    "$velocity": lambda parts: Velocity(*map(tuple, parts)),
}


def encode(value: object) -> Any:
    """A copy made of lists, mappings with text keys, and scalars."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, dict):
        if all(type(key) is str and key not in _READERS for key in value):
            return {key: encode(item) for key, item in value.items()}
        return {"$dict": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, Pose):
        return {"$pose": [float(number) for number in value]}
    if isinstance(value, Velocity):
        return {"$velocity": [[float(number) for number in part] for part in value]}
    if isinstance(value, tuple):
        return {"$tuple": [encode(item) for item in value]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufU":
        shape, values = list(value.shape), value.ravel().tolist()
        return {"$array": {"dtype": value.dtype.str, "shape": shape, "values": values}}
    return _scalar(value)


def decode(data: Any) -> Any:
    """Undoes ``encode``. Raises ValueError, TypeError or LookupError if a tag is damaged."""
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    if len(data) == 1 and (tag := next(iter(data))) in _READERS:
        return _READERS[tag](data[tag])
    return {key: decode(item) for key, item in data.items()}


def copied(value: object) -> Any:
    """The value as another process would receive it."""
    return decode(encode(value))


def plain(value: object) -> Any:
    """A copy for a scene or a command's reply, in which arrays and tuples are simply lists."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else _scalar(value)


def _scalar(value: object) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, _SCALARS):
        return value
    if hasattr(value, "__fspath__"):
        return str(value)
    raise InputError(
        f"A {type(value).__name__} is not plain data. Use numbers, text, lists, tuples, "
        "dictionaries, numpy arrays of numbers, Pose and Velocity."
    )

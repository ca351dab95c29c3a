"""Messages to and from CDR, the bytes that DDS carries and ROS 2 bags hold."""

import contextlib

from mr_sim_bridge.quick_cdr import ENCODERS
from mr_sim_core.messages import Message, build
from mr_sim_core.messages.registry import STANDARD, store_of

__all__ = ["Raw", "build", "decode", "encode", "is_standard"]

Raw = bytes | memoryview
_RANGE = "sensor_msgs/msg/Range"


def decode(raw: Raw, msgtype: str) -> Message:
    """Arrays are read-only views of ``raw``. Raises ValueError if the bytes are not that type."""
    try:
        return store_of(msgtype).deserialize_cdr(memoryview(raw).toreadonly(), msgtype)
    except Exception as error:
        if msgtype == _RANGE and len(raw) % 4 == 0:  # Before Iron, it ended without a variance.
            with contextlib.suppress(Exception):
                return STANDARD.deserialize_cdr(bytes(raw) + bytes(4), msgtype)
        raise ValueError(f"not a valid {msgtype}: {error}") from None


def encode(message: Message) -> Raw:
    quick, msgtype = ENCODERS.get(type(message)), message.__msgtype__
    return (quick and quick(message)) or store_of(msgtype).serialize_cdr(message, msgtype)


def is_standard(msgtype: str) -> bool:
    return msgtype in STANDARD.types

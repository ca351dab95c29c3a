"""``sensor_msgs/Range`` gained a ``variance`` after Humble, whose bags hold no definitions."""

import re
from dataclasses import replace

from mr_sim_core.messages.registry import definition_of

from .channel import Channel

RANGE = "sensor_msgs/msg/Range"
_VARIANCE = re.compile(r"^float32 variance\b.*\n?", re.MULTILINE)


def lacks_variance(data: bytes | memoryview) -> bool:
    """After the stamp come the frame's name, one byte, and four floats or five."""
    name = int.from_bytes(data[12:16], "little" if data[1:2] == b"\1" else "big")
    return len(data) == 16 + (name + 4) // 4 * 4 + 16


def fitted(data: bytes | memoryview, channel: Channel) -> bytes | memoryview:
    """A message of either form, in that of the channel's definition."""
    if "variance" in channel.definition:
        return bytes(data) + bytes(4) if lacks_variance(data) else data
    return data[:-4] if lacks_variance(data[:-4]) else data


def as_in_humble(channel: Channel) -> Channel:
    definition = _VARIANCE.sub("", definition_of(RANGE) or "")
    return replace(channel, definition=definition, encoding="ros2msg")

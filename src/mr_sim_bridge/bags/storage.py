"""What every kind of storage file offers to the reader."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .channel import Channel
from .compression import expand_message
from .qos import is_latched
from .ros1_cdr import converter

Record = tuple[Any, int, bytes]
"""The caller's tag for a stream, the receive time in ns, and the message as stored."""


class Storage(ABC):
    """One file of a bag. Its streams have the file's own numbers. It is open only while read."""

    def __init__(self, path: Path, name: str, note: Callable[[str], None]) -> None:
        self.path = path
        self.name = name
        self.note = note
        self.streams: dict[int, tuple[Channel, Callable[[bytes], bytes]]] = {}
        """Each readable stream's channel, and the function that makes its messages CDR."""
        self.refused: dict[int, str] = {}
        """Each other stream's topic, and why it cannot be read."""
        self.counts: Counter[int] = Counter()
        self.start = self.end = 0

    @abstractmethod
    def records(self, tags: Mapping[int, Any], start: int, stop: int) -> Iterator[Record]:
        """The tagged streams' messages with ``start <= time < stop``, in order of time."""

    def _add_ros1(self, key: int, channel: Channel, definition: str) -> None:
        try:
            definition, convert = converter(channel.msgtype, definition)
        except ValueError as error:
            self.refused[key] = f"{channel.topic} ({channel.msgtype}): {error}"
            return
        ros2 = Channel(channel.topic, channel.msgtype, None, channel.latched, definition, "ros2msg")
        self.streams[key] = ros2, convert

    def _add_ros2(
        self, key: int, serialisation: str, topic: str, msgtype: str, **rest: str
    ) -> None:
        if serialisation in ("cdr", ""):
            channel = Channel(topic, msgtype, None, is_latched(rest["qos"]), **rest)
            self.streams[key] = channel, expand_message
        else:
            self.refused[key] = f"{topic} ({msgtype}): {serialisation} is not a ROS encoding"

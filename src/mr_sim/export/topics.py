"""Finds a camera's pictures and its ground truth among a bag's topics."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_bridge.bags import BagReader, Channel
from mr_sim_bridge.codec import decode
from mr_sim_core.errors import InputError, choices
from mr_sim_core.messages import Message
from mr_sim_core.vision.compressed import unpack
from mr_sim_core.vision.images import holds_picture, to_rgb

Frames = Iterator[tuple[int, NDArray[np.uint8]]]
"""Times in nanoseconds, and pictures of red, green and blue."""

_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


class CameraTopics:
    """A topic's first message says what it holds."""

    def __init__(self, bag: BagReader) -> None:
        self._bag = bag
        self.pictures: list[Channel] = []
        self._ids: list[Channel] = []
        self._truths: list[Channel] = []
        for channel in (c for c in bag.channels if c.count):
            if channel.msgtype in _IMAGES:
                with suppress(InputError):
                    encoding = unpack(self._first(channel)).encoding
                    if encoding == "16UC1" or holds_picture(encoding):
                        (self._ids if encoding == "16UC1" else self.pictures).append(channel)
            elif channel.msgtype == "std_msgs/msg/String" and truth_of(self._first(channel)):
                self._truths.append(channel)

    def picture(self, named: str | None) -> Channel:
        augmented = [channel for channel in self.pictures if "/mr/" in channel.topic]
        others = [channel for channel in self.pictures if not channel.topic.startswith("/raw/")]
        return self._choose(self.pictures, augmented or others, named, "--topic", "pictures")

    def truth(self, named: str | None) -> Channel:
        what = "ground truth. Give the scene's camera a 'truth' and an 'ids' topic"
        return self._choose(self._truths, self._truths, named, "--truth", what)

    def ids(self, named: str | None) -> Channel:
        likely = [channel for channel in self._ids if re.search(r"[/_]ids?\b", channel.topic)]
        what = "ids. Give the scene's camera an 'ids' topic"
        return self._choose(self._ids, likely, named, "--ids", what)

    def frames(self, channel: Channel) -> Frames:
        for _, time, data in self._bag.messages([channel]):
            yield time, to_rgb(unpack(decode(bytes(data), channel.msgtype)))

    def _first(self, channel: Channel) -> Message:
        return decode(bytes(next(self._bag.messages([channel]))[2]), channel.msgtype)

    def _choose(
        self, every: list[Channel], likely: list[Channel], named: str | None, flag: str, what: str
    ) -> Channel:
        if not every:
            raise InputError(f"{self._bag.path} has no topic of {what}.")
        topics = {channel.topic: channel for channel in every}
        if named and (topic := "/" + named.lstrip("/")) not in topics:
            raise InputError(f"{flag} {named} is no such topic. {choices(topic, topics)}")
        if not named and len(likely) != 1:
            raise InputError(f"Choose with {flag} from: {', '.join(topics)}.")
        return topics[topic] if named else likely[0]


def truth_of(message: Message) -> dict[str, Any] | None:
    """The ground truth in a String, or None if it holds something else."""
    with suppress(ValueError, RecursionError):
        found = json.loads(message.data)
        if isinstance(found, dict) and {"stamp", "frame", "objects"} <= found.keys():
            return found
    return None

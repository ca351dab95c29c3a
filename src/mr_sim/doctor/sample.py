"""The first seconds of a bag or of a live graph, as one kind of thing."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mr_sim.processes.environment import dds_profile, require_ros
from mr_sim_bridge.bags import BagReader, BagWriter
from mr_sim_bridge.codec import decode, is_standard
from mr_sim_core.errors import InputError
from mr_sim_core.messages import Message, nanoseconds

if TYPE_CHECKING:
    from mr_sim_bridge.ros.tools.survey import TopicStatistics

_MOST_MESSAGES = 20  # decoded of each topic


@dataclass
class BagSample:
    reader: BagReader
    seconds: float
    graph: dict[str, TopicStatistics] | None  # None for a bag

    @property
    def types(self) -> dict[str, str]:
        """Of every topic that is recorded, or that has a publisher."""
        if self.graph is None:
            return {c.topic: c.msgtype for c in self.reader.channels if c.count != 0}
        return {topic: t.publishers[0].msgtype for topic, t in self.graph.items() if t.publishers}

    def messages(self, topic: str, most: int = _MOST_MESSAGES) -> list[tuple[int, Message]]:
        """A topic's first messages, each after its receive time."""
        channels = [c for c in self.reader.channels if c.topic == topic and is_standard(c.msgtype)]
        found: list[tuple[int, Message]] = []
        for channel, time, raw in self.reader.messages(channels):
            if len(found) >= most or (found and time - found[0][0] > nanoseconds(self.seconds)):
                break
            with contextlib.suppress(ValueError):
                found.append((time, decode(bytes(raw), channel.msgtype)))
        return found


@contextlib.contextmanager
def sample(
    bag: str | None, seconds: float, wanted: Callable[[str, str], bool]
) -> Iterator[BagSample]:
    """Without a bag, it listens to the live topics that ``wanted(topic, type)`` accepts."""
    if not 0 < seconds <= 600:
        raise InputError(f"--duration must be above 0 and at most 600 s, not {seconds:g}.")
    if bag is not None:
        with BagReader(bag) as reader:
            yield BagSample(reader, seconds, None)
        return
    require_ros()
    os.environ.update(dds_profile(os.environ))
    from mr_sim_bridge.ros.tools.survey import survey

    with tempfile.TemporaryDirectory(prefix="mr_sim_") as folder:
        with BagWriter(Path(folder, "sample")) as writer:
            graph = survey(wanted, seconds, writer)
        with BagReader(Path(folder, "sample")) as reader:
            yield BagSample(reader, seconds, graph)

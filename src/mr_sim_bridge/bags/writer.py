"""Writes a ROS 2 bag folder, whole or not at all."""

import os
import re
import sqlite3
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from textwrap import indent

from typing_extensions import Self

from mr_sim_core.errors import InputError
from mr_sim_core.messages.registry import definition_of

from . import humble_range, metadata
from .channel import Channel
from .definitions import event_definition
from .mcap_sink import McapSink
from .qos import offered
from .sqlite_sink import SqliteSink
from .staging import InPlace, Staging

_FAILURES = (OSError, sqlite3.OperationalError)
_LATEST = 2**63 - 1
_MOST_CHANNELS = 65_535


class BagWriter:
    """A context manager. The bag appears at ``path`` when its block ends without an exception.

    Storage is MCAP, or sqlite3 with ``humble``. ``force`` replaces a bag that is already there.
    With ``in_place`` it grows in a folder that exists, and a crash keeps what has been flushed.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        force: bool = False,
        humble: bool = False,
        in_place: bool = False,
    ) -> None:
        self.path = Path(path)
        self._ranges: dict[int, Channel] = {}
        self._handles: dict[tuple[str, str], int] = {}
        self._channels: dict[int, Channel] = {}
        self._counts: dict[int, int] = {}
        self._start, self._end = _LATEST, 0
        self._failure: InputError | None = None
        sink = SqliteSink if humble else McapSink
        try:
            self._staging = InPlace(self.path) if in_place else Staging(self.path, force)
            # Some readers put the file's name in a URI without quoting it.
            self._file = re.sub(r"[^\w.-]", "_", self._staging.target.name) + f"_0{sink.suffix}"
            try:
                self._sink = sink(self._staging.folder / self._file)
            except BaseException:
                self._staging.discard()
                raise
        except _FAILURES as error:
            raise self._failed(error) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                self._finish()
        except _FAILURES as error:
            raise self._failed(error) from error
        finally:
            with suppress(*_FAILURES):
                self._sink.close()
            self._staging.discard()

    def add(self, channel: Channel, topic: str | None = None) -> int:
        """The handle for writing the channel, under another name if ``topic`` is given."""
        if topic is not None:
            channel = replace(channel, topic=topic)
        if handle := self._handles.get((channel.topic, channel.msgtype)):
            return handle
        handle = len(self._handles) + 1
        if handle > _MOST_CHANNELS:
            raise InputError(f"The bag {self.path} cannot hold over {_MOST_CHANNELS} topics.")
        channel = replace(_defined(channel), qos=offered(channel.qos, channel.latched))
        if channel.msgtype == humble_range.RANGE:  # Readers keep one definition for each type.
            first = next(iter(self._ranges.values()), channel)
            channel = replace(channel, definition=first.definition, encoding=first.encoding)
            self._ranges[handle] = channel
        try:
            self._sink.add(handle, channel)
        except _FAILURES as error:
            raise self._failed(error) from error
        self._handles[channel.topic, channel.msgtype] = handle
        self._channels[handle] = channel
        self._counts[handle] = 0
        return handle

    def write(self, handle: int, time: int, data: bytes | memoryview) -> None:
        """Adds a CDR message received at ``time`` ns. Times need not come in order."""
        if not 0 <= time <= _LATEST:
            raise InputError(f"The bag {self.path} cannot hold a message at {time} ns.")
        self._counts[handle] += 1
        if handle in self._ranges:
            data = humble_range.fitted(data, self._ranges[handle])
        if time > self._end:
            self._end = time
        if time < self._start:
            self._start = time
        try:
            self._sink.write(handle, time, data)
        except _FAILURES as error:
            raise self._failed(error) from error

    def flush(self) -> None:
        try:
            self._sink.flush()
        except _FAILURES as error:
            raise self._failed(error) from error

    def attach(self, name: str, text: str) -> None:
        """Puts a text file into the bag's folder."""
        try:
            (self._staging.folder / name).write_text(text, encoding="utf-8")
        except OSError as error:
            raise self._failed(error) from error

    def _finish(self) -> None:
        if self._failure:
            raise self._failure
        sink, span = self._sink, (int(min(self._start, self._end)), int(self._end))
        channels = [replace(x, count=self._counts[key]) for key, x in self._channels.items()]
        about = metadata.describe(sink.version, sink.storage, self._file, channels, *span)
        text = metadata.dump_yaml(about)
        sink.finish(text, self._counts, *span)
        whole = f"{metadata.ROOT_KEY}:\n{indent(text, '  ')}"
        (self._staging.folder / metadata.NAME).write_text(whole, encoding="utf-8")
        self._staging.commit()

    def _failed(self, error: Exception) -> InputError:
        """Remembers the failure, so that a caller who carries on does not get a bag with holes."""
        cause = getattr(error, "strerror", None) or error
        self._failure = InputError(f"Cannot write the bag {self.path}: {cause}.")
        return self._failure


def _defined(channel: Channel) -> Channel:
    """The channel with its own definition, or else a known one, or else plainly none."""
    if not (channel.definition and channel.encoding in ("ros2msg", "ros2idl")):
        definition = definition_of(channel.msgtype)
    elif channel.encoding == "ros2msg" and re.search(r"^---", channel.definition, re.MULTILINE):
        # Message parsers refuse a service's or an action's text, and with it the whole bag.
        definition = event_definition(channel.msgtype, channel.definition)
    else:
        return channel
    if definition is None:
        return replace(channel, definition="", encoding="", digest="")
    return replace(channel, definition=definition, encoding="ros2msg", digest="")

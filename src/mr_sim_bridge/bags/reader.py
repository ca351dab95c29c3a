"""Reads any ROS recording as one stream of CDR messages."""

import heapq
import os
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, count
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from typing_extensions import Self

from mr_sim_core.errors import InputError
from mr_sim_core.messages.registry import note_recorded

from . import humble_range, mcap_storage, metadata, ros1_storage, sqlite_storage
from .channel import Channel
from .compression import ZSTD_MAGIC, expand_file
from .footage import Footage, is_footage
from .qos import is_latched
from .storage import Record, Storage

_KINDS = "a ROS 1 .bag, a ROS 2 bag folder, or a .mcap or .db3 file"
_MOST_NOTES = 100


class BagReader:
    """A ROS 1 bag, a rosbag2 folder, or one file of such a folder. Or else ``Footage``.

    ``start`` and ``end`` are the first and last receive times in ns. ``notes`` says what could not
    be read, and may grow during reading. A file that is compressed whole, or a database that needs
    mending, is copied to the temporary folder until the reader is closed.
    """

    def __init__(self, path: str | os.PathLike[str], rate: float | None = None) -> None:
        self.path = Path(path)
        self.notes: list[str] = []
        self._temporary: TemporaryDirectory[str] | None = None
        self._serial = count()
        try:
            if is_footage(self.path):
                listing = metadata.Listing([self.path])
                self._storages: list[Storage] = [Footage(self.path, self._note, rate)]
            elif rate is not None:
                raise InputError(f"A rate is for a video or pictures, and {self.path} is neither.")
            else:
                listing = self._list()
                self._storages = self._open_all(listing.files)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise self._unreadable(error) from error
            raise
        self._channels = self._join(listing.channels)
        self.channels = list(self._channels.values())
        for channel in self.channels:
            note_recorded(channel.msgtype, channel.definition, channel.encoding)
        filled = [storage for storage in self._storages if storage.counts.total()]
        self._storages = sorted(filled, key=lambda storage: storage.start)
        self.start = min((storage.start for storage in filled), default=0)
        self.end = max((storage.end for storage in filled), default=0)
        self._define_ranges()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()

    def messages(
        self,
        channels: Collection[Channel] | None = None,
        start: int | None = None,
        stop: int | None = None,
    ) -> Iterator[tuple[Channel, int, bytes | memoryview]]:
        """Channel, receive time in ns and CDR of each message with ``start <= time < stop``.

        They come in order of time. ``channels`` of None means all. Several passes may run at once.
        """
        wanted = {_key(channel) for channel in (self.channels if channels is None else channels)}
        span = self.start if start is None else start, self.end + 1 if stop is None else stop
        try:
            for (channel, convert), time, data in chain.from_iterable(self._runs(wanted, *span)):
                try:
                    message = convert(data)
                except (ValueError, struct.error):
                    self._note(f"Damaged messages on {channel.topic} were left out.")
                else:
                    yield channel, time, message
        except OSError as error:
            raise self._unreadable(error) from error

    def _runs(
        self, wanted: set[tuple[str, str]], start: int, stop: int
    ) -> Iterator[Iterator[Record]]:
        """The files one after another. Only those that overlap in time are open together."""
        group: list[Iterator[Record]] = []
        end = 0
        for storage in self._storages:
            tags = {
                key: (self._channels[_key(channel)], convert)
                for key, (channel, convert) in storage.streams.items()
                if _key(channel) in wanted and storage.counts[key]
            }
            if not tags or storage.end < start or storage.start >= stop:
                continue
            if group and storage.start >= end:
                yield _merged(group)
                group = []
            group.append(storage.records(tags, start, stop))
            end = max(end, storage.end)
        yield _merged(group)

    def _define_ranges(self) -> None:
        for key, channel in self._channels.items():
            if channel.msgtype == humble_range.RANGE and not channel.definition:
                first = next(self.messages([channel]), None)
                if first and humble_range.lacks_variance(first[2]):
                    self._channels[key] = humble_range.as_in_humble(channel)
        self.channels = list(self._channels.values())

    def _note(self, sentence: str) -> None:
        if len(self.notes) >= _MOST_NOTES:
            sentence = "More could not be read than is listed here."
        if sentence not in self.notes:
            self.notes.append(sentence)

    def _unreadable(self, error: OSError) -> InputError:
        return InputError(f"Cannot read the bag {self.path}: {error}.")

    def _scratch(self) -> Path:
        self._temporary = self._temporary or TemporaryDirectory(prefix="mr_sim_bag_")
        return Path(self._temporary.name, str(next(self._serial)))

    def _list(self) -> metadata.Listing:
        if not self.path.exists():
            raise InputError(f"The bag {self.path} does not exist.")
        if self.path.is_file() and self.path.name != metadata.NAME:
            return metadata.Listing([self.path])
        folder = self.path.parent if self.path.is_file() else self.path
        if not folder.is_dir():
            raise InputError(f"{self.path} is not a bag. Give {_KINDS}.")
        listing = metadata.list_folder(folder, self.notes)
        if listing.files:
            return listing
        inside = sorted(
            [*folder.glob("*.bag"), *(x.parent for x in folder.glob("*/metadata.yaml"))]
        )
        mend = f"Name one of the bags in it, such as {inside[0]}" if inside else f"Give {_KINDS}"
        raise InputError(f"{folder} is not a bag: it holds no .mcap or .db3 file. {mend}.")

    def _open_all(self, files: list[Path]) -> list[Storage]:
        storages, failures = [], []
        for file in files:
            try:
                storages.append(self._open(file, file.name))
            except (ValueError, LookupError) as error:
                failures.append(f"{file} cannot be read as a bag: {error}.")
        if not storages:
            raise InputError(failures[0])
        self.notes += failures
        return storages

    def _open(self, path: Path, name: str) -> Storage:
        with path.open("rb") as file:
            magic = file.read(16)
        if magic.startswith(mcap_storage.MAGIC):
            return mcap_storage.McapStorage(path, name, self._note)
        if magic.startswith(ros1_storage.MAGIC):
            return ros1_storage.Ros1Storage(path, name, self._note)
        if magic.startswith(sqlite_storage.MAGIC):
            return sqlite_storage.SqliteStorage(path, name, self._note, self._scratch)
        if magic.startswith(ZSTD_MAGIC) and path.name == name:
            expand_file(path, plain := self._scratch())
            return self._open(plain, name)
        if magic.startswith(b"version https://"):
            raise ValueError("it is a Git LFS pointer; run 'git lfs pull'")
        if magic.startswith((b"#ROSRECORD", b"#ROSLOG")):
            raise ValueError("its format is older than 2.0; 'rosbag fix' converts it")
        raise ValueError(f"it is not {_KINDS}" if magic else "it is empty")

    def _join(self, listed: list[Channel]) -> dict[tuple[str, str], Channel]:
        """One channel for each topic and type, across publishers and files."""
        parts: dict[tuple[str, str], list[Channel]] = {}
        counts: Counter[tuple[str, str]] = Counter()
        for storage in self._storages:
            for key, (channel, _) in storage.streams.items():
                parts.setdefault(_key(channel), []).append(channel)
                counts[_key(channel)] += storage.counts[key]
            for key in sorted(storage.counts.keys() - storage.streams.keys()):
                why = storage.refused.get(key, f"a topic that {storage.name} does not describe")
                self._note(f"Left out {storage.counts[key]} messages on {why}.")
        stored = {topic for topic, _ in parts}
        for channel in listed:
            if channel.topic in stored and _key(channel) not in parts:
                continue  # Where the two disagree about a type, the storage is right.
            parts.setdefault(_key(channel), []).append(channel)
            if (found := counts[_key(channel)]) < (channel.count or 0):
                self._note(f"Found {found} of the {channel.count} messages on {channel.topic}.")
        return {key: _joined(channels, counts[key]) for key, channels in parts.items()}


def _key(channel: Channel) -> tuple[str, str]:
    return channel.topic, channel.msgtype


def _merged(group: list[Iterator[Record]]) -> Iterator[Record]:
    return group[0] if len(group) == 1 else heapq.merge(*group, key=itemgetter(1))


def _joined(parts: list[Channel], total: int) -> Channel:
    return replace(
        next((part for part in parts if part.definition), parts[0]),
        count=total,
        latched=any(part.latched or is_latched(part.qos) for part in parts),
        digest=next((part.digest for part in parts if part.digest), ""),
        qos=next((part.qos for part in parts if part.qos), ""),
    )

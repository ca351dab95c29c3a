"""What ROS 1 bags and MCAP share: blocks of records, found by an index or else by a scan."""

import heapq
import struct
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from .storage import Record, Storage

DAMAGE = (ValueError, LookupError, OverflowError, struct.error)
"""What parsing damaged bytes raises."""
Tagger = Callable[[int], Any]
"""Gives a stream's tag, or None to skip its messages."""

_BLOCK_BYTES = 1 << 19
_MOST_HELD_BYTES = 64 << 20
_RECORD_OVERHEAD = 150
_TIME = itemgetter(1)


class Block(NamedTuple):
    """A stretch of whole records. ``streams`` is empty where they are not known."""

    start: int
    end: int
    offset: int
    size: int
    streams: Collection[int]


class ChunkedStorage(Storage):
    def __init__(self, path: Path, name: str, note: Callable[[str], None]) -> None:
        super().__init__(path, name, note)
        self._size = path.stat().st_size
        with path.open("rb") as file:
            try:
                self._blocks = self._read_index(file)
            except DAMAGE:
                self.counts.clear()
                self._blocks = list(self._scan(file))
        self.start = min((block.start for block in self._blocks), default=0)
        self.end = max((block.end for block in self._blocks), default=0)

    @abstractmethod
    def _read_index(self, file: BinaryIO) -> list[Block]:
        """Fills in streams and counts. Raises one of DAMAGE if there is no usable index."""

    @abstractmethod
    def _boundaries(self, file: BinaryIO) -> Iterator[int]:
        """The offset at which the records start, then that at which each ends."""

    @abstractmethod
    def _parse(self, data: bytes, tag: Tagger, found: list[Record]) -> None:
        """Appends the messages in a run of records, up to any damage, for which it raises."""

    def _read(self, file: BinaryIO, offset: int, size: int) -> bytes:
        if not 0 <= offset <= offset + size <= self._size:
            raise ValueError("a record lies outside the file")
        file.seek(offset)
        return file.read(size)

    def _load(self, file: BinaryIO, offset: int, size: int, tag: Tagger) -> list[Record]:
        found: list[Record] = []
        try:
            self._parse(self._read(file, offset, size), tag, found)
        except DAMAGE as error:
            cause = error if type(error) is ValueError else "a record is malformed"
            self.note(
                f"Part of {self.name} between bytes {offset} and {offset + size} "
                f"could not be read: {cause}."
            )
        found.sort(key=_TIME)
        return found

    def _scan(self, file: BinaryIO) -> Iterator[Block]:
        for offset, size in self._stretches(file):
            if found := self._load(file, offset, size, int):
                keys = [record[0] for record in found]
                self.counts.update(keys)
                yield Block(found[0][1], found[-1][1], offset, size, tuple(set(keys)))

    def _stretches(self, file: BinaryIO) -> Iterator[tuple[int, int]]:
        """Groups small records. A large one, such as a chunk, stands alone."""
        boundaries = self._boundaries(file)
        first = last = next(boundaries, 0)
        for end in boundaries:
            if end - first > _BLOCK_BYTES and last > first:
                yield first, last - first
                first = last
            last = min(end, self._size)
        if last > first:
            yield first, last - first

    def _note_cut_short(self) -> None:
        self.note(f"{self.name} was cut short or never closed: it was read as far as it goes.")

    def records(self, tags: Mapping[int, Any], start: int, stop: int) -> Iterator[Record]:
        # Blocks may overlap in time, so a message is held until no unread block starts before it.
        queue = sorted(
            (block.start, block.offset, 0, block)
            for block in self._blocks
            if block.end >= start
            and block.start < stop
            and (not block.streams or any(key in tags for key in block.streams))
        )
        held: list[Record] = []
        with self.path.open("rb") as file:
            while queue:
                _, offset, taken, block = heapq.heappop(queue)
                found = self._load(file, offset, block.size, tags.get)
                found = found[_before(found, start) + taken : _before(found, stop)]
                share = 1 + 3 * taken
                if len(found) > share and _weight(held) > _MOST_HELD_BYTES:
                    # One early message in every block would otherwise pull in the whole file.
                    heapq.heappush(queue, (found[share][1], offset, taken + share, block))
                    del found[share:]
                held += found
                held.sort(key=_TIME)
                ready = _before(held, queue[0][0] + 1) if queue else len(held)
                yield from held[:ready]
                del held[:ready]


def _before(records: list[Record], time: int) -> int:
    return bisect_left(records, time, key=_TIME)


def _weight(records: list[Record]) -> int:
    return sum(map(len, map(itemgetter(2), records))) + _RECORD_OVERHEAD * len(records)

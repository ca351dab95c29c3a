"""Reads an MCAP file of the ROS 2 or ROS 1 profile. A record is an opcode, a length and content.

``mcap`` decodes the descriptions and indexes. Messages are taken out here, since its readers are
ten times slower, and lose the whole last chunk of a file that was cut short.
"""

import struct
import zlib
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode

from .channel import Channel
from .chunked import Block, ChunkedStorage, Tagger
from .compression import expand
from .storage import Record

MAGIC = b"\x89MCAP0\r\n"
PREFIX = struct.Struct("<BQ")
_FOOTER = struct.Struct("<BQQQI8s")
_CHUNK = struct.Struct("<16xQII")
_message = struct.Struct("<H4xQ").unpack_from
_MESSAGE = int(Opcode.MESSAGE)
_MESSAGE_HEAD = 22


class McapStorage(ChunkedStorage):
    def __init__(self, path: Path, name: str, note: Callable[[str], None]) -> None:
        self._schemas = {0: records.Schema(id=0, data=b"", encoding="", name="")}
        super().__init__(path, name, note)

    def _read_index(self, file: BinaryIO) -> list[Block]:
        footer = self._size - _FOOTER.size
        _, _, offset, _, crc, magic = _FOOTER.unpack(self._read(file, footer, _FOOTER.size))
        if magic != MAGIC or not offset:
            raise ValueError("there is no summary")
        summary = self._read(file, offset, self._size - offset - 4 - len(MAGIC))
        if crc and crc != zlib.crc32(summary):
            raise ValueError("the summary is damaged")
        blocks, total, at = [], None, 0
        while at < footer - offset:
            opcode, size = PREFIX.unpack_from(summary, at)
            at += PREFIX.size + size
            content = summary[at - size : at]
            if opcode == Opcode.CHUNK_INDEX:
                index = _decode(records.ChunkIndex, content)
                times = index.message_start_time, index.message_end_time
                place = index.chunk_start_offset, index.chunk_length
                blocks.append(Block(*times, *place, tuple(index.message_index_offsets)))
            elif opcode == Opcode.STATISTICS:
                statistics = _decode(records.Statistics, content)
                self.counts.update(statistics.channel_message_counts)
                total = statistics.message_count
            else:
                self._declare(opcode, content)
        described = self.counts.keys() <= self.streams.keys() | self.refused.keys()
        if total != self.counts.total() or not described or (total and not blocks):
            raise ValueError("the summary is incomplete")
        # A chunk without messages has times of zero, but so may a simulation's first.
        if total and statistics.message_start_time:
            return [block for block in blocks if block.end]
        return blocks

    def _boundaries(self, file: BinaryIO) -> Iterator[int]:
        end = len(MAGIC)
        yield end
        while end + PREFIX.size <= self._size:
            opcode, size = PREFIX.unpack(self._read(file, end, PREFIX.size))
            if opcode in (Opcode.DATA_END, Opcode.FOOTER):
                return
            if not opcode:  # A power cut leaves zeros.
                break
            end += PREFIX.size + size
            yield end
        self._note_cut_short()

    def _parse(self, data: bytes, tag: Tagger, found: list[Record]) -> None:
        at, size, prefix = 0, len(data), PREFIX.unpack_from
        while at < size:
            opcode, length = prefix(data, at)
            body = at + 9
            at = body + length
            if opcode == _MESSAGE and at <= size and length >= _MESSAGE_HEAD:
                key, time = _message(data, body)
                if (stream := tag(key)) is not None:
                    found.append((stream, time, data[body + _MESSAGE_HEAD : at]))
            elif opcode == Opcode.CHUNK:
                self._parse_chunk(data, body, tag, found)
            elif at > size or opcode in (0, _MESSAGE):
                raise ValueError("a record is incomplete")
            else:
                self._declare(opcode, data[body:at])

    def _parse_chunk(self, data: bytes, at: int, tag: Tagger, found: list[Record]) -> None:
        size, crc, name_size = _CHUNK.unpack_from(data, at)
        at += _CHUNK.size + name_size
        (packed_size,) = struct.unpack_from("<Q", data, at)
        content = expand(data[at + 8 : at + 8 + packed_size], data[at - name_size : at].decode())
        if crc and len(content) >= size and crc != zlib.crc32(content):
            raise ValueError("a chunk fails its checksum")
        self._parse(content, tag, found)
        if len(content) < size:
            raise ValueError("a chunk is incomplete")

    def _declare(self, opcode: int, content: bytes) -> None:
        if opcode == Opcode.SCHEMA:
            schema = _decode(records.Schema, content)
            self._schemas[schema.id] = schema
        elif opcode == Opcode.CHANNEL:
            channel = _decode(records.Channel, content)
            if channel.id not in self.streams and channel.schema_id in self._schemas:
                self._add(channel, self._schemas[channel.schema_id])

    def _add(self, channel: records.Channel, schema: records.Schema) -> None:
        definition = schema.data.decode(errors="replace")
        if channel.message_encoding == "ros1":
            latched = channel.metadata.get("latching", "").lower() in ("1", "true")
            self._add_ros1(
                channel.id, Channel(channel.topic, schema.name, None, latched), definition
            )
            return
        self._add_ros2(
            channel.id,
            channel.message_encoding,
            channel.topic,
            schema.name,
            definition=definition,
            encoding=schema.encoding,
            digest=channel.metadata.get("topic_type_hash", ""),
            qos=channel.metadata.get("offered_qos_profiles", ""),
        )


def _decode(kind: Any, content: bytes) -> Any:
    try:
        return kind.read(ReadDataStream(BytesIO(content)))
    except McapError as error:
        raise ValueError("a record is malformed") from error

"""Reads a ROS 1 bag of format 2.0. A record is a header of named fields, then data."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

from .channel import Channel
from .chunked import DAMAGE, Block, ChunkedStorage, Tagger
from .compression import expand
from .storage import Record

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CHUNK_INFO, _CONNECTION = b"\x02", b"\x05", b"\x06", b"\x07"
_MESSAGE_OP, _CONN, _TIME = b"\x04\0\0\0op=\x02", b"\x09\0\0\0conn=", b"\x0d\0\0\0time="
_MOST_HEADER_BYTES = 1 << 20
_u32 = struct.Struct("<I").unpack_from
_pair = struct.Struct("<II").unpack_from


class Ros1Storage(ChunkedStorage):
    def _read_index(self, file: BinaryIO) -> list[Block]:
        head, _, first = self._header_at(file, len(MAGIC))
        (index,) = struct.unpack("<Q", head["index_pos"])
        if index < first:
            raise ValueError("there is no index")
        blocks, connections = [], 0
        while index < self._size:
            fields, body, index = self._header_at(file, index)
            data = self._read(file, body, index - body)
            if fields["op"] == _CONNECTION:
                self._connect(fields, data)
                connections += 1
            elif fields["op"] == _CHUNK_INFO:
                counts = dict(struct.iter_unpack("<II", data))
                self.counts.update(counts)
                (offset,) = struct.unpack("<Q", fields["chunk_pos"])
                size = self._header_at(file, offset)[2] - offset
                times = _time(fields["start_time"]), _time(fields["end_time"])
                blocks.append(Block(*times, offset, size, tuple(counts)))
        if connections < _u32(head["conn_count"])[0] or len(blocks) < _u32(head["chunk_count"])[0]:
            raise ValueError("the index is incomplete")
        return [block for block in blocks if block.streams]

    def _header_at(self, file: BinaryIO, offset: int) -> tuple[dict[str, bytes], int, int]:
        """A record's fields, and where its data starts and ends."""
        (size,) = _u32(self._read(file, offset, 4))
        if not 0 < size < _MOST_HEADER_BYTES:
            raise ValueError("a record is malformed")
        header = self._read(file, offset + 4, size + 4)
        body = offset + size + 8
        return _fields(header[:size]), body, body + _u32(header, size)[0]

    def _boundaries(self, file: BinaryIO) -> Iterator[int]:
        self._note_cut_short()
        end = len(MAGIC)
        yield end
        while end < self._size:
            try:
                fields, body, end = self._header_at(file, end)
            except DAMAGE:
                return
            if _is_open_chunk(fields, end - body):
                end = self._size
            yield end

    def _parse(self, data: bytes, tag: Tagger, found: list[Record]) -> None:
        at, size = 0, len(data)
        op = conn = time = 0  # Where the last message's header had them: writers differ.
        while at < size:
            body = at + 8 + _u32(data, at)[0]
            end = body + _u32(data, body - 4)[0]
            if not (data.startswith(_MESSAGE_OP, at + op) and data.startswith(_CONN, at + conn)):
                header = data[at : body - 4]
                fields = _fields(header[4:])
                if fields["op"] != _MESSAGE:
                    if _is_open_chunk(fields, end - body):
                        end = size
                    self._other(fields, data[body:end], end <= size, tag, found)
                    at = end
                    continue
                op, conn, time = header.index(_MESSAGE_OP), header.index(_CONN), header.index(_TIME)
            if end > size:
                raise ValueError("a message is incomplete")
            if (stream := tag(_u32(data, at + conn + 9)[0])) is not None:
                seconds, nanoseconds = _pair(data, at + time + 9)
                found.append((stream, seconds * 1_000_000_000 + nanoseconds, data[body:end]))
            at = end

    def _other(
        self, fields: dict[str, bytes], data: bytes, whole: bool, tag: Tagger, found: list[Record]
    ) -> None:
        if fields["op"] == _CHUNK:
            records = expand(data, fields["compression"].decode())
            self._parse(records, tag, found)
            if len(records) < _u32(fields["size"])[0]:
                raise ValueError("a chunk is incomplete")
        elif fields["op"] == _CONNECTION and whole:
            self._connect(fields, data)

    def _connect(self, fields: dict[str, bytes], data: bytes) -> None:
        (key,) = _u32(fields["conn"])
        if key in self.streams or key in self.refused:
            return
        about = {name: value.decode(errors="replace") for name, value in _fields(data).items()}
        topic = fields["topic"].decode(errors="replace")
        channel = Channel(topic, about["type"], latched=about.get("latching") == "1")
        self._add_ros1(key, channel, about.get("message_definition", ""))


def _is_open_chunk(fields: dict[str, bytes], size: int) -> bool:
    """A recorder fills in a chunk's sizes last. Uncompressed records can be read without them."""
    return fields.get("op") == _CHUNK and not size and fields.get("compression") != b"none"


def _fields(header: bytes) -> dict[str, bytes]:
    fields, at = {}, 0
    while at < len(header):
        end = at + 4 + _u32(header, at)[0]
        name, _, value = header[at + 4 : end].partition(b"=")
        fields[name.decode()] = value
        at = end
    return fields


def _time(data: bytes) -> int:
    seconds, nanoseconds = _pair(data)
    return seconds * 1_000_000_000 + nanoseconds

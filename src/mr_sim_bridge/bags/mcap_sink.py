"""Writes an MCAP file as rosbag2 does by default: chunked and indexed, without compression."""

import struct
import zlib
from collections import defaultdict
from pathlib import Path

from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode

from .channel import Channel
from .mcap_storage import MAGIC, PREFIX

_CHUNK_BYTES = 768 << 10
_MESSAGE = int(Opcode.MESSAGE)
_message = struct.Struct("<BQHIQQ").pack
_CHUNK = struct.Struct("<BQQQQIIQ")


class McapSink:
    """Messages, chunks and their indexes are packed here, for speed; the rest by ``mcap``.

    With ``mcap.writer.Writer``, a replay of laser scans takes 10 to 20% longer.
    """

    storage, suffix, version = "mcap", ".mcap", 8

    def __init__(self, path: Path) -> None:
        self._file = path.open("wb")
        self._file.write(MAGIC + _encode(records.Header(profile="ros2", library="mr_sim")))
        self._schemas: dict[tuple[str, str], int] = {}
        self._summary: dict[Opcode, list[bytes]] = {
            opcode: [] for opcode in (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.CHUNK_INDEX)
        }
        self._chunk = bytearray()
        self._index: defaultdict[int, list[int]] = defaultdict(list)  # Time, offset, time, ...

    def add(self, key: int, channel: Channel) -> None:
        schema = channel.msgtype, channel.definition
        if schema not in self._schemas:
            number = self._schemas[schema] = len(self._schemas) + 1
            text = channel.definition.encode()
            record = records.Schema(number, text, channel.encoding, channel.msgtype)
            self._declare(Opcode.SCHEMA, record)
        about = {"offered_qos_profiles": channel.qos, "topic_type_hash": channel.digest}
        declared = records.Channel(key, channel.topic, "cdr", about, self._schemas[schema])
        self._declare(Opcode.CHANNEL, declared)

    def _declare(self, opcode: Opcode, record: records.McapRecord) -> None:
        self._summary[opcode].append(data := _encode(record))
        self._file.write(data)

    def write(self, key: int, time: int, data: bytes | memoryview) -> None:
        chunk = self._chunk
        offset = len(chunk)
        chunk += _message(_MESSAGE, 22 + len(data), key, 0, time, time)
        chunk += data
        self._index[key] += time, offset
        if len(chunk) >= _CHUNK_BYTES:
            self._flush()

    def flush(self) -> None:
        """Hands all messages so far to the operating system."""
        self._flush()
        self._file.flush()

    def _flush(self) -> None:
        if not self._index:
            return
        file, size, offset = self._file, len(self._chunk), self._file.tell()
        start = min(min(entries[::2]) for entries in self._index.values())
        end = max(max(entries[::2]) for entries in self._index.values())
        length = _CHUNK.size + size
        file.write(_CHUNK.pack(Opcode.CHUNK, length - PREFIX.size, start, end, size, 0, 0, size))
        file.write(self._chunk)
        places = {}
        for key, entries in self._index.items():
            places[key] = file.tell()
            head = Opcode.MESSAGE_INDEX, 6 + 8 * len(entries), key, 8 * len(entries)
            file.write(struct.pack(f"<BQHI{len(entries)}Q", *head, *entries))
        index = records.ChunkIndex(
            chunk_length=length,
            chunk_start_offset=offset,
            compression="",
            compressed_size=size,
            message_end_time=end,
            message_index_length=file.tell() - offset - length,
            message_index_offsets=places,
            message_start_time=start,
            uncompressed_size=size,
        )
        self._summary[Opcode.CHUNK_INDEX].append(_encode(index))
        self._chunk.clear()
        self._index.clear()

    def finish(self, metadata: str, counts: dict[int, int], start: int, end: int) -> None:
        self._flush()
        offset = self._file.tell()
        record = _encode(records.Metadata("rosbag2", {"serialized_metadata": metadata}))
        self._file.write(record + _encode(records.DataEnd(0)))
        statistics = records.Statistics(
            attachment_count=0,
            channel_count=len(counts),
            channel_message_counts=counts,
            chunk_count=len(self._summary[Opcode.CHUNK_INDEX]),
            message_count=sum(counts.values()),
            message_end_time=end,
            message_start_time=start,
            metadata_count=1,
            schema_count=len(self._schemas),
        )
        index = records.MetadataIndex(offset=offset, length=len(record), name="rosbag2")
        self._summary[Opcode.STATISTICS] = [_encode(statistics)]
        self._summary[Opcode.METADATA_INDEX] = [_encode(index)]
        self._write_summary()
        self._file.close()

    def _write_summary(self) -> None:
        first = self._file.tell()
        summary = offsets = b""
        for opcode, group in self._summary.items():
            if data := b"".join(group):
                offsets += _encode(records.SummaryOffset(opcode, first + len(summary), len(data)))
                summary += data
        summary += offsets + struct.pack("<BQQQ", Opcode.FOOTER, 20, first, first + len(summary))
        self._file.write(summary + struct.pack("<I", zlib.crc32(summary)) + MAGIC)

    def close(self) -> None:
        self._file.close()


def _encode(record: records.McapRecord) -> bytes:
    builder = RecordBuilder()
    record.write(builder)
    return builder.end()

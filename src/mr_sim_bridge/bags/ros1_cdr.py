"""Turns ROS 1 messages into CDR.

Both are little-endian and lay fields out in order. CDR aligns each number to its size, ends strings
with a zero and has no ``seq`` in its header. So a converter mostly copies runs of bytes: one is
generated for each type, with nested types flattened and adjacent fields joined.
"""

import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from rosbags.interfaces import Nodetype

from .definitions import HEADER, Layouts, from_ros1

_SIZES = {
    **dict.fromkeys(("bool", "byte", "char", "int8", "uint8"), 1),
    **dict.fromkeys(("int16", "uint16"), 2),
    **dict.fromkeys(("int32", "uint32", "float32"), 4),
    **dict.fromkeys(("int64", "uint64", "float64"), 8),
}
_MOST_FIELDS = 100_000
_MOST_EMPTY_ITEMS = 65_536


@lru_cache(maxsize=256)
def converter(msgtype: str, ros1_definition: str) -> tuple[str, Callable[[bytes], bytes]]:
    """The type's ROS 2 definition, and a function from ROS 1 bytes to CDR.

    Raises ValueError for an unusable definition. The function raises ValueError or struct.error
    for bytes that do not fit it.
    """
    count = struct.Struct("<I")
    scope: dict[str, Any] = {"read": count.unpack_from, "pack": count.pack}
    scope["PAD"] = [bytes(size) for size in range(8)]
    try:
        definition, layouts = from_ros1(msgtype, ros1_definition)
        # Only numbers reach the source, never a name or other text from the bag.
        exec(_Source(layouts).function(msgtype), scope)
    except (RecursionError, SyntaxError) as error:
        raise ValueError("its definition is nested too deeply") from error
    except KeyError as error:
        raise ValueError(f"its definition uses the unknown type {error}") from error
    return definition, scope["convert"]


class _Source:
    """Writes a converter, which reads ``data`` at ``at`` and appends to ``out``."""

    def __init__(self, layouts: Layouts) -> None:
        self._layouts = layouts
        self._lines: list[str] = []
        self._depth = 1
        self._fields = 0
        self._run = 0  # Bytes that are due to be copied.
        self._modulus, self._offset = 8, 0  # What is known of the output's length.

    def function(self, msgtype: str) -> str:
        self._line(r"out = bytearray(b'\0\1\0\0'); at = 0")
        self._message(msgtype, True)
        self._line("if at != len(data): raise ValueError")
        self._line("return bytes(out)")
        return "\n".join(["def convert(data):", *self._lines])

    def _flush(self) -> None:
        if run := self._run:
            self._run = 0
            self._line(f"out += data[at:at + {run}]; at += {run}")

    def _line(self, text: str) -> None:
        self._flush()
        self._lines.append(" " * self._depth + text)

    def _align(self, size: int) -> None:
        if size > self._modulus:
            self._line(f"out += PAD[(4 - len(out)) & {size - 1}]")
            self._modulus, self._offset = size, 0
        elif padding := -self._offset % size:
            self._line(f"out += PAD[{padding}]")
            self._offset += padding

    def _numbers(self, size: int, count: int, recorded: bool) -> None:
        self._align(size)
        if recorded:
            self._run += size * count
        else:
            self._line(f"out += bytes({size * count})")
        self._offset += size * count

    def _message(self, msgtype: str, recorded: bool) -> None:
        if msgtype == HEADER and recorded:
            self._line("at += 4")
        if not self._layouts[msgtype]:
            self._numbers(1, 1, False)
        for kind, in_ros1 in self._layouts[msgtype]:
            self._field(kind, recorded and in_ros1)

    def _field(self, kind: Any, recorded: bool) -> None:
        self._fields += 1
        if self._fields > _MOST_FIELDS:
            raise ValueError(f"its definition has more than {_MOST_FIELDS} fields")
        node, detail = kind
        if node == Nodetype.NAME:
            self._message(detail, recorded)
        elif node == Nodetype.SEQUENCE:
            self._sequence(detail[0], recorded)
        elif node == Nodetype.ARRAY:
            if size := _size(detail[0]):
                self._numbers(size, int(detail[1]), recorded)
            else:
                self._line(f"count = {int(detail[1])}")
                self._loop(detail[0], recorded)
        elif size := _size(kind):
            self._numbers(size, 1, recorded)
        else:
            self._string(recorded)

    def _string(self, recorded: bool) -> None:
        self._align(4)
        if recorded:
            self._line("count, = read(data, at); at += 4 + count")
            self._line("out += pack(count + 1); out += data[at - count:at]; out.append(0)")
        else:
            self._line("out += pack(1); out.append(0)")
        self._modulus, self._offset = 1, 0

    def _sequence(self, item: Any, recorded: bool) -> None:
        self._numbers(4, 1, recorded)
        if not recorded:
            return
        self._line("count, = read(data, at - 4)")
        if not (size := _size(item)):
            self._loop(item, True)
            return
        if size == 8:
            self._line("if count: out += PAD[(4 - len(out)) & 7]")
        self._line(f"count *= {size}; out += memoryview(data)[at:at + count]; at += count")
        self._modulus, self._offset = min(size, 4), 0

    def _loop(self, item: Any, recorded: bool) -> None:
        self._line(f"if count > max(len(data) - at, {_MOST_EMPTY_ITEMS}): raise ValueError")
        self._line("for _ in range(count):")
        self._depth += 1
        self._modulus, self._offset = 1, 0
        self._field(item, recorded)
        self._line("if at > len(data): raise ValueError")
        self._depth -= 1
        self._modulus, self._offset = 1, 0


def _size(kind: Any) -> int:
    """The size of a number; 0 for a string or message."""
    return _SIZES[kind[1][0]] if kind[0] == Nodetype.BASE and kind[1][0] != "string" else 0

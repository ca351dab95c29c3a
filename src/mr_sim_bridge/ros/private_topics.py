"""The topics that join the processes of a graph. They carry bytes, in a standard message."""

import struct

# The underscore hides them from ROS's listings.
NOTES, STATE, FILES = "_v1/notes", "_v1/state", "_v1/files"
# To the watchdogs, and from them. They are best effort, so that a lost one holds up no later one.
HEARTBEATS, WATCHING = "_v1/heartbeats", "_v1/watching"
DIGEST = 16  # bytes of its scene's digest, with which each state begins
BYTES = "std_msgs/msg/UInt8MultiArray"
_HEAD = struct.Struct("<4s3I")  # CDR's header, an empty layout, and the length


def wrap(payload: bytes) -> bytes:
    return _HEAD.pack(b"\0\1\0\0", 0, 0, len(payload)) + payload


def chunk_label(name: str, offset: int) -> bytes:
    """What a chunk of a file begins with."""
    return f"{name} {offset}\n".encode()


def unwrap(raw: bytes) -> bytes:
    """Raises ValueError if the message is cut short."""
    if len(raw) < _HEAD.size:
        raise ValueError("the message is cut short")
    return raw[_HEAD.size : _HEAD.size + _HEAD.unpack_from(raw)[3]]

"""Encodes the messages that are sent most often, and the largest, several times faster."""

import struct
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from mr_sim_core.messages import Image, Message, Odometry, PointCloud2, TFMessage, type_name
from mr_sim_core.messages.registry import STANDARD

_STAMP, _SIX, _SEVEN = struct.Struct("<iI"), struct.Struct("<6d"), struct.Struct("<7d")
_LITTLE_ENDIAN, _ONE_ITEM = b"\0\1\0\0", b"\1\0\0\0"


@lru_cache(maxsize=1024)
def _frames(parent: str, child: str, offset: int) -> bytes:
    """Two strings that begin at an offset, each aligned, and the padding before a double."""
    data = b""
    for text, alignment in ((parent.encode(), 4), (child.encode(), 8)):
        data += struct.pack("<I", len(text) + 1) + text + b"\0"
        data += bytes(-(offset + len(data)) % alignment)
    return data


def _covariance(values: np.ndarray) -> bytes:
    return values.astype("<f8", copy=False).reshape(36).tobytes()


def _odometry(message: Odometry) -> bytes:
    stamp, pose, twist = message.header.stamp, message.pose.pose, message.twist.twist
    p, q, v, w = pose.position, pose.orientation, twist.linear, twist.angular
    parts = (
        _LITTLE_ENDIAN,
        _STAMP.pack(stamp.sec, stamp.nanosec),
        _frames(message.header.frame_id, message.child_frame_id, 8),
        _SEVEN.pack(p.x, p.y, p.z, q.x, q.y, q.z, q.w),
        _covariance(message.pose.covariance),
        _SIX.pack(v.x, v.y, v.z, w.x, w.y, w.z),
        _covariance(message.twist.covariance),
    )
    return b"".join(parts)


def _one_transform(message: TFMessage) -> bytes | None:
    if len(message.transforms) != 1:
        return None
    (item,) = message.transforms
    stamp, p, q = item.header.stamp, item.transform.translation, item.transform.rotation
    parts = (
        _LITTLE_ENDIAN + _ONE_ITEM,
        _STAMP.pack(stamp.sec, stamp.nanosec),
        _frames(item.header.frame_id, item.child_frame_id, 12),
        _SEVEN.pack(p.x, p.y, p.z, q.x, q.y, q.z, q.w),
    )
    return b"".join(parts)


def _with_data(message: Image | PointCloud2, after: bytes = b"") -> bytes:
    """The data are copied once. Only ``after`` follows them."""
    data = np.ascontiguousarray(message.data, np.uint8)
    empty = STANDARD.serialize_cdr(
        replace(message, data=data[:0]), type_name(message), little_endian=True
    )
    return b"".join((empty[: -4 - len(after)], struct.pack("<I", len(data)), data.data, after))


ENCODERS: dict[type, Callable[[Message], bytes | None]] = {
    Odometry: _odometry,
    TFMessage: _one_transform,
    Image: _with_data,
    PointCloud2: lambda cloud: _with_data(cloud, bytes([bool(cloud.is_dense)])),
}
"""By class. An encoder gives None for a message that it leaves to the general one."""

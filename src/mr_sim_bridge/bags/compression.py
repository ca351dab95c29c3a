"""Decompression that gives all it can of a stream that was cut short."""

import bz2
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame
import zstandard

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_DECOMPRESSORS: dict[str, Any] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
}
_STEP = 1 << 16


def expand(data: bytes, method: str) -> bytes:
    """Raises ValueError for damaged data or an unknown method."""
    if method in ("", "none"):
        return data
    if method not in _DECOMPRESSORS:
        raise ValueError(f"unknown compression '{method}'")
    return b"".join(_pieces(BytesIO(data), method, len(data)))


def expand_message(data: bytes) -> bytes:
    """A ROS 2 message as CDR, which never begins as a zstd frame does."""
    if not data.startswith(ZSTD_MAGIC):
        return data
    decompressor = _DECOMPRESSORS["zstd"]()
    with suppress(zstandard.ZstdError):
        message = decompressor.decompress(data)
        if decompressor.eof:
            return message
    raise ValueError("damaged zstd data")


def expand_file(source: Path, target: Path) -> None:
    """Writes out a zstd file as far as it is sound. Its reader finds out what is missing."""
    with source.open("rb") as packed, target.open("wb") as plain, suppress(ValueError):
        plain.writelines(_pieces(packed, "zstd", _STEP))


def _pieces(source: BinaryIO, method: str, step: int) -> Iterator[bytes]:
    while data := source.read(step):
        decompressor = _DECOMPRESSORS[method]()
        while data:
            try:
                piece = decompressor.decompress(data)
            except (OSError, RuntimeError, zstandard.ZstdError) as error:
                raise ValueError(f"damaged {method} data") from error
            yield piece
            if decompressor.eof:
                source.seek(-len(decompressor.unused_data or b""), 1)
                break
            data = source.read(step)

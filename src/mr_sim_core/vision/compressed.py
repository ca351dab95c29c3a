"""CompressedImage messages: JPEG, PNG and compressedDepth, written back as they were spelt."""

import io
import struct
from dataclasses import replace
from typing import Any

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.messages import CompressedImage, Image
from mr_sim_core.vision.images import image_of, layout_of, pixels_of
from mr_sim_core.vision.lens import MOST_PIXELS

_PNG, _JPEG = b"\x89PNG", b"\xff\xd8"
_DEPTH_HEADER = struct.Struct("<iff")  # A format number; then a and b, where z = a / (code - b).


def size_of(message: Any) -> tuple[int, int]:
    """The width and height of an Image or a CompressedImage, without decoding its pixels."""
    if not isinstance(message, CompressedImage):
        return message.width, message.height
    from PIL import JpegImagePlugin, PngImagePlugin

    payload = _payload(message).tobytes()
    png = payload.startswith(_PNG)
    reader = PngImagePlugin.PngImageFile if png else JpegImagePlugin.JpegImageFile
    try:
        width, height = reader(io.BytesIO(payload)).size
    except (SyntaxError, OSError, ValueError):
        raise InputError(f"The '{message.format}' image is corrupt.") from None
    if width * height > MOST_PIXELS:
        raise InputError(f"An image may have {MOST_PIXELS:,} pixels, not {width}x{height}.")
    return width, height


def unpack(message: Any) -> Image:
    """The Image in a CompressedImage, with channels as its codec has them. An Image is kept."""
    if not isinstance(message, CompressedImage):
        return message
    import cv2

    size_of(message)
    pixels = cv2.imdecode(_payload(message), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise InputError(f"The '{message.format}' image is corrupt.")
    if quantisation := _quantisation(message):
        a, b = quantisation
        with np.errstate(all="ignore"):
            metres = np.where(pixels > 0, a / (pixels - b), np.nan).astype(np.float32)
        return image_of(message.header, metres, "32FC1")
    source, _, rest = message.format.partition(";")
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    found = f"u{pixels.itemsize}", channels
    for stated in (rest.partition("compressed ")[2].strip(), source.strip() * (channels < 3)):
        if (layout := layout_of(stated)) and layout[1:] == found:
            return image_of(message.header, pixels, stated)
    order = {1: "mono", 3: "bgr", 4: "bgra"}[channels]
    return image_of(message.header, pixels, f"{order}{8 * pixels.itemsize}")


def repack(original: Any, image: Image, quality: int = 95) -> Any:
    """An Image from ``unpack(original)``, changed, as a message like ``original``."""
    if not isinstance(original, CompressedImage):
        return image
    import cv2

    payload, pixels = _payload(original), np.ascontiguousarray(pixels_of(image))
    if quantisation := _quantisation(original):
        a, b = quantisation
        with np.errstate(all="ignore"):
            codes = np.clip(np.rint(a / pixels.astype(np.float64) + b), 1, 65535)
        pixels = np.where(np.isfinite(pixels) & (pixels > 0), codes, 0).astype(np.uint16)
    if payload[:4].tobytes() == _PNG:
        _, data = cv2.imencode(".png", pixels, [cv2.IMWRITE_PNG_COMPRESSION, 1])
    else:
        _, data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return replace(original, data=np.concatenate([original.data[: -len(payload)], data.ravel()]))


def _payload(message: Any) -> Any:
    """The JPEG or PNG file, known by its first bytes: drivers spell ``format`` in many ways."""
    data = message.data
    if "compresseddepth" in message.format.lower() and data[:4].tobytes() != _PNG:
        data = data[_DEPTH_HEADER.size :]
    if not data[:4].tobytes().startswith((_PNG, _JPEG)):
        raise InputError(
            f"The '{message.format}' image is neither JPEG nor PNG. Use the raw topic, "
            "or set the driver to one of those."
        )
    return data


def _quantisation(message: Any) -> tuple[float, float] | None:
    """compressedDepth holds float depths as 16-bit codes of their inverse."""
    name = message.format.lower()
    if not (name.startswith("32fc1") and "compresseddepth" in name):
        return None
    return _DEPTH_HEADER.unpack_from(message.data.tobytes()[:12])[1:]

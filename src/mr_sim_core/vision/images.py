"""The pixels of Image messages: reading them, and drawing on them in their own encoding."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError
from mr_sim_core.messages import Image

_NAMED = re.compile(r"(rgb|bgr|rgba|bgra|mono|bayer_(?:rggb|bggr|gbrg|grbg))(8|16)")
_PLAIN = re.compile(r"(8|16|32|64)([usf])c([1-4])")
_PLAIN_ORDERS = {1: "mono", 3: "bgr", 4: "bgra"}  # As OpenCV has them.
_PACKED = {"yuv422": "uyvy", "uyvy": "uyvy", "yuv422_yuy2": "yuyv", "yuyv": "yuyv"}
_LUMA = np.array([0.299, 0.587, 0.114])
# BT.601 in studio range, which is what cameras send and what OpenCV assumes.
_TO_YUV = (
    np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]) / 255
)


class Overlay(NamedTuple):
    """Colours for some pixels of an image."""

    pixels: NDArray[np.int32]  # (K,): y * width + x
    colours: NDArray[np.uint8]  # (K, 4): red, green, blue and opacity, which is multiplied in


class Layout(NamedTuple):
    order: str  # rgb, bgr, rgba, bgra, mono, yuyv, uyvy or bayer_*; empty if it holds no picture
    dtype: str
    channels: int


def layout_of(encoding: str) -> Layout | None:
    """How an encoding's pixels lie in memory, if that is known here."""
    name = encoding.strip().lower()
    if name in _PACKED:
        return Layout(_PACKED[name], "u1", 2)
    if named := _NAMED.fullmatch(name):
        channels = len(named[1]) if named[1][:3] in ("rgb", "bgr") else 1
        return Layout(named[1], f"u{int(named[2]) // 8}", channels)
    if (plain := _PLAIN.fullmatch(name)) and plain[1] + plain[2] != "8f":
        dtype, channels = f"{plain[2].replace('s', 'i')}{int(plain[1]) // 8}", int(plain[3])
        order = _PLAIN_ORDERS.get(channels, "") if dtype in ("u1", "u2") else ""
        return Layout(order, dtype, channels)
    return None


def holds_picture(encoding: str) -> bool:
    """Whether ``draw``, ``to_rgb`` and ``with_rgb`` take this encoding."""
    return (layout := layout_of(encoding)) is not None and bool(layout.order)


def pixels_of(image: Any) -> NDArray[Any]:
    """A (H, W, channels) view of an Image's data, which honours its step and byte order."""
    if (layout := layout_of(image.encoding)) is None:
        raise InputError(f"The image encoding '{image.encoding}' is unknown.")
    dtype = np.dtype((">" if image.is_bigendian else "<") + layout.dtype)
    pixel, size = dtype.itemsize * layout.channels, f"{image.width}x{image.height}"
    needed = image.step * (image.height - 1) + image.width * pixel
    if not image.width or not image.height:
        raise InputError(f"The image is empty: its size is {size}.")
    if image.step < image.width * pixel or len(image.data) < needed:
        raise InputError(
            f"A {size} {image.encoding} image does not fit its step of {image.step} "
            f"and its {len(image.data)} bytes."
        )
    if layout.order in _PACKED and image.width % 2:
        raise InputError(f"A {image.encoding} image must have an even width, not {image.width}.")
    shape, strides = (
        (image.height, image.width, layout.channels),
        (image.step, pixel, dtype.itemsize),
    )
    return np.ndarray(shape, dtype, np.ascontiguousarray(image.data), strides=strides)


def writable(image: Any) -> Any:
    """A copy of a message whose data may be changed."""
    return replace(image, data=np.array(image.data, np.uint8))


def draw(image: Any, overlay: Overlay) -> Any:
    """An Image with the overlay on it and every other byte as it was; itself, if that is empty."""
    layout = _picture_layout(image)
    pixels_of(image)
    if not len(overlay.pixels):
        return image
    if overlay.pixels.min() < 0 or overlay.pixels.max() >= image.width * image.height:
        raise ValueError("The overlay is for a larger image.")
    image = writable(image)
    if layout.dtype == "u1" and layout.order in ("rgb", "bgr", "rgba", "bgra", "mono"):
        from mr_sim_core.vision.blend import blend

        bgr = layout.order.startswith("bgr")
        blend(*overlay, image.width, image.step, layout.channels, bgr, image.data)
    elif layout.order in _PACKED:
        _draw_packed(pixels_of(image), layout.order, overlay)
    else:
        _draw_channels(pixels_of(image), layout.order, overlay)
    return image


def to_rgb(image: Any) -> NDArray[np.uint8]:
    """An Image as (H, W, 3) red, green and blue. It may be a view of the message's data."""
    order, pixels = _picture_layout(image).order, pixels_of(image)
    if pixels.itemsize == 2:
        pixels = (pixels >> 8).astype(np.uint8)
    if order == "rgb":
        return pixels
    import cv2

    if order.startswith("bayer"):  # OpenCV names a pattern by its second row and column.
        source = f"Bayer{order[:-3:-1].upper()}2RGB"
    else:
        source = {"mono": "GRAY2RGB", "yuyv": "YUV2RGB_YUY2", "uyvy": "YUV2RGB_UYVY"}.get(order, "")
    code = getattr(cv2, f"COLOR_{source or order.upper() + '2RGB'}")
    return np.asarray(cv2.cvtColor(np.ascontiguousarray(pixels), code), np.uint8)


def with_rgb(image: Any, rgb: NDArray[np.uint8], encoding: str | None = None) -> Any:
    """An Image like this one that shows (H, W, 3) ``rgb``, in its own encoding or another."""
    height, width, _ = rgb.shape
    image = replace(image, encoding=encoding or image.encoding, height=height, width=width)
    order, dtype, channels = _picture_layout(image)
    step = width * channels * int(dtype[1])
    image = replace(image, step=step, data=np.empty(step * height, np.uint8))
    pixels, gain = pixels_of(image), np.dtype(dtype).type(257 if dtype == "u2" else 1)
    if order in _PACKED:
        yuv, luma = rgb @ _TO_YUV.T.astype(np.float32), order.index("y")
        pixels[..., luma] = yuv[..., 0] + 16.5
        pixels[..., 1 - luma] = ((yuv[:, ::2, 1:] + yuv[:, 1::2, 1:]) / 2 + 128.5).reshape(
            height, -1
        )
    elif order == "mono":
        pixels[..., 0] = rgb @ (_LUMA * gain).astype(np.float32) + 0.5
    elif order.startswith("bayer"):
        for place, colour in enumerate(order[-4:]):
            cells = slice(place // 2, None, 2), slice(place % 2, None, 2)
            grey, wanted = (*cells, 0), (*cells, "rgb".index(colour))
            pixels[grey] = rgb[wanted] * gain
    else:
        for channel, colour in enumerate(order):
            pixels[..., channel] = (255 if colour == "a" else rgb[..., "rgb".index(colour)]) * gain
    return image


def _picture_layout(image: Any) -> Layout:
    layout = layout_of(image.encoding)
    if layout is None or not layout.order:
        raise InputError(
            f"The encoding '{image.encoding}' is not one of a picture. Use rgb, bgr, rgba, bgra, "
            "mono or bayer_* with 8 or 16 bits, yuyv or uyvy."
        )
    return layout


def _draw_channels(pixels: NDArray[Any], order: str, overlay: Overlay) -> None:
    y, x = np.divmod(overlay.pixels, pixels.shape[1])
    colours, top = overlay.colours / 255, np.iinfo(pixels.dtype).max
    if order == "mono":
        values = colours[:, :3] @ _LUMA[:, None]
    elif order.startswith("bayer"):
        pattern = np.array(["rgb".index(colour) for colour in order[-4:]])
        values = np.take_along_axis(colours, pattern[y % 2 * 2 + x % 2, None], axis=1)
    else:
        values = colours[:, ["rgba".index(colour) for colour in order]]
    pixels[y, x] = np.minimum(values * top + pixels[y, x] * (1 - colours[:, 3:]) + 0.5, top)


def _draw_packed(pixels: NDArray[Any], order: str, overlay: Overlay) -> None:
    """Two pixels share their U and V, and each has half a say in them."""
    width, luma, opacity = pixels.shape[1], order.index("y"), overlay.colours[:, 3] / 255
    yuv = overlay.colours[:, :3] @ _TO_YUV.T + opacity[:, None] * (16, 128, 128)
    y, x = np.divmod(overlay.pixels, width)
    pixels[y, x, luma] = np.clip(yuv[:, 0] + pixels[y, x, luma] * (1 - opacity) + 0.5, 0, 255)
    shares = np.bincount(overlay.pixels // 2, opacity) / 2
    pairs = np.flatnonzero(shares)
    y, x = np.divmod(2 * pairs, width)
    for side in (0, 1):
        added = np.bincount(overlay.pixels // 2, yuv[:, 1 + side])[pairs] / 2
        kept = pixels[y, x + side, 1 - luma] * (1 - shares[pairs])
        pixels[y, x + side, 1 - luma] = np.clip(added + kept + 0.5, 0, 255)


def image_of(header: Any, pixels: NDArray[Any], encoding: str) -> Any:
    """An Image that holds (H, W) or (H, W, channels) pixels."""
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    return Image(header, len(pixels), pixels.shape[1], encoding, 0, rows.shape[1], rows.ravel())

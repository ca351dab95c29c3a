"""The kernel that lays an overlay over 8-bit pixels, in place."""

import numpy as np

from mr_sim_core.kernels import BOOL, INT, inlined, kernel, reads, writes
from mr_sim_core.rays.vectors import Array


@kernel(reads("i4"), reads("u1", 2), INT, INT, INT, BOOL, writes("u1"))
def blend(
    pixels: Array, colours: Array, width: int, step: int, channels: int, bgr: bool, data: Array
) -> None:
    """Lays colours over 8-bit rows that are ``step`` bytes apart, of 1, 3 or 4 channels."""
    padding = step - width * channels
    for k in range(np.uint64(len(pixels))):
        at = pixels[k] * channels + (pixels[k] // width * padding if padding else 0)
        red, green, blue, clear = colours[k, 0], colours[k, 1], colours[k, 2], 255 - colours[k, 3]
        first, third = (blue, red) if bgr else (red, blue)
        if channels == 1:
            first = (77 * red + 150 * green + 29 * blue + 128) >> 8
        _lay(data, at, first, clear)
        if channels > 1:
            _lay(data, at + 1, green, clear)
            _lay(data, at + 2, third, clear)
        if channels > 3:
            _lay(data, at + 3, 255 - clear, clear)


@inlined
def _lay(data: Array, at: int, value: int, clear: int) -> None:
    i = np.uint64(at)
    under = np.int64(data[i]) * np.int64(clear) * 257 + 32896 >> 16 if clear else 0
    data[i] = min(np.int64(value) + under, 255)

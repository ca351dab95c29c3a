"""Depth images, which hold z: millimetres in 16 bits, or metres as floats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError
from mr_sim_core.vision.images import pixels_of, writable

_PER_METRE = {"16uc1": 1000, "mono16": 1000, "32fc1": 1, "64fc1": 1}
_TOO_CLOSE = 1e-6


def metres_of(image: Any) -> NDArray[np.float32]:
    """(H, W) metres, with 0 or NaN for unknown. What is too close to measure hides everything."""
    if (per_metre := _PER_METRE.get(image.encoding.lower())) is None:
        raise InputError(f"A depth image is 16UC1, mono16, 32FC1 or 64FC1, not '{image.encoding}'.")
    metres = np.divide(pixels_of(image)[..., 0], np.float32(per_metre), dtype=np.float32)
    if per_metre == 1:
        metres[metres == -np.inf] = _TOO_CLOSE
    return metres


def with_depths(image: Any, pixels: NDArray[np.int32], metres: NDArray[np.float64]) -> Any:
    """A copy with new depths at y * width + x. They saturate. -inf is too close, NaN unknown."""
    image, per_metre = writable(image), _PER_METRE[image.encoding.lower()]
    if per_metre > 1:
        metres = np.where(metres > -np.inf, np.clip(np.rint(metres * per_metre), 1, 65535), 0)
    pixels_of(image)[..., 0][np.divmod(pixels, image.width)] = metres
    return image

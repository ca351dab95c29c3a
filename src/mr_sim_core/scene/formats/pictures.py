"""Reads the pictures that maps and height maps are kept in."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.scene import sources

MOST_PIXELS = 100_000_000


def read_grey(file: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Each pixel's level from 0 to 1, bottom row first, and which are opaque, if any are not.

    A colour's level is the mean of its channels. Pictures of floats keep their values.
    """
    from PIL import Image

    sources.current().files.add(file)
    try:
        with _quietly(), Image.open(file) as image:
            if image.width * image.height > MOST_PIXELS:
                size = f"{image.width} x {image.height}"
                raise InputError(f"{file}: {size} pixels pass the limit of {MOST_PIXELS:,}.")
            if image.mode == "F" or image.mode.startswith("I"):
                return np.asarray(image, np.float32)[::-1] / (
                    1 if image.mode == "F" else 65535
                ), None
            if image.mode in ("1", "L") and "transparency" not in image.info:
                return np.asarray(image.convert("L"), np.float32)[::-1] / 255, None
            pixels = np.asarray(image.convert("RGBA"))[::-1]
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{file}: the picture cannot be read: {error}.") from None
    return pixels[..., :3].mean(axis=2, dtype=np.float32) / 255, pixels[..., 3] == 255


@contextmanager
def _quietly() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield

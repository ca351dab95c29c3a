"""What all behaviours that handle images share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from mr_sim_core.api import Failed, InputError
from mr_sim_core.api.messages import CompressedImage, Image

IMAGES = Image, CompressedImage


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Makes a message that cannot be read a failed pre-condition."""
    try:
        yield
    except InputError as error:
        raise Failed(f"the {what} cannot be used", str(error)) from None


def info_beside(image: str) -> str:
    """The topic on which image_transport expects an image's CameraInfo."""
    base = re.sub(r"/(compressed|compressedDepth)$", "", image)
    return base[: base.rfind("/") + 1] + "camera_info"

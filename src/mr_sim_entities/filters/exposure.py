"""``exposure``: more or less light."""

import numpy as np
from pydantic import Field

from mr_sim_entities.filters.image_filter import Filter, FilterParameters, Rgb


class Exposure(Filter):
    """Changes an image's exposure, in linear light. Highlights clip."""

    class Params(FilterParameters):
        stops: float = Field(ge=-20, le=20, description="Each stop doubles the light.")
        gamma: float = Field(2.2, ge=0.1, le=10, description="Of the image; 1 if it is linear.")

    params: Params

    def apply(self, rgb: Rgb) -> Rgb:
        import cv2

        gain = 2 ** (self.params.stops / self.params.gamma)
        return np.asarray(
            cv2.LUT(rgb, np.rint(np.arange(256) * gain).clip(0, 255).astype(np.uint8))
        )

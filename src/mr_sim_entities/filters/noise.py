"""``noise``: a sensor's grain."""

import numpy as np
from pydantic import Field

from mr_sim_entities.filters.image_filter import Filter, FilterParameters, Rgb


class Noise(Filter):
    """Adds Gaussian noise to each channel of each pixel of an image."""

    class Params(FilterParameters):
        sigma: float = Field(
            0.02, ge=0, le=1, description="Its standard deviation, as a share of full brightness."
        )

    params: Params

    def apply(self, rgb: Rgb) -> Rgb:
        noisy = self.rng.standard_normal(rgb.shape, np.float32)
        noisy *= 255 * self.params.sigma
        noisy += rgb
        return np.rint(noisy.clip(0, 255, out=noisy), out=noisy).astype(np.uint8)

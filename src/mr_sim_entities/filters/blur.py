"""``blur``: a lens that is out of focus."""

import numpy as np
from pydantic import Field

from mr_sim_entities.filters.image_filter import Filter, FilterParameters, Rgb


class Blur(Filter):
    """Blurs an image with a Gaussian."""

    class Params(FilterParameters):
        sigma: float = Field(1.0, gt=0, le=100, description="Its standard deviation, in pixels.")

    params: Params

    def apply(self, rgb: Rgb) -> Rgb:
        import cv2

        return np.asarray(cv2.GaussianBlur(rgb, (0, 0), self.params.sigma))

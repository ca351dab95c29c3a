"""The picture of a textured plane, and the search for it in a camera's picture."""

import math
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import InputError
from mr_sim_core.api.images import MOST_PIXELS
from mr_sim_entities.trackers.registration.pnp import Floats

Grey = NDArray[np.uint8]

_LONGEST = 1600  # pixels: a larger picture is shrunk
_SEARCHED = 800  # pixels along the longer side, for features
_FEATURES, _FEWEST_FEATURES = 1500, 40
_SLANT = 2.5  # SIFT copes with less than this foreshortening, so such views are added
_RATIO = 0.8  # of the distances to the best match and to the next


class Reference:
    """Points on the plane are in widths of the picture, from its centre: x right and y up."""

    def __init__(self, grey: Grey) -> None:
        self.aspect = grey.shape[0] / grey.shape[1]
        self.levels = [shrunk(grey, _LONGEST)]
        while min(self.levels[-1].shape) > 32:
            self.levels.append(shrunk(self.levels[-1], round(max(self.levels[-1].shape) / 1.5)))
        small = shrunk(grey, _SEARCHED)
        self._views = [self._view(small, 0, 1)]
        if (count := len(self._views[0][0])) < _FEWEST_FEATURES:
            raise InputError(
                f"the picture has too little texture to track: {count} features, where "
                f"{_FEWEST_FEATURES} are needed"
            )
        self._views += [self._view(small, degrees, _SLANT) for degrees in (90, 0, 45, 135)]

    def to_pixels(self, picture: Grey) -> Floats:
        """The homography from the plane to a copy of the picture of any size."""
        height, width = picture.shape
        down = -height / self.aspect
        return np.array([[width, 0, (width - 1) / 2], [0, down, (height - 1) / 2], [0, 0, 1]])

    def matches(self, grey: Grey) -> Iterator[tuple[Floats, Floats]]:
        """Points of the plane and pixels that look like them: square on, then at each slant."""
        pixels, looks = _features(grey)
        for points, known in self._views:
            if min(len(pixels), len(points)) < 2:
                continue
            likeness, rows = looks @ known.T, np.arange(len(looks))
            best = likeness.argmax(axis=1)
            nearest = 1 - likeness[rows, best]  # Half the squared distance of unit vectors.
            likeness[rows, best] = 0
            good = np.flatnonzero(nearest < _RATIO**2 * (1 - likeness.max(axis=1)))
            chosen, first = np.unique(best[good], return_index=True)
            yield points[chosen], pixels[good[first]]

    def _view(self, grey: Grey, degrees: float, slant: float) -> tuple[Floats, Any]:
        """The features of the picture, when it is foreshortened along one direction."""
        c, s = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        turn = np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]])
        outline = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * grey.shape[::-1] @ turn[:2, :2].T
        turn[:2, 2] = -outline.min(axis=0)
        width, height = np.ptp(outline, axis=0).round().astype(int).tolist()
        turned = cv2.warpAffine(grey, turn[:2], (width, height))
        narrow = max(round(width / slant), 1)
        view = cv2.resize(turned, (narrow, height), interpolation=cv2.INTER_AREA)
        pixels, looks = _features(np.asarray(view, np.uint8))
        pixels[:, 0] = (pixels[:, 0] + 0.5) * width / narrow - 0.5
        back = np.linalg.inv(turn @ self.to_pixels(grey))
        return pixels @ back[:2, :2].T + back[:2, 2], looks


def load_reference(file: Path) -> Reference:
    """Cached while the file is unchanged."""
    return _load(file, file.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _load(file: Path, _changed: int) -> Reference:
    from PIL import Image, ImageOps

    try:
        with Image.open(file) as image:
            if image.width * image.height > MOST_PIXELS:
                raise InputError(f"{file} has more pixels than the limit of {MOST_PIXELS:,}")
            upright = ImageOps.exif_transpose(image) or image
            deep = upright.mode.startswith("I")
            grey = np.asarray(upright) >> 8 if deep else np.asarray(upright.convert("L"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{file} cannot be read as a picture: {error}") from None
    return Reference(grey.astype(np.uint8))


def shrunk(grey: Grey, longest: int) -> Grey:
    """The picture, with no side longer than so many pixels."""
    if (scale := longest / max(grey.shape)) >= 1:
        return grey
    size = [max(round(side * scale), 1) for side in grey.shape[::-1]]
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)


def _features(grey: Grey) -> tuple[Floats, Any]:
    """Pixels, and what they look like as unit vectors (RootSIFT)."""
    sift = cv2.SIFT_create(_FEATURES, contrastThreshold=0.02)  # type: ignore[attr-defined]
    points, looks = sift.detectAndCompute(grey, None)
    if looks is not None:
        looks = np.sqrt(looks / np.maximum(looks.sum(axis=1, keepdims=True), 1))
    return np.array([point.pt for point in points], np.float64).reshape(-1, 2), looks

"""Follows a textured plane from picture to picture, and finds it again when it is lost.

Each picture is compared with the reference itself, drawn as the camera last saw it. No error
builds up, and the lens's distortion is in both.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Pose
from mr_sim_core.api.images import Lens
from mr_sim_entities.trackers.registration.pnp import Fit, Floats, facing, guesses, solve
from mr_sim_entities.trackers.registration.reference import Grey, Reference, shrunk

_WORKING = 800  # pixels along the longer side: larger pictures are shrunk
_PATCH = 15  # pixels across the neighbourhood that a point is known by
_MOST_POINTS, _FEWEST_POINTS, _FEWEST_MATCHES = 150, 20, 8
_LIKENESS = 0.7  # the least correlation of a patch with the reference
_TRACKED, _MATCHED = 1.0, 4.0  # pixels by which a point may miss the homography
_SETTLED = 15.0  # pixels: after a larger move, the comparison is made again


class Sighting(NamedTuple):
    homography: Floats  # from (x, y, 1) on the plane, to a direction in the lens's frame
    points: Floats  # (N, 2) on the plane, in the reference's units
    rays: Floats  # (N, 3) unit directions in which they were seen

    def fit(self, lens: Lens, width: float, last: Pose | None = None) -> Fit | None:
        """The plane's pose in the lens's frame, given the picture's width in metres."""
        flat = self.points * width
        points = np.c_[flat, np.zeros(len(flat))]
        return solve(lens, points, lens.project(self.rays), guesses(flat, self.rays), last)


class PlaneFinder:
    """Looks for one reference in one picture."""

    def __init__(self, reference: Reference, grey: Grey, lens: Lens) -> None:
        self._reference, self._grey = reference, shrunk(grey, _WORKING)
        self._lens, self._rays = _working_lens(lens, self._grey.shape)
        self._detail = _detail(self._grey)

    def search(self) -> Sighting | None:
        """Finds the plane anywhere in the picture."""
        for points, pixels in self._reference.matches(self._grey):
            rough = self._consensus(points, pixels, _MATCHED, _FEWEST_MATCHES)
            if rough and (found := self.follow(rough.homography)):
                return found
        return None

    def follow(self, homography: Floats) -> Sighting | None:
        """Finds the plane near where a homography puts it."""
        for _ in range(3):
            points, expected, pixels = self._compare(homography)
            found = self._consensus(points, pixels, _TRACKED, _FEWEST_POINTS)
            if found is None or np.median(np.linalg.norm(pixels - expected, axis=1)) < _SETTLED:
                break
            homography = found.homography
        return found

    def _compare(self, homography: Floats) -> tuple[Floats, NDArray[Any], NDArray[Any]]:
        """Points of the plane, the pixels that the homography gives them, and their true pixels."""
        drawn, inside = self._draw(homography)
        half = drawn[::2, ::2].copy()
        mask = cv2.erode(inside[::2, ::2].copy(), np.ones((_PATCH // 2, _PATCH // 2), np.uint8))
        spacing = max(math.sqrt(np.count_nonzero(mask) / _MOST_POINTS) / 2, 2)
        corners = cv2.goodFeaturesToTrack(half, _MOST_POINTS, 0.02, spacing, mask=mask)
        if corners is None:
            return np.empty((0, 2)), np.empty((0, 2)), np.empty((0, 2))
        expected = np.asarray(2 * corners.reshape(-1, 2), np.float32)
        flow: Any = cv2.calcOpticalFlowPyrLK
        pixels = flow(drawn, self._detail, expected, None, winSize=(_PATCH, _PATCH), maxLevel=3)[0]
        # Optical flow gives an answer even where there is nothing to see.
        alike = (_patches(drawn, expected) * _patches(self._detail, pixels)).sum(axis=1) > _LIKENESS
        points = self._lens.unproject(expected[alike]) @ np.linalg.inv(homography).T
        return points[:, :2] / points[:, 2:], expected[alike], pixels[alike]

    def _draw(self, homography: Floats) -> tuple[Grey, Grey]:
        """The reference's detail as the camera would see it, and a mask of where it is."""
        level = self._level(homography)
        to_level = self._reference.to_pixels(level) @ np.linalg.inv(homography)
        x, y, w = np.einsum("ij,jyx->iyx", to_level.astype(np.float32), self._rays)
        w = np.maximum(w, np.float32(1e-9))
        (height, width), x, y = level.shape, x / w, y / w
        inside = (w > 1e-9) & (x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)
        drawn = cv2.remap(level, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.where(inside, _detail(drawn), np.uint8(128)), inside.view(np.uint8)

    def _level(self, homography: Floats) -> Grey:
        """The copy of the reference whose pixels are about as large as the camera's."""
        levels, lens = self._reference.levels, self._lens
        points = self._rays[:, 4::8, 4::8].reshape(3, -1).T @ np.linalg.inv(homography).T
        on = (np.abs(points[:, :2]) < points[:, 2:] * (0.5, self._reference.aspect / 2)).all(axis=1)
        if not on.any():
            return levels[-1]
        # A unit of the plane's area fills a solid angle of det(H) / distance³.
        area = abs(np.linalg.det(homography)) * np.median(points[on, 2]) ** 3
        across = math.sqrt(area * lens.fx * lens.fy)
        return min(levels, key=lambda level: abs(math.log(level.shape[1] / across)))

    def _consensus(
        self, points: Floats, pixels: Floats, within: float, fewest: int
    ) -> Sighting | None:
        """The homography that most of the pairs agree on, if a plane's front could give it."""
        if len(points) < fewest:
            return None
        rays = self._lens.unproject(pixels)
        turn, image, seen = facing(rays)
        if len(image) < fewest:
            return None
        points, rays = points[seen], rays[seen]
        # OpenCV stops refining at an absolute error, so it is given pixels.
        found, agree = cv2.findHomography(
            points, image * self._lens.fx, cv2.RANSAC, within, None, 500
        )
        if found is None or agree.sum() < fewest:
            return None
        points, rays = points[agree.ravel() > 0], rays[agree.ravel() > 0]
        homography = turn.T @ np.diag([1, 1, self._lens.fx]) @ found
        homography /= rays[0] @ homography @ (*points[0], 1)
        return Sighting(homography, points, rays) if np.linalg.det(homography) < -1e-9 else None


@lru_cache(maxsize=4)
def _working_lens(lens: Lens, shape: tuple[int, ...]) -> tuple[Lens, NDArray[np.float32]]:
    """The lens at another size, and its (3, H, W) rays, which are zero where it has none."""
    lens = lens.resized(shape[1], shape[0])
    return lens, np.nan_to_num(lens.rays()).astype(np.float32)


def _detail(grey: Any) -> Grey:
    """A picture without its local brightness and contrast, which change with the light."""
    smooth, mean = cv2.GaussianBlur(grey, (3, 3), 0), cv2.blur(grey, (31, 31))
    contrast = np.minimum(cv2.blur(cv2.absdiff(smooth, mean), (31, 31)), 250) + 2
    detail = cv2.divide(smooth.astype(np.int16) - mean, contrast.astype(np.int16), scale=40)
    return np.clip(detail + 128, 0, 255).astype(np.uint8)


def _patches(grey: Grey, pixels: NDArray[np.float32]) -> NDArray[np.float32]:
    """The neighbourhood of each pixel, as a row with zero mean and unit length."""
    down, right = np.indices((_PATCH, _PATCH), np.float32).reshape(2, 1, -1) - _PATCH // 2
    rows = cv2.remap(grey, pixels[:, :1] + right, pixels[:, 1:] + down, cv2.INTER_LINEAR)
    centred = rows - rows.mean(axis=1, keepdims=True, dtype=np.float32)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6)

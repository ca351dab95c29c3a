"""Finds ArUco and AprilTag markers in a picture, alike on every OpenCV from 4.6 on."""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import InputError
from mr_sim_core.api.images import Lens
from mr_sim_entities.trackers.registration.pnp import Floats

# Tag 0 of each family as AprilTag prints it, row by row. Most OpenCVs have them upside down.
_UPRIGHT = {"16h5": 0x231B, "25h9": 0x155CBF1, "36h10": 0x1CA92A687, "36h11": 0xD5D628584}
# Of a perimeter. By default, OpenCV takes the outline of a one-cell margin for the marker's own.
_APART = 0.03
_ALONG = np.linspace(0.15, 0.85, 16)[:, None]
_ACROSS = np.linspace(-1, 1, 17)


class Family:
    """A dictionary of markers, named as in OpenCV without ``DICT_``."""

    def __init__(self, name: str) -> None:
        aruco: Any = getattr(cv2, "aruco", None)
        codes = {key.lower(): getattr(aruco, key) for key in dir(aruco) if key.startswith("DICT_")}
        if f"dict_{name}" not in codes:
            raise InputError(
                f"OpenCV {cv2.__version__} lacks the marker dictionary '{name}'. Install a later "
                "one or, before 4.7, one with the contrib modules"
            )
        dictionary = aruco.getPredefinedDictionary(codes[f"dict_{name}"])
        self.count, self._cells = len(dictionary.bytesList), dictionary.markerSize + 2
        self._detect: Callable[[Any], Any]
        if hasattr(aruco, "ArucoDetector"):
            settings = aruco.DetectorParameters()
            settings.minMarkerDistanceRate = _APART
            self._detect = aruco.ArucoDetector(dictionary, settings).detectMarkers
            first = aruco.generateImageMarker(dictionary, 0, self._cells)
        else:
            settings = aruco.DetectorParameters_create()
            settings.minMarkerDistanceRate = _APART
            self._detect = lambda grey: aruco.detectMarkers(grey, dictionary, parameters=settings)
            first = aruco.drawMarker(dictionary, 0, self._cells)
        backwards = "".join("01"[bool(bit)] for bit in first[1:-1, 1:-1].ravel()[::-1])
        self._roll = 2 if _UPRIGHT.get(name.removeprefix("apriltag_")) == int(backwards, 2) else 0

    def find(self, grey: NDArray[np.uint8], lens: Lens, ids: Collection[int]) -> dict[int, Floats]:
        """The (4, 2) corners of the markers with these ids, clockwise from the top left.

        An id that shows twice is left out, since either could be the one that is meant.
        """
        outlines, found, _ = self._detect(grey)
        by_id = defaultdict(list)
        for i, outline in enumerate(outlines):
            by_id[int(found.ravel()[i])].append(outline.reshape(4, 2))
        numbers = [number for number in by_id if number in ids and _coincide(by_id[number])]
        if not numbers:
            return {}
        corners = np.array([by_id[number][0] for number in numbers], np.float64)
        corners = np.roll(corners, self._roll, axis=1)
        for _ in range(2):
            corners = _sharpened(grey, lens, corners, self._cells)
        seen = np.flatnonzero(np.isfinite(lens.unproject(corners)).all(axis=(1, 2)))
        return {numbers[i]: corners[i] for i in seen}


@cache
def family(name: str) -> Family:
    return Family(name)


def _coincide(outlines: list[Floats]) -> bool:
    """Whether they are all of one print, which OpenCV may find at more than one threshold."""
    return bool(np.ptp(outlines, axis=0).max() < np.ptp(outlines[0], axis=0).min() / 4)


def _sharpened(grey: NDArray[np.uint8], lens: Lens, corners: Floats, cells: int) -> Floats:
    """(M, 4, 2) corners, moved to where the edges meet. An edge is a plane through the lens.

    Whole edges are less noisy than their corners, and blur does not pull them inwards.
    """
    rays = lens.unproject(corners)[:, :, None]
    on_edges = lens.project(rays * (1 - _ALONG) + np.roll(rays, -1, axis=1) * _ALONG)
    sides = np.roll(corners, -1, axis=1) - corners
    outwards = sides[..., ::-1] * (1, -1) / np.linalg.norm(sides, axis=2, keepdims=True)
    depth = ((corners - np.roll(corners, 1, axis=1)) * outwards).sum(axis=2, keepdims=True)
    reach = (outwards * np.clip(0.6 * np.abs(depth) / cells, 1.5, 6))[:, :, None]
    probes = on_edges[..., None, :] + reach[..., None, :] * _ACROSS[:, None]
    rise = np.maximum(np.diff(_sample(grey, np.nan_to_num(probes))), 0) ** 2
    weight = rise.sum(axis=3, keepdims=True) + 1e-9
    offset = (rise @ (_ACROSS[1:] + _ACROSS[:-1]) / 2)[..., None] / weight
    edges = np.nan_to_num(lens.unproject(on_edges + reach * offset)) * np.sqrt(weight)
    planes = np.linalg.svd(edges, full_matrices=False)[2][:, :, 2]
    meets = np.cross(np.roll(planes, 1, axis=1), planes)
    sharp = lens.project(meets * np.sign((meets * rays[:, :, 0]).sum(axis=2, keepdims=True)))
    near = (np.linalg.norm(sharp - corners, axis=2) < 8).all(axis=1)
    return np.where(near[:, None, None], sharp, corners)


def _sample(grey: NDArray[np.uint8], pixels: Floats) -> Floats:
    """Bilinear brightness. OpenCV's would round the positions, or the values."""
    pixels = np.clip(pixels, 0, np.array(grey.shape[::-1]) - 1.001)
    (x, y), (right, down) = np.moveaxis(pixels.astype(int), -1, 0), np.moveaxis(pixels % 1, -1, 0)
    upper = grey[y, x] * (1 - right) + grey[y, x + 1] * right
    lower = grey[y + 1, x] * (1 - right) + grey[y + 1, x + 1] * right
    return upper * (1 - down) + lower * down

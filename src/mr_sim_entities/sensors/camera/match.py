"""Gives an insert the character of the pictures that it goes into."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Floats
from mr_sim_core.api.images import Overlay
from mr_sim_core.api.kernels import INT, Array, kernel, reads, writes

from . import character

_USUAL_WHITE = 150.0  # that of a well-exposed picture, in which an insert keeps its own brightness
_MOST_TINT = 1.6  # times a channel's gain may differ from the mean
_GREY = 0.5  # levels of chroma below which a picture has no colour
_WIDEST = 6.0  # pixels of deviation, the most blur that is given
_NOISE = 256  # pixels across the square of noise that grain is cut from
_MEMORY = 0.5  # seconds after which the last picture says nothing of this one
_NEWS = {"levels": 0.7, "grain": 0.3, "blur": 0.6}  # the weight of the newest picture


class PictureMatch:
    """What it has learnt is plain data in ``state``, so it outlasts edits and snapshots."""

    def __init__(self, state: dict[str, Any], rng: np.random.Generator) -> None:
        self._known, self._rng = state.setdefault("match", {}), rng

    @staticmethod
    def load() -> None:
        _develop.load()
        _noise(0)

    def learn(self, picture: character.Picture, stamp: int) -> None:
        known, tiles = self._known, character.tiles_of(picture)
        fresh = abs(stamp - known.get("stamp", 0)) < _MEMORY * 1e9
        found: dict[str, Floats | None] = {"levels": character.levels(picture)}
        turn = known["turn"] = known.get("turn", 0) + 1  # In a stream, the slow two take turns.
        if len(tiles) and not (fresh and turn % 3):
            found["grain"] = character.grain(tiles)
        if len(tiles) and not (fresh and turn % 3 == 0):
            found["blur"] = character.blur(tiles if not fresh else _half(tiles, turn))
        for name, new in found.items():
            if new is not None:
                old = np.array(known.get(name, new)) if fresh else new
                known[name] = (old + (new - old) * _NEWS[name]).tolist()
        known["stamp"] = stamp

    def apply(self, overlay: Overlay, width: int, height: int) -> Overlay:
        """In the camera's order: the lens blurs, the sensor exposes, and its noise comes last."""
        import cv2

        if not len(overlay.pixels):
            return overlay
        taps = _blurring(*self._known.get("blur", (0, 0, 0)))
        (rows, columns), reach = np.divmod(overlay.pixels, width), len(taps) // 2
        top, left = max(int(rows.min()) - reach, 0), max(int(columns.min()) - reach, 0)
        bottom, right = min(rows.max() + reach + 1, height), min(columns.max() + reach + 1, width)
        layer = np.zeros((bottom - top, right - left), np.uint32)
        layer[rows - top, columns - left] = overlay.colours.view(np.uint32)[:, 0]
        bytes_ = layer.view(np.uint8).reshape(*layer.shape, 4)
        for start, end in _runs(np.bincount(columns - left, minlength=right - left) > 0, reach):
            strip = bytes_[:, start:end]
            strip[:] = cv2.filter2D(strip, -1, taps, borderType=cv2.BORDER_REPLICATE)
        *covariance, spread = self._known.get("grain", [0.0] * 10)
        variances, axes = np.linalg.eigh(np.reshape(covariance, (3, 3)))
        response = np.c_[self._exposing(), axes * np.sqrt(np.maximum(variances, 0))]
        shift = self._rng.integers(_NOISE, size=2).tolist()
        count = int(np.count_nonzero(layer))
        pixels, colours = np.empty(count, np.int32), np.empty((count, 4), np.uint8)
        noise = _noise(round(spread * 20))
        count = _develop(
            bytes_, top * width + left, width, response, noise, *shift, pixels, colours
        )
        return Overlay(pixels[:count], colours[:count])

    def _exposing(self) -> Floats:
        """The matrix that takes a drawn colour, and then 1, to the picture's levels."""
        *white, darkest, chroma = self._known["levels"]
        mean = max(float(np.mean(white)), 1e-6)
        gains = np.clip(np.divide(white, mean), 1 / _MOST_TINT, _MOST_TINT) * mean / _USUAL_WHITE
        mixing = np.tile((0.299, 0.587, 0.114), (3, 1)) if chroma < _GREY else np.eye(3)
        black = min(darkest, mean / 5)
        return np.c_[mixing * (gains * (1 - black / mean))[:, None], gains / gains.mean() * black]


def _half(tiles: character.Picture, turn: int) -> character.Picture:
    side = tiles.shape[1]
    return tiles.reshape(-1, side, side, 3)[turn % 2 * (len(tiles) > side) :: 2].reshape(
        -1, side, 3
    )


def _blurring(along_x: float, along_y: float, both: float) -> NDArray[np.float32]:
    """The taps of a Gaussian with this covariance. Each is its mean over a pixel."""
    variances, axes = np.linalg.eigh([[along_x, both], [both, along_y]])
    variances = np.clip(variances - 1 / 12, 0.01, _WIDEST**2)
    reach = int(np.ceil(2.2 * np.sqrt(variances.max())))
    line = (np.arange((2 * reach + 1) * 3) - 3 * reach - 1) / 3
    offsets = np.stack(np.meshgrid(line, line), axis=-1) @ axes
    fine = np.exp(-0.5 * (offsets**2 / variances).sum(axis=-1))
    taps = fine.reshape(2 * reach + 1, 3, -1, 3).sum(axis=(1, 3))
    return (taps / taps.sum()).astype(np.float32)


def _runs(used: NDArray[np.bool_], reach: int) -> list[list[int]]:
    """The starts and ends of the runs of columns within reach of one that is used."""
    near = np.convolve(used, np.ones(2 * reach + 1))[reach : reach + len(used)] > 0
    return np.flatnonzero(np.diff(near, prepend=False, append=False)).reshape(-1, 2).tolist()


@cache
def _noise(twentieths: int) -> NDArray[np.float32]:
    """Unit noise that repeats, of which each pixel passes so much to its neighbours."""
    noise, spread = np.random.default_rng(0).normal(size=(_NOISE, _NOISE, 3)), twentieths / 20
    for axis in (0, 1):
        noise = noise + spread * (np.roll(noise, 1, axis) + np.roll(noise, -1, axis))
    return (noise / noise.std()).astype(np.float32)


@kernel(
    *(reads("u1", 3), INT, INT, reads("f8", 2), reads("f4", 3), INT, INT),
    *(writes("i4"), writes("u1", 2)),
)
def _develop(
    layer: Array,
    first: int,
    width: int,
    response: Array,
    noise: Array,
    down: int,
    across: int,
    pixels: Array,
    colours: Array,
) -> int:
    """Lists a layer's pixels that are not clear, exposed and with grain, and counts them."""
    count = 0
    for y in range(layer.shape[0]):
        for x in range(layer.shape[1]):
            opacity = np.int64(layer[y, x, 3])
            if not opacity:
                continue
            share, row, column = opacity / 255, (y + down) % _NOISE, (x + across) % _NOISE
            for k in range(3):
                value = response[k, 3] * share
                for j in range(3):
                    value += response[k, j] * layer[y, x, j]
                    value += response[k, 4 + j] * noise[row, column, j] * share
                colours[count, k] = min(max(value + 0.5, 0.0), opacity)
            pixels[count], colours[count, 3] = first + y * width + x, opacity
            count += 1
    return count

"""Measures what a camera does to a picture: its exposure, colour, blur and grain.

Levels are in 255ths. Blur and grain are measured on a fixed number of tiles, whatever the size.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Floats

Picture = NDArray[np.uint8]

_TILE, _MOST_TILES = 32, 150
_BLOCK = 8  # pixels across a patch that may be flat
_REACH = 7  # pixels from an edge's middle to the side of its patch
_MOST_EDGES, _WEAKEST_EDGE = 500, 100  # the latter as Sobel's operator gives it, 4 for each level
_SCALES = 1.0, 2.0  # pixels of the two Gaussians that an edge's slope is taken through
_PIXEL = 1 / 12  # the variance that a sharp edge gets from the pixels' own width
_SPREADS = np.linspace(0, 0.45, 10)  # how much of its grain a pixel may pass to each neighbour


def levels(picture: Picture) -> Floats:
    """For each channel the level that stands for white, then the darkest level and the chroma.

    White is a mean that favours bright pixels, which take the light's colour more than others do.
    """
    step = max(round((picture.shape[0] * picture.shape[1] / 5000) ** 0.5), 1)
    sample = picture[step // 2 :: step, step // 2 :: step].reshape(-1, 3).T.astype(np.float32, "C")
    white = np.square(np.square(sample)).mean(axis=1) ** 0.25
    darkest = np.partition(sample.mean(axis=0), sample.shape[1] // 200)[sample.shape[1] // 200]
    return np.array([*white, darkest, np.ptp(sample, axis=0).mean()], float)


def tiles_of(picture: Picture) -> Picture:
    """Evenly spread tiles, one below the other. It is empty if the picture is smaller than one."""
    down, across = picture.shape[0] // _TILE, picture.shape[1] // _TILE
    count = min(down * across, _MOST_TILES)
    rows, columns = np.divmod(np.arange(count) * (down * across) // max(count, 1), max(across, 1))
    columns = (columns + rows) % max(across, 1)
    grid = picture[: down * _TILE, : across * _TILE].reshape(down, _TILE, across, _TILE, 3)
    return grid[rows, :, columns].reshape(-1, _TILE, 3)


def grain(tiles: Picture) -> Floats | None:
    """The covariance of the channels' noise, flat, and then how much a pixel shares of it.

    It is what a second difference along both axes leaves in the flattest patches. They are chosen
    by their coarse structure, as a choice by that difference would favour a lack of noise.
    """
    side = _TILE // _BLOCK
    blocks = tiles.reshape(-1, _BLOCK, side, _BLOCK, 3).transpose(0, 2, 1, 3, 4)
    blocks = blocks.reshape(-1, _BLOCK * _BLOCK, 3)
    coarse = blocks[..., 1].astype(np.float32) @ _pooling()
    mean, structure = coarse.mean(axis=1), coarse.var(axis=1)
    usable = np.flatnonzero((mean > 12) & (mean < 243))
    if not len(usable):
        return None
    flat = blocks[usable[np.argsort(structure[usable])[: len(usable) // 5 + 1]]]
    flat = np.ascontiguousarray(flat.transpose(2, 0, 1), np.float32)
    fine, wide = ((flat @ _differences(lag)).reshape(3, -1) for lag in (1, 2))
    fine_gains, wide_gains = _gains()
    ratio = np.square(wide).mean() / max(np.square(fine).mean(), 1e-9)
    spread = float(np.interp(ratio, wide_gains / fine_gains, _SPREADS))
    covariance = wide @ wide.T / wide.shape[1] / np.interp(spread, _SPREADS, wide_gains)
    return np.append(covariance.ravel(), spread)


def blur(tiles: Picture) -> Floats | None:
    """The variances along x and y of the blur, in pixels squared, and their covariance.

    A step edge's slope falls less from one scale to the next the more blurred it is. The sharpest
    edges of each direction show the camera's blur that way, which motion makes longer than wide.
    """
    import cv2

    grey = cv2.cvtColor(tiles, cv2.COLOR_RGB2GRAY)
    dx, dy = cv2.spatialGradient(grey)
    edges = cv2.Canny(dx, dy, _WEAKEST_EDGE / 2, _WEAKEST_EDGE / 2, L2gradient=True)
    inner = slice(_REACH, _TILE - _REACH)
    tile, y, x = np.nonzero(edges.reshape(-1, _TILE, _TILE)[:, inner, inner])
    some = slice(None, None, len(tile) // _MOST_EDGES + 1)
    size = 2 * _REACH + 1
    windows = np.lib.stride_tricks.sliding_window_view(grey, (size, size))
    patches = windows[tile[some] * _TILE + y[some], x[some]].reshape(-1, size * size)
    near_x, near_y, far_x, far_y = (patches.astype(np.float32) @ _slopes()).T
    near, far = np.hypot(near_x, near_y), np.hypot(far_x, far_y)
    ratio = np.square(near / np.maximum(far, 1e-6))
    small, large = np.square(_SCALES)
    straight = near_x * far_x + near_y * far_y > 0.98 * near * far
    steps = straight & (ratio > 1.05) & (ratio < 1.1 * large / small) & (far > 4)
    variances = ((large - small * ratio[steps]) / (ratio[steps] - 1)) - _PIXEL
    angles = np.arctan2(far_y[steps], far_x[steps]) % np.pi
    rows, found = [], []
    for sector in range(6):
        own = np.rint(angles * (6 / np.pi)) % 6 == sector
        if own.sum() >= 5:
            cosine, sine = np.cos(sector * np.pi / 6), np.sin(sector * np.pi / 6)
            rows.append((cosine * cosine, sine * sine, 2 * cosine * sine))
            found.append(np.sort(variances[own])[own.sum() * 2 // 5])
    if not found:
        return None
    round_ = np.array([1.0, 1.0, 0.0]) * min(found)  # What no direction tells is taken as this.
    return round_ + np.linalg.lstsq(rows, np.subtract(found, min(found)), rcond=0.2)[0]


@cache
def _pooling() -> NDArray[np.float32]:
    """Takes a block to the means of its 2 by 2 cells."""
    pairs = np.repeat(np.eye(_BLOCK // 2), 2, axis=0) / 2
    return np.kron(pairs, pairs).astype(np.float32)


@cache
def _differences(lag: int) -> NDArray[np.float32]:
    """Takes a block to its second differences along both axes, which keep white noise's size."""
    line = sum(w * np.eye(_BLOCK, _BLOCK - 2 * lag, -k * lag) for k, w in enumerate((1, -2, 1)))
    return (np.kron(line, line) / 6).astype(np.float32)


@cache
def _gains() -> Any:
    """The variance that the two differences leave of unit noise, for each of ``_SPREADS``."""
    taps = [np.array([spread, 1, spread]) / np.sqrt(1 + 2 * spread**2) for spread in _SPREADS]
    lines = (1, -2, 1), (1, 0, -2, 0, 1)
    return np.array([[(np.square(np.convolve(t, n)).sum() / 6) ** 2 for t in taps] for n in lines])


@cache
def _slopes() -> NDArray[np.float32]:
    """Takes a patch to its slopes along x and y at each scale."""
    y, x = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, -1)
    bells = [np.exp(-(x * x + y * y) / (2 * scale**2)) for scale in _SCALES]
    slopes = [bell * axis / (bell * axis * axis).sum() for bell in bells for axis in (x, y)]
    return np.array(slopes, np.float32).T

"""``match`` for depth images, whose noise is alike over many pixels in both directions."""

import math

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import Floats
from mr_sim_core.kernels import INT, kernel, reads, seldom, writes
from mr_sim_core.rays.vectors import Array

_SIDE = 32  # pixels across a sample. Samples overlap by half when they are laid on a surface.
_HALF = _SIDE // 2
_KEPT, _FIRST, _EACH = 512, 600, 24  # samples, and those tried in the first image and in later ones
_CHOICES = 6  # the likest samples, of which one is drawn
_WIDEST_STEP = 0.03  # of a depth: two depths that are farther apart are not neighbours on a grid
_Y, _X = (np.indices((_SIDE, _SIDE)).reshape(2, -1) - (_SIDE - 1) / 2).astype(np.float32)
_PLANE = np.stack([np.ones_like(_X), _X, _Y])
_FADE = np.sin((np.arange(_SIDE) + 0.5) * (np.pi / _SIDE)).astype(np.float32)


class DepthMatch:
    """Errors are kept in inverse depth, in which a stereo or structured-light camera's are even."""

    def __init__(self) -> None:
        self._errors = np.zeros((_KEPT, _SIDE, _SIDE), np.float32)  # NaN for a hole
        self._kinds = np.zeros((_KEPT, 2))
        self._count = 0
        self._seen = np.zeros(1 << 16, bool)  # by millimetre
        self._on_grid = False
        for each in (_sum_cells, _roughen, _snap):
            each.load()

    @property
    def ready(self) -> bool:
        return bool(self._count)

    def learn(self, metres: NDArray[np.float32], focal: float, rng: np.random.Generator) -> None:
        if min(metres.shape) < _SIDE:
            return
        windows = np.lib.stride_tricks.sliding_window_view(metres, (_SIDE, _SIDE))
        y, x = rng.integers(windows.shape[:2], size=(_EACH if self.ready else _FIRST, 2)).T
        depths = windows[y, x].reshape(len(y), -1)
        known = (depths > 1e-3) & (depths < 65)
        self._note_grid(depths[known])
        rim = (np.abs(_X) > _SIDE / 2 - 2) | (np.abs(_Y) > _SIDE / 2 - 2)
        some = (known.mean(axis=1) > 0.5) & (known[:, rim].mean(axis=1) > 0.9)
        known, inverse = known[some], 1 / np.where(known, depths, np.inf)[some]
        weighted = known[:, None] * _PLANE
        planes = np.linalg.solve(weighted @ _PLANE.T, weighted @ inverse[..., None])[..., 0]
        errors = np.where(known, inverse - planes @ _PLANE, 0)
        middle = np.maximum(planes[:, 0], 1e-9)
        kinds = _kinds(1 / middle, np.hypot(*planes[:, 1:].T) / middle * focal)
        worst = np.abs(errors).max(axis=1, initial=0)
        smooth = (worst < 0.05 * middle) & (worst <= 2.5 * np.median(worst)) if len(worst) else []
        rows = (self._count + np.arange(np.count_nonzero(smooth))) % _KEPT
        errors = self._unrounded(errors[smooth].reshape(-1, _SIDE, _SIDE), 1 / middle[smooth])
        self._errors[rows] = np.where(known[smooth].reshape(errors.shape), errors, np.nan)
        self._kinds[rows], self._count = kinds[smooth], self._count + len(rows)

    def apply(
        self,
        pixels: NDArray[np.int32],
        metres: Floats,
        shape: tuple[int, ...],
        focal: float,
        rng: np.random.Generator,
    ) -> Floats:
        """Rough depths for those at y * width + x, with NaN for holes."""
        pixels, metres = np.ascontiguousarray(pixels, np.int32), np.ascontiguousarray(metres, float)
        across = shape[1] // _HALF + 3
        grid = shape[1], int(rng.integers(_HALF)), int(rng.integers(_HALF)), across
        dense = np.full(shape[0] * shape[1] + shape[1], np.nan, np.float32)
        sums = np.zeros((4, (shape[0] // _HALF + 3) * across))
        _sum_cells(pixels, metres, *grid, dense, sums)
        corners = 0, 1, across, across + 1
        count, depth, sloped, slopes = np.sum([np.roll(sums, c, 1) for c in corners], axis=0)
        nodes, picks = np.flatnonzero(count), np.zeros(len(count), np.int64)
        kinds = _kinds(
            depth[nodes] / count[nodes], focal * slopes[nodes] / np.maximum(sloped[nodes], 1)
        )
        picks[nodes] = self._likest(kinds, rng)
        rough = np.empty(len(pixels))
        _roughen(pixels, metres, *grid, picks, self._errors, _FADE, rough)
        levels = np.flatnonzero(self._seen) / 1000
        if self._on_grid and len(levels) > 1:
            _snap(levels, np.cumsum(self._seen, dtype=np.int32), rough)
        return rough

    def _likest(self, kinds: Floats, rng: np.random.Generator) -> NDArray[np.intp]:
        kept = self._kinds[: self._count]
        apart = np.square(kept).sum(axis=1) - 2 * kinds @ kept.T
        near = np.argpartition(apart, min(_CHOICES, len(kept)) - 1, axis=1)[:, :_CHOICES]
        return np.asarray(near[np.arange(len(near)), rng.integers(near.shape[1], size=len(near))])

    def _note_grid(self, depths: NDArray[np.float32]) -> None:
        """Whole millimetres tell of a device that has few depths, such as those of disparities."""
        if len(depths):
            whole = np.rint(depths * 1000)
            self._on_grid = bool(np.mean(np.abs(depths * 1000 - whole) < 0.01) > 0.95)
            self._seen[whole.astype(np.intp)] = True

    def _unrounded(self, errors: Floats, metres: Floats) -> Floats:
        """Without the share of their finest roughness that rounding gave, as it comes again."""
        import cv2

        levels = np.flatnonzero(self._seen) / 1000
        if not (self._on_grid and len(levels) > 1 and len(errors)):
            return errors
        steps = np.diff(levels)[np.searchsorted(levels, metres).clip(1, len(levels) - 1) - 1]
        fine = errors - np.array([cv2.blur(sample, (3, 3)) for sample in errors])
        rounding = (steps / metres**2) ** 2 / 12
        kept = np.sqrt(np.maximum(1 - rounding / (fine.var(axis=(1, 2)) + 1e-30), 0))
        return np.asarray(errors - fine * (1 - kept[:, None, None]))


def _kinds(metres: Floats, slope: Floats) -> Floats:
    """Surfaces that are alike in depth and in slant lie near each other here."""
    return np.column_stack([np.log(metres), 0.6 * np.arctan(slope)])


_PIXELS = reads("i4"), reads("f8"), INT, INT, INT, INT  # and the width, the shift and the cells


@seldom
@kernel(*_PIXELS, writes("f4"), writes("f8", 2))
def _sum_cells(
    pixels: Array,
    metres: Array,
    width: int,
    down: int,
    right: int,
    across: int,
    dense: Array,
    sums: Array,
) -> None:
    """For each cell of a shifted grid: its pixels and depths, and those of them with a slope."""
    for i in range(len(pixels)):
        dense[pixels[i]] = metres[i]
    for i in range(len(pixels)):
        pixel, depth = pixels[i], metres[i]
        y = pixel // width
        cell = (y + down) // _HALF * across + (pixel - y * width + right) // _HALF
        slope = math.sqrt((dense[pixel + 1] - depth) ** 2 + (dense[pixel + width] - depth) ** 2)
        sums[0, cell] += 1
        sums[1, cell] += depth
        if slope < 0.05 * depth:
            sums[2, cell] += 1
            sums[3, cell] += slope / depth


@seldom
@kernel(*_PIXELS, reads("i8"), reads("f4", 3), reads("f4"), writes("f8"))
def _roughen(
    pixels: Array,
    metres: Array,
    width: int,
    down: int,
    right: int,
    across: int,
    picks: Array,
    errors: Array,
    fade: Array,
    rough: Array,
) -> None:
    """Blends the four samples over each pixel. The one that counts most may give it a hole."""
    for i in range(len(pixels)):
        line = pixels[i] // width
        y, x, error = line + down, pixels[i] - line * width + right, 0.0
        for below in range(2):
            for beside in range(2):
                pick = picks[(y // _HALF + below) * across + x // _HALF + beside]
                row, column = y % _HALF + _HALF * (1 - below), x % _HALF + _HALF * (1 - beside)
                own = errors[pick, row, column]
                if not math.isnan(own) or (fade[row] > 0.707 and fade[column] > 0.707):
                    error += own * fade[row] * fade[column]
        rough[i] = math.nan if math.isnan(error) else metres[i] / max(1 + metres[i] * error, 0.5)


@seldom
@kernel(reads("f8"), reads("i4"), writes("f8"))
def _snap(levels: Array, counts: Array, metres: Array) -> None:
    """To the nearer of a device's depths. ``counts`` has how many there are up to a millimetre."""
    for i in range(len(metres)):
        depth = metres[i]
        if not 0 <= depth < len(counts) / 1000:
            continue
        above = min(max(counts[int(depth * 1000)], 1), len(levels) - 1)
        low, high = levels[above - 1], levels[above]
        if low <= depth <= high and high - low < _WIDEST_STEP * depth:
            metres[i] = low if depth - low < high - depth else high
        else:
            metres[i] = np.rint(depth * 1000) / 1000

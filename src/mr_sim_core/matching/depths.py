"""``match`` for depth images, whose noise is alike over many pixels in both directions."""

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose_arrays import Floats

_SIDE = 32  # pixels across a sample. Samples overlap by half when they are laid on a surface.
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
        half, (y, x) = _SIDE // 2, np.divmod(pixels, shape[1])
        dense = np.full(shape[0] * shape[1] + shape[1], np.nan, np.float32)
        dense[pixels] = metres
        slope = np.hypot(dense[pixels + 1] - metres, dense[pixels + shape[1]] - metres) / metres
        (y, x), across = (y + rng.integers(half), x + rng.integers(half)), shape[1] // half + 3
        cells, size = y // half * across + x // half, (shape[0] // half + 3) * across
        corners = 0, 1, across, across + 1
        usable = slope < 0.05
        sums = [
            np.bincount(cells, w, size) for w in (None, metres, usable, np.where(usable, slope, 0))
        ]
        count, depth, sloped, slopes = np.sum([np.roll(sums, c, 1) for c in corners], axis=0)
        nodes, picks = np.flatnonzero(count), np.zeros(size, np.intp)
        kinds = _kinds(
            depth[nodes] / count[nodes], focal * slopes[nodes] / np.maximum(sloped[nodes], 1)
        )
        picks[nodes] = self._likest(kinds, rng)
        error, holed = np.zeros(len(pixels), np.float32), np.zeros(len(pixels), bool)
        for corner in corners:
            row, column = (
                y % half + half * (corner < across),
                x % half + half * (corner % across == 0),
            )
            own = self._errors.ravel()[(picks[cells + corner] * _SIDE + row) * _SIDE + column]
            down, along = _FADE[row], _FADE[column]
            hole = np.isnan(own)
            holed |= hole & (down > 0.707) & (along > 0.707)
            error += np.where(hole, 0, own) * down * along
        rough = metres / np.maximum(1 + metres * error, 0.5)
        return np.where(holed, np.nan, self._snapped(rough))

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

    def _snapped(self, metres: Floats) -> Floats:
        levels = np.flatnonzero(self._seen) / 1000
        if not self._on_grid or len(levels) < 2:
            return metres
        above = np.searchsorted(levels, metres).clip(1, len(levels) - 1)
        low, high = levels[above - 1], levels[above]
        between = (low <= metres) & (metres <= high) & (high - low < _WIDEST_STEP * metres)
        nearer = np.where(metres - low < high - metres, low, high)
        return np.where(between, nearer, metres.round(3))


def _kinds(metres: Floats, slope: Floats) -> Floats:
    """Surfaces that are alike in depth and in slant lie near each other here."""
    return np.column_stack([np.log(metres), 0.6 * np.arctan(slope)])

"""The pose of a rigid set of markers, such as those of a room or of one object."""

from collections.abc import Iterator, Mapping

import numpy as np

from mr_sim_core.api import Failed, Pose
from mr_sim_core.api.images import Lens
from mr_sim_entities.trackers.registration.pnp import Fit, Floats, guesses, solve

_SQUARE = np.array([[-0.5, 0.5], [0.5, 0.5], [0.5, -0.5], [-0.5, -0.5]])
_SEEDS = 2  # the largest markers in the picture, which give the first guesses
_SUSPECTS = 3  # the worst markers, each of which is left out in turn


class Board:
    """Markers by id, each with its side in metres and its pose: x right, y up and z out of it."""

    def __init__(self, markers: Mapping[int, tuple[float, Pose]]) -> None:
        self.markers = markers
        self._corners = {
            number: np.array([pose.apply((x, y, 0)) for x, y in _SQUARE * size])
            for number, (size, pose) in markers.items()
        }

    def locate(
        self, lens: Lens, seen: Mapping[int, Floats], max_error: float, last: Pose | None = None
    ) -> Fit:
        """The board in the lens's frame, from the corners that were seen. Raises ``Failed``.

        A marker that is off by more than ``max_error`` pixels is left out, if most others agree.
        """
        ids = visible = sorted(seen.keys() & self.markers.keys())
        if not ids:
            raise Failed("no known marker is in view")
        fit = self._fit(lens, seen, ids, last)
        while (errors := _by_marker(fit, ids)).max() > max_error:
            if 2 * (len(ids) - 1) <= len(visible):
                raise Failed(
                    "the markers do not fit the scene",
                    f"ids {visible} are off by up to {errors.max():.1f} px; check their sizes and "
                    "poses, and the calibration, or raise max_error",
                )
            suspects = np.argsort(-errors, kind="stable")[:_SUSPECTS]
            rests = [ids[:i] + ids[i + 1 :] for i in suspects]
            tried = [(self._fit(lens, seen, rest, last), rest) for rest in rests]
            fit, ids = min(tried, key=lambda pair: _by_marker(*pair).max())
        assert fit
        return fit

    def _fit(
        self, lens: Lens, seen: Mapping[int, Floats], ids: list[int], last: Pose | None
    ) -> Fit | None:
        points = np.concatenate([self._corners[number] for number in ids])
        pixels = np.concatenate([seen[number] for number in ids])
        centre = Pose(*points.mean(axis=0).tolist())
        starts = (start @ centre for start in self._starts(lens, seen, ids))
        fit = solve(lens, points - centre.xyz, pixels, starts, last)
        return fit and fit._replace(pose=fit.pose @ centre.inverse())

    def _starts(self, lens: Lens, seen: Mapping[int, Floats], ids: list[int]) -> Iterator[Pose]:
        for number in sorted(ids, key=lambda i: -np.ptp(seen[i], axis=0).min())[:_SEEDS]:
            size, pose = self.markers[number]
            for guess in guesses(_SQUARE * size, lens.unproject(seen[number])):
                yield guess @ pose.inverse()


def _by_marker(fit: Fit | None, ids: list[int]) -> Floats:
    """The root mean square error of each marker's corners."""
    if fit is None:
        return np.full(len(ids), np.inf)
    return np.sqrt((fit.errors.reshape(-1, 4) ** 2).mean(axis=1))

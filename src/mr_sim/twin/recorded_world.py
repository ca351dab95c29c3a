"""Builds the surroundings that one sensor saw round the take-over, without what moved."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mr_sim_core.geometry.packed_mesh import unpack_mesh
from mr_sim_core.geometry.pose import IDENTITY
from mr_sim_core.rays import Geometry
from mr_sim_entities.sensors.surroundings.cells import SCORE, Cells
from mr_sim_entities.sensors.surroundings.fusion import Fusion
from mr_sim_entities.sensors.surroundings.parameters import SurroundingsParameters
from mr_sim_entities.sensors.surroundings.returns import MEASURED, Returns

_HELD_OUT = 8  # One view in so many is kept to measure the error with.
_JUDGED = 20.0  # seconds from the take-over within which those count
_HALF_WEIGHT = 10.0  # seconds from the take-over at which a view counts half
_NEAR = 1.0  # square metres
_PASSING, _COVERED = 0.3, 0.3  # cells behind a cell, and metres before it, that a ray may end
# For each of a ray's findings: its vote, and how far it shows that a thing has gone.
_VOTES, _EMPTY = np.array([1, -1, -1, -0.2]), np.array([0, 0, 1, 0.2])
_NEAR_IN_TIME = 15.0  # seconds in which drift is not taken for a thing's going
_MANY, _OFTEN = 20, 8  # views in all, and that hit a cell
_BRIEFLY, _GONE = 4, 10  # views in a row that show it, for a thing that was seen briefly or long


class View(NamedTuple):
    time: float  # seconds after the take-over
    returns: Returns


class RecordedWorld(NamedTuple):
    pieces: Mapping[str, str]
    error: float  # the median, in metres, or NaN without views to hold out
    coverage: float
    full: bool  # whether ``max_cells`` was reached


def build_world(views: Sequence[View], params: SurroundingsParameters) -> RecordedWorld:
    """``views`` are in the order of time."""
    judged = [v for v in views[_HELD_OUT // 2 :: _HELD_OUT] if abs(v.time) <= _JUDGED]
    held_out = {id(view) for view in judged}
    used = [view for view in views if id(view) not in held_out]
    order, fusion = sorted(used, key=lambda view: -abs(view.time)), Fusion(params)
    for view in order:
        cells = fusion.cells_for(view.returns)
        cells.gather(view.returns, _recency(view))
        fusion.keep_limit(order[-1].returns.origin)
    times = np.array([view.time for view in order[len(order) - cells.messages :]])
    cells.data[:, SCORE] = 2 * _vote(cells, used, times[cells.last_hits - 1])
    pieces = fusion.update()
    return RecordedWorld(pieces, *errors_of(pieces, judged), bool(cells.dropped))


def _recency(view: View) -> float:
    return 1 / (1 + (view.time / _HALF_WEIGHT) ** 2)


def _vote(cells: Cells, views: Sequence[View], when: np.ndarray) -> np.ndarray:
    """Which cells most views find solid, and were never seen to be empty for a while.

    Where odometry has drifted, one wall is in several places. It then stands at their median, in
    which views count for more the nearer they are to the wall, and to the take-over.
    """
    votes, hits, run, longest = np.zeros((4, cells.count))
    for view in views:
        hit = cells.gather(view.returns, 0.0)
        met, findings = cells.sweep(view.returns, _PASSING * cells.size, _COVERED)
        rows, said = np.r_[hit, met], np.r_[np.ones(len(hit)), _VOTES[findings]]
        offsets = cells.data[rows, :3] + cells.origin - view.returns.origin
        squares = np.square(offsets[:, : 2 if cells.flat else 3]).sum(axis=1)
        votes[rows] += said * _recency(view) / (_NEAR + squares)
        hits[hit] += 1
        run[met] += _EMPTY[findings] * (np.abs(when[met] - view.time) < _NEAR_IN_TIME)
        run[rows[said > 0]] = 0
        longest[met] = np.maximum(longest[met], run[met])
    solid = (votes > 0) & (longest < np.clip(hits, _BRIEFLY, _GONE))
    if len(views) >= _MANY:
        solid &= hits >= 2
        solid[solid] = (hits[solid] >= _OFTEN) | ~_is_speck(cells.data[solid, :3], cells.size)
    return solid


def _is_speck(points: np.ndarray, size: float) -> np.ndarray:
    """A passer-by leaves these, in the few cells that lie between all later rays."""
    from scipy.spatial import cKDTree

    return np.asarray(cKDTree(points).query_ball_point(points, 4 * size, return_length=True) <= 3)


def errors_of(pieces: Mapping[str, str], views: Sequence[View]) -> tuple[float, float]:
    """The median error in range, and the share of the real returns whose rays meet a piece."""
    geometry, errors = Geometry([[unpack_mesh(text) for text in pieces.values()]]), []
    for _, (origin, ends, kinds, _) in views:
        rays = ends[kinds == MEASURED, :3].astype(float)
        real = np.linalg.norm(rays, axis=1)
        given = np.broadcast_to(origin, rays.shape), rays / real[:, None], np.full(len(real), 1e3)
        errors.append(geometry.cast(np.array([IDENTITY]), np.ones(1, bool), *given)[0] - real)
    every = np.abs(np.concatenate([np.empty(0), *errors]))
    met = every[np.isfinite(every)]
    return float(np.median(met)) if len(met) else np.nan, len(met) / max(len(every), 1)

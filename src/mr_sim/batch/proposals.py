"""Chooses the next points of a search, in the unit cube, from the runs so far and a seed alone.

While all runs agree, it follows the margins towards the other verdict. Once some have passed and
some have failed, it halves the gaps between neighbours that disagree.
"""

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from mr_sim_core.geometry.pose import Floats

RESOLUTION = 0.004  # of a range: a narrower gap is not halved
_NEIGHBOURS = 4  # with the other verdict, that a run may be paired with
_CANDIDATES = 2048
_APART = (0.2, 0.1, 0.05, 0.02)  # in turn, how far a modelled point keeps from the earlier ones
_MOST_MODELLED = 300  # runs, the nearest to the other verdict


class Probe(NamedTuple):
    """A run. ``margins`` are by expectation, and lack those that gave none."""

    point: Floats
    passed: bool
    margins: dict[str, float]


def propose(probes: Sequence[Probe], size: int, count: int, seed: int) -> list[Floats]:
    """At most ``count`` points of ``size`` numbers. There are none once the boundary is known."""
    if len({probe.passed for probe in probes}) == 2:
        gaps = [gap for gap in boundary(probes) if gap[0] > RESOLUTION]
        middles = ((probes[a].point + probes[b].point) / 2 for _, a, b in gaps)
        return list({tuple(middle): middle for middle in islice(middles, count)}.values())
    scores = closeness(probes)
    if len(probes) < 2 * size + 1 or np.ptp(scores) == 0:
        return list(islice(_spread(size, seed), len(probes), len(probes) + count))
    points = np.array([probe.point for probe in probes])
    scores = scores if probes[0].passed else -scores
    chosen: list[Floats] = []
    sampled = _sampled(points, scores, seed)
    modelled = _modelled(points, scores, chosen, seed)
    for number in range(len(probes), len(probes) + count):
        point = next(modelled, None) if number % 3 else None
        chosen.append(next(sampled) if point is None else point)
    return chosen


def closeness(probes: Sequence[Probe]) -> Floats:
    """Each run's least margin, in units of how much that margin varies. Lower is worse."""
    columns = []
    for name in sorted({name for probe in probes for name in probe.margins}):
        margins = np.array([probe.margins.get(name, np.nan) for probe in probes])
        if (spread := np.nanstd(margins)) > 1e-9:  # One that never varies gives no direction.
            worst, best = min(np.nanmin(margins), 0), np.nanmax(margins)
            unknown = np.where([probe.passed for probe in probes], best, worst)
            columns.append(np.where(np.isnan(margins), unknown, margins) / spread)
    return np.min(columns, axis=0) if columns else np.zeros(len(probes))


def boundary(probes: Sequence[Probe]) -> list[tuple[float, int, int]]:
    """Each gap between a passed run and a failed one with no run between, the narrowest first."""
    points = np.array([probe.point for probe in probes])
    passed = np.array([probe.passed for probe in probes])
    if passed.all() or not passed.any():
        return []
    pairs: set[tuple[int, int]] = set()
    for side in (True, False):
        own, others = np.flatnonzero(passed == side), np.flatnonzero(passed != side)
        ranks = range(1, min(_NEIGHBOURS, len(others)) + 1)
        for run, nearest in zip(
            own, KDTree(points[others]).query(points[own], ranks)[1], strict=True
        ):
            pairs |= {(int(run), int(n)) if side else (int(n), int(run)) for n in others[nearest]}
    tree, gaps = KDTree(points), []
    for a, b in pairs:
        width = float(np.linalg.norm(points[a] - points[b]))
        if tree.query((points[a] + points[b]) / 2)[0] >= width / 2 - 1e-12:
            gaps.append((width, a, b))
    return sorted(gaps)


def _spread(size: int, seed: int) -> Iterator[Floats]:
    """Ever finer over the whole cube. One range is begun at its ends."""
    from scipy.stats import qmc

    sequence = qmc.Halton(size, scramble=size > 1, seed=seed)
    if size == 1:
        yield np.ones(1)
    while True:
        yield from sequence.random(64)


def _sampled(points: Floats, scores: Floats, seed: int) -> Iterator[Floats]:
    """From Optuna's tree-structured Parzen estimator, which copes with steps and plateaus."""
    import optuna

    axes: dict[str, Any] = {
        str(n): optuna.distributions.FloatDistribution(0, 1) for n in range(points.shape[1])
    }
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Optuna 3 and 4 call these options experimental.
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=0,
            multivariate=True,
            constant_liar=True,
            seed=(seed + len(points)) % 2**32,
        )
    study = optuna.create_study(sampler=sampler)
    for point, score in zip(points.tolist(), scores.tolist(), strict=True):
        params = dict(zip(axes, point, strict=True))
        study.add_trial(optuna.trial.create_trial(params=params, distributions=axes, value=score))
    while True:
        params = study.ask(axes).params
        yield np.array([params[axis] for axis in axes])


def _modelled(points: Floats, scores: Floats, chosen: list[Floats], seed: int) -> Iterator[Floats]:
    """Where a smooth surface through the scores is lowest, which may be beyond all the runs."""
    from scipy.interpolate import RBFInterpolator

    best = np.argsort(scores, kind="stable")[:_MOST_MODELLED]
    try:
        surface = RBFInterpolator(points[best], scores[best], kernel="cubic", smoothing=1e-6)
    except np.linalg.LinAlgError:
        return
    rng, shape = np.random.default_rng([seed, len(points)]), (_CANDIDATES, points.shape[1])
    near = points[best[0]] + rng.normal(0, 0.15, shape)
    candidates = np.clip(np.vstack([rng.uniform(-0.1, 1.1, shape), near]), 0, 1)
    heights = surface(candidates)
    while True:
        apart = _APART[(len(points) + len(chosen)) % len(_APART)]
        free = KDTree(np.vstack([points, *chosen])).query(candidates)[0] > apart
        if not free.any():
            return
        yield candidates[free][heights[free].argmin()]

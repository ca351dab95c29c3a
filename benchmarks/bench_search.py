"""Runs until a first failure, beside random sampling, where 1% of three parameters' space fails."""

import tempfile
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import numpy as np

import mr_sim
from harness import Result
from mr_sim.batch.job import Result as Run
from mr_sim.batch.plan import Plan
from mr_sim.batch.proposals import Probe, propose
from mr_sim.batch.resolving import resolve
from mr_sim.batch.search import Search
from mr_sim_core.scene import yaml_text

SEEDS, BUDGET, SHARE = 20, 100, 0.01
RADIUS = (SHARE * 3 / 4 / np.pi) ** (1 / 3)  # of a ball that fills 1% of the unit cube
Margin = Callable[[np.ndarray], np.ndarray]


def _centre(seed: int) -> np.ndarray:
    return np.random.default_rng([1, seed]).uniform(RADIUS, 1 - RADIUS, 3)


def _by_chance(fails: Callable[[np.ndarray], bool], seed: int) -> int:
    rng = np.random.default_rng([2, seed])
    return next(number for number in count(1) if fails(rng.random(3)))


def _in_a_scene(seed: int, folder: Path) -> int:
    """A ball is put anywhere in a cube of 1 m, and must keep clear of another."""
    ball, lifted = {"shape": {"sphere": {"radius": 0.01}}}, _centre(seed) + np.array([0, 0, 1])
    entities = {"fixed": ball | {"pose": {"xyz": lifted.tolist()}}}
    entities["probe"] = ball | {"pose": {"xyz": [0, 0, 1]}}
    expect = [{"entity": "probe", "clearance": RADIUS - 0.02}]
    yaml_text.save(folder / "scene.yaml", {"entities": entities, "expect": expect}, force=True)
    ranges = {f"probe.pose.xyz.{axis}": [axis // 2, axis // 2 + 1] for axis in range(3)}
    trial = {"scenes": "scene.yaml", "duration": 0.05, "seeds": [seed], "budget": BUDGET}
    yaml_text.save(folder / "trial.yaml", trial | {"search": ranges}, force=True)
    results: dict[str, Run] = {}
    for jobs in Search(Plan(folder / "trial.yaml")).rounds(results):
        summaries = [mr_sim.simulate(resolve(job)[0], job.duration) for job in jobs]
        for job, summary in zip(jobs, summaries, strict=True):
            verdicts = [vars(verdict) for verdict in summary.expectations]
            results[job.name] = Run(job.name, "", "", seed, {}, "passed", None, verdicts)
        if not all(summary.ok for summary in summaries):
            break
    return len(results)


def _shapes(seed: int) -> dict[str, Margin]:
    centre = _centre(seed)

    def distance(points: np.ndarray, to: np.ndarray = centre) -> np.ndarray:
        return np.linalg.norm(points - to, axis=-1)

    return {
        "a corner": lambda p: p.sum(axis=-1),
        "a ball, with no slope far from it": lambda p: np.minimum(distance(p), 0.4),
        "a ball, beside a decoy": lambda p: np.minimum(
            distance(p), 0.2 + distance(p, 1 - centre) / 2
        ),
        "a thin curved sheet": lambda p: abs(
            p[..., 0] * (1 + p[..., 1]) - 0.3 * p[..., 2] - centre[0]
        ),
    }


def _on_a_formula(name: str, seed: int) -> tuple[int, int]:
    height, probes = _shapes(seed)[name], list[Probe]()
    level = np.quantile(height(np.random.default_rng(0).random((100_000, 3))), SHARE)
    while all(probe.passed for probe in probes):
        for point in propose(probes, 3, 4, seed):
            margin = float(height(point) - level)
            probes.append(Probe(point, margin >= 0, {"it": margin}))
    return len(probes), _by_chance(lambda point: height(point) < level, seed)


def _result(name: str, pairs: list[tuple[int, int]]) -> Result:
    ours, chance = np.mean(pairs, axis=0)
    detail = f"means of {SEEDS} seeds: {ours:.1f} and {chance:.1f} runs"
    return Result(f"{name}: runs over chance's", ours / chance, "", detail, at_most=0.5)


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        ours = [_in_a_scene(seed, Path(folder)) for seed in range(SEEDS)]
    chance = [
        _by_chance(lambda point, seed=seed: np.linalg.norm(point - _centre(seed)) < RADIUS, seed)
        for seed in range(SEEDS)
    ]
    yield _result("a ball, in a scene", list(zip(ours, chance, strict=True)))
    for name in _shapes(0):
        yield _result(name, [_on_a_formula(name, seed) for seed in range(SEEDS)])

"""Looks for failure in rounds of runs, each chosen from the results of those before."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mr_sim.batch.job import Job, Result
from mr_sim.batch.plan import Plan
from mr_sim.batch.proposals import RESOLUTION, Probe, boundary, closeness, propose
from mr_sim_core.geometry.pose import Floats

_ROUNDS = 32  # at least so many, where the budget allows
_HOPELESS = 3  # runs, if all end in an error


@dataclass
class Finding:
    """What a search found for one scene, bag, seed and cell of the sweep. Runs go by name."""

    runs: list[str]
    boundary: list[dict[str, str]]  # pairs of a passed and a failed run, the closest first
    mildest: str | None


@dataclass
class _Case:
    job: Job
    budget: int
    points: dict[str, Floats] = field(default_factory=dict)  # by run

    def probes(self, results: Mapping[str, Result]) -> list[Probe]:
        return [_probe(point, results[run]) for run, point in self.points.items()]


class Search:
    """A round's size follows from the budget, so the runs do not depend on the machines."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._ranges, jobs = plan, plan.spec.search, list(plan.jobs())
        share, spare = divmod(plan.count, len(jobs))
        self._cases = [_Case(job, share + (number < spare)) for number, job in enumerate(jobs)]

    def rounds(self, results: Mapping[str, Result]) -> Iterator[list[Job]]:
        """``results`` must have gained each round's before the next is asked for."""
        count = 0
        while True:
            jobs = []
            for case in self._cases:
                for point in self._next_points(case, results):
                    name = self._plan.name(count := count + 1)
                    case.points[name] = point
                    jobs.append(self._job(case.job, name, point))
            if not jobs:
                return
            yield jobs

    def findings(self, results: Mapping[str, Result]) -> list[Finding]:
        return [_finding(case, results) for case in self._cases]

    def _next_points(self, case: _Case, results: Mapping[str, Result]) -> list[Floats]:
        done = len(case.points)
        hopeless = done >= _HOPELESS and all(results[run].status == "error" for run in case.points)
        if hopeless or done >= case.budget:
            return []
        count = min(math.ceil(case.budget / _ROUNDS), case.budget - done)
        return propose(case.probes(results), len(self._ranges), count, case.job.seed)

    def _job(self, job: Job, name: str, point: Floats) -> Job:
        values = {}
        for (path, (low, high)), share in zip(self._ranges.items(), point.tolist(), strict=True):
            places = 5 - math.floor(math.log10(high - low))
            values[path] = min(max(round(low + share * (high - low), places), low), high)
        settings = (each._replace(value=values.get(each.path, each.value)) for each in job.settings)
        return replace(job, name=name, settings=tuple(settings))


def _probe(point: Floats, result: Result) -> Probe:
    margins: dict[str, Any] = {each["name"]: each.get("margin") for each in result.expectations}
    known = {name: margin for name, margin in margins.items() if margin is not None}
    return Probe(point, result.status == "passed", known)


def _finding(case: _Case, results: Mapping[str, Result]) -> Finding:
    """The mildest failure is the one at the boundary whose margin is nearest to passing."""
    runs, probes = list(case.points), case.probes(results)
    gaps = boundary(probes)
    if len(probes[0].point) > 1:
        gaps = [gap for gap in gaps if gap[0] <= RESOLUTION] or gaps[:1]
    failed = [number for number, run in enumerate(runs) if results[run].status == "failed"]
    failed = [number for _, _, number in gaps if number in failed] or failed
    mildest = runs[failed[int(np.argmax(closeness(probes)[failed]))]] if failed else None
    return Finding(runs, [{"passed": runs[a], "failed": runs[b]} for _, a, b in gaps], mildest)

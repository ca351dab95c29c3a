"""Runs what remains of an experiment, and saves the table."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tqdm import tqdm

from mr_sim.batch import cluster, store, table
from mr_sim.batch.job import Job, Outcome, Result
from mr_sim.batch.plan import Plan
from mr_sim.batch.runner import run_locally


def run_batch(
    plan: Plan,
    output: Path,
    *,
    processes: int | None = None,
    address: str | None = None,
    force: bool = False,
) -> list[Result]:
    """Every run's result, in the plan's order. ``address`` is that of a Dask scheduler."""
    with ExitStack() as stack:
        # The cluster comes first: a wrong address must not cost the results that --force removes.
        client = None if address is None else stack.enter_context(cluster.connected(address))
        folder = stack.enter_context(store.opened(output, plan.fingerprint, force=force))
        results = {job.name: done for job in plan.jobs() if (done := folder.finished(job.name))}
        if results:
            text = f"{len(results):,} of {plan.count:,} runs are already done in {output}"
            print(f"mr-sim: {text}. --force would run them again.", file=sys.stderr)
        jobs = (_prepared(job, plan, folder) for job in plan.jobs() if job.name not in results)
        outcomes: Any = cluster.run_on(client, jobs) if client else run_locally(jobs, processes)
        stack.callback(outcomes.close)
        for outcome in _shown(outcomes, list(results.values()), plan.count):
            folder.save(outcome)
            results[outcome.result.run] = outcome.result
        ordered = [results[name] for name in sorted(results)]
        folder.save_tables(table.as_csv(ordered), table.as_json(ordered))
        return ordered


def save_junit(file: Path, results: Sequence[Result]) -> None:
    from mr_sim_bridge.offline.junit import write_junit
    from mr_sim_core.expect.verdict import Verdict

    suites: dict[str, Any] = {}
    for result in results:
        name = " ".join(filter(None, [result.run, result.scene, result.bag, f"seed {result.seed}"]))
        verdicts = [Verdict(**verdict) for verdict in result.expectations]
        summary = SimpleNamespace(**vars(result) | {"expectations": verdicts})
        suites[name] = result.problems[0] if result.status == "error" else summary
    write_junit(file, suites)


def _prepared(job: Job, plan: Plan, folder: store.Store) -> Job:
    """Says where its bag goes, and clears what an unfinished attempt left there."""
    if not plan.spec.record:
        return job
    bag = folder.place(job.name) / "bag"
    shutil.rmtree(bag, ignore_errors=True)
    return replace(job, output=bag)


def _shown(outcomes: Iterator[Outcome], done: list[Result], total: int) -> Iterator[Outcome]:
    """With a progress bar, if there is a terminal."""
    failed = sum(result.status != "passed" for result in done)
    with tqdm(total=total, initial=len(done), unit="run", disable=None, leave=False) as bar:
        for outcome in outcomes:
            yield outcome
            failed += outcome.result.status != "passed"
            bar.set_postfix_str(f"{failed} not passed", refresh=False)
            bar.update()

"""Runs what remains of an experiment, and saves the table and the report."""

import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tqdm import tqdm

from mr_sim.batch import cluster, report, store, table
from mr_sim.batch.job import Job, Result
from mr_sim.batch.plan import Plan
from mr_sim.batch.runner import RunAll, local_processes
from mr_sim.batch.search import Finding, Search


def run_batch(
    plan: Plan,
    output: Path,
    *,
    processes: int | None = None,
    address: str | None = None,
    force: bool = False,
) -> tuple[list[Result], list[Finding]]:
    """Every run's result in order, and a search's findings. ``address`` is a Dask scheduler's."""
    results: dict[str, Result] = {}
    search = Search(plan) if plan.spec.search else None
    with ExitStack() as stack:
        # The cluster comes first: a wrong address must not cost the results that --force removes.
        machines = local_processes(processes) if address is None else cluster.connected(address)
        with ExitStack() as running:
            run_all = running.enter_context(machines)
            folder = stack.enter_context(store.opened(output, plan.fingerprint, force=force))
            if done := sum(bool(folder.finished(plan.name(n + 1))) for n in range(plan.count)):
                text = f"{done:,} of {plan.count:,} runs are already done in {output}"
                print(f"mr-sim: {text}. --force would run them again.", file=sys.stderr)
            rounds = search.rounds(results) if search else [list(plan.jobs())]
            for result in _shown(_results(rounds, plan, folder, run_all), plan.count):
                results[result.run] = result
        ordered = [results[name] for name in sorted(results)]
        findings = search.findings(results) if search else []
        folder.save_tables(table.as_csv(ordered), table.as_json(ordered, findings))
        folder.save_report(report.page(plan, folder, ordered, findings))
        return ordered, findings


def _results(
    rounds: Iterable[list[Job]], plan: Plan, folder: store.Store, run_all: RunAll
) -> Iterator[Result]:
    """A round is asked for once all the results of the one before have been taken."""

    for jobs in rounds:
        saved = {job.name: done for job in jobs if (done := _saved(job, plan, folder))}
        yield from saved.values()
        for outcome in run_all(_prepared(j, plan, folder) for j in jobs if j.name not in saved):
            folder.save(outcome)
            yield outcome.result


def _saved(job: Job, plan: Plan, folder: store.Store) -> Result | None:
    """A search takes another course if a run that is tried again ends otherwise."""
    done = folder.finished(job.name)
    searched = (each for each in job.settings if each.path in plan.spec.search)
    return done if done and all(done.values.get(s.path) == s.value for s in searched) else None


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


def _shown(results: Iterator[Result], total: int) -> Iterator[Result]:
    """With a progress bar, if there is a terminal."""
    failed = 0
    with tqdm(total=total, unit="run", disable=None, leave=False) as bar:
        for result in results:
            yield result
            failed += result.status != "passed"
            bar.set_postfix_str(f"{failed} not passed", refresh=False)
            bar.update()

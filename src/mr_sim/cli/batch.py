"""Run an experiment: a sweep of its scenes, bags, seeds and parameters, or a search."""

import argparse
from pathlib import Path

from mr_sim_core.errors import InputError

MOST_JOBS = 1024


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="the experiment file")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="DIR",
        help="the folder to write, or to resume; by default FILE's name with _results",
    )
    parser.add_argument("--force", action="store_true", help="replace the batch that DIR holds")
    parser.add_argument("--junit", type=Path, metavar="XML", help="write the verdicts as JUnit XML")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "-j", "--jobs", type=int, metavar="N", help="runs at once; by default one for each core"
    )
    where.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler, as tcp://HOST:8786")


def run(options: argparse.Namespace) -> int:
    from mr_sim.batch import store, table
    from mr_sim.batch.batch import run_batch, save_junit
    from mr_sim.batch.plan import Plan
    from mr_sim_core.outputs import Folder, check_outputs

    if options.jobs is not None and not 1 <= options.jobs <= MOST_JOBS:
        raise InputError(f"--jobs must be from 1 to {MOST_JOBS:,}, not {options.jobs}.")
    output = options.output or Path(f"{options.file.stem}_results")
    plan = Plan(options.file)
    # A batch that is resumed replaces its own earlier verdicts, so that needs no --force.
    check_outputs([Folder(output, store.NAMES), options.junit], plan.inputs, force=True)
    results, findings = run_batch(
        plan,
        output,
        processes=options.jobs,
        address=options.cluster,
        force=options.force,
    )
    print(table.as_text(results, 6 if findings else 3))
    by_name = {result.run: result for result in results}
    for finding in findings:
        print(*table.finding_lines(finding, by_name, plan.spec.search, len(findings) > 1), sep="\n")
        if finding.mildest:
            print(f"Repeat it with: {plan.command(by_name[finding.mildest], output)}")
    print(
        f"Wrote {output}: report.html, results.csv, results.json, and each run's scene under runs."
    )
    if options.junit:
        save_junit(options.junit, results)
    return 0 if all(result.status == "passed" for result in results) else 1

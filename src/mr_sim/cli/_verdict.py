"""How the commands that judge a run take their arguments, and end."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mr_sim_bridge.offline.summary import Summary


def add_junit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--junit", metavar="FILE", help="write the verdicts as JUnit XML")


def reserve_junit(options: argparse.Namespace) -> None:
    from mr_sim_bridge.offline.junit import reserve

    if options.junit is not None:
        reserve(options.junit, options.force)


def conclude(options: argparse.Namespace, summary: "Summary", bag: str | None) -> int:
    """Reports, and returns the exit status."""
    from mr_sim_bridge.offline.junit import write_junit

    if options.junit is not None:
        write_junit(options.junit, {Path(options.scene).stem: summary})
    print(f"Wrote {bag}: {summary}" if bag else f"Ran for {summary}")
    return 0 if summary.ok else 1

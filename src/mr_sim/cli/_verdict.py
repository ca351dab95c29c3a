"""How the commands that judge a run take their arguments, and end."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mr_sim_bridge.summary import Summary
    from mr_sim_core.scene.tree import Scene


def add_junit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--junit", metavar="FILE", help="write the verdicts as JUnit XML")


def check_run_outputs(options: argparse.Namespace, scene: "Scene", bag: str | None) -> None:
    """``bag`` is the one that the run writes."""
    from mr_sim_bridge.bags.staging import bag_folder
    from mr_sim_core.outputs import check_outputs

    outputs = [bag_folder(bag), options.junit, getattr(options, "snapshot", None)]
    check_outputs(outputs, [getattr(options, "bag", None), *scene.files()], force=options.force)


def conclude(options: argparse.Namespace, summary: "Summary", bag: str | None) -> int:
    """Reports, and returns the exit status."""
    from mr_sim_bridge.offline.junit import write_junit

    if options.junit is not None:
        write_junit(options.junit, {Path(options.scene).stem: summary})
    print(f"Wrote {bag}: {summary}" if bag else f"Ran for {summary}")
    return 0 if summary.ok else 1

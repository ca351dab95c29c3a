"""Simulate a scene in lockstep with its clients, as fast as it goes and repeatably."""

import argparse
import sys
from functools import partial
from typing import Any

from mr_sim.cli._common import (
    add_output_bag,
    add_save_in,
    add_scene,
    add_server,
    save_folder,
    scene_of,
)
from mr_sim.cli._verdict import add_junit, check_run_outputs, conclude
from mr_sim_core.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add_scene(parser)
    parser.add_argument(
        "--duration",
        type=float,
        metavar="S",
        help="in seconds; with --console, by default until Ctrl-C",
    )
    add_output_bag(parser, required=False)
    add_junit(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="in place of the scene's")
    parser.add_argument("--snapshot", metavar="FILE", help="save the end as a scene to go on from")
    add_server(parser, "console", "the console, and keep to the wall clock; -o is then optional")
    add_save_in(parser)


def run(options: argparse.Namespace) -> int:
    from mr_sim._offline import simulate
    from mr_sim_bridge.offline.lockstep import LONGEST

    watch, scene = _watcher(options), scene_of(options)
    check_run_outputs(options, scene, options.output)
    summary = simulate(
        scene,
        LONGEST if options.duration is None else options.duration,
        options.output,
        seed=options.seed,
        snapshot=options.snapshot,
        humble=options.humble,
        force=options.force,
        progress=watch is None,
        _watch=watch,
    )
    return conclude(options, summary, options.output)


def _watcher(options: argparse.Namespace) -> Any:
    """What serves the console on a run, if one is asked for."""
    save_in = save_folder(options)
    if options.console is None:
        for flag, given in (("--duration", options.duration), ("-o", options.output)):
            if given is None:
                raise InputError(f"{flag} is required, unless the run is watched with --console.")
        return None
    from mr_sim.console.lockstep import until_interrupted

    wait = sys.stdin.isatty()
    return partial(until_interrupted, address=options.console, wait=wait, save_in=save_in)

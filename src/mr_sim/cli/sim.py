"""Simulate a scene in lockstep with its clients, as fast as it goes and repeatably."""

import argparse

from mr_sim.cli._common import add_output_bag, add_scene, scene_of
from mr_sim.cli._verdict import add_junit, check_run_outputs, conclude


def configure(parser: argparse.ArgumentParser) -> None:
    add_scene(parser)
    parser.add_argument("--duration", type=float, required=True, metavar="S", help="in seconds")
    add_output_bag(parser)
    add_junit(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="in place of the scene's")
    parser.add_argument("--snapshot", metavar="FILE", help="save the end as a scene to go on from")


def run(options: argparse.Namespace) -> int:
    from mr_sim._offline import simulate

    scene = scene_of(options)
    check_run_outputs(options, scene, options.output)
    summary = simulate(
        scene,
        options.duration,
        options.output,
        seed=options.seed,
        snapshot=options.snapshot,
        humble=options.humble,
        force=options.force,
        progress=True,
    )
    return conclude(options, summary, options.output)

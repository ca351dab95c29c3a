"""Run a shipped scenario with its stand-in robot and client, and leave a picture."""

import argparse
from pathlib import Path

from mr_sim.cli._common import add_server
from mr_sim.examples import demo_names


def configure(parser: argparse.ArgumentParser) -> None:
    names = demo_names()
    parser.add_argument(
        "name", nargs="?", default="pioneer", choices=names, metavar="NAME", help=", ".join(names)
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="by default, a new folder mr_sim_demo"
    )
    parser.add_argument("--force", action="store_true", help="replace earlier results in DIR")
    parser.add_argument(
        "--lockstep", action="store_true", help="do not use ROS, even if it is here"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="in place of the scene's")
    parser.add_argument("--bag", type=Path, help="the recording for the take-over demo")
    add_server(parser, "console", "the console, to watch the demo in a browser")


def run(options: argparse.Namespace) -> int:
    from mr_sim.examples._runner import run_demo

    return run_demo(
        options.name,
        options.output,
        options.force,
        options.lockstep,
        options.seed,
        options.console,
        options.bag,
    )

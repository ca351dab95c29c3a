"""The ``mr-sim`` command. Each public module here is one subcommand, and imports its work late."""

import argparse
import importlib
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence

from mr_sim import __version__
from mr_sim._ending import explained


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="mr-sim",
        description="Puts virtual things into a real robot's world, live on ROS 2 or in bags.",
        epilog="Exit status: 0 done, 1 an expectation or check failed, 2 bad input.",
    )
    top.add_argument("--version", action="version", version=f"mr-sim {__version__}")
    commands = top.add_subparsers(metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(__path__):
        if not found.name.startswith("_"):
            module = importlib.import_module(f"{__name__}.{found.name}")
            command = commands.add_parser(
                found.name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
            )
            module.configure(command)
            command.set_defaults(run=module.run)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    """Without ``arguments`` it is the program itself, and takes those of the command line."""
    # Numpy's threads would only spin on the cores that the control loop needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if arguments is None:
        _announce_compiling()
    words = list(sys.argv[1:] if arguments is None else arguments)
    return explained(lambda: _run(words), last=arguments is None)


def _run(words: list[str]) -> int:
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    top = parser()
    options = top.parse_args(words[:split])
    if split < len(words) and "ros_args" not in options:
        top.error("this command takes no --ros-args")
    options.ros_args = words[split:]
    return options.run(options)


def _announce_compiling() -> None:
    log, handler = logging.getLogger("mr_sim.kernels"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("mr-sim: %(message)s"))
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)

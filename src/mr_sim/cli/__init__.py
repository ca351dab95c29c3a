"""The ``mr-sim`` command. Each public module here is one subcommand, and imports its work late."""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence

from mr_sim import __version__
from mr_sim_core.errors import InputError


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
    words = list(sys.argv[1:] if arguments is None else arguments)
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    top = parser()
    options = top.parse_args(words[:split])
    if split < len(words) and "ros_args" not in options:
        top.error("this command takes no --ros-args")
    options.ros_args = words[split:]
    # Numpy's threads would only spin on the cores that the control loop needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return options.run(options)
    except InputError as error:
        print(f"mr-sim: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("mr-sim: interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        signal.signal(signal.SIGTERM, before)

"""The ``mr-sim`` command. Each public module here is one subcommand, and imports its work late."""

import argparse
import importlib
import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Iterator, Sequence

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
    """Without ``arguments`` it is the program itself, and takes those of the command line."""
    # Numpy's threads would only spin on the cores that the control loop needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if arguments is None:
            _announce_compiling()
        return _run(list(sys.argv[1:] if arguments is None else arguments))
    except (Exception, KeyboardInterrupt) as error:
        if arguments is None:  # A terminal and the launch system may each send one Ctrl-C.
            before = signal.SIG_IGN
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        return _explain(error)
    finally:
        signal.signal(signal.SIGTERM, before)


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


def _explain(error: BaseException) -> int:
    """Says in a line what ended the command, and gives its exit status. A bug is raised again."""
    from mr_sim._requirements import advice

    causes = list(_causes(error))
    if any(isinstance(cause, KeyboardInterrupt) for cause in causes):
        print("mr-sim: interrupted.", file=sys.stderr)
        return 130
    if isinstance(error, BrokenPipeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    lacking = next((advice(cause) for cause in causes if isinstance(cause, ImportError)), None)
    if not (lacking or isinstance(error, InputError)):
        raise error
    print(f"mr-sim: {lacking or error}", file=sys.stderr)
    return 2


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Ctrl-C comes wrapped from a compiled module's import, and so does a plugin's failed one."""
    while error is not None:
        yield error
        error = error.__cause__

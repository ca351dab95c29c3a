"""Turns what ends a command into one line and an exit status."""

import os
import signal
import sys
from collections.abc import Callable, Iterator

from mr_sim_core.errors import InputError


def explained(work: Callable[[], int], *, last: bool = True) -> int:
    """Runs it with SIGTERM as Ctrl-C. ``last`` says that the process ends after it."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return work()
    except (Exception, KeyboardInterrupt) as error:
        if last:  # A terminal and the launch system may each send one Ctrl-C.
            before = signal.SIG_IGN
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        return _explain(error)
    finally:
        signal.signal(signal.SIGTERM, before)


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

"""Finds the Python that has mr_sim's dependencies. It needs only the standard library.

The ``ros2`` command runs under the system's Python, whichever environment is active.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from mr_sim_core.errors import InputError

# An installer names its Python in the first line or, if the path is long or has spaces, the second.
_NAMED = re.compile(r"""^(?:#!|'''exec' )["']?(/[^"'\n]*python[\d.]*)\b""", re.MULTILINE)


@cache
def interpreter() -> str:
    """The Python that installed mr_sim, or the active environment's, or the running one.

    If each lacks something, it is the one that lacks least, which then says what to install.
    """
    tried = list(dict.fromkeys(_candidates()))
    lacks: dict[str, int] = {}
    for python in tried:
        try:
            answer = ask(python, "mr_sim._requirements")
        except (OSError, InputError):
            continue
        lacks[python] = len(answer.split())
        if not lacks[python]:
            break
    if not lacks:
        raise InputError(
            f"mr_sim cannot be imported by {' or '.join(tried)}. Source its workspace, or activate "
            "the environment that it is installed in."
        )
    return min(lacks, key=lacks.__getitem__)


def ask(python: str, module: str, *arguments: str) -> str:
    """What a module prints. If it fails, its last words are raised. Ctrl-C does not reach it."""
    done = subprocess.run(
        [python, "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    if done.returncode:
        raise InputError(done.stderr.strip() or f"{module} ended with status {done.returncode}.")
    return done.stdout


def _candidates() -> Iterator[str]:
    # With --symlink-install or pip's --editable, this file is not under the prefix.
    sourced = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    on_path = (above for entry in sys.path for above in Path(entry).absolute().parents)
    for prefix in (*Path(__file__).parents, *map(Path, sourced), *on_path):
        command = prefix / "bin" / "mr-sim"
        if command.is_file() and (named := _NAMED.search(command.read_text(errors="replace"))):
            yield named[1]
            break
    if active := shutil.which("python3"):
        yield active
    yield sys.executable

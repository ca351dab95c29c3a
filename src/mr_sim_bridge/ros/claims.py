"""Keeps two graphs on one machine from sharing their names, or from commanding one robot.

A claim is a listening socket in Linux's abstract namespace. It carries no data, it ends with its
process however that ends, and whoever connects to it learns that process's id.
"""

import hashlib
import os
import shlex
import socket
import struct
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mr_sim_core.errors import InputError
from mr_sim_core.names import Names

WATCHDOG = "(watchdog)"  # in place of a process's name, which no scene can give
_OWNER = "MR_SIM_GRAPH"  # set for the processes of a graph that was started whole
_CREDENTIALS = struct.Struct("3i")


@contextmanager
def claim_graph(names: Names, processes: Iterable[str], guarded: Iterable[str]) -> Iterator[None]:
    """For a graph that is started whole. ``guarded`` are the topics that command its robots."""
    with ExitStack() as stack:
        stack.enter_context(_claim(_graph(names)))
        for topic in sorted(set(guarded)):
            stack.enter_context(_claim(f"a guard that publishes {topic}"))
        for process in (*processes, WATCHDOG):
            _claim(_process(names, process)).close()
        os.environ[_OWNER] = _graph(names)
        stack.callback(os.environ.pop, _OWNER, None)
        yield


def in_whole_graph() -> bool:
    return _OWNER in os.environ


def claim_process(names: Names, process: str) -> socket.socket:
    """For one process of a graph, until the socket is closed."""
    if not in_whole_graph():
        _refuse_if_claimed(_graph(names))
    return _claim(_process(names, process))


def _graph(names: Names) -> str:
    return f"the graph of {names.node('world')}"


def _process(names: Names, process: str) -> str:
    return f"the process {process} of {names.node('world')}"


def _address(what: str) -> bytes:
    domain = os.environ.get("ROS_DOMAIN_ID", "").lstrip("0")
    return b"\0mr_sim/" + hashlib.sha256(f"{domain} {what}".encode()).hexdigest().encode()


def _claim(what: str) -> socket.socket:
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(_address(what))
    except OSError:
        claim.close()
        _refuse_if_claimed(what)
        raise _refusal(what, "a process that has just ended") from None
    claim.listen(socket.SOMAXCONN)
    os.register_at_fork(after_in_child=claim.close)
    return claim


def _refuse_if_claimed(what: str) -> None:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(_address(what)):
            return
        peer = probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    pid = _CREDENTIALS.unpack(peer)[0]
    holder = f"pid {pid}"
    with suppress(OSError):
        words = os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")[:-1]
        holder += f" ({shlex.join(words)})"
    raise _refusal(what, holder)


def _refusal(what: str, holder: str) -> InputError:
    return InputError(
        f"This machine already runs {what}, as {holder}. End that first, or give this one "
        "another ROS_DOMAIN_ID, or another namespace and other topics."
    )

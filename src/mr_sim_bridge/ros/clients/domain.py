"""A ROS domain that nothing else on this machine uses."""

import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from mr_sim_core.errors import InputError

# Those whose ports Linux gives to no other program, the least used first.
_DOMAINS = (*range(215, 232), *range(101, 19, -1))
_LOCK, _DISCOVERY = 5, (0, 10, 12, 14)  # offsets among a domain's ports; DDS never uses the first


def reserve(taken: str | None) -> tuple[int, socket.socket]:
    """A domain other than ``taken``. It is reserved while any process has the socket open."""
    for domain in _DOMAINS:
        first = 7400 + 250 * domain
        if str(domain) != taken and (lock := _bound(first + _LOCK)):
            if all(_is_free(first + offset) for offset in _DISCOVERY):
                return domain, lock
            lock.close()
    raise InputError(
        f"All {len(_DOMAINS)} private ROS domains of this machine are in use. Run fewer at once."
    )


@contextmanager
def environment_of(wanted: Mapping[str, str]) -> Iterator[None]:
    """The middleware reads its settings from this process's environment, as a node is made."""
    before = dict(os.environ)
    try:
        _become(wanted)
        yield
    finally:
        _become(before)


def _become(wanted: Mapping[str, str]) -> None:
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(dict(wanted.items() - os.environ.items()))


def _bound(port: int) -> socket.socket | None:
    made = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        made.bind(("127.0.0.1", port))
    except OSError:
        made.close()
        return None
    return made


def _is_free(port: int) -> bool:
    if probe := _bound(port):
        probe.close()
    return probe is not None

"""A ROS domain that nothing else on this machine uses."""

import os
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mr_sim_core.errors import InputError

# Those whose ports Linux gives to no other program, the least used first.
_DOMAINS = (*range(215, 232), *range(101, 19, -1))
_LOCK, _DISCOVERY = 5, (0, 10, 12, 14)  # offsets among a domain's ports; DDS never uses the first
_PROFILES = {"FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"}
_ANNOUNCEMENTS = """<builtin><discovery_config><initialAnnouncements>
<count>60</count><period><sec>0</sec><nanosec>100000000</nanosec></period>
</initialAnnouncements></discovery_config></builtin>"""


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
    """The middleware reads its settings from this process's environment, as a node is made.

    A program that starts later would find the node only at its next announcement, up to three
    seconds on. So our Fast DDS profile gains more of those, if this is the process's first node.
    """
    before, settings = dict(os.environ), dict(wanted)
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as profile:
        for variable in settings.keys() & _PROFILES:
            text = Path(settings[variable]).read_text()
            print(text.replace("</rtps>", f"{_ANNOUNCEMENTS}</rtps>"), file=profile, flush=True)
            settings[variable] = profile.name
        try:
            _become(settings)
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

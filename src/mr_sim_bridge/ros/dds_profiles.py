"""Variants of our Fast DDS profile, for processes that need less. A user's own profile stays."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mr_sim_core.scene.files import shipped

VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_LARGE, _SMALL = (
    ("<maxMessageSize>8388608<", "<segment_size>33554432<"),
    ("<maxMessageSize>4194304<", "<segment_size>4194304<"),
)


def avoid_shared_memory() -> None:
    for variable in VARIABLES:
        if os.environ.get(variable) == str(shipped("config", "fastdds.xml")):
            os.environ[variable] = str(shipped("config", "fastdds_udp.xml"))


@contextmanager
def small_segment() -> Iterator[None]:
    """For making the first node of a process that sends no images or clouds.

    Fast DDS fills its shared-memory segment at the start, so all of it takes memory.
    """
    ours = {str(shipped("config", name)) for name in ("fastdds.xml", "fastdds_localhost.xml")}
    before = {name: os.environ[name] for name in VARIABLES if os.environ.get(name) in ours}
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as profile:
        for file in set(before.values()):
            text = Path(file).read_text()
            for large, small in zip(_LARGE, _SMALL, strict=True):
                text = text.replace(large, small)
            print(text, file=profile, flush=True)
        os.environ.update(dict.fromkeys(before, profile.name))
        try:
            yield
        finally:
            os.environ.update(before)

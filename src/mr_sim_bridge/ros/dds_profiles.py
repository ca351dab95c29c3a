"""Variants of our Fast DDS profile, for processes with other needs. A user's own profile stays."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from mr_sim_core.scene.files import shipped

PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_ANNOUNCEMENTS = """<builtin><discovery_config><initialAnnouncements>
<count>60</count><period><sec>0</sec><nanosec>100000000</nanosec></period>
</initialAnnouncements></discovery_config></builtin>"""


def avoid_shared_memory() -> None:
    for variable in PROFILE_VARIABLES:
        if os.environ.get(variable) == str(shipped("config", "fastdds.xml")):
            os.environ[variable] = str(shipped("config", "fastdds_udp.xml"))


def small_segment() -> AbstractContextManager[None]:
    """For making the first node of a process that sends no images or clouds.

    Fast DDS fills its shared-memory segment at the start, so all of it takes memory.
    """
    return _edited(
        ("<maxMessageSize>8388608<", "<maxMessageSize>4194304<"),
        ("<segment_size>33554432<", "<segment_size>4194304<"),
    )


def frequent_announcements() -> AbstractContextManager[None]:
    """For making the first node of a process whose peers are still starting.

    They would otherwise find it only at its next announcement, up to three seconds on.
    """
    return _edited(("</rtps>", f"{_ANNOUNCEMENTS}</rtps>"))


@contextmanager
def _edited(*replacements: tuple[str, str]) -> Iterator[None]:
    """Meanwhile, each variable that names a profile of ours names an edited copy."""
    ours = {str(shipped("config", name)) for name in ("fastdds.xml", "fastdds_localhost.xml")}
    before = {name: os.environ[name] for name in PROFILE_VARIABLES if os.environ.get(name) in ours}
    with tempfile.TemporaryDirectory(prefix="mr_sim_dds_") as folder:
        try:
            for name, file in before.items():
                text, copy = Path(file).read_text(), Path(folder, f"{name}.xml")
                for old, new in replacements:
                    text = text.replace(old, new)
                copy.write_text(text)
                os.environ[name] = str(copy)
            yield
        finally:
            os.environ.update(before)

"""Variants of our Fast DDS profile, for processes with other needs. A user's own profile stays."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from mr_sim_core.scene.files import shipped

PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_ANNOUNCEMENTS = """<builtin><discovery_config><initialAnnouncements>
<count>60</count><period><sec>0</sec><nanosec>100000000</nanosec></period>
</initialAnnouncements>
<leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
</discovery_config></builtin>"""


@contextmanager
def udp_only() -> Iterator[None]:
    """For starting ROS and making the first node in a process that must never be held up.

    For a second or more after any peer dies, sending by shared memory can block. The middleware
    adds that transport for the range LOCALHOST, so a profile confines the traffic in its place.
    """
    import rclpy

    from mr_sim_bridge.ros import contexts

    before, usual = dict(os.environ), str(shipped("config", "fastdds.xml"))
    ours = [name for name in PROFILE_VARIABLES if before.get(name) == usual]
    confined = (
        before.get(_RANGE) == "LOCALHOST"
        and not contexts.started  # The profile would not be read, and nothing would confine it.
        and ours == [name for name in PROFILE_VARIABLES if name in before] != []
        and not (before.get("ROS_STATIC_PEERS") or before.get("ROS_LOCALHOST_ONLY"))
        and rclpy.get_rmw_implementation_identifier().startswith("rmw_fastrtps")
    )
    file = shipped("config", "fastdds_loopback.xml" if confined else "fastdds_udp.xml")
    changed = dict.fromkeys(ours, str(file)) | ({_RANGE: "SYSTEM_DEFAULT"} if confined else {})
    os.environ.update(changed)
    try:
        yield
    finally:
        os.environ.update({name: before[name] for name in changed})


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

import re
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from mr_sim_core.commands import dispatch
from mr_sim_core.scene import plugins

NUMERICAL = re.compile(
    r"entities/(trackers/|\w+/test_(drive_guard|camera|point_cloud|recordings|search_and_rescue)\.)"
)
settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")
# A shell starts background jobs with SIGINT ignored, and our commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real recordings are not in ../shared/data")
    return folder


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder on the path. The modules and plugins that a test puts there end with the test."""
    monkeypatch.syspath_prepend(tmp_path)
    dispatch._plugins.cache_clear()
    yield tmp_path
    dispatch._plugins.cache_clear()
    plugins._installed.cache_clear()
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.fixture
def ros(tmp_path):
    """A private ROS domain with a probe node. Every process that it starts ends with the test."""
    pytest.importorskip("rclpy", reason="ROS 2 is not installed; the [ros] extra brings it")
    from support.live import Ros

    with Ros(tmp_path) as made:
        yield made


def pytest_collection_modifyitems(items):
    for item in items:
        if "ros" in item.fixturenames:
            item.add_marker(pytest.mark.live)
        if NUMERICAL.search(item.nodeid):
            item.add_marker(pytest.mark.numerical)

from contextlib import ExitStack

import pytest

from support.room import Served


@pytest.fixture
def serve(tmp_path):
    """Serves a scene as the room ``hall``, and any others by name, until the test ends."""
    with ExitStack() as stack:

        def start(scene, others=None, **options):
            scenes = {"hall": scene, **(others or {})}
            return stack.enter_context(Served(tmp_path / "logs", scenes, **options))

        yield start

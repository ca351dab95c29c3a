import pytest

from support.posters import image, info
from support.rig import Rig


class Filming(Rig):
    """A rig that is sent one picture after another on /image."""

    def __init__(self, entities, model="none", **info_fields):
        super().__init__({"version": 1, "world": {"ground": False}, "entities": entities})
        if model:
            self.send("/camera_info", info(model, **info_fields))

    def show(self, grey, encoding="mono8", after=0.1):
        time = round(self.now + after, 3)
        self.send("/image", image(time, grey, encoding), at=time)

    def where(self, path="eye"):
        """The best guess of any behaviour at an entity's pose, or None if it is absent."""
        source = self.runtime.mirror.sources[self.runtime.scene[path].index]
        return source.nearest(self.runtime.now)


@pytest.fixture
def filming():
    return Filming

import math

import pytest

from mr_sim_core.errors import InputError
from mr_sim_core.vision.images import pixels_of
from support.vehicles import block, doing, run, scene, zone

CAMERA = {"type": "camera", "output": "image", "rate": 2, "lens": {"width": 8, "height": 6}}
LIGHT = {"type": "light", "intensity": 0.8, "ambient": 0.1}


def greys(seconds, **lights):
    """The brightness, from 0 to 1, of a white wall that a camera faces along x."""
    camera = doing(CAMERA, at=(0, 0, 1), rpy=(-math.pi / 2, 0, -math.pi / 2))
    wall = block((3, 0, 1), (0.1, 9, 9), colour=[1, 1, 1])
    images = run(scene(camera=camera, wall=wall, **lights), seconds).out("/image")
    return [pixels_of(image)[3, 4, 0] / 255 for image in images]


def test_a_light_shines_along_its_x_axis_and_fades_on_its_schedule():
    sun = doing(LIGHT | {"fade": [[0.5, 1], [1.5, 0]]}, at=(0, 0, 0), rpy=(0, 0, math.pi / 3))
    assert greys(2, sun=sun) == pytest.approx([0.5, 0.5, 0.25, 0, 0], abs=0.01)


@pytest.mark.parametrize(("x", "expected"), [(0, 0.1), (9, 0.9)])
def test_a_light_on_a_zone_holds_for_a_camera_inside(x, expected):
    tunnel = zone((x, 0, 1), (2, 2, 2), LIGHT | {"intensity": 0})
    assert greys(0.1, sun=doing(LIGHT), tunnel=tunnel) == pytest.approx([expected], abs=0.01)


def test_a_fade_must_be_in_order():
    with pytest.raises(InputError, match="must rise"):
        greys(0.1, sun=doing(LIGHT | {"fade": [[2, 1], [1, 0]]}))

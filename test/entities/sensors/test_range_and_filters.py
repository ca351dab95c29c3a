import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from support.build import build, head
from support.pictures import array, ball, block, image, info, sensor_scene
from support.rig import Rig

WALL = block((2.5, 0, 0), (1, 50, 50))


def echo(real, body=WALL, **keys):
    sonar = {"type": "range", "input": "in", "output": "out"} | keys
    rig = Rig(sensor_scene(sonar, body=body))
    values = {"header": head(1, "sonar"), "field_of_view": 0.5, "min_range": 0.2, "max_range": 5}
    rig.send("/in", build("sensor_msgs/msg/Range", values | {"range": real}))
    return rig.last("/out").range


@pytest.mark.parametrize("real", [np.inf, np.nan, 0, 0.01, 3, 5, 9])
def test_a_virtual_echo_replaces_a_farther_one_or_none(real):
    assert echo(real) == 2


def test_a_nearer_echo_and_the_limits_are_honoured():
    assert echo(1.5) == 1.5
    assert echo(-np.inf) == echo(3, ball((0.2, 0, 0), 0.1)) == -np.inf
    assert echo(np.inf, ball((7, 0, 0), 1)) == np.inf
    assert np.isnan(echo(np.nan, keep_invalid=True))


def test_the_cone_hears_to_its_rim_and_no_wider():
    assert echo(np.inf, block((0, 1.5, 0), (50, 1, 50))) == pytest.approx(1 / np.sin(0.25))
    assert echo(np.inf, ball((2, 0, 0.65), 0.1)) == np.inf


def test_a_virtual_ring_hears_proxies_and_not_the_floor():
    ring = {
        f"s{i}": {
            "pose": {"xyz": [0, 0, 0.2], "rpy": [0, 0, i * np.pi / 2]},
            "behaviours": [{"type": "range", "output": f"s{i}"}],
        }
        for i in range(4)
    }
    rig = Rig(sensor_scene(real=False, world={}, wall=WALL | {"reality": "real"}, **ring))
    assert [rig.last(f"/s{i}").range for i in range(4)] == [2, np.inf, np.inf, np.inf]


def filtered(pixels, *filters):
    chain = [
        keys | {"input": f"f{i}/image", "info": f"f{i}/camera_info", "output": f"f{i + 1}/image"}
        for i, keys in enumerate(filters)
    ]
    rig = Rig(sensor_scene(*chain))
    rig.send("/f0/camera_info", info())
    rig.send("/f0/image", image(pixels, "bgr8"))
    assert rig.last(f"/f{len(chain)}/camera_info").header == rig.last("/f1/image").header
    return rig.last(f"/f{len(chain)}/image")


def test_blur_is_gaussian():
    pixels = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    expected = gaussian_filter(pixels.astype(float), (2, 2, 0), mode="mirror")
    np.testing.assert_allclose(
        array(filtered(pixels, {"type": "blur", "sigma": 2})), expected, atol=2
    )


def test_noise_has_its_deviation_and_repeats_with_the_seed():
    grey, noise = np.full((48, 64, 3), 100, np.uint8), {"type": "noise", "sigma": 0.04}
    noisy = array(filtered(grey, noise))
    assert (noisy.mean(), noisy.std()) == pytest.approx((100, 10.2), abs=0.3)
    np.testing.assert_array_equal(noisy, array(filtered(grey, noise)))


def test_filters_chain_from_exposure_to_yuv():
    pixels = np.full((48, 64, 3), (20, 60, 200), np.uint8)
    out = filtered(pixels, {"type": "exposure", "stops": 1, "gamma": 1}, {"type": "colour_space"})
    assert out.encoding == "yuv422"
    seen = cv2.cvtColor(array(out), cv2.COLOR_YUV2BGR_UYVY)
    np.testing.assert_allclose(seen[9, 9], (40, 120, 255), atol=2)

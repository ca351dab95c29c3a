import cv2
import numpy as np
import pytest

from mr_sim_core.errors import InputError
from mr_sim_core.vision.lens import Lens
from support.pictures import info

K = np.array([[400.0, 0, 322], [0, 410, 236], [0, 0, 1]])
P = [380, 0, 330, -38, 0, 390, 240, 0, 0, 0, 1, 0]
BARREL = [-0.27, -0.04, 0.002, -0.0003, 0.24]
WIDE = [0.05, -0.01, 0.004, -0.001]


def calibrated(**fields):
    return info(640, 480, **({"k": K.ravel()} | fields))


@pytest.mark.parametrize(
    ("model", "d"),
    [
        ("plumb_bob", BARREL),
        ("Brown Conrady", BARREL),
        ("rational_polynomial", [0.5, -2.6, 0.0005, -0.0002, 1.5, 0.38, -2.4, 1.42]),
        ("equidistant", WIDE),
        ("fisheye", WIDE),
        ("plumb_bob", []),
        ("", []),
    ],
)
def test_every_pixels_ray_projects_back_to_it_in_opencv(model, d):
    lens = Lens.from_info(calibrated(distortion_model=model, d=d))
    rays = np.ascontiguousarray(lens.rays()[:, ::7, ::9].reshape(3, -1).T)
    project = cv2.fisheye.projectPoints if d is WIDE else cv2.projectPoints
    pixels = project(rays[:, None], np.zeros(3), np.zeros(3), K, np.array(d or [0.0] * 4))[0][:, 0]
    np.testing.assert_allclose(pixels, np.mgrid[:480:7, :640:9][::-1].reshape(2, -1).T, atol=0.002)
    np.testing.assert_allclose(lens.project(3 * rays), pixels, atol=1e-6)


def test_a_lens_that_folds_back_sees_nothing_beyond_the_fold():
    lens = Lens.from_info(calibrated(distortion_model="plumb_bob", d=[-0.4, 0, 0, 0, 0]))
    assert np.isnan(lens.project([(1.5, 0, 1), (0, 0, -1)])).all()
    assert np.isnan(lens.unproject((0, 0))).all()


def test_whichever_of_k_and_p_is_valid_is_used():
    only_p = Lens.from_info(calibrated(k=[0] * 9, p=P, d=BARREL))
    assert only_p == Lens(640, 480, 380, 390, 330, 240, baseline=0.1)
    assert Lens.from_info(calibrated(p=P, d=BARREL), rectified=True) == only_p
    assert Lens.from_info(calibrated(d=BARREL), rectified=True) == Lens(
        640, 480, 400, 410, 322, 236
    )


def test_a_region_and_binning_move_the_pixels():
    roi = {"x_offset": 100, "y_offset": 50, "width": 200, "height": 100}
    lens = Lens.from_info(calibrated(roi=roi, binning_x=2, binning_y=2), (100, 50))
    between_the_first_four = np.linalg.solve(K, (100.5, 50.5, 1))
    np.testing.assert_allclose(lens.project(between_the_first_four), (0, 0), atol=1e-9)


@pytest.mark.parametrize(
    ("fields", "size", "complaint"),
    [
        ({"k": [0] * 9}, None, "no calibration"),
        ({"d": [np.nan] * 5}, None, "finite"),
        ({"distortion_model": "omni", "d": [1.0]}, None, "'omni' is unknown"),
        ({}, (640, 360), "calibration is for 640x480"),
        ({}, (64000, 48000), "pixels"),
    ],
)
def test_a_useless_calibration_is_refused(fields, size, complaint):
    with pytest.raises(InputError, match=complaint):
        Lens.from_info(calibrated(**fields), size)

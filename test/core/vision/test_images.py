import importlib.util
import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest

from mr_sim_core.errors import InputError
from mr_sim_core.messages import CompressedImage
from mr_sim_core.vision.compressed import repack, size_of, unpack
from mr_sim_core.vision.depths import metres_of, with_depths
from mr_sim_core.vision.images import Overlay, draw, pixels_of, to_rgb, with_rgb
from mr_sim_entities.shared import cv_encodings as foreign
from support.pictures import array, image, recorded

ORANGE = (200, 100, 20)
SQUARE = (np.arange(2, 10)[:, None] * 12 + np.arange(2, 10)).ravel().astype(np.int32)
PAINT = Overlay(SQUARE, np.tile(np.uint8([*ORANGE, 255]), (64, 1)))
HAS_BRIDGE = importlib.util.find_spec("cv_bridge") is not None


@pytest.mark.parametrize(
    ("encoding", "dtype", "expected"),
    [
        ("rgb8", "u1", [200, 100, 20]),
        ("bgr8", "u1", [20, 100, 200]),
        ("8UC3", "u1", [20, 100, 200]),
        ("rgba8", "u1", [200, 100, 20, 255]),
        ("bgra8", "u1", [20, 100, 200, 255]),
        ("mono8", "u1", [121]),
        ("mono16", ">u2", [31040]),
        ("rgb16", "<u2", [51400, 25700, 5140]),
    ],
)
def test_drawing_keeps_the_encoding_the_padding_and_other_pixels(encoding, dtype, expected):
    pixels = np.random.default_rng(0).integers(0, 256, (12, 12, len(expected))).astype(dtype)
    drawn = draw(image(pixels, encoding, padding=5), PAINT)
    pixels[2:10, 2:10] = expected
    assert drawn.data.tobytes() == image(pixels, encoding, padding=5).data.tobytes()


@pytest.mark.parametrize(
    ("encoding", "channels", "code"),
    [
        ("yuv422", 2, cv2.COLOR_YUV2RGB_UYVY),
        ("yuv422_yuy2", 2, cv2.COLOR_YUV2RGB_YUY2),
        ("bayer_rggb8", 1, cv2.COLOR_BayerBG2RGB),
        ("bayer_gbrg8", 1, cv2.COLOR_BayerGR2RGB),
    ],
)
def test_opencv_reads_the_colour_drawn_on_packed_pixels(encoding, channels, code):
    blank = image(np.full((12, 12, channels), 77, np.uint8), encoding)
    drawn, whole = draw(blank, PAINT), with_rgb(blank, np.full((12, 12, 3), ORANGE, np.uint8))
    for rgb in (cv2.cvtColor(array(drawn), code), to_rgb(drawn), cv2.cvtColor(array(whole), code)):
        np.testing.assert_allclose(rgb[5, 5], ORANGE, atol=2)
    assert (np.delete(drawn.data.reshape(144, -1), SQUARE, axis=0) == 77).all()


def test_a_half_clear_colour_mixes_with_the_picture():
    veil = Overlay(np.int32([0]), np.uint8([[100, 0, 0, 128]]))
    assert draw(image(np.full((1, 1, 3), 200, np.uint8), "rgb8"), veil).data.tolist() == [
        200,
        100,
        100,
    ]


@pytest.mark.parametrize("fault", [{"step": 5}, {"height": 9}, {"width": 0}, {"encoding": "h264"}])
def test_an_image_that_contradicts_itself_is_refused(fault):
    with pytest.raises(InputError):
        pixels_of(replace(image(np.zeros((4, 4, 3), np.uint8), "rgb8"), **fault))


def test_depths_keep_their_unit_and_saturate():
    before = image(np.full((1, 4), 1234, ">u2"), "16UC1", padding=1)
    after = with_depths(before, np.int32([0, 1, 2]), np.array([70.0, 1e-5, -np.inf]))
    np.testing.assert_allclose(metres_of(after), [[65.535, 0.001, 0, 1.234]], rtol=1e-6)


def test_real_compressed_images_match_their_raw_twins(data):
    folder, compared = data / "camera/spot_encodings", 0
    raws = recorded(folder / "raw.bag")
    packed = recorded(folder / "compressed.bag") | recorded(folder / "compressedDepth.bag")
    for topic, message in packed.items():
        raw, found = raws[topic.rpartition("/")[0]], unpack(message)
        again = repack(message, found)
        assert (again.format, size_of(again)) == (message.format, (raw.width, raw.height))
        for decoded in (found, unpack(again)):
            if "depth" in topic:
                np.testing.assert_array_equal(metres_of(decoded), metres_of(raw))
            else:
                assert np.abs(to_rgb(decoded) - to_rgb(raw).astype(int)).mean() < 6
        compared += 1
    assert compared == 5


@pytest.mark.parametrize("spelt", ["jpg", "jpeg", "rgb8; jpeg compressed bgr8", "png", ""])
def test_each_spelling_is_read_and_written_the_same(spelt):
    suffix = ".png" if spelt == "png" else ".jpg"
    message = CompressedImage(
        None, spelt, cv2.imencode(suffix, np.zeros((12, 12, 3), "u1"))[1].ravel()
    )
    drawn = repack(message, draw(unpack(message), PAINT))
    assert (drawn.format, drawn.data[:2].tolist()) == (spelt, message.data[:2].tolist())
    np.testing.assert_allclose(cv2.imdecode(drawn.data, 1)[5, 5], ORANGE[::-1], atol=20)


def test_float_compressed_depth_keeps_the_codes_that_it_does_not_change():
    a, b, codes = 10100.0, -1009.0, np.arange(0, 60000, 10, np.uint16).reshape(60, 100)
    data = struct.pack("<iff", 0, a, b) + cv2.imencode(".png", codes)[1].tobytes()
    message = CompressedImage(None, "32FC1; compressedDepth png", np.frombuffer(data, np.uint8))
    changed = repack(message, with_depths(unpack(message), np.int32([7]), np.array([2.0])))
    codes[0, 7] = a / 2 + b
    assert changed.data[:12].tobytes() == data[:12]
    np.testing.assert_array_equal(cv2.imdecode(changed.data[12:], cv2.IMREAD_UNCHANGED), codes)


@pytest.mark.parametrize("content", [b"", b"\x00\x00\x00\x01video", b"\xff\xd8\xff", b"\x89PNG"])
def test_a_corrupt_compressed_image_is_refused(content):
    with pytest.raises(InputError, match=r"corrupt|neither JPEG nor PNG"):
        unpack(CompressedImage(None, "jpeg", np.frombuffer(content, np.uint8)))


def test_another_encoding_gets_an_error_that_names_cv_bridge():
    with pytest.raises(
        InputError, match="cv_bridge cannot read" if HAS_BRIDGE else "needs cv_bridge"
    ):
        foreign.as_picture(image(np.zeros((4, 4), np.uint8), "h264"))


@pytest.mark.skipif(not HAS_BRIDGE, reason="cv_bridge is not installed")
def test_an_encoding_that_is_not_covered_here_goes_there_and_back_by_cv_bridge(monkeypatch):
    monkeypatch.setattr(foreign, "holds_picture", lambda encoding: False)  # We cover all it knows.
    original = image(np.full((12, 12, 3), (1, 2, 3), np.uint8), "bgr8")
    drawn = foreign.as_before(original, draw(foreign.as_picture(original), PAINT))
    assert drawn.encoding == "bgr8"
    assert array(drawn)[[0, 5], 5].tolist() == [[1, 2, 3], list(ORANGE[::-1])]

"""Shadows, gloss, and the exposure, blur and grain that a camera's inserts take on."""

import math

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from mr_sim_core.errors import InputError
from support.pictures import FLAT, array, ball, block, image, sensor_scene
from support.rig import Rig

LENS = {"width": 320, "height": 240, "fx": 200}
CAMERA = {"type": "camera", "input": "image", "output": "mr/image", "lens": LENS}
CARD = block((0, 0, 2.005), (0.8, 0.8, 0.01), colour=[0.5, 0.5, 0.5])  # 80 pixels across
INSIDE = np.s_[92:148, 132:188]
DOWN = {"xyz": [0, 0, 4], "rpy": [math.pi, 0, 0]}
SLANTING = {"light": {"direction": [1, 0, -1], "intensity": 0.6 * math.sqrt(2), "ambient": 0.4}}
GREY = np.full((240, 320, 3), 200, np.uint8)


def shown(rig, *pictures):
    for picture in pictures:
        time = rig.now + 0.04
        rig.send("/image", image(np.clip(picture, 0, 255).astype(np.uint8), "rgb8", time), at=time)
    return array(rig.last("/mr/image")).astype(float)


def matching():
    return Rig(sensor_scene(CAMERA | {"match": True}, card=CARD))


def room(sigma=(0, 0)):
    """Discs, whose edges run every way, with a lens's blur down and across."""
    fine, rng = np.full((960, 1280, 3), (110, 100, 90), np.uint8), np.random.default_rng(0)
    for y in range(80, 960, 200):
        for x in range(80, 1280, 200):
            centre = (np.array([x, y]) + rng.integers(40, size=2)).tolist()
            cv2.circle(fine, centre, 64, (190, 180, 170), -1)
    blurred = gaussian_filter(fine.astype("f4"), (4 * sigma[0], 4 * sigma[1], 0))
    return cv2.resize(blurred, (320, 240), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize(("deviation", "smear"), [(2, 0), (8, 0), (5, 0.6)])
def test_an_inserts_grain_is_the_pictures(deviation, smear):
    noise = gaussian_filter(
        np.random.default_rng(1).normal(size=(3, 240, 320, 3)), (0, smear, smear, 0)
    )
    out = shown(matching(), *room() + 0.5 + noise * deviation / noise.std())
    assert 1 / 1.25 < out[INSIDE].std(axis=(0, 1)).mean() / deviation < 1.25


def test_an_insert_follows_exposure_and_white_balance_within_five_frames():
    rig, gains = matching(), np.array([0.6, 0.5, 0.4])
    before = shown(rig, *[room()] * 3)[INSIDE].mean(axis=(0, 1))
    after = shown(rig, *[room() * gains] * 5)[INSIDE].mean(axis=(0, 1))
    np.testing.assert_allclose(after / before, gains, rtol=0.05)


@pytest.mark.parametrize("sigma", [(0, 0), (1.5, 1.5), (0.5, 2.0)])
def test_an_inserts_edges_are_as_blurred_as_the_pictures_each_way(sigma):
    plain, black = room(sigma), {**CARD, "colour": [0, 0, 0]}
    rig = Rig(sensor_scene(CAMERA | {"match": True}, card=black))
    out = shown(rig, plain)[..., 1]
    floor = out[120, 160]
    clear = np.clip((out - floor) / (plain[..., 1].astype(np.uint8) - floor), 0, 1)
    for profile, wanted in zip(
        (clear[68:92, 140:180].mean(1), clear[100:140, 108:132].mean(0)), sigma, strict=True
    ):
        slope, places = -np.diff(profile), np.arange(23)
        spread = math.sqrt(max(np.cov(places, aweights=slope.clip(0), bias=True), 0))
        assert spread == pytest.approx(wanted, abs=0.5)


def test_match_changes_nothing_away_from_the_insert_and_repeats():
    picture = (room() + np.random.default_rng(0).normal(0, 4, (240, 320, 3))).astype(np.uint8)
    out, again = shown(matching(), picture), shown(matching(), picture)
    assert (out == again).all()
    out[76:164, 116:204] = picture[76:164, 116:204]
    assert (out == picture).all()


def test_a_virtual_camera_has_nothing_to_match():
    with pytest.raises(InputError, match="a virtual camera has none"):
        Rig(sensor_scene(CAMERA | {"match": True}, real=False))


def from_above(shadows=True, **bodies):
    return shown(
        Rig(sensor_scene(CAMERA | {"shadows": shadows}, pose=DOWN, world=SLANTING, **bodies)), GREY
    )


def test_a_shadow_falls_where_the_light_sends_it_and_is_soft():
    floating = ball((-1, 0, 1.5), 0.4)
    out, plain = from_above(ball=floating), from_above(False, ball=floating)
    dark = (plain - out)[..., 1]
    y, x = np.indices(dark.shape)
    assert np.average(x, weights=dark) == pytest.approx(159.5 + 0.5 * 50, abs=2)
    assert np.average(y, weights=dark) == pytest.approx(119.5, abs=2)
    assert out[120, 184, 1] == pytest.approx(200 * 0.4, abs=3)  # The ambient light is left.
    assert dark.sum() / 120 == pytest.approx(math.pi * 0.4**2 * math.sqrt(2) * 50**2, rel=0.1)
    assert ((dark[:, 184] > 12) & (dark[:, 184] < 108)).sum() > 16
    assert (plain[:, 130:] == 200).all()
    assert (out[:, 250:] == 200).all()


def test_the_ground_darkens_beside_a_body_on_its_lit_side_too():
    out = from_above(crate=block((0, 0, 0.25), (0.5, 0.5, 0.5)))[120, :, 1]
    assert out[143] < 180 < out[135] < out[100] == 200


@pytest.mark.parametrize("reality", ["real", "virtual"])
def test_a_body_out_of_view_shades_a_proxy_or_another_body(reality):
    table = block((0, 0, 1), (2, 2, 2), reality=reality, colour=[0.5, 0.5, 0.5])
    lit, out = from_above(table=table), from_above(table=table, ball=ball((-2.2, 0, 4.2), 0.5))
    assert out[120, 160, 1] / lit[120, 160, 1] == pytest.approx(0.4, abs=0.03)
    assert out[30, 160, 1] == lit[30, 160, 1]


def test_gloss_gives_a_highlight_where_the_light_is_mirrored():
    light = {"ground": False, "light": {"direction": [-1, 0, 0], "intensity": 0.6, "ambient": 0.1}}
    shiny = ball((0, 0, 4), 1, colour=[0, 0, 0])
    shiny["shape"]["gloss"] = 1
    out = shown(Rig(sensor_scene(CAMERA, world=light, ball=shiny)), 0 * GREY)[120, :, 0]
    # The normal there is halfway between the ways to the light and to the eye.
    turn = next(
        a
        for a in np.arange(0, 1, 1e-3)
        if 2 * a + math.atan2(math.sin(a), 4 - math.cos(a)) > math.pi / 2
    )
    assert out.argmax() == pytest.approx(
        159.5 + 200 * math.sin(turn) / (4 - math.cos(turn)), abs=1.5
    )
    assert out.max() > 10 * out[150]


def test_a_fine_texture_is_even_from_afar(tmp_path):
    cv2.imwrite(
        str(tmp_path / "checks.png"), (np.indices((512, 512)).sum(axis=0) % 2 * 255).astype("u1")
    )
    card = {**CARD, "texture": str(tmp_path / "checks.png"), "colour": [1, 1, 1]}
    out = shown(Rig(sensor_scene(CAMERA, world=FLAT, card=card)), GREY)[INSIDE]
    assert np.abs(out - 128).max() < 3

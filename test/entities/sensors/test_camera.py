import json

import cv2
import numpy as np
import pytest

from mr_sim_bridge.codec import encode
from mr_sim_core.errors import InputError
from mr_sim_core.messages import CompressedImage, header, stamp_of
from mr_sim_core.vision.clouds import cloud_of
from mr_sim_core.vision.lens import Lens
from support.build import head, ns, odom, tf
from support.pictures import AHEAD, array, ball, block, image, info, sensor_scene, xyz
from support.rig import Rig

CAMERA = {"type": "camera", "input": "cam/image", "output": "mr/image"}
GREY = np.full((48, 64, 3), 90, np.uint8)
WALL = block((0, 0, 3.5), (50, 50, 1))
HALF_NEAR = np.where(np.arange(64) < 32, 2, 5).astype("f4") * np.ones((48, 1), "f4")


def rig_of(keys=None, **bodies):
    rig = Rig(sensor_scene(CAMERA | (keys or {}), **bodies))
    rig.send("/cam/camera_info", info())
    return rig


def red(rig):
    rig.send("/cam/image", image(GREY, "rgb8"))
    return (array(rig.last("/mr/image")) == (255, 0, 0)).all(axis=2)


def test_a_frame_that_nothing_touches_is_not_encoded_again():
    rig = rig_of(behind=ball((0, 0, -3), 1))
    jpeg = cv2.imencode(".jpg", GREY, [cv2.IMWRITE_JPEG_QUALITY, 30])[1].ravel()
    rig.send("/cam/image", sent := CompressedImage(header(ns(1), "camera"), "jpeg", jpeg))
    assert rig.counts("sensor:camera").placed == 1
    assert bytes(rig.sent["/mr/image"][0].raw) == bytes(encode(sent))


def test_an_image_passes_until_camera_info_comes_and_then_each_has_its_own():
    rig = Rig(sensor_scene(CAMERA, wall=WALL))
    assert not red(rig).any()
    assert "no CameraInfo" in rig.interactions[-1].outcome.reason
    rig.send("/cam/camera_info", info())
    for time in (1.1, 1.2):
        rig.send("/cam/image", image(GREY, "rgb8", time), at=time)
    assert [stamp_of(m) for m in rig.out("/mr/camera_info")] == [ns(1.1), ns(1.2)]
    assert (array(rig.last("/mr/image")) == (255, 0, 0)).all()


def test_the_scene_can_give_the_calibration():
    rig = Rig(sensor_scene(CAMERA | {"lens": {"width": 64, "height": 48, "fx": 50}}, wall=WALL))
    assert red(rig).all()
    np.testing.assert_array_equal(rig.last("/mr/camera_info").k, info().k)


def test_without_a_subscriber_nothing_is_done():
    rig = rig_of(wall=WALL)
    rig.host.wanted = lambda wire: False
    rig.send("/cam/image", image(GREY, "rgb8"))
    assert not rig.sent
    assert rig.runtime.message_parts["sensor:camera"].behaviour._renderer is None


def test_an_unreadable_image_passes_through_with_the_reason():
    rig = rig_of(wall=WALL)
    rig.send("/cam/image", image(GREY, "h264"))
    assert rig.last("/mr/image").encoding == "h264"
    assert "cv_bridge" in rig.interactions[-1].detail


def test_a_proxy_hides_and_is_never_drawn():
    shown = red(rig_of(wall=WALL, door=block((-5, 0, 2.05), (10, 10, 0.1), reality="real")))
    assert not shown[:, :31].any()
    assert shown[:, 33:].all()


@pytest.mark.parametrize("step", [1, 2])
def test_aligned_depth_hides_at_any_resolution(step):
    rig = rig_of({"depth": "depth"}, wall=WALL)
    rig.send("/depth", image(HALF_NEAR[::step, ::step], "32FC1"))
    rig.send("/depth", image(HALF_NEAR * 9, "32FC1", time=1.2))
    np.testing.assert_array_equal(red(rig), HALF_NEAR > 3)


@pytest.mark.parametrize(("fill", "leaks"), [(4, False), (3, True)])
def test_a_narrow_hole_in_the_depth_takes_the_farther_of_its_sides(fill, leaks):
    rig, holed = rig_of({"depth": "depth", "depth_fill": fill}, wall=WALL), HALF_NEAR.copy()
    holed[:, 10:14] = holed[:, 30:34] = np.nan
    rig.send("/depth", image(holed, "32FC1"))
    shown = red(rig)
    assert shown[:, 10:14].any() == leaks
    assert shown[:, 30:].all()


def test_stale_depth_hides_nothing_and_the_outcome_is_partial():
    rig = rig_of({"depth": "depth"}, wall=WALL)
    rig.send("/depth", image(HALF_NEAR, "32FC1", time=0.5))
    assert red(rig).all()
    assert rig.interactions[-1].outcome[:2] == (
        "partial",
        "no fresh depth hides the virtual bodies",
    )


def test_a_sparse_cloud_in_another_frame_hides_without_gaps():
    rig = rig_of({"cloud": "cloud"}, wall=WALL)
    points = np.zeros((60, 40), [(axis, "f4") for axis in "xyz"])
    points["y"], points["x"] = np.mgrid[-30:30, -40:0] * 0.06
    rig.runtime.add_frames(tf(0, "camera", "lidar", (0, 0, 2)), True, ns(1), ns(1))
    points["z"] = 0.01
    rig.send("/cloud", cloud_of(header(ns(1), "lidar"), points, True))
    shown = red(rig)
    assert not shown[:, :31].any()
    assert shown[:, 33:].all()


def test_a_camera_on_a_moving_robot_draws_from_where_it_was_at_the_stamp():
    scene = sensor_scene(CAMERA, pose={"rpy": AHEAD}, mark=ball((5, 0, 0), 0.3))
    robot = {"reality": "real", "behaviours": [{"type": "position", "input": "odom"}]}
    scene["entities"]["robot"] = robot | {"children": {"sensor": scene["entities"].pop("sensor")}}
    rig = Rig(scene)
    rig.send("/cam/camera_info", info())
    rig.send("/odom", odom(0.9, y=0.9))
    rig.send("/odom", odom(1.1, y=1.1), at=1.1)
    rows, columns = np.nonzero(red(rig))
    np.testing.assert_allclose((columns.mean(), rows.mean()), (31.5 + 10, 23.5), atol=0.3)


def test_ground_truth_gives_ids_boxes_and_the_visible_fraction():
    crate = block((0, 0, 5.5), (2, 1, 1), id=7) | {"class": 'a "crate"'}
    rig = rig_of({"ids": "ids", "truth": "truth", "depth": "depth"}, crate=crate)
    rig.send("/depth", image(np.where(HALF_NEAR < 3, HALF_NEAR, 0), "32FC1"))
    red(rig)
    expected = np.zeros((48, 64))
    expected[19:29, 32:42] = 7
    np.testing.assert_array_equal(array(rig.last("/ids"), "<u2"), expected)
    (found,) = json.loads(rig.last("/truth").data)["objects"]
    box3d = {"centre": [0, 0, 5.5], "orientation": [0, 0, 0, 1], "size": [2, 1, 1]}
    named = {"id": 7, "entity": "crate", "class": 'a "crate"'}
    assert found == named | {"hits": 100, "visible": 0.5, "box": [32, 19, 10, 10], "box3d": box3d}


def test_the_parts_of_a_thing_with_a_class_are_one_object():
    parts = {"left": block((-1, 0, 0), (1, 1, 1)), "right": block((1, 0, 0), (1, 1, 1))}
    pair = {"class": "pair", "id": 3, "pose": {"xyz": [0, 0, 5.5]}, "children": parts}
    red(rig := rig_of({"ids": "ids", "truth": "truth"}, pair=pair))
    (found,) = json.loads(rig.last("/truth").data)["objects"]
    assert (found["entity"], found["visible"], found["box3d"]["size"]) == ("pair", 1, [3, 1, 1])
    assert set(array(rig.last("/ids"), "<u2").ravel()) == {0, 3}


def test_a_virtual_camera_sees_proxies_and_textures_against_its_sky(tmp_path):
    cv2.imwrite(str(file := tmp_path / "green.png"), np.full((4, 4, 3), (0, 200, 0), np.uint8))
    bodies = {"twin": ball((-1, 0, 4), 0.5, reality="real"), "poster": block((1, 0, 4), (1, 1, 1))}
    bodies["poster"] |= {"texture": str(file), "colour": None}
    camera = CAMERA | {"lens": {"width": 64, "height": 48, "fx": 50}, "background": [0, 0, 1]}
    rig = Rig(sensor_scene(camera, real=False, **bodies))
    rig.run_to(1.99)
    assert len(rig.out("/mr/image")) == len(rig.out("/mr/camera_info")) == 15
    seen = array(rig.last("/mr/image"))[24, [19, 31, 45]]
    assert seen.tolist() == [[255, 0, 0], [0, 0, 255], [0, 200, 0]]
    assert rig.last("/tf_static").transforms[0].child_frame_id == "sensor"


def test_a_virtual_cameras_frustum_passes_through_its_corners():
    rig = Rig(sensor_scene(CAMERA | {"lens": {"width": 64, "height": 48, "fx": 32}}, real=False))
    lines = np.array(rig.runtime.message_parts["sensor:camera"].behaviour.outline())
    ends = lines[~lines[:, 0].any(axis=1), 1]
    np.testing.assert_allclose(np.abs(ends / ends[:, 2:]), [(1, 0.75, 1)] * 4)


def test_depth_is_z_and_honours_its_limits():
    keys = {"type": "depth", "range_min": 1, "range_max": 10}
    bodies = {"wall": block((-25, 0, 3.5), (50, 50, 1)), "fly": ball((0, 0, 0.5), 0.05)}
    rig = rig_of(keys, far=block((0, 0, 20), (90, 90, 1)), **bodies)
    real = np.full((48, 64), np.nan, ">f4")
    real[0, :2] = -np.inf, 2.5
    rig.send("/cam/image", image(real, "32FC1"))
    found = array(rig.last("/mr/image"), ">f4")
    np.testing.assert_array_equal(found[0], [-np.inf, 2.5] + [3] * 30 + [np.nan] * 32)
    assert found[24, 32] == -np.inf


def test_laser_cloud_depth_camera_and_sonar_agree_where_a_body_is():
    centre, lens = np.array([3.0, 0.4, 0.0]), {"width": 320, "height": 240, "fx": 300}
    flat = [{"type": "laser", "output": "scan", "beams": 2000}]
    flat += [{"type": "range", "output": "sonar", "fov": 0.5}]
    flat += [
        {"type": "point_cloud", "output": "cloud", "model": "ouster_os1_32", "organised": False}
    ]
    eyes = [{"type": kind, "output": f"{kind}/image", "lens": lens} for kind in ("depth", "camera")]
    eye = {"pose": {"rpy": AHEAD}, "behaviours": eyes}
    rig = Rig(sensor_scene(*flat, real=False, eye=eye, ball=ball(centre, 0.3)))

    def fitted(points):
        """The centre of the circle or sphere through the points."""
        terms = np.c_[2 * points, np.ones(len(points))]
        return np.linalg.lstsq(terms, (points**2).sum(axis=1), rcond=None)[0][:-1]

    scan, depths = rig.last("/scan"), array(rig.last("/depth/image"), "<f4")
    hit = np.flatnonzero(np.isfinite(scan.ranges))
    returns = scan.ranges[hit] * np.exp(1j * (scan.angle_min + hit * scan.angle_increment))
    v, u = np.nonzero(np.isfinite(depths))
    seen = np.c_[np.ones(len(u)), (159.5 - u) / 300, (119.5 - v) / 300] * depths[v, u, None]
    np.testing.assert_allclose(fitted(np.c_[returns.real, returns.imag]), centre[:2], atol=1e-3)
    np.testing.assert_allclose(fitted(xyz(rig.last("/cloud"))), centre, atol=1e-3)
    np.testing.assert_allclose(fitted(seen), centre, atol=1e-3)
    assert rig.last("/sonar").range == pytest.approx(np.linalg.norm(centre) - 0.3, abs=3e-3)
    np.testing.assert_array_equal(
        array(rig.last("/camera/image"))[..., 2] < 115, np.isfinite(depths)
    )


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"input": None}, "needs an 'input'"),
        ({"lens": {"fov": 60}}, "fov"),
        ({"lens": {"fov": 3.2}}, "radians"),
        ({"lens": {"fov": 1, "fx": 300}}, "not both"),
        ({"lens": {"model": "fishy", "distortion": [0.1]}}, "'fishy' is unknown"),
        ({"depth_info": "somewhere"}, "need a 'depth'"),
    ],
)
def test_a_wrong_camera_is_refused(keys, complaint):
    with pytest.raises(InputError, match=complaint):
        Rig(sensor_scene(CAMERA | keys))


def test_a_texture_that_is_no_picture_is_refused(tmp_path):
    (file := tmp_path / "poster.png").write_text("not a picture")
    with pytest.raises(InputError, match=r"'wall': the texture .*poster.png cannot be read"):
        rig_of(wall=WALL | {"texture": str(file)})


def test_an_edit_shows_in_the_next_frame_without_a_new_ray_table(monkeypatch):
    rig = rig_of(wall=WALL)
    assert red(rig).all()
    monkeypatch.setattr(Lens, "rays", lambda lens: pytest.fail("the ray table was made again"))
    rig.world.set("wall.shape.box", [0.5, 50, 1])
    assert 0 < red(rig).mean() < 0.5


@pytest.mark.parametrize(
    ("frames", "column"),
    [
        (("left", "left"), 21.5),
        (("infra2", "infra1"), 31.5),
        (("right_optical", "right_optical"), 31.5),
    ],
)
def test_the_baseline_of_a_right_camera_counts_once(frames, column):
    rig = Rig(sensor_scene(CAMERA | {"rectified": True}, ball=ball((0, 0, 1), 0.1)))
    p = [50, 0, 31.5, -10, 0, 50, 23.5, 0, 0, 0, 1, 0]  # 20 cm to the right
    rig.send("/cam/camera_info", info(p=p, header=head(0, frames[1])))
    rig.send("/cam/image", image(GREY, "rgb8", frame=frames[0]))
    columns = np.nonzero((array(rig.last("/mr/image")) == (255, 0, 0)).all(axis=2))[1]
    assert columns.mean() == pytest.approx(column, abs=0.5)
    assert rig.last("/mr/camera_info").header.frame_id == frames[1]


@pytest.mark.parametrize(("rectified", "k"), [(False, [50, 31, 51, 23]), (True, [45, 30, 46, 22])])
def test_a_file_from_camera_calibration_serves_as_the_lens(tmp_path, rectified, k):
    (file := tmp_path / "ost.yaml").write_text(
        "image_width: 64\nimage_height: 48\ndistortion_model: plumb_bob\n"
        "camera_matrix: {data: [50., 0., 31., 0., 51., 23., 0., 0., 1.]}\n"
        "distortion_coefficients: {data: [-0.1, 1e-05, 0, 0, 0]}\n"
        "projection_matrix: {data: [45., 0., 30., 0., 0., 46., 22., 0., 0., 0., 1., 0.]}"
    )
    red(rig := rig_of({"lens": str(file), "rectified": rectified}))
    published = rig.last("/mr/camera_info")
    assert (published.k[[0, 2, 4, 5]].tolist(), published.d[0]) == (k, 0 if rectified else -0.1)

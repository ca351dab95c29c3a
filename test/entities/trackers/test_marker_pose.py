from dataclasses import replace

import cv2
import numpy as np
import pytest

import mr_sim
from mr_sim_core.errors import InputError
from mr_sim_core.messages import pose_of
from support import build
from support.posters import (
    LENSES,
    apart,
    image,
    info,
    intrinsics,
    looking,
    marker,
    matrix,
    photograph,
    sheet,
    written,
)

ROOM = {
    3: matrix((-0.22, 0, 0)),
    8: matrix((0.2, 0.15, 0.05), (0.1, -0.4, 1)),
    21: matrix((0.15, -0.17, 0), (-0.3, 0, -2)),
}
PRINTS = [marker(number, 0.15, pose) for number, pose in ROOM.items()]
EYE = looking((0.3, -0.2, 0.95), roll=0.2)
BEAD = {"shape": {"sphere": {"radius": 0.02}}, "colour": [1, 0, 0]}
DRAW = {"type": "camera", "input": "image", "output": "mr/image"}


def register(room=ROOM, **keys):
    markers = [{"id": i, "size": 0.15, "pose": written(pose)} for i, pose in room.items()]
    given = {"type": "marker_pose", "input": "image", "output": "pose", "markers": markers}
    return given | {"dictionary": "5x5_100"} | keys


def eye(*behaviours):
    return {"eye": {"reality": "real", "behaviours": list(behaviours or [register()])}}


def red_spot(picture):
    pixels = picture.data.reshape(picture.height, picture.width, 3).astype(int)
    return np.argwhere(pixels[..., 0] > pixels[..., 1] + 30).mean(axis=0)[::-1]


def origin_seen_from(camera):
    x, y, z = intrinsics("none")[0] @ np.linalg.inv(camera)[:3, 3]
    return x / z, y / z


@pytest.mark.parametrize(
    ("model", "encoding"), list(zip(LENSES, ("mono8", "jpeg", "png", "rgb8"), strict=True))
)
def test_finds_the_camera_through_every_lens_and_encoding(filming, model, encoding):
    rig = filming(eye(), model)
    for camera in (EYE, looking((0, 0, 1)), looking((-0.5, 0.3, 0.7), roll=3)):
        rig.show(photograph(camera, PRINTS, model), encoding)
        metres, degrees = apart(rig.where(), camera)
        assert metres < 0.004
        assert degrees < 0.25
        assert pose_of(rig.last("/pose")) == rig.where()
    assert rig.last("/pose").header.frame_id == "odom"


def test_an_apriltag_is_upright_as_apriltag_prints_it(filming):
    rows = ["110101", "011101", "011000", "101000", "010110", "000100"]  # tag36h11, id 0
    tag = sheet([[int(bit) for bit in row] for row in rows], 0.15, matrix())
    rig = filming(eye(register({0: matrix()}, dictionary="tag36h11")))
    rig.show(photograph(EYE, [tag]))
    assert apart(rig.where(), EYE)[0] < 0.01


def test_markers_far_from_the_origin_are_as_good(filming):
    far = matrix((500_000, 4_000_000, 30), (1.2, 0, 2))
    rig = filming(eye(register({number: far @ pose for number, pose in ROOM.items()})))
    rig.show(photograph(EYE, PRINTS))
    assert apart(rig.where(), far @ EYE)[0] < 0.003


def test_a_rectified_right_image_places_the_frame_of_the_pair(filming):
    p = np.c_[intrinsics("none")[0], (-550 * 0.12, 0, 0)]
    rig = filming(eye(register(rectified=True)), "plumb_bob", p=p.ravel())
    rig.show(photograph(EYE @ matrix((0.12, 0, 0)), PRINTS))
    assert apart(rig.where(), EYE)[0] < 0.003


@pytest.mark.parametrize("behaviours", [(register(), DRAW), (DRAW, register())])
def test_the_camera_draws_with_each_pictures_own_pose_or_not_at_all(filming, behaviours):
    rig = filming(eye(*behaviours) | {"bead": BEAD})
    shaky = [looking((0.3, -0.2, 0.95), (0.06 * (-1) ** i, 0.01 * i, 0)) for i in range(9)]
    for number, camera in enumerate(shaky):
        grey = photograph(camera, [] if number == 7 else PRINTS)
        rig.show(grey, "rgb8", after=0.15)
        rig.run_to(rig.now + 0.001)
        if number == 7:
            rig.run_to(rig.now + 0.2)
            assert (rig.last("/mr/image").data[::3] == grey.ravel()).all()
        else:
            assert red_spot(rig.last("/mr/image")) == pytest.approx(
                origin_seen_from(camera), abs=0.5
            )
    assert len(rig.out("/mr/image")) == len(shaky)


def test_a_repeated_stamp_gets_its_own_pose(filming):
    rig, other = filming(eye()), looking((0.2, -0.2, 0.9))
    rig.show(photograph(EYE, PRINTS))
    rig.show(photograph(other, PRINTS), after=0)
    assert apart(rig.where(), other)[0] < 0.003


@pytest.mark.parametrize(
    ("prints", "reason"),
    [
        ([], "no known marker is in view"),
        ([marker(4, 0.15, ROOM[3])], "no known marker is in view"),
        ([PRINTS[0], marker(3, 0.15, ROOM[8])], "no known marker is in view"),
        ([PRINTS[0], marker(8, 0.15, ROOM[21])], "the markers do not fit the scene"),
    ],
    ids=["none", "unknown", "twice", "disagreeing"],
)
def test_a_picture_without_a_pose_fails_and_leaves_no_stale_one(filming, prints, reason):
    rig = filming(eye())
    rig.show(photograph(EYE, PRINTS))
    rig.show(photograph(EYE, prints))
    assert rig.where() is None
    assert rig.counts("eye:marker_pose").failures == {reason: 1}
    assert len(rig.out("/pose")) == 1
    rig.show(photograph(EYE, PRINTS))
    assert apart(rig.where(), EYE)[0] < 0.003


def test_a_corrupt_picture_or_a_missing_calibration_is_a_counted_failure(filming):
    rig = filming(eye(), None)
    rig.show(photograph(EYE, PRINTS))
    rig.send("/camera_info", info())
    rig.show(photograph(EYE, PRINTS))
    assert rig.where()
    good = image(rig.now + 0.1, photograph(EYE, PRINTS), "jpeg")
    rig.send("/image", replace(good, data=good.data[:40]))
    assert rig.where() is None
    assert set(rig.counts("eye:marker_pose").failures) == {
        "no CameraInfo has arrived on 'camera_info'",
        "the image cannot be used",
    }


def test_a_marker_that_was_moved_is_outvoted(filming):
    rig = filming(eye())
    rig.show(photograph(EYE, [*PRINTS[:2], marker(21, 0.15, matrix((0.05, -0.2, 0)))]))
    assert apart(rig.where(), EYE)[0] < 0.004


def test_a_small_marker_that_could_tilt_either_way_needs_a_recent_pose(filming):
    small = {"id": 5, "size": 0.05}
    keys = register({3: ROOM[3]})
    rig = filming(eye(keys | {"markers": [*keys["markers"], small]}))
    camera = looking((0.4, 0, 1.1))
    alone = photograph(camera, [marker(5, 0.05, matrix())])
    rig.show(alone)
    assert rig.counts("eye:marker_pose").failures == {"the pose is ambiguous": 1}
    rig.show(photograph(camera, PRINTS[:1]))
    rig.show(alone)
    assert apart(rig.where(), camera)[1] < 3  # The other tilt is 40° away.


@pytest.mark.parametrize("by", ["scene", "tf"])
def test_the_camera_places_the_robot_that_carries_it(filming, by):
    mount = matrix((0.1, 0, 0.3), (-1.5, 0, -1.6))
    camera = {"behaviours": [register()]} | ({"pose": written(mount)} if by == "scene" else {})
    tracked = {"type": "tracked"} | ({"frame": "base_link"} if by == "tf" else {})
    robot = {"reality": "real", "behaviours": [tracked], "children": {"eye": camera}}
    rig = filming({"robot": robot | {"pose": {"xyz": [9, 9, 0]}}})
    if by == "tf":
        rig.send("/tf_static", build.tf(0, "base_link", "optical", **written(mount)))
    rig.show(photograph(EYE, PRINTS))
    assert apart(rig.where("robot.eye"), EYE)[0] < 0.003
    assert apart(rig.where("robot"), EYE @ np.linalg.inv(mount))[0] < 0.004
    rig.show(photograph(EYE, []))
    assert rig.where("robot") is None


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({"markers": []}, "at least one marker"),
        ({"markers": [{"id": 1, "size": 1}] * 2}, "marker 1 is listed 2 times"),
        ({"markers": {"id": 100, "size": 1}}, "ids from 0 to 99"),
        ({"markers": {"id": 1, "size": 0}}, "size"),
        ({"dictionary": "5x5"}, "5x5_100"),
    ],
)
def test_a_wrong_marker_is_refused(filming, keys, text):
    with pytest.raises(InputError, match=text):
        filming(eye(register(**keys)))


def test_a_guard_holds_a_robot_whose_camera_is_lost(filming):
    guard = {"type": "drive_guard", "input": "mr/cmd_vel", "output": "cmd_vel"}
    robot = {"reality": "real", "shape": {"sphere": {"radius": 0.1}}}
    robot["behaviours"] = [{"type": "tracked"}, guard]
    robot["children"] = {"eye": {"pose": {"xyz": [0, 0, 0.1]}, "behaviours": [register()]}}
    rig, speeds = filming({"robot": robot}), []
    for prints in (PRINTS, PRINTS, PRINTS, []):
        rig.show(photograph(EYE, prints))
        rig.send("/mr/cmd_vel", build.twist(0.2))
        speeds.append(rig.last("/cmd_vel").linear.x)
    assert speeds[2:] == [0.2, 0]


def test_a_robot_whose_cameras_mount_is_unknown_is_refused(filming):
    robot = {"reality": "real", "behaviours": [{"type": "tracked"}], "children": eye()}
    with pytest.raises(InputError, match=r"where is 'robot\.eye' mounted"):
        filming({"robot": robot})


def test_a_replay_draws_with_each_pictures_own_pose(tmp_path):
    shaky = [looking((0.3, -0.2, 0.95), (0.06 * (-1) ** i, 0, 0)) for i in range(4)]
    greys = [photograph(camera, [] if i == 2 else PRINTS) for i, camera in enumerate(shaky)]
    records = [("/camera_info", build.T0, info())] + [
        ("/image", build.T0 + 0.1 + i / 30, image(build.T0 + 22 + i / 30, grey, "rgb8"))
        for i, grey in enumerate(greys)
    ]
    scene = {"version": 1, "world": {"ground": False}, "entities": eye(register(), DRAW)}
    scene["entities"]["bead"] = BEAD
    made = mr_sim.augment(scene, build.write_bag(tmp_path / "in", records))
    drawn = [record.message for record in made if record.topic == "/mr/image"]
    assert (drawn[2].data[::3] == greys[2].ravel()).all()
    for i in (0, 1, 3):
        assert red_spot(drawn[i]) == pytest.approx(origin_seen_from(shaky[i]), abs=0.5)


@pytest.mark.slow
def test_live_the_camera_draws_with_each_pictures_own_pose_and_other_processes_follow(ros):
    laser = {"type": "laser", "output": "scan", "beams": 1, "angle_min": 0, "angle_max": 0}
    entities = eye(register(), DRAW) | {"bead": BEAD}
    entities["eye"]["shape"] = {"sphere": {"radius": 0.2}}
    entities["scanner"] = {"pose": {"xyz": [-2, -0.2, 0.95]}, "behaviours": [laser]}
    ros.run(
        build.save(ros.folder, {"version": 1, "world": {"ground": False}, "entities": entities})
    )
    drawn = ros.collect("/mr/image", "sensor_msgs/msg/Image")
    scans = ros.collect("/scan", "sensor_msgs/msg/LaserScan")
    infos = ros.publisher("/camera_info", "sensor_msgs/msg/CameraInfo", subscribers=1)
    images = ros.publisher("/image", "sensor_msgs/msg/Image", subscribers=1)
    ros.wait_active("/mr/world", "/mr/eye", "/mr/scanner")

    def answer(grey):
        """Shows a picture until it comes back."""
        stamp = ros.node.get_clock().now().nanoseconds / 1e9
        message = image(stamp, grey, "rgb8")
        return ros.until(
            lambda: next((each for each in drawn if each.header == message.header), None),
            lambda: (infos.send(info()), images.send(message)),
            period=0.1,
        )

    first = photograph(EYE, PRINTS)
    ros.until(lambda: (answer(first).data[::3] != first.ravel()).any() and scans)
    for i in range(4):
        camera = looking((0.3, -0.2, 0.95), (0.06 * (-1) ** i, 0, 0))
        spot = red_spot(answer(photograph(camera, PRINTS)))
        assert spot == pytest.approx(origin_seen_from(camera), abs=0.5)
    ros.until(lambda: abs(scans[-1].ranges[0] - 2.1) < 0.01, lambda: answer(first))
    blank = photograph(EYE, [])
    assert (answer(blank).data[::3] == blank.ravel()).all()
    ros.until(lambda: scans[-1].ranges[0] == np.inf)


def test_virtual_plates_sit_on_the_real_markers(data, tmp_path):
    """Marker 110 places the camera, and the six others each place a plate of their own."""
    bag, topic = data / "camera" / "raspicam_aruco.bag", "/raspicam_node/image/compressed"
    keys = {"input": topic, "dictionary": "DICT_5X5_1000"}
    plate = {"reality": "virtual", "shape": {"box": [0.14, 0.14, 0.0001]}, "colour": [0, 1, 0]}
    entities = eye(
        {"type": "marker_pose", "markers": {"id": 110, "size": 0.14}} | keys,
        {"type": "marker_tracker"} | keys,
        {"type": "camera", "input": topic, "output": "mr/image/compressed"},
    ) | {"plate": plate}
    for number in (100, 103, 106, 107, 111, 112):
        tracked = {"type": "tracked", "markers": {"id": number, "size": 0.14}}
        entities[f"m{number}"] = {"reality": "real", "behaviours": [tracked]}
        entities[f"m{number}"]["children"] = {"plate": plate}
    made = mr_sim.augment({"version": 1, "world": {"ground": False}, "entities": entities}, bag)
    [drawn] = [record.message for record in made if record.topic == "/mr/image/compressed"]
    (tmp_path / "drawn.jpg").write_bytes(drawn.data.tobytes())
    after = cv2.imdecode(drawn.data, cv2.IMREAD_COLOR).astype(int)
    green = after[..., 1] - after[..., 2] > 50
    before = cv2.imdecode(build.read_bag(bag)[topic][0].data, cv2.IMREAD_GRAYSCALE)
    aruco, dictionary = cv2.aruco, cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_1000)
    if hasattr(aruco, "ArucoDetector"):
        outlines = aruco.ArucoDetector(dictionary).detectMarkers(before)[0]
    else:
        outlines = aruco.detectMarkers(before, dictionary)[0]
    assert len(outlines) == 7
    real = cv2.fillPoly(np.zeros_like(before), [o.round().astype(np.int32) for o in outlines], 1)
    two_pixels = np.ones((5, 5), np.uint8)
    assert green[cv2.erode(real, two_pixels) > 0].all()
    assert not green[cv2.dilate(real, two_pixels) == 0].any()

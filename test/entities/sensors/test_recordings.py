"""Cameras and clouds on real recordings."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mr_sim
from mr_sim_core.messages import stamp_of
from support.pictures import array, ball, block, fields, image, info, recorded, sensor_scene, xyz
from support.rig import Rig

CAMERA = {"type": "camera", "input": "image", "info": "info", "output": "mr/image"}
DEPTH, COLOUR = "/device_0/sensor_0/Depth_0/", "/device_0/sensor_1/Color_0/"


@pytest.mark.parametrize("view", range(6))
def test_beads_land_on_the_chessboards_corners(data, view):
    folder = data / "camera/chessboard"
    file = cv2.FileStorage(str(folder / "left_intrinsics.yml"), cv2.FILE_STORAGE_READ)
    names = "camera_matrix", "distortion_coefficients", "extrinsic_parameters"
    k, d, poses = (file.getNode(name).mat() for name in names)
    board, (turn, shift) = np.mgrid[:9, :6, :1].reshape(3, -1).T * 0.025, poses[view].reshape(2, 3)
    corners = cv2.projectPoints(board, turn, shift, k, d)[0][:, 0]
    centres = Rotation.from_rotvec(turn).apply(board) + shift
    rig = Rig(sensor_scene(CAMERA, **{f"b{i}": ball(at, 0.003) for i, at in enumerate(centres)}))
    real = cv2.imread(str(folder / f"left0{view + 1}.jpg"))
    rig.send("/info", info(640, 480, k=k.ravel(), d=d.ravel(), distortion_model="plumb_bob"))
    rig.send("/image", image(real, "bgr8"))
    mixed = array(rig.last("/mr/image")).astype(float)
    opacity, (y, x) = (mixed[..., 2] - mixed[..., 1]) / 255, np.nonzero((mixed != real).any(axis=2))
    distances = np.linalg.norm(np.c_[x, y][:, None] - corners, axis=2)
    own = distances.argmin(axis=1)
    found = [np.average(np.c_[x, y][own == i], 0, opacity[y, x][own == i]) for i in range(54)]
    error = np.linalg.norm(found - corners, axis=1).mean()
    print(f"mean {error:.3f} px")
    assert error < 0.3
    assert distances.min(axis=1).max() < 10


def test_a_body_sits_on_each_real_marker(data):
    bag = data / "camera/raspicam_aruco.bag"
    messages = recorded(bag)
    lens, real = messages["/raspicam_node/camera_info"], messages["/raspicam_node/image/compressed"]
    real, k = cv2.imdecode(real.data, cv2.IMREAD_COLOR), lens.k.reshape(3, 3)
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_1000)
    if hasattr(cv2.aruco, "ArucoDetector"):
        outlines = cv2.aruco.ArucoDetector(markers).detectMarkers(real)[0]
    else:
        outlines = cv2.aruco.detectMarkers(real, markers)[0]
    square, plates = 0.07 * np.array([(-1, 1, 0), (1, 1, 0), (1, -1, 0), (-1, -1, 0)]), {}
    for i, outline in enumerate(outlines):
        _, turn, shift = cv2.solvePnP(square, outline[0], k, lens.d, flags=cv2.SOLVEPNP_ITERATIVE)
        plates[f"p{i}"] = block(shift.ravel(), (0.14, 0.14, 0.001))
        plates[f"p{i}"]["pose"]["rpy"] = Rotation.from_rotvec(turn.ravel()).as_euler("xyz").tolist()
    topics = {"input": "raspicam_node/image/compressed", "output": "mr/image/compressed"}
    out = {
        r.topic: r.message
        for r in mr_sim.augment(sensor_scene({"type": "camera"} | topics, **plates), bag)
    }
    assert out["/mr/image/compressed"].format == "jpg"
    assert stamp_of(out["/mr/camera_info"]) == stamp_of(out["/mr/image/compressed"])
    mixed = cv2.imdecode(out["/mr/image/compressed"].data, cv2.IMREAD_COLOR).astype(int)
    red = (mixed[..., 2] - mixed[..., 1] > 128) & (np.abs(mixed - real).sum(axis=2) > 100)
    marked = np.zeros(red.shape, np.uint8)
    cv2.fillPoly(
        marked, [np.rint(outline[0] * 16).astype(np.int32) for outline in outlines], 1, shift=4
    )
    assert len(outlines) == 7
    assert (red & (marked > 0)).sum() / (red | (marked > 0)).sum() > 0.95


@pytest.fixture
def realsense(data):
    messages = recorded(data / "camera/realsense_depth.bag")
    metres = array(messages[DEPTH + "image/data"], "<u2") / 1000
    return messages, metres, float(np.median(metres[metres > 0])) + 0.0003


def test_real_surfaces_cut_a_body_in_the_depth_image(realsense):
    messages, metres, z = realsense
    rig = Rig(sensor_scene(CAMERA | {"type": "depth"}, wall=block((0, 0, z + 0.5), (50, 50, 1))))
    rig.send("/info", messages[DEPTH + "info/camera_info"])
    rig.send("/image", messages[DEPTH + "image/data"])
    mixed = rig.last("/mr/image")
    assert mixed.encoding == "mono16"
    expected = np.where((metres > 0) & (metres < z), metres, z)
    np.testing.assert_array_equal(array(mixed, "<u2"), np.rint(expected * 1000))


def test_depth_that_is_not_aligned_cuts_a_body_in_the_colour_image(realsense):
    messages, metres, z = realsense
    to_colour = messages[COLOUR + "tf/0"]
    p, q = to_colour.translation, to_colour.rotation
    turn, shift = Rotation.from_quat([q.x, q.y, q.z, q.w]), [p.x, p.y, p.z]
    mount = {"xyz": shift, "rpy": turn.as_euler("xyz").tolist()}
    camera = CAMERA | {"depth": "depth", "depth_info": "depth_info", "depth_pose": mount}
    rig = Rig(sensor_scene(camera, wall=block((0, 0, z + 0.5), (50, 50, 1))))
    lenses = [messages[name + "info/camera_info"] for name in (DEPTH, COLOUR)]
    rig.send("/depth_info", lenses[0])
    rig.send("/info", lenses[1])
    rig.send("/depth", messages[DEPTH + "image/data"])
    rig.send("/image", messages[COLOUR + "image/data"])
    drawn = (array(rig.last("/mr/image")) == (255, 0, 0)).all(axis=2)

    y, x = np.nonzero(metres)
    rays = np.linalg.solve(lenses[0].k.reshape(3, 3), [x, y, np.ones(len(x))]).T
    points = turn.apply(rays * metres[y, x, None]) + shift
    u, v = np.rint(points @ lenses[1].k.reshape(3, 3).T / points[:, 2:]).astype(int).T[:2]
    inside = (u >= 0) & (u < 640) & (v >= 0) & (v < 480)
    near, far = inside & (points[:, 2] < z - 0.005), inside & (points[:, 2] > z + 0.02)
    assert min(near.sum(), far.sum()) > 5000
    assert not drawn[v[near], u[near]].any()
    assert drawn[v[far], u[far]].mean() > 0.98


@pytest.fixture
def ouster(data):
    messages = recorded(data / "cloud/ouster_os1.mcap").values()
    return next(message for message in messages if hasattr(message, "point_step"))


def lidar(**bodies):
    return Rig(sensor_scene({"type": "point_cloud", "input": "in", "output": "out"}, **bodies))


def test_the_ouster_shows_a_body_against_open_sky_and_keeps_every_other_byte(ouster):
    centre = np.array([0, 6, 1.0])
    rig = lidar(balloon=ball(centre, 1.0))
    rig.send("/in", ouster)
    mixed = rig.last("/out")
    differs = (mixed.data != ouster.data).reshape(-1, 48)
    moved, points = differs.any(axis=1), xyz(mixed)
    assert (fields(ouster)["range"][moved] == 0).sum() > 500
    np.testing.assert_allclose(np.linalg.norm(points[moved] - centre, axis=1), 1, atol=1e-5)
    ranges = np.linalg.norm(points[moved], axis=1)
    np.testing.assert_allclose(fields(mixed)["range"][moved], 1000 * ranges, atol=0.51)
    written = [*range(12), *range(16, 20), 24, 25, *range(32, 36)]  # xyz, both brightnesses, range
    assert not np.delete(differs, written, axis=1).any()
    assert (mixed.header, mixed.fields, mixed.width) == (ouster.header, ouster.fields, ouster.width)


def test_rebuilt_rays_point_where_the_ousters_own_do(ouster):
    from dataclasses import replace

    true, rows = xyz(ouster), ouster.data.reshape(-1, 48).copy()
    blanked = true.any(axis=1) & (np.arange(len(true)) // 64 % 400 < 150)
    rows[blanked, :12] = 0
    rig = lidar(**{f"w{i}": ball(at, 49) for i, at in enumerate(np.r_[np.eye(3), -np.eye(3)] * 50)})
    rig.send("/in", replace(ouster, data=rows.ravel()))
    found = xyz(rig.last("/out"))[blanked]
    cosines = (found * true[blanked]).sum(1) / np.prod(
        np.linalg.norm([found, true[blanked]], axis=2), 0
    )
    assert blanked.sum() > 10_000
    assert np.degrees(np.arccos(cosines.clip(max=1))).max() < 0.05

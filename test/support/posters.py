"""Pictures of flat prints, rendered with OpenCV's lens models and none of mr_sim's.

Poses are 4x4 matrices.
"""

from functools import cache

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from mr_sim_bridge.codec import build
from support.build import head

WIDTH, HEIGHT = 640, 480
LENSES = {
    "none": (550.0, ()),
    "plumb_bob": (550.0, (-0.27, 0.09, 0.002, -0.001, 0.0)),
    "rational_polynomial": (550.0, (0.4, -0.1, 0.001, 0.001, 0.02, 0.7, -0.05, 0.03)),
    "equidistant": (330.0, (-0.03, 0.01, -0.002, 0.0)),
}


def matrix(xyz=(0, 0, 0), rpy=(0, 0, 0)):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_euler("xyz", rpy).as_matrix(), xyz
    return pose


def written(pose):
    """A pose as a scene has it."""
    rpy = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz")
    return {"xyz": pose[:3, 3].tolist(), "rpy": rpy.tolist()}


def looking(eye, at=(0, 0, 0), roll=0.0):
    """An optical frame that has the world's y upwards in its picture, before the roll."""
    z = np.subtract(at, eye) / np.linalg.norm(np.subtract(at, eye))
    x = np.cross(z, (0, 1, 0)) / np.linalg.norm(np.cross(z, (0, 1, 0)))
    pose = matrix(eye)
    pose[:3, :3] = np.c_[x, np.cross(z, x), z]
    return pose @ matrix(rpy=(0, 0, roll))


def apart(pose, truth):
    """Metres and degrees between one of mr_sim's poses and a matrix."""
    turn = Rotation.from_quat(pose[3:]).inv() * Rotation.from_matrix(truth[:3, :3])
    return np.linalg.norm(pose[:3] - truth[:3, 3]), np.degrees(turn.magnitude())


def intrinsics(model):
    focal, d = LENSES[model]
    return np.array([[focal, 0, 324.0], [0, focal + 2, 236.0], [0, 0, 1]]), np.array(d)


def info(model="none", **fields):
    k, d = intrinsics(model)
    values = {"width": WIDTH, "height": HEIGHT, "distortion_model": model, "d": d, "k": k.ravel()}
    return build("sensor_msgs/msg/CameraInfo", values | fields)


@cache
def _rays(model):
    """For two by two samples in each pixel."""
    k, d = intrinsics(model)
    grid = (np.indices((2 * HEIGHT, 2 * WIDTH))[::-1].reshape(2, -1).T[:, None] - 0.5) / 2
    if model == "equidistant":
        flat = cv2.fisheye.undistortPoints(grid, k, d)
    elif hasattr(cv2, "undistortPointsIter"):
        flat = cv2.undistortPointsIter(grid, k, d, None, None, (cv2.TERM_CRITERIA_COUNT, 12, 0))
    else:
        flat = cv2.undistortPoints(grid, k, d, criteria=(cv2.TERM_CRITERIA_COUNT, 12, 0))
    return flat.reshape(2 * HEIGHT, 2 * WIDTH, 2).astype(np.float32)


def photograph(camera, prints, model="none", gain=1.0):
    """A grey, slightly blurred and noisy view of (picture, width in metres, pose) prints."""
    canvas = np.full((2 * HEIGHT, 2 * WIDTH), 150, np.uint8)
    for picture, width, pose in prints:
        rows, columns = picture.shape
        pitch = width / columns
        to_plane = [[pitch, 0, -pitch * (columns - 1) / 2], [0, -pitch, pitch * (rows - 1) / 2]]
        to_camera = (np.linalg.inv(camera) @ pose)[:3, [0, 1, 3]] @ [*to_plane, [0, 0, 1]]
        source = cv2.perspectiveTransform(_rays(model), np.linalg.inv(to_camera))
        cv2.remap(picture, source, None, cv2.INTER_LINEAR, canvas, cv2.BORDER_TRANSPARENT)
    grey = cv2.GaussianBlur(cv2.resize(canvas, None, None, 0.5, 0.5, cv2.INTER_AREA), (0, 0), 0.6)
    noise = np.random.default_rng(int(grey.sum())).normal(0, 2, grey.shape)
    return np.clip(grey * gain + noise, 0, 255).astype(np.uint8)


def sheet(cells, size, pose):
    """A print of a marker's inner cells, with its black border and a white margin."""
    padded = np.pad(np.pad(np.asarray(cells, np.uint8) * 200, 1), 1, constant_values=200) + 25
    return np.kron(padded, np.ones((40, 40), np.uint8)), size * len(padded) / (len(cells) + 2), pose


def marker(number, size, pose):
    """A print of a marker of DICT_5X5_100."""
    draw = getattr(cv2.aruco, "generateImageMarker", None) or cv2.aruco.drawMarker
    cells = draw(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_100), number, 7)
    return sheet(cells[1:-1, 1:-1] > 0, size, pose)


def texture(seed):
    """An 800x600 picture of overlapping discs."""
    rng, picture = np.random.default_rng(seed), np.full((600, 800), 128, np.uint8)
    for radius in np.sort(rng.integers(3, 30, 1500))[::-1].tolist():
        centre = rng.integers(0, (800, 600)).tolist()
        cv2.circle(picture, centre, radius, int(rng.integers(20, 235)), -1, cv2.LINE_AA)
    return picture


def image(time, grey, encoding="mono8"):
    """``encoding`` is mono8, rgb8, jpeg or png."""
    values = {"header": head(time, "optical")}
    if encoding in ("jpeg", "png"):
        values |= {"format": encoding, "data": cv2.imencode(f".{encoding}", grey)[1].ravel()}
        return build("sensor_msgs/msg/CompressedImage", values)
    pixels = np.repeat(grey, 3 if encoding == "rgb8" else 1, axis=1)
    values |= {"height": len(grey), "width": grey.shape[1], "step": pixels.shape[1]}
    return build("sensor_msgs/msg/Image", values | {"encoding": encoding, "data": pixels.ravel()})

"""Registration on real pictures, against what a plain OpenCV program would do with each."""

from collections.abc import Iterator

import cv2
import numpy as np

from harness import DATA, Result, race
from mr_sim_bridge.bags import BagReader
from mr_sim_bridge.codec import decode
from mr_sim_core.geometry.pose import IDENTITY
from mr_sim_core.vision.lens import Lens
from mr_sim_entities.trackers.registration.boards import Board
from mr_sim_entities.trackers.registration.fiducials import family
from mr_sim_entities.trackers.registration.plane import PlaneFinder
from mr_sim_entities.trackers.registration.reference import load_reference


def run() -> Iterator[Result]:
    if not DATA.is_dir():
        return
    cv2.setNumThreads(1)
    yield from _markers()
    yield from _plane()


def _detail(times: dict[str, float]) -> str:
    return ", ".join(f"{name} {seconds * 1000:.1f} ms" for name, seconds in times.items())


def _markers() -> Iterator[Result]:
    with BagReader(DATA / "camera" / "raspicam_aruco.bag") as reader:
        last = {c.msgtype: decode(bytes(raw), c.msgtype) for c, _, raw in reader.messages()}
    grey = cv2.imdecode(last["sensor_msgs/msg/CompressedImage"].data, cv2.IMREAD_GRAYSCALE)
    lens = Lens.from_info(last["sensor_msgs/msg/CameraInfo"])
    board = Board({110: (0.14, IDENTITY)})
    plain = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_1000))
    times = race(
        {
            "pose": lambda: board.locate(lens, family("5x5_1000").find(grey, lens, [110]), 3),
            "detectMarkers": lambda: plain.detectMarkers(grey),
        }
    )
    ratio = times["pose"] / times["detectMarkers"]
    yield Result("marker pose, 1280x960: time over OpenCV's detection", ratio, "x", _detail(times))


def _plane() -> Iterator[Result]:
    folder = DATA / "camera" / "graffiti"
    first, third = (cv2.imread(str(folder / f"graf{n}.png"), cv2.IMREAD_GRAYSCALE) for n in (1, 3))
    reference, lens = load_reference(folder / "graf1.png"), Lens(800, 640, 800, 800, 400, 320)
    found = PlaneFinder(reference, third, lens).search().homography
    k = np.array([[800, 0, 400], [0, 800, 320], [0, 0, 1]])
    storage = cv2.FileStorage(str(folder / "H1to3p.xml"), cv2.FILE_STORAGE_READ)
    grid = np.mgrid[0:800:20, 0:640:20].reshape(2, -1).T[None].astype(float)
    true = cv2.perspectiveTransform(grid, storage.getNode("H13").mat())[0]
    ours = cv2.perspectiveTransform(grid, k @ found @ np.linalg.inv(reference.to_pixels(first)))[0]
    errors = np.linalg.norm(ours - true, axis=1)[((true >= 0) & (true < (800, 640))).all(axis=1)]
    yield Result("graffiti homography: mean error", errors.mean(), "px", at_most=2)
    sift = cv2.SIFT_create(1500)
    times = race(
        {
            "tracked": lambda: PlaneFinder(reference, third, lens).follow(found).fit(lens, 1.0),
            "search": lambda: PlaneFinder(reference, third, lens).search(),
            "SIFT": lambda: sift.detectAndCompute(third, None),
        },
        rounds=5,
    )
    ratio = times["SIFT"] / times["tracked"]
    yield Result(
        "plane pose, 800x640: speed-up over SIFT on each picture", ratio, "x", _detail(times)
    )

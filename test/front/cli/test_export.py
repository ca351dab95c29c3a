"""From a video or pictures, through `replay`, to a labelled data set and a film."""

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from mr_sim.cli import main
from mr_sim_bridge.bags import BagReader
from mr_sim_core.errors import InputError
from mr_sim_core.scene.files import shipped
from mr_sim_entities.shared.calibration import LensSpec
from support.build import read_bag, save
from support.pictures import array, ball, sensor_scene

CALIBRATION = """image_width: 64
image_height: 48
camera_matrix: {rows: 3, cols: 3, data: [50., 0., 31.5, 0., 50., 23.5, 0., 0., 1.]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}
"""


def frame(number):
    return np.full((48, 64, 3), 20 * number, np.uint8)


@pytest.fixture
def replayed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    writer = cv2.VideoWriter("in.avi", cv2.VideoWriter.fourcc(*"MJPG"), 25, (64, 48))
    for number in range(10):
        writer.write(frame(number))
    writer.release()
    camera = {
        "type": "camera",
        "input": "camera/image_raw",
        "output": "mr/image",
        "antialias": False,
    }
    camera |= {"truth": "mr/truth", "ids": "mr/ids", "lens": {"file": "ost.yaml"}}
    save(tmp_path, CALIBRATION, "ost.yaml")
    save(tmp_path, sensor_scene(camera, ball=ball((0.5, 0, 3), 0.5, **{"class": "ball"})))
    assert main(["replay", "scene.yaml", "in.avi", "-o", "run"]) == 0
    return tmp_path


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
def test_pycocotools_reads_masks_and_boxes_that_cover_the_insert(replayed):
    assert main(["export", "run", "--coco", "set"]) == 0
    coco = COCO("set/annotations.json")
    assert (len(coco.imgs), [each["name"] for each in coco.cats.values()]) == (10, ["ball"])
    for found in coco.anns.values():
        picture = np.array(Image.open(f"set/images/{coco.imgs[found['image_id']]['file_name']}"))
        red = (picture == (255, 0, 0)).all(axis=2)
        assert (coco.annToMask(found) == red).all()
        assert (found["bbox"], found["area"]) == (list(cv2.boundingRect(red.view("u1"))), red.sum())
    assert main(["export", "run", "--coco", "set"]) == 2


@pytest.mark.parametrize("name", ["out.mp4", "out.avi", "out.gif"])
def test_a_film_has_every_frame_at_its_own_speed(replayed, name):
    assert main(["export", "run", "--video", name]) == 0
    rate, frames = frames_of(name)
    assert (rate, len(frames)) == (25, 10)
    assert frames[5][24, 40].argmax() == 2


def frames_of(file):
    video, frames = cv2.VideoCapture(str(file)), []
    while (picture := video.read()[1]) is not None:
        frames.append(picture)
    return video.get(cv2.CAP_PROP_FPS), frames


def test_what_cannot_be_exported_is_named(replayed, capsys):
    for words, cause in [
        (["run"], "Say what to write"),
        (["run", "--video", "a.txt"], "not a format of films"),
        (["run", "--video", "run/a.mp4"], "would overlap"),
        (["run", "--video", "a.mp4", "--topic", "mr/imag"], "/mr/image"),
        (["run", "--video", "a.mp4", "--above"], "no scene and poses"),
        (["in.avi", "--coco", "set"], "'truth' and an 'ids' topic"),
    ]:
        assert main(["export", *words]) == 2
        assert cause in capsys.readouterr().err


def test_a_run_without_a_camera_is_filmed_from_above(tmp_path):
    scene, run = shipped("config", "scenes", "virtual_pioneer.yaml"), str(tmp_path / "run")
    main(["sim", str(scene), "--duration", "2", "-o", run])
    assert main(["export", run, "--video", str(tmp_path / "above.avi")]) == 0
    rate, frames = frames_of(tmp_path / "above.avi")
    assert (rate, len(frames)) == (20, pytest.approx(40, abs=2))
    assert (cv2.absdiff(frames[0], frames[-1])[40:] > 60).any(axis=2).sum() > 200


@pytest.mark.parametrize(
    ("names", "rate", "times"),
    [
        (["a2", "a10", "a11"], None, [1, 1.1, 1.2]),
        (["a2", "a10", "a11"], 2, [1, 1.5, 2]),
        (
            ["1305031102.15", "1305031102.2", "1305031103.05"],
            None,
            [1305031102.15, 1305031102.2, 1305031103.05],
        ),
    ],
)
def test_pictures_come_in_the_order_of_their_numbers(tmp_path, names, rate, times):
    for number, name in enumerate(names):
        cv2.imwrite(str(tmp_path / f"{name}.PNG"), frame(number))
    (tmp_path / "notes.txt").touch()
    with BagReader(tmp_path, rate) as reader:
        assert [time / 1e9 for _, time, _ in reader.messages()] == pytest.approx(
            times, abs=1e-6, rel=0
        )
        assert "notes.txt" in reader.notes[0]
    assert [array(m)[0, 0, 0] for m in read_bag(tmp_path)["/camera/image_raw"]] == [0, 20, 40]


def test_a_file_that_is_no_video_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot be read as a video"):
        BagReader(save(tmp_path, "text", "a.mp4"))


def test_opencvs_calibration_is_read_as_opencv_reads_it(data):
    file = data / "camera" / "chessboard" / "left_intrinsics.yml"
    lens, stored = LensSpec.model_validate({"file": file}).resolve(), cv2.FileStorage(str(file), 0)
    assert [lens.fx, lens.cx, lens.fy, lens.cy] == stored.getNode("camera_matrix").mat().ravel()[
        [0, 2, 4, 5]
    ].tolist()
    assert (
        list(lens.coefficients[:5])
        == stored.getNode("distortion_coefficients").mat().ravel().tolist()
    )


@pytest.mark.parametrize(
    "text", ["", "- 1", "{image_width: 1, image_height: 1, camera_matrix: []}"]
)
def test_a_file_that_is_no_calibration_is_named(tmp_path, text):
    with pytest.raises(ValueError, match=r"ost\.yaml is no calibration by ROS or OpenCV"):
        LensSpec.model_validate({"file": save(tmp_path, text, "ost.yaml")})

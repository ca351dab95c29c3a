import cv2
import numpy as np
import pytest

from mr_sim_core.errors import InputError
from mr_sim_core.vision.lens import Lens
from mr_sim_entities.trackers.registration.plane import PlaneFinder
from mr_sim_entities.trackers.registration.reference import load_reference
from support.posters import LENSES, apart, looking, matrix, photograph, texture, written

WALL = matrix((2, 1, 1.2), (np.pi / 2, 0, -0.7))
POSTER = [(texture(1), 1.0, WALL)]
EYE = WALL @ looking((0.3, 0.1, 0.95))


@pytest.fixture(scope="module")
def poster(tmp_path_factory):
    file = tmp_path_factory.mktemp("poster") / "poster.png"
    cv2.imwrite(str(file), POSTER[0][0])
    return file


def eye(file, **keys):
    given = {"type": "plane_pose", "input": "image", "image": str(file), "width": 1.0}
    return {"eye": {"reality": "real", "behaviours": [given | {"pose": written(WALL)} | keys]}}


def test_finds_the_graffiti_homography_within_two_pixels(data):
    folder = data / "camera" / "graffiti"
    storage = cv2.FileStorage(str(folder / "H1to3p.xml"), cv2.FILE_STORAGE_READ)
    first, third = (cv2.imread(str(folder / f"graf{n}.png"), cv2.IMREAD_GRAYSCALE) for n in (1, 3))
    reference, k = load_reference(folder / "graf1.png"), [[800, 0, 400], [0, 800, 320], [0, 0, 1]]
    found = PlaneFinder(reference, third, Lens(800, 640, 800, 800, 400, 320)).search()
    homography = k @ found.homography @ np.linalg.inv(reference.to_pixels(first))
    grid = np.mgrid[0:800:20, 0:640:20].reshape(2, -1).T[None].astype(float)
    true = cv2.perspectiveTransform(grid, storage.getNode("H13").mat())[0]
    both = ((true >= 0) & (true < (800, 640))).all(axis=1)
    errors = np.linalg.norm(cv2.perspectiveTransform(grid, homography)[0] - true, axis=1)
    print(f"mean {errors[both].mean():.2f} px")
    assert both.sum() > 1000
    assert errors[both].mean() < 2


@pytest.mark.parametrize(
    ("model", "encoding"), list(zip(LENSES, ("mono8", "jpeg", "png", "rgb8"), strict=True))
)
def test_follows_a_moving_camera_within_a_centimetre_at_a_metre(filming, poster, model, encoding):
    rig = filming(eye(poster), model)
    for i in range(12):
        position = np.array([0.5 * np.sin(i / 5), 0.2 * np.sin(i / 3), 1])
        at = (0.15 * np.sin(i / 3), 0, 0)
        camera = WALL @ looking(position / np.linalg.norm(position), at, roll=i / 40)
        rig.show(photograph(camera, POSTER, model, gain=1 - i / 20), encoding, after=0.033)
        metres, degrees = apart(rig.where(), camera)
        assert metres < 0.01
        assert degrees < 0.5


def test_a_lost_plane_fails_at_once_and_is_found_again_from_elsewhere(filming, poster):
    rig = filming(eye(poster))
    rig.show(photograph(EYE, POSTER))
    assert rig.where()
    for other in ([(texture(2), 1.0, WALL)], [], [(texture(1)[:, ::-1].copy(), 1.0, WALL)]):
        rig.show(photograph(EYE, other), after=0.5)
        assert rig.where() is None
    assert rig.counts("eye:plane_pose").failures == {"the plane is not in view": 3}
    slanted = WALL @ looking((0, -0.94, 0.34), roll=2.5)  # 70° from square on
    rig.show(photograph(slanted, POSTER), after=0.5)
    assert apart(rig.where(), slanted)[0] < 0.01


def test_between_searches_a_plane_is_found_only_where_it_last_was(filming, poster):
    rig, elsewhere = filming(eye(poster, search_rate=1)), WALL @ looking((-0.3, 0, 1), roll=2)
    rig.show(photograph(EYE, POSTER))
    rig.show(photograph(EYE, []))
    rig.show(photograph(elsewhere, POSTER))
    assert rig.where() is None
    rig.show(photograph(EYE, POSTER))
    assert apart(rig.where(), EYE)[0] < 0.01


def test_a_part_of_the_plane_will_do_with_something_in_front(filming, poster):
    rig, close = filming(eye(poster)), WALL @ looking((0.3, 0.1, 0.5), (0.35, 0.2, 0))
    for x in (0.15, 0.17):
        in_front = (texture(2), 0.25, WALL @ matrix((x, 0.1, 0.1)))
        rig.show(photograph(close, [*POSTER, in_front]))
        assert apart(rig.where(), close)[0] < 0.01


def test_a_large_picture_is_tracked_through_its_scaled_calibration(filming, poster):
    rig = filming(eye(poster), "plumb_bob")
    rig.show(cv2.resize(photograph(EYE, POSTER, "plumb_bob"), (1280, 960)))
    assert apart(rig.where(), EYE)[0] < 0.01


def test_a_stretched_picture_gives_no_pose(filming, poster):
    rig = filming(eye(poster))
    rig.show(photograph(WALL @ looking((0, 0, 1)), [(cv2.resize(texture(1), (800, 440)), 1, WALL)]))
    assert rig.counts("eye:plane_pose").failures == {"the plane does not fit the scene": 1}


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (cv2.imencode(".png", np.zeros((99, 99), np.uint8))[1].tobytes(), "too little texture"),
        (cv2.imencode(".png", np.zeros((1, 1), np.uint8))[1].tobytes(), "too little texture"),
        (b"not a picture", "cannot be read as a picture"),
    ],
    ids=["blank", "tiny", "text"],
)
def test_a_picture_that_cannot_be_tracked_is_refused(filming, tmp_path, content, text):
    (tmp_path / "poster.png").write_bytes(content)
    with pytest.raises(InputError, match=text):
        filming(eye(tmp_path / "poster.png"))

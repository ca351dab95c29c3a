import numpy as np
import pytest

import mr_sim
from mr_sim_core.errors import InputError
from support import build
from support.posters import apart, image, info, looking, marker, matrix, photograph, written

EYE = looking((0.3, -0.3, 1))
LID = matrix((0, 0, 0.1), (0, 0, 0.5))  # the marker, on the crate
TRACKER = {"type": "marker_tracker", "input": "image", "dictionary": "5x5_100"}
BEAM = {"type": "laser", "output": "scan", "beams": 1, "angle_min": 0, "angle_max": 0, "rate": 20}


def crate(number=7, **keys):
    tracked = {"type": "tracked", "markers": {"id": number, "size": 0.15, "pose": written(LID)}}
    return {"reality": "real", "shape": {"box": [0.2] * 3}, "behaviours": [tracked | keys]}


def room(**others):
    """A fixed camera, a marked crate, and a virtual beam along x from x = -2."""
    return {
        "eye": {"reality": "real", "pose": written(EYE), "behaviours": [TRACKER]},
        "crate": crate(expire=0.5),
        "scanner": {"pose": {"xyz": [-2, 0, 0]}, "behaviours": [BEAM]},
    } | others


def showing(*poses, model="none"):
    return photograph(EYE, [marker(7 + i, 0.15, p @ LID) for i, p in enumerate(poses)], model)


def beam(rig):
    rig.run_to(rig.now + 0.06)
    return rig.last("/scan").ranges[0]


def test_a_marker_creates_moves_and_expires_a_proxy(filming):
    rig = filming(room(), "plumb_bob")
    rig.show(showing())
    assert beam(rig) == np.inf
    for x in (-0.1, 0.15, 0.15):
        rig.show(showing(matrix((x, 0, 0)), model="plumb_bob"), "jpeg")
        assert apart(rig.where("crate"), matrix((x, 0, 0)))[0] < 0.005
    assert beam(rig) == pytest.approx(2.05, abs=0.005)
    rig.show(showing(), after=0.3)
    assert beam(rig) == pytest.approx(2.05, abs=0.005)
    rig.show(showing(), after=0.1)
    assert beam(rig) == np.inf
    rig.show(showing(matrix()))
    assert beam(rig) == pytest.approx(1.9, abs=0.005)
    reported = [i.outcome.others for i in rig.interactions if i.behaviour == "marker_tracker"]
    assert reported == [(), ("crate",), (), ("crate",)]


def test_each_object_comes_and_goes_alone(filming):
    rig, poses = (
        filming(room(other=crate(8, expire=0.15))),
        [matrix((-0.2, 0, 0)), matrix((0.2, 0, 0))],
    )
    rig.show(showing(*poses))
    assert apart(rig.where("other"), poses[1])[0] < 0.005
    rig.show(showing(poses[0]), after=0.2)
    assert rig.where("other") is None
    assert apart(rig.where("crate"), poses[0])[0] < 0.005


def test_a_proxy_expires_when_the_pictures_stop(filming):
    rig = filming(room())
    rig.show(showing(matrix()))
    rig.run_to(rig.now + 0.45)
    assert rig.where("crate")
    rig.run_to(rig.now + 0.15)
    assert rig.where("crate") is None


def test_in_a_replay_a_proxy_expires_when_the_pictures_stop(tmp_path):
    start, entities = build.T0, room()
    records = [("/camera_info", start, info()), ("/image", start, image(start, showing(matrix())))]
    records += [("/camera_info", start + i / 10, info()) for i in range(1, 10)]
    scene = {"version": 1, "entities": entities, "world": {"ground": False}}
    made = mr_sim.augment(scene, build.write_bag(tmp_path / "in", records))
    ranges = {r.time - build.ns(start): r.message.ranges[0] for r in made if r.topic == "/scan"}
    assert ranges[build.ns(0.4)] == pytest.approx(1.9, abs=0.005)
    assert ranges[build.ns(0.8)] == np.inf


def test_the_scenario_does_not_wait_for_an_object_to_be_seen(filming):
    route = {"type": "route", "points": [[0, 5, 0], [9, 5, 0]], "speed": 1}
    rig = filming(room(walker={"pose": {"xyz": [0, 5, 0]}, "behaviours": [route]}))
    rig.run_to(rig.now + 1)
    assert rig.pose("walker").x == pytest.approx(1, abs=0.1)


def test_a_registered_camera_tracks_from_the_same_picture_and_places_nothing_once_lost(filming):
    floor = matrix((-0.25, 0, 0))
    markers = {"id": 1, "size": 0.2, "pose": written(floor)}
    register = TRACKER | {"type": "marker_pose", "markers": markers}
    rig = filming(room(eye={"reality": "real", "behaviours": [register, TRACKER]}))
    prints = [marker(1, 0.2, floor), marker(7, 0.15, matrix((0.1, 0, 0)) @ LID)]
    for camera in (EYE, looking((0.1, -0.4, 0.9))):
        rig.show(photograph(camera, prints))
        assert apart(rig.where("crate"), matrix((0.1, 0, 0)))[0] < 0.005
    for _ in range(7):
        rig.show(photograph(EYE, prints[1:]))
    assert rig.where("crate") is None


def test_markers_that_do_not_fit_their_object_are_reported(filming):
    markers = [{"id": 7, "size": 0.15}, {"id": 8, "size": 0.15, "pose": {"xyz": [0, 0.3, 0]}}]
    rig = filming(room(crate=crate(markers=markers)))
    rig.show(showing(matrix((-0.2, 0, 0)), matrix((0.2, 0, 0))))
    assert rig.where("crate") is None
    assert rig.interactions[-1].outcome == (
        "partial",
        "the markers do not fit the scene",
        ("crate",),
    )


def test_an_object_names_its_camera_among_several(filming):
    second = {"reality": "real", "behaviours": [TRACKER | {"input": "second/image"}]}
    rig = filming(room(second=second, crate=crate(camera="eye"), other=crate(8, camera="second")))
    rig.show(showing(matrix((-0.2, 0, 0)), matrix((0.2, 0, 0))))
    assert rig.where("crate")
    assert rig.where("other") is None


@pytest.mark.parametrize(
    ("others", "text"),
    [
        ({"other": crate()}, "marker 7 is on both 'crate' and 'other'"),
        ({"other": crate(100)}, "the markers of 'other'.*ids from 0 to 99"),
        ({"other": crate(8, camera="eyes")}, "Did you mean 'eye'"),
        ({"other": crate(markers=None)}, "it needs 'markers', or a child"),
        ({"eye": {}}, "nothing places 'crate'"),
        ({"second": {"behaviours": [TRACKER]}}, "Choose from: eye, second"),
        ({"crate": crate(camera="eyes")}, "Did you mean 'eye'"),
    ],
)
def test_a_scene_that_cannot_be_tracked_is_refused(filming, others, text):
    with pytest.raises(InputError, match=text):
        filming(room(**others))
    with pytest.raises(InputError, match=rf"behaviours\[0\]: .*{text}"):
        mr_sim.check({"version": 1, "entities": room(**others)})


def test_check_warns_of_what_would_never_be_placed():
    register = TRACKER | {"type": "marker_pose", "markers": {"id": 1, "size": 1}, "time_offset": 1}
    report = mr_sim.check({"version": 1, "entities": {"eye": {"behaviours": [register, TRACKER]}}})
    assert "nothing to track" in report
    assert "another time_offset" in report
    assert "add 'when: real'" in report

import math

import numpy as np
import pytest

from mr_sim import InputError
from mr_sim.batch.plan import Plan
from mr_sim.batch.resolving import resolve
from support.build import T0, odom, read_bag, save, write_bag

BOX = {"shape": {"box": [1, 1, 1]}}


@pytest.fixture(scope="module")
def circle(tmp_path_factory):
    """0.5 m/s to the left round (0, 2), for 10 s, with stamps 22 s ahead of the recording."""
    records = [
        ("/odom", T0 + t, odom(T0 + t + 22, 2 * math.sin(t / 4), 2 - 2 * math.cos(t / 4), t / 4))
        for t in np.arange(201) / 20
    ]
    return write_bag(tmp_path_factory.mktemp("circle") / "bag", records)


def resolved(folder, bag, values, anchor=None, **keys):
    robot = {"reality": "real", "behaviours": [{"type": "position", "input": "odom"}]}
    shelf = {"pose": {"xyz": [1, 1, 0], "rpy": [0, 0, math.pi / 2]}, "children": {"tin": BOX}}
    save(folder, {"entities": {"robot": robot | {"pose": anchor}, "box": BOX, "shelf": shelf}})
    spec = {"scenes": "scene.yaml", "bags": str(bag), "set": values, **keys}
    return [resolve(job)[0] for job in Plan(save(folder, spec, "trial.yaml")).jobs()]


def beside(angle, left):
    return [(2 - left) * math.sin(angle), 2 - (2 - left) * math.cos(angle)]


@pytest.mark.parametrize(
    ("where", "keys", "angle"),
    [
        ({"time": 4}, {}, 1),
        ({"distance": 3}, {}, 1.5),
        ({"share": 0.8}, {}, 2),
        ({"time": 4}, {"start": 2}, 1.5),
        ({"share": 1}, {"start": 2, "duration": 4}, 1.5),
    ],
)
def test_a_pose_stands_beside_the_path(tmp_path, circle, where, keys, angle):
    value = {"on_path": {**where, "xyz": [0, 0.5, 0.3], "rpy": [0, 0, 0.1]}}
    pose = resolved(tmp_path, circle, {"box.pose": value}, **keys)[0]["box"].pose
    assert pose.xyz == pytest.approx([*beside(angle, 0.5), 0.3], abs=1e-3)
    assert pose.rpy == pytest.approx([0, 0, angle + 0.1], abs=1e-3)


def test_the_path_is_where_the_scene_anchors_it(tmp_path, circle):
    anchor = {"xyz": [10, 0, 0], "rpy": [0, 0, math.pi]}
    (scene,) = resolved(tmp_path, circle, {"box.pose.xyz": {"on_path": {"time": 4}}}, anchor)
    x, y = beside(1, 0)
    assert scene["box"].pose.xyz == pytest.approx([10 - x, -y, 0], abs=1e-3)


def test_a_behaviour_that_is_only_for_a_virtual_robot_is_passed_over(tmp_path, circle):
    drive = {"type": "drive", "input": "cmd_vel", "when": "virtual"}
    both = [drive, {"type": "position", "input": "odom"}]
    values = {"robot.behaviours": both, "box.pose": {"on_path": {"time": 4}}}
    (scene,) = resolved(tmp_path, circle, values)
    assert scene["box"].pose.xyz[:2] == pytest.approx(beside(1, 0), abs=1e-3)


def test_a_child_and_a_route_land_on_the_path(tmp_path, circle):
    points = [{"on_path": {"time": 4, "xyz": [0, left, 0]}} for left in (-1, 1)]
    values = {
        "shelf.tin.pose": {"on_path": {"time": 4}},
        "box.behaviours": [{"type": "route", "points": points, "speed": 1}],
    }
    (scene,) = resolved(tmp_path, circle, values)
    x, y = beside(1, 0)
    assert scene["shelf.tin"].pose.xyz == pytest.approx([y - 1, 1 - x, 0], abs=1e-3)
    route = np.array(scene["box"].spec.behaviours[0]["points"])[:, :2]
    np.testing.assert_allclose(route, [beside(1, -1), beside(1, 1)], atol=1e-3)


@pytest.mark.parametrize(
    ("where", "message"), [({"time": 11}, "to 10.0 s"), ({"distance": 6}, "goes 5.00 m")]
)
def test_a_place_beyond_the_path_is_refused(tmp_path, circle, where, message):
    with pytest.raises(InputError, match=rf"trial.yaml:\d+: box.pose: .*{message}"):
        resolved(tmp_path, circle, {"box.pose": {"on_path": where}})


def test_one_real_recording_gives_many_variants_on_its_path(tmp_path, data):
    import shapely

    bag = data / "laser" / "pioneer_sick"
    value = {"on_path": {"share": {"uniform": [0, 1]}}}
    scenes = resolved(tmp_path, bag, {"box.pose": value}, seeds=100)
    places = [message.pose.pose.position for message in read_bag(bag)["/odom"]]
    line = shapely.LineString([(place.x, place.y) for place in places])
    points = {scene["box"].pose.xyz[:2] for scene in scenes}
    assert len(points) == 100
    assert max(line.distance(shapely.Point(point)) for point in points) < 0.02

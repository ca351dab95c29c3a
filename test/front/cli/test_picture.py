import numpy as np
import pytest
from PIL import Image

from mr_sim.cli import main
from mr_sim.picture.sensors import sensor_views
from mr_sim.picture.views import StandingScene
from mr_sim_core.scene.tree import load_scene
from support.build import save
from support.pictures import block

ROOM = {
    "crate": block((2, 1, 0.5), (1, 2, 1)),
    "roof": block((0, 0, 3), (10, 10, 0.2)),
    "robot": {"prefab": "pioneer_3dx"},
}


def test_the_plan_is_to_scale_under_a_roof_and_a_view_ends_at_what_it_meets():
    scene = StandingScene(load_scene({"entities": ROOM}))
    plan = scene.view(-90, 90, scene.solid)
    rows, columns = np.nonzero(plan.entities == 0)
    left, right, bottom, _ = plan.extent
    places = np.c_[columns, rows] * (right - left) / len(plan.entities) + (left, bottom)
    assert [*places.min(0), *places.max(0)] == pytest.approx([1.5, 0, 2.5, 2], abs=0.03)
    (laser,) = sensor_views(scene)
    x, y, _ = laser.lines.reshape(-1, 3).T
    assert x[(x > 1) & (y > 0.1 * x) & (y < x)] == pytest.approx(1.5)


def test_a_walker_stands_at_the_start_of_its_route():
    walker = {"prefab": "person", "behaviours": [{"type": "route", "points": [[3, -2], [3, 9]]}]}
    scene = StandingScene(load_scene({"entities": {"anna": walker}}))
    assert scene.poses[:, :2] == pytest.approx(np.tile([3, -2], (3, 1)), abs=0.2)
    assert scene.high[1] == 9


@pytest.mark.parametrize("entities", [ROOM, {}], ids=["room", "empty"])
def test_check_writes_the_picture_and_replaces_none_unasked(tmp_path, capsys, entities):
    words = ["check", str(save(tmp_path, {"entities": entities})), "--picture"]
    file = tmp_path / "scene.png"
    assert main([*words, str(file)]) == 0
    pixels = np.asarray(Image.open(file).convert("RGB"))[:700]
    assert (pixels == (0xD4, 0x45, 0x1F)).all(axis=2).any() == bool(entities)  # the robot
    assert main([*words, str(file)]) == main([*words, str(tmp_path / "scene.doc")]) == 2
    assert "--force" in capsys.readouterr().err

import pytest
from PIL import Image

import mr_sim
from mr_sim_core.scene.tree import load_scene
from support.build import scan, write_bag
from support.models import CUBE

MAP = "image: %s\nresolution: 0.05\norigin: [0, 0, %s]"
SAID = [
    "r.urdf: shapes that are empty or of no size: hand",
    "r.urdf: so large that the unit may be millimetres, which need a scale of 0.001: mm.stl (40 m)",
    "c.stl: so small that a scale may have been applied twice: c.stl (1 mm)",
    "free.yaml: it gives an empty body",
    "turned.yaml: its origin has a yaw of 0.5",
]


@pytest.fixture
def scene(tmp_path):
    CUBE.export(tmp_path / "c.stl")
    CUBE.copy().apply_scale(40).export(tmp_path / "mm.stl")
    (tmp_path / "r.urdf").write_text(
        '<robot><link name="hand"><visual/>'
        '<visual><geometry><mesh filename="mm.stl"/></geometry></visual></link></robot>'
    )
    for name, level, yaw in ("free", 255, 0), ("turned", 0, 0.5):
        Image.new("L", (4, 4), level).save(tmp_path / f"{name}.pgm")
        (tmp_path / f"{name}.yaml").write_text(MAP % (f"{name}.pgm", yaw))
    (tmp_path / "scene.yaml").write_text(
        """entities:
        a: {shape: [urdf: r.urdf, map: free.yaml, map: turned.yaml]}
        b: {shape: {mesh: {file: c.stl, scale: 0.001}}}"""
    )
    return tmp_path / "scene.yaml"


def test_check_and_each_run_name_what_is_left_out_or_doubtful(scene, caplog):
    said = [mr_sim.check(scene)]
    mr_sim.Simulation(scene)
    said.append(caplog.text)
    caplog.clear()
    list(mr_sim.augment(scene, write_bag(scene.parent / "bag", [("/scan", 1.0, scan(1.0))])))
    for text in (*said, caplog.text):
        assert [line for line in SAID if line not in text] == []


def test_a_scene_knows_all_its_files_also_when_they_come_from_a_cache(scene):
    for _ in range(2):
        assert load_scene(scene).files() == set(scene.parent.iterdir())

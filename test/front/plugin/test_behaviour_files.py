"""A scene names a behaviour in the user's own file or folder."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

import mr_sim
import mr_sim_entities.sensors.laser
from mr_sim.batch.inputs import named_files
from mr_sim_bridge.bags import BagReader
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import load_scene
from support.build import laser_scene, save

SLIDE = """
from mr_sim.plugin import Behaviour, Parameters, Pose

class SlowSlide(Behaviour):
    writes_pose = "moves"

    class Params(Parameters):
        speed: float = 1.0

    def step(self, world):
        world.move(world.local_pose() @ Pose(self.params.speed * world.dt, 0, 0))
"""
SLIDING = {"behaviours": [{"type": "slide.py:SlowSlide"}]}
MARKING = "open(__file__ + '.ran', 'w').close()\n" + SLIDE


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "slide.py").write_text(SLIDE)
    return tmp_path


def x_after(world, seconds, path="box"):
    world.run(seconds)
    return world.get(f"{path}.pose.xyz")[0]


def copy_laser(folder):
    """Ours, with nothing changed but where it imports the API from."""
    (folder / "mine").mkdir()
    for file in Path(mr_sim_entities.sensors.laser.__file__).parent.glob("*.py"):
        text = file.read_text().replace("mr_sim_core.api", "mr_sim.plugin")
        assert "mr_sim_" not in text
        (folder / "mine" / file.name).write_text(text)
    return "mine/__init__.py:Laser"


def test_a_copy_of_the_laser_gives_the_same_bytes_on_a_real_recording(data, tmp_path):
    def scans(kind, name):
        post = {"shape": {"cylinder": {"radius": 0.3, "height": 2}}, "pose": {"xyz": [8.8, 4.8, 0]}}
        scene = laser_scene({"type": kind, "noise": 0.01}, post=post)
        out = tmp_path / name
        mr_sim.replay(save(tmp_path, scene), data / "laser" / "hokuyo.bag", out, topics=["scan"])
        with BagReader(out) as reader:
            records = [(c.topic, bytes(raw)) for c, _, raw in reader.messages()]
        return [[raw for topic, raw in records if topic == t] for t in ("/scan", "/mr/scan")]

    (real, ours), (_, copy) = scans("laser", "ours"), scans(copy_laser(tmp_path), "copy")
    assert copy == ours
    assert len(set(ours) - set(real)) > 100


def test_it_is_named_after_its_class_and_edited_by_that_name(folder):
    world = mr_sim.Simulation(save(folder, {"entities": {"box": SLIDING}}))
    world.call("set", {"box.behaviours.slow_slide.speed": 2})
    assert world.get("box.behaviours.slow_slide.speed") == 2
    assert x_after(world, 1) == pytest.approx(2, abs=0.05)


def test_a_prefab_an_include_a_snapshot_and_a_recorded_run_find_it_from_elsewhere(folder):
    (folder / "slider.yaml").write_text(yaml.safe_dump({"entity": SLIDING}))
    (folder / "part.yaml").write_text(yaml.safe_dump({"entities": {"other": SLIDING}}))
    (away := folder / "away").mkdir()
    scenes = {
        "box": save(away, {"entities": {"box": {"prefab": "../slider.yaml"}}}),
        "other": {"include": str(folder / "part.yaml")},
    }
    for path, scene in scenes.items():
        assert x_after(mr_sim.Simulation(scene), 1, path) == pytest.approx(1, abs=0.05)
    scene = save(folder, {"entities": {"box": SLIDING}})
    mr_sim.simulate(scene, 1, away / "run", snapshot=away / "later.yaml")
    assert x_after(mr_sim.Simulation(away / "later.yaml"), 1) == pytest.approx(2, abs=0.05)
    assert x_after(mr_sim.Simulation(away / "run" / "scene.yaml"), 1) == pytest.approx(1, abs=0.05)


def test_every_file_of_a_package_counts_as_an_input_and_the_schema_takes_it(tmp_path):
    data = laser_scene({"type": copy_laser(tmp_path)})
    scene, files = load_scene(save(tmp_path, data)), set((tmp_path / "mine").glob("*.py"))
    assert len(files) > 1
    assert files <= scene.files()
    assert files <= named_files(scene)
    jsonschema.validate(data, json.loads(shipped("config", "scene.schema.json").read_text()))


@pytest.mark.parametrize("how", ["add", "set", "prefab", "restore", "stand_in"])
def test_an_edit_cannot_load_a_file_that_the_first_scene_did_not_name(folder, how):
    (folder / "other.py").write_text(MARKING)
    entity = {"behaviours": [{"type": "other.py:SlowSlide"}]}
    (folder / "prefab.yaml").write_text(yaml.safe_dump({"entity": entity}))
    (folder / "driver.yaml").write_text(yaml.safe_dump({"entities": {"new": entity}}))
    request = {
        "add": ("add", {"new": entity}),
        "set": ("set", {"box.behaviours.0.type": f"{folder}/other.py:SlowSlide"}),
        "prefab": ("add", {"new": {"prefab": "./prefab.yaml"}}),
        "restore": ("restore", {"entities": {"new": entity}}),
        "stand_in": ("restore", {"stand_in": "driver.yaml"}),
    }[how]
    world = mr_sim.Simulation(save(folder, {"entities": {"box": SLIDING}}))
    with pytest.raises(mr_sim.InputError, match=r"cannot load .*other\.py, since the scene"):
        world.call(*request)
    assert not (folder / "other.py.ran").exists()
    world.call("add", {"second": SLIDING})
    assert x_after(world, 1, "second") == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("entity", [SLIDING, {"prefab": "./slider.yaml"}])
def test_a_trigger_of_the_first_scene_may_name_a_file(folder, entity):
    (folder / "slider.yaml").write_text(yaml.safe_dump({"entity": SLIDING}))
    scene = save(folder, {"triggers": [{"when": {"time": 1}, "do": [{"add": {"box": entity}}]}]})
    assert x_after(mr_sim.Simulation(scene), 2) == pytest.approx(1, abs=0.05)
    assert folder / "slide.py" in load_scene(scene).files()


def test_changed_code_is_used_by_the_next_scene_and_not_by_an_edit(folder):
    scene = save(folder, {"entities": {"box": SLIDING}})
    world = mr_sim.Simulation(scene)
    (folder / "slide.py").write_text(SLIDE.replace("1.0", "3.00"))
    os.utime(folder / "slide.py", (1, 1))
    world.call("add", {"second": SLIDING})
    assert x_after(world, 1, "second") == pytest.approx(1, abs=0.05)
    assert x_after(mr_sim.Simulation(scene), 1) == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("slid.py:SlowSlide", "there is no file 'slid.py'"),
        ("slide.py:SlowSlid", "has no class 'SlowSlid'. Did you mean 'SlowSlide'"),
        ("slide.py:Pose", "slide.py:Pose is not a subclass of Behaviour"),
        ("slide.py", "Name your own class as file.py:Class"),
        ("broken.py:Broken", "broken.py failed to load: ZeroDivisionError"),
    ],
)
def test_a_mistake_is_named(folder, kind, message):
    (folder / "broken.py").write_text("1 / 0")
    with pytest.raises(mr_sim.InputError, match=message):
        load_scene(save(folder, {"entities": {"box": {"behaviours": [{"type": kind}]}}}))


def test_a_packages_kernels_are_cached_and_survive_a_move(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (package := tmp_path / "first" / "fast").mkdir(parents=True)
    (package / "maths.py").write_text(
        "from mr_sim.plugin.kernels import FLOAT, kernel\n"
        "@kernel(FLOAT)\ndef twice(x):\n    return 2 * x\n"
    )
    (package / "__init__.py").write_text(
        "from mr_sim.plugin import Behaviour\nfrom .maths import twice\n"
        "import sys\nprint(twice(2.0), 'numba' in sys.modules)\nclass Fast(Behaviour): ...\n"
    )
    save(package.parent, {"entities": {"a": {"behaviours": [{"type": "fast/__init__.py:Fast"}]}}})

    def answer_and_compiling(name):
        code = "from mr_sim_core.scene.tree import load_scene; load_scene('scene.yaml')"
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, cwd=tmp_path / name, text=True).strip()

    assert answer_and_compiling("first") == "4.0 True"
    shutil.move(package.parent, tmp_path / "moved")
    assert answer_and_compiling("moved") == "4.0 False"


def test_it_runs_live_in_a_process_that_an_edit_starts(ros):
    (ros.folder / "other.py").write_text(MARKING)
    (ros.folder / "slide.py").write_text(SLIDE)
    laser = {"type": copy_laser(ros.folder), "output": "scan"}
    never = {"when": {"event": "never"}, "do": [{"add": {"a": {"behaviours": [laser]}}}]}
    ros.run(save(ros.folder, {"entities": {"box": SLIDING}, "triggers": [never]}))
    scans = ros.collect("/scan", "sensor_msgs/msg/LaserScan")
    with mr_sim.connect(timeout=60) as world:
        ros.until(lambda: world.get("box.pose.xyz")[0] > 0.05)
        with pytest.raises(mr_sim.InputError, match="a running world cannot load"):
            world.call("add", {"new": {"behaviours": [{"type": "other.py:SlowSlide"}]}})
        world.call("remove", "box")
        world.call("add", {"eye": {"process": "eye", "behaviours": [laser]}})
        ros.until(lambda: scans)
        ball = {"shape": {"sphere": {"radius": 0.5}}, "pose": {"xyz": [2, 0, 0]}}
        world.call("add", {"box": SLIDING, "ball": ball})
        ros.until(lambda: min(scans[-1].ranges) == pytest.approx(1.5, abs=0.05))
    assert not (ros.folder / "other.py.ran").exists()

import hashlib
import shutil
from pathlib import Path

import pytest
from PIL import Image

from mr_sim_core.errors import InputError
from mr_sim_core.scene import manifest, received
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.formats import xacro_compat
from mr_sim_core.scene.sources import Sources
from mr_sim_core.scene.tree import Scene, load_scene
from support.models import CUBE

FILES = {
    "Repo/package.xml": "<package><name>arm</name></package>",
    "Repo/r.xacro": """<robot xmlns:xacro="http://ros.org/wiki/xacro"><link name="a"><visual>
        <geometry><mesh filename="file://$(find arm)/c.stl" scale="$(arg s) 1 1"/></geometry>
        </visual></link></robot>""",
    "models/m/model.config": "<model><sdf>m.sdf</sdf></model>",
    "models/m/m.sdf": """<sdf><model name="m"><link name="l"><visual><geometry>
        <mesh><uri>package://arm/c.stl</uri></mesh></geometry></visual></link></model></sdf>""",
    "w.world": "<sdf><world><include><uri>model://m</uri></include></world></sdf>",
    "map.yaml": "image: map.png\nresolution: 0.05\norigin: [0, 0, 0]",
    "private.yaml": "password: secret",
    "scene.yaml": """
        include: w.world
        entities:
          a: {shape: {urdf: {file: "package://arm/r.xacro", args: {s: 2}}}, texture: private.yaml}
          b: {shape: [map: map.yaml, urdf: {file: Repo/r.xacro, args: {s: 3}}]}
          c: {texture: map.png}""",
}


@pytest.fixture
def world(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(folder := tmp_path / "world"))
    monkeypatch.setattr(manifest, "CHUNK", 342)  # half of the STL
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    CUBE.export(folder / "Repo/c.stl")
    Image.new("L", (4, 4)).save(folder / "map.png")
    yield load_scene(folder / "scene.yaml")
    received.use(Path(), Sources())


def test_the_copies_give_the_same_scene_and_are_fetched_once(world, tmp_path, monkeypatch):
    offer, asked = manifest.Offer(world), []
    for _ in range(2):
        asked.clear()
        data = manifest.receive(lambda name, at: asked.append(name) or offer.chunk(name, at))
    assert set(asked) == {manifest.MANIFEST}
    shutil.rmtree(world.document.folder)
    (tmp_path / "private.yaml").touch()
    monkeypatch.delattr(xacro_compat, "process")  # It would run the sender's Python.
    assert Scene(Document(data, tmp_path)).digest == world.digest


def test_a_file_that_is_only_named_is_not_sent(world):
    secret = hashlib.sha256(FILES["private.yaml"].encode()).hexdigest()
    assert manifest.Offer(world).chunk(secret, 0) == b""


def test_a_file_that_changes_on_the_way_is_refused(world):
    offer = manifest.Offer(world)
    CUBE.copy().apply_scale(2).export(world.document.folder / "Repo/c.stl")
    with pytest.raises(InputError, match=r"c\.stl changed while it was sent"):
        manifest.receive(offer.chunk)


def test_a_copy_stays_in_the_cache():
    with pytest.raises(InputError, match="not a plain absolute path"):
        received.copy_of(Path("/a/../../b.stl"))

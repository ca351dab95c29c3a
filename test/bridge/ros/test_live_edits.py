"""Edits of a live world. The one beam of each scan points at a wall at x = 5."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import trimesh

import mr_sim
from mr_sim_core.outputs import cache_folder
from support.build import laser_scene, save
from support.driver import Driver
from support.models import CUBE

BALL = {"shape": {"sphere": {"radius": 0.5}}, "pose": {"xyz": [3, 0, 0]}}


def nodes(ros):
    return {f"{space}/{name}" for name, space in ros.node.get_node_names_and_namespaces()}


@pytest.mark.slow
@pytest.mark.long
def test_edits_reach_other_processes_and_outlive_the_worlds(ros, tmp_path):
    from std_srvs.srv import Trigger

    trigger = {
        "when": {"event": "^go$"},
        "do": [{"set": {"ball.pose.xyz.0": 4}}, {"add": {"mark": {}}}],
    }
    scene = laser_scene({"noise": 1e-7}, world={"process": "far"}) | {"triggers": [trigger]}
    ros.environment["TMPDIR"] = str(tmp_path)
    graph = ros.run(save(tmp_path, scene))
    driver = Driver(ros)
    driver.until_range(4.0)
    (journal,) = tmp_path.glob("mr_sim_journal_*")
    with mr_sim.connect(timeout=60) as world:
        world.set("wall.pose.xyz.0", 7.5)
        driver.until_range(6.0)
        with pytest.raises(mr_sim.InputError, match="feedback loop"):
            world.set("robot.laser.behaviours.laser.output", "scan")
        world.set("wall.shape.box.0", 3)
        driver.until_range(5.0)
        for depth in [1, 3] * 10 + [1]:  # Each undoes the last before the mirror may have seen it.
            world.set("wall.shape.box.0", depth)
        driver.until_range(6.0)
        world.add("ball", BALL)
        driver.until_range(1.5)
        world.emit("go")
        driver.until_range(2.5)
        assert (
            "robot.laser:laser"
            in world.snapshot(tmp_path / "saved.yaml")["snapshot"]["message_parts"]
        )

        sensor = {"type": "laser", "output": "own/scan", "beams": 1, "angle_min": 0}
        world.add("here", {"behaviours": [sensor], "pose": {"xyz": [0, 3, 0.1]}})
        world.add("there", {"behaviours": [sensor | {"output": "far/scan"}], "process": "new"})
        own, far = (
            ros.collect(topic, "sensor_msgs/msg/LaserScan") for topic in ("/own/scan", "/far/scan")
        )
        ros.until(lambda: own and far, driver.send)
        assert (own[-1].ranges[0], far[-1].ranges[0]) == (7.0, 3.5)
        services = dict(ros.node.get_service_names_and_types())
        assert "/mr/here/get_type_description" not in services, "rclpy leaks with each of these"
        world.remove("here", "there")
        ros.until(lambda: not {"/mr/here", "/mr/there"} & nodes(ros))
        ros.until(lambda: len(psutil.Process(graph.pid).children(recursive=True)) == 2)

        world.set("values.score", 3)
        assert ros.call("/mr/world/pause", Trigger).success
        ros.until(lambda: any('"paused": true' in f.read_text() for f in journal.glob("*.json")))
        os.kill(int(re.search(r"process far has pid (\d+)", ros.log())[1]), signal.SIGKILL)
        driver.until_range(np.inf)
        driver.until_range(2.5)
        assert world.get_many("values.score", "world.paused") == {
            "values.score": 3,
            "world.paused": True,
        }
        world.reset()
        driver.until_range(4.0)
        world.restore(tmp_path / "saved.yaml")
        driver.until_range(2.5)
    assert "Traceback" not in ros.log()


SLOW = """
import os, time
from mr_sim.plugin import Behaviour, InputError, Parameters

class Slow(Behaviour):
    class Params(Parameters):
        gate: str = ""

    def setup(self):
        if gate := self.params.gate:
            open(gate + ".waiting", "w").close()
            while not os.path.exists(gate):
                time.sleep(0.01)
            if open(gate).read():
                raise InputError("the gate says no")
"""


@pytest.mark.slow
def test_scans_go_on_while_an_edit_loads_and_a_refusal_anywhere_changes_nothing(ros, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    scene = laser_scene(world={"process": "far"})
    scene["entities"]["robot"]["behaviours"].append({"type": "slow.py:Slow"})
    ros.run(save(tmp_path, scene))
    driver = Driver(ros)
    driver.until_range(4.0)
    scans = ros.collect("/mr/scan", "sensor_msgs/msg/LaserScan")
    with mr_sim.connect(timeout=60) as world, ThreadPoolExecutor() as pool:
        for name, answer in [("first", "no"), ("second", "")]:
            gate = tmp_path / name
            changes = {"robot.behaviours.slow.gate": str(gate), "wall.shape.box.0": 3}
            edit = pool.submit(world.call, "set", changes)
            ros.until(gate.with_suffix(".waiting").exists, driver.send)
            scans.clear()
            ros.until(lambda: len(scans) >= 10, driver.send)
            assert scans[-1].ranges[0] == 4.0
            assert not edit.done()
            gate.with_suffix(".new").write_text(answer)
            gate.with_suffix(".new").rename(gate)
            if answer:
                with pytest.raises(mr_sim.InputError, match=r"cannot run it.*the gate says no"):
                    edit.result()
                assert world.get("wall.shape.box.0") == 1
        edit.result()
    driver.until_range(3.0)


@pytest.mark.slow
@pytest.mark.long
def test_a_process_gets_the_meshes_that_it_lacks_from_the_world(ros, tmp_path):
    scene = laser_scene(world={"process": "far"})
    scene["entities"]["wall"]["shape"] = {"mesh": "wall.stl"}
    (there := tmp_path / "there").mkdir()
    CUBE.copy().apply_scale((3, 9, 9)).export(there / "wall.stl")
    trimesh.creation.icosphere(5, 2.5).export(there / "ball.stl")  # It takes several chunks.
    ros.environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    (tmp_path / "cache/mr_sim").mkdir(parents=True)
    cache_folder("kernels").mkdir(parents=True, exist_ok=True)
    (tmp_path / "cache/mr_sim/kernels").symlink_to(cache_folder("kernels"))  # to compile none again
    ros.run(save(there, scene), "--process", "far")
    ros.run(save(tmp_path, scene), "--process", "main")
    driver = Driver(ros)
    driver.until_range(3.0)
    with mr_sim.connect(timeout=60) as world:
        world.set("wall.shape", {"mesh": "ball.stl"})
    driver.until_range(2.0)

"""The plugins and the controller of the manual, installed as a user would install them."""

import numpy as np
import pytest

import mr_sim
from support.build import laser_scene, odom, save, scan
from support.docs import examples
from support.rig import Rig

(FOG,), (SPIN, CAUTIOUS) = (
    examples(f"docs/{page}.md", "python") for page in ("plugin", "behaviours")
)
NUDGE = examples("docs/world.md", "python")[-1]
FAULTY = """
from fog import Fog
from mr_sim.plugin import Behaviour, Outcome

class Faulty(Fog):
    def model(self, given):
        return 1 / 0

class Bumper(Behaviour):
    def on_contact(self, contact, world):
        return Outcome.full(f"felt through {contact.entity}")
"""
POINTS = (
    "fog = fog:Fog\nspin = spin:Spin\nfaulty = faulty:Faulty\nfeeler = faulty:Bumper\nlost = no:No"
)


@pytest.fixture(autouse=True)
def _installed(site):
    for name, code in (("fog", FOG), ("spin", SPIN), ("faulty", FAULTY), ("nudge", NUDGE)):
        (site / f"{name}.py").write_text(code)
    about = site / "weather-1.0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: weather\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text(
        f"[mr_sim.behaviours]\n{POINTS}\n[mr_sim.commands]\nnudge = nudge:nudge\n"
    )


def foggy(kind):
    scene = laser_scene()
    fog = {"type": kind, "input": "mr/scan", "output": "foggy/scan", "zone": "yard"}
    scene["entities"]["robot"]["children"]["laser"]["behaviours"].append(fog)
    scene["entities"]["yard"] = {"zone": True, "shape": {"sphere": {"radius": 0.15}}}
    rig = Rig(scene)
    for time, x in ((1.0, 0.1), (1.1, 0.2)):
        rig.send("/odom", odom(time, x), at=time)
        rig.send("/scan", scan(time))
    return rig


def test_a_users_filter_is_loaded_and_chained():
    assert [m.ranges[0] for m in foggy("fog").out("/foggy/scan")] == pytest.approx([np.inf, 4.8])


def test_a_plugin_that_raises_fails_its_interaction_and_nothing_else():
    rig = foggy("faulty")
    assert [m.ranges[0] for m in rig.out("/foggy/scan")] == pytest.approx([4.9, 4.8])
    assert rig.counts("robot.laser:faulty").failures == {
        "the behaviour raised ZeroDivisionError": 2
    }


def test_a_users_mover_runs_in_the_world_and_a_childs_hit_reaches_its_parent():
    blade = {"shape": {"box": [2, 0.1, 0.1]}}
    rotor = {"behaviours": [{"type": "spin"}, {"type": "feeler"}], "children": {"blade": blade}}
    post = {"shape": {"sphere": {"radius": 0.1}}, "pose": {"xyz": [0, 0.9, 0]}}
    rig = Rig({"entities": {"rotor": rotor, "post": post}}, start=0)
    rig.run_to(1.5)
    assert rig.pose("rotor").rpy[2] == pytest.approx(1.5)
    assert rig.interactions[-1].outcome == ("full", "felt through rotor.blade", ("post",))


def test_a_plugin_that_does_not_import_is_named():
    with pytest.raises(mr_sim.InputError, match="no:No failed to load"):
        mr_sim.check({"entities": {"a": {"behaviours": [{"type": "lost"}]}}})


def test_a_users_controller_runs_in_lockstep(tmp_path):
    (tmp_path / "cautious.py").write_text(CAUTIOUS)
    drive = {"type": "drive", "input": "cmd_vel", "output": "odom"}
    robot = {
        "pose": {"xyz": [0, 0, 0.2]},
        "behaviours": [drive, {"type": "laser", "output": "mr/scan"}],
    }
    scene = laser_scene()
    scene["entities"]["robot"] = robot
    client = {
        "controller": "cautious.py:Cautious",
        "params": {"gap": 4},
        "remap": {"scan": "mr/scan"},
    }
    seen = {}
    mr_sim.simulate(
        save(tmp_path, scene | {"clients": {"mine": client}}),
        6,
        on_message=lambda r: seen.update({r.topic: r.message}),
    )
    assert seen["/odom"].pose.pose.position.x == pytest.approx(1.0, abs=0.04)


def test_a_plugin_adds_a_command():
    world = mr_sim.Simulation({"entities": {"box": {"pose": {"xyz": [1, 0, 0]}}}})
    assert world.call("nudge", "box") == [1.1, 0, 0]
    assert "nudge" in world.call("help")

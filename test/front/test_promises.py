"""What programs and files that are written against this release rely on."""

import subprocess
import sys
from pathlib import Path

import pytest

import mr_sim
from mr_sim import plugin
from mr_sim_core.scene.files import shipped

SAVED = Path(__file__).parent / "saved"


def test_the_public_names_are_all_there():
    names = "Event InputError Record Simulation Stream Summary Verdict WorldClient augment check"
    for name in f"{names} compare connect launch_actions replay simulate".split():
        assert name in mr_sim.__all__
        assert callable(getattr(mr_sim, name))
    names = (
        "UNCHANGED Behaviour Contact Effector Failed File Input InputError Limits Outcome Output"
    )
    names += " Parameters Pose Stimulus StreamParameters Topic Velocity WorldClient WorldHandle"
    assert {*names.split(), "WorldView", "messages"} <= set(plugin.__all__) & set(vars(plugin))


def test_a_snapshot_of_format_one_still_resumes_whole():
    world = mr_sim.Simulation(SAVED / "snapshot_1.yaml")
    world.run(1)
    assert world.get_many("world.time", "walker.pose.xyz.0", "ball.velocity.linear.2") == {
        "world.time": pytest.approx(2),
        "walker.pose.xyz.0": pytest.approx(4),
        "ball.velocity.linear.2": pytest.approx(-2 * 9.80665),
    }
    assert world.get("values") == {"score": 3, "fired": True}


@pytest.mark.parametrize("scene", ["pioneer.yaml", "soccer.yaml"])
def test_no_kernel_is_loaded_or_compiled_after_activation(scene):
    code = f"""
import mr_sim
from mr_sim_core.rays.jit import Kernel
world, late, load = mr_sim.Simulation({str(shipped("config", "scenes", scene))!r}), [], Kernel.load
Kernel.load = lambda kernel: late.append(kernel._compiled or kernel._function) or load(kernel)
world.run(3)
print([each.__name__ for each in late if not hasattr(each, "signatures")], world.summary().ok)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[] True\n"

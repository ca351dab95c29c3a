"""Kernels are ready before the first message."""

import subprocess
import sys

import pytest

from mr_sim_core.scene.files import shipped


@pytest.mark.parametrize("scene", ["pioneer.yaml", "soccer.yaml"])
def test_no_kernel_is_loaded_or_compiled_after_activation(scene):
    code = f"""
import mr_sim
from mr_sim_core.geometry.jit import Kernel
world, late, load = mr_sim.Simulation({str(shipped("config", "scenes", scene))!r}), [], Kernel.load
Kernel.load = lambda kernel: late.append(kernel._compiled or kernel._function) or load(kernel)
world.run(3)
print([each.__name__ for each in late if not hasattr(each, "signatures")], world.summary().ok)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[] True\n"

"""Kernels are ready before the first message."""

import subprocess
import sys

import numpy as np
import pytest
from numba.core.errors import NumbaError

from mr_sim_core.geometry.jit import Kernel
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


def test_numbas_cache_goes_by_our_stamp_so_a_changed_callee_is_compiled_anew(tmp_path):
    (tmp_path / "caller.py").write_text(
        "from callee import constant\nfrom mr_sim_core.geometry.jit import kernel\n"
        "@kernel()\ndef call():\n    return constant()\n"
    )
    for number in ("1", "22"):
        (tmp_path / "callee.py").write_text(
            "from mr_sim_core.geometry.jit import inlined\n"
            f"@inlined\ndef constant():\n    return {number}\n"
        )
        code = "import caller; print(caller.call())"
        said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
        assert said.strip() == number
    assert list(tmp_path.glob("__pycache__/caller.call-*.nbi"))


def test_numba_leaves_out_reference_counting_when_its_private_option_asks():
    with pytest.raises(NumbaError, match="NRT"):
        Kernel(lambda: np.zeros(3).sum(), ()).load()

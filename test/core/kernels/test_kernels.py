"""Kernels are ready before the first message."""

import math
import subprocess
import sys

import numpy as np
import pytest
from numba.core.errors import NumbaError

from mr_sim_core.geometry.pose_arrays import blend
from mr_sim_core.kernels import BOOL, FLOAT, INT, Kernel, floats, kernel, reads, writes
from mr_sim_core.scene.files import shipped


@pytest.mark.parametrize("scene", ["pioneer.yaml", "soccer.yaml"])
def test_no_kernel_is_loaded_or_compiled_after_activation(scene):
    code = f"""
import mr_sim
from mr_sim_core.kernels import Kernel
world, late, load = mr_sim.Simulation({str(shipped("config", "scenes", scene))!r}), [], Kernel.load
Kernel.load = lambda kernel: late.append(kernel._compiled or kernel._function) or load(kernel)
world.run(3)
print([each.__name__ for each in late if hasattr(each, "__code__")], world.summary().ok)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[] True\n"


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "mr_sim" / "kernels"


def test_only_a_changed_or_damaged_kernel_needs_numba(tmp_path, own_cache):
    (tmp_path / "caller.py").write_text(
        "from callee import constant\nfrom mr_sim_core.kernels import kernel\n"
        "@kernel()\ndef call():\n    return constant()\n"
    )

    def answer(number, first=""):
        (tmp_path / "callee.py").write_text(
            f"from mr_sim_core.kernels import inlined\nNUMBER = {number}\n"
            "@inlined\ndef constant():\n    return NUMBER\n"
        )
        code = f"import sys, caller, mr_sim_core.kernels as k\n{first}\n"
        code += "print(caller.call(), 'numba' in sys.modules)"
        line = [sys.executable, "-B", "-c", code]
        return subprocess.check_output(line, cwd=tmp_path, text=True).strip()

    assert [answer(1, "k.load_declared()"), answer(1)] == ["1 False", "1 False"]
    (file,) = own_cache.iterdir()
    data = bytearray(file.read_bytes())
    data[100] ^= 1
    file.write_bytes(data)
    assert [answer(1), answer(22)] == ["1 True", "22 True"]


@kernel(reads("f4", 2), floats(2), INT, FLOAT, BOOL, writes("i8"))
def weigh(table, pair, row, scale, negative, out):
    if row >= len(table):
        raise IndexError
    out[0] = table.shape[1]
    return (table[row, 1] + pair[1]) * (-scale if negative else scale)


def test_a_kernel_takes_what_its_signature_says_and_refuses_all_else():
    table, out = np.arange(6, dtype="f4").reshape(2, 3), np.zeros(1, "i8")
    right = [table, (0, 0.5), np.int32(1), 2, np.True_, out]
    assert (weigh(*right), out[0]) == (-9.0, 3)
    frozen = np.frombuffer(out.tobytes(), "i8")
    wrong = [(0, table.T), (0, table.astype(">f4")), (0, table[0]), (0, [[1.0]]), (1, (1, 2, 3))]
    for place, value in [*wrong, (2, 0.5), (3, "1"), (5, frozen)]:
        with pytest.raises(TypeError):
            weigh(*right[:place], value, *right[place + 1 :])
    with pytest.raises(RuntimeError, match="weigh raised"):
        weigh(*right[:2], 2, *right[3:])


def test_it_refuses_them_without_numba_too():
    Kernel(blend._function, blend._signature).load()  # It is in the cache from now on.
    code = """
import sys, numpy as np, pytest
from mr_sim_core.geometry.pose_arrays import blend
with pytest.raises(TypeError, match="argument 1 a C-contiguous 2-dimensional array of float64"):
    blend(np.zeros(1), np.zeros(1), 0.5, np.zeros(1), np.zeros(1))
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_kernel_that_calls_into_numba_runs_but_is_not_cached(own_cache):
    assert Kernel(lambda x: math.gamma(x), (FLOAT,))(5) == 24
    assert not own_cache.exists()


def test_numba_leaves_out_reference_counting_when_its_private_option_asks():
    with pytest.raises(NumbaError, match="NRT"):
        Kernel(lambda: np.zeros(3).sum(), ()).load()

"""Turns a kernel's object code into a function that Python calls."""

import ctypes
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import llvmlite
import numpy as np
from llvmlite import binding

from mr_sim_core.kernels.signatures import Argument

ENTRY = "entry"
CLASSES = (np.ndarray, TypeError, RuntimeError)  # which an entry point is given
_TAKES_TUPLE = 1  # METH_VARARGS
_LOADED: list[object] = []  # What a function points into lives as long as the process.


class MachineCode(NamedTuple):
    objects: tuple[bytes, ...]
    lasting: bool = True  # whether it runs in a process that has not imported numba


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


@cache
def platform() -> str:
    """All that must be the same for object code to be used again."""
    features = binding.get_host_cpu_features().flatten()
    processor = binding.get_process_triple(), binding.get_host_cpu_name(), features
    return " ".join((*processor, llvmlite.__version__, sys.implementation.cache_tag))


def target_machine() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding.Target.from_triple(binding.get_process_triple()).create_target_machine(jit=True)


def link(code: MachineCode, name: str, signature: Sequence[Argument]) -> Callable[..., Any]:
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), target_machine())
    for data in code.objects:
        engine.add_object_file(binding.ObjectFileRef.from_data(data))
    engine.finalize_object()
    method = _MethodDef(name.encode(), engine.get_function_address(ENTRY), _TAKES_TUPLE, None)
    _LOADED.append((engine, method))
    expected = (*CLASSES, *(getattr(each, "dtype", None) for each in signature))
    make = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    return make(("PyCFunction_NewEx", ctypes.pythonapi))(ctypes.addressof(method), expected, None)

"""Compiles a kernel with numba, and gives it an entry point that needs only Python's C API."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from mr_sim_core.kernels import lanes
from mr_sim_core.kernels.machine_code import CLASSES, ENTRY, MachineCode, target_machine
from mr_sim_core.kernels.signatures import BOOL, FLOAT, INT, Argument, Buffer

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract", "nsz"},  # Infinities and NaN keep their meaning.
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
    "_nrt": False,  # Reference counting would cost more than a ray does.
}
_NUMBERS = {INT: numba.int64, FLOAT: numba.float64, BOOL: numba.boolean}
_NEEDS_NUMBA = re.compile(r'^(declare .*@"?(numba|NRT|__svml)|@"?numba\.dynamic)', re.MULTILINE)

_OBJECT, _INT, _SIZE = cgutils.voidptr_t, cgutils.int32_t, cgutils.intp_t
# The start of numpy's PyArrayObject, which is the same in numpy 1 and 2.
_ARRAY = ir.LiteralStructType(
    [_SIZE, _OBJECT, _OBJECT, _INT, _SIZE.as_pointer(), _OBJECT, _OBJECT, _OBJECT, _INT]
)
_DATA, _DIMENSIONS, _SHAPE, _DTYPE, _FLAGS = 2, 3, 4, 7, 8
_CONTIGUOUS, _WRITABLE, _EQUALS = 0x1, 0x400, 2


def callee_type(function: Callable[..., Any], how: str | int) -> Any:
    """numba's type of a function that only kernels call."""
    if how == "intrinsic" or isinstance(how, int):
        declared = intrinsic(lanes.definition(function, how) if isinstance(how, int) else function)
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(declared)
    return types.Dispatcher(_dispatcher(function, forceinline=how == "inlined"))


@cache  # Compiled code refers to its dispatcher only weakly.
def _dispatcher(function: Callable[..., Any], forceinline: bool = False) -> Any:
    return numba.njit(forceinline=forceinline, **_OPTIONS)(function)


def compile_kernel(function: Callable[..., Any], signature: Sequence[Argument]) -> MachineCode:
    kinds = tuple(map(_numba_type, signature))
    _dispatcher(function).compile(kinds)
    compiled = _dispatcher(function).overloads[kinds]
    entry = binding.parse_assembly(str(_Entry(compiled, function.__name__, signature).module))
    body = compiled.library.serialize_using_object_code()[2][0]
    lasting = not _NEEDS_NUMBA.search(compiled.library.get_llvm_str())
    return MachineCode((body, target_machine().emit_object(entry)), lasting)


def _numba_type(argument: Argument) -> Any:
    if isinstance(argument, Buffer):
        item = numba.from_dtype(argument.dtype)
        return types.Array(item, argument.dimensions, "C", readonly=not argument.writable)
    return _NUMBERS.get(argument) or types.UniTuple(numba.float64, argument.code.count("d"))


class _Entry:
    """``PyObject *entry(PyObject *expected, PyObject *arguments)``, as LLVM code.

    ``expected`` holds the ``CLASSES``, and then each argument's dtype. numba's own symbols for
    exceptions mean something else in a process that has not imported it.
    """

    def __init__(self, compiled: Any, name: str, signature: Sequence[Argument]) -> None:
        self._context, self._name = compiled.target_context, name
        self.module = self._context.create_module(name)
        entry = ir.Function(self.module, ir.FunctionType(_OBJECT, [_OBJECT, _OBJECT]), ENTRY)
        self._builder = builder = ir.IRBuilder(entry.append_basic_block())
        self._api, (self._expected, given) = self._context.get_python_api(builder), entry.args
        described, values = compiled.fndesc, self._parse(given, signature)
        arguments = [
            self._array(n, each, kind, *parsed)
            if isinstance(each, Buffer)
            else self._plain(kind, parsed)
            for n, (each, kind, parsed) in enumerate(
                zip(signature, described.argtypes, values, strict=True)
            )
        ]
        body, thread = (
            self._context.declare_function(self.module, described),
            self._api.save_thread(),
        )
        status, result = self._context.call_conv.call_function(
            builder, body, described.restype, described.argtypes, arguments
        )
        self._api.restore_thread(thread)
        self._require(status.is_ok, RuntimeError, "raised an exception")
        if described.restype == types.none:
            builder.ret(self._api.make_none())
        elif isinstance(described.restype, (types.Boolean, types.Integer, types.Float)):
            builder.ret(self._api.from_native_value(described.restype, result))
        else:
            raise TypeError(f"The kernel {name} must return a number or nothing.")

    def _parse(self, given: Any, signature: Sequence[Argument]) -> list[list[Any]]:
        """The C values of each argument."""
        builder, codes, words, slots = self._builder, "", [], []
        held = {"O": _OBJECT, "L": ir.IntType(64), "d": ir.DoubleType(), "p": _INT}
        array_class = self._class(np.ndarray)
        for each in signature:
            code = "O!" if isinstance(each, Buffer) else each.code
            slots.append([builder.alloca(held[letter]) for letter in code.strip("(!)")])
            codes += code
            words += [array_class] * isinstance(each, Buffer) + slots[-1]
        text = self._context.insert_const_string(self.module, f"{codes}:{self._name}")
        parsed = self._api.parse_tuple(given, text, *words)
        with builder.if_then(cgutils.is_null(builder, parsed), likely=False):
            builder.ret(_OBJECT(None))
        return [[builder.load(slot) for slot in some] for some in slots]

    def _plain(self, kind: Any, values: list[Any]) -> Any:
        if isinstance(kind, types.UniTuple):
            return cgutils.pack_array(self._builder, values)
        return cgutils.is_true(self._builder, values[0]) if kind == numba.boolean else values[0]

    def _array(self, place: int, wanted: Buffer, kind: Any, given: Any) -> Any:
        builder = self._builder
        fields = builder.bitcast(given, _ARRAY.as_pointer())

        def field(index: int) -> Any:
            return builder.load(cgutils.gep_inbounds(builder, fields, 0, index))

        flags = _INT(_CONTIGUOUS | _WRITABLE * wanted.writable)
        compare = cgutils.get_or_insert_function(
            self.module, ir.FunctionType(_INT, [_OBJECT, _OBJECT, _INT]), "PyObject_RichCompareBool"
        )
        dtypes = field(_DTYPE), self._api.tuple_getitem(self._expected, len(CLASSES) + place)
        text = f"needs as argument {place + 1} a C-contiguous{', writable' * wanted.writable} "
        text += f"{wanted.dimensions}-dimensional array of {wanted.dtype.name}"
        for found, right in (
            (field(_DIMENSIONS), _INT(wanted.dimensions)),
            (builder.and_(field(_FLAGS), flags), flags),
            (builder.call(compare, [*dtypes, _INT(_EQUALS)]), _INT(1)),
        ):
            self._require(builder.icmp_signed("==", found, right), TypeError, text)
        shape = [builder.load(builder.gep(field(_SHAPE), [_INT(n)])) for n in range(kind.ndim)]
        strides = [item := _SIZE(wanted.dtype.itemsize)]
        for length in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], length))
        array = self._context.make_array(kind)(self._context, builder)
        data = builder.bitcast(field(_DATA), array.data.type)
        layout = {"shape": shape, "strides": strides, "itemsize": item}
        self._context.populate_array(array, data=data, meminfo=None, **layout)
        return array._getvalue()

    def _class(self, kind: type) -> Any:
        return self._api.tuple_getitem(self._expected, CLASSES.index(kind))

    def _require(self, condition: Any, error: type, text: str) -> None:
        with self._builder.if_then(self._builder.not_(condition), likely=False):
            self._api.err_set_string(self._class(error), f"The kernel {self._name} {text}.")
            self._builder.ret(_OBJECT(None))

"""Processor instructions that kernels use, and that numba has no public function for."""

from functools import partial
from typing import Any

from mr_sim_core.kernels.declaring import Callee

_intrinsic: Any = partial(Callee, how="intrinsic")


@_intrinsic
def prefetch(_typing: Any, array: Any, offset: Any) -> Any:
    """``prefetch(array, offset)``, in items of its flat data. Past its end it does no harm."""
    import numba
    from llvmlite import ir
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return numba.void(array, numba.int64), generate


@_intrinsic
def trailing_zeros(_typing: Any, word: Any) -> Any:
    """The number of zero bits below an integer's lowest one."""
    from llvmlite import ir

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return word(word), generate

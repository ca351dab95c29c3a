"""Functions in which each float is several side by side, in the processor's vector registers.

Such a function is run once, when a kernel that calls it is compiled, and its arithmetic writes the
instructions. So it has no branches, and chooses with ``where``.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

_FAST = ("contract", "nsz")


def _operator(name: str, reflected: bool = False) -> Callable[["Lanes", Any], "Lanes"]:
    def apply(self: "Lanes", other: Any) -> "Lanes":
        pair = (self.value, self.like(other).value)[:: -1 if reflected else 1]
        if name[0] == "f":
            return self.like(getattr(self.builder, name)(*pair, flags=_FAST))
        if name[0] in "<>":
            return self.like(self.builder.fcmp_ordered(name, *pair))
        return self.like(getattr(self.builder, name)(*pair))

    return apply


class Lanes:
    """Floats, or the truths that comparing them gives."""

    def __init__(self, builder: Any, width: int, value: Any) -> None:
        """``value`` is a vector, or one number for every lane."""
        self.builder, self.width, kind = builder, width, ir.VectorType(ir.DoubleType(), width)
        if isinstance(value, (int, float)):
            value = kind([float(value)] * width)
        elif not isinstance(value.type, ir.VectorType):
            value = self._shuffled(builder.insert_element(kind(None), value, _index(0)), 0)
        self.value = value

    def like(self, value: Any) -> "Lanes":
        return value if isinstance(value, Lanes) else Lanes(self.builder, self.width, value)

    __add__ = __radd__ = _operator("fadd")
    __mul__ = __rmul__ = _operator("fmul")
    __sub__, __rsub__ = _operator("fsub"), _operator("fsub", reflected=True)
    __truediv__, __rtruediv__ = _operator("fdiv"), _operator("fdiv", reflected=True)
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("<", "<=", ">", ">="))
    __and__, __or__ = _operator("and_"), _operator("or_")

    def __abs__(self) -> "Lanes":
        kind, module = ir.FunctionType(self.value.type, [self.value.type]), self.builder.module
        function = cgutils.get_or_insert_function(module, kind, f"llvm.fabs.v{self.width}f64")
        return self.like(self.builder.call(function, [self.value]))

    def where(self, true: Any, false: Any) -> "Lanes":
        choices = self.like(true).value, self.like(false).value
        return self.like(self.builder.select(self.value, *choices))

    def least(self, other: Any) -> "Lanes":
        return (self < other).where(self, other)

    def most(self, other: Any) -> "Lanes":
        return (self > other).where(self, other)

    def lowest(self) -> Any:
        """The least of the lanes, as one float."""
        folded, half = self, self.width
        while half := half // 2:
            folded = folded.least(self._shuffled(folded.value, half))
        return self.builder.extract_element(folded.value, _index(0))

    def bits(self) -> Any:
        """The truths, as the bits of one integer."""
        packed = self.builder.bitcast(self.value, ir.IntType(self.width))
        return self.builder.zext(packed, ir.IntType(64))

    def _shuffled(self, vector: Any, shift: int) -> Any:
        places = [(n + shift) % self.width if shift else 0 for n in range(self.width)]
        return self.builder.shuffle_vector(
            vector, vector, ir.VectorType(cgutils.int32_t, self.width)(places)
        )


class Floats:
    """An array of float64, by its flat index. ``table[row]`` is as many as there are lanes."""

    def __init__(self, zero: Lanes, data: Any) -> None:
        self._zero, self._builder, self._data = zero, zero.builder, data

    def every(self, step: int, start: Any, offset: int = 0) -> Lanes:
        """One column of consecutive rows, which are ``step`` long."""
        builder, vector = self._builder, self._zero.value
        first = builder.gep(self._data, [start])
        for lane in range(self._zero.width):
            item = builder.load(builder.gep(first, [_index(lane * step + offset)]))
            vector = builder.insert_element(vector, item, _index(lane))
        return self._zero.like(vector)

    def __getitem__(self, row: int) -> Lanes:
        return self._zero.like(self._builder.load(self._row(row), align=8))

    def __setitem__(self, row: int, lanes: Lanes) -> None:
        self._builder.store(lanes.value, self._row(row), align=8)

    def _row(self, row: int) -> Any:
        first = self._builder.gep(self._data, [_index(row * self._zero.width)])
        return self._builder.bitcast(first, self._zero.value.type.as_pointer())


def definition(function: Callable[..., Any], width: int) -> Callable[..., Any]:
    """For numba's ``intrinsic``. The function returns ``bits()`` if it is annotated with int."""
    result = types.int64 if function.__annotations__["return"] is int else types.float64

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = Lanes(builder, width, 0.0)

        def wrapped(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return tuple(map(wrapped, kind, cgutils.unpack_tuple(builder, value, len(kind))))
            if isinstance(kind, types.Array):
                return Floats(zero, context.make_array(kind)(context, builder, value).data)
            return zero.like(value) if isinstance(kind, types.Float) else value

        return function(*wrapped(signature.args[0], arguments[0]))

    def typed(_typing: Any, *arguments: Any) -> Any:
        return result(types.StarArgTuple.from_types(arguments)), generate

    return typed


def _index(number: int) -> Any:
    return cgutils.int32_t(number)

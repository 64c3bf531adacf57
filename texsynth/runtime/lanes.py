"""Eight float32 values that a kernel adds and multiplies at once.

A window's rows are too short for the compiler to vectorise loops over them, so the hottest kernels
ask for vectors by name. LLVM maps them to whatever the processor has.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

intrinsic: Any = extending.intrinsic  # Its own annotations count the typing context as an argument.

WIDTH = 8
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_FLAGS = ("contract",)  # A product and a sum may fuse.


class _Lanes(types.Type):
    """Numba's name for the vector."""


_LANES = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def padded(length: int) -> int:
    """The shortest whole number of vectors that holds `length` values."""
    return -(-length // WIDTH) * WIDTH


def _is_plain(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), WIDTH)(order))


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """A number in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return _shuffled(builder, first, [0] * WIDTH)

    return _LANES(types.float32), build


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, at = context.make_array(signature.args[0])(context, builder, arguments[0]), arguments[1]
    if context.enable_boundscheck:
        for end in (at, builder.add(at, at.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + 8]`, all of which must exist."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=4)

    return (_LANES(array, types.intp), build) if _is_plain(array) else None


@intrinsic
def store(typing: Any, array: Any, start: Any, values: Any) -> Any:
    """`array.flat[start : start + 8] = values`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=4)

    return (types.void(array, types.intp, _LANES), build) if _is_plain(array) else None


@intrinsic
def total(typing: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for reach in (4, 2, 1):
            sums = builder.fadd(sums, _shuffled(builder, sums, [i ^ reach for i in range(WIDTH)]))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_LANES), build


def _define(symbol: Any, instruction: str) -> None:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=_FLAGS)

    type_callable(symbol)(lambda context: lambda a, b: _LANES if a == b == _LANES else None)
    lower_builtin(symbol, _Lanes, _Lanes)(build)


for _symbol, _instruction in [
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
]:
    _define(_symbol, _instruction)

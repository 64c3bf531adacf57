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


def _shuffled(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), WIDTH)(order))


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """A number in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return _shuffled(builder, first, first, [0] * WIDTH)

    return _LANES(types.float32), build


def _pointer(context: Any, builder: Any, kind: Any, value: Any, at: Any) -> Any:
    array = context.make_array(kind)(context, builder, value)
    if context.enable_boundscheck:
        for end in (at, builder.add(at, at.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + 8]`, all of which must exist."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *arguments), align=4)

    return (_LANES(array, types.intp), build) if _is_plain(array) else None


@intrinsic
def store(typing: Any, array: Any, start: Any, values: Any) -> Any:
    """`array.flat[start : start + 8] = values`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _pointer(context, builder, array, *arguments[:2]), align=4)

    return (types.void(array, types.intp, _LANES), build) if _is_plain(array) else None


@intrinsic
def transpose(typing: Any, source: Any, row: Any, column: Any, target: Any) -> Any:
    """Transpose the 8×8 square at [row, column] of `source` to [column, row] of `target`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def square(kind: Any, value: Any, top: Any, left: Any) -> list[Any]:
            shape = context.make_array(kind)(context, builder, value).shape
            rows = (builder.add(top, top.type(i)) for i in range(WIDTH))
            starts = (builder.mul(each, builder.extract_value(shape, 1)) for each in rows)
            return [_pointer(context, builder, kind, value, builder.add(at, left)) for at in starts]

        (read, top, left, written), half = arguments, WIDTH // 2
        vectors = [builder.load(at, align=4) for at in square(source, read, top, left)]
        for _ in range(3):  # Three perfect shuffles of 64 values transpose them.
            vectors = [
                _shuffled(builder, a, b, [first + i // 2 + i % 2 * WIDTH for i in range(WIDTH)])
                for a, b in zip(vectors[:half], vectors[half:], strict=True)
                for first in (0, half)
            ]
        for vector, at in zip(vectors, square(target, written, left, top), strict=True):
            builder.store(vector, at, align=4)

    plain = _is_plain(source) and _is_plain(target)
    return (types.void(source, types.intp, types.intp, target), build) if plain else None


@intrinsic
def total(typing: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for reach in (4, 2, 1):
            partners = _shuffled(builder, sums, sums, [i ^ reach for i in range(WIDTH)])
            sums = builder.fadd(sums, partners)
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

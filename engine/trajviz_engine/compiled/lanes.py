"""A SIMD value for kernels: `LANES` floats that add, compare and select as one.

Arithmetic, `least`, `most`, `root`, `where` and `every` take floats and lanes alike and round alike,
so a formula written once serves scalar and vector loops with identical results. LLVM splits the
vector into whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8

Lanes: TypeAlias = Any
"""A float, or `LANES` of them."""

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)


class LanesType(types.Type):  # type: ignore[misc]
    """Numba's name for a vector of floats, or of the flags that comparing them gives."""


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR if kind == _FLOATS else ir.VectorType(ir.IntType(1), LANES))


_FLOATS = LanesType("FloatLanes")
_FLAGS = LanesType("FlagLanes")


def _common(*kinds: Any) -> Any:
    return _FLOATS if any(isinstance(kind, LanesType) for kind in kinds) else types.float64


def _convert(context: Any, builder: Any, value: Any, kind: Any, target: Any) -> Any:
    if kind == target:
        return value
    value = context.cast(builder, value, kind, types.float64)
    if target != _FLOATS:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _operands(context: Any, builder: Any, kinds: Any, values: Any, target: Any) -> list[Any]:
    return [_convert(context, builder, value, kind, target) for value, kind in zip(values, kinds)]


def _define_operator(operation: Any, result: Any, emit: Callable[..., Any]) -> None:
    def infer(_: Any) -> Any:
        return lambda left, right: result if _FLOATS in (left, right) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_operands(context, builder, signature.args, values, _FLOATS))

    type_callable(operation)(infer)
    for kinds in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
        lower_builtin(operation, *kinds)(lower)


_define_operator(operator.add, _FLOATS, ir.IRBuilder.fadd)
_define_operator(operator.sub, _FLOATS, ir.IRBuilder.fsub)
_define_operator(operator.mul, _FLOATS, ir.IRBuilder.fmul)
_define_operator(operator.truediv, _FLOATS, ir.IRBuilder.fdiv)
_define_operator(operator.le, _FLAGS, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
_define_operator(operator.lt, _FLAGS, lambda builder, a, b: builder.fcmp_ordered("<", a, b))


def _extreme(comparison: str) -> Any:
    def extreme(_: Any, left: Any, right: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            a, b = _operands(context, builder, signature.args, values, signature.return_type)
            return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)

        return _common(left, right)(left, right), lower

    return intrinsic(extreme)


def _unary(name: str) -> Any:
    def unary(_: Any, value: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind = values[0].type
            symbol = f"llvm.{name}.{f'v{LANES}' if kind == _VECTOR else ''}f64"
            function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), symbol)
            return builder.call(function, values)

        return _common(value)(_common(value)), lower

    return intrinsic(unary)


def _where(_: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = _operands(context, builder, signature.args[1:], values[1:], signature.return_type)
        return builder.select(values[0], *options)

    return _common(flags, chosen, otherwise)(flags, chosen, otherwise), lower


def _every(_: Any, flags: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if flags != _FLAGS:
            return values[0]
        bits = ir.IntType(LANES)
        return builder.icmp_unsigned("==", builder.bitcast(values[0], bits), bits(-1))

    return types.boolean(flags), lower


def _spread(_: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _convert(context, builder, values[0], value, _FLOATS)

    return _FLOATS(value), lower


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


def _load(_: Any, array: Any, start: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8, typ=_VECTOR)

    return (_FLOATS(array, types.intp), lower) if array.dtype == types.float64 else None


def _store(_: Any, array: Any, start: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return (types.void(array, types.intp, _FLOATS), lower) if array.dtype == types.float64 else None


least = _extreme("<")
most = _extreme(">")
root = _unary("sqrt")
magnitude = _unary("fabs")
ceiling = _unary("ceil")
where = intrinsic(_where)
every = intrinsic(_every)
spread = intrinsic(_spread)
"""`spread(x)`: the float x in every lane."""
load = intrinsic(_load)
"""`load(array, start)`: `LANES` consecutive values of a contiguous array. Bounds are not checked."""
store = intrinsic(_store)
"""`store(array, start, lanes)`: the reverse of `load`."""

"""Fractions whose comparisons are exact, though their digits are never all written down.

A number is a double, a bound on that double's error, and its exact value modulo a large prime. Two
numbers whose intervals are apart compare as their doubles. If the intervals meet and the residues
agree, they are equal. Otherwise the profile is done again in Python, with `Precise` numbers.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import lower_cast

from avr_bench.kernels.arrays import Array
from avr_bench.kernels.compiling.lowering import INT, Emitter, Struct, lowers
from avr_bench.kernels.fractions.precise import DIGEST_BASE, PRIME, DoubtError, Precise
from avr_bench.kernels.scratch import Space, SpaceType, allocate

Number = Any
"""An exact fraction, with + − × / and comparisons. Whole numbers below 2⁵³ mix with it."""

# Compiled code is kept on disk, so it reads this process's prime and does not hold one.
_MODULUS = np.array([PRIME, pow(PRIME, -1, 2**64)], np.uint64)
binding.add_symbol("avr_bench_modulus", _MODULUS.ctypes.data)

_DOUBLE, _WIDE = ir.DoubleType(), ir.IntType(128)
_ROUNDING, _UNDERFLOW = _DOUBLE(2.0**-52), _DOUBLE(1e-290)


def ratio(numerator: int, denominator: int) -> Number:
    """The exact quotient of two whole numbers."""
    return Precise.of(numerator) / denominator


def numbers(space: Space, length: int) -> Array:
    """An array of exact zeros."""
    return np.full(length, Precise.of(0), object)


class _NumberType(Struct):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Integer) else None


_NUMBER = _NumberType(types.float64, types.float64, types.int64, types.int64)


class _Parts(NamedTuple):
    value: Any
    error: Any
    over: Any  # the residue is over/under, so that dividing needs no modular inverse
    under: Any


_ONE, _EXACT = INT(1), _DOUBLE(0)


def _modulus(build: Any) -> list[Any]:
    """The prime, and its inverse modulo 2⁶⁴."""
    pair = build.module.globals.get("avr_bench_modulus")
    if pair is None:
        pair = ir.GlobalVariable(build.module, ir.ArrayType(INT, 2), "avr_bench_modulus")
        pair.global_constant = True
    return [build.load(build.gep(pair, [INT(0), INT(part)])) for part in range(2)]


def _parts(emit: Emitter, number: Any) -> _Parts:
    if number.type != INT:
        return _Parts(*emit.unpack(number))
    prime, _ = _modulus(emit.ir)
    residue = emit.ir.add(number, emit.ir.and_(emit.ir.ashr(number, INT(63)), prime))
    return _Parts(emit.ir.sitofp(number, _DOUBLE), _EXACT, residue, _ONE)


def _times(build: Any, left: Any, right: Any) -> Any:
    return build.mul(build.zext(left, _WIDE), build.zext(right, _WIDE))


def _reduced(build: Any, product: Any) -> Any:
    """Montgomery's reduction, to above 0 and below twice the prime.

    It also divides by 2⁶⁴, which cancels since both `over` and `under` go through it.
    """
    prime, inverse = _modulus(build)
    multiple = _times(build, build.mul(build.trunc(product, INT), inverse), prime)
    high, surplus = (build.trunc(build.lshr(wide, _WIDE(64)), INT) for wide in (product, multiple))
    return build.sub(build.add(high, prime), surplus)


def _size(build: Any, value: Any) -> Any:
    return build.call(build.module.declare_intrinsic("llvm.fabs", [_DOUBLE]), [value])


def _rounded(build: Any, value: Any, errors: list[Any], over: Any, under: Any) -> _Parts:
    error = build.fmul(_size(build, value), _ROUNDING)
    for term in errors:
        error = error if term is _EXACT else build.fadd(error, term)
    return _Parts(value, error, _reduced(build, over), _reduced(build, under))


def _add(emit: Emitter, x: _Parts, y: _Parts) -> _Parts:
    build = emit.ir
    over = build.add(_times(build, x.over, y.under), _times(build, y.over, x.under))
    under = _times(build, x.under, y.under)
    return _rounded(build, build.fadd(x.value, y.value), [y.error, x.error], over, under)


def _negated(emit: Emitter, x: _Parts) -> _Parts:
    prime, _ = _modulus(emit.ir)
    over = emit.ir.sub(emit.ir.add(prime, prime), x.over)
    return x._replace(value=emit.ir.fneg(x.value), over=over)


def _subtract(emit: Emitter, x: _Parts, y: _Parts) -> _Parts:
    return _add(emit, x, _negated(emit, y))


def _multiply(emit: Emitter, x: _Parts, y: _Parts) -> _Parts:
    build = emit.ir
    errors = [
        build.fmul(one.error, build.fadd(_size(build, other.value), other.error))
        for one, other in ((x, y), (y, x))
        if one.error is not _EXACT
    ]
    residue = _times(build, x.over, y.over), _times(build, x.under, y.under)
    return _rounded(build, build.fmul(x.value, y.value), [*errors, _UNDERFLOW], *residue)


def _divide(emit: Emitter, x: _Parts, y: _Parts) -> _Parts:
    build = emit.ir
    least = build.fsub(_size(build, y.value), build.fadd(y.error, y.error))
    emit.raise_if(build.fcmp_unordered("<=", least, _EXACT), DoubtError)
    value = build.fdiv(x.value, y.value)
    carried = build.fadd(x.error, build.fmul(_size(build, value), y.error))
    errors = [] if x.error is y.error is _EXACT else [build.fdiv(carried, least), _UNDERFLOW]
    residue = _times(build, x.over, y.under), _times(build, x.under, y.over)
    return _rounded(build, value, errors, *residue)


def _compare(symbol: str, emit: Emitter, left: Any, right: Any) -> Any:
    build, x, y = emit.ir, _parts(emit, left), _parts(emit, right)
    gap = build.fsub(x.value, y.value)
    reach = build.fmul(build.fadd(x.error, y.error), _DOUBLE(2))  # for the bounds' own rounding
    apart = build.fcmp_ordered(">", _size(build, gap), reach)
    with build.if_then(build.not_(apart), likely=False):
        difference = _subtract(emit, x, y)
        prime, _ = _modulus(build)
        over, under = (build.icmp_unsigned("==", residue, prime) for residue in difference[2:])
        emit.raise_if(build.or_(build.not_(over), under), DoubtError)
    return build.fcmp_ordered(symbol, build.select(apart, gap, _EXACT), _EXACT)


def _calculate(operation: Callable[..., _Parts], emit: Emitter, *operands: Any) -> Any:
    return emit.pack(*operation(emit, *(_parts(emit, operand) for operand in operands)))


_ARITHMETIC = {"add": _add, "sub": _subtract, "mul": _multiply, "truediv": _divide}
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}

for _kinds in (
    (_NumberType, _NumberType),
    (_NumberType, types.Integer),
    (types.Integer, _NumberType),
):
    for _name, _operation in _ARITHMETIC.items():
        for _function in (getattr(operator, _name), getattr(operator, f"i{_name}")):
            lowers(_function, *_kinds, returns=_NUMBER)(partial(_calculate, _operation))
    for _name, _symbol in _COMPARISONS.items():
        lowers(getattr(operator, _name), *_kinds, returns=types.boolean)(partial(_compare, _symbol))
lowers(operator.neg, _NumberType, returns=_NUMBER)(partial(_calculate, _negated))
lowers(ratio, types.Integer, types.Integer, returns=_NUMBER)(partial(_calculate, _divide))


@lower_cast(types.Integer, _NumberType)  # type: ignore[untyped-decorator]
def _from_whole(context: Any, builder: Any, source: Any, target: Any, whole: Any) -> Any:
    emit = Emitter(context, builder, [source], target)
    return emit.pack(*_parts(emit, context.cast(builder, whole, source, types.int64)))


@lowers(numbers, SpaceType, types.Integer, returns=types.Array(_NUMBER, 1, "C"))
def _numbers(emit: Emitter, space: Any, length: Any) -> Any:
    memory = allocate(emit, space, emit.ir.mul(length, INT(8 * len(_NUMBER.parts))), zeroed=False)
    zero = emit.pack(_EXACT, _EXACT, INT(0), _ONE)
    with cgutils.for_range(emit.ir, length) as loop:
        emit.ir.store(
            zero, emit.offset(emit.ir.bitcast(memory, zero.type.as_pointer()), loop.index)
        )
    return emit.array(emit.returns, memory, [length])


def emit_digest(emit: Emitter, kind: Any, state: Any) -> tuple[Any, Any]:
    """Emit what `precise.digest` computes, for a tuple of that type."""
    base = _Parts(_EXACT, _EXACT, *map(INT, DIGEST_BASE))
    start = emit.pack(_EXACT, _EXACT, INT(min(1, len(kind))), _ONE)
    total = cgutils.alloca_once(emit.ir, start.type)
    emit.ir.store(start, total)

    def add(number: Any, number_kind: Any) -> None:
        if number_kind != _NUMBER:
            number = emit.context.cast(emit.ir, number, number_kind, types.int64)
        scaled = _multiply(emit, _parts(emit, emit.ir.load(total)), base)
        emit.ir.store(emit.pack(*_add(emit, scaled, _parts(emit, number))), total)

    for part_kind, part in zip(kind, emit.unpack(state), strict=True):
        if not isinstance(part_kind, types.Array):
            add(part, part_kind)
            continue
        if part_kind.layout != "C" or part_kind.ndim != 1 or part_kind.dtype in types.real_domain:
            raise TypeError("a tie's state takes only plain rows of whole or exact numbers")
        data, (length,) = emit.fields(part_kind, part)
        with cgutils.for_range(emit.ir, length) as loop:
            item = emit.offset(data, loop.index)
            add(emit.context.unpack_value(emit.ir, part_kind.dtype, item), part_kind.dtype)
    result = _parts(emit, emit.ir.load(total))
    return result.over, result.under

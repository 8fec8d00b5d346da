"""Ties in kernels. A kernel picks its winner as usual, and then lets the tie order have its say:

    tie = tied_with(space, winner, gains, elected)
    if tie.size > 1:
        winner = first_of(space, tie, (elected,), is_last_seat)

Unless avr-bench is following ties or recording rounds, `tied_with` does no work and finds no tie.
Otherwise `first_of` passes the tie to Python, where `tie_choices.py` settles it.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from avr_bench.kernels.arrays import Array, Flags
from avr_bench.kernels.compiling.compiler import helper
from avr_bench.kernels.compiling.lowering import INT, Emitter, lowers
from avr_bench.kernels.fractions.exact import emit_digest
from avr_bench.kernels.fractions.precise import PRIME, digest
from avr_bench.kernels.recording import is_recording
from avr_bench.kernels.scratch import Space, SpaceType, emit_is_followed, flags
from avr_bench.kernels.tie_choices import Choice, current_follower, settled

_SYMBOL = "avr_bench_settle_tie"


class Tie(NamedTuple):
    """Some alternatives that a rule cannot tell apart."""

    members: Flags  # [alternative]
    size: int


def watches_ties(space: Space) -> bool:
    """Return whether anyone needs to hear of ties. Work that only they need goes under this."""
    return is_recording() or current_follower() is not None


@lowers(watches_ties, SpaceType, returns=types.boolean)
def _watches_ties(emit: Emitter, space: Any) -> Any:
    return emit_is_followed(emit, space)


@helper
def tied_with(space: Space, a: int, values: Array, out: Flags) -> Tie:
    """Return the alternatives that are not out and have the value of a, if anyone watches ties."""
    members, size = flags(space, len(values) if watches_ties(space) else 0), 0
    for b in range(len(members)):
        if not out[b] and values[b] == values[a]:
            members[b], size = True, size + 1
    return Tie(members, size)


def first_of(space: Space, tie: Tie, state: tuple[Any, ...], interchangeable: bool) -> int:
    """Return the member of the tie that comes first in the tie order.

    `state` is a tuple of whole numbers, exact numbers and arrays of either, or is empty to promise
    nothing. `first_in_tie_order` says what the last two arguments promise.
    """
    return _taken(tie.members.tobytes(), False, interchangeable, *digest(state))


def last_of(space: Space, tie: Tie, state: tuple[Any, ...], interchangeable: bool) -> int:
    """Return the member of the tie that comes last in the tie order. See `first_of`."""
    return _taken(tie.members.tobytes(), True, interchangeable, *digest(state))


def _taken(members: bytes, takes_last: int, interchangeable: int, over: int, under: int) -> int:
    """Settle a tie in a state whose digest is over/under. An empty state has the digest 0."""
    tied = tuple(np.frombuffer(members, bool).nonzero()[0].tolist())
    state = over * pow(under, -1, PRIME) % PRIME
    return settled(Choice(tied, bool(takes_last), state or None, bool(interchangeable)))


# Compiled code is kept on disk, so it looks up where this process has the function.
binding.add_symbol(_SYMBOL, id(_taken))


def _emit_call(emit: Emitter, members: Any, length: Any, numbers: list[Any]) -> Any:
    """Emit a call of `_taken`, which passes on whatever that raises."""
    python, module = emit.context.get_python_api(emit.ir), emit.ir.module
    function = module.globals.get(_SYMBOL) or ir.GlobalVariable(module, ir.IntType(8), _SYMBOL)
    held = python.gil_ensure()
    arguments = [python.bytes_from_string_and_size(members, length)]
    arguments += [python.long_from_longlong(number) for number in numbers]
    result = python.call_function_objargs(emit.ir.bitcast(function, python.pyobj), arguments)
    for argument in arguments:
        python.decref(argument)
    with emit.ir.if_then(cgutils.is_null(emit.ir, result), likely=False):
        python.gil_release(held)
        emit.context.call_conv.return_exc(emit.ir)
    taken = python.long_as_longlong(result)
    python.decref(result)
    python.gil_release(held)
    return taken


def _lower_choice(function: Any, takes_last: bool) -> None:
    arguments = SpaceType, types.BaseTuple, types.BaseTuple, types.Boolean

    @lowers(function, *arguments, returns=types.int64)
    def _choose(emit: Emitter, space: Any, tie: Any, state: Any, interchangeable: Any) -> Any:
        members, (length,) = emit.fields(emit.kinds[1][0], emit.unpack(tie)[0])
        residue = emit_digest(emit, emit.kinds[2], state)
        numbers = [INT(int(takes_last)), emit.ir.zext(interchangeable, INT), *residue]
        return _emit_call(emit, members, length, numbers)


_lower_choice(first_of, takes_last=False)
_lower_choice(last_of, takes_last=True)

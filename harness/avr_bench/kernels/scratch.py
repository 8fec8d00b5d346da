"""Working memory for kernels that take one profile, and their way to answer Ctrl-C.

Memory comes zeroed from one block, and is all given back after each profile or committee.
"""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from avr_bench.kernels.arrays import Flags, Floats, Ints
from avr_bench.kernels.compiling.lowering import INT, Emitter, Struct, lowers
from avr_bench.kernels.tie_choices import current_follower
from avr_bench.support import activity

_USED, _CAPACITY, _PROFILE, _COUNTDOWN, _CALLBACK, _INTERVAL, _FOLLOWED = range(7)
_HEADER = 8  # words, so that what follows is aligned as the block is
_FIRST_SIZE, _KEPT_SIZE = 2**14, 2**22
_POLL_SECONDS, _LONGEST_INTERVAL = 0.01, 4096
_kept = threading.local()


class OutOfSpaceError(Exception):
    """The block is too small. The profile is begun again with a larger one."""


class Space:
    """A kernel's working memory. Kernels only pass it on to the functions here."""

    def __init__(self) -> None:
        self.block: Ints = getattr(_kept, "block", None)  # type: ignore[assignment]
        _kept.block = None
        if self.block is None:
            self.block = np.empty(_FIRST_SIZE, np.int64)
        self._callback: Callable[[], None] | None = self._attend
        is_followed = current_follower() is not None
        self.block[:_HEADER] = 0, len(self.block), 0, 32, id(self._callback), 32, is_followed, 0
        self._watched, self._since, self._polled = -1, 0.0, activity.clock()

    @property
    def profile(self) -> int:
        """The number of the profile in hand."""
        return int(self.block[_PROFILE])

    def grow(self) -> None:
        """Make room for the request that has just failed, and as much again."""
        header, self.block = self.block[:_HEADER].copy(), np.empty(2 * self.block[_USED], np.int64)
        header[_CAPACITY] = len(self.block)
        self.block[:_HEADER] = header

    def release(self) -> None:
        """Keep the block for this thread's next kernel, unless it is large."""
        _kept.block = self.block if len(self.block) <= _KEPT_SIZE else None
        self._callback = None

    def _attend(self) -> None:
        """Python runs its signal handlers on entering this."""
        now = activity.clock()
        if self.profile != self._watched:
            self._watched, self._since = self.profile, now
            activity.at_profile(self.profile)
        activity.check_time(now - self._since)
        pace, self._polled = _POLL_SECONDS / max(now - self._polled, 1e-9), now
        interval = max(1, min(int(self.block[_INTERVAL] * min(pace, 32)), _LONGEST_INTERVAL))
        self.block[_INTERVAL] = self.block[_COUNTDOWN] = interval


def ints(space: Space, *shape: int) -> Ints:
    """A zeroed array of one or two dimensions."""
    return np.zeros(shape, np.int64)


def floats(space: Space, *shape: int) -> Floats:
    """A zeroed array of one or two dimensions."""
    return np.zeros(shape)


def flags(space: Space, *shape: int) -> Flags:
    """An array of one or two dimensions, all false."""
    return np.zeros(shape, bool)


def poll(space: Space) -> None:
    """Let Ctrl-C and the time limit stop the kernel. Call it at each step of a long loop."""
    space._attend()


def begin(block: Ints, profile: int) -> Space:
    """The block as empty working memory for that profile."""
    raise NotImplementedError("only kernels can call this")


class SpaceType(Struct):
    """`Space` in a kernel: a pointer to the block."""


_SPACE = SpaceType(types.CPointer(types.int64))


def _header(emit: Emitter, space: Any, field: int) -> Any:
    return emit.offset(emit.unpack(space)[0], INT(field))


@lowers(begin, types.Array, types.Integer, returns=_SPACE)
def _begin(emit: Emitter, block: Any, profile: Any) -> Any:
    space = emit.pack(emit.fields(emit.kinds[0], block)[0])
    emit.ir.store(INT(_HEADER), _header(emit, space, _USED))
    emit.ir.store(profile, _header(emit, space, _PROFILE))
    return space


def emit_is_followed(emit: Emitter, space: Any) -> Any:
    """Emit the test of whether avr-bench is following the ties of this count."""
    return emit.ir.icmp_signed("!=", emit.ir.load(_header(emit, space, _FOLLOWED)), INT(0))


def allocate(emit: Emitter, space: Any, size: Any, zeroed: bool = True) -> Any:
    """Emit the taking of that many bytes, and give a pointer to them."""
    start = emit.ir.load(used := _header(emit, space, _USED))
    end = emit.ir.add(start, emit.ir.lshr(emit.ir.add(size, INT(7)), INT(3)))
    emit.ir.store(end, used)
    capacity = emit.ir.load(_header(emit, space, _CAPACITY))
    emit.raise_if(emit.ir.icmp_unsigned(">", end, capacity), OutOfSpaceError)
    memory = emit.offset(emit.unpack(space)[0], start)
    if zeroed:
        cgutils.memset(emit.ir, memory, size, 0)
    return memory


def _allocate_array(emit: Emitter, space: Any, *shape: Any) -> Any:
    size = INT(emit.context.get_abi_sizeof(emit.context.get_data_type(emit.returns.dtype)))
    for length in shape:
        size = emit.ir.mul(size, length)
    return emit.array(emit.returns, allocate(emit, space, size), shape)


for _function, _item in ((ints, types.int64), (floats, types.float64), (flags, types.boolean)):
    for _axes in (1, 2):
        _kind = types.Array(_item, _axes, "C")
        lowers(_function, SpaceType, *[types.Integer] * _axes, returns=_kind)(_allocate_array)


@lowers(poll, SpaceType)
def _poll(emit: Emitter, space: Any) -> None:
    left = emit.ir.sub(emit.ir.load(countdown := _header(emit, space, _COUNTDOWN)), INT(1))
    emit.ir.store(left, countdown)
    with emit.ir.if_then(emit.ir.icmp_signed("<=", left, INT(0)), likely=False):
        python = emit.context.get_python_api(emit.ir)
        held = python.gil_ensure()
        callback = emit.ir.inttoptr(emit.ir.load(_header(emit, space, _CALLBACK)), python.pyobj)
        result = python.call_function_objargs(callback, ())
        python.decref(result)
        python.gil_release(held)
        with emit.ir.if_then(cgutils.is_null(emit.ir, result), likely=False):
            emit.context.call_conv.return_exc(emit.ir)

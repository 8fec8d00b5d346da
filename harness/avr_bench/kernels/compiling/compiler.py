"""The decorators that have numba compile a kernel, and the helpers that kernels call."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from avr_bench.kernels.compiling.disk_cache import KernelCache
from avr_bench.support import activity, numba_runtime
from avr_bench.support.source_files import is_read_only

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_MARK = "_avr_bench_helper"


def kernel(function: F, allocates: bool = True, body: Callable[..., Any] | None = None) -> F:
    """Compile a function that Python calls. For a pure plugin, the machine code is kept on disk.

    If the function is only a loop of ours around an author's function, that is its `body`.
    """
    compiled = numba.njit(function, _nrt=allocates, nogil=True, **_OPTIONS)
    if is_read_only(function.__code__.co_filename):  # numba would write beside that file
        return cast(F, compiled)
    with suppress(Exception):  # nowhere to write, or another numba: compile in each process
        cache = KernelCache(function, body or function)
        compiled.compile, compiled._cache = cache.ending_turns(compiled.compile), cache
    return cast(F, compiled)


def helper(function: F) -> F:
    """Let kernels call a function, which may not create or return arrays. It stays plain Python."""
    setattr(function, _HELPER_MARK, _Helper(function, inlined=True))
    return function


def large_helper(function: F) -> F:
    """A `helper` that is called and not copied into its callers, so that they compile faster."""
    setattr(function, _HELPER_MARK, _Helper(function, inlined=False))
    return function


class _Helper:
    """Makes a function known to numba, and does so again for a worker's copy of the function."""

    def __init__(self, function: Callable[..., Any], inlined: bool) -> None:
        self.arguments = function, inlined
        register_jitable(forceinline=inlined, _nrt=False, **_OPTIONS)(function)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Helper, self.arguments


def warm_up() -> None:
    """Have numba load its own parts now, which would otherwise count as some plugin's time."""
    with suppress(Exception):
        numba_runtime.prepare()


def _announce(kind: str, pause: activity.Pause) -> None:
    events: Any = import_module("numba.core.event")

    class Announcer(events.Listener):  # type: ignore[misc]
        def on_start(self, event: Any) -> None:
            pause.begin()

        def on_end(self, event: Any) -> None:
            pause.end()

    events.register(kind, Announcer())


with suppress(Exception):  # without these, compiling merely counts as a plugin's time
    _announce("numba:compile", activity.compiling)
    _announce("numba:compiler_lock", activity.loading)

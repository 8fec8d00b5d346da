"""Compile kernels with numba, through a disk cache that is never stale and may be damaged."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from avr_bench.kernels.compiling.ingredients import HELPER_MARK, ingredients_of
from avr_bench.kernels.compiling.pipelines import pipeline_options
from avr_bench.kernels.compiling.turns import turn_to_compile
from avr_bench.support import activity, numba_runtime
from avr_bench.support.source_files import is_read_only

F = TypeVar("F", bound=Callable[..., Any])

_KERNEL, _HELPER = (
    {"error_model": "numpy", "no_cfunc_wrapper": True, **own} for own in pipeline_options()
)


def kernel(function: F, allocates: bool = True) -> F:
    """Compile a function that Python calls, and keep the machine code on disk."""
    compiled = numba.njit(function, _nrt=allocates, nogil=True, **_KERNEL)
    if is_read_only(function.__code__.co_filename):  # numba would write beside that file
        return cast(F, compiled)
    with suppress(Exception):  # nowhere to write, or another numba: compile in each process
        cache = _KernelCache(function)
        compiled.compile, compiled._cache = cache.ending_turns(compiled.compile), cache
    return cast(F, compiled)


def helper(function: F) -> F:
    """Let kernels call a function, which may not create or return arrays. It stays plain Python."""
    setattr(function, HELPER_MARK, _Helper(function, inlined=True))
    return function


def large_helper(function: F) -> F:
    """A `helper` that is called and not copied into its callers, so that they compile faster."""
    setattr(function, HELPER_MARK, _Helper(function, inlined=False))
    return function


class _Helper:
    """Makes a function known to numba, and does so again for a worker's copy of the function."""

    def __init__(self, function: Callable[..., Any], inlined: bool) -> None:
        self.arguments = function, inlined
        register_jitable(forceinline=inlined, _nrt=False, **_HELPER)(function)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Helper, self.arguments


def warm_up() -> None:
    """Have numba load its own parts now, which would otherwise count as some plugin's time."""
    with suppress(Exception):
        numba_runtime.prepare()


class _KernelCache:
    """numba's own cache misses edits to callees in other files, and trusts damaged entries.

    Ours names each entry after its `ingredients`, and keeps a checksum beside it. This
    rests on numba's internals, so whatever goes wrong here only means that the kernel is compiled.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._caching = import_module("numba.core.caching")
        self._numbas = self._caching.FunctionCache(function)
        self._turns = threading.local()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._numbas, name)

    def ending_turns(self, compile_for: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """numba's way to load or compile and save, which now ends any turn that it has taken."""

        def compile_in_turn(sig: Any) -> Any:
            with ExitStack() as self._turns.stack:
                return compile_for(sig)

        return compile_in_turn

    def load_overload(self, *arguments: Any, **options: Any) -> Any:
        with suppress(Exception):
            sig, target_context = arguments
            numba_runtime.prepare()
            variant, entry = self._select(sig, target_context.codegen())
            if not (whole := self._is_whole(entry)):
                self._turns.stack.enter_context(turn_to_compile(self._path(variant, "lock")))
            if whole or self._is_whole(entry):
                # The public `load_overload` would first import the whole compiler.
                return self._numbas._load_overload(*arguments, **options)
        return None

    def save_overload(self, *arguments: Any, **options: Any) -> None:
        with suppress(Exception):
            sig, data = arguments
            variant, entry = self._select(sig, data.codegen)
            for outdated in Path(self.cache_path).glob(f"{variant}-*"):
                outdated.unlink()
            self._numbas.save_overload(*arguments, **options)
            self._path(entry, "sum").write_bytes(self._checksum(entry))

    def _select(self, sig: Any, codegen: Any) -> tuple[str, str]:
        target = (self._function.__module__, sig, codegen.magic_tuple(), numba.__version__)
        variant = f"{self._impl.filename_base}-{_digest(repr(target).encode())}"
        entry = f"{variant}-{ingredients_of(self._function, sig)[:16]}"
        del self._numbas._cache_file  # fails if numba no longer looks there
        self._numbas._cache_file = self._caching.IndexDataCacheFile(self.cache_path, entry, None)
        return variant, entry

    def _path(self, entry: str, suffix: str) -> Path:
        return Path(self.cache_path, f"{entry}.{suffix}")

    def _is_whole(self, entry: str) -> bool:
        with suppress(OSError):
            return self._path(entry, "sum").read_bytes() == self._checksum(entry)
        return False

    def _checksum(self, entry: str) -> bytes:
        return _digest(*(self._path(entry, end).read_bytes() for end in ("nbi", "1.nbc"))).encode()


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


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

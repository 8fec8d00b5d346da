"""Keep compiled kernels on disk, under a digest of all that is declared to shape them.

numba freezes into a kernel whatever its code reads, and nobody can tell what that was. So a
plugin's kernel is kept only on the word of the plugin that calls it: if that is declared pure, the
kernel rests on no more than the plugin does. The harness's own kernels rest on its source.

numba's own cache misses edits to callees in other files, and trusts damaged entries. We use its
files, but choose their names and keep a checksum beside them. This rests on numba's internals, so
whatever goes wrong here only means that the kernel is compiled.
"""

import inspect
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numba
import numpy as np

from avr_bench.kernels.compiling.turns import turn_to_compile
from avr_bench.support import activity, numba_runtime
from avr_bench.support.digests import digest
from avr_bench.support.harness_source import harness_digest, is_harness_outdated

_kernel_names: WeakKeyDictionary[ModuleType, set[str]] = WeakKeyDictionary()


class KernelCache:
    """Takes the place of numba's cache for one kernel."""

    def __init__(self, function: Callable[..., Any], as_written: Callable[..., Any]) -> None:
        self._as_written = as_written  # the function that its author decorated
        self._is_redefinition = _is_redefinition(as_written)
        self._caching = import_module("numba.core.caching")
        self._numbas = self._caching.FunctionCache(function)
        self._turns = threading.local()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._numbas, name)

    def ending_turns(self, compile_for: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Wrap numba's way to load or else compile and save, so that it ends any turn it took."""

        def compile_in_turn(sig: Any) -> Any:
            with ExitStack() as self._turns.stack:
                return compile_for(sig)

        return compile_in_turn

    def load_overload(self, *arguments: Any, **options: Any) -> Any:
        """Return the kernel as compiled for some types, or None if numba must now compile it."""
        with suppress(Exception):
            sig, target_context = arguments
            numba_runtime.prepare()
            if (names := self._select(sig, target_context.codegen())) is None:
                return None
            variant, entry = names
            if not self._is_whole(entry):
                self._turns.stack.enter_context(turn_to_compile(self._path(variant, "lock")))
                # Another process may have saved the kernel while we waited for our turn.
                if not self._is_whole(entry):
                    return None
            # The public `load_overload` would first import the whole compiler.
            return self._numbas._load_overload(*arguments, **options)
        return None

    def save_overload(self, *arguments: Any, **options: Any) -> None:
        """Keep what numba has compiled, in place of any earlier version of it."""
        with suppress(Exception):
            sig, data = arguments
            if (names := self._select(sig, data.codegen)) is None:
                return
            variant, entry = names
            for outdated in Path(self.cache_path).glob(f"{variant}-*"):
                outdated.unlink()
            self._numbas.save_overload(*arguments, **options)
            self._path(entry, "sum").write_bytes(self._checksum(entry))

    def _select(self, sig: Any, codegen: Any) -> tuple[str, str] | None:
        """Point numba at the kernel's files for those types, or return None if it is not kept.

        The first name that is returned stays the same through edits. The second is this version's.
        """
        if self._is_redefinition or (grounds := _grounds_of(self._as_written)) is None:
            return None
        target = self._as_written.__module__, grounds.places, sig, codegen.magic_tuple()
        variant = f"{self._impl.filename_base}-{_short_digest(target)}"
        contents = grounds.digest, harness_digest(), numba.__version__, np.__version__
        entry = f"{variant}-{_short_digest(contents)}"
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
        index, code = (self._path(entry, suffix).read_bytes() for suffix in ("nbi", "1.nbc"))
        return sha256(index + code).digest()


def _grounds_of(function: Callable[..., Any]) -> activity.Grounds | None:
    """Return what the kernel rests on besides the harness, or None if that is not declared."""
    if is_harness_outdated() or not _is_top_level(function):
        return None
    if function.__module__.partition(".")[0] == "avr_bench":
        return activity.Grounds(places="", digest="")
    entry = activity.entry_at_work()
    return entry.kernel_grounds() if entry else None


def _is_top_level(function: Callable[..., Any]) -> bool:
    """Return whether the function's module holds this very function under its name.

    Otherwise one definition may have made several kernels, with other values frozen into each.
    """
    held: Any = getattr(sys.modules.get(function.__module__), function.__qualname__, None)
    return inspect.unwrap(held) is function


def _is_redefinition(function: Callable[..., Any]) -> bool:
    """Note a new kernel's name, and return whether its module has had a kernel of that name.

    A loop at the top of a script can define one again and again, with other values frozen into it.
    """
    names = _kernel_names.setdefault(sys.modules[function.__module__], set())
    was_defined = function.__qualname__ in names
    names.add(function.__qualname__)
    return was_defined


def _short_digest(parts: tuple[Any, ...]) -> str:
    return digest(repr(parts))[:16]

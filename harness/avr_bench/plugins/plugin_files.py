"""Loading a plugin file from anywhere, with the helper modules beside it.

Every suite runs its plugin files afresh, with the helpers that they import, since nobody can tell
what those read as they load. A module that the caller imported stays as it is.
"""

import hashlib
import linecache
import os
import random
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import invalidate_caches
from importlib.util import decode_source
from itertools import combinations
from pathlib import Path
from types import ModuleType

import numpy as np

from avr_bench.errors import InputError
from avr_bench.support.source_files import (
    TooManyFilesError,
    files_under,
    is_library,
    misleading_bytecode,
    process_start,
    tree_digest,
)

LOCAL = "avr_bench_local_"

_folders: list[Path] = []  # those of the latest suite's plugin files
_added_to_path: list[str] = []
_calls: list[None] = []  # those of the caller that are under way
_helpers: dict[str, float] = {}  # modules that plugin files imported -> a moment before that
_there_before: set[str] = set()  # modules that were loaded before the latest suite's files


@dataclass(frozen=True)
class LocalFile:
    """A plugin file with its text, so that workers need no copy on disk."""

    path: Path
    source: bytes

    @classmethod
    def read(cls, path: Path) -> "LocalFile":
        """The file as it is now."""
        return cls(path.resolve(), path.read_bytes())

    @property
    def module_name(self) -> str:
        """The name that it is loaded under, which depends on its path and its text."""
        return LOCAL + hashlib.sha256(bytes(self.path) + self.source).hexdigest()[:16]

    def load(self) -> ModuleType:
        """Its module, which is run unless that was done since `start_afresh`."""
        if self.module_name not in sys.modules:
            _find_helpers_in(self.path.parent)
            with importing_helpers(), _same_lots():
                self._execute()
        return sys.modules[self.module_name]

    def _execute(self) -> None:
        module = sys.modules[self.module_name] = ModuleType(self.module_name)
        module.__file__ = name = str(self.path)
        try:
            lines = decode_source(self.source).splitlines(keepends=True)
            linecache.cache[name] = (len(self.source), None, lines, name)
            exec(compile(self.source, name, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[self.module_name]
            raise


@contextmanager
def _same_lots() -> Iterator[None]:
    """What a file draws as it loads must be the same in every run and in every worker."""
    saved = random.getstate(), np.random.get_state(legacy=False)
    random.seed(0)
    np.random.seed(0)
    try:
        yield
    finally:
        random.setstate(saved[0])
        np.random.set_state(saved[1])


def start_afresh() -> None:
    """Unload all plugin files, and the helpers that they imported."""
    for name in _helpers:
        sys.modules.pop(name, None)
    _helpers.clear()
    _folders.clear()
    _there_before.clear()
    _there_before.update(sys.modules)


@contextmanager
def leaving_no_helpers() -> Iterator[None]:
    """For a whole call of the caller's, so that a module which they import later is their own."""
    outer = bool(_calls)
    _calls.append(None)
    try:
        with importing_helpers():
            yield
    finally:
        _calls.pop()
        if not outer:
            start_afresh()


@contextmanager
def importing_helpers() -> Iterator[None]:
    """Meanwhile plugins run, so any module that appears from beside a plugin file is a helper."""
    before, started = set(sys.modules), time.time()
    try:
        yield
    finally:
        folders = {str(folder) for folder in _folders}
        for name, file in module_files(sys.modules.keys() - before).items():
            beside = root_of(name, file) in folders and not is_library(file)
            if beside or name.startswith(LOCAL):
                _helpers.setdefault(name, started)
    for pair in combinations(_folders, 2):
        _refuse_namesakes(pair)


def _refuse_namesakes(folders: Sequence[Path]) -> None:
    """Python keeps one module of each name, so one of two plugins would get the wrong helper."""
    for name in {name.partition(".")[0] for name in _helpers}:
        places = [p for f in folders for p in (f / f"{name}.py", f / name) if p.exists()]
        sources = [(place, files) for place in places if (files := files_under(place, ".py"))]
        if len({tree_digest(*source) for source in sources}) > 1:
            raise InputError(
                f"beside the plugin files in {folders[0]} and {folders[1]} lie different modules "
                f"called {name}: rename one of those"
            )


def is_helper(name: str) -> bool:
    """Whether the module is a plugin file of the latest suite, or was imported by one."""
    return name in _helpers


def callers_modules() -> frozenset[str]:
    """Return the modules, other than libraries, that were loaded before the latest plugin files."""
    files = module_files(_there_before)
    return frozenset(name for name, file in files.items() if not is_library(file))


def loaded_after(name: str) -> float:
    """A moment before the module was loaded."""
    return _helpers.get(name) or process_start()


def module_files(names: Iterable[str] | None = None) -> dict[str, str]:
    """The file of each loaded module that has one, or of those with these names."""
    modules = sys.modules.copy()
    files = {
        name: getattr(modules.get(name), "__dict__", {}).get("__file__")
        for name in (modules if names is None else names)
    }
    return {name: file for name, file in files.items() if isinstance(file, str)}


def root_of(name: str, file: str) -> str:
    """The folder on `sys.path` that a module was found from."""
    root = file.removesuffix(f"{os.sep}__init__.py")
    return root.rsplit(os.sep, name.count(".") + 1)[0]


def _find_helpers_in(folder: Path) -> None:
    """Installed modules come first, then this folder, then those of other plugin files."""
    if folder in _folders:
        return
    _folders.append(folder)
    if str(folder) not in sys.path or str(folder) in _added_to_path:
        others = [other for other in _added_to_path if other != str(folder)]
        _added_to_path[:] = [str(folder), *others]
        sys.path[:] = [entry for entry in sys.path if entry not in _added_to_path] + _added_to_path
    invalidate_caches()
    with suppress(OSError, TooManyFilesError):
        for bytecode in filter(None, map(misleading_bytecode, files_under(folder, ".py"))):
            bytecode.unlink()

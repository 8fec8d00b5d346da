"""Plugin source code: loading a single file anywhere, and telling when code has changed."""

import dis
import hashlib
import linecache
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType

import cloudpickle

from avr_bench.plugins.kinds import Plugin

_LOCAL = "avr_bench_local_"


@dataclass(frozen=True)
class LocalFile:
    """A plugin file with its text, so that workers need no copy on disk."""

    path: Path
    source: bytes

    @property
    def module_name(self) -> str:
        return _LOCAL + hashlib.sha256(bytes(self.path) + self.source).hexdigest()[:16]

    def load(self) -> ModuleType:
        if self.module_name not in sys.modules:
            module = sys.modules[self.module_name] = ModuleType(self.module_name)
            module.__file__ = str(self.path)
            if str(self.path.parent) not in sys.path:
                sys.path.append(str(self.path.parent))  # for helper modules beside it
            try:
                lines = decode_source(self.source).splitlines(keepends=True)
                linecache.cache[str(self.path)] = (len(self.source), None, lines, str(self.path))
                exec(compile(self.source, self.path, "exec", dont_inherit=True), vars(module))
            except BaseException:
                del sys.modules[self.module_name]
                raise
        return sys.modules[self.module_name]


def code_digest(plugin: Plugin) -> str:
    """Changes whenever the code behind the plugin may have."""
    name = plugin.function.__module__ or ""
    top = sys.modules.get(name.partition(".")[0])
    file = Path(getattr(top, "__file__", None) or "")
    functions = [function for function in plugin.configured if hasattr(function, "__code__")]
    if top and hasattr(top, "__path__"):
        digest = package_digest(top.__name__)
    elif file.is_file():
        digest = _files_digest(_imported_beside(file.parent, _imports_of(file), {file}))
    else:  # a notebook, which may use any module that has been loaded from its folder
        names = {*sys.modules, *(name for f in functions for name in _imports_in(f.__code__))}
        digest = _files_digest(_imported_beside(Path.cwd(), names, set()))
    # These are sent to workers by value, with whatever they have captured.
    if name == "__main__" or not top or any(function.__closure__ for function in functions):
        with suppress(Exception):  # one that cannot be sent is reported when that is tried
            return hashlib.sha256(
                digest.encode() + cloudpickle.dumps(plugin.configured)
            ).hexdigest()
    return digest


@cache
def package_digest(name: str) -> str:
    module = sys.modules[name]
    if not hasattr(module, "__path__"):
        return _files_digest([Path(module.__file__ or "")])
    files = (path for folder in module.__path__ for path in Path(folder).rglob("*"))
    return _files_digest([p for p in files if p.is_file() and "__pycache__" not in p.parts])


def _imported_beside(folder: Path, names: Iterable[str], found: set[Path]) -> list[Path]:
    """Adds the folder's files that those imports reach, directly or through one another."""
    for top in {name.partition(".")[0] for name in names if "site-packages" not in folder.parts}:
        for path in (folder / f"{top}.py", *(folder / top).rglob("*.py")) if top else ():
            if path not in found and path.is_file():
                found.add(path)
                _imported_beside(folder, _imports_of(path), found)
    return list(found)


def _imports_of(path: Path) -> set[str]:
    try:
        return _imports_in(compile(path.read_bytes(), path, "exec", dont_inherit=True))
    except (SyntaxError, ValueError):
        return set()


def _imports_in(code: CodeType) -> set[str]:
    """Those inside functions too, which may not have run yet."""
    own = {op.argval for op in dis.get_instructions(code) if op.opname == "IMPORT_NAME"}
    return own.union(*(_imports_in(c) for c in code.co_consts if isinstance(c, CodeType)))


def _files_digest(paths: list[Path]) -> str:
    digests = sorted(hashlib.sha256(p.name.encode() + p.read_bytes()).digest() for p in set(paths))
    return hashlib.sha256(b"".join(digests)).hexdigest()

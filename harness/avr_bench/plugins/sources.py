"""Plugin source code: loading a single file anywhere, and telling when code has changed."""

import hashlib
import linecache
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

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
    module = sys.modules.get(plugin.function.__module__)
    file = getattr(module, "__file__", None)
    if module is None or file is None or module.__name__ == "__main__":
        return hashlib.sha256(cloudpickle.dumps(plugin.configured)).hexdigest()
    top = sys.modules[module.__name__.partition(".")[0]]
    if hasattr(top, "__path__"):
        digest = package_digest(top.__name__)
    else:
        digest = _files_digest([Path(file), *_neighbours(Path(file).parent)])
    # Two closures over one function differ in what they captured.
    if any(getattr(function, "__closure__", None) for function in plugin.configured):
        return hashlib.sha256(digest.encode() + cloudpickle.dumps(plugin.configured)).hexdigest()
    return digest


@cache
def package_digest(name: str) -> str:
    module = sys.modules[name]
    if not hasattr(module, "__path__"):
        return _files_digest([Path(module.__file__ or "")])
    files = (path for folder in module.__path__ for path in Path(folder).rglob("*"))
    return _files_digest([p for p in files if p.is_file() and "__pycache__" not in p.parts])


def _neighbours(folder: Path) -> set[Path]:
    """The files of the loaded modules that lie beside a single-file plugin."""
    return {
        Path(file)
        for name, other in list(sys.modules.items())
        if (file := vars(other).get("__file__") if isinstance(other, ModuleType) else None)
        and not name.startswith(_LOCAL)
        and file.startswith(str(folder / name.partition(".")[0]))
        and Path(file).is_file()
        and "site-packages" not in folder.parts
    }


def _files_digest(paths: list[Path]) -> str:
    digests = sorted(hashlib.sha256(p.name.encode() + p.read_bytes()).digest() for p in set(paths))
    return hashlib.sha256(b"".join(digests)).hexdigest()

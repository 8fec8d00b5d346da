"""Send plugins to workers, which load them from disk as the caller did.

A plugin of an installed package or of a plugin file travels as its name. Everything else is left to
cloudpickle, which refers to whatever can be imported, and copies the rest, such as a function of a
notebook. `running/placement.py` decides whether a run's plugins may go to workers at all.
"""

import decimal
import hashlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle

from avr_bench.errors import InputError
from avr_bench.plugins.plugin_files import LocalFile, module_files
from avr_bench.support.source_files import file_digest

_KEPT_OPEN = 4
_HOW_TO_SEND = "put the plugin in a file, and name that under `plugins`"

# The state of a worker, which serves one run.
_opened: dict[bytes, Any] = {}
_packages_at_start: set[str] = set()  # those that it had before it loaded any plugin file
_checked: set[str] = set()  # modules, which stay as they were loaded if their files change later


class CannotSendError(InputError):
    """A worker cannot be given a plugin as the caller has it."""

    def __init__(self, problem: str, remedy: str = _HOW_TO_SEND) -> None:
        super().__init__(problem, remedy)
        self.problem, self.remedy = problem, remedy

    def __str__(self) -> str:
        return f"{self.problem}: {self.remedy}"


@dataclass(frozen=True)
class Code:
    """What a worker loads before it is given any of a run's plugins."""

    files: Sequence[LocalFile] = ()  # those under `plugins`
    imports: Sequence[str] = ()  # the modules from which the caller imported pure plugins
    digests: Mapping[str, str] = field(default_factory=dict)  # of those and their neighbours
    # Modules that the caller may have changed in memory, which matters if a plugin is not pure.
    off_limits: frozenset[str] = frozenset()
    # A script is never run again in a worker, and this is the one setting of Python's own by which
    # it can change what arithmetic gives.
    arithmetic: decimal.Context = field(default_factory=decimal.getcontext)

    def load(self) -> None:
        """Load it all into this process."""
        from avr_bench.plugins.discovery import installed  # which Dask's own workers are spared

        installed()
        for name in self.imports:
            import_module(name)
        if not _packages_at_start:
            _packages_at_start.update(name.partition(".")[0] for name in sys.modules.copy())
        for plugin_file in self.files:
            plugin_file.load()
        decimal.setcontext(self.arithmetic)

    def check(self) -> None:
        """Raise an error if a module that was imported here may differ from the caller's copy."""
        for name, file in module_files(self.digests.keys() - _checked).items():
            if file_digest(Path(file)) != self.digests[name]:
                raise CannotSendError(f"a worker's module {name}, at {file}, differs from yours")
            _checked.add(name)
        for name in sorted(self.off_limits & sys.modules.keys()):
            if name.partition(".")[0] not in _packages_at_start:
                raise CannotSendError(
                    f"a plugin uses the module {name}, which your program has loaded too",
                    "declare the suite's plugins pure=True, or use the command avr-bench",
                )


class Packed:
    """A value on its way to workers.

    It is packed once however many tasks carry it. It never touches a disk, and comes only from
    the run that the worker serves.
    """

    def __init__(self, value: Any, code: Code) -> None:
        from avr_bench.plugins.pickling import pickled  # which Dask's own workers are spared

        self.code, self.original, self.has_travelled = code, value, False
        self.data, self.problem = b"", ""
        try:
            self.data = pickled(value, code.files)
        except Exception as error:  # which is told, like any other, when a worker opens it
            self.problem = f"a plugin cannot be sent to workers ({error})"
        self.digest = hashlib.sha256(self.data).digest()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"original": None, "has_travelled": True}

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """Give the value to work with. In a worker, recently opened values are reused."""
        if not self.has_travelled:
            yield self.original
            return
        value = _opened.pop(self.digest, None)
        if value is None:
            value = self._unpickled()
        _opened[self.digest] = value
        for stale in list(_opened)[:-_KEPT_OPEN]:
            del _opened[stale]
        self.code.check()
        try:
            yield value
        finally:
            self.code.check()  # again, since a plugin may import a module only when it is called

    def _unpickled(self) -> Any:
        if self.problem:
            raise CannotSendError(self.problem)
        try:
            if not _opened:
                self.code.load()
            return cloudpickle.loads(self.data)
        except (Exception, SystemExit) as error:
            raise CannotSendError(f"a worker cannot load a plugin ({error!r})") from None

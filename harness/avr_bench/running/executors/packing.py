"""Send plugins to workers, which load them from disk as the caller did.

A plugin of an installed package or of a plugin file travels as its name. Everything else is left to
cloudpickle, which refers to whatever can be imported, and copies the rest, such as a function of a
notebook. `running/placement.py` decides whether a run's plugins may go to workers at all.
"""

import decimal
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle

from avr_bench.errors import InputError
from avr_bench.plugins.plugin_files import LocalFile, module_files
from avr_bench.support.source_files import file_digest

HOW_TO_SEND = "put the plugin in a file, and name that under `plugins`"
_KEPT_OPEN = 4

_opened: dict[bytes, Any] = {}
_checked: set[str] = set()  # modules, which stay as they were loaded if their files change later


class CannotSendError(InputError):
    """A worker cannot be given a plugin that the caller has."""


@dataclass(frozen=True)
class Code:
    """What a worker loads before it is given any of a run's plugins."""

    files: Sequence[LocalFile] = ()  # those under `plugins`
    imports: Sequence[str] = ()  # the modules from which the caller imported pure plugins
    digests: Mapping[str, str] = field(default_factory=dict)  # of those and their neighbours
    # A script is never run again in a worker, and this is the one setting of Python's own by which
    # it can change what arithmetic gives.
    arithmetic: decimal.Context = field(default_factory=decimal.getcontext)

    def load(self) -> None:
        """Load it all into this process."""
        for name in self.imports:
            import_module(name)
        for plugin_file in self.files:
            plugin_file.load()
        decimal.setcontext(self.arithmetic)

    def check(self) -> None:
        """Raise an error if a module that was imported here is not the caller's version."""
        for name, file in module_files(self.digests.keys() - _checked).items():
            if file_digest(Path(file)) != self.digests[name]:
                raise ImportError(f"its module {name}, at {file}, is not the same as yours")
            _checked.add(name)


class Packed:
    """A value on its way to workers.

    It is packed once however many tasks carry it. It never touches a disk, and comes only from
    the run that the worker serves.
    """

    def __init__(self, value: Any, code: Code) -> None:
        from avr_bench.plugins.pickling import (
            pickled,
        )  # which would bring numba into Dask's workers

        self.code, self.original = code, [value]
        self.data, self.problem = b"", ""
        try:
            self.data = pickled(value, code.files)
        except Exception as error:  # which is told, like any other, when a worker opens it
            self.problem = f"a plugin cannot be sent to workers ({error})"
        self.digest = hashlib.sha256(self.data).digest()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"original": []}

    def open(self) -> Any:
        """Return the value, with its plugins loaded. Recently opened values are reused."""
        if self.original:
            return self.original[0]
        value = _opened.pop(self.digest, None)
        if value is None:
            value = self._unpickled()
        _opened[self.digest] = value
        for stale in list(_opened)[:-_KEPT_OPEN]:
            _opened.pop(stale, None)
        return value

    def _unpickled(self) -> Any:
        if self.problem:
            raise CannotSendError(self.problem)
        try:
            if not _opened:  # a worker serves one run, so its code is loaded once
                self.code.load()
            value = cloudpickle.loads(self.data)
            self.code.check()
        except (Exception, SystemExit) as error:
            raise CannotSendError(f"a worker cannot load a plugin ({error!r})") from None
        return value

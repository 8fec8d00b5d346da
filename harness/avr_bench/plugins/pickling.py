"""Pickle plugins for workers, by name wherever a worker has loaded the same plugin from disk.

A copy of a function has only copies of the variables that it names, so it may behave differently.
"""

import io
import sys
from collections.abc import Sequence
from functools import cache
from types import ModuleType
from typing import Any

import cloudpickle

from avr_bench.plugins.discovery import installed, plugins_in
from avr_bench.plugins.plugin_files import LOCAL, LocalFile
from avr_bench.plugins.plugin_kinds import Plugin
from avr_bench.plugins.plugin_source import origins


def pickled(value: Any, files: Sequence[LocalFile]) -> bytes:
    """Return the value as bytes, for a process that has loaded those plugin files."""
    buffer = io.BytesIO()
    _Pickler(buffer, files).dump(value)
    return buffer.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes only the name of a plugin that is installed, or is in one of the plugin files."""

    def __init__(self, buffer: io.BytesIO, files: Sequence[LocalFile]) -> None:
        super().__init__(buffer)
        self.files = files

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Plugin) and (module := origins.get(value)):
            if not module.startswith(LOCAL):
                return _installed_plugin, (module, value.kind, value.name)
            if any(file.module_name == module for file in self.files):
                return _plugin_of_file, (module, value.kind, value.name)
        return super().reducer_override(value)


def _installed_plugin(module: str, kind: str, name: str) -> Plugin:
    for registration in installed().of_kind(kind):
        if registration.plugin.name == name and origins[registration.plugin] == module:
            return registration.plugin
    raise ImportError(f"no installed module {module} offers the {kind} {name}")


def _plugin_of_file(module: str, kind: str, name: str) -> Plugin:
    return _plugins_by_name(sys.modules[module])[kind, name]


@cache
def _plugins_by_name(module: ModuleType) -> dict[tuple[str, str], Plugin]:
    return {(plugin.kind, plugin.name): plugin for plugin in plugins_in(module)}

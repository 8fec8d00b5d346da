"""Decide whether a suite's plugins can run in workers, and what those must then load.

The number of workers must never change a result. A worker loads a plugin from disk, whereas a
Python program may have changed its own copy in any way. So a plugin goes to workers only if it is
declared pure, or if avr-bench itself has just loaded it from disk. Otherwise the whole run stays in
the caller's process.
"""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from avr_bench.plugins import plugin_files
from avr_bench.plugins.discovery import Registry
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.parameters import given_values
from avr_bench.plugins.plugin_kinds import Plugin
from avr_bench.plugins.plugin_source import (
    OWN_PACKAGE,
    edited_libraries,
    homes_of,
    modules_of,
    origins,
)
from avr_bench.running.executors.packing import Code
from avr_bench.suites.loading import Suite
from avr_bench.support import startup
from avr_bench.support.source_files import file_digest, may_differ_from_loaded, process_start


def reason_to_stay(suite: Suite) -> str | None:
    """Return why the suite must run in this process, and how to mend that, or None if it need not.

    The text continues a sentence that ends in "since".
    """
    if startup.IS_THE_COMMAND:  # which has loaded every plugin from disk, a moment ago
        return None
    for entry in suite.entries():
        if reason := _obstacle(entry, suite.resolver.registry):
            return f"the {entry.plugin.kind} {entry.label} {reason}"
    return None


def code_of(suite: Suite) -> Code:
    """Return what workers must load in order to have the suite's plugins."""
    registry = suite.resolver.registry
    if startup.IS_THE_COMMAND:
        return Code(registry.files)
    imports: set[str] = set()
    digests: dict[str, str] = {}
    off_limits = frozenset[str]()
    for entry in suite.entries():
        if not entry.plugin.pure:
            off_limits = plugin_files.callers_modules()
        elif entry.package != OWN_PACKAGE:
            imported = _imported_by_caller(entry.plugin, registry)
            imports |= modules_of(entry.plugin) & imported.keys()
            digests |= {name: file_digest(file) for name, file in imported.items()}
    return Code(registry.files, sorted(imports), digests, off_limits)


def _obstacle(entry: Entry[Any], registry: Registry) -> str | None:
    if given_values(entry.plugin, entry.values) is None:
        return (
            "has a parameter that is not plain data. To use all cores, put that value into a "
            "plugin that is declared pure=True"
        )
    if entry.package == OWN_PACKAGE:
        return None
    if entry.plugin.pure:
        return _obstacle_if_pure(entry, _imported_by_caller(entry.plugin, registry))
    if origins.get(entry.plugin) not in {file.module_name for file in registry.files}:
        return (
            "is not declared pure. To use all cores, declare pure=True, or name its file under "
            "`plugins` and give the plugin by its name"
        )
    return None


def _obstacle_if_pure(entry: Entry[Any], imported: Mapping[str, Path]) -> str | None:
    """Workers import its modules anew, which must give them the code that the caller has."""
    for name in modules_of(entry.plugin) & imported.keys():
        if getattr(sys.modules[name].__spec__, "_initializing", False):
            return (
                "is in a module that starts this run as it is imported, which each worker would do "
                "again. To use all cores, start the run from a function"
            )
    if entry.plugin.declaration.file:
        may_be_outdated = bool(imported and entry.doubt)
    else:  # it is in a notebook, which workers get a copy of, but it may use the modules beside it
        may_be_outdated = any(may_differ_from_loaded(f, process_start()) for f in imported.values())
    if may_be_outdated or edited_libraries(entry.plugin):
        return (
            "rests on files that may have changed since Python loaded them. To use all cores, "
            "restart Python"
        )
    return None


def _imported_by_caller(plugin: Plugin, registry: Registry) -> dict[str, Path]:
    """Return, by name, the modules of the plugin's package or folder that the caller has imported.

    Those leave out the main script, avr-bench, and what was loaded for a file under `plugins`.
    """
    packages = {name.partition(".")[0] for name in modules_of(plugin)}
    folders = {str(home) for home in homes_of(plugin) or [plugin.declaration.folder]}
    built_in = {origins[r.plugin] for r in registry.plugins if r.package == OWN_PACKAGE}
    left_out = {"__main__", "__mp_main__", "avr_bench", *built_in}
    imported = {}
    for name, file in plugin_files.module_files().items():
        package = name.partition(".")[0]
        is_near = package in packages or plugin_files.root_of(name, file) in folders
        if is_near and package not in left_out and not plugin_files.is_helper(name):
            imported[name] = Path(file)
    return imported

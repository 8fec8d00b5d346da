"""What a plugin's declaration says that it rests on: its source, its `reads` and the libraries."""

import inspect
import os
import secrets
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

from avr_bench.plugins import plugin_files
from avr_bench.plugins.plugin_kinds import Plugin
from avr_bench.support import libraries
from avr_bench.support.activity import Grounds
from avr_bench.support.digests import digest
from avr_bench.support.source_files import (
    Stamp,
    TooManyFilesError,
    changed_after,
    files_under,
    is_library,
    may_differ_from_loaded,
    stamp_of,
    tree_digest,
)

OWN_PACKAGE = "avr-bench"

origins: WeakKeyDictionary[Plugin, str] = WeakKeyDictionary()  # the module that offered each

_tokens: WeakKeyDictionary[object, str] = WeakKeyDictionary()


@dataclass(frozen=True)
class Source:
    """The code and data behind a plugin, as far as they are declared."""

    digest: str  # of its Python source, and the same on every machine
    surroundings: str  # of its data files and the installed libraries
    doubt: str = ""  # why those may not describe the code that this process holds
    stamps: Mapping[Path, Stamp] = field(default_factory=dict)

    def is_unchanged(self) -> bool:
        """Whether its files are still those that were digested."""
        return all(stamp_of(path) == stamp for path, stamp in self.stamps.items())


def source_of(plugin: Plugin, built_in: bool) -> Source:
    """The plugin's source now. If that is in doubt, no other `Source` has its surroundings."""
    try:
        source = _source_on_disk(plugin, built_in)
        doubt = _doubt(plugin, built_in)
    except TooManyFilesError as error:
        source, doubt = Source(_token(plugin), ""), str(error)
    return Source(source.digest, secrets.token_hex(), doubt) if doubt else source


def kernel_grounds(plugin: Plugin, built_in: bool) -> Grounds | None:
    """Return what a pure plugin's kernels rest on, or None if it is not pure or is in doubt.

    Plugins with the same source and the same `reads` have the same grounds, and so share kernels.
    """
    try:
        # A closure, say, may hold a kernel from anywhere. Only such a plugin is known by a token.
        is_made_at_run_time = _identity(plugin) == _token(plugin)
        if not plugin.pure or is_made_at_run_time or _doubt(plugin, built_in):
            return None
        homes = homes_of(plugin)
        code = [_tree(home).digest for home in homes]
        data = {place: tree.digest for place, tree in _data_of(plugin).items()}
        # The built-ins' kernels use only numba and numpy, whose versions the cache heeds anyway.
        installed = "" if built_in else libraries.everything()
    except TooManyFilesError:
        return None
    # A worker is sent a plugin file's text, which need not be on its disk. The name digests that.
    texts = sorted(name for name in modules_of(plugin) if name.startswith(plugin_files.LOCAL))
    return Grounds(repr((homes, plugin.declaration.reads)), digest(code, texts, data, installed))


def _source_on_disk(plugin: Plugin, built_in: bool) -> Source:
    trees, data = [_tree(home) for home in homes_of(plugin)], _data_of(plugin)
    code = [*sorted(tree.digest for tree in trees), _identity(plugin)]
    installed = libraries.without_plugins() if built_in else libraries.everything()
    surroundings = digest({place: tree.digest for place, tree in data.items()}, installed)
    stamps = {p: stamp for tree in (*trees, *data.values()) for p, stamp in tree.stamps.items()}
    return Source(digest(code), surroundings, "", stamps)


def _data_of(plugin: Plugin) -> dict[str, "_Tree"]:
    folder = plugin.declaration.folder
    return {place: _tree(folder / place, suffix="") for place in plugin.declaration.data_places()}


def _identity(plugin: Plugin) -> str:
    """What tells the plugin from others with the same source."""
    module = sys.modules.get(plugin.declaration.module)
    imported = module and module.__name__ != "__main__"  # a script may bind a name many times
    if plugin in origins or (imported and any(own is plugin for own in vars(module).values())):
        return plugin.name
    function = plugin.function
    at_top_level = inspect.isfunction(function) and function.__code__.co_qualname.isidentifier()
    if at_top_level and homes_of(plugin):
        return f"{function.__module__}.{function.__qualname__} {plugin.declaration.number}"
    return _token(plugin)  # made while the program ran, from values that no file holds


def _token(plugin: Plugin) -> str:
    owner = plugin.function if inspect.isfunction(plugin.function) else plugin
    return _tokens.setdefault(owner, secrets.token_hex())


def modules_of(plugin: Plugin) -> set[str]:
    """The names of the modules that declare, define and offer the plugin."""
    defining = (getattr(function, "__module__", None) for function in plugin.configured)
    return {name for name in (plugin.declaration.module, origins.get(plugin), *defining) if name}


def homes_of(plugin: Plugin) -> list[Path]:
    """Where the plugin's source lies: in its outermost package or, for a lone file, its folder."""
    return sorted({home for name in modules_of(plugin) for home in _homes_of_module(name)})


def _homes_of_module(name: str) -> Iterator[Path]:
    outermost = sys.modules.get(name.partition(".")[0])
    if folders := getattr(outermost, "__path__", None):
        yield from (Path(folder).absolute() for folder in folders)
    elif file := getattr(outermost, "__file__", None):
        yield Path(file) if is_library(file) else Path(file).absolute().parent


def _doubt(plugin: Plugin, built_in: bool) -> str:
    """Python does not load a module again when its file changes, nor read its data again."""
    declaration = plugin.declaration
    if declaration.file is None:
        return "its code is in no file"
    outdated = declaration.changed_since()
    data = [path for path in declaration.stamps if path != declaration.file]
    for name, file in _loaded_from(tuple(homes_of(plugin))):
        own = file == declaration.file
        loaded_after = float("inf") if own else plugin_files.loaded_after(name)
        if may_differ_from_loaded(file, loaded_after):
            outdated.append(file)
        outdated += (path for path in data if changed_after(path, loaded_after))
    if not built_in:
        outdated += edited_libraries(plugin)
    return f"{outdated[0].name} may have changed since Python loaded it" if outdated else ""


def edited_libraries(plugin: Plugin) -> list[Path]:
    """Return the files of editable libraries that may have changed since Python loaded them.

    The plugin's own source is left out, since more is known of when that was loaded.
    """
    homes = homes_of(plugin)
    return [file for file in _edited_in_libraries() if not any(map(file.is_relative_to, homes))]


@cache
def _edited_in_libraries() -> list[Path]:
    projects = tuple(f"{project}{os.sep}" for project in libraries.editable_projects())
    edited = []
    for name, file in plugin_files.module_files().items():
        is_editable = file.startswith(projects) and not is_library(file) and name != "__main__"
        if is_editable and may_differ_from_loaded(Path(file), plugin_files.loaded_after(name)):
            edited.append(Path(file))
    return edited


@cache
def _loaded_from(homes: tuple[Path, ...]) -> list[tuple[str, Path]]:
    """The names and files of the modules that have been loaded from there."""
    files = {str(path): path for home in homes for path in _tree(home).stamps}
    loaded = plugin_files.module_files().items()
    return [(name, files[file]) for name, file in loaded if file in files]


@dataclass(frozen=True)
class _Tree:
    digest: str
    stamps: Mapping[Path, Stamp]


@cache
def _tree(place: Path, suffix: str = ".py") -> _Tree:
    stamps = {path: stamp_of(path) for path in files_under(place, suffix)}
    return _Tree(tree_digest(place, stamps), stamps)


def look_again() -> None:
    """Forget what was found on disk, which a notebook may have edited since."""
    _tree.cache_clear()
    _loaded_from.cache_clear()
    _edited_in_libraries.cache_clear()
    libraries.look_again()

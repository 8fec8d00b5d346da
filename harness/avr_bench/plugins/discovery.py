"""Find plugins: in installed packages, in single files, and handed over directly."""

import os
import sys
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from avr_bench.errors import InputError, spelled, unknown
from avr_bench.plugins.claims import Claim
from avr_bench.plugins.implications import consequences
from avr_bench.plugins.plugin_files import LocalFile, start_afresh
from avr_bench.plugins.plugin_kinds import (
    KINDS,
    Axiom,
    Distance,
    Distribution,
    Format,
    Measure,
    Plugin,
    Rule,
)
from avr_bench.plugins.plugin_source import OWN_PACKAGE, origins
from avr_bench.support.source_files import HARNESS

_hookspec = pluggy.HookspecMarker("avr_bench")


class _Hooks:
    @_hookspec
    def avr_bench_rules(self) -> list[Rule]:
        raise NotImplementedError

    @_hookspec
    def avr_bench_axioms(self) -> list[Axiom]:
        raise NotImplementedError

    @_hookspec
    def avr_bench_measures(self) -> list[Measure]:
        raise NotImplementedError

    @_hookspec
    def avr_bench_distances(self) -> list[Distance]:
        raise NotImplementedError

    @_hookspec
    def avr_bench_distributions(self) -> list[Distribution]:
        raise NotImplementedError

    @_hookspec
    def avr_bench_formats(self) -> list[Format]:
        raise NotImplementedError


@dataclass(frozen=True)
class Registration:
    """A plugin, with the package or file that provides it."""

    plugin: Plugin
    package: str
    version: str = ""


@dataclass(frozen=True)
class Registry:
    """The plugins that can be named. Adding to it gives a new registry."""

    plugins: tuple[Registration, ...] = ()
    broken: dict[str, str] = field(default_factory=dict)  # package -> why it did not load
    files: tuple[LocalFile, ...] = ()

    def of_kind(self, kind: str) -> list[Registration]:
        """The rules, axioms, distributions or formats, as `kind` says in the singular."""
        return [registration for registration in self.plugins if registration.plugin.kind == kind]

    @property
    def axioms(self) -> dict[str, Axiom]:
        """By name."""
        return {
            own.plugin.name: own.plugin for own in self.plugins if isinstance(own.plugin, Axiom)
        }

    def groups(self, kind: str) -> dict[str, list[str]]:
        """The names in each group of that kind. A family of axioms is a group too."""
        groups: dict[str, list[str]] = {}
        for registration in self.of_kind(kind):
            family = getattr(registration.plugin, "family", None)
            for group in dict.fromkeys(
                [*registration.plugin.groups, *([family] if family else [])]
            ):
                groups.setdefault(group, []).append(registration.plugin.name)
        return groups

    def claims_of(self, plugin: Plugin) -> tuple[Claim, ...]:
        """A rule's claims, with all that follow from them by the axioms' `implies`."""
        return consequences(plugin, (registration.plugin for registration in self.plugins))

    def named(self, kind: str, name: str) -> list[Registration]:
        """The plugins of that name or, failing any, that alias; then the same, hyphens aside."""
        registrations = self.of_kind(kind)
        name = spelled(name, {registration.plugin.name for registration in registrations})
        return (
            [r for r in registrations if r.plugin.name == name]
            or [r for r in registrations if name in r.plugin.aliases]
            or [r for r in registrations if _bare(r.plugin.name) == _bare(name)]
            or [r for r in registrations if _bare(name) in map(_bare, r.plugin.aliases)]
        )

    def find(self, kind: str, name: str, also: Iterable[str] = ()) -> Registration:
        """The one plugin of that kind and name. An error may also suggest the names in `also`."""
        matches = self.named(kind, name)
        if len(matches) > 1:
            raise InputError(
                f"the {kind} {name!r} is provided by both {matches[0].package} and "
                f"{matches[1].package}: rename or uninstall one of them"
            )
        if matches:
            return matches[0]
        plugins = [registration.plugin for registration in self.of_kind(kind)]
        for plugin in plugins:
            for parameter, values in plugin.catalogue.items():
                if (value := spelled(name, values)) in values:
                    entry = f"{{use: {plugin.name}, {parameter}: {value}}}"
                    raise InputError(f"unknown {kind} {name!r}. Did you mean {entry}?")
        if mistake := self._mistake(kind, name):
            raise InputError(f"unknown {kind} {name!r}. {mistake}")
        names = {known for plugin in plugins for known in (plugin.name, *plugin.aliases)}
        raise self.not_found(kind, name, {*names, *self.groups(kind), *also})

    def _mistake(self, kind: str, name: str) -> str | None:
        """What the name is instead, if it is known at all."""
        for other in KINDS:
            if self.named(other, name) or name in self.groups(other):
                article = "an" if other == "axiom" else "a"
                what = f"{article} {other}" if self.named(other, name) else f"a group of {other}s"
                key = other if other == "distance" else f"{other}s"
                return f"That is {what}, so it goes with the `{key}`."
        for package in dict.fromkeys(registration.package for registration in self.plugins):
            if any((own.kind, own.name) == (kind, name) for own in self.unlisted(package)):
                return f"{package} defines it, but its hook avr_bench_{kind}s does not return it."
        return None

    def unlisted(self, package: str) -> list[Plugin]:
        """The plugins that a package or file defines under public names, but does not offer."""
        offered = [own.plugin for own in self.plugins if own.package == package]
        tops = {origins[plugin].partition(".")[0] for plugin in offered if plugin in origins}
        functions = {own.plugin.function for own in self.plugins}  # a preset offers its base too
        return [
            value
            for home, module in list(sys.modules.items())
            if home.partition(".")[0] in tops
            for name, value in vars(module).items()
            if isinstance(value, Plugin) and value.function not in functions
            if value.function.__module__ == home and not name.startswith("_")
        ]

    def not_found(self, what: str, name: str, known: Iterable[str]) -> InputError:
        """The error for an unknown name, which lists any packages that failed to load."""
        reasons = [f"\n{package} failed to load: {why}" for package, why in self.broken.items()]
        if not self.files:
            reasons.append(
                "\nIf it is in a file of your own, name that file: under `plugins:` in a suite, "
                "or with --plugins."
            )
        return InputError(str(unknown(what, name, known)) + "".join(reasons))

    def with_plugins(self, plugins: Iterable[Plugin], package: str) -> "Registry":
        """This registry with those plugins too, credited to `package`."""
        known = {registration.plugin for registration in self.plugins}
        new = [
            Registration(plugin, package)
            for plugin in dict.fromkeys(plugins)
            if plugin not in known
        ]
        return replace(self, plugins=(*self.plugins, *new))

    def with_file(self, path: Path) -> "Registry":
        """Add what a file's hooks return or, if it has none, every plugin that it defines."""
        try:
            file = LocalFile.read(path)
        except OSError as error:
            raise InputError(f"cannot read the plugin file {path}: {error.strerror}") from None
        if not self.files:
            start_afresh()
        try:
            plugins = plugins_in(file.load())
        except (Exception, SystemExit) as error:
            raise InputError(f"the plugin file {path} failed to load: {_why(error)}") from None
        if not plugins:
            raise InputError(f"{path} defines no plugin: decorate a function with @ab.rule(name)")
        for plugin in plugins:
            if not any(
                registration.plugin is plugin and registration.version
                for registration in self.plugins
            ):
                origins[plugin] = file.module_name
        added = self.with_plugins(plugins, path.name)
        return replace(added, files=(*self.files, file))


@cache
def installed() -> Registry:
    """The plugins of all installed packages. One that fails to load is listed as broken."""
    registrations, broken = [], {}
    points = entry_points(group="avr_bench")
    # The harness's own package comes first, so that installing another never reorders a group.
    for point in sorted(points, key=lambda p: (_package(p)[0] != OWN_PACKAGE, _package(p), p.name)):
        package, version = _package(point)
        try:
            plugins = _hooked(point.load())
            registrations += [Registration(plugin, package, version) for plugin in plugins]
            origins.update(dict.fromkeys(plugins, point.module))
        except (Exception, SystemExit) as error:
            broken[f"{package} ({point.value})"] = _why(error)
    return Registry(tuple(registrations), broken)


def plugins_in(module: ModuleType) -> list[Plugin]:
    """Return what a plugin file's hooks return or, if it has none, every plugin that it holds."""
    return _hooked(module) or [item for item in vars(module).values() if isinstance(item, Plugin)]


def _bare(name: str) -> str:
    return name.casefold().replace("-", "").replace("_", "")


def _package(point: Any) -> tuple[str, str]:
    return point.dist.name, point.dist.version


def _hooked(module: object) -> list[Plugin]:
    """What the module's hooks return. It gets a manager of its own, so it can break no other."""
    manager = pluggy.PluginManager("avr_bench")
    manager.add_hookspecs(_Hooks)
    manager.register(module)
    manager.check_pending()
    plugins = []
    for kind, cls in KINDS.items():
        hook: Callable[[], list[Any]] = getattr(manager.hook, f"avr_bench_{kind}s")
        for plugin in (plugin for returned in hook() for plugin in returned):
            if not isinstance(plugin, cls):
                raise TypeError(f"avr_bench_{kind}s returned {plugin!r}, which is no {kind}")
            plugins.append(plugin)
    return plugins


def _why(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if not f.filename.startswith((f"{HARNESS}{os.sep}", "<"))]
    where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{where}"

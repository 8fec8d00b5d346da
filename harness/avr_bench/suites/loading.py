"""A suite: what its keys mean, and how it is loaded from a file, a name or a mapping."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field

from avr_bench import limits
from avr_bench.ballot_files.other_libraries import holds_profiles
from avr_bench.errors import InputError, located, spelled, unknown
from avr_bench.plugins.axiom_weights import Weight, points_of
from avr_bench.plugins.discovery import Registry, installed
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.entry_records import Ties
from avr_bench.plugins.parameters import validated
from avr_bench.plugins.plugin_kinds import (
    OVERLAP,
    Axiom,
    Distance,
    Distribution,
    Measure,
    Plugin,
    Rule,
)
from avr_bench.suites.bundled import bundled_suites
from avr_bench.suites.defaults import DEFAULT_GROUP
from avr_bench.suites.resolver import Resolver
from avr_bench.suites.yaml_reader import Location, read_yaml
from avr_bench.support import files

SuiteSource = str | os.PathLike[str] | Mapping[str, Any]


def _listed(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return list(value) if isinstance(value, list | tuple | range) else [value]


_SEVERAL = BeforeValidator(_listed)
_Voters = Annotated[
    list[Annotated[int, Field(ge=1, le=limits.VOTERS)]], _SEVERAL, Field(min_length=1)
]
_Alternatives = Annotated[
    list[Annotated[int, Field(ge=2, le=limits.ALTERNATIVES)]], _SEVERAL, Field(min_length=1)
]
_Winners = Annotated[list[Annotated[int, Field(ge=1)]], _SEVERAL, Field(min_length=1)]


class Settings(BaseModel):
    """The keys of a suite other than its lists of plugins."""

    seed: Annotated[int, Field(ge=0)] = 0
    profiles: Annotated[int, Field(ge=1, le=limits.PROFILES)] = 1000
    voters: _Voters = [50]
    alternatives: _Alternatives | None = None
    winners: Literal["all", "file"] | _Winners = "all"
    approval: Literal["top-k", "listed"] | Annotated[int, Field(ge=1)] = "top-k"
    ties: Ties = "first"
    diagnostics: bool = True
    timeout: Annotated[float, Field(gt=0)] = 600
    memory_gb: Annotated[float, Field(gt=0)] = 8


_LISTS = {
    "distributions": "distribution",
    "axioms": "axiom",
    "measures": "measure",
    "rules": "rule",
}
_KEYS = (*Settings.model_fields, *_LISTS, "distance", "weights", "plugins")


@dataclass(frozen=True)
class Suite:
    """A suite that has been checked, with its names resolved to entries."""

    name: str
    settings: Settings
    distributions: tuple[Entry[Distribution], ...]
    axioms: tuple[Entry[Axiom], ...]
    measures: tuple[Entry[Measure], ...]
    rules: tuple[Entry[Rule], ...]
    distance: Entry[Distance]
    resolver: Resolver
    text: str | None  # as written, if it came from a file
    overridden: tuple[str, ...]  # keys that were set outside it
    file: Path | None = None  # unless it is a bundled suite, or was given as a mapping

    def listed(self) -> tuple[Entry[Plugin], ...]:
        """The entries that the suite itself names."""
        return (*self.distributions, *self.axioms, *self.measures, *self.rules, self.distance)

    def entries(self) -> list[Entry[Plugin]]:
        """The entries listed, and all that they use."""
        return list(dict.fromkeys(part for entry in self.listed() for part in entry.family_tree()))

    def describe(self) -> dict[str, Any]:
        """The suite as JSON data, with every default filled in."""
        lists = {key: [entry.record.as_json() for entry in getattr(self, key)] for key in _LISTS}
        distance = self.distance.record.as_json()
        return {"name": self.name, **self.settings.model_dump(), **lists, "distance": distance}


def load_suite(source: SuiteSource, **overrides: Any) -> Suite:
    """Load and check a suite. Overrides replace its keys, except `plugins`, which adds."""
    if isinstance(source, Mapping):
        return _resolve("suite", source, {}, overrides, Path(), None)
    path = Path(source)
    shown = str(source)
    bundled = not path.is_file() and shown in bundled_suites()
    if bundled:
        path, folder = bundled_suites()[shown], Path()
    elif path.exists() or path.suffix or len(path.parts) > 1:
        folder = path.parent
    else:
        raise InputError(f"there is no such file, and {unknown('suite', shown, bundled_suites())}")
    with located(shown):
        text = files.decode(files.read_bytes(path, limits.SUITE_BYTES))[0]
        data, lines = read_yaml(text)
        if not isinstance(data, dict):
            raise InputError("a suite is a list of `key: value` lines; `avr-bench init` writes one")
        suite = _resolve(path.stem, data, lines, overrides, folder, text)
    return suite if bundled else replace(suite, file=path)


def _resolve(
    name: str,
    written: Mapping[str, Any],
    lines: Mapping[Location, int],
    overrides: Mapping[str, Any],
    folder: Path,
    text: str | None,
) -> Suite:
    values: dict[str, Any] = {}
    spellings: dict[str, str] = {}

    def place(key: str, *inside: int) -> str:
        line = lines.get((spellings.get(key, key), *inside)) or lines.get(
            (spellings.get(key, key),)
        )
        return f"line {line}: {key}" if line and key not in overrides else key

    for raw, value in written.items():
        key = spelled(str(raw), _KEYS)
        if key in values:
            raise InputError(f"{place(key)}: this key appears twice")
        spellings[key], values[key] = raw, value
    plugins = [(folder, item) for item in _listed(values.pop("plugins", None) or [])]
    values |= overrides
    plugins += [(Path(), item) for item in _listed(values.pop("plugins", None) or [])]
    checked = {}
    for key, value in values.items():
        with located(place(key)):
            if key not in _KEYS:
                raise unknown("key", key, _KEYS)
            if key in Settings.model_fields:
                checked[key] = checked_setting(key, value)
    settings = Settings(**checked)
    with located(place("plugins")):
        resolver = Resolver(registry_with(plugins), folder, settings.ties)
    resolver.ballot_finder.filtered = settings.alternatives is not None
    resolver.ballot_finder.approval = settings.approval
    if holds_profiles(own := values.get("distributions")):  # they are one distribution
        values["distributions"] = [own]
    if "distributions" not in values:
        raise InputError(f"it needs `distributions`, such as `distributions: [{DEFAULT_GROUP}]`")
    for key, kind in _LISTS.items():
        items = values.get(key, [] if kind == "measure" else DEFAULT_GROUP)
        if items is None or not (_listed(items) or kind in ("axiom", "measure")):
            raise InputError(f"{place(key)}: name at least one {kind}")
        resolver.declare(kind, [(place(key, i), item) for i, item in enumerate(_listed(items))])
    with located(place("weights")):
        _weigh(resolver, values.get("weights"))
    distributions, axioms, measures, rules = (resolver.declared(kind) for kind in _LISTS.values())
    with located(place("weights")):
        _check_weights(axioms, settings.profiles)
    with located(place("distance")):
        distance = resolver.one("distance", values.get("distance", OVERLAP))
    entries = distributions, axioms, measures, rules, distance
    return Suite(name, settings, *entries, resolver, text, tuple(overrides))


def _weigh(resolver: Resolver, weights: Any) -> None:
    if not isinstance(weights, Mapping | None):
        raise InputError("it maps axioms to numbers, as in {condorcet-winner: 0.5}")
    for name, value in (weights or {}).items():
        with located(str(name)):
            weight = validated(value, Weight)
        resolver.weigh(str(name), weight)


def _check_weights(axioms: tuple[Entry[Axiom], ...], profiles: int) -> None:
    for axiom in axioms:
        if axiom.plugin.inter_profile and axiom.weight != 1:
            raise InputError(
                f"{axiom.label} is an inter-profile axiom, which is no part of the AVR and so "
                "takes no weight"
            )
    weights = [axiom.weight for axiom in axioms if not axiom.plugin.inter_profile]
    if weights and not any(weights):
        raise InputError("every axiom has the weight 0: at least one must count")
    points_of(weights, profiles)


def checked_setting(key: str, value: Any) -> Any:
    """The value as that setting's type, or an InputError that says what is expected."""
    if isinstance(value, bool) and key != "diagnostics":
        raise InputError(f"{str(value).lower()} will not do here")
    result = validated(value, Settings.model_fields[key].rebuild_annotation())
    if isinstance(result, list) and len(set(result)) < len(result):
        raise InputError(f"{value!r} lists a number twice")
    return result


def registry_with(plugins: list[tuple[Path, Any]]) -> Registry:
    """The installed plugins, and each (folder, file or plugin object) besides."""
    registry = installed()
    for folder, item in plugins:
        if isinstance(item, Plugin):
            registry = registry.with_plugins([item], item.function.__module__)
        elif isinstance(item, str | os.PathLike):
            registry = registry.with_file(folder / item)
        else:
            raise InputError(f"expected the path of a Python file, or a plugin, not {item!r}")
    return registry

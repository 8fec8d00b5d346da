"""Turn the names, groups and sweeps that users write into entries."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from avr_bench import limits
from avr_bench.ballot_files.finder import BallotFinder
from avr_bench.ballot_files.other_libraries import holds_profiles, is_profile
from avr_bench.errors import InputError, located, spelled, unknown
from avr_bench.plugins.axiom_weights import Weight
from avr_bench.plugins.discovery import Registration, Registry
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.entry_records import WEIGHT_KEY, Ties
from avr_bench.plugins.parameters import (
    REQUIRED,
    Parameter,
    keywords_of,
    parameters_of,
    validated,
)
from avr_bench.plugins.plugin_kinds import KINDS, Axiom, Plugin, Rule
from avr_bench.plugins.plugin_source import look_again
from avr_bench.suites.defaults import DEFAULT_GROUP

Sweep = Mapping[str, list[Any]]  # the values to try, by parameter


@dataclass(frozen=True)
class _Request:
    label: str
    registration: Registration
    given: Mapping[str, Any] = field(default_factory=dict)
    explicit: bool = True
    swept: Mapping[str, Any] = field(default_factory=dict)
    place: str = ""


class Resolver:
    """Makes entries of what users write, and checks their parameters."""

    def __init__(self, registry: Registry, folder: Path = Path(), ties: Ties = "first") -> None:
        look_again()
        self.registry, self.ties = registry, ties
        self.ballot_finder = BallotFinder(registry, folder)
        self._declared: dict[str, dict[str, _Request]] = {kind: {} for kind in KINDS}
        self._built: dict[tuple[str, str], Entry[Any]] = {}
        self._building: list[_Request] = []
        self._weights: dict[tuple[str, str], float] = {}

    def declare(self, kind: str, items: list[tuple[str, Any]]) -> None:
        """Take a suite's list, as (where it stands, item). Its labels then shadow plugin names."""
        requests = []
        for place, item in items:
            with located(place):
                requests += self._requests(kind, item, place)
        self._declared[kind] = _without_replaced(kind, requests)

    def weigh(self, name: str, weight: float) -> None:
        """Give a declared axiom its weight, before any entry is made."""
        if (label := spelled(name, self._declared["axiom"])) not in self._declared["axiom"]:
            raise unknown("axiom of this suite", name, self._declared["axiom"])
        if ("axiom", label) in self._weights:
            raise InputError(f"{label!r} appears twice")
        self._weights["axiom", label] = weight

    def declared(self, kind: str) -> tuple[Entry[Any], ...]:
        """The entries of that kind that were declared, in order."""
        entries = []
        for request in self._declared[kind].values():
            with located(request.place):
                entries.append(self._entry(kind, request))
        return tuple(entries)

    def lookup(self, kind: str, items: Any) -> tuple[Entry[Any], ...]:
        """The entries that a parameter's value names."""
        items = items if isinstance(items, list | tuple) else [items]
        if not items and kind == "axiom":
            own = self._declared[kind].values()
            items = [r.label for r in own if not _reruns(r.registration.plugin)] or [DEFAULT_GROUP]
        requests = [request for item in items for request in self._references(kind, item)]
        if not requests:
            raise InputError(f"name at least one {kind}")
        return tuple(self._entry(kind, r) for r in _without_replaced(kind, requests).values())

    def one(self, kind: str, item: Any) -> Entry[Any]:
        """The entry that the item names, or an InputError if it stands for several."""
        entries = self.lookup(kind, item)
        if len(entries) != 1:
            raise InputError(f"{item!r} stands for {len(entries)} {kind}s: name just one")
        return entries[0]

    def _references(self, kind: str, item: Any) -> Iterator[_Request]:
        labels = self._declared[kind]
        if isinstance(item, str) and spelled(item, labels) in labels:
            yield labels[spelled(item, labels)]
            return
        for request in self._requests(kind, item, ""):
            own = None if request.explicit or request.given else labels.get(request.label)
            yield replace(own, explicit=False) if own else request

    def _requests(self, kind: str, item: Any, place: str) -> list[_Request]:
        """Return a request for each plugin, and each swept value, that the item stands for."""
        given = as_mapping(kind, item)
        use, label, sweep = given.pop("use"), given.pop("as", None), given.pop("sweep", {})
        if kind == "distribution" and (is_profile(use) or holds_profiles(use)):
            use, given["paths"], label = "files", use, "profiles" if label is None else label
        groups = self.registry.groups(kind)
        if isinstance(use, str) and (group := spelled(use, groups)) in groups:
            if label is not None:
                raise InputError(f"the group {group!r} cannot take one label with `as`")
            return self._members(kind, group, given, _checked_sweep(sweep, given), place)
        registration = self._registration_of(kind, use)
        name = registration.plugin.name if label is None else _label(label)
        request = _Request(name, registration, given, place=place)
        return _swept(request, _checked_sweep(sweep, given))

    def _members(
        self, kind: str, group: str, given: Mapping[str, Any], sweep: Sweep, place: str
    ) -> list[_Request]:
        """Return the requests for a group. Each member gets those parameters that it takes."""
        if any(registration.plugin.name == group for registration in self.registry.of_kind(kind)):
            raise InputError(f"{group!r} is both a {kind} and a group: rename the {kind}")
        members = [self.registry.find(kind, name) for name in self.registry.groups(kind)[group]]
        for key in (*given, *sweep):
            if not any(_takes(member.plugin, key) for member in members):
                known = {name for member in members for name in _keys_taken_by(member.plugin)}
                with located(group):
                    raise unknown("parameter", key, known)
        requests = []
        for member in members:
            plugin = member.plugin
            fixed = {key: value for key, value in given.items() if _takes(plugin, key)}
            varied = {key: values for key, values in sweep.items() if _takes(plugin, key)}
            request = _Request(plugin.name, member, fixed, explicit=False, place=place)
            requests += _swept(request, varied)
        return requests

    def _registration_of(self, kind: str, use: Any) -> Registration:
        if isinstance(use, str):
            return self.registry.find(kind, use, also=self._declared[kind])
        if inspect.isfunction(use):
            use = KINDS[kind](use.__name__.strip("<>"), use)
        if not isinstance(use, KINDS[kind]):
            raise InputError(f"expected the name of a {kind}, not {use!r}")
        known = (
            registration for registration in self.registry.plugins if registration.plugin is use
        )
        return next(known, Registration(use, use.function.__module__ or ""))

    def _entry(self, kind: str, request: _Request) -> Entry[Any]:
        # A declared label is built once, so all that name it share its views and verdicts.
        declared = self._declared[kind].get(request.label)
        shared = declared is not None and declared.given is request.given
        if shared and (kind, request.label) in self._built:
            return self._built[kind, request.label]
        if any(outer.given is request.given for outer in self._building):
            raise InputError(f"{request.label!r} is defined in terms of itself")
        _check_depth(len(self._building))
        self._building.append(request)
        try:
            with located(request.label):
                entry = self._build(request)
        finally:
            self._building.pop()
        _check_depth(entry.depth)
        if shared:
            weight = self._weights.get((kind, request.label), entry.weight)
            entry = self._built[kind, request.label] = replace(entry, declared=True, weight=weight)
        return entry

    def _build(self, request: _Request) -> Entry[Any]:
        plugin = request.registration.plugin
        if mistake := plugin.form_mistake:
            raise InputError(mistake)
        parameters, settings = parameters_of(plugin), _settings_of(plugin)
        names = _keys_taken_by(plugin)
        given = {spelled(name, names): value for name, value in request.given.items()}
        if len(given) < len(request.given):
            raise InputError("a parameter is given twice")
        with located("ties"):
            ties: Ties = validated(given.pop("ties", self.ties), Ties) if settings else "first"
        with located(WEIGHT_KEY):
            weight = validated(given.pop(WEIGHT_KEY, 1), Weight) if plugin.kind == "axiom" else 1.0
        train_on = None
        if "train_on" in settings and "train_on" in given:
            with located("train_on"):
                train_on = self._sampler(self.one("distribution", given.pop("train_on")))
        values = {name: value for name, value in given.items() if name not in parameters}
        if values and keywords_of(plugin.function) is not None:
            raise unknown("parameter", next(iter(values)), names)
        for name, parameter in parameters.items():
            with located(name):
                values[name] = self._value(parameter, given)
        defaulted = frozenset(
            name
            for name, parameter in parameters.items()
            if name not in given or repr(values[name]) == repr(parameter.default)
        )
        package = request.registration.package
        entry = Entry(
            request.label, plugin, values, defaulted, package, ties, train_on, request.swept
        )
        return replace(entry, all_claims=self.registry.claims_of(plugin), weight=weight)

    def _value(self, parameter: Parameter, given: Mapping[str, Any]) -> Any:
        value = given.get(parameter.name, parameter.default)
        if value is REQUIRED:
            raise InputError(f"this parameter is required, as in {{use: …, {parameter.name}: …}}")
        refers = parameter.refers
        if refers is None:
            return validated(value, parameter.annotation) if parameter.name in given else value
        if refers.kind == "measure" and value in ([], ()):
            return ()
        if value in ([], None):
            raise InputError(f"name at least one {refers.kind}")
        if refers.kind == "file":
            return self.ballot_finder.matching(value)
        entries = (
            self.lookup(refers.kind, value) if refers.many else (self.one(refers.kind, value),)
        )
        entries = tuple(map(self._sampler, entries))
        if wrong := [entry.label for entry in entries if _reruns(entry.plugin)]:
            raise InputError(
                f"{wrong[0]} is an inter-profile axiom and cannot judge a committee: leave it out"
            )
        return entries if refers.many else entries[0]

    @staticmethod
    def _sampler(entry: Entry[Any]) -> Entry[Any]:
        if entry.plugin.form == "files":
            raise InputError(f"{entry.label!r} lists files, but this needs something that samples")
        return entry


def _reruns(plugin: Plugin) -> bool:
    return isinstance(plugin, Axiom) and plugin.inter_profile


def _check_depth(depth: int) -> None:
    if depth > limits.NESTING:
        raise InputError(f"entries name one another more than the limit of {limits.NESTING} deep")


def _settings_of(plugin: Plugin) -> tuple[str, ...]:
    """Keys that the harness takes for itself."""
    if not isinstance(plugin, Rule):
        return ()
    return ("ties", "train_on") if plugin.learner else ("ties",)


def _label(label: Any) -> str:
    text = str(label).strip()
    if not isinstance(label, str | int | float) or not text or not text.isprintable():
        raise InputError(f"a label must be one line of printable text, not {label!r}")
    if len(text) > 200:
        raise InputError(f"a label has at most 200 characters, but {text[:30]!r}… has more")
    return text


def as_mapping(kind: str, item: Any) -> dict[str, Any]:
    """Return an item as a mapping with the key `use`.

    In a call such as `sample({"use": "urn"}, alpha=1)`, the value of `use` is itself a mapping. Its
    keys then join the others, which take precedence.
    """
    if not isinstance(item, Mapping):
        return {"use": item}
    given = {spelled(str(key), ("use", "as", "sweep")): value for key, value in item.items()}
    if "use" not in given:
        raise InputError(f"an entry needs `use:` with a name, as in {{use: my-{kind}, ...}}")
    inner = as_mapping(kind, given.pop("use"))
    return inner | given


def _keys_taken_by(plugin: Plugin) -> set[str]:
    """Return the names of the plugin's parameters, and of the settings that it can be given."""
    return {*parameters_of(plugin), *_settings_of(plugin)}


def _takes(plugin: Plugin, key: str) -> bool:
    """Return whether an entry for the plugin may have that key."""
    takes_any_keyword = keywords_of(plugin.function) is None
    is_weight = key == WEIGHT_KEY and plugin.kind == "axiom"
    known = _keys_taken_by(plugin)
    return takes_any_keyword or is_weight or spelled(key, known) in known


def _checked_sweep(sweep: Any, fixed: Mapping[str, Any]) -> Sweep:
    """Return what was written under `sweep`, as a list of values for each parameter."""
    if isinstance(sweep, Mapping):
        sweep = {
            name: np.asarray(v).tolist() if isinstance(v, np.ndarray | range | tuple) else v
            for name, v in sweep.items()
        }
    lists = isinstance(sweep, Mapping) and all(isinstance(v, list) and v for v in sweep.values())
    if not lists:
        raise InputError("`sweep` maps parameters to lists of values, as in {alpha: [0.1, 0.5]}")
    if both := set(sweep) & set(fixed):
        raise InputError(f"{min(both)!r} is both set and swept")
    if (size := prod(map(len, sweep.values()))) > limits.ENTRIES:
        raise InputError(f"this sweep makes {size:,} entries, past the limit of {limits.ENTRIES}")
    return {str(name): values for name, values in sweep.items()}


def _swept(request: _Request, sweep: Sweep) -> list[_Request]:
    """Return a copy of the request for each combination of the swept values."""
    requests = []
    for values in product(*sweep.values()):
        swept = dict(zip(sweep, values, strict=True))
        label = _label(_swept_label(request.label, swept))
        requests.append(
            replace(request, label=label, given={**request.given, **swept}, swept=swept)
        )
    return requests


def _swept_label(label: str, swept: Mapping[str, Any]) -> str:
    shown = (f"{k}={str(v).lower() if isinstance(v, bool) else v}" for k, v in swept.items())
    return f"{label}({', '.join(shown)})" if swept else label


def _without_replaced(kind: str, requests: list[_Request]) -> dict[str, _Request]:
    """By label. A named entry beats a group's member, and one with parameters a bare one."""
    kept: dict[str, _Request] = {}
    for request in requests:
        earlier = kept.get(request.label)
        both_set = earlier and earlier.given and request.given and earlier.given != request.given
        if earlier and earlier.explicit == request.explicit and (request.explicit or both_set):
            place = f"{request.place}: " if request.place else ""
            raise InputError(
                f"{place}two {kind}s are labelled {request.label!r}: rename one with `as`"
            )
        if earlier is None or (request.explicit or (request.given and not earlier.explicit)):
            kept[request.label] = request
    if len(kept) > limits.ENTRIES:
        raise InputError(f"{len(kept):,} {kind}s is past the limit of {limits.ENTRIES}")
    return kept

"""Turn the names, groups and mappings that users write into entries, with checked parameters.

An *entry* is a plugin with a label and a value for each parameter. Making entries takes two passes,
because a parameter may name another entry of the same suite by its label, as `axioms:` of the rule
`min` does:

1. `Resolver.declare` takes one of the suite's lists, and makes an `EntrySpec` (an entry as it was
   written) for each label. A *group* such as `classic` gives one for each member, and a *sweep* one
   for each of some values of a parameter. No parameter is checked yet.
2. `Resolver.declared` builds those entries. Each value is checked against its annotation, and names
   inside parameters are built recursively, with the suite's labels going before plugins' names.

Outside a suite nothing is declared, and `Resolver.lookup` or `Resolver.one` does all the work.
Throughout, a `kind` is a word such as "rule", and an `item` is anything that a suite can list, such
as `"stv"` or `{"use": "stv", "quota": "droop"}`. `with located(place)` puts the place before the
message of any InputError, and `known_spelling` corrects the letter case of a known name.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from avr_bench import limits
from avr_bench.ballot_files.finder import BallotFinder
from avr_bench.errors import InputError, known_spelling, located, unknown
from avr_bench.plugins.axiom_weights import Weight
from avr_bench.plugins.discovery import Registry
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.entry_records import WEIGHT_KEY, Ties
from avr_bench.plugins.parameters import (
    REQUIRED,
    Parameter,
    RefersTo,
    keywords_of,
    parameters_of,
    validated,
)
from avr_bench.plugins.plugin_kinds import PLUGIN_CLASSES, Axiom, Plugin, Rule
from avr_bench.plugins.plugin_source import forget_snapshots
from avr_bench.suites.defaults import DEFAULT_GROUP
from avr_bench.suites.entry_specs import EntrySpec, expand_item, keys_taken_by, specs_by_label


class Resolver:
    """A maker of entries, for one suite or for one call from Python.

    Parameters
    ----------
    registry
        The plugins that can be named.
    folder
        The folder from which the paths of ballot files start.
    ties
        How rules break ties, unless their entries say otherwise.
    """

    def __init__(self, registry: Registry, folder: Path = Path(), ties: Ties = "first") -> None:
        # Plugins' files may have been edited since the last call, so their cached digests must go.
        forget_snapshots()
        self.registry = registry
        self.ties = ties
        self.ballot_finder = BallotFinder(registry, folder)
        # What the suite lists, by kind and then by label.
        self._declared: dict[str, dict[str, EntrySpec]] = {kind: {} for kind in PLUGIN_CLASSES}
        # The listed entries that have been built, by (kind, label).
        self._built: dict[tuple[str, str], Entry[Any]] = {}
        # The entries that are being built, outermost first. Each names the next in a parameter.
        self._being_built: list[EntrySpec] = []
        # The weights that the suite's key `weights` gives, by the axiom's label.
        self._axiom_weights: dict[str, float] = {}

    def declare(self, kind: str, items: list[tuple[str, Any]]) -> None:
        """Take note of a suite's list, whose labels then go before the names of plugins.

        Each item comes in a pair (place, item), where the place is put in front of error messages.
        """
        specs = []
        for place, item in items:
            with located(place):
                specs += expand_item(self.registry, kind, item, self._declared[kind], place)
        self._declared[kind] = specs_by_label(kind, specs)

    def set_weight(self, name: str, weight: float) -> None:
        """Give a declared axiom its weight. This must come before any entry is built."""
        axioms = self._declared["axiom"]
        label = known_spelling(name, axioms)
        if label not in axioms:
            raise unknown("axiom of this suite", name, axioms)
        if label in self._axiom_weights:
            raise InputError(f"{label!r} appears twice")
        self._axiom_weights[label] = weight

    def declared(self, kind: str) -> tuple[Entry[Any], ...]:
        """Build and return the entries of one kind that were declared, in the suite's order."""
        entries = []
        for spec in self._declared[kind].values():
            with located(spec.place):
                entries.append(self._entry_for(kind, spec))
        return tuple(entries)

    def lookup(self, kind: str, items: object) -> tuple[Entry[Any], ...]:
        """Return the entries that an item, or a list of items, stands for.

        An empty list of axioms stands for the suite's axioms that judge committees or, if there are
        none, for the default group.
        """
        item_list = items if isinstance(items, list | tuple) else [items]
        if not item_list and kind == "axiom":
            item_list = self._committee_axiom_labels() or [DEFAULT_GROUP]
        specs = [spec for item in item_list for spec in self._specs_named_by(kind, item)]
        if not specs:
            raise InputError(f"name at least one {kind}")
        return tuple(self._entry_for(kind, spec) for spec in specs_by_label(kind, specs).values())

    def one(self, kind: str, item: object) -> Entry[Any]:
        """Return the entry that an item names, or raise an InputError if it stands for several."""
        entries = self.lookup(kind, item)
        if len(entries) != 1:
            raise InputError(f"{item!r} stands for {len(entries)} {kind}s: name just one")
        return entries[0]

    def _committee_axiom_labels(self) -> list[str]:
        """Return the labels of the declared axioms, other than those that run the rule again."""
        return [
            label
            for label, spec in self._declared["axiom"].items()
            if not _is_inter_profile_axiom(spec.registration.plugin)
        ]

    def _specs_named_by(self, kind: str, item: object) -> list[EntrySpec]:
        """Expand an item, but use the suite's declared entries where it names their labels."""
        declared = self._declared[kind]
        if isinstance(item, str):
            label = known_spelling(item, declared)
            if label in declared:
                return [declared[label]]

        specs = []
        for spec in expand_item(self.registry, kind, item, declared):
            # If a group sets no key for a member, the suite's entry with that label stands for it.
            is_bare_member = spec.from_group and not spec.keys
            if is_bare_member and spec.label in declared:
                specs.append(replace(declared[spec.label], from_group=True))
            else:
                specs.append(spec)
        return specs

    def _entry_for(self, kind: str, spec: EntrySpec) -> Entry[Any]:
        """Return the entry for a specification.

        A declared entry is built only once. All that name it then hold the same object, and so
        share whatever is computed for it, such as an axiom's verdicts.
        """
        declared = self._declared[kind].get(spec.label)
        if declared is None or not declared.is_same_as(spec):
            return self._build_without_cycles(spec)

        if (kind, spec.label) not in self._built:
            entry = self._build_without_cycles(spec)
            weight = entry.weight
            if kind == "axiom":
                weight = self._axiom_weights.get(spec.label, weight)
            self._built[kind, spec.label] = replace(entry, listed_in_suite=True, weight=weight)
        return self._built[kind, spec.label]

    def _build_without_cycles(self, spec: EntrySpec) -> Entry[Any]:
        """Build an entry, but refuse one that names itself or is nested too deeply."""
        if any(outer.is_same_as(spec) for outer in self._being_built):
            raise InputError(f"{spec.label!r} is defined in terms of itself")
        _check_nesting(len(self._being_built))

        self._being_built.append(spec)
        try:
            with located(spec.label):
                entry = self._build(spec)
        finally:
            self._being_built.pop()

        # A chain of entries that were built earlier can be long without any deep recursion here.
        _check_nesting(entry.depth)
        return entry

    def _build(self, spec: EntrySpec) -> Entry[Any]:
        """Check the keys of a specification, and make its entry."""
        plugin = spec.registration.plugin
        if plugin.form_mistake:  # The plugin's author has plainly forgotten `form=`.
            raise InputError(plugin.form_mistake)
        known_keys = keys_taken_by(plugin)
        keys = {known_spelling(key, known_keys): value for key, value in spec.keys.items()}
        if len(keys) < len(spec.keys):  # Two keys differed only in letter case.
            raise InputError("a parameter is given twice")

        # The keys that are meant for avr-bench are removed first, which leaves the parameters.
        ties: Ties = "first"
        weight = 1.0
        train_on = None
        if isinstance(plugin, Rule):
            with located("ties"):
                ties = validated(keys.pop("ties", self.ties), Ties)
            if plugin.learner and "train_on" in keys:
                with located("train_on"):
                    train_on = self.one("distribution", keys.pop("train_on"))
                    _refuse_file_list(train_on)
        elif isinstance(plugin, Axiom):
            with located(WEIGHT_KEY):
                weight = validated(keys.pop(WEIGHT_KEY, 1), Weight)

        values = self._parameter_values(plugin, keys)
        # A value that is written but equals the default counts as one. `repr` can compare anything.
        defaulted = frozenset(
            name
            for name, parameter in parameters_of(plugin).items()
            if name not in keys or repr(values[name]) == repr(parameter.default)
        )
        return Entry(
            label=spec.label,
            plugin=plugin,
            values=values,
            defaulted=defaulted,
            package=spec.registration.package,
            ties=ties,
            train_on=train_on,
            swept=spec.swept,
            all_claims=self.registry.claims_of(plugin),
            weight=weight,
            latex=spec.latex,
        )

    def _parameter_values(self, plugin: Plugin, written: Mapping[str, Any]) -> dict[str, Any]:
        """Return a checked value for each of the plugin's parameters, from those written."""
        parameters = parameters_of(plugin)
        # Keys that are no parameters are passed on unchecked, if the function takes `**keywords`.
        values = {name: value for name, value in written.items() if name not in parameters}
        takes_any_keyword = keywords_of(plugin.function) is None
        if values and not takes_any_keyword:
            raise unknown("parameter", next(iter(values)), keys_taken_by(plugin))

        for name, parameter in parameters.items():
            with located(name):
                values[name] = self._parameter_value(parameter, written)
        return values

    def _parameter_value(self, parameter: Parameter, written: Mapping[str, Any]) -> Any:
        """Return one parameter's value: what was written for it, checked, or else its default."""
        value = written.get(parameter.name, parameter.default)
        if value is REQUIRED:
            raise InputError(f"this parameter is required, as in {{use: …, {parameter.name}: …}}")
        if refers_to := parameter.refers_to:
            return self._look_up_names(refers_to, value)
        if parameter.name in written:
            return validated(value, parameter.annotation)
        return value

    def _look_up_names(self, refers_to: RefersTo, names: Any) -> Any:
        """Return the entries or ballot files that the value of a parameter names."""
        kind = refers_to.kind
        if kind == "measure" and names in ([], ()):  # Only measures may be none at all.
            return ()
        # An empty tuple is let through, because `ab.named()` stands for the suite's axioms.
        if names in ([], None):
            raise InputError(f"name at least one {kind}")
        if kind == "file":
            return self.ballot_finder.find_elections(names)

        entries = self.lookup(kind, names) if refers_to.many else (self.one(kind, names),)
        for entry in entries:
            _refuse_file_list(entry)
            if _is_inter_profile_axiom(entry.plugin):
                raise InputError(
                    f"{entry.label} is an inter-profile axiom and cannot judge a committee: "
                    "leave it out"
                )
        return entries if refers_to.many else entries[0]


def _is_inter_profile_axiom(plugin: Plugin) -> bool:
    """Return whether the plugin is an axiom that judges a rule, by rerunning it after changes."""
    return isinstance(plugin, Axiom) and plugin.inter_profile


def _refuse_file_list(entry: Entry[Any]) -> None:
    """Raise an InputError for a distribution that only lists ballot files, and cannot sample."""
    if entry.plugin.form == "files":
        raise InputError(f"{entry.label!r} lists files, but this needs something that samples")


def _check_nesting(depth: int) -> None:
    if depth > limits.NESTING:
        raise InputError(f"entries name one another more than the limit of {limits.NESTING} deep")

"""Define the entry: a plugin together with a label and a value for each of its parameters.

A suite that lists `{use: stv, as: stv-droop, quota: droop}` gets an entry for the plugin `stv`,
with the label `stv-droop`. Everything that runs a plugin does so through an entry. A plugin may
*refuse* a size (m alternatives and k seats), for instance as too large, and otherwise *serves* it.

A parameter may name other plugins, as the axioms of the rule `min` do, or ballot files. Its value
is then made of other entries, or of `Election` objects. The entries that an entry names in this way
are its *parts*, and they may have parts in turn. Most questions about an entry, such as whether it
can serve a size or whether its saved results still hold, must be asked of all its parts too.
"""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from avr_bench import limits
from avr_bench.elections.profile import Profile
from avr_bench.plugins.claims import Claim
from avr_bench.plugins.entry_records import EntryRecord, FileRecord, Reference, Ties, as_json_data
from avr_bench.plugins.implications import claims_stated_by
from avr_bench.plugins.parameters import identifying_text, values_taken_by
from avr_bench.plugins.plugin_kinds import Axiom, Distribution, Function, Measure, Plugin, Rule
from avr_bench.plugins.plugin_source import BUILT_IN_PACKAGE, Source, kernel_dependencies, source_of
from avr_bench.support import activity
from avr_bench.support.digests import digest

P = TypeVar("P", bound=Plugin, covariant=True)
_T = TypeVar("_T")

# In a record, a part that the suite also lists is written out in full only up to this depth. Deeper
# ones are referred to by label, since parts that share parts would multiply at every level.
_DEEPEST_WRITTEN_OUT = 2


@dataclass(frozen=True, eq=False)
class Election:
    """A ballot file that has been read, as one item of a `BallotFiles` parameter.

    Attributes
    ----------
    name
        The name of the file.
    profile
        The ballots in the file.
    sha256
        A digest of the file's contents.
    options
        The options that were given to the file's reader.

    Examples
    --------
    >>> import avr_bench as ab
    >>> @ab.distribution("largest", form="files")
    ... def largest(*, paths: ab.BallotFiles) -> list[ab.Election]:
    ...     return [max(paths, key=lambda election: election.profile.n)]
    >>> largest
    <distribution largest>
    """

    name: str
    profile: Profile
    sha256: str
    options: Mapping[str, Any]

    @cached_property
    def identity(self) -> int:
        """Return a digest of the votes that ignores whether the last place is listed.

        Among three alternatives, the ballots `A > B` and `A > B > C` then count as the same.

        :meta private:
        """
        return self.profile.identity(listing=False)

    @cached_property
    def listing(self) -> str:
        """Return a digest of the votes that also covers which alternatives each ballot lists.

        :meta private:
        """
        return f"{self.profile.identity():x}"


@dataclass(frozen=True, eq=False, repr=False)
class Entry(Generic[P]):
    """A plugin as a suite uses it: with a label, and a value for each parameter.

    Entries are compared and hashed by identity.

    Attributes
    ----------
    label
        The entry's name in the results.
    plugin
        The rule, axiom or other plugin.
    values
        The value of every parameter, by name.
    defaulted
        The names of the parameters that have the plugin's default value.
    package
        The package or file that provides the plugin.
    ties
        How a rule breaks ties.
    train_on
        The distribution on which a learned rule trains, if the suite names one.
    swept
        This entry's values of the parameters for which the suite's `sweep` tries several.
    listed_in_suite
        Whether the suite lists the entry under its label, and not just inside a parameter.
    all_claims
        A rule's stated claims to satisfy axioms, and the claims that those imply.
    weight
        How much an axiom counts in the axiom violation rate and in `count_violations`.
    latex
        The name that stands for the label in LaTeX files, or "" if the suite gives none. It shapes
        no result, and so is no part of the entry's `record`.
    """

    label: str
    plugin: P
    values: Mapping[str, Any]
    defaulted: frozenset[str] = frozenset()
    package: str = ""
    ties: Ties = "first"
    train_on: "Entry[Distribution] | None" = None
    swept: Mapping[str, Any] = field(default_factory=dict)
    listed_in_suite: bool = False
    all_claims: tuple[Claim, ...] = ()
    weight: float = 1.0
    latex: str = ""

    def __repr__(self) -> str:
        return f"<{self.plugin.kind} entry {self.label}>"

    def __getstate__(self) -> dict[str, Any]:
        # The cached `source` describes this process's files, so it is not pickled for another.
        return {name: value for name, value in vars(self).items() if name != "source"}

    @property
    def title(self) -> str:
        """Return the label with the parameters that are not the defaults, for people to read."""
        return self.record.title

    # Calling the plugin

    def running(self) -> AbstractContextManager[None]:
        """Return a context in which to call the plugin, which is blamed for any error there."""
        return activity.running(self.plugin.kind, self.label, self)

    def values_for(self, function: Function) -> dict[str, Any]:
        """Return the values of those parameters that the function takes."""
        return values_taken_by(function, self.values) if self.values else {}

    @property
    def randomised(self) -> bool:
        """Return whether the plugin asks for a random generator, or the ties are broken by lot."""
        return "rng" in self.plugin.arguments or self.ties == "random"

    # The entries and ballot files that the parameters name

    def _values_of_type(self, cls: type[_T]) -> Iterator[_T]:
        """Yield the parameters' values that have this type, looking inside tuples too."""
        for value in self.values.values():
            items = value if isinstance(value, tuple) else (value,)
            yield from (item for item in items if isinstance(item, cls))

    @cached_property
    def parts(self) -> tuple["Entry[Plugin]", ...]:
        """Return the entries that this one names directly, in its parameters or in `train_on`."""
        parts: list[Entry[Plugin]] = list(self._values_of_type(Entry))
        if self.train_on:
            parts.append(self.train_on)
        return tuple(parts)

    @cached_property
    def depth(self) -> int:
        """Return the length of the longest chain of parts from this entry, itself included."""
        return 1 + max((part.depth for part in self.parts), default=0)

    def self_and_parts(self) -> list["Entry[Plugin]"]:
        """Return this entry and all its direct and indirect parts, once each, depth first."""
        visited: dict[Entry[Plugin], None] = {}  # The keys serve as an ordered set.
        stack: list[Entry[Plugin]] = [self]
        while stack:
            entry = stack.pop()
            if entry not in visited:
                visited[entry] = None
                stack += reversed(entry.parts)
        return list(visited)

    def elections(self) -> list[Election]:
        """Return the ballot files that this entry names, directly or through its parts."""
        return [file for part in self.self_and_parts() for file in part._values_of_type(Election)]

    def restricted(self, m: int | None = None, identities: frozenset[int] | None = None) -> Self:
        """Return this entry with only some of the ballot files that it and its parts name.

        A file stays if it has m alternatives, and if its `identity` is among `identities`. Either
        condition is dropped if its argument is None.
        """
        replacements: dict[Entry[Plugin], Any] = {}

        def stays(election: Election) -> bool:
            is_chosen = identities is None or election.identity in identities
            return is_chosen and (m is None or election.profile.m == m)

        def restrict(value: Any) -> Any:
            """Return a parameter's value with its entries replaced and its files filtered."""
            if isinstance(value, Entry):
                return replacements[value]
            if isinstance(value, tuple) and value and isinstance(value[0], Entry | Election):
                staying = (item for item in value if isinstance(item, Entry) or stays(item))
                return tuple(map(restrict, staying))
            return value

        # In order of depth, every part is replaced before the entries that name it.
        for entry in sorted(self.self_and_parts(), key=lambda part: part.depth):
            values = {name: restrict(value) for name, value in entry.values.items()}
            replacements[entry] = replace(entry, values=values) if entry.elections() else entry
        restricted: Self = replacements[self]
        return restricted

    def without_axioms(self, unwanted: Callable[["Entry[Any]"], bool]) -> Self:
        """Return this entry without the unwanted axioms in its parameters.

        A parameter that would lose all its axioms keeps them all. If nothing changes, the result is
        this very entry.
        """
        shortened = {}
        for name, value in self.values.items():
            if isinstance(value, tuple) and all(map(_is_axiom_entry, value)):
                remaining = tuple(axiom for axiom in value if not unwanted(axiom))
                if 0 < len(remaining) < len(value):
                    shortened[name] = remaining
        if not shortened:
            return self
        values = {**self.values, **shortened}
        return replace(self, values=values, defaulted=self.defaulted.difference(shortened))

    # The elections that the entry can serve

    def missing_extra(self) -> str | None:
        """Return advice if this entry or a part lacks an optional dependency, and else None."""
        for part in self.self_and_parts():
            if part.plugin.extra and (advice := part.plugin.extra.missing()):
                return advice
        return None

    def serves(self, m: int, k: int) -> bool:
        """Return whether this entry and all its parts can serve m alternatives and k seats."""
        return not any(part._plugin_refusal(m, k) for part in self.self_and_parts())

    def refusal(self, m: int, k: int) -> str | None:
        """Return why this entry or a part cannot serve m alternatives and k seats, or else None."""
        for part in self.self_and_parts():
            if reason := part._plugin_refusal(m, k):
                if isinstance(reason, limits.TooLarge):
                    # Such a reason is a string that ends with advice on sizes that would fit. That
                    # is worked out anew, as it must heed the limits of all the parts.
                    reason = limits.TooLarge.with_advice(reason.problem, m, k, self.serves)
                return str(reason) if part is self else f"{part.label}, which it uses: {reason}"
        return None

    def _plugin_refusal(self, m: int, k: int) -> str | None:
        """Return why the plugin itself, apart from any parts, refuses this size, or else None."""
        plugin = self.plugin
        reason = None
        # A rule that scores committees must list them all, unless it has a search for the best.
        must_score_all = plugin.form == "committee-scores" and not getattr(plugin, "searcher", None)
        if must_score_all:
            reason = limits.committee_limit(m, k)
        if plugin.check and not reason:  # This is the author's function for refusing sizes.
            with self.running():
                reason = plugin.check(m, k, **self.values_for(plugin.check))
        return reason

    def applies_to(self, ranked: bool) -> bool:
        """Return whether the plugin can read rankings or, if not `ranked`, approval-only ballots.

        Every plugin can read rankings, since approval sets are derived from them.
        """
        return ranked or getattr(self.plugin, "needs", None) in ("approvals", "any")

    def ballot_kinds(self) -> set[str]:
        """Return the kinds of ballot that a distribution gives: "rankings", "approvals" or both.

        Unless the plugin declares its kind, these are the kinds of the distributions and files in
        its parameters. If it has none of those either, it gives rankings.
        """
        return set(self._ballot_kinds)

    @cached_property
    def _ballot_kinds(self) -> set[str]:
        """Work out `ballot_kinds` once, since many entries may share this one as a part."""
        if declared_kind := getattr(self.plugin, "gives", None):
            return {declared_kind}
        kinds: set[str] = set()
        for part in self._values_of_type(Entry):
            kinds |= part._ballot_kinds
        for election in self._values_of_type(Election):
            kinds.add("rankings" if election.profile.ranked else "approvals")
        return kinds or {"rankings"}

    # A rule's claims to satisfy axioms

    def stated_claims(self) -> list[Claim]:
        """Return all the claims that the rule's decorator lists, for whatever parameters."""
        return claims_stated_by(self.plugin)

    def claims(self, axiom: "Entry[Axiom]") -> list[Claim]:
        """Return this rule's claims of the axiom that hold at both entries' parameter values.

        Claims that are only implied are included.
        """
        # An entry that was made directly, and not by a `Resolver`, has no `all_claims`.
        known_claims = self.all_claims or self.stated_claims()
        return [
            claim
            for claim in known_claims
            if claim.axiom == axiom.plugin.name
            and self._has_values_among(claim.rule_parameters)
            and axiom._has_values_among(claim.axiom_parameters)
        ]

    def _has_values_among(self, allowed: Mapping[str, Sequence[Any]]) -> bool:
        """Return whether each parameter has an allowed value or, if none is listed, its default."""
        for name, value in self.values.items():
            if name in allowed:
                if value not in allowed[name]:
                    return False
            elif name not in self.defaulted:
                return False
        return True

    # Storing the entry, and recognising it in a later run

    @cached_property
    def record(self) -> EntryRecord:
        """Return the entry as plain data, which is how results store it."""
        plugin = self.plugin
        # A record stores only the fields that are set, so those that do not apply are left out.
        fields: dict[str, Any] = {
            "label": self.label,
            "use": plugin.name,
            "package": self.package,
            "revision": plugin.revision,
            "parameters": {name: _value_for_record(value) for name, value in self.values.items()},
            "defaulted": sorted(self.defaulted),
        }
        if self.swept:  # A label such as `urn(alpha=0.1)` was swept from `urn`.
            first_swept = next(iter(self.swept))
            fields["swept"] = as_json_data(self.swept)
            fields["swept_from"] = self.label.rpartition(f"({first_swept}=")[0]

        if isinstance(plugin, Axiom):
            fields["family"] = plugin.family
            if plugin.inter_profile:
                fields["inter_profile"] = True
            if plugin.searches:
                fields["searches"] = True
            if self.weight != 1:
                fields["weight"] = self.weight
        elif isinstance(plugin, Measure):
            fields["better"] = plugin.better
            fields["within"] = [None if end is None else float(end) for end in plugin.within]
        elif isinstance(plugin, Rule):
            fields["ties"] = self.ties
            fields["bound"] = plugin.bound
            fields["randomised"] = self.randomised
            fields["learned"] = bool(plugin.learner)
            fields["train_on"] = _value_for_record(self.train_on)
        return EntryRecord(**fields)

    @cached_property
    def source(self) -> Source:
        """Return digests of the plugin's code and data, as they were when first asked for."""
        return source_of(self.plugin, built_in=self.package == BUILT_IN_PACKAGE)

    @cached_property
    def pure(self) -> bool:
        """Return whether this entry and all its parts are declared to have no hidden inputs."""
        return all(part.plugin.pure for part in self.self_and_parts())

    @cached_property
    def fingerprint(self) -> str:
        """Return a digest of all that is declared to shape the entry's answers.

        A later run can reuse the results of a pure entry with an equal fingerprint. The entry's
        label is left out. Where the values or the source cannot be described reliably, a random
        token takes their place, so that the fingerprint matches no other.
        """
        return digest(
            self.record.model_dump(exclude={"label", "swept", "swept_from"}),
            identifying_text(self.plugin, self.values) or secrets.token_hex(),
            self.source.digest,
            self.source.environment,
            [part.fingerprint for part in self.parts],
        )

    @property
    def why_not_reusable(self) -> str:
        """Return why no other run can match this entry's fingerprint, or "" if one can.

        Only the entry itself is considered, and not its parts.
        """
        if identifying_text(self.plugin, self.values) is None:
            return "a parameter's value is not plain data"
        return self.source.why_unreliable

    def kernel_dependencies(self) -> activity.KernelDependencies | None:
        """Return what the plugin's kernels depend on, or None if that is not declared.

        A kernel is a function that numba compiles. It is cached on disk under this result.
        """
        # A value that is not plain data, such as a function, may bring any kernel along.
        if identifying_text(self.plugin, self.values) is None:
            return None
        return kernel_dependencies(self.plugin, built_in=self.package == BUILT_IN_PACKAGE)


def latex_names_of(entries: Iterable[Entry[Any]]) -> dict[str, str]:
    """Return the names that entries give for LaTeX, under keys such as `rule borda`."""
    return {f"{entry.plugin.kind} {entry.label}": entry.latex for entry in entries if entry.latex}


def are_sources_unchanged(entries: Iterable[Entry[Any]]) -> bool:
    """Return whether the entries' files are still as they were when their digests were taken."""
    return all(entry.source.is_unchanged() for entry in entries)


def _is_axiom_entry(value: object) -> bool:
    return isinstance(value, Entry) and isinstance(value.plugin, Axiom)


def _value_for_record(value: object) -> Any:
    """Return a parameter's value as plain data, with records in place of entries and files."""
    if isinstance(value, Entry):
        if value.listed_in_suite and value.depth > _DEEPEST_WRITTEN_OUT:
            return Reference(suite_label=value.label)
        return value.record
    if isinstance(value, Election):
        return FileRecord(
            file=value.name,
            options=as_json_data(value.options),
            sha256=value.sha256,
            votes=f"{value.identity:x}",
            listing=value.listing,
        )
    if isinstance(value, tuple):
        return [_value_for_record(item) for item in value]
    return as_json_data(value)

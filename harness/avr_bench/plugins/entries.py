"""An entry: a plugin with its label and the values of its parameters."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Generic, Self, TypeVar

from avr_bench import limits
from avr_bench.elections.profile import Profile
from avr_bench.plugins.claims import Claim
from avr_bench.plugins.entry_records import EntryRecord, FileRecord, Reference, Ties, plain
from avr_bench.plugins.parameters import Refers, given_values, taken_by
from avr_bench.plugins.plugin_kinds import Axiom, Distribution, Function, Measure, Plugin, Rule
from avr_bench.plugins.plugin_source import OWN_PACKAGE, Source, kernel_grounds, source_of
from avr_bench.support import activity
from avr_bench.support.digests import digest

P = TypeVar("P", bound=Plugin, covariant=True)


@dataclass(frozen=True, eq=False)
class Election:
    """A ballot file that has been read."""

    name: str
    profile: Profile
    sha256: str
    options: Mapping[str, Any]  # for its reader

    @cached_property
    def identity(self) -> int:
        """A digest of the votes, the same whether or not a file lists those in last place."""
        return self.profile.identity(listing=False)

    @cached_property
    def listing(self) -> str:
        """A digest that is equal only if files also list the same alternatives on each ballot."""
        return f"{self.profile.identity():x}"


@dataclass(frozen=True, eq=False, repr=False)
class Entry(Generic[P]):
    """A plugin as a suite uses it: with a label, and a value for each parameter."""

    label: str
    plugin: P
    values: Mapping[str, Any]
    defaulted: frozenset[str] = frozenset()  # parameters that have the plugin's default value
    package: str = ""
    ties: Ties = "first"
    train_on: "Entry[Distribution] | None" = None
    swept: Mapping[str, Any] = field(default_factory=dict)
    declared: bool = False  # whether the suite lists it under its label
    all_claims: tuple[Claim, ...] = ()  # a rule's stated claims, and those that they imply
    weight: float = 1.0  # of an axiom, in the AVR and in `count_violations`

    def __repr__(self) -> str:
        return f"<{self.plugin.kind} entry {self.label}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "source"}

    @property
    def title(self) -> str:
        """Its label with the parameters that are not the defaults, for people to read."""
        return self.record.title

    def running(self) -> AbstractContextManager[None]:
        """Return a context in which to call its plugin, which is blamed for any error there."""
        return activity.running(self.plugin.kind, self.label, self)

    def kernel_grounds(self) -> activity.Grounds | None:
        """Return what the kernels that it calls rest on, or None if that is not declared."""
        if given_values(self.plugin, self.values) is None:  # a function may bring any kernel along
            return None
        return kernel_grounds(self.plugin, built_in=self.package == OWN_PACKAGE)

    def values_for(self, function: Function) -> dict[str, Any]:
        """Those of its parameters' values that the function takes."""
        return taken_by(function, self.values) if self.values else {}

    def _held(self, cls: type[Any]) -> Iterator[Any]:
        for value in self.values.values():
            items = value if isinstance(value, tuple) else (value,)
            yield from (item for item in items if isinstance(item, cls))

    @cached_property
    def parts(self) -> tuple["Entry[Plugin]", ...]:
        """The entries that its parameters name."""
        return (*self._held(Entry), *([self.train_on] if self.train_on else []))

    @cached_property
    def depth(self) -> int:
        """The length of the longest chain of entries that name one another, from this one."""
        return 1 + max((part.depth for part in self.parts), default=0)

    def family_tree(self) -> list["Entry[Plugin]"]:
        """This entry and all that it uses, each once."""
        found: dict[Entry[Plugin], None] = {}
        waiting: list[Entry[Plugin]] = [self]
        while waiting:
            if (entry := waiting.pop()) not in found:
                found[entry] = None
                waiting += reversed(entry.parts)
        return list(found)

    def elections(self) -> list[Election]:
        """The ballot files that it names, itself or through the entries that it uses."""
        return [election for part in self.family_tree() for election in part._held(Election)]

    def restricted(self, m: int | None = None, identities: frozenset[int] | None = None) -> Self:
        """The same entry over only its ballot files with that m, or among those elections."""

        def keep(election: Election) -> bool:
            chosen = identities is None or election.identity in identities
            return chosen and m in (None, election.profile.m)

        def restrict(value: Any) -> Any:
            if isinstance(value, Entry):
                return done[value]
            if isinstance(value, tuple) and value and isinstance(value[0], Entry | Election):
                return tuple(restrict(v) for v in value if isinstance(v, Entry) or keep(v))
            return value

        done: dict[Entry[Plugin], Any] = {}
        for entry in sorted(self.family_tree(), key=lambda part: part.depth):
            values = {name: restrict(value) for name, value in entry.values.items()}
            done[entry] = replace(entry, values=values) if entry.elections() else entry
        restricted: Self = done[self]
        return restricted

    @property
    def randomised(self) -> bool:
        """Whether it asks for a random generator, or breaks ties by lot."""
        return "rng" in self.plugin.arguments or self.ties == "random"

    def missing_extra(self) -> str | None:
        """Why it cannot run, if it or an entry that it uses lacks an optional dependency."""
        extras = (part.plugin.extra for part in self.family_tree())
        return next((reason for extra in extras if extra and (reason := extra.missing())), None)

    def without_axioms(self, unwanted: Callable[["Entry[Any]"], bool]) -> Self:
        """The entry without those axioms in its parameters, unless none would stay."""
        values = dict(self.values)
        for name, value in self.values.items():
            if isinstance(value, tuple) and value and all(map(_is_axiom, value)):
                kept = tuple(axiom for axiom in value if not unwanted(axiom))
                values[name] = kept if 0 < len(kept) < len(value) else value
        narrowed = {name for name, value in values.items() if value is not self.values[name]}
        return (
            replace(self, values=values, defaulted=self.defaulted - narrowed) if narrowed else self
        )

    def serves(self, m: int, k: int) -> bool:
        """Whether it, and all that it uses, can serve this size."""
        return not any(part._own_refusal(m, k) for part in self.family_tree())

    def refusal(self, m: int, k: int) -> str | None:
        """Why it cannot serve this size, if it cannot. Advice heeds all the limits that it has."""
        for part in self.family_tree():
            if reason := part._own_refusal(m, k):
                if isinstance(reason, limits.TooLarge):
                    reason = limits.TooLarge.of(reason.problem, m, k, self.serves)
                return str(reason) if part is self else f"{part.label}, which it uses: {reason}"
        return None

    def _own_refusal(self, m: int, k: int) -> str | None:
        plugin, reason = self.plugin, None
        searches = getattr(plugin, "searcher", None)
        if plugin.form == "committee-scores" and not searches:
            reason = limits.committee_limit(m, k)
        if plugin.check and not reason:
            with self.running():
                reason = plugin.check(m, k, **self.values_for(plugin.check))
        return reason

    def applies_to(self, ranked: bool) -> bool:
        """Whether it can serve ranked ballots or, if `ranked` is false, approval ballots."""
        return ranked or getattr(self.plugin, "needs", None) in ("approvals", "any")

    def ballot_kinds(self) -> set[str]:
        """What a sampling distribution gives: what it declares, else what its parts give."""
        return set(self._ballot_kinds)

    @cached_property
    def _ballot_kinds(self) -> set[str]:
        if gives := getattr(self.plugin, "gives", None):
            return {gives}
        kinds = {kind for part in self._held(Entry) for kind in part._ballot_kinds}
        kinds |= {"rankings" if e.profile.ranked else "approvals" for e in self._held(Election)}
        return kinds or {"rankings"}

    def stated_claims(self) -> list[Claim]:
        """All of a rule's claims to satisfy axioms, whatever the parameters."""
        return [
            Claim(c) if isinstance(c, str) else c for c in getattr(self.plugin, "satisfies", ())
        ]

    def claims(self, axiom: "Entry[Axiom]") -> list[Claim]:
        """This rule's claims, stated or implied, that cover the axiom at both's parameters."""
        return [
            claim
            for claim in self.all_claims or self.stated_claims()
            if claim.axiom == axiom.plugin.name
            and self._within(claim.rule_parameters)
            and axiom._within(claim.axiom_parameters)
        ]

    def _within(self, allowed: Mapping[str, Any]) -> bool:
        return all(
            value in allowed[name] if name in allowed else name in self.defaulted
            for name, value in self.values.items()
        )

    @cached_property
    def record(self) -> EntryRecord:
        """The entry as plain data."""
        plugin = self.plugin
        about: dict[str, Any] = {
            "label": self.label,
            "use": plugin.name,
            "package": self.package,
            "revision": plugin.revision,
            "parameters": {name: _recorded(value) for name, value in self.values.items()},
            "defaulted": sorted(self.defaulted),
        }
        if self.swept:
            about["swept"] = plain(self.swept)
            about["swept_from"] = self.label.rpartition(f"({next(iter(self.swept))}=")[0]
        if isinstance(plugin, Axiom):
            about["family"] = plugin.family
            about |= {"inter_profile": True} if plugin.inter_profile else {}
            about |= {"searches": True} if plugin.searches else {}
            about |= {"weight": self.weight} if self.weight != 1 else {}
        if isinstance(plugin, Measure):
            about["better"] = plugin.better
            about["within"] = [None if end is None else float(end) for end in plugin.within]
        if isinstance(plugin, Rule):
            about |= {"ties": self.ties, "bound": plugin.bound, "randomised": self.randomised}
            about |= {"learned": bool(plugin.learner), "train_on": _recorded(self.train_on)}
        return EntryRecord(**about)

    @cached_property
    def source(self) -> Source:
        """Its plugin's source, as that was when first asked."""
        return source_of(self.plugin, built_in=self.package == OWN_PACKAGE)

    @cached_property
    def pure(self) -> bool:
        """Whether it is declared pure, and so is all that it uses."""
        return all(part.plugin.pure for part in self.family_tree())

    @property
    def doubt(self) -> str:
        """Why its own fingerprint says nothing to another run, if it does not."""
        if given_values(self.plugin, self.values) is None:
            return "a parameter's value is not plain data"
        return self.source.doubt

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that is declared to shape its answers, which its own label does not."""
        return digest(
            self.record.model_dump(exclude={"label", "swept", "swept_from"}),
            given_values(self.plugin, self.values) or secrets.token_hex(),
            self.source.digest,
            self.source.surroundings,
            [part.fingerprint for part in self.parts],
        )


def is_unchanged(entries: Iterable[Entry[Any]]) -> bool:
    """Whether the files behind those entries are still the ones in their fingerprints."""
    return all(entry.source.is_unchanged() for entry in entries)


def _is_axiom(value: Any) -> bool:
    return isinstance(value, Entry) and isinstance(value.plugin, Axiom)


def _recorded(value: Any) -> Any:
    if isinstance(value, Entry):
        shared = value.declared and value.depth > 2
        return Reference(suite_label=value.label) if shared else value.record
    if isinstance(value, Election):
        votes, options = f"{value.identity:x}", plain(value.options)
        digests = {"sha256": value.sha256, "votes": votes, "listing": value.listing}
        return FileRecord(file=value.name, options=options, **digests)
    return [_recorded(item) for item in value] if isinstance(value, tuple) else plain(value)


Axioms = Annotated[tuple[Entry[Axiom], ...], Refers("axiom")]
Measures = Annotated[tuple[Entry[Measure], ...], Refers("measure")]
Distributions = Annotated[tuple[Entry[Distribution], ...], Refers("distribution")]
OneDistribution = Annotated[Entry[Distribution], Refers("distribution", many=False)]
BallotFiles = Annotated[tuple[Election, ...], Refers("file")]

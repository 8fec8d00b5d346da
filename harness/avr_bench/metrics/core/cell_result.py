"""One cell's tallies, with the labels that give them meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from avr_bench.elections.cell import Cell
from avr_bench.metrics.core.job import Labels
from avr_bench.metrics.core.tally import STATISTICS, Counts, counts_along

_STORED_FIRST = "violations", "products", "differences"


@dataclass(frozen=True)
class CellResult:
    """What a run counted in one cell, which is one distribution at one size."""

    cell: Cell
    rules: tuple[str, ...]
    labels: Labels
    profiles: int
    chunk_size: int
    digest: str
    files: tuple[str, ...]  # the ballot file behind each profile, if any
    votes: tuple[str, ...]  # and a digest of its votes, which stays the same if the file moves
    counts: Counts

    @property
    def axioms(self) -> tuple[str, ...]:
        """The labels of the axioms that judge committees."""
        return self.labels["axioms"]

    @property
    def inter_profile(self) -> tuple[str, ...]:
        """The labels of the axioms that judge rules."""
        return self.labels.get("inter_profile", ())

    @property
    def measures(self) -> tuple[str, ...]:
        """The labels of the measures."""
        return self.labels.get("measures", ())

    def along(self, axis: str) -> tuple[str, ...]:
        """The labels along one axis of its counts."""
        return {"rule": self.rules, "file": self.files, **self.labels}[axis]

    def judges(self, rule: str, axiom: str) -> bool:
        """Whether the cell has verdicts on the rule by that axiom, of either kind."""
        if rule in self.rules and axiom in self.inter_profile:
            return bool(
                self.counts["judged"][self.rules.index(rule), self.inter_profile.index(axiom)]
            )
        return rule in self.rules and axiom in self.axioms

    def violations(self, rule: str, axiom: str) -> int:
        """On how many profiles the rule violated one of the cell's axioms, of either kind."""
        r = self.rules.index(rule)
        if axiom in self.axioms:
            return int(self.counts["violations"][r, self.axioms.index(axiom)])
        return int(self.counts["inter_violations"][r, self.inter_profile.index(axiom)])

    def of_rules(self, kept: Sequence[int]) -> "CellResult":
        """The result of the rules with those numbers alone."""
        rules = tuple(self.rules[r] for r in kept)
        return replace(self, rules=rules, counts=counts_along(self.counts, "rule", kept))

    @property
    def chunks(self) -> int:
        """How many chunks the cell is stored in."""
        return -(-self.profiles // self.chunk_size)

    def has_profiles_of(self, other: "CellResult") -> bool:
        """Whether both cells hold the same profiles. Ballot files may be in any order."""
        same_votes = bool(self.votes) and sorted(self.votes) == sorted(other.votes)
        return self.digest == other.digest or same_votes

    def has_judges_of(self, other: "CellResult") -> bool:
        """Whether both cells have the same axioms and measures, in any order."""
        kinds = self.labels.keys() | other.labels.keys()
        return all(
            set(self.labels.get(kind, ())) == set(other.labels.get(kind, ())) for kind in kinds
        )

    def where(self) -> dict[str, Any]:
        """The columns that identify the cell in a table."""
        cell = self.cell
        return {"distribution": cell.distribution, "m": cell.m, "k": cell.k, "n": cell.n}

    def describe(self) -> dict[str, Any]:
        """Its entry in the manifest."""
        sizes = {"profiles": self.profiles, "chunk_size": self.chunk_size, "digest": self.digest}
        first_file = {"first_chunk": self.cell.chunk_file(0)}
        return {
            **self.cell._asdict(),
            **sizes,
            **first_file,
            "files": self.files,
            "votes": self.votes,
        }

    def tallies(self) -> dict[str, Any]:
        """Its entry in tallies.json."""
        names = dict.fromkeys([*_STORED_FIRST, *self.counts])
        counts = {name: STATISTICS[name].as_json(self.counts[name]) for name in names}
        return {"digest": self.digest, "rules": self.rules, **self.labels, "counts": counts}

"""What an earlier run found on the same profiles, for the rules and judges that are unchanged."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from avr_bench.calling.electing import Elected
from avr_bench.calling.judging import offer_table, verdict_table
from avr_bench.elections.batch import Batch
from avr_bench.kernels.arrays import Array, Committees, Flags
from avr_bench.kernels.committees import members_of, positions_of
from avr_bench.metrics.core.outcome import Outcome, Record
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom, Rule

Tables = dict[str, Array]  # bits about every committee, by the block's start and the entry's name
Judge = TypeVar("Judge", bound=Entry[Any])
Rules = Sequence[Entry[Rule]]


def name_of(entry: Entry[Any]) -> str:
    """Such as `rule borda`, since a rule and an axiom may share a label."""
    return f"{entry.plugin.kind} {entry.label}"


@dataclass(frozen=True)
class Earlier:
    """A saved chunk, and the names of the entries for which it still holds."""

    outcome: Outcome
    start: int
    tables: Mapping[str, Array]
    valid: frozenset[str]

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.outcome)

    @cached_property
    def seated(self) -> Flags:
        return self.outcome.elected()


class Recall:
    """What is known of one block. Whatever is not known, its methods compute."""

    def __init__(
        self, batch: Batch, start: int, block_size: int, earlier: Iterable[Earlier] = ()
    ) -> None:
        self.batch, self.start, self.tables = batch, start, Tables()
        self.valid = frozenset[str]()
        for own in earlier:  # a block that was cut short has other profiles than a longer one
            if own.start <= start and min(start + block_size, own.span[1]) == start + len(batch):
                self.earlier, self.valid = own, own.valid
                self.window = slice(start - own.start, start - own.start + len(batch))

    def holds(self, entry: Entry[Any]) -> bool:
        """Whether the entry is unchanged, and was run on this block."""
        return name_of(entry) in self.valid

    def elected(self, rule: Entry[Rule], with_ties: bool) -> Elected | None:
        """What the rule elected, if that is known and, where they are wanted, its ties too."""
        bits = self._saved_table(rule)
        if not self.holds(rule) or (with_ties and bits is None):
            return None
        seated = self.earlier.seated[self.earlier.outcome.rules.index(rule.label), self.window]
        committees = members_of(np.ascontiguousarray(seated), self.batch.k)
        told = bits if bits is not None and len(bits) else None
        tied = None if told is None else lambda: _unpacked_ties(told, committees, self.batch)
        return Elected(committees, tied)

    def keep_ties(self, rule: Entry[Rule], elected: Elected) -> Elected:
        """Note the rule's tied committees, for diagnostics beside rules that are yet to come."""
        if elected.tied is None:
            self.tables[self._key(rule)] = np.zeros(0, np.uint8)
            return elected
        tied = np.ascontiguousarray(elected.tied())
        several = tied.view(np.uint8).sum(axis=0, dtype=np.uint16) > 1
        self.tables[self._key(rule)] = np.packbits(np.append(several, tied.compress(several, 1)))
        return replace(elected, tied=lambda: tied)

    def offer_verdicts(self, axioms: Iterable[Entry[Axiom]]) -> None:
        """Give the batch those axioms' saved verdicts on every committee."""
        for axiom in axioms:
            if (bits := self._saved_table(axiom)) is not None:
                shape = len(self.batch), len(self.batch.all_committees)
                table = np.unpackbits(bits, count=shape[0] * shape[1]).view(bool).reshape(shape)
                offer_table(self.batch, axiom, table)

    def keep_verdicts(self, axioms: Iterable[Entry[Axiom]]) -> None:
        """Note the verdicts of axioms in plain Python. The others' are not worth their room."""
        for axiom in axioms:
            if axiom.plugin.form == "profile":
                self.tables[self._key(axiom)] = np.packbits(verdict_table(self.batch, axiom))

    def keep_saved(self, entries: Iterable[Entry[Any]]) -> None:
        """Note again whatever was noted of those entries."""
        saved = {self._key(entry): self._saved_table(entry) for entry in entries}
        self.tables |= {key: bits for key, bits in saved.items() if bits is not None}

    def saved_record(self, kind: str) -> Record:
        """The earlier chunk's record of that kind, of which `window` is this block's part."""
        return self.earlier.outcome.records[kind]

    def answers(
        self,
        kind: str,
        rules: Rules,
        judges: Sequence[Judge],
        compute: Callable[[Sequence[Judge], Any], Array],
    ) -> Array:
        """[rule, judge, profile]. `compute` takes some judges, and an index into the rules."""
        (old_rules, new_rules), (old, new) = self._split(rules), self._split(judges)
        if not old:
            return compute(judges, slice(None))
        rows = [self.earlier.outcome.rules.index(rules[r].label) for r in old_rules]
        labels = [judges[j].label for j in old]
        known = self.saved_record(kind).answers(rows, labels)[..., self.window]
        grid = np.empty((len(rules), len(judges), len(self.batch)), known.dtype)
        grid[np.ix_(old_rules, old)] = known
        if new_rules:
            grid[np.ix_(new_rules, old)] = compute([judges[j] for j in old], new_rules)
        if new:
            grid[:, new] = compute([judges[j] for j in new], slice(None))
        return grid

    def _split(self, entries: Sequence[Entry[Any]]) -> tuple[list[int], list[int]]:
        held = np.array([self.holds(entry) for entry in entries], bool)
        return np.flatnonzero(held).tolist(), np.flatnonzero(~held).tolist()

    def _key(self, entry: Entry[Any]) -> str:
        return f"{self.start} {name_of(entry)}"

    def _saved_table(self, entry: Entry[Any]) -> Array | None:
        return self.earlier.tables.get(self._key(entry)) if self.holds(entry) else None


def _unpacked_ties(bits: Array, committees: Committees, batch: Batch) -> Flags:
    tied = np.zeros((len(batch.all_committees), len(batch)), bool)
    tied[positions_of(committees, batch.m), np.arange(len(batch))] = True
    several, rest = np.split(np.unpackbits(bits).view(bool), [len(batch)])
    tied[:, several] = rest[: len(tied) * np.count_nonzero(several)].reshape(len(tied), -1)
    return tied

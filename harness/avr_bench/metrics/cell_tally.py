"""From chunks to a cell's counts, for all its rules and axioms or for some of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from avr_bench.kernels.arrays import Array, Committees, Flags, Ints
from avr_bench.kernels.committees import members_of
from avr_bench.metrics.all_kinds import KINDS
from avr_bench.metrics.core.job import Labels
from avr_bench.metrics.core.outcome import Outcome
from avr_bench.metrics.core.tally import STATISTICS, Counts, Tally, counts_along


def tally_of(outcome: Outcome, points: Ints) -> Tally:
    """A chunk's counts, given `points_of` its committee axioms' weights."""
    counts = {name: own for name, own in outcome.counts.items() if not STATISTICS[name].bulky}
    for kind in KINDS.values():
        counts |= kind.tally(outcome, points)
    return Tally(len(outcome), outcome.digest, counts)


class CellTally:
    """Adds up a cell's chunks, in any order. In a cell of ballot files, each chunk is one file."""

    def __init__(self, points: Ints, of_files: bool) -> None:
        self.points, self.of_files = points, of_files
        self.total = Tally()
        self._by_file: dict[int, dict[str, Array]] = {}

    def add(self, number: int, tally: Tally) -> None:
        """Count the chunk with that number."""
        self.total.add(tally)
        if self.of_files:
            self._by_file[number] = {}
            for kind in KINDS.values():
                self._by_file[number] |= kind.of_file(tally.counts, self.points)

    def drawing_lots(self, rules: Sequence[str]) -> set[str]:
        """Return those of the cell's rules that its chunks saw drawing lots other than by `rng`."""
        return {rules[r] for r in np.flatnonzero(self.total.counts.get("ever_drew", ()))}

    def counts(self, drew: Flags) -> Counts:
        """The cell's counts, given which rules drew lots unasked anywhere in the run."""
        files = [self._by_file[number] for number in sorted(self._by_file)]
        by_file = {
            name: np.stack([own[name] for own in files]) for name in self._by_file.get(0, ())
        }
        counts: Counts = {**self.total.counts, **by_file}
        for kind in KINDS.values():
            counts = kind.settled(counts, self.total.profiles, drew)
        return counts


def narrowed(outcome: Outcome, rules: Sequence[str], labels: Labels) -> Outcome:
    """The outcome of those rules, axioms and measures alone. Kinds without labels are dropped."""
    if tuple(rules) == outcome.rules and list(labels.items()) == list(outcome.labels.items()):
        return outcome
    rows = [outcome.rules.index(rule) for rule in rules]
    gone = outcome.labels.keys() - labels.keys()
    counts: Counts = {
        name: count
        for name, count in counts_along(outcome.counts, "rule", rows).items()
        if gone.isdisjoint(STATISTICS[name].axes)
    }
    for name, own in labels.items():
        counts = counts_along(counts, name, [*map(outcome.labels[name].index, own)])
    dropped = {name for name, own in outcome.labels.items() if own != labels.get(name)}
    for kind in KINDS.values():
        counts = kind.narrowed(counts, dropped)
    return replace(
        outcome,
        rules=tuple(rules),
        elected_bits=outcome.elected_bits[rows],
        counts=counts,
        records={name: outcome.records[name].keeping(rows, own) for name, own in labels.items()},
    )


def merged(outcomes: Sequence[Outcome], k: int) -> Outcome:
    """The outcome of all their rules, on the same profiles and under the same labels.

    It lacks the counts that any of them lacks, and those of pairs of rules.
    """
    first, counts = outcomes[0], {}
    if len(outcomes) == 1:
        return first
    for name, count in first.counts.items():
        axes = STATISTICS[name].axes
        if axes.count("rule") < 2 and all(name in own.counts for own in outcomes):
            each = [own.counts[name] for own in outcomes]
            counts[name] = np.concatenate(each, axes.index("rule")) if "rule" in axes else count

    def committees() -> Committees:
        seated = np.concatenate([outcome.elected() for outcome in outcomes])
        return members_of(seated.reshape(-1, seated.shape[2]), k).reshape(*seated.shape[:2], k)

    return replace(
        first,
        rules=tuple(rule for own in outcomes for rule in own.rules),
        elected_bits=np.concatenate([own.elected_bits for own in outcomes]),
        counts=counts,
        records={
            name: KINDS[name].merged([own.records[name] for own in outcomes], committees)
            for name in first.records
        },
    )

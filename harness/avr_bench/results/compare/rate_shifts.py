"""How rules' violations shifted between two runs, profile by profile."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from math import sqrt
from operator import add
from typing import Self

import numpy as np

from avr_bench.kernels.arrays import Array, Floats, Ints
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.outcome import as_words, count_bits
from avr_bench.metrics.core.standing import Metric
from avr_bench.metrics.core.tally import NOWHERE
from avr_bench.metrics.inference.statistics import chance_of_total, counted_differences
from avr_bench.results.compare.shift import Evidence, Moves
from avr_bench.results.compare.stretches import CellPair, Stretch

_MARGIN = 0.1  # with half the baseline's rate: a rise that a run must be able to rule out


@dataclass(frozen=True)
class RateShift:
    """One rule's rate in both runs, and the differences between its paired profiles."""

    base: float
    new: float
    differences: Counter[int]  # [d]: the pairs of profiles whose points rose by d, which is not 0
    paired: int  # profiles that have a partner in the other run
    points: float  # that a rule would get by violating everything on those
    step: float  # the rise in the rate from one more violation of the lightest axiom

    @property
    def differing(self) -> int:
        """How many pairs of profiles differ."""
        return self.differences.total()

    def p_value(self, worse: bool) -> float:
        """The chance of so large a rise, or fall, if nothing but luck had changed."""
        return chance_of_total(self.differences, worse)

    @property
    def error(self) -> float:
        """The standard error of the change, allowing for one unseen profile that violates all."""
        squares = sum(times * step**2 for step, times in self.differences.items())
        return sqrt(squares / self.points**2 + 1 / self.paired**2)

    def allowance(self, tolerance: float) -> float:
        """The change that a tolerance allows."""
        return tolerance

    @property
    def margin(self) -> float:
        """A worsening so large that a run which cannot rule it out is too small to judge."""
        return _MARGIN + self.base / 2


@dataclass(frozen=True)
class Shifts:
    """Counts wherever an axiom judged a rule in both runs, weighted as in the baseline."""

    profiles: Ints  # [rule, axiom], in the baseline
    paired: Ints  # those of them that have a partner in the other run
    base: Floats  # violations
    new: Floats
    risen: Ints  # pairs of profiles on which only the new run violates it
    fallen: Ints
    differences: Array  # by rule, as in `RateShift`

    def __add__(self, other: Self) -> Self:
        return type(self)(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    def overall(self, r: int, points: Ints) -> RateShift | None:
        """The shift in one rule's mean rate, if any axiom judged it."""
        if not (most := float(self.profiles[r] @ points)):
            return None
        base, new = (float(side[r] @ points) / most for side in (self.base, self.new))
        paired = self.paired[r]
        total = float(paired @ points)
        step = points[points > 0].min() / total
        return RateShift(base, new, self.differences[r], int(paired.max()), total, step)

    def of_axiom(self, r: int, a: int) -> RateShift | None:
        """The shift in one rule's rate on one axiom, if that judged it."""
        if not (profiles := int(self.profiles[r, a])):
            return None
        base, new = (float(side[r, a]) / profiles for side in (self.base, self.new))
        steps = Counter({1: int(self.risen[r, a]), -1: int(self.fallen[r, a])})
        paired = int(self.paired[r, a])
        return RateShift(base, new, steps, paired, paired, 1 / paired)


class VerdictChanges:
    """Counts the verdicts that differ between two runs of one cell, as its stretches are added.

    The axioms are all of one kind: they judge committees, or they are inter-profile axioms. Each
    counts for its `points`, which are its weight as a whole number.
    """

    def __init__(
        self, pair: CellPair, rules: Sequence[str], axioms: Sequence[str], points: Ints
    ) -> None:
        self.pair, self.rules, self.axioms, self.points = pair, rules, axioms, points
        self.inter_profile = any(axiom in pair[0].inter_profile for axiom in axioms)
        self.judged = np.ones((len(rules), len(axioms)), bool)  # in both runs
        if self.inter_profile:
            for cell in pair:
                self.judged &= self._table(cell, "judged") > 0
        # Paired profiles on which only the new run violates the axiom, or only the baseline.
        self.risen, self.fallen = np.zeros((2, len(rules), len(axioms)), np.int64)
        self.first_risen = np.full((len(rules), len(axioms)), NOWHERE)
        self.differences = np.array([Counter[int]() for _ in rules], object)

    def add(self, start: int, base: Stretch, new: Stretch) -> None:
        """Count the same profiles of both runs, the first of which has the number `start`."""
        before = base.verdict_bits(self.rules, self.axioms)
        after = new.verdict_bits(self.rules, self.axioms)
        changed = (before ^ after) * self.judged[:, :, None]
        for r in np.flatnonzero(changed.any(axis=(1, 2))):
            risen_bits, fallen_bits = changed[r] & after[r], changed[r] & before[r]
            self.risen[r] += count_bits(as_words(risen_bits))
            self.fallen[r] += count_bits(as_words(fallen_bits))
            risen, fallen = new.unpacked(risen_bits), new.unpacked(fallen_bits)
            for_the_first_time = (self.first_risen[r] == NOWHERE) & (self.risen[r] > 0)
            firsts = start + risen[for_the_first_time].argmax(axis=1)
            self.first_risen[r, for_the_first_time] = firsts
            points = self.points.astype(np.int32)  # which holds their sum, and adds up faster
            steps = np.einsum("a,ap->p", points, risen.view(np.int8) - fallen.view(np.int8))
            self.differences[r].update(counted_differences(steps))

    def moves(self, rule: str, axiom: str) -> Moves:
        """Return where the rule got worse and better by the axiom."""
        place = self.rules.index(rule), self.axioms.index(axiom)
        first = int(self.first_risen[place]) if self.risen[place] else None
        return Moves(int(self.risen[place]), int(self.fallen[place]), first)

    def shifts(self) -> Shifts:
        """Return the counts for the whole cell, once all its stretches have been added."""
        base, new = self.pair
        return Shifts(
            profiles=self.judged * base.profiles,
            paired=self.judged * min(base.profiles, new.profiles),
            base=self._violations(base),
            new=self._violations(new),
            risen=self.risen,
            fallen=self.fallen,
            differences=self.differences,
        )

    def _violations(self, cell: CellResult) -> Floats:
        """Return [rule, axiom] violations in one run, scaled to the baseline's profiles."""
        name = "inter_violations" if self.inter_profile else "violations"
        scale = self.judged * self.pair[0].profiles / cell.profiles
        return np.asarray(self._table(cell, name) * scale)

    def _table(self, cell: CellResult, name: str) -> Ints:
        """Return one of the cell's [rule, axiom] counts, in this object's order."""
        listed = cell.inter_profile if self.inter_profile else cell.axioms
        rows = [cell.rules.index(rule) for rule in self.rules]
        columns = [listed.index(axiom) for axiom in self.axioms]
        return cell.counts[name].take(rows, axis=0).take(columns, axis=1)


def rate_evidence(cells: Sequence[VerdictChanges], metric: Metric) -> Iterator[Evidence]:
    """Pool a leaderboard's cells into the evidence on each rule's mean rate.

    A rule is compared in every cell and on every axiom that judged it in both runs.
    """
    rules, axioms, points = cells[0].rules, cells[0].axioms, cells[0].points
    if not axioms:
        yield from (Evidence(rule, metric, None) for rule in rules)
        return
    by_distribution: dict[str, list[Shifts]] = defaultdict(list)
    for changes in cells:
        by_distribution[changes.pair[0].cell.distribution].append(changes.shifts())
    pooled = {label: reduce(add, shifts) for label, shifts in by_distribution.items()}
    whole = reduce(add, pooled.values())
    for r, rule in enumerate(rules):
        parts = {("axiom", axiom): whole.of_axiom(r, a) for a, axiom in enumerate(axioms)}
        for label, shifts in pooled.items():
            parts["distribution", label] = shifts.overall(r, points)
        judged = {key: shift for key, shift in parts.items() if shift}
        yield Evidence(rule, metric, whole.overall(r, points), judged, axioms)

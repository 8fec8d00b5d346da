"""Go through each cell of two runs once, and keep all that the comparison needs of its profiles."""

from collections.abc import Sequence
from dataclasses import dataclass

from avr_bench.plugins.axiom_weights import points_of
from avr_bench.results.compare.common_ground import Runs
from avr_bench.results.compare.rate_shifts import VerdictChanges
from avr_bench.results.compare.same_verdicts import Contradictions
from avr_bench.results.compare.shift import Moves
from avr_bench.results.compare.stretches import CellPair, paired_stretches
from avr_bench.results.compare.value_shifts import ValueChanges, units_of


@dataclass(frozen=True)
class CellComparison:
    """How the rules' verdicts and values differ between two runs of one cell."""

    pair: CellPair
    axioms: VerdictChanges  # by the axioms that judge committees
    inter_profile: VerdictChanges
    values: ValueChanges

    def moves_by_axiom(self, rule: str, axiom: str) -> Moves:
        """Return where the rule got worse and better by an axiom of either kind."""
        changes = self.axioms if axiom in self.pair[0].axioms else self.inter_profile
        return changes.moves(rule, axiom)

    def moves_by_measure(self, rule: str, measure: str) -> Moves:
        """Return where the rule got worse and better by a measure."""
        return self.values.moves.get((rule, measure), Moves())

    def judges(self, rule: str, axiom: str) -> bool:
        """Return whether the axiom judged the rule in both runs of this cell."""
        return all(result.judges(rule, axiom) for result in self.pair)


def compare_cells(
    runs: Runs, pairs: Sequence[CellPair], rules: Sequence[str], contradictions: Contradictions
) -> list[CellComparison]:
    """Compare those rules in the cells of one leaderboard.

    Any axiom or measure that answers one question in two ways is added to `contradictions`.
    """
    units = units_of(pairs, rules, runs.base.entries("measures"))
    weights = {label: axiom.weight for label, axiom in runs.base.entries("axioms").items()}

    def verdict_changes(pair: CellPair, axioms: Sequence[str]) -> VerdictChanges:
        return VerdictChanges(pair, rules, axioms, points_of(weights[axiom] for axiom in axioms))

    cells = []
    for pair in pairs:
        cell = CellComparison(
            pair,
            verdict_changes(pair, pair[0].axioms),
            verdict_changes(pair, pair[0].inter_profile),
            ValueChanges(pair, rules, units),
        )
        same_profiles = runs.same_profiles(pair)
        for start, base, new in paired_stretches(runs.base, runs.new, pair):
            for changes in (cell.axioms, cell.inter_profile, cell.values):
                changes.add(start, base, new)
            if (shared := same_profiles - start) > 0:
                contradictions.look_at(pair, base.between(0, shared), new.between(0, shared))
        cells.append(cell)
    return cells

"""Axioms that a rule violates in the new run, and never did in the baseline."""

from collections.abc import Sequence

from avr_bench.results.compare.cell_comparison import CellComparison
from avr_bench.results.compare.common_ground import Runs
from avr_bench.results.compare.deciding import LEVEL
from avr_bench.results.compare.shift import Evidence


def newly_violated(runs: Runs, cells: Sequence[CellComparison], evidence: Evidence) -> list[str]:
    """Return the axioms that a rule violates for the first time, unless chance explains that."""
    found = []
    for axiom in evidence.axioms:
        rate = evidence.parts.get(("axiom", axiom))
        if rate and rate.base == 0 and rate.new > 0:
            judged = [cell for cell in cells if cell.judges(evidence.rule, axiom)]
            if not _may_be_chance(runs, judged, evidence.rule, axiom):
                found.append(axiom)
    return found


def _may_be_chance(runs: Runs, cells: Sequence[CellComparison], rule: str, axiom: str) -> bool:
    """Return whether the rule draws lots, or is unchanged and failed on a few other profiles."""
    if runs.draws_lots(rule):
        return True
    if runs.is_edited("rule", rule):
        return False
    chance = 1.0  # that all violations fall into the new run
    for cell in cells:
        first = cell.moves_by_axiom(rule, axiom).first_worse
        if first is not None and first < runs.replayed(rule, cell.pair):
            return False  # it kept the axiom on this very profile before
        base, new = cell.pair
        chance *= (new.profiles / (base.profiles + new.profiles)) ** new.violations(rule, axiom)
    base = cells[0].pair[0]
    return chance * len(base.rules) * len(base.axioms + base.inter_profile) >= LEVEL

"""Where a rule that fails the gate does worse: on which axiom, how often, and on which profile."""

from collections import defaultdict
from collections.abc import Sequence

from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.standing import AVR
from avr_bench.results.compare.cell_comparison import CellComparison
from avr_bench.results.compare.shift import Moves
from avr_bench.results.compare.stretches import CellPair, file_order
from avr_bench.results.compare.verdicts import Change, Regression

_MOST_AXIOMS = 3


def regressions(cells: Sequence[CellComparison], change: Change) -> list[Regression]:
    """Return the evidence to show for a rule that got worse by one metric.

    For a measure, that is the measure itself. For a rate, it is the axioms that the rule violates
    for the first time, and then the one whose violations rose most.
    """
    rule, metric = change.rule, change.metric
    if not metric.is_rate:
        moves = [
            (cell.pair, cell.moves_by_measure(rule, metric.label))
            for cell in cells
            if all(metric.label in result.measures for result in cell.pair)
        ]
        return [_regression(metric.label, moves)]
    found = []
    axioms = dict.fromkeys([*change.newly_violated, *_most_risen(cells, change)])
    for axiom in list(axioms)[:_MOST_AXIOMS]:
        judged = [cell for cell in cells if cell.judges(rule, axiom)]
        moves = [(cell.pair, cell.moves_by_axiom(rule, axiom)) for cell in judged]
        found.append(_regression(axiom, moves))
    return found


def _most_risen(cells: Sequence[CellComparison], change: Change) -> list[str]:
    """Return the axiom whose violations rose most, in a list that is empty if none rose."""
    rises: dict[str, float] = defaultdict(float)
    for cell in cells:
        base, new = cell.pair
        axioms = base.axioms if change.metric == AVR else base.inter_profile
        for axiom in axioms:
            if cell.judges(change.rule, axiom):
                now = new.violations(change.rule, axiom) * base.profiles / new.profiles
                rises[axiom] += now - base.violations(change.rule, axiom)
    return sorted((axiom for axiom in rises if rises[axiom] > 0), key=rises.__getitem__)[-1:]


def _regression(label: str, cells: Sequence[tuple[CellPair, Moves]]) -> Regression:
    """Add up the cells' counts. The example comes from the smallest cell that has one."""
    examples = (
        _profile_name(new, moves.first_worse)
        for (_, new), moves in sorted(cells, key=lambda cell: cell[0][1].cell.size)
        if moves.first_worse is not None
    )
    return Regression(
        label,
        worse=sum(moves.worse for _, moves in cells),
        better=sum(moves.better for _, moves in cells),
        profiles=sum(min(base.profiles, new.profiles) for (base, new), _ in cells),
        example=next(examples, ""),
    )


def _profile_name(cell: CellResult, number: int) -> str:
    if cell.files:
        return cell.files[file_order(cell)[number]]
    return f"profile {number} of {cell.cell}"

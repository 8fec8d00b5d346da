"""Join the parts that several runs hold of each cell, reading every stored chunk once.

While a chunk is in memory, it is also checked for what no manifest shows: that a rule elected
alike in all runs, that a committee was judged alike, and that the coordinates are the same.
"""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from avr_bench.metrics.cell_tally import CellTally, merged, narrowed, tally_of
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.outcome import Outcome
from avr_bench.plugins.axiom_weights import points_of
from avr_bench.results.compare.common_ground import Runs
from avr_bench.results.compare.same_verdicts import Contradictions
from avr_bench.results.compare.stretches import Stretch
from avr_bench.results.finished_run import Results
from avr_bench.results.formats.chunk_file import chunk_bytes
from avr_bench.results.formats.layout import stored_path
from avr_bench.results.merging.agreement import Part, refuse_if_any


@dataclass(frozen=True)
class JointCell:
    """A cell whose chunks have been joined. Its counts wait on what the other cells show."""

    without_counts: CellResult
    tally: CellTally

    def result(self, drawing_lots: set[str]) -> CellResult:
        """Return the cell's result, given the rules that drew lots in any cell."""
        drew = np.isin(self.without_counts.rules, sorted(drawing_lots))
        return replace(self.without_counts, counts=self.tally.counts(drew))


def join_cell(parts: Sequence[Part], runs: Sequence[Results], folder: Path) -> JointCell:
    """Write the cell's joint chunks into the folder, with entries in the order of the runs."""
    result, axioms = parts[0].result, runs[0].entries("axioms")
    judges = [*axioms, *runs[0].entries("measures")]
    labels = {
        kind: tuple(sorted(listed, key=judges.index)) for kind, listed in result.labels.items()
    }
    present = {rule for part in parts for rule in part.result.rules}
    all_rules = dict.fromkeys(rule for run in runs for rule in run.entries("rules"))
    rules = tuple(rule for rule in all_rules if rule in present)
    points = points_of(axioms[axiom].weight for axiom in labels["axioms"])
    tally = CellTally(points, bool(result.files))
    chunks = zip(*(part.run.outcomes(part.result) for part in parts), strict=True)
    for number, outcomes in enumerate(chunks):
        _require_same_chunk(parts, outcomes)
        shares = [narrowed(outcome, new, labels) for outcome, new in _each_rule_once(outcomes)]
        joint = narrowed(merged(shares, result.cell.k), rules, labels)
        name = result.cell.chunk_file(number)
        if joint is outcomes[0]:  # as for a cell that only one run has, so it need not be packed
            shutil.copyfile(stored_path(parts[0].run.folder, name), folder / name)
        else:
            (folder / name).write_bytes(chunk_bytes(joint, name))
        tally.add(number, tally_of(joint, points))
    return JointCell(replace(result, rules=rules, labels=labels, counts={}), tally)


def _require_same_chunk(parts: Sequence[Part], outcomes: Sequence[Outcome]) -> None:
    if len(parts) == 1:
        return
    stretches = [Stretch.of(outcome) for outcome in outcomes]
    for i, j in combinations(range(len(parts)), 2):
        first, second = parts[i], parts[j]
        contradictions = Contradictions(Runs(first.run, second.run))
        contradictions.look_at((first.result, second.result), stretches[i], stretches[j])
        reasons = [*contradictions.found(), *_differences(first.result, outcomes[i], outcomes[j])]
        refuse_if_any(first.run, second.run, reasons)


def _differences(result: CellResult, first: Outcome, second: Outcome) -> Iterator[str]:
    for rule, elected in zip(first.rules, first.elected_bits, strict=True):
        if rule in second.rules:
            elected_too = second.elected_bits[second.rules.index(rule)]
            if not np.array_equal(elected, elected_too):
                yield (
                    f"the rule {rule} elects other committees on {result.cell}. If both are "
                    "meant, label one anew with `as`"
                )
    # The digests of profiles cover their ballots, but not their coordinates.
    points, points_too = first.counts.get("points_at"), second.counts.get("points_at")
    if points is not None and points_too is not None and not np.array_equal(points, points_too):
        yield f"the profiles of {result.cell} have the same ballots in both, but other coordinates"


def _each_rule_once(outcomes: Sequence[Outcome]) -> Iterator[tuple[Outcome, list[str]]]:
    """Give each outcome with the rules that no earlier one has. The fullest comes first."""
    seen: set[str] = set()
    for outcome in sorted(outcomes, key=lambda outcome: -len(outcome.rules)):
        if new := [rule for rule in outcome.rules if rule not in seen]:
            yield outcome, new
        seen.update(new)

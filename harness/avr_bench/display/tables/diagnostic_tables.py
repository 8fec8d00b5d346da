"""Show a leaderboard's diagnostics, which come from judging every committee, elected or not.

Two tables are about the axioms: how often each can and must be violated, and which implied which.
Two are about ties: how far tie-breaking can move a rule's axiom violation rate (AVR), and the
distance between two rules.

Diagnostics exist only for the cells (a distribution with one m, k and n) that have few enough
committees. `board.diagnosed` is the leaderboard over those cells alone, or None if there are none.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from avr_bench.display.phrases import Name, listed, names_of_kind
from avr_bench.display.table import NamedTable, Table, rate_text
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.support.wording import counted

# The table of distances is a short list of the pairs of rules on which ties bear most.
_MOST_PAIRS = 12
_NOTABLE_CHANGE = 0.02  # in a distance, of which the built-in ones run from 0 to 1


def coverage_notes(covered_cells: int, all_cells: int) -> list[str]:
    """Return one note if a table covers only some of a leaderboard's cells, or else none."""
    if covered_cells == all_cells:
        return []
    covered = counted(covered_cells, "cell")
    return [f"Over the {covered} of {all_cells:,} with few enough committees."]


def axiom_tables(board: Leaderboard) -> Iterator[NamedTable]:
    """Yield how often each axiom can and must be violated, and which axioms implied which."""
    diagnosed = board.diagnosed
    if diagnosed is None:
        return
    coverage = coverage_notes(len(diagnosed.cells), len(board.cells))
    yield "denominators", _can_and_must_table(board, coverage)
    yield "implications", _implications_table(diagnosed, coverage)


def _can_and_must_table(board: Leaderboard, coverage: list[str]) -> Table:
    """Return the highest and the lowest violation rate that any rule could have on each axiom."""
    rows = [
        [Name.of("axiom", row["axiom"]), rate_text(row["can"]), rate_text(row["must"])]
        for row in board.denominators()
    ]
    note = (
        "Can: the share of profiles on which some committee violates it, so the most that any rule "
        "could score. Must: the share on which every committee does, so the least."
    )
    title = "How often an axiom can and must be violated"
    return Table(title, ["axiom", "can", "must"], rows, notes=[note, *coverage])


def _implications_table(diagnosed: Leaderboard, coverage: list[str]) -> Table:
    """Return, for each axiom, the others that were kept by every committee that kept it."""
    axioms = diagnosed.axioms
    # `total` sums one of the stored counts over the cells.
    counterexamples = diagnosed.total("kept_but_violated")  # [kept axiom, violated axiom]
    was_violated = diagnosed.total("committees_violating") > 0  # [axiom]

    rows = []
    for a, axiom in enumerate(axioms):
        # An axiom that no committee violated would be implied by everything, so it is left out.
        implied = [
            other
            for b, other in enumerate(axioms)
            if b != a and was_violated[b] and counterexamples[a, b] == 0
        ]
        rows.append([Name.of("axiom", axiom), listed(names_of_kind("axiom", implied)) or "none"])

    note = (
        "Every committee that kept the first also kept the others, on the profiles seen. That is "
        "evidence, not proof."
    )
    never_violated = [axiom for a, axiom in enumerate(axioms) if not was_violated[a]]
    if never_violated:
        note += f" Left out, since no committee violated them: {', '.join(never_violated)}."
    title = "Which axioms implied which"
    return Table(title, ["axiom", "implied"], rows, text_columns=2, notes=[note, *coverage])


def tie_ranges(board: Leaderboard) -> dict[str, tuple[float, float]]:
    """Return the best and worst AVR over a rule's tied committees, for rules where they differ."""
    return {
        row["rule"]: (row["best"], row["worst"])
        for row in board.ties()
        if row["best"] < row["worst"]
    }


def tie_tables(board: Leaderboard) -> Iterator[NamedTable]:
    """Yield what tie-breaking does to the rules' AVR and to their distances, where known."""
    diagnosed = board.diagnosed
    if diagnosed is None:
        return
    coverage = coverage_notes(len(diagnosed.cells), len(board.cells))
    if table := _tie_sensitivity_table(board, coverage):
        yield "ties", table
    if table := _tie_distances_table(diagnosed, coverage):
        yield "tie-distances", table


def _tie_sensitivity_table(board: Leaderboard, coverage: list[str]) -> Table | None:
    """Return each rule's AVR under several ways to break ties, or None if no rule reports ties."""
    rows = []
    for row in board.ties():
        violation_rates = [
            rate_text(row[key], digits=4) for key in ("avr", "best", "mean", "worst")
        ]
        rows.append([Name.of("rule", row["rule"]), rate_text(row["tied"]), *violation_rates])
    if not rows:
        return None

    note = (
        "A rule ties when several committees are equally good by its own standard, and "
        "tie-breaking then picks one. tied: the share of profiles on which that happened. "
        "AVR: the rate with the committees that were picked. best, worst: the AVR had it "
        "always picked the tied committee that violates least, or most. mean: had it picked "
        "one by lot. Where best and worst are far apart, the rule's rank owes much to "
        "tie-breaking. Only rules that report their ties are listed."
    )
    headings = ["rule", "tied", "AVR", "best", "mean", "worst"]
    return Table("Tie sensitivity", headings, rows, notes=[note, *coverage])


def _tie_distances_table(diagnosed: Leaderboard, coverage: list[str]) -> Table | None:
    """Return the pairs of rules whose distance depends most on ties, or None if there are none."""
    # The three matrices of distances are [rule, rule], and the note at the end says what each is.
    # `least` is NaN unless both rules report their ties.
    as_run = diagnosed.distances
    independent = diagnosed.distances_with_independent_ties()
    if as_run is None or independent is None:
        return None
    least = np.full(independent.shape, np.nan)
    if least_distances := diagnosed.least_distances():
        reporting_rules, matrix = least_distances
        indices = [diagnosed.rules.index(rule) for rule in reporting_rules]
        least[np.ix_(indices, indices)] = matrix

    change = np.fmax(abs(as_run - independent), as_run - least)  # `fmax` ignores NaN.
    is_due_to_ties = (least == 0) & (as_run > 0)
    # Bounds are yardsticks, such as the rules `min` and `max`, that are not ranked.
    ranked_rules = [r for r in diagnosed.order if not diagnosed.is_bound(r)]
    notable_pairs = [
        pair
        for pair in combinations(ranked_rules, 2)
        if is_due_to_ties[pair] or change[pair] >= _NOTABLE_CHANGE
    ]
    if not notable_pairs:
        return None
    notable_pairs.sort(key=lambda pair: (not is_due_to_ties[pair], -change[pair]))

    rows = []
    for pair in notable_pairs[:_MOST_PAIRS]:
        labels = [Name.of("rule", diagnosed.rules[r]) for r in pair]
        least_text = "" if np.isnan(least[pair]) else rate_text(least[pair])
        rows.append([*labels, rate_text(as_run[pair]), rate_text(independent[pair]), least_text])

    note = (
        "Tie-breaking can make two rules look alike, or apart. as run: their distance with the "
        "committees that were picked. independent ties: had each drawn lots of its own. least: had "
        "both picked the nearest of their tied committees, where those are known. If that is 0, "
        f"the distance is wholly due to ties. Listed are up to {_MOST_PAIRS} pairs on which ties "
        "bear most."
    )
    headings = ["rule", "rule", "as run", "independent ties", "least"]
    title = "Distances that owe most to tie-breaking"
    return Table(title, headings, rows, text_columns=2, notes=[note, *coverage])

"""The CI gate: has any rule got worse than in a baseline?"""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from avr_bench.arrays import Floats
from avr_bench.errors import InputError
from avr_bench.results import statistics
from avr_bench.results.board import Board
from avr_bench.results.cell_result import CellResult
from avr_bench.results.meaning import differences
from avr_bench.results.stored import Results, load_results

LEVEL = 0.01
TOLERANCE = 0.0005


@dataclass
class Change:
    """One rule on one board. Rates are pooled over the cells and axioms that both runs have."""

    board: str
    rule: str
    base: float | None = None
    new: float | None = None
    rank: int | None = None
    p_value: float | None = None  # that it is worse, adjusted over all rules
    status: str = "same"  # or better, worse, new, vanished, not compared
    newly_violated: list[str] = field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        problems = [f"violates {axiom}, which it never did before" for axiom in self.newly_violated]
        if self.status == "worse":
            problems.insert(
                0, f"AVR rose from {self.base:.4f} to {self.new:.4f} (p = {self.p_value:.2g})"
            )
        return ["has vanished"] if self.status == "vanished" else problems


@dataclass
class Comparison:
    changes: list[Change]
    vanished_cells: list[str]
    notes: list[str]

    @property
    def problems(self) -> list[str]:
        of_rules = [f"{c.rule} {problem}" for c in self.changes for problem in c.problems]
        return list(dict.fromkeys(of_rules)) + [
            f"the cell {cell} has vanished" for cell in self.vanished_cells
        ]

    @property
    def passed(self) -> bool:
        return not self.problems


def compare(
    base: Results | str | os.PathLike[str],
    new: Results | str | os.PathLike[str],
    tolerance: float = TOLERANCE,
) -> Comparison:
    """Compare two runs or their folders. Raises InputError if they measure different things."""
    if not 0 <= tolerance <= 1:
        raise InputError(f"the tolerance must be between 0 and 1, not {tolerance}")
    before, after = (r if isinstance(r, Results) else load_results(r) for r in (base, new))
    if not before.cells:
        raise InputError(f"the baseline in {before.folder} is empty: its run failed")
    if reasons := list(differences(before, after)):
        raise InputError("\n  ".join(["these results are incomparable:", *reasons]))
    now = {result.cell: result for result in after.cells}
    boards = {board.name: board for board in after.boards}
    changes = [
        c for board in before.boards for c in _changes(before, after, board, boards.get(board.name))
    ]
    _decide([change for change in changes if change.p_value is not None], tolerance)
    known = {(change.board, change.rule) for change in changes}
    changes += [
        Change(row["board"], row["rule"], None, row["avr"], row["rank"], status="new")
        for row in after.leaderboard
        if (row["board"], row["rule"]) not in known
    ]
    changes.sort(key=lambda c: ([*boards, c.board].index(c.board), c.rank is None, c.rank or 0))
    vanished = [str(result.cell) for result in before.cells if result.cell not in now]
    return Comparison(changes, vanished, list(_notes(before, after)))


def _notes(before: Results, after: Results) -> Iterator[str]:
    earlier = {result.cell: result for result in before.cells}
    shared = [result for result in after.cells if result.cell in earlier]
    paired = sum(result.has_profiles_of(earlier[result.cell]) for result in shared)
    yield (
        f"{paired:,} of {len(shared):,} shared cells hold identical profiles, and were compared "
        "paired."
    )
    if added := len(after.cells) - len(shared):
        yield f"{added:,} new cells have no baseline, and count only towards ranks."
    if axioms := [
        label for label in after.entries("axioms") if label not in before.entries("axioms")
    ]:
        yield f"New axioms have no baseline, and count only towards ranks: {', '.join(axioms)}."
    for name, results in (("baseline", before), ("new run", after)):
        if results.partial:
            yield f"The {name} is partial: a plugin failed in it."


def _changes(before: Results, after: Results, old: Board, new: Board | None) -> Iterator[Change]:
    now = {result.cell: result for result in new.cells} if new else {}
    pairs = [(result, now[result.cell]) for result in old.cells if result.cell in now]
    rules = [rule for rule in old.rules if new and rule in new.rules]
    for r, rule in enumerate(old.rules):
        if rule not in rules:
            yield Change(old.name, rule, float(old.means[r]), status="vanished")
    if new is None or not rules:
        return
    ranks = {row["rule"]: row["rank"] for row in new.rows()}
    if not pairs:
        yield from (
            Change(old.name, rule, rank=ranks[rule], status="not compared") for rule in rules
        )
        return
    base, current, variance = _pooled(before, after, pairs, rules)
    for i, rule in enumerate(rules):
        change = Change(old.name, rule, float(base[i]), float(current[i]), ranks[rule])
        about = new.about_rules[rule]
        # A bound follows the suite's axioms, so with more of them it measures something else.
        if not (about["bound"] and set(new.axioms) != set(old.axioms)):
            change.p_value = statistics.upper_tail(current[i] - base[i], variance[i])
            if not (about["randomised"] or about["learned"]):
                change.newly_violated = _newly_violated(old, pairs, rule)
        yield change


def _pooled(
    before: Results, after: Results, pairs: list[tuple[CellResult, CellResult]], rules: list[str]
) -> tuple[Floats, Floats, Floats]:
    """Both AVRs, with cells weighted as in the baseline, and the variance of their difference."""
    base, current, variance = np.zeros((3, len(rules)))
    by_file: dict[str, Any] = defaultdict(float)
    axioms = pairs[0][0].axioms
    for old, new in pairs:
        weight = old.profiles / new.profiles
        sums, squares = np.zeros((2, 2, len(rules)))
        streams = _totals(before, old, rules, axioms), _totals(after, new, rules, axioms)
        if old.files:  # the same files, so paired whatever their order
            for side, (stream, result) in enumerate(zip(streams, (old, new), strict=True)):
                for totals, votes in zip(stream, result.votes, strict=True):
                    sums[side] += totals[:, 0]
                    by_file[votes] += (2 * side - 1) * totals[:, 0]
        elif old.digest == new.digest:
            for was, is_now in zip(*streams, strict=True):
                sums += was.sum(axis=1), is_now.sum(axis=1)
                variance += ((is_now - was) ** 2).sum(axis=1)
        else:
            for side, (stream, result) in enumerate(zip(streams, (old, new), strict=True)):
                for totals in stream:
                    sums[side] += totals.sum(axis=1)
                    squares[side] += (totals**2).sum(axis=1)
                variance += weight ** (2 * side) * statistics.variance_of_sum(
                    sums[side], squares[side], result.profiles
                )
        base += sums[0]
        current += weight * sums[1]
    variance += sum(difference**2 for difference in by_file.values())
    scale = sum(old.profiles for old, _ in pairs) * len(axioms)
    return base / scale, current / scale, variance / scale**2


def _totals(
    results: Results, result: CellResult, rules: list[str], axioms: tuple[str, ...]
) -> Iterator[Floats]:
    """[rule, profile] numbers of violations, a chunk at a time."""
    rows, columns = [result.rules.index(r) for r in rules], [result.axioms.index(a) for a in axioms]
    for outcome in results.outcomes(result):
        yield outcome.violated[rows][:, columns].sum(axis=1, dtype=np.int16).astype(np.float64)


def _newly_violated(old: Board, pairs: list[tuple[CellResult, CellResult]], rule: str) -> list[str]:
    identical = [new for base, new in pairs if new.has_profiles_of(base)]
    return [
        axiom
        for axiom, rate in zip(old.axioms, old.rates[old.rules.index(rule)], strict=True)
        if rate == 0
        and any(
            r.counts["violations"][r.rules.index(rule), r.axioms.index(axiom)] for r in identical
        )
    ]


def _decide(changes: list[Change], tolerance: float) -> None:
    raw = [change.p_value or 0.0 for change in changes]
    adjusted = zip(statistics.holm(raw), statistics.holm([1 - p for p in raw]), strict=True)
    for change, (p_worse, p_better) in zip(changes, adjusted, strict=True):
        rise, change.p_value = (change.new or 0) - (change.base or 0), p_worse
        if rise > tolerance and p_worse < LEVEL:
            change.status = "worse"
        elif -rise > tolerance and p_better < LEVEL:
            change.status = "better"

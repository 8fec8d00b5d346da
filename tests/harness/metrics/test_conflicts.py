"""Conflicts, which are sets of axioms that no committee keeps together on a profile."""

from collections import Counter
from functools import reduce
from itertools import combinations

import numpy as np
import pytest

import avr_bench as ab
from avr_bench.display.tables import conflict_tables, stored_example_tables
from avr_bench.metrics.diagnostics.conflict_search import (
    MOST_CONFLICTS,
    conflict_table,
    largest_conflict,
    merge_conflicts,
)

AXIOMS = ["majority-winner", "majority-loser", "condorcet-winner", "jr", "dummett"]


def minimal_conflicts(violated, axioms):
    """`violated` has a set of axioms for each committee."""

    def conflicts(some):
        return all(violations & set(some) for violations in violated)

    return [
        some
        for size in range(1, len(axioms) + 1)
        for some in combinations(axioms, size)
        if conflicts(some) and not any(map(conflicts, combinations(some, size - 1)))
    ]


@pytest.mark.parametrize("axioms", [1, 3, 7])
def test_the_table_is_that_of_trying_every_set(axioms):
    patterns = np.random.default_rng(axioms).integers(1, 2**axioms, (60, 6))
    expected = {0: [0, 60, 100]}
    for p, row in enumerate(patterns):
        violated = [{a for a in range(axioms) if mask >> a & 1} for mask in row]
        for some in minimal_conflicts(violated, range(axioms)):
            mask = sum(1 << a for a in some)
            expected.setdefault(mask, [mask, 0, 100 + p])[1] += 1
    table = conflict_table(patterns, np.arange(100, 160), axioms)
    assert sorted(table.tolist()) == sorted(expected.values())


def test_many_axioms_give_a_bounded_table_in_any_order():
    patterns = np.random.default_rng(0).integers(1, 2**63 - 1, (90, 2))
    whole = conflict_table(patterns, np.arange(90), 63)
    assert len(whole) == 1 + MOST_CONFLICTS
    assert np.bitwise_count(whole[:, 0]).max() == largest_conflict(63) == 2
    parts = [
        conflict_table(patterns[rows], rows, 63) for rows in np.split(np.arange(90), [1, 1, 30, 35])
    ]
    assert reduce(merge_conflicts, parts[::-1]).tolist() == whole.tolist()


def test_a_run_counts_conflicts_and_keeps_an_example_of_each():
    seen = set()

    @ab.rule("watcher")
    def watcher(profile, k):
        """Elects the first k, and notes the profile."""
        seen.add((profile, k))
        return range(k)

    def conflicts_on(profile, k):
        committees = combinations(range(profile.m), k)
        violated = [{a for a in AXIOMS if ab.violates(a, profile, c)} for c in committees]
        return minimal_conflicts(violated, AXIOMS)

    sizes = {"profiles": 25, "voters": 5, "alternatives": 4, "winners": [2, 3]}
    suite = {"distributions": ["ic"], "rules": [watcher, "min"], "axioms": AXIOMS, **sizes}
    results = ab.run(suite, jobs=0, progress=False)
    assert len(seen) == 50
    expected = Counter(some for case in seen for some in conflicts_on(*case))
    assert len(expected) > 1
    assert {tuple(row["axioms"]): row["profiles"] for row in results.conflicts} == expected
    for row in results.conflicts:
        counts, orders = zip(*(line.split(": ") for line in row["ballots"]), strict=True)
        orders = [["abcd".index(name.lower()) for name in order.split(" > ")] for order in orders]
        profile = ab.Profile.from_rankings(orders, [*map(int, counts)])
        assert tuple(row["axioms"]) in conflicts_on(profile, 2 if "k = 2" in row["cell"] else 3)
    (board,) = results.boards
    unavoidable = [row for row in results.per_profile() if row["rule"] == "min" and row["violated"]]
    assert board.conflicts.conflicted_profiles == len(unavoidable)
    table = conflict_tables.conflicts_table(board, board.conflicts)
    examples = stored_example_tables.conflict_example_tables(results, board)
    assert len(table.rows) == len(expected)
    for (number, axioms, *_), example in zip(table.rows, examples, strict=True):
        assert example.title.startswith(f"Conflict {number} ({axioms})")


def test_cells_without_diagnostics_have_no_conflicts():
    suite = {"distributions": ["ic"], "alternatives": 3, "rules": ["borda"], "axioms": ["jr"]}
    results = ab.run(suite, profiles=5, diagnostics=False, jobs=0, progress=False)
    assert results.conflicts == [] and results.boards[0].conflicts is None

"""The harmonic Borda rule.

A voter's score is Σ w(j) × (their j-th best member's points), with w(j) = 1/j, which is also
Σ (w(j) − w(j + 1)) × (the points of their best j members). At any price, those best j have at most
j × price + Σ over all members of max(0, points − price). That is the bound that the search uses,
with a price for each ballot and j.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

import avr_bench as ab
from avr_bench.kernels import (
    CHOSEN,
    END,
    SIZE,
    Array,
    Committees,
    Floats,
    Ints,
    SmallInts,
    Space,
    Tree,
    elects,
    floats,
    helper,
    ints,
    list_best,
    new_tree,
    per_profile,
    poll,
    searches,
)
from avr_bench_rules.shared.common_claims import SCORING
from avr_bench_rules.shared.whole_weights import harmonic, in_digits, weighted_sum


@ab.rule(
    "harmonic-borda",
    form="committee-scores",
    satisfies=["unanimity", *SCORING, ab.Claim("monotonicity", ballots="strict")],
    anonymous=True,
    neutral=True,
    pure=True,
)
def harmonic_borda(batch: ab.Batch) -> Array:
    """Maximises the sum over voters of the Borda points of their j-th best member divided by j.

    It lies between borda, which counts all members in full, and cc-borda, which counts only the
    best. See Elkind, Faliszewski, Laslier, Skowron, Slinko and Talmon (2017).
    """
    committees = batch.all_committees
    sums = np.zeros((len(batch), *committees.shape), np.int64)
    _sum_for_all(batch, sums, committees[None], batch.shared(_points), batch.counts)
    return weighted_sum(harmonic(batch.k), sums.T, batch.n.max() * batch.m).T


@harmonic_borda.search
def _search_harmonic_borda(batch: ab.Batch, last: bool) -> Committees:
    weights, bits = in_digits(harmonic(batch.k), batch.n.max() * batch.m)
    start = np.ascontiguousarray(ab.top_k(batch.points, batch.k))
    return _search(batch, batch.shared(_points), batch.counts, weights[None], bits, start, last)


def _points(batch: ab.Batch) -> SmallInts:
    """[profile, ballot, a]: the Borda points that the ballot gives a."""
    return np.ascontiguousarray(batch.m - 1 - batch.columns.transpose(0, 2, 1))


@per_profile
def _sum_for_all(
    space: Space, sums: Ints, committees: Committees, points: SmallInts, counts: Ints
) -> None:
    ranked = ints(space, committees.shape[1])
    for v in range(len(counts)):
        poll(space)
        for c in range(len(committees)):
            _rank(ranked, points, v, committees[c])
            for j in range(len(ranked)):
                sums[c, j] += counts[v] * ranked[j]


@helper
def _rank(ranked: Ints, points: SmallInts, v: int, members: Array) -> None:
    """The points that ballot v gives the first len(ranked) members, highest first."""
    for i in range(len(ranked)):
        held = int(points[v, members[i]])
        for j in range(i):
            ranked[j], held = max(ranked[j], held), min(ranked[j], held)
        ranked[i] = held


class _Problem(NamedTuple):
    points: SmallInts  # [ballot, a]
    counts: Ints
    weights: Ints  # [j, digit]: a multiple of w(j + 1)
    bits: int  # in a digit
    falls: Floats  # [j]: w(j + 1) − w(j + 2), in units of the first digit
    ranked: Ints  # [j]: working memory, as are the rest
    sums: Ints  # [j]
    worth: Floats  # [points]


@elects
def _search(
    space: Space,
    committee: Committees,
    points: SmallInts,
    counts: Ints,
    weights: Ints,
    bits: int,
    start: Array,
    last: bool,
) -> None:
    (ballots, m), (k, digits) = points.shape, weights.shape
    falls, ranked, unit = floats(space, k), ints(space, k), 0.0
    for digit in range(digits - 1, -1, -1):
        unit = unit / (1 << bits) + weights[0, digit]
    for j in range(1, k + 1):
        falls[j - 1] = unit / (j * (j + 1) if j < k else j)
    tree = new_tree(space, m, k, ballots * k, digits)
    for v in range(ballots):  # prices at which the bound is exact for the committee `start`
        _rank(ranked, points, v, start)
        for j in range(k):
            tree.prices[v * k + j] = (ranked[j] + ranked[min(j + 1, k - 1)]) / 2
            tree.scales[v * k + j] = 1 / (max(counts[v], 1) * falls[j])
    problem = _Problem(
        points, counts, weights, bits, falls, ranked, ints(space, k), floats(space, m + 1)
    )
    _maximise(space, problem, tree)
    _settle(space, problem, tree, last)
    list_best(tree, committee)


@helper
def _enter(problem: _Problem, tree: Tree) -> bool:
    return True


@helper
def _relax(problem: _Problem, tree: Tree) -> tuple[float, float]:
    (ballots, m), k, worth = problem.points.shape, len(problem.falls), problem.worth
    for i in range(tree.at[END]):
        tree.gains[tree.order[i]] = 0
    constant = largest = 0.0
    for v in range(ballots):
        # worth[x] becomes Σ fall × max(0, x − price), from its second differences.
        for x in range(m):
            worth[x] = 0
        for j in range(k):
            price, fall = tree.prices[v * k + j], problem.counts[v] * problem.falls[j]
            constant += fall * (j + 1) * price
            if price < m - 1:
                x = ceil(price)
                worth[x] += fall * (x - price)
                worth[x + 1] += fall * (price - (x - 1))
        slope = height = 0.0
        for x in range(m):
            slope += worth[x]
            worth[x] = height = height + slope
        largest += height
        for i in range(tree.at[END]):
            a = tree.order[i]
            tree.gains[a] += worth[problem.points[v, a]]
    magnitude = constant + k * largest
    for i in range(tree.at[CHOSEN]):
        constant += tree.gains[tree.order[i]]
    return constant, magnitude


@helper
def _assess(problem: _Problem, tree: Tree) -> bool:
    k, ranked, sums = tree.at[SIZE], problem.ranked, problem.sums
    for j in range(k):
        sums[j] = 0
    for v in range(len(problem.counts)):
        _rank(ranked, problem.points, v, tree.order)
        for j in range(k):
            sums[j] += problem.counts[v] * ranked[j]
            price, above = tree.prices[v * k + j], j + 1  # as near j + 1 as ties allow
            while above < k and ranked[above] > price:
                above += 1
            while above and ranked[above - 1] < price:
                above -= 1
            tree.slopes[v * k + j] = problem.counts[v] * problem.falls[j] * (j + 1 - above)
    total = 0
    for digit in range(len(tree.score) - 1, -1, -1):
        total >>= problem.bits
        for j in range(k):
            total += problem.weights[j, digit] * sums[j]
        tree.score[digit] = total & (1 << problem.bits) - 1 if digit else total
    return True


@helper
def _replaces(problem: _Problem, tree: Tree, a: int, b: int) -> bool:
    v, ballots = 0, len(problem.counts)
    while v < ballots and problem.points[v, a] >= problem.points[v, b]:
        v += 1
    return v == ballots


_, _maximise, _settle = searches(_enter, _relax, _assess, _replaces)

"""Rules that maximise a sum over voters of a function of their number of approved members."""

from functools import partial
from typing import Annotated

from pydantic import Field

import avr_bench as ab
from avr_bench.kernels import (
    NO_GOAL,
    Array,
    Committees,
    Ints,
    Space,
    count_members,
    elects,
    ints,
    list_best,
    maximise,
    new_counting,
    pose,
    settle,
)
from avr_bench_rules.shared.common_claims import THIELE, UNANIMOUS
from avr_bench_rules.shared.whole_weights import Number, Weight, harmonic, in_digits, weighted_sum

_optimising = partial(ab.rule, form="committee-scores", needs="approvals", pure=True)


def _score(batch: ab.Batch, weights: list[Number]) -> Array:
    return weighted_sum(weights, batch.coverage.T[: len(weights)], batch.n.max()).T


@_optimising(
    "pav",
    groups=["classic"],
    satisfies=[UNANIMOUS, "pareto", "ejr-plus", *THIELE],
    anonymous=True,
    neutral=True,
)
def pav(batch: ab.Batch) -> Array:
    """Maximises the sum over voters of 1 + 1/2 + … + 1/(approved members).

    In proportional approval voting, a voter's j-th approved member is worth 1/j to them, and the
    committee with the highest total wins. Thiele (1895) defined it.
    """
    return _score(batch, [*harmonic(batch.k)])


# A second copy of a member covers nobody new, so any outsider would do as well in its seat.
@_optimising(
    "cc",
    groups=["classic"],
    satisfies=["jr", "independence-of-clones", *THIELE],
    anonymous=True,
    neutral=True,
)
def cc(batch: ab.Batch) -> Ints:
    """Maximises the number of voters who approve a member.

    Each voter counts once, however many members they approve. This is the approval form, as stated
    by Lackner and Skowron (2023), of the rule of Chamberlin and Courant (1983).
    """
    return batch.coverage[:, :, 0]


@_optimising(
    "lex-cc",
    groups=["classic"],
    satisfies=[UNANIMOUS, "pareto", "jr", *THIELE],
    anonymous=True,
    neutral=True,
)
def lex_cc(batch: ab.Batch) -> Ints:
    """As cc, then most voters approving at least 2 members, then 3, and so on.

    This lexicographic variant of the Chamberlin–Courant rule settles that rule's ties in favour of
    the voters with fewest approved members. It is as stated in the abcvoting library, which names
    no originator.
    """
    return batch.coverage


@_optimising(
    "thiele",
    groups=["extended"],
    satisfies=[UNANIMOUS, "pareto", "ejr-plus", *THIELE],
    anonymous=True,
    neutral=True,
)
def thiele(
    batch: ab.Batch, *, weights: Annotated[list[Weight], Field(min_length=1)] | None = None
) -> Array:
    """A voter's j-th approved member is worth weights[j − 1], or 0 past the end (default: pav).

    The committee with the highest total worth over all voters wins. The weights 1, 1/2, 1/3, … give
    pav, and the single weight 1 gives cc. Thiele (1895) defined this family.
    """
    return _score(batch, [*(weights or harmonic(batch.k))][: batch.k])


@pav.search
@thiele.search
def _search(batch: ab.Batch, last: bool, *, weights: list[Number] | None = None) -> Committees:
    longest = max(1, int(batch.approved.sum(axis=1).max()))
    reachable = [*(weights or harmonic(batch.k))][: min(batch.k, longest)]
    digits, bits = in_digits(reachable, batch.n.max())
    return _highest_score(batch, batch.approval_lists, digits[None], bits, last)


@cc.search
def _search_cc(batch: ab.Batch, last: bool) -> Committees:
    return _search(batch, last, weights=[1])


@lex_cc.search
def _search_lex_cc(batch: ab.Batch, last: bool) -> Committees:
    return _level_by_level(batch, batch.approval_lists, last)


@elects
def _highest_score(
    space: Space,
    committee: Committees,
    lists: ab.ApprovalLists,
    weights: Ints,
    bits: int,
    last: bool,
) -> None:
    k, (levels, digits) = len(committee), weights.shape
    problem, tree = new_counting(space, lists, k, levels, digits, bits)
    for level in range(levels):
        for digit in range(digits):
            problem.weights[level + 1, digit] = weights[level, digit]
    pose(problem, tree, k, NO_GOAL)
    maximise(space, problem, tree)
    settle(space, problem, tree, last)
    list_best(tree, committee)


@elects
def _level_by_level(
    space: Space, committee: Committees, lists: ab.ApprovalLists, last: bool
) -> None:
    k = len(committee)
    problem, tree = new_counting(space, lists, k, k, 1, 0)
    held, reached = ints(space, len(lists.ballots)), NO_GOAL
    for level in range(1, k + 1):
        problem.weights[level - 1, 0], problem.weights[level, 0] = 0, 1
        pose(problem, tree, k, reached)
        maximise(space, problem, tree)
        if tree.goal[0] == 0 or level == k:
            break
        # Later levels may not cost this one a voter. If all who can reach it do, each one must.
        problem.floors[level] = tree.goal[0]
        list_best(tree, committee)
        count_members(lists.approvers, committee, held)
        able = reached = 0
        for b in range(len(held)):
            able += lists.counts[b] * (len(lists.ballots[b]) >= level)
            reached += lists.counts[b] * (held[b] > level)
        for b in range(len(held)):
            if able == problem.floors[level] and held[b] >= level:
                problem.least[b] = level
    settle(space, problem, tree, last)
    list_best(tree, committee)

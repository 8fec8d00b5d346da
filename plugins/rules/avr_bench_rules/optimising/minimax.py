"""Minimax approval voting."""

import numpy as np

import avr_bench as ab
from avr_bench.kernels import (
    Committees,
    Counting,
    Ints,
    Lists,
    Space,
    Tree,
    count_members,
    elects,
    helper,
    ints,
    kernel,
    list_best,
    new_counting,
    pose,
    reach,
    settle,
    size_of,
)
from avr_bench_rules.shared.common_claims import MONOTONE, UNANIMOUS


@ab.rule(
    "mav",
    form="committee-scores",
    needs="approvals",
    groups=["classic"],
    aliases=["minimaxav"],
    satisfies=[
        UNANIMOUS,
        "homogeneity",
        *MONOTONE,  # no committee with that member moves away from the voter, nor any other nearer
        # The largest distance over two groups is the larger of theirs. So a committee that is best,
        # or first among the best, for each group is so for both. One voter can be such a group.
        "consistency",
        ab.Claim("participation", ballots="approval"),
    ],
    anonymous=True,
    neutral=True,
    pure=True,
)
def mav(batch: ab.Batch) -> Ints:
    """Minimises the largest Hamming distance between the committee and an approval set.

    The Hamming distance between two sets is the number of alternatives that are in just one of
    them. This is minimax approval voting, the procedure of Brams, Kilgour and Sanver (2007),
    without their weighting of ballots.
    """
    return _negated_distances(batch.merged, batch.committees)


@kernel
def _negated_distances(merged: ab.Merged, committees: Ints) -> Ints:
    scores = np.empty((len(merged.sets), len(committees)), np.int64)
    for p in range(len(scores)):
        for c in range(len(committees)):
            farthest = 0
            for s in range(merged.lengths[p]):
                farthest = max(farthest, size_of(merged.sets[p, s] ^ committees[c]))
            scores[p, c] = -farthest
    return scores


@mav.search
def _search(batch: ab.Batch, last: bool) -> Committees:
    return _closest(batch, batch.approval_lists, last)


@elects
def _closest(space: Space, committee: Committees, lists: ab.ApprovalLists, last: bool) -> None:
    """A ballot that approves t members is at distance k + its length − 2t."""
    k, ballots = len(committee), lists.ballots
    problem, tree = new_counting(space, lists, k, 0, 1, 0)
    held, distance = ints(space, len(ballots)), len(lists.approvers) + 1
    for b in range(len(ballots)):
        problem.counts[b] = 1  # one voter matters as much as many
    while True:
        _ask_within(problem, tree, ballots, k, distance - 1)
        if not reach(space, problem, tree):
            break
        list_best(tree, committee)
        count_members(lists.approvers, committee, held)
        distance = 0
        for b in range(len(ballots)):
            distance = max(distance, k + len(ballots[b]) - 2 * held[b])
    _ask_within(problem, tree, ballots, k, distance)
    settle(space, problem, tree, last)
    list_best(tree, committee)


@helper
def _ask_within(problem: Counting, tree: Tree, ballots: Lists, k: int, distance: int) -> None:
    for b in range(len(ballots)):
        problem.least[b] = (k + len(ballots[b]) - distance + 1) // 2
    pose(problem, tree, k, 0)
